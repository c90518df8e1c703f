"""API keys and bearer tokens."""

from collections.abc import Mapping

from mycomodel.auth.signer import Signer

_BEARER_PREFIXES = ("sk-ant-oat", "eyJ")  # OAuth tokens and JWTs are not API keys.


class TokenSigner(Signer):
    """Sends a key in `key_header`, if there is one, and any other token as a bearer token."""

    def __init__(self, token: str, key_header: str | None = None) -> None:
        self._token = token
        self._key_header = None if token.startswith(_BEARER_PREFIXES) else key_header

    @property
    def secrets(self) -> tuple[str, ...]:
        return (self._token,)

    def sign(self, url: str, headers: Mapping[str, str], body: bytes) -> Mapping[str, str]:
        if not self._token:
            return {}
        if self._key_header:
            return {self._key_header: self._token}
        return {"authorization": "Bearer " + self._token}
