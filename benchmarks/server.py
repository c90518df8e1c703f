"""The replay server: `python -m benchmarks.server CA_FILE` prints its plain and TLS ports.

POST /PROTOCOL/SHAPE/SIZE/...   streams that reply, one HTTP chunk to an event, as providers do
GET /held/N                     answers once N streams are held open after their first token
GET /release                    sends the rest of the held streams, at 50 events a second each
"""

import asyncio
import ssl
import sys
from contextlib import suppress
from functools import cache
from re import IGNORECASE, search, split

import trustme

from . import streams, traffic

_HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
_END = b"0\r\n\r\n"
_EMPTY = b"HTTP/1.1 %b\r\ncontent-length: 0\r\n\r\n"
_TICKS_BETWEEN_EVENTS = 20  # of a millisecond each

_held: list[tuple[asyncio.StreamWriter, list[bytes]]] = []
_marks = cache(traffic.marks)


@cache
def _writes(protocol: str, shape: str, size: int) -> list[bytes]:
    """The HTTP response: one piece to send at once, then any that wait for the release."""
    if shape == "corpus":
        recorded = (traffic.CORPUS / traffic.corpus()[size]["file"]).read_bytes()
        events = [event for event in split(rb"(?<=\n\n)|(?<=\r\n\r\n)", recorded) if event]
    else:
        events = streams.events(protocol, traffic.blocks(shape, size))
    chunks = [b"%x\r\n%b\r\n" % (len(event), event) for event in events]
    if shape not in ("paced", "open"):
        return [b"".join([_HEAD, *chunks, _END])]
    deltas = traffic.blocks(shape, size)[0].deltas
    second = 1 + next(n for n, chunk in enumerate(chunks) if f'"{deltas[0]}"'.encode() in chunk)
    last = second + len(deltas) - 2
    opening, closing = b"".join([_HEAD, *chunks[:second]]), b"".join([*chunks[last:], _END])
    return [opening, *chunks[second:last], closing]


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


async def _answer(path: str, body: bytes, writer: asyncio.StreamWriter) -> None:
    match path.split("/")[1:]:
        case ["held", count]:
            while len(_held) < int(count):
                await asyncio.sleep(0.005)
            writer.write(_EMPTY % b"200 OK")
        case ["release"]:
            await _release()
            writer.write(_EMPTY % b"200 OK")
        case [protocol, shape, size, *_]:
            if body.count(traffic.MARK.encode()) < _marks(shape, int(size)):
                writer.write(_EMPTY % b"400 Part of the prompt is missing")
                return
            first, *rest = _writes(protocol, shape, int(size))
            writer.write(first)
            if rest:
                _held.append((writer, rest))


async def _serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(asyncio.IncompleteReadError, OSError):
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            length = search(r"content-length: *(\d+)", head, IGNORECASE)
            body = await reader.readexactly(int(length[1]) if length else 0)
            await _answer(head.split()[1], body, writer)
    writer.close()


async def _main(ca_file: str) -> None:
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca_file)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    servers = [
        await asyncio.start_server(_serve, "127.0.0.1", 0, ssl=context, backlog=4096, limit=2**20)
        for context in (None, tls)
    ]
    print(*(server.sockets[0].getsockname()[1] for server in servers), flush=True)
    await servers[0].serve_forever()


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1]))
