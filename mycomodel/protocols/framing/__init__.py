"""Bytes in, payloads out.

A `Parser` is given a response's body in chunks that are split anywhere, and takes time linear in
their size. It raises `GenerateError` for a broken frame, and for one over `MAX_FRAME_BYTES`.
"""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

MAX_FRAME_BYTES = 64 * 1024 * 1024

Frame = tuple[bytes, bytes]
"""An event's name, empty if it has none, and its payload."""

STRAY = b"\0stray"
"""The name for text that stood outside the framing, such as a proxy's error."""


class Parser(Protocol):
    def feed(self, chunk: bytes) -> list[Frame]:
        """The frames that this chunk completes."""

    def flush(self) -> list[Frame]:
        """What the body's end left unterminated. A payload that is not JSON counts as a cut."""


class Framing(Struct, frozen=True):
    media_type: str
    parser: Callable[[], Parser]
    opens_with_json: bool = False
    """If not, a body that starts like JSON is a whole reply or an error, whatever its label."""
