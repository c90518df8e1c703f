"""What each protocol's package offers to the codec."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from msgspec import Struct

from mycomodel.protocols.decoding.reader import Reader
from mycomodel.protocols.encoding.options import Call
from mycomodel.protocols.encoding.turns import Transcript


class Counting(NamedTuple):
    """A token-counting endpoint: its path after the protocol's, and the fields that it takes."""

    path: str
    fields: tuple[str, ...]
    reader: type[Reader]


class Driver(NamedTuple):
    transcript: type[Transcript]
    request: Callable[[Call, Any], Struct]
    """Builds the body from the call and its transcript."""
    reader: type[Reader]
    counting: Counting | None = None
    headers: Callable[[Call], Mapping[str, str]] = lambda _: {}
