"""Where a request goes and how it is signed, checked once when a model is made."""

import binascii
import re
from collections.abc import Mapping
from urllib.parse import SplitResult, quote, unquote, urlsplit

from mycomodel.config import (
    AnthropicBackendConfig,
    GenerativeModelConfig,
    OpenAIBackendConfig,
    OpenAICompletionsBackendConfig,
    OpenAIResponsesBackendConfig,
    Protocol,
    ThinkingMode,
)
from mycomodel.errors import ModelCreationError
from mycomodel.protocols.dialects import SERVERS, Dialect, dialect_for, server_at

_PATHS = {
    Protocol.ANTHROPIC_MESSAGES: "/v1/messages",
    Protocol.OPENAI_RESPONSES: "/responses",
    Protocol.OPENAI_COMPLETIONS: "/chat/completions",
}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_URL_SAFE = "%/:?@!$&'()*+,;=[]"
_BEARER_PREFIXES = ("sk-ant-oat", "eyJ")  # OAuth tokens and JWTs are not API keys.
_BASE_HEADERS = {
    "content-type": "application/json",
    "accept": "text/event-stream, application/json",
    "accept-encoding": "identity",
    "user-agent": "mycomodel",
}


class Endpoint:
    """Raises `ModelCreationError` if the configuration cannot work."""

    def __init__(self, config: GenerativeModelConfig) -> None:
        spec, backend = config.model, config.backend_config
        _check_settings(config)
        base = _split(backend.base_url, "base_url")
        if backend.proxy:
            _split(backend.proxy, "proxy")
        path = base.path.rstrip("/")
        anthropic = spec.protocol is Protocol.ANTHROPIC_MESSAGES
        if anthropic:
            path = path.removesuffix("/v1")
        self._address = f"{base.scheme}://{_authority(base)}{quote(path, _URL_SAFE)}"
        self._address += _PATHS[spec.protocol]
        self._query = base.query and "?" + quote(base.query, _URL_SAFE)
        self.userinfo = base.netloc.rpartition("@")[0]
        self.dialect = _choose_dialect(config, base.hostname or "")
        self._key_header = "x-api-key" if anthropic else self.dialect.key_header
        self._own_headers = _checked_headers(backend.headers or {})
        if isinstance(backend.auth_token, str) and not is_header_value(backend.auth_token.strip()):
            raise ModelCreationError("auth_token holds a line break or another control character")
        if self.userinfo:
            if backend.auth_token and not self._key_header:
                raise ModelCreationError(
                    "the user in base_url and auth_token both need the Authorization header"
                )
            self._own_headers.setdefault("authorization", "Basic " + basic_auth(self.userinfo))

    def url(self, suffix: str = "") -> str:
        return self._address + suffix + self._query

    def headers(self, token: str, of_protocol: Mapping[str, str]) -> dict[str, str]:
        headers = {**_BASE_HEADERS, **of_protocol}
        if token and self._key_header and not token.startswith(_BEARER_PREFIXES):
            headers[self._key_header] = token
        elif token:
            headers["authorization"] = "Bearer " + token
        return headers | self._own_headers


def is_header_value(value: object) -> bool:
    return isinstance(value, str) and value.replace("\t", " ").isprintable()


def basic_auth(userinfo: str) -> str:
    user, _, password = unquote(userinfo).partition(":")
    return binascii.b2a_base64(f"{user}:{password}".encode(), newline=False).decode()


def _check_settings(config: GenerativeModelConfig) -> None:
    spec, backend = config.model, config.backend_config
    if spec.protocol is Protocol.ANTHROPIC_MESSAGES:
        fits = isinstance(backend, AnthropicBackendConfig)
        modes = [ThinkingMode.NONE, ThinkingMode.ADAPTIVE, ThinkingMode.BUDGET]
    else:
        responses = spec.protocol is Protocol.OPENAI_RESPONSES
        other = OpenAICompletionsBackendConfig if responses else OpenAIResponsesBackendConfig
        fits = isinstance(backend, OpenAIBackendConfig) and not isinstance(backend, other)
        modes = [ThinkingMode.NONE, ThinkingMode.EFFORT]
    if not fits:
        raise ModelCreationError(f"{type(backend).__name__} does not serve {spec.protocol}")
    if spec.thinking not in modes:
        names = " or ".join(mode.name for mode in modes)
        raise ModelCreationError(f"{spec.protocol} has no {spec.thinking.name} mode; use {names}")
    if not spec.api_id.strip():
        raise ModelCreationError("api_id is empty")
    for field in ("idle_timeout", "connect_timeout", "max_request_bytes"):
        if (value := getattr(backend, field)) is not None and not value > 0:
            raise ModelCreationError(f"{field} must be above 0, or None")


def _split(url: str, field: str) -> SplitResult:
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
    host = f"[{host}]" if ":" in host else host.encode("idna").decode()
    return host if url.port is None else f"{host}:{url.port}"


def _checked_headers(headers: Mapping[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not isinstance(name, str) or not _HEADER_NAME.fullmatch(name):
            raise ModelCreationError("a name in headers is not a valid header name")
        if not is_header_value(value):
            raise ModelCreationError(
                f"the header {name} must be a str with no line break or control character"
            )
        if name.lower() in ("content-length", "transfer-encoding"):
            raise ModelCreationError(f"the header {name} is set by the transport")
    return {name.lower(): value.strip() for name, value in headers.items()}


def _choose_dialect(config: GenerativeModelConfig, host: str) -> Dialect:
    given = config.backend_config.dialect
    if isinstance(given, Dialect):
        return given
    if given is not None and (not isinstance(given, str) or given not in SERVERS):
        raise ModelCreationError(f"dialect must be a Dialect or one of: {', '.join(SERVERS)}")
    return dialect_for(given or server_at(host), config.model.api_id, config.model.protocol)
