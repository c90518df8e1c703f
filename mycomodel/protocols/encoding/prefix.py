"""A running digest of what a request sends, since Claude's signatures cover all before them.

Stored histories hold these digests. If the bytes that are hashed ever change, those histories lose
their signed thinking.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from msgspec import Raw

from mycomodel._util import json_text
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.replay import DIGEST_LENGTH, digest

if TYPE_CHECKING:
    from _hashlib import HASH

Turn = TypeVar("Turn")

_RECENT_ITEMS = 3


class Prefix(Generic[Turn]):
    """Spells a growing list of turns. What is encoded for the digest is not encoded again."""

    def __init__(
        self,
        turns: list[Turn],
        spell: Callable[[Sequence[Turn], ResolvedOptions], list[Any]],
        signed_form: Callable[[bytes], bytes],
        options: ResolvedOptions,
    ) -> None:
        self.ends = [0]
        """The number of turns before each place at which a run of assistant turns can begin."""
        self._turns = turns
        self._spell = spell
        self._signed_form = signed_form
        self._options = options
        self._hashed = 0
        self._stretches: list[tuple[list[Any], bytes]] = []

    def digest(self) -> str:
        """A digest of all that is sent before the current run."""
        self._hash_up_to(self.ends[-1])
        return self._hash.hexdigest()[:DIGEST_LENGTH]

    def final_digest(self) -> str:
        # The recent items are encoded twice, so they get a stretch of their own.
        self._hash_up_to(self.ends[max(len(self.ends) - _RECENT_ITEMS, 0)])
        return self.digest()

    def items(self) -> tuple[list[Any], list[Any]]:
        """The encoded items, and those after them."""
        recent = self._spell(self._turns[self._hashed :], self._options)
        while self._stretches and len(recent) < _RECENT_ITEMS:
            recent[:0] = self._stretches.pop()[0]
        return [Raw(lines[:-1].replace(b"\n", b",")) for _, lines in self._stretches], recent

    @cached_property
    def _hash(self) -> "HASH":
        return sha256(digest(self._options.system_prompt, self._options.tools).encode())

    def _hash_up_to(self, end: int) -> None:
        if end > self._hashed:
            if items := self._spell(self._turns[self._hashed : end], self._options):
                lines = json_text.encode_lines(items)
                self._hash.update(self._signed_form(lines))
                self._stretches.append((items, lines))
            self._hashed = end
