"""What the server said besides the reply itself."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct


class ResponseInfo(Struct, frozen=True, kw_only=True):
    """The response that a reply came in. It holds no secret and no cookie.

    Attributes:
        id: The provider's id for the completion. The request's id is another.
        provider: Whose rules were used, by its name in `connect`; `generic` on an unknown host.
        requested_model: The model that was asked for.
        headers: With names in lower case.
        raw_usage: The usage object as the server wrote it, with the latest value of each field.
        metadata: Other fields of the response, such as `system_fingerprint` and `service_tier`.
    """

    id: str | None = None
    provider: str | None = None
    requested_model: str | None = None
    headers: Mapping[str, str] = {}
    raw_usage: dict[str, Any] | None = None
    metadata: dict[str, Any] = {}

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return f"<ResponseInfo {self.id!r} from {self.provider}>"


class TokenLogprob(Struct, frozen=True, gc=False):
    """A token, the natural logarithm of its probability, and the likeliest tokens at its place."""

    token: str
    logprob: float
    alternatives: "tuple[TokenLogprob, ...]" = ()
