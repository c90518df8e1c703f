"""The replay server: `python -m benchmarks.server FOLDER` prints its control and TLS ports.

It writes its authority to `ca.pem` in the folder, and with the public ones to `bundle.pem`.

POST /PROTOCOL/SHAPE/SIZE/...   streams that reply, one HTTP chunk to an event, as providers do
GET /held/N                     answers once N streams are held open after their first token
GET /release                    sends the rest of the held streams, at 50 events a second each
GET /listen                     opens another TLS port, and answers with its number
GET /handshakes/PORT            answers with the number of TLS handshakes on that port so far
"""

import asyncio
import json
import ssl
import sys
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from re import IGNORECASE, search, split

import aiofastnet
import certifi
import trustme

from . import streams, traffic

_HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: %b\r\ntransfer-encoding: chunked\r\n\r\n"
_WHOLE = b"HTTP/1.1 %b\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b"
_END = b"0\r\n\r\n"
_TICKS_BETWEEN_EVENTS = 20  # of a millisecond each
_OLLAMA_MODEL = {"capabilities": ["completion", "vision", "tools", "thinking"], "template": "tools"}

_tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
_held: list[tuple[asyncio.StreamWriter, list[bytes]]] = []
_handshakes: Counter[int] = Counter()
_marks = cache(traffic.marks)


class _IncompleteError(Exception):
    """A request lacks something that the contestant was given."""


@cache
def _writes(protocol: str, shape: str, size: int) -> list[bytes]:
    """The HTTP response: one piece to send at once, then any that wait for the release."""
    if shape == "corpus":
        recorded = (traffic.CORPUS / traffic.corpus()[size]["file"]).read_bytes()
        events = [event for event in split(rb"(?<=\n\n)|(?<=\r\n\r\n)", recorded) if event]
    else:
        events = streams.events(protocol, traffic.blocks(shape, size))
    head = _HEAD % streams.content_type(protocol).encode()
    chunks = [b"%x\r\n%b\r\n" % (len(event), event) for event in events]
    if shape not in ("paced", "open"):
        return [b"".join([head, *chunks, _END])]
    deltas = traffic.blocks(shape, size)[0].deltas
    second = 1 + next(n for n, chunk in enumerate(chunks) if f'"{deltas[0]}"'.encode() in chunk)
    last = second + len(deltas) - 2
    opening, closing = b"".join([head, *chunks[:second]]), b"".join([*chunks[last:], _END])
    return [opening, *chunks[second:last], closing]


def _require(body: bytes, text: str, count: int) -> None:
    if (found := body.count(text.encode())) < count:
        raise _IncompleteError(f"{text[:6]} occurs {found} times, not {count}")


def _require_signatures(protocol: str, body: bytes, count: int) -> None:
    if protocol in traffic.SIGNING_PROTOCOLS:
        _require(body, traffic.SIGNATURE, count)


@cache
def _screenshot(turn: int) -> bytes:
    return traffic.screenshot(turn).encode()


def _agent_turn(protocol: str, turns: int, body: bytes) -> int:
    """The turn that an agent's request is for. The reply names it, so the client checks it too."""
    between, start = [], 0
    while (found := body.find(traffic.PNG_HEAD.encode(), start)) >= 0:
        digits = found + len(traffic.PNG_HEAD)
        turn = int(body[digits : digits + 8])
        if not body.startswith(_screenshot(turn), found):
            raise _IncompleteError(f"the screenshot of turn {turn} is damaged")
        between.append(body[start:found])
        start = found + len(_screenshot(turn))
    text = b"".join([*between, body[start:]])
    turn = text.count(traffic.RESULT_MARK.encode())
    if len(between) != sum(traffic.has_screenshot(earlier, turns) for earlier in range(turn)):
        raise _IncompleteError(f"turn {turn} has {len(between)} screenshots")
    _require(text, traffic.MARK, _marks("agent", 0) + turn)
    _require_signatures(protocol, text, turn)
    return turn


def _stream(protocol: str, shape: str, size: int, body: bytes) -> list[bytes]:
    if shape == "agent":
        return _writes(protocol, shape, _agent_turn(protocol, size, body))
    _require(body, traffic.MARK, _marks(shape, size))
    if shape == "replay":
        _require_signatures(protocol, body, size // 2)
    return _writes(protocol, shape, size)


def _whole(value: object, status: bytes = b"200 OK") -> bytes:
    body = json.dumps(value).encode()
    return _WHOLE % (status, len(body), body)


async def _release() -> None:
    """Pace the held streams, spread evenly over the ticks so that they do not arrive as one."""
    held = _held.copy()
    _held.clear()
    clock = asyncio.get_running_loop().time
    start = clock()
    for tick in range(len(held[0][1]) * _TICKS_BETWEEN_EVENTS):
        await asyncio.sleep(start + tick / 1000 - clock())
        event, phase = divmod(tick, _TICKS_BETWEEN_EVENTS)
        for writer, rest in held[phase::_TICKS_BETWEEN_EVENTS]:
            writer.write(rest[event])


async def _answer(path: str, body: bytes, writer: asyncio.StreamWriter) -> bytes:
    match path.split("/")[1:]:
        case ["held", count]:
            while len(_held) < int(count):
                await asyncio.sleep(0.005)
        case ["release"]:
            await _release()
        case ["listen"]:
            return _whole(await _listen(_tls))
        case ["handshakes", port]:
            return _whole(_handshakes[int(port)])
        case [*_, "api", "show"]:
            return _whole(_OLLAMA_MODEL)
        case [protocol, shape, size, *_]:
            try:
                first, *rest = _stream(protocol, shape, int(size), body)
            except _IncompleteError as error:
                return _whole({"error": {"message": str(error)}}, b"400 Bad Request")
            if rest:
                _held.append((writer, rest))
            return first
    return _whole(None)


async def _serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    _handshakes[writer.get_extra_info("sockname")[1]] += 1
    with suppress(asyncio.IncompleteReadError, OSError):
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            length = search(r"content-length: *(\d+)", head, IGNORECASE)
            body = await reader.readexactly(int(length[1]) if length else 0)
            writer.write(await _answer(head.split()[1], body, writer))
    writer.close()


async def _listen(tls: ssl.SSLContext | None) -> int:
    # An agent's row uploads gigabytes, and asyncio's own TLS would keep the clients waiting.
    server = await aiofastnet.start_server(
        asyncio.get_running_loop(), _serve, "127.0.0.1", 0, ssl=tls, backlog=4096, limit=2**24
    )
    return int(server.sockets[0].getsockname()[1])


async def _main(folder: Path) -> None:
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").configure_cert(_tls)
    own = authority.cert_pem.bytes()
    (folder / "ca.pem").write_bytes(own)
    (folder / "bundle.pem").write_bytes(Path(certifi.where()).read_bytes() + own)
    print(await _listen(None), await _listen(_tls), flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(_main(Path(sys.argv[1])))
