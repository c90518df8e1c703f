"""From the bytes of one response to events, ending in `TurnEnd` or in exactly one failure."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from mycomodel._util import json_text
from mycomodel.config import Protocol
from mycomodel.errors import GenerateError, MalformedResponseError, NetworkError
from mycomodel.parts import GenerationEvent, GenerationFailure
from mycomodel.protocols.decoding.reader import Reader
from mycomodel.protocols.failures import classify
from mycomodel.protocols.framing.sse import BOM, EventParser

_MAX_REPLY_MB = 256
MAX_REPLY_BYTES = _MAX_REPLY_MB * 1024 * 1024
MAX_ERROR_BYTES = 1024 * 1024
_PADDING = BOM + b" \t\r\n"  # Some servers send blanks to keep the connection alive.


class Decoder:
    """Decodes one response. It never raises: a fault is the last event. Provisional.

    Give it the body in chunks of any size with `feed` until it is `done`; call `end` if the body
    ends first, or `fail` if the connection does.
    """

    def __init__(
        self,
        status: int,
        headers: Mapping[str, str],
        reader: Reader,
        report: Callable[[GenerateError], GenerationFailure],
    ) -> None:
        self.done = False
        """The last event has been returned."""
        self._status = status
        self._is_error = not 200 <= status < 300
        self._headers = headers
        self._reader = reader
        self._report = report
        self._size = 0
        self._body = bytearray()  # All of a body that is not a stream.
        self._stream: EventParser | None = None
        self._first_event = b""

    def feed(self, chunk: bytes) -> list[GenerationEvent]:
        """The events that this chunk completes."""
        if self.done:
            return []
        reader = self._reader
        try:
            self._size += len(chunk)
            if self._size > MAX_REPLY_BYTES and not self._is_error:
                raise MalformedResponseError(f"the reply is over the limit of {_MAX_REPLY_MB} MB")
            if self._stream is None:
                chunk = self._gather(chunk)
            if self._stream and (events := self._stream.feed(chunk)):
                if not self._first_event:
                    self._first_event = next((data for _, data in events if data), b"")
                reader.read(events)
                if reader.ended:
                    reader.finish()
                    self.done = True
        except (GenerateError, RecursionError) as error:
            self._fail(error)
        parts, reader.reply.parts = reader.reply.parts, []
        return parts

    def end(self) -> list[GenerationEvent]:
        """The last events, now that the body has ended."""
        if self.done:
            return []
        try:
            self._read_end()
            self._reader.finish()
            self.done = True
        except (GenerateError, RecursionError) as error:
            self._fail(error)
        return self._reader.reply.parts

    def fail(self, error: GenerateError) -> list[GenerationEvent]:
        """The last event, now that the connection has failed with `error`."""
        if self._is_error or self.done:
            return self.end()  # The status says more than the lost rest of its body.
        self._fail(error)
        return self._reader.reply.parts

    def _gather(self, chunk: bytes) -> bytes:
        """Keep a body that is no stream, or else return the stream's first bytes.

        The first byte tells which it is, since servers mislabel their replies.
        """
        if self._is_error:
            self._body += chunk[: MAX_ERROR_BYTES - len(self._body)]
            if len(self._body) == MAX_ERROR_BYTES:
                self._read_end()
        elif self._body or (chunk := chunk.lstrip(_PADDING)).startswith((b"{", b"[")):
            self._body += chunk
        elif chunk.startswith(b"<"):
            raise self._not_a_reply("HTML")
        elif chunk:
            self._stream = EventParser()
            return chunk
        return b""

    def _read_end(self) -> None:
        if self._is_error:
            raise classify.from_status(self._status, self._headers, bytes(self._body))
        if self._stream is None:
            self._read_document(bytes(self._body))
            return
        for name, data in self._stream.flush():
            self._first_event = self._first_event or data
            if data.strip() != b"[DONE]" and _parsed(data) is None:
                raise NetworkError("the stream ended in the middle of an event", retryable=True)
            self._reader.read([(name, data)])
        if not self._first_event and "event-stream" not in self._headers.get("content-type", ""):
            raise self._not_a_reply("no events")
        if not self._reader.ended:
            self._reader.on_body_end()

    def _read_document(self, body: bytes) -> None:
        if not body:
            raise self._not_a_reply("an empty body")
        document = _parsed(body)
        if classify.holds_error(document) or _is_bare_error(document):
            raise classify.in_stream(document)
        if document is None and _is_cut_short(body):
            raise NetworkError("the body ended before the reply did", retryable=True)
        if not isinstance(document, dict):
            raise self._not_a_reply("a body that is not a JSON object")
        self._first_event = body
        self._reader.reply.mending = True
        self._reader.on_whole(document)

    def _not_a_reply(self, what: str) -> GenerateError:
        content_type = self._headers.get("content-type", "no content type")
        return MalformedResponseError(
            f"HTTP {self._status} came with {what} ({content_type}); {classify.CHECK_ADDRESS}"
        )

    def _fail(self, error: GenerateError | RecursionError) -> None:
        self.done = True
        if isinstance(error, RecursionError):
            error = MalformedResponseError("the reply is nested too deeply")
        reader, reply = self._reader, self._reader.reply
        spoken = None if reply.started else _protocol_of(_parsed(self._first_event))
        if spoken not in (None, reader.transcript.call.spec.protocol):
            error = MalformedResponseError(f"the server answers in {spoken}; use that protocol")
        error.request_id = error.request_id or reply.request_id
        error.partial_text = error.partial_text or reply.text()
        error.usage = reader.usage.total()
        reply.parts.append(self._report(error))


def _parsed(data: bytes) -> Any:
    try:
        return json_text.decode(data)
    except ValueError:
        return None


def _is_cut_short(body: bytes) -> bool:
    try:
        msgspec.json.decode(body)
    except (ValueError, RecursionError) as error:
        return "truncated" in str(error)
    return False


def _is_bare_error(document: Any) -> bool:
    if not isinstance(document, dict) or _protocol_of(document):
        return False
    return any(isinstance(document.get(field), str) for field in ("message", "detail", "msg"))


def _protocol_of(event: Any) -> Protocol | None:
    match event:
        case {"choices": list()}:
            return Protocol.OPENAI_COMPLETIONS
        case {"type": "message_start" | "message"}:
            return Protocol.ANTHROPIC_MESSAGES
        case {"type": "response.created"} | {"object": "response"}:
            return Protocol.OPENAI_RESPONSES
    return None
