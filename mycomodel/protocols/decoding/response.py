"""From the bytes of one response to events, ending in `TurnEnd` or in exactly one failure."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

import msgspec

from mycomodel._util import json_text
from mycomodel.errors import GenerateError, MalformedResponseError, NetworkError
from mycomodel.parts import GenerationEvent, GenerationFailure
from mycomodel.protocols.decoding.reader import Reader
from mycomodel.protocols.failures import classify, shapes
from mycomodel.protocols.framing import Framing, Parser

_MAX_REPLY_MB = 256
MAX_REPLY_BYTES = _MAX_REPLY_MB * 1024 * 1024
MAX_ERROR_BYTES = 1024 * 1024
_payload_of = itemgetter(1)
_PADDING = b"\xef\xbb\xbf \t\r\n"  # A BOM, and the blanks by which servers keep a connection alive.


class Decoder:
    """Decodes one response. It never raises: a fault is the last event. Provisional.

    Give it the body in chunks of any size with `feed` until it is `done`; call `end` if the body
    ends first, or `fail` if the connection does.
    """

    def __init__(
        self,
        status: int,
        framing: Framing,
        reader: Reader[Any],
        report: Callable[[GenerateError], GenerationFailure],
        protocol_of: Callable[[Any], str | None],
    ) -> None:
        self.done = False
        """The last event has been returned."""
        self._status = status
        self._is_error = not 200 <= status < 300
        self._headers = reader.context.headers
        self._framing = framing
        self._reader = reader
        self._builder = reader.builder
        self._report = report
        self._protocol_of = protocol_of
        self._size = 0
        self._body = bytearray()  # All of a body that is not known to be a stream.
        self._is_document = False
        self._parser: Parser | None = None
        self._first_event = b""

    def feed(self, chunk: bytes) -> list[GenerationEvent]:
        """The events that this chunk completes."""
        if self.done:
            return []
        try:
            self._size += len(chunk)
            if self._size > MAX_REPLY_BYTES and not self._is_error:
                raise MalformedResponseError(f"the reply is over the limit of {_MAX_REPLY_MB} MB")
            if self._parser is None:
                chunk = self._gather(chunk)
            if self._parser and (frames := self._parser.feed(chunk)):
                if not self._first_event:
                    self._first_event = next(filter(None, map(_payload_of, frames)), b"")
                self._reader.read(frames)
                if self._reader.terminated:
                    self._finish()
        except (GenerateError, RecursionError) as error:
            self._fail(error)
        parts, self._builder.parts = self._builder.parts, []
        return parts

    def end(self) -> list[GenerationEvent]:
        """The last events, now that the body has ended."""
        if self.done:
            return []
        try:
            self._read_end()
            self._finish()
        except (GenerateError, RecursionError) as error:
            self._fail(error)
        return self._builder.parts

    def fail(self, error: GenerateError) -> list[GenerationEvent]:
        """The last event, now that the connection has failed with `error`."""
        if self._is_error or self.done:
            return self.end()  # The status says more than the lost rest of its body.
        self._fail(error)
        return self._builder.parts

    @property
    def _is_labelled(self) -> bool:
        return self._framing.media_type in self._headers.get("content-type", "")

    def _finish(self) -> None:
        self._reader.finish()
        self.done = True

    def _gather(self, chunk: bytes) -> bytes:
        """Keep a body that is no stream, or else return the stream's first bytes.

        The first byte tells which it is, since servers mislabel their replies.
        """
        if self._is_error:
            self._body += chunk[: MAX_ERROR_BYTES - len(self._body)]
            if len(self._body) == MAX_ERROR_BYTES:
                self._read_end()
            return b""
        first = b"" if self._is_document else chunk.lstrip(_PADDING)[:1]
        if first == b"<":
            raise self._not_a_reply("HTML")
        if first in (b"{", b"[") and not self._framing.opens_with_json:
            self._is_document = True
        elif first:
            self._parser = self._framing.parser()
            chunk, self._body = bytes(self._body) + chunk, bytearray()
            return chunk
        self._body += chunk
        return b""

    def _read_end(self) -> None:
        if self._is_error:
            raise classify.from_status(self._status, self._headers, bytes(self._body))
        if self._parser is None:
            self._read_document(bytes(self._body).lstrip(_PADDING))
            return
        for name, payload in self._parser.flush():
            is_whole = name == b"error" or payload.strip() == b"[DONE]"
            if not is_whole and _parsed(payload) is None and not shapes.is_error_text(payload):
                if self._first_event or self._is_labelled or payload.startswith(b"{"):
                    raise NetworkError("the stream ended in the middle of an event", retryable=True)
                break
            self._first_event = self._first_event or payload
            self._reader.read([(name, payload)])
        if not self._first_event and not self._is_labelled:
            raise self._not_a_reply("no events")

    def _read_document(self, body: bytes) -> None:
        if not body:  # Under the stream's own type, it may have been cut before its first event.
            raise self._not_a_reply("an empty body", retryable=self._is_labelled)
        try:
            document = self._reader.parse(body)
        except ValueError:
            document = None
        if shapes.holds_error(document):
            raise classify.in_stream(document)
        if document is None and _is_cut_short(body):
            raise NetworkError("the body ended before the reply did", retryable=True)
        if not isinstance(document, dict):
            raise self._not_a_reply("a body that is not a JSON object")
        self._first_event = body
        self._reader.frame = (b"", body)
        self._reader.on_whole(document)
        self._reader.terminated = True

    def _not_a_reply(self, what: str, retryable: bool = False) -> GenerateError:
        content_type = self._headers.get("content-type", "no content type")
        return MalformedResponseError(
            f"HTTP {self._status} came with {what} ({content_type}); {classify.CHECK_ADDRESS}",
            retryable=retryable,
        )

    def _fail(self, error: GenerateError | RecursionError) -> None:
        self.done = True
        if isinstance(error, RecursionError):
            error = MalformedResponseError("the reply is nested too deeply")
        builder = self._builder
        if self._first_event and not builder.started:
            spoken = self._protocol_of(_parsed(self._first_event))
            if spoken not in (None, self._reader.options.spec.protocol):
                error = MalformedResponseError(f"the server answers in {spoken}; use that protocol")
        error.headers = self._headers
        error.request_id = error.request_id or builder.request_id
        error.partial_text = error.partial_text or builder.text()
        error.usage = self._reader.usage.total()
        builder.parts.append(self._report(error))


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
