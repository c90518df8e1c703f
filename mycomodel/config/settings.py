"""The configuration of a model. Each class can be read from plain data by `msgspec.convert`."""

import math
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, cast

from msgspec import Struct, convert
from msgspec.structs import force_setattr

from mycomodel._util.type_checks import require, require_member
from mycomodel.auth.signer import Auth
from mycomodel.config.dialect import Dialect
from mycomodel.config.enums import Effort, Protocol, ThinkingMode
from mycomodel.config.options import Options, snapshot_options
from mycomodel.tools import ProviderTool, Tool, ToolSpec, checked_tool

AuthToken = str | Callable[[], str | Awaitable[str]]
"""A token, or a function (sync or async) that is asked for one at each attempt."""

# msgspec cannot convert to these types, so at run time `__post_init__` checks them instead.
if TYPE_CHECKING:
    _AuthToken = AuthToken
    _Tool = Tool
else:
    _AuthToken = _Tool = Any


class ModelSpec(Struct, frozen=True):
    """A model. `key` is your name for it, shown in errors; `api_id` is the endpoint's.

    An image with more base64 than `max_image_base64_bytes` is refused before it is sent. The
    window, `max_truncated_resumes` and `auto_compact_at_tokens` are carried for your own policy.
    `base_model` names the model behind an `api_id` that does not, such as a deployment or an ARN.
    """

    key: str
    api_id: str
    protocol: Protocol
    thinking: ThinkingMode = ThinkingMode.NONE
    context_window_tokens: int | None = None
    max_image_base64_bytes: int = 20 * 1024 * 1024
    max_truncated_resumes: int = 0
    auto_compact_at_tokens: int | None = None
    base_model: str | None = None

    def __post_init__(self) -> None:
        require(self, "key", str)
        require(self, "api_id", str)
        require_member(self, "protocol", Protocol)
        require_member(self, "thinking", ThinkingMode)
        require(self, "context_window_tokens", int | None)
        require(self, "max_image_base64_bytes", int)
        require(self, "max_truncated_resumes", int)
        require(self, "base_model", str | None)
        require(self, "auto_compact_at_tokens", int | None)


class RetryPolicy(Struct, frozen=True):
    """The bounds of `with_retry`. `max_attempts` counts the first one; times are in seconds."""

    max_attempts: int = 3
    initial_backoff: float = 0.5
    max_backoff: float = 60.0
    backoff_multiplier: float = 2.0

    def __post_init__(self) -> None:
        require(self, "max_attempts", int)
        for field, least in zip(self.__struct_fields__, (1, 0, 0, 1), strict=True):
            require(self, field, int | float)
            if not least <= getattr(self, field) < math.inf:
                raise ValueError(f"RetryPolicy.{field} must be finite and at least {least}")


class BackendConfig(Struct, frozen=True, kw_only=True):
    """An endpoint and its settings. Use the subclass for your protocol.

    Attributes:
        base_url: The URL up to the protocol's own path. A query string is kept.
        auth_token: Empty for a server that needs none.
        auth: Cloud credentials, in place of `auth_token`.
        effort: `None` leaves it to the provider.
        max_output_tokens: `None` leaves it to the provider; for Anthropic, which needs one, it
            means the most that the model is known to accept, up to 64,000.
        retry: The policy that `with_retry` uses by default. By itself it causes no retry.
        idle_timeout: The seconds that the server may stay silent; `None` for no limit.
        connect_timeout: The seconds allowed for opening a connection.
        max_request_bytes: A larger body is refused before it is sent.
        headers: Added to, or put in place of, the library's own.
        extra_body: Merged into each request's JSON.
        proxy: An HTTP proxy's URL. `None` follows `HTTPS_PROXY` and its kin; `""` uses none.
        dialect: A provider's name, or a `Dialect` with the rules to change. By default the host
            in `base_url` tells the provider.
    """

    protocols: ClassVar[tuple[Protocol, ...]] = ()
    """The protocols of this library that the class is for."""

    base_url: str
    auth_token: _AuthToken = ""
    effort: Effort | None = None
    max_output_tokens: int | None = None
    retry: RetryPolicy | None = None
    idle_timeout: float | None = 600.0
    connect_timeout: float | None = 10.0
    max_request_bytes: int | None = None
    headers: Mapping[str, str] | None = None
    extra_body: Mapping[str, Any] | None = None
    proxy: str | None = None
    dialect: Dialect | str | None = None
    auth: Auth | None = None

    def __post_init__(self) -> None:
        require(self, "base_url", str)
        if not callable(self.auth_token):
            require(self, "auth_token", str)
        if self.effort is not None:
            require_member(self, "effort", Effort)
        require(self, "max_output_tokens", int | None)
        require(self, "retry", RetryPolicy | None)
        require(self, "idle_timeout", int | float | None)
        require(self, "connect_timeout", int | float | None)
        require(self, "max_request_bytes", int | None)
        require(self, "proxy", str | None)
        require(self, "auth", Auth | None)
        if self.auth and self.auth_token:
            raise ValueError("give auth or auth_token, not both")
        require(self, "dialect", Dialect | str | None)
        for field in ("headers", "extra_body"):
            if (mapping := getattr(self, field)) is not None:
                require(self, field, Mapping)
                force_setattr(self, field, dict(mapping))

    def __rich_repr__(self) -> Iterator[tuple[str, object]]:  # type: ignore[override]
        from mycomodel._util.redaction import public_url  # Late, for a quicker import.

        for field in self.__struct_fields__:
            value = getattr(self, field)
            if value and field in ("base_url", "proxy"):
                value = public_url(value)
            elif value and field == "auth_token":
                value = "***"
            elif value and field in ("headers", "extra_body"):
                value = dict.fromkeys(value, "***")
            yield field, value

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.__rich_repr__())
        return f"{type(self).__name__}({fields})"


