"""A running digest of what a request sends, since Claude's signatures cover all before them.

Stored histories hold these digests. If the bytes that are hashed ever change, those histories lose
their signed thinking.
"""

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from msgspec import Raw, Struct

from mycomodel._util import json_text
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.replay import DIGEST_LENGTH, digest

if TYPE_CHECKING:
    from _hashlib import HASH

Turn = TypeVar("Turn")


class Settled(Struct, Generic[Turn], frozen=True):
    """The start of a history, encoded and hashed."""

    turns: list[Turn]
    encoded: list[Raw]
    """The request's items, several in each."""
    hash: "HASH"


class Prefix(Generic[Turn]):
    """Spells a growing list of turns. What is encoded for the digest is not encoded again."""

    def __init__(
        self,
        spell: Callable[[Sequence[Turn], ResolvedOptions], list[Any]],
        signed_form: Callable[[bytes], bytes],
        options: ResolvedOptions,
        start: Settled[Turn] | None,
    ) -> None:
        self.turns = start.turns.copy() if start else []
        self.end = self._hashed = len(self.turns)
        """The number of turns before the current run of assistant turns."""
        self.encoded = start.encoded.copy() if start else []
        self._hash = start.hash.copy() if start else None
        self._spell = spell
        self._signed_form = signed_form
        self._options = options
        self._unsettled: list[tuple[list[Any], bytes]] = []

    def digest(self) -> str:
        """A digest of all that is sent before the current run."""
        return self._hash_to_end().hexdigest()[:DIGEST_LENGTH]

    @property
    def has_begun(self) -> bool:
        return self._hash is not None

    def deferred_digest(self) -> Callable[[], str]:
        """`digest`, for when a reply turns out to need it. It holds only the turns not hashed."""
        spell, signed_form, options = self._spell, self._signed_form, self._options
        turns, hash = self.turns[self._hashed : self.end], self._hash

        def digest() -> str:
            rest = Prefix(spell, signed_form, options, None)
            rest.turns, rest.end, rest._hash = turns, len(turns), hash and hash.copy()
            return rest.digest()

        return digest

    def settle(self) -> Settled[Turn]:
        """From now on, all before the current run is only bytes."""
        hash = self._hash_to_end()
        self.encoded += [Raw(lines[:-1].replace(b"\n", b",")) for _, lines in self._unsettled]
        self._unsettled.clear()
        return Settled(self.turns.copy(), self.encoded.copy(), hash.copy())

    def recent_items(self) -> list[Any]:
        """The items after those that are `encoded`."""
        recent: list[Any] = []
        for items, _ in self._unsettled:
            recent += items
        return recent + self._spell(self.turns[self._hashed :], self._options)

    def _hash_to_end(self) -> "HASH":
        self._hash = self._hash or sha256(preamble_digest(self._options).encode())
        if self.end > self._hashed:
            if items := self._spell(self.turns[self._hashed : self.end], self._options):
                lines = json_text.encode_lines(items)
                self._hash.update(self._signed_form(lines))
                self._unsettled.append((items, lines))
            self._hashed = self.end
        return self._hash


def preamble_digest(options: ResolvedOptions) -> str:
    return digest(options.system_prompt, options.tools)
