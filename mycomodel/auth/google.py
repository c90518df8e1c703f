"""Google Cloud credentials, refreshed by google-auth. They need the extra `mycomodel[google]`."""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any

from mycomodel._util.headers import is_header_value
from mycomodel.auth.signer import Auth, Signer
from mycomodel.auth.source import CredentialSource
from mycomodel.errors import AuthenticationError

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_SECRET_FIELDS = ("token", "refresh_token", "id_token", "rapt_token", "client_secret")


class GoogleAuth(Auth):
    """Sends a Google Cloud access token, and the credentials' quota project if they have one.

    Args:
        credentials: Any from `google-auth`; those that need a scope get `cloud-platform`. They
            are pickled with this object. Without them, the first call looks for Application
            Default Credentials, and so does each unpickled copy.

    Raises:
        ImportError: The extra `mycomodel[google]` is not installed.
    """

    def __init__(self, credentials: Any = None) -> None:
        refresh = getattr(credentials, "refresh", None)
        if credentials is not None and (not refresh or inspect.iscoroutinefunction(refresh)):
            kind = type(credentials).__name__
            raise TypeError(f"credentials must be google-auth's synchronous ones, not {kind}")
        self._source = _GoogleSource(credentials)

    async def signer(self) -> Signer:
        """The access token for one attempt, refreshed in a thread if it is about to expire."""
        return await self._source.get()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GoogleAuth) and self._source.given is other._source.given

    def __hash__(self) -> int:
        return id(self._source.given)

    def __repr__(self) -> str:
        return "GoogleAuth()" if self._source.given is None else "GoogleAuth(<credentials>)"


class _GoogleSigner(Signer):
    def __init__(self, credentials: Any) -> None:
        self._headers: dict[str, str] = {}
        credentials.apply(self._headers)

    @property
    def secrets(self) -> tuple[str, ...]:
        values = (self._headers.get(name, "") for name in ("authorization", "x-goog-api-key"))
        return tuple(value.removeprefix("Bearer ") for value in values)

    def sign(self, url: str, headers: Mapping[str, str], body: bytes) -> Mapping[str, str]:
        if not all(map(is_header_value, self._headers.values())):
            raise AuthenticationError("the Google token or quota project holds a control character")
        return self._headers


class _GoogleSource(CredentialSource[Signer]):
    name, module, extra = "GoogleAuth", "google.auth", "google"

    def __init__(self, given: Any) -> None:
        super().__init__()
        self.given = given
        self._credentials = given
        self._has_failed = False

    def fresh(self) -> Signer | None:
        credentials = self._credentials
        return _GoogleSigner(credentials) if credentials and credentials.valid else None

    def fetch(self) -> Signer:
        import google.auth
        from google.auth.credentials import with_scopes_if_required
        from google.auth.transport.requests import Request

        # The chain starts anew after a failure, to see a new login.
        if self.given is None and (self._credentials is None or self._has_failed):
            self._credentials, _ = google.auth.default(scopes=_SCOPES)
        self._has_failed = True
        if not self._credentials.valid:
            self._credentials = with_scopes_if_required(self._credentials, _SCOPES)  # type: ignore[no-untyped-call]
            request = Request()
            with request.session:
                self._credentials.refresh(request)
        self._has_failed = False
        return _GoogleSigner(self._credentials)

    def secrets(self) -> Iterator[str]:
        credentials = self._credentials
        while credentials is not None:
            values = (getattr(credentials, field, None) for field in _SECRET_FIELDS)
            yield from (value for value in values if isinstance(value, str))
            credentials = vars(credentials).get("_source_credentials")  # Those that impersonate.

    def is_transient(self, error: Exception) -> bool:
        from google.auth.exceptions import TransportError

        return isinstance(error, TransportError) or getattr(error, "retryable", False) is True

    def __reduce__(self) -> tuple[Any, ...]:
        return _GoogleSource, (self.given,)
