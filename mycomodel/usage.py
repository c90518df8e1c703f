"""Token counts, which a reply and an error both carry."""

from typing import Any, Self

from msgspec import Struct
from msgspec.structs import astuple

from mycomodel._util.event_json import tagged


class TokenUsage(Struct, frozen=True, gc=False):
    """The tokens of one request. The last three counts are subsets, never extras.

    Usages add up, with `+` or `sum`.
    """

    input_tokens: int = 0
    output_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0

    def into_result(self) -> Self:
        """This part; only a failure raises."""
        return self

    def to_builtins(self) -> dict[str, Any]:
        """JSON-ready values, with the class's name in snake case as their `type`."""
        return tagged(self, self)

    def __add__(self, other: "TokenUsage") -> "TokenUsage":
        if not isinstance(other, TokenUsage):
            return NotImplemented
        return TokenUsage(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __radd__(self, other: int) -> "TokenUsage":
        return self if type(other) is int and other == 0 else NotImplemented
