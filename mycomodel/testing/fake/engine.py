"""The whole fake provider but its socket: a request goes in, and an answer comes out."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import msgspec

from mycomodel.config import Protocol
from mycomodel.testing.fake.anthropic import rules as messages_rules
from mycomodel.testing.fake.anthropic.reply import MessagesReply
from mycomodel.testing.fake.checks import Json, Refused
from mycomodel.testing.fake.completions import rules as chat_rules
from mycomodel.testing.fake.completions.reply import ChatReply
from mycomodel.testing.fake.error_bodies import error_body
from mycomodel.testing.fake.reply import BYTES_PER_TOKEN, Reply, rough_usage
from mycomodel.testing.fake.request import Request
from mycomodel.testing.fake.responses import rules as responses_rules
from mycomodel.testing.fake.responses.reply import ResponsesReply
from mycomodel.testing.fake.seals import Chain, Notary
from mycomodel.testing.fake.servers import SERVERS, Server
from mycomodel.testing.script import Cut, Fault, HttpError, Player, Stall, StreamError

_MESSAGES, _RESPONSES = Protocol.ANTHROPIC_MESSAGES, Protocol.OPENAI_RESPONSES
_CHAT = Protocol.OPENAI_COMPLETIONS
_ENDPOINTS = {
    "/v1/messages": _MESSAGES,
    "/v1/messages/count_tokens": _MESSAGES,
    "/responses": _RESPONSES,
    "/responses/input_tokens": _RESPONSES,
    "/chat/completions": _CHAT,
}
_WRITERS: dict[Protocol, type[Reply]] = {
    _MESSAGES: MessagesReply,
    _RESPONSES: ResponsesReply,
    _CHAT: ChatReply,
}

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
        endpoint = next(filter(path.endswith, _ENDPOINTS), None)
        if endpoint is None:
            return _as_json(404, {"error": {"message": f"No such endpoint: {path}"}})
        base = path.removesuffix(endpoint)
        server = SERVERS.get(path.split("/")[1], self._server)
        lowered = {name.lower(): value for name, value in headers.items()}
        request = Request(_ENDPOINTS[endpoint], server.name, path, lowered)
        self.requests.append(request)
        self._serial += 1
        notary = Notary(root + base, checking=self._check_signatures)
        try:
            answer = self._answer(request, raw, server, notary)
        except Refused as refusal:
            request.refusal = refusal.message
            error = HttpError(refusal.status, refusal.message, code=refusal.code)
            answer = _as_error(error, request.protocol, server)
        request.status, request.issued = answer.status, notary.issued
        id_header = "request-id" if request.protocol is _MESSAGES else "x-request-id"
        answer.headers.setdefault(id_header, f"req_{self._serial}")
        return answer

    def _answer(self, request: Request, raw: bytes, server: Server, notary: Notary) -> Answer:
        request.body = body = _parse(raw)
        self._check_token(request.headers)
        counting = request.path.endswith("_tokens")
        chain = _check(request, server, notary, counting=counting)
        input_tokens = len(raw) // BYTES_PER_TOKEN
        if counting:
            kind = {"object": "response.input_tokens"} if request.protocol is _RESPONSES else {}
            return _as_json(200, {**kind, "input_tokens": input_tokens})
        step = self.player.answer(request)
        if isinstance(step, HttpError):
            return _as_error(step, request.protocol, server)
        usage = rough_usage(step, input_tokens, _output_limit(body))
        reply = _WRITERS[request.protocol](step, usage, body, server, notary, chain, self._serial)
        if body.get("stream"):
            return Answer(200, {"content-type": "text/event-stream"}, [*_stream(reply)])
        return _as_whole(reply, request.protocol)

    def _check_token(self, headers: Mapping[str, str]) -> None:
        bearer = headers.get("authorization")
        if bearer is not None and bearer.strip() in ("", "Bearer"):
            raise Refused("authorization: leave the header out if there is no token", 401)
        given = headers.get("x-api-key") or headers.get("api-key") or bearer or ""
        if self._auth_token is not None and given.removeprefix("Bearer ") != self._auth_token:
            raise Refused("Incorrect API key provided", 401)


def _parse(raw: bytes) -> Json:
    try:
        return msgspec.json.decode(raw, type=dict)  # unlike `json`, refuses NaN and lone surrogates
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refused(f"The request body is not valid JSON: {error}") from None


def _check(request: Request, server: Server, notary: Notary, *, counting: bool) -> Chain:
    try:
        if request.protocol is _MESSAGES:
            return messages_rules.check(request.body, request.headers, notary, counting=counting)
        if request.protocol is _CHAT:
            return chat_rules.check(request.body, server, notary)
        responses_rules.check(request.body, server, notary, counting=counting)
        return Chain(notary, None, ())
    except (AttributeError, LookupError, TypeError) as error:
        # The rules name the usual mistakes. This is for a value of the wrong kind deeper down.
        raise Refused(f"The request body is malformed: {error!r}") from error


def _output_limit(body: Json) -> int | None:
    limits = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    return next(filter(None, map(body.get, limits)), None)


def _as_json(status: int, value: object) -> Answer:
    return Answer(status, {"content-type": "application/json"}, [json.dumps(value).encode()])


def _as_error(error: HttpError, protocol: Protocol, server: Server) -> Answer:
    body = error_body(protocol, server, error.status, error.message, error.code)
    answer = _as_json(error.status, body)
    answer.headers.update(error.all_headers())
    return answer


def _as_whole(reply: Reply, protocol: Protocol) -> Answer:
    faults = [event for event in reply.events() if isinstance(event, Fault)]
    answer = _as_json(200, reply.whole())
    for fault in faults:
        if isinstance(fault, StreamError):
            error = HttpError(fault.status, fault.message, code=fault.code)
            return _as_error(error, protocol, reply.server)
        answer.pieces.insert(-1, fault)
    return answer


def _stream(reply: Reply) -> Iterator[Piece]:
    """The stream, in as few writes as its faults allow."""
    frames: list[bytes] = []
    for event in reply.events():
        if isinstance(event, dict):
            frames.append(_frame(event))
            continue
        if isinstance(event, StreamError):
            frames.append(_frame(reply.error_event(event)))
            break
        yield b"".join(frames)
        yield event
        if isinstance(event, Cut):
            return
        frames.clear()
    yield b"".join(frames) + reply.LAST_LINE


def _frame(event: Json) -> bytes:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, separators=(',', ':'))}\n\n".encode()
