"""Newline-delimited JSON: one value on each line.

A body whose first line is only an opening bracket is one indented document, such as a proxy's
error, and becomes one frame at its end.
"""

from codecs import BOM_UTF8

from mycomodel.errors import MalformedResponseError
from mycomodel.protocols.framing import MAX_FRAME_BYTES, Frame, Framing


class LineParser:
    """Blank lines, and the blanks around a value, are passed over."""

    def __init__(self) -> None:
        self._held = bytearray()
        self._at_start = True
        self._is_document = False

    def feed(self, chunk: bytes) -> list[Frame]:
        held = self._held
        lines = [chunk] if self._is_document else chunk.split(b"\n")
        rest = lines.pop()
        most = len(held) + len(chunk)
        if held and lines:
            lines[0] = b"".join((held, lines[0]))
            held.clear()
        if self._at_start:
            lines = self._open(lines)
        if rest:
            held += rest
        if most > MAX_FRAME_BYTES and max(map(len, [held, *lines])) > MAX_FRAME_BYTES:
            raise MalformedResponseError(
                f"one event is over the limit of {MAX_FRAME_BYTES >> 20} MB"
            )
        frames = []
        for line in lines:
            if value := line.strip():
                frames.append((b"", value))
        return frames

    def flush(self) -> list[Frame]:
        rest = bytes(self._held)
        self._held.clear()
        rest = (rest.removeprefix(BOM_UTF8) if self._at_start else rest).strip()
        return [(b"", rest)] if rest else []

    def _open(self, lines: list[bytes]) -> list[bytes]:
        """The lines from the first value on, unless they begin a document."""
        for at, line in enumerate(lines):
            line = line.removeprefix(BOM_UTF8)
            if first := line.strip():
                self._at_start, self._is_document = False, first in (b"{", b"[")
                lines = [line, *lines[at + 1 :]]
                if not self._is_document:
                    return lines
                self._held += b"\n".join([*lines, b""])
                break
        return []


NDJSON = Framing("application/x-ndjson", LineParser, opens_with_json=True)
