"""Server-sent events, by the WHATWG rules. Time is linear in the input, however it is split."""

from io import BytesIO

from mycomodel.errors import MalformedResponseError

MAX_EVENT_BYTES = 64 * 1024 * 1024
BOM = b"\xef\xbb\xbf"
_CR, _LF = b"\r\n"
# The rules would skip these lines, but some servers report a failure so and then end as usual.
_STRAY_ERRORS = (b"error:", b'{"erro')

Event = tuple[bytes, bytes]
"""An event's name, empty if it has none, and its data."""


class EventParser:
    """Bytes in, events out. Ids and retry times mean nothing here, so they are skipped."""

    def __init__(self) -> None:
        self._open_line = bytearray()
        self._name = b""
        self._data: list[bytes] = []
        self._held = 0  # An upper bound on the bytes of the unfinished event.
        self._at_start = True
        self._after_cr = False

    def feed(self, chunk: bytes) -> list[Event]:
        """The events that this chunk completes."""
        events = []
        name, data = self._name, self._data
        for line in self._lines(chunk):
            head = line[:6]
            if head == b"data: ":
                data.append(line[6:-1])
            elif head == b"\n":
                if data:
                    events.append((name, b"\n".join(data)))
                    data.clear()
                name = b""
            elif head == b"event:" or head == b"event\n":
                name = line[6:-1].removeprefix(b" ")
            elif head[:5] in (b"data:", b"data\n"):
                data.append(line[5:-1])
            elif head in _STRAY_ERRORS:
                events.append((b"error", line.removeprefix(b"error:").strip()))
        self._name = name

        most = self._held + len(chunk)
        if data and not events:
            self._held = most
        else:
            self._held = len(self._open_line) + (sum(map(len, data)) if data else 0)
        if most > MAX_EVENT_BYTES:
            self._check_size(events)
        return events

    def flush(self) -> list[Event]:
        """The event that the body's end left without its blank line. It may be cut."""
        return self.feed(b"\r\r")

    def _lines(self, chunk: bytes) -> list[bytes]:
        """The lines that this chunk completes, each ending in a line feed."""
        if self._after_cr and chunk:
            self._after_cr = False
            chunk = chunk.removeprefix(b"\n")
        if _CR in chunk:
            self._after_cr = chunk.endswith(b"\r")
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        lines = BytesIO(chunk).readlines()  # Twice as quick as `split`.
        rest = lines.pop() if lines and chunk[-1] != _LF else b""
        if lines and self._open_line:
            lines[0] = b"".join((self._open_line, lines[0]))
            self._open_line.clear()
        if lines and self._at_start:
            lines[0] = lines[0].removeprefix(BOM)
            self._at_start = False
        if rest:
            self._open_line += rest
        return lines

    def _check_size(self, events: list[Event]) -> None:
        if max([self._held, *(len(data) for _, data in events)]) > MAX_EVENT_BYTES:
            raise MalformedResponseError(
                f"one event is over the limit of {MAX_EVENT_BYTES >> 20} MB"
            )
