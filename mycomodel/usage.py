"""Token counts, which a reply and an error both carry."""

from typing import Self

from msgspec import Struct


class TokenUsage(Struct, frozen=True, gc=False):
    """The tokens of one request. The last three counts are subsets, never extras."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0

    def into_result(self) -> Self:
        """This part; only a failure raises."""
        return self
