"""The seam between a credential and a request."""

from abc import ABC, abstractmethod
from collections.abc import Mapping


class Signer(ABC):
    """A credential in hand. It does no I/O, and its `repr` shows no secret."""

    @property
    @abstractmethod
    def secrets(self) -> tuple[str, ...]:
        """The values that no error may show."""

    @abstractmethod
    def sign(self, url: str, headers: Mapping[str, str], body: bytes) -> Mapping[str, str]:
        """The headers to add to a POST of exactly this URL and body."""


class Auth(ABC):
    """A source of credentials that may have to be fetched or refreshed."""

    @abstractmethod
    async def signer(self) -> Signer:
        """The credential for one attempt, without blocking. Raises `AuthenticationError`."""
