"""The whole fake provider but its socket: a request goes in, and an answer comes out."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from pkgutil import iter_modules
from typing import NamedTuple

import msgspec

from mycomodel.testing.fake.checks import Json, Refused
from mycomodel.testing.fake.reply import BYTES_PER_TOKEN, Reply, rough_usage
from mycomodel.testing.fake.request import Request
from mycomodel.testing.fake.seals import Notary
from mycomodel.testing.fake.servers import SERVERS, Server
from mycomodel.testing.fake.wire import Target, Wire
from mycomodel.testing.script import Cut, Fault, HttpError, Player, Stall, StreamError

WIRES: list[Wire] = [
    import_module(f"{__package__}.{folder.name}").WIRE
    for folder in iter_modules([os.path.dirname(__file__)])
    if folder.ispkg
]

_KEY_HEADERS = ("x-api-key", "api-key", "x-goog-api-key")
# The rules name the usual mistakes. These come from a value of the wrong kind deeper down.
_WRONG_KIND = (AttributeError, LookupError, TypeError)

Piece = bytes | Stall | Cut


class Answer(NamedTuple):
    """An HTTP response, whose body may stall or be cut."""

    status: int
    headers: dict[str, str]
    pieces: list[Piece]


class Engine:
    """Checks, records and answers requests."""

    def __init__(
        self,
        player: Player[Request],
        server: Server,
        *,
        auth_token: str | None = None,
        check_signatures: bool = True,
        first_serial: int = 0,
    ) -> None:
        self.player = player
        self.requests: list[Request] = []
        self._server = server
        self._auth_token = auth_token
        self._check_signatures = check_signatures
        self._serial = first_serial

    def answer(self, root: str, path: str, headers: Mapping[str, str], raw: bytes) -> Answer:
        """Answer a POST to `path` of the server at `root`."""
        found = [(wire, target) for wire in WIRES if (target := wire.target(path))]
        if not found:
            return _as_json(404, {"error": {"message": f"No such endpoint: {path}"}})
        wire, target = found[0]
        server = SERVERS.get(path.split("/")[1], self._server)
        lowered = {name.lower(): value for name, value in headers.items()}
        request = Request(wire.protocol, server.name, path, lowered)
        self.requests.append(request)
        self._serial += 1
        notary = Notary(root + target.base, checking=self._check_signatures)
        try:
            answer = self._answer(wire, target, request, raw, server, notary)
        except Refused as refusal:
            request.refusal = refusal.message
            error = HttpError(refusal.status, refusal.message, code=refusal.code)
            answer = _as_error(wire, error, server)
        request.status, request.issued = answer.status, notary.issued
        answer.headers.setdefault(wire.id_header, f"req_{self._serial}")
        return answer

    def _answer(
        self,
        wire: Wire,
        target: Target,
        request: Request,
        raw: bytes,
        server: Server,
        notary: Notary,
    ) -> Answer:
        request.body = body = _parse(raw)
        request.model = target.model or str(body.get("model", ""))
        with suppress(*_WRONG_KIND):
            request.last_text = wire.last_text(body)
        self._check_token(request.headers)
        try:
            chain = wire.check(request, target, server, notary)
        except _WRONG_KIND as error:
            raise Refused(f"The request body is malformed: {error!r}") from error
        input_tokens = len(raw) // BYTES_PER_TOKEN
        if target.query:
            return _as_json(200, wire.answer_query(request, target, input_tokens))
        step = self.player.answer(request)
        if isinstance(step, HttpError):
            return _as_error(wire, step, server)
        usage = rough_usage(step, input_tokens, wire.output_limit(body))
        reply = wire.reply(step, usage, body, server, notary, chain, self._serial, request.model)
        if wire.streams(body) if target.streams is None else target.streams:
            return Answer(200, {"content-type": wire.content_type}, [*_stream(wire, reply)])
        return _as_whole(wire, reply)

    def _check_token(self, headers: Mapping[str, str]) -> None:
        bearer = headers.get("authorization")
        if bearer is not None and bearer.strip() in ("", "Bearer"):
            raise Refused("authorization: leave the header out if there is no token", 401)
        given = next(filter(None, map(headers.get, _KEY_HEADERS)), bearer or "")
        if self._auth_token is not None and given.removeprefix("Bearer ") != self._auth_token:
            raise Refused("Incorrect API key provided", 401)


def _parse(raw: bytes) -> Json:
    try:
        return msgspec.json.decode(raw, type=dict)  # unlike `json`, refuses NaN and lone surrogates
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refused(f"The request body is not valid JSON: {error}") from None


def _as_json(status: int, value: object) -> Answer:
    return Answer(status, {"content-type": "application/json"}, [json.dumps(value).encode()])


def _as_error(wire: Wire, error: HttpError, server: Server) -> Answer:
    body, headers = wire.error(server, error)
    answer = _as_json(error.status, body)
    answer.headers.update(headers | error.all_headers())
    return answer


def _as_whole(wire: Wire, reply: Reply) -> Answer:
    faults = [event for event in reply.events() if isinstance(event, Fault)]
    answer = _as_json(200, reply.whole())
    for fault in faults:
        if isinstance(fault, StreamError):
            error = HttpError(fault.status, fault.message, code=fault.code)
            return _as_error(wire, error, reply.server)
        answer.pieces.insert(-1, fault)
    return answer


def _stream(wire: Wire, reply: Reply) -> Iterator[Piece]:
    """The stream, in as few writes as its faults allow."""
    frames: list[bytes] = []
    for event in reply.events():
        if isinstance(event, dict):
            frames.append(wire.frame(event))
            continue
        if isinstance(event, StreamError):
            frames.append(wire.frame(reply.error_event(event)))
            break
        yield b"".join(frames)
        yield event
        if isinstance(event, Cut):
            return
        frames.clear()
    yield b"".join(frames) + reply.LAST_LINE
