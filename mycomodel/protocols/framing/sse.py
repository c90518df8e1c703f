"""Server-sent events.

The WHATWG rules skip any line that they do not know, and with it a proxy's error or a damaged
event. Here such lines are handed on as a `STRAY` frame, and blanks before a line are passed over.
"""

import re
from io import BytesIO
from typing import cast

from mycomodel.errors import MalformedResponseError
from mycomodel.protocols.framing import MAX_FRAME_BYTES, STRAY, Frame, Framing

BOM = b"\xef\xbb\xbf"
_CR, _LF = b"\r\n"
_LONE_CR = re.compile(rb"\r(?!\n)")


class EventParser:
    """Ids and retry times mean nothing here, so they are skipped."""

    def __init__(self) -> None:
        self._open_line = bytearray()
        self._name = b""
        self._data: list[bytes] = []
        self._stray: list[bytes] = []
        self._held = 0  # An upper bound on the bytes of the unfinished event.
        self._at_start = True
        self._after_cr = False

    def feed(self, chunk: bytes) -> list[Frame]:
        frames: list[Frame] = []
        self._take(self._lines(chunk), frames)
        most = self._held + len(chunk)
        if not (self._data or self._stray):
            self._held = len(self._open_line)
        elif frames:
            self._held = len(self._open_line) + sum(map(len, self._data + self._stray))
        else:
            self._held = most
        if most > MAX_FRAME_BYTES:
            self._check_size(frames)
        return frames

    def flush(self) -> list[Frame]:
        return self.feed(b"\r\r")

    def _take(self, lines: list[bytes], frames: list[Frame]) -> None:
        name, data, stray = self._name, self._data, self._stray
        for line in lines:
            if line == b"\n":
                if stray:
                    frames.append((STRAY, b"\n".join(stray)))
                    stray.clear()
                if data or name:
                    frames.append((name, b"\n".join(data)))
                    data.clear()
                    name = b""
            elif (head := line[:6]) == b"data: ":
                data.append(line[6:-1])
            elif head == b"event:":
                name = line[6:].strip()
            else:
                name = self._take_uncommon(line, name, frames)
        self._name = name

    def _take_uncommon(self, line: bytes, name: bytes, frames: list[Frame]) -> bytes:
        """Returns the event's name."""
        if line[:1] in b" \t":
            self._name = name
            self._take([line.lstrip(b" \t")], frames)
            return self._name
        field, colon, value = line[:-1].partition(b":")
        if field == b"data" and colon:
            self._data.append(value)
        elif field == b"error":
            frames.append((field, value.strip()))
        elif not colon or field not in (b"", b"id", b"retry"):
            self._stray.append(line[:-1])
        return name

    def _lines(self, chunk: bytes) -> list[bytes]:
        """The lines that this chunk completes, each ending in a line feed."""
        if self._after_cr and chunk:
            self._after_cr = False
            chunk = chunk.removeprefix(b"\n")
        if _CR in chunk:
            self._after_cr = chunk.endswith(b"\r")
            chunk = _LONE_CR.sub(b"\n", chunk).replace(b"\r", b"")
        lines = BytesIO(chunk).readlines()  # Twice as quick as `split`.
        rest = lines.pop() if lines and chunk[-1] != _LF else b""
        if lines and self._open_line:
            line, self._open_line = self._open_line, bytearray()
            line += lines[0]
            # A view of a long payload saves a copy, and `_take` joins it into bytes.
            lines[0] = cast(bytes, memoryview(line)) if line.startswith(b"data: ") else bytes(line)
        if lines and self._at_start:
            lines[0] = lines[0][len(BOM) :] if lines[0][: len(BOM)] == BOM else lines[0]
            self._at_start = False
        if rest:
            self._open_line += rest
        return lines

    def _check_size(self, frames: list[Frame]) -> None:
        if max([self._held, *(len(data) for _, data in frames)]) > MAX_FRAME_BYTES:
            raise MalformedResponseError(
                f"one event is over the limit of {MAX_FRAME_BYTES >> 20} MB"
            )


SSE = Framing("text/event-stream", EventParser)
