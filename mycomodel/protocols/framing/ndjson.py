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
        *lines, rest = [chunk] if self._is_document else chunk.split(b"\n")
        if held and lines:
            lines[0] = b"".join((held, lines[0]))
            held.clear()
        if self._at_start and lines:
            lines = self._open(lines)
        held += rest
        if len(held) > MAX_FRAME_BYTES or (lines and max(map(len, lines)) > MAX_FRAME_BYTES):
            raise MalformedResponseError(
                f"one event is over the limit of {MAX_FRAME_BYTES >> 20} MB"
            )
        return [(b"", value) for line in lines if (value := line.strip())]

    def flush(self) -> list[Frame]:
        rest = bytes(self._held)
        self._held.clear()
        rest = (rest.removeprefix(BOM_UTF8) if self._at_start else rest).strip()
        return [(b"", rest)] if rest else []

    def _open(self, lines: list[bytes]) -> list[bytes]:
        """The lines from the first value on, unless they begin a document."""
        for at, line in enumerate(lines):
            if first := line.removeprefix(BOM_UTF8).strip():
                self._at_start = False
                self._is_document = first in (b"{", b"[")
                if not self._is_document:
                    return [line.removeprefix(BOM_UTF8), *lines[at + 1 :]]
                self._held += b"\n".join([line.removeprefix(BOM_UTF8), *lines[at + 1 :], b""])
                break
        return []


NDJSON = Framing("application/x-ndjson", LineParser, opens_with_json=True)