class AnthropicBackendConfig(BackendConfig, frozen=True, kw_only=True):
    """An endpoint that speaks Anthropic Messages. `base_url` works with or without `/v1`."""

    protocols = (Protocol.ANTHROPIC_MESSAGES,)


class OpenAIBackendConfig(BackendConfig, frozen=True, kw_only=True):
    """An endpoint that speaks either OpenAI protocol. `base_url` usually ends in `/v1`."""

    protocols: ClassVar[tuple[Protocol, ...]] = (
        Protocol.OPENAI_RESPONSES,
        Protocol.OPENAI_COMPLETIONS,
    )


class OpenAIResponsesBackendConfig(OpenAIBackendConfig, frozen=True, kw_only=True):
    """An endpoint that speaks OpenAI Responses."""

    protocols = (Protocol.OPENAI_RESPONSES,)


class OpenAICompletionsBackendConfig(OpenAIBackendConfig, frozen=True, kw_only=True):
    """An endpoint that speaks Chat Completions."""

    protocols = (Protocol.OPENAI_COMPLETIONS,)


class OllamaBackendConfig(BackendConfig, frozen=True, kw_only=True):
    """An Ollama server, on its own API. `base_url` works with or without `/v1`."""

    protocols = (Protocol.OLLAMA_CHAT,)


class GeminiBackendConfig(BackendConfig, frozen=True, kw_only=True):
    """An endpoint that speaks `generateContent`. `base_url` is the part before `/models`."""

    protocols = (Protocol.GEMINI_GENERATE_CONTENT,)


class BedrockBackendConfig(BackendConfig, frozen=True, kw_only=True):
    """An endpoint that speaks Bedrock Converse. `base_url` is the part before `/model`."""

    protocols = (Protocol.BEDROCK_CONVERSE,)


# As above: plain data does not say which subclass it is.
if TYPE_CHECKING:
    _Backend = BackendConfig
else:
    _Backend = Any


class GenerativeModelConfig(Struct, frozen=True):
    """Everything that `new` needs. `options` holds defaults for the other options of `generate`."""

    model: ModelSpec
    backend_config: _Backend
    system_prompt: str = ""
    tools: tuple[_Tool, ...] = ()
    options: Mapping[str, Any] | None = None

    if TYPE_CHECKING:

        def __init__(
            self,
            model: ModelSpec,
            backend_config: BackendConfig,
            system_prompt: str = "",
            tools: Iterable[Tool] = (),
            options: Options | None = None,
        ) -> None: ...

    def __post_init__(self) -> None:
        require(self, "model", ModelSpec)
        force_setattr(self, "backend_config", _as_backend(self.backend_config, self.model.protocol))
        require(self, "backend_config", BackendConfig)
        require(self, "system_prompt", str)
        force_setattr(self, "tools", tuple(map(_as_tool, self.tools)))
        require(self, "options", Mapping | None)
        if self.options is not None:
            if own := self.options.keys() & {
                *self.__struct_fields__,
                *BackendConfig.__struct_fields__,
            }:
                raise ValueError(
                    f"{min(own)} is a field of the configuration, not one of its options"
                )
            force_setattr(self, "options", snapshot_options(cast(Options, self.options)))


def _as_backend(given: object, protocol: Protocol) -> object:
    for backend in BackendConfig.__subclasses__() if isinstance(given, dict) else ():
        if protocol in backend.protocols:
            return convert(given, backend)
    return given


def _as_tool(given: object) -> Tool:
    for kind in (ToolSpec, ProviderTool):
        if isinstance(given, dict) and given.keys() == set(kind.__struct_fields__):
            given = convert(given, kind)
    return checked_tool(given)
