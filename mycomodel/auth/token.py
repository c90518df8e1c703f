"""API keys and bearer tokens."""

from collections.abc import Mapping

from mycomodel.auth.signer import Signer

_BEARER_PREFIXES = ("sk-ant-oat", "ya29.", "eyJ")  # OAuth tokens and JWTs are not API keys.


class TokenSigner(Signer):
    """Sends a key in each of `key_headers`, if there are any, and any other token as a bearer."""

    def __init__(self, token: str, key_headers: tuple[str, ...] = ()) -> None:
        self._token = token
        self._key_headers = () if token.startswith(_BEARER_PREFIXES) else key_headers

    @property
    def secrets(self) -> tuple[str, ...]:
        return (self._token,)

    def sign(self, url: str, headers: Mapping[str, str], body: bytes) -> Mapping[str, str]:
        if not self._token:
            return {}
        if self._key_headers:
            return dict.fromkeys(self._key_headers, self._token)
        return {"authorization": "Bearer " + self._token}
