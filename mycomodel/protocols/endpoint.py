"""Where a request goes and how it is signed, checked once when a model is made."""

import re
from urllib.parse import SplitResult, quote, urlsplit

from msgspec import UNSET

from mycomodel._util.headers import checked_headers, is_header_value
from mycomodel._util.redaction import Redactor, basic_auth, header_secrets, url_secrets
from mycomodel.auth.signer import Signer
from mycomodel.auth.token import TokenSigner
from mycomodel.config import Dialect, GenerativeModelConfig
from mycomodel.errors import AuthenticationError, ModelCreationError
from mycomodel.protocols.driver import Driver, Route
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.providers.resolution import dialect_of

_URL_SAFE = "%/:?@!$&'()*+,;=[]"
_NO_CHANGES = Dialect()
_AUTH_AND_HEADER = "auth sets the Authorization header, so headers may not hold one"


class Endpoint:
    """Raises `ModelCreationError` if the configuration cannot work."""

    def __init__(
        self, config: GenerativeModelConfig, driver: Driver, probed: Dialect | None
    ) -> None:
        backend = config.backend_config
        _check_settings(config, driver)
        base = split_url(backend.base_url, "base_url")
        if backend.proxy:
            split_url(backend.proxy, "proxy")
        self.userinfo = base.netloc.rpartition("@")[0]
        given = backend.dialect if isinstance(backend.dialect, Dialect) else _NO_CHANGES
        self.dialect = dialect_of(config)
        if probed or driver.dialect != _NO_CHANGES:
            self.dialect |= driver.dialect | (probed or _NO_CHANGES) | given
        is_open = driver.probe and not probed and getattr(given, driver.probe.field) is UNSET
        self.probe = driver.probe if is_open else None
        """The driver's, until it is answered."""
        self._root = f"{base.scheme}://{_authority(base)}"
        self._path = quote(base.path.rstrip("/"), _URL_SAFE)
        self._query = quote(base.query, _URL_SAFE)
        self._key_headers = _key_headers(driver, self.dialect, given, self._path)
        self._has_auth = backend.auth is not None
        try:
            self._own_headers = checked_headers(backend.headers or {})
        except ValueError as error:
            raise ModelCreationError(str(error)) from None
        self._secrets = [
            *header_secrets(self._own_headers),
            *url_secrets(backend.base_url),
            *url_secrets(backend.proxy or ""),
        ]
        """The values in the configuration that no error may show."""
        self._last_redactor: tuple[list[str], Redactor] | None = None
        self._signer: Signer | None = None
        if isinstance(token := backend.auth_token, str):
            if not is_header_value(token.strip()):
                raise ModelCreationError(
                    "auth_token holds a line break or another control character"
                )
            self._secrets.append(token)
            self._signer = TokenSigner(token.strip(), self._key_headers)
        if backend.auth and "authorization" in self._own_headers:
            raise ModelCreationError(_AUTH_AND_HEADER)
        if self.userinfo:
            if backend.auth or (backend.auth_token and not self._key_headers):
                credential = "auth" if backend.auth else "auth_token"
                raise ModelCreationError(
                    f"the user in base_url and {credential} both need the Authorization header"
                )
            self._own_headers.setdefault("authorization", "Basic " + basic_auth(self.userinfo))

    def url(self, route: Route, options: ResolvedOptions) -> str:
        path = route.path(self._path, options)
        if self._query:
            path += ("&" if "?" in path else "?") + self._query
        return self._root + path

    def signer(self, token: object = None) -> Signer:
        """The signer for a token; by default for the configured one."""
        if token is None and self._signer:
            return self._signer
        if isinstance(token, Signer):
            return token
        if not isinstance(token, str) or not is_header_value(token := token.strip()):
            raise AuthenticationError("the token must be a str with no line break in it")
        return TokenSigner(token, self._key_headers)

    def own_headers(self, options: ResolvedOptions) -> dict[str, str]:
        """Those that the caller gave, in the configuration or with the call."""
        if self._has_auth and "authorization" in options.headers:
            raise AuthenticationError(_AUTH_AND_HEADER)
        return self._own_headers | options.headers

    def redactor(self, secrets: list[str]) -> Redactor:
        """Hides the configuration's secrets and these, which seldom change between requests."""
        last = self._last_redactor
        if not last or last[0] != secrets:
            last = self._last_redactor = secrets.copy(), Redactor(self._secrets + secrets)
        return last[1]


def _key_headers(driver: Driver, dialect: Dialect, given: Dialect, path: str) -> tuple[str, ...]:
    """The caller's header for a key, or else both the protocol's and the provider's."""
    if isinstance(given.key_header, str):
        return (given.key_header.lower(),)
    usual = driver.key_header(path) if callable(driver.key_header) else driver.key_header
    return tuple(filter(None, (usual, dialect.key_header)))


def _check_settings(config: GenerativeModelConfig, driver: Driver) -> None:
    spec, backend = config.model, config.backend_config
    is_for_another = backend.protocols and spec.protocol not in backend.protocols
    if is_for_another or not isinstance(backend, driver.backend):
        raise ModelCreationError(f"{type(backend).__name__} does not serve {spec.protocol}")
    if spec.thinking not in driver.rules.thinking_modes:
        names = " or ".join(mode.name for mode in driver.rules.thinking_modes)
        raise ModelCreationError(f"{spec.protocol} has no {spec.thinking.name} mode; use {names}")
    if not spec.api_id.strip():
        raise ModelCreationError("api_id is empty")
    for field in ("idle_timeout", "connect_timeout", "max_request_bytes"):
        if (value := getattr(backend, field)) is not None and not value > 0:
            raise ModelCreationError(f"{field} must be above 0, or None")


def split_url(url: str, field: str) -> SplitResult:
    """Raises `ModelCreationError`, which names the `field`, unless it is an HTTP URL."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and url.isprintable() and _authority(parts):
            return parts
    except ValueError:
        pass
    # The URL is not quoted, since a malformed one cannot be cleared of its secrets.
    raise ModelCreationError(f"{field} must be a URL like https://host/v1 or http://host:8080")


def _authority(url: SplitResult) -> str:
    host = url.hostname or ""
    if not re.fullmatch(r"[\w.:%-]+", host):
        raise ValueError("not a host")
    if ":" in host:
        host = f"[{host}]"
    elif not host.isascii():  # The codec takes a millisecond to load.
        host = host.encode("idna").decode()
    elif not all(0 < len(label) < 64 for label in host.removesuffix(".").split(".")):
        raise ValueError("not a host")
    return host if url.port is None else f"{host}:{url.port}"
