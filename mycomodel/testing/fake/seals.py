"""Signatures and encrypted reasoning that only their issuer accepts.

A seal carries all that is needed to check it, so the fake remembers nothing between requests.
"""

import hashlib
import json
from collections.abc import Iterable

from mycomodel.testing.fake.checks import Refused


def digest(*values: object) -> str:
    """A short fingerprint of JSON values, in which the order of keys does not count."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]


class Notary:
    """Issues and checks the seals of one base URL, during one request."""

    def __init__(self, origin: str, *, checking: bool) -> None:
        self.origin = origin
        self.checking = checking
        self.issued: list[str] = []

    def seal(self, subject: str, *claims: str) -> str:
        """A seal on `subject`, from which `open` reads the claims back."""
        seal = ".".join((digest(self.origin, subject, claims), *claims))
        self.issued.append(seal)
        return seal

    def open(self, seal: str, subject: str) -> list[str] | None:
        """The claims of a seal, or `None` if it was not issued here on this subject."""
        mark, *claims = seal.split(".")
        return claims if mark == digest(self.origin, subject, claims) else None


class Chain:
    """Claude's signed thinking, followed through a conversation from its start.

    A signature covers the content before it and the previous thinking block. So thinking may be
    left out from the start or the end of a history, but not from its middle.
    """

    def __init__(self, notary: Notary, system: object, tools: Iterable[object]) -> None:
        self._notary = notary
        self._content = digest(system, sorted(map(digest, tools)))
        self._unhashed: list[object] = []
        self._previous = ""
        self.calls_in_turn = 0

    def add(self, content: object) -> None:
        """Pass over content that is not thinking."""
        self._unhashed.append(content)

    def sign(self, text: str, nonce: str) -> str:
        """The signature of a new thinking block at this point."""
        claims = (self._prefix(), self._previous, str(self.calls_in_turn), nonce)
        signature = self._notary.seal(text, *claims)
        self._previous = digest(signature)
        return signature

    def verify(self, text: str, signature: str, where: str, *, bound: bool) -> None:
        """Refuse a thinking block that does not belong at this point."""
        if not self._notary.checking:
            return
        claims = self._notary.open(signature, text)
        if claims is None or len(claims) != 4:
            raise Refused(f"{where}: Invalid `signature` in `thinking` block")
        prefix, previous, calls_in_turn, _ = claims
        if calls_in_turn != str(self.calls_in_turn):
            raise Refused(
                f"{where}: `thinking` or `redacted_thinking` blocks cannot be modified, "
                "and this one has moved among the calls of its turn"
            )
        if bound and (prefix != self._prefix() or self._previous not in ("", previous)):
            raise Refused(
                f"{where}: Invalid `signature` in `thinking` block. "
                "The block is bound to a different conversation."
            )
        self._previous = digest(signature)

    def _prefix(self) -> str:
        # Folded piece by piece, so that the result does not depend on where thinking stood.
        for content in self._unhashed:
            self._content = digest(self._content, content)
        self._unhashed.clear()
        return self._content
