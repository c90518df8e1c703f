"""AWS's binary event stream. A frame, with its numbers in big-endian:

    total length (4) | headers' length (4) | CRC32 (4) | headers | payload | CRC32 of all before (4)

A header is its name's length (1), its name, its type (1) and its value. An event is named after
its `:event-type`. An exception or an error is named `error`, and has its `type` in the payload.
"""

from functools import lru_cache
from struct import Struct
from zlib import crc32

from mycomodel._util import json_text
from mycomodel.errors import GenerateError, MalformedResponseError, NetworkError
from mycomodel.protocols.framing import Frame, Framing

MAX_HEADER_BYTES = 128 * 1024
MAX_PAYLOAD_BYTES = 24 * 1024 * 1024

_PRELUDE = Struct(">III")
_CHECKSUM = Struct(">I")
_PRELUDE_BYTES, _CHECKSUM_BYTES = _PRELUDE.size, _CHECKSUM.size
_read_checksum = _CHECKSUM.unpack_from
_FIXED_VALUE_BYTES = {0: 0, 1: 0, 2: 1, 3: 2, 4: 4, 5: 8, 8: 8, 9: 16}
_BYTES, _STRING = 6, 7
_MOST_NAMES_KEPT = 16


class EventStreamParser:
    def __init__(self) -> None:
        self._pending = bytearray()
        self._needed = _PRELUDE_BYTES
        """The size that `_pending` must reach before it is worth reading."""
        self._names: dict[bytes, bytes] = {}  # By the headers, which every event of a kind repeats.

    def feed(self, chunk: bytes) -> list[Frame]:
        if self._pending:
            self._pending += chunk
            if len(self._pending) < self._needed:
                return []
            chunk = bytes(self._pending)
            self._pending.clear()
        frames: list[Frame] = []
        start, size, names = 0, len(chunk), self._names
        self._needed = _PRELUDE_BYTES
        try:
            while (headers_start := start + _PRELUDE_BYTES) <= size:
                if not (lengths := _lengths(chunk[start:headers_start])):
                    raise self._bad_prelude()
                length, header_length = lengths
                if (end := start + length) > size:
                    self._needed = length
                    break
                headers_end, payload_end = headers_start + header_length, end - _CHECKSUM_BYTES
                if crc32(chunk[start:payload_end]) != _read_checksum(chunk, payload_end)[0]:
                    raise _damaged()
                headers, payload = chunk[headers_start:headers_end], chunk[headers_end:payload_end]
                name = names.get(headers)
                frames.append((name, payload) if name else self._frame(headers, payload))
                start = end
        except GenerateError:
            # The sound frames before a broken one are delivered, wherever the chunks were split.
            # It stays pending, and fails the next call.
            if not frames:
                raise
        if start < size:
            self._pending += chunk[start:]
        return frames

    def flush(self) -> list[Frame]:
        self.feed(b"")
        if self._pending:
            raise NetworkError("the stream ended in the middle of an event", retryable=True)
        return []

    def _frame(self, raw_headers: bytes, payload: bytes) -> Frame:
        headers = _text_headers(raw_headers)
        kind = headers.get(":message-type")
        if kind == "event" and (name := headers.get(":event-type", "").encode()):
            if len(self._names) < _MOST_NAMES_KEPT:
                self._names[raw_headers] = name
            return name, payload
        if kind == "exception":
            error = {**_fields(payload), "type": headers.get(":exception-type")}
        elif kind == "error":
            error = {"type": headers.get(":error-code"), "message": headers.get(":error-message")}
        else:
            raise MalformedResponseError("a frame is neither a named event nor an error")
        return b"error", json_text.encode(error)

    def _bad_prelude(self) -> GenerateError:
        if self._names:
            return _damaged()
        return MalformedResponseError(
            "the body does not start as an AWS event stream does, or its checksum is wrong;"
            " check base_url, and that it serves this protocol"
        )


AWS_EVENT_STREAM = Framing("application/vnd.amazon.eventstream", EventStreamParser)


def _damaged() -> GenerateError:
    return MalformedResponseError("a frame is damaged: its checksum is wrong", retryable=True)


@lru_cache(maxsize=1024)  # Frames come in few sizes.
def _lengths(prelude: bytes) -> tuple[int, int] | None:
    """Those of the frame and of its headers; `None` if their checksum is wrong."""
    length, header_length, checksum = _PRELUDE.unpack(prelude)
    if crc32(prelude[:-_CHECKSUM_BYTES]) != checksum:
        return None
    payload_length = length - _PRELUDE_BYTES - header_length - _CHECKSUM_BYTES
    if payload_length < 0:
        raise MalformedResponseError("a frame is shorter than its headers")
    if header_length > MAX_HEADER_BYTES:
        raise MalformedResponseError(
            f"a frame's headers are over the limit of {MAX_HEADER_BYTES:,} bytes"
        )
    if payload_length > MAX_PAYLOAD_BYTES:
        raise MalformedResponseError(f"an event is over the limit of {MAX_PAYLOAD_BYTES:,} bytes")
    return length, header_length


def _text_headers(raw: bytes) -> dict[str, str]:
    """The headers whose values are strings."""
    headers, at = {}, 0
    while at < len(raw):
        name_end = at + 1 + raw[at]
        name, kind = raw[at + 1 : name_end], raw[name_end] if name_end < len(raw) else None
        start = name_end + 1
        if kind in (_BYTES, _STRING):
            start += 2
            at = start + int.from_bytes(raw[start - 2 : start])
        elif kind in _FIXED_VALUE_BYTES:
            at = start + _FIXED_VALUE_BYTES[kind]
        else:
            raise MalformedResponseError("a frame has a header of no known type")
        if at > len(raw):
            raise MalformedResponseError("a frame has a header that runs past its end")
        if kind == _STRING:
            headers[name.decode(errors="replace")] = raw[start:at].decode(errors="replace")
    return headers


def _fields(payload: bytes) -> dict[str, object]:
    try:
        fields = json_text.decode(payload)
        json_text.check(fields)
    except ValueError:
        fields = None
    return fields if isinstance(fields, dict) else {"message": payload.decode(errors="replace")}
