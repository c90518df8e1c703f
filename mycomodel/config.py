"""Which model to call, where, and how."""

import math
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any, TypedDict

from msgspec import Struct
from msgspec.structs import force_setattr

from mycomodel._util.type_checks import require, require_member
from mycomodel.tools import Tool, ToolSpec, checked_tool

if TYPE_CHECKING:
    from mycomodel.protocols.dialects import Dialect


class Protocol(StrEnum):
    """A wire protocol."""

    ANTHROPIC_MESSAGES = "anthropic-messages"
    OPENAI_RESPONSES = "openai-responses"
    OPENAI_COMPLETIONS = "openai-completions"


class ThinkingMode(StrEnum):
    """How a model is asked to think."""

    NONE = "none"
    """Ask for no thinking, whatever the effort."""
    ADAPTIVE = "adaptive"
    """Anthropic, from Claude 4.6: the model decides, guided by the effort."""
    BUDGET = "budget"
    """Anthropic, up to Claude 4.6: the effort becomes a number of tokens."""
    EFFORT = "effort"
    """The OpenAI protocols."""


class Effort(StrEnum):
    """How hard to think. It is sent as the nearest level that the endpoint has."""

    OFF = "off"
    MINIMAL = "minimal"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    XHIGH = "xhigh"
    MAX = "max"


class ModelSpec(Struct, frozen=True):
    """A model. `key` is your name for it, shown in errors; `api_id` is the endpoint's.

    An image with more base64 than `max_image_base64_bytes` is refused before it is sent. The
    window, `max_truncated_resumes` and `auto_compact_at_tokens` are carried for your own policy.
    """

    key: str
    api_id: str
    protocol: Protocol
    thinking: ThinkingMode = ThinkingMode.NONE
    context_window_tokens: int | None = None
    max_image_base64_bytes: int = 20 * 1024 * 1024
    max_truncated_resumes: int = 0
    auto_compact_at_tokens: int | None = None

    def __post_init__(self) -> None:
        require(self, "key", str)
        require(self, "api_id", str)
        require_member(self, "protocol", Protocol)
        require_member(self, "thinking", ThinkingMode)
        require(self, "context_window_tokens", int | None)
        require(self, "max_image_base64_bytes", int)
        require(self, "max_truncated_resumes", int)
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


AuthToken = str | Callable[[], str | Awaitable[str]]
"""A token, or a function (sync or async) that is asked for one at each attempt."""


class BackendConfig(Struct, frozen=True, kw_only=True):
    """An endpoint and its settings. Use the subclass for your protocol.

    Attributes:
        base_url: The URL up to the protocol's own path. A query string is kept.
        auth_token: Empty for a server that needs none.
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
        dialect: A `Dialect` or a server's name. `None` chooses by the host in `base_url`.
    """

    base_url: str
    auth_token: AuthToken = ""
    effort: Effort | None = None
    max_output_tokens: int | None = None
    retry: RetryPolicy | None = None
    idle_timeout: float | None = 600.0
    connect_timeout: float | None = 10.0
    max_request_bytes: int | None = None
    headers: Mapping[str, str] | None = None
    extra_body: Mapping[str, Any] | None = None
    proxy: str | None = None
    dialect: "Dialect | str | None" = None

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
        for field in ("headers", "extra_body"):
            if (mapping := getattr(self, field)) is not None:
                require(self, field, Mapping)
                force_setattr(self, field, dict(mapping))

    def __rich_repr__(self) -> Iterator[tuple[str, object]]:  # type: ignore[override]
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


class OpenAIBackendConfig(BackendConfig, frozen=True, kw_only=True):
    """An endpoint that speaks either OpenAI protocol. `base_url` usually ends in `/v1`."""


class OpenAIResponsesBackendConfig(OpenAIBackendConfig, frozen=True, kw_only=True):
    """An endpoint that speaks OpenAI Responses."""


class OpenAICompletionsBackendConfig(OpenAIBackendConfig, frozen=True, kw_only=True):
    """An endpoint that speaks Chat Completions."""


class GenerativeModelConfig(Struct, frozen=True):
    """Everything that `new` needs."""

    model: ModelSpec
    backend_config: BackendConfig
    system_prompt: str = ""
    tools: tuple[Tool, ...] = ()

    if TYPE_CHECKING:

        def __init__(
            self,
            model: ModelSpec,
            backend_config: BackendConfig,
            system_prompt: str = "",
            tools: Iterable[Tool] = (),
        ) -> None: ...

    def __post_init__(self) -> None:
        require(self, "model", ModelSpec)
        require(self, "backend_config", BackendConfig)
        require(self, "system_prompt", str)
        force_setattr(self, "tools", tuple(map(checked_tool, self.tools)))


class Options(TypedDict, total=False):
    """The keywords of `generate`. `None` means as configured.

    An option that the endpoint cannot carry fails the call; it is never dropped.

    Attributes:
        tool_choice: `"auto"`, `"none"`, `"required"`, or the tool to call (or its name).
        output_schema: A type or a JSON Schema that the reply must fit.
        extra_body: Merged into the request's JSON, after the backend's. It may not replace the
            model, the messages, the system prompt or the tools.
    """

    max_output_tokens: int | None
    effort: Effort | None
    temperature: float | None
    top_p: float | None
    stop_sequences: Sequence[str] | None
    tool_choice: str | ToolSpec | None
    output_schema: type | Mapping[str, Any] | None
    tools: Sequence[Tool] | None
    system_prompt: str | None
    extra_body: Mapping[str, Any] | None


def public_url(url: str) -> str:
    """The URL without the userinfo, query and fragment, which may hold secrets."""
    scheme, slashes, rest = url.partition("://") if re.match(r"\s*\w+://", url) else ("", "", url)
    address, *tail = re.split(r"[?#]", rest, maxsplit=1)
    if tail and "@" in tail[0]:  # A password may hold the "?" or "#", or a query the "@".
        return scheme + slashes + "***"
    return scheme + slashes + address.rpartition("@")[2]
