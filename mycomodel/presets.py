"""One-line set-up for well-known providers."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, Unpack

from msgspec.structs import replace

from mycomodel.config import (
    AnthropicBackendConfig,
    AuthToken,
    BackendConfig,
    Effort,
    GenerativeModelConfig,
    ModelSpec,
    OpenAIBackendConfig,
    Options,
    Protocol,
    RetryPolicy,
    ThinkingMode,
)
from mycomodel.errors import ModelCreationError
from mycomodel.model import Model, new
from mycomodel.protocols.codec import Codec
from mycomodel.protocols.dialects import Dialect
from mycomodel.tools import Tool

if TYPE_CHECKING:
    from aiohttp import ClientSession


class _Preset(NamedTuple):
    base_url: str | None
    protocol: Protocol = Protocol.OPENAI_COMPLETIONS
    needs_token: bool = True
    anthropic_url: str | None = None
    """Where Anthropic Messages is served, if not at `base_url`."""
    keeps_dialect: bool = True
    """Whether the provider's dialect holds at another `base_url` too."""


_PRESETS = {
    "anthropic": _Preset(
        "https://api.anthropic.com", Protocol.ANTHROPIC_MESSAGES, keeps_dialect=False
    ),
    "openai": _Preset("https://api.openai.com/v1", Protocol.OPENAI_RESPONSES),
    "azure": _Preset(None, Protocol.OPENAI_RESPONSES),
    "gemini": _Preset("https://generativelanguage.googleapis.com/v1beta/openai"),
    "openrouter": _Preset("https://openrouter.ai/api/v1"),
    "deepseek": _Preset(
        "https://api.deepseek.com", anthropic_url="https://api.deepseek.com/anthropic"
    ),
    "groq": _Preset("https://api.groq.com/openai/v1"),
    "mistral": _Preset("https://api.mistral.ai/v1"),
    "xai": _Preset("https://api.x.ai/v1"),
    "together": _Preset("https://api.together.xyz/v1"),
    "cerebras": _Preset("https://api.cerebras.ai/v1"),
    "kimi": _Preset(
        "https://api.moonshot.ai/v1", anthropic_url="https://api.moonshot.ai/anthropic"
    ),
    "zai": _Preset("https://api.z.ai/api/paas/v4", anthropic_url="https://api.z.ai/api/anthropic"),
    "ollama": _Preset("http://localhost:11434/v1", needs_token=False),
    "llamacpp": _Preset("http://localhost:8080/v1", needs_token=False),
    "vllm": _Preset("http://localhost:8000/v1", needs_token=False),
    "lmstudio": _Preset("http://localhost:1234/v1", needs_token=False),
}


class Settings(TypedDict, total=False):
    """The keywords of `connect`: those of `ModelSpec`, `BackendConfig` and `new`."""

    key: str
    protocol: Protocol | str
    thinking: ThinkingMode
    context_window_tokens: int | None
    max_image_base64_bytes: int
    max_truncated_resumes: int
    auto_compact_at_tokens: int | None
    base_url: str
    auth_token: AuthToken
    effort: Effort | None
    max_output_tokens: int | None
    retry: RetryPolicy | None
    idle_timeout: float | None
    connect_timeout: float | None
    max_request_bytes: int | None
    headers: Mapping[str, str] | None
    extra_body: Mapping[str, Any] | None
    proxy: str | None
    dialect: Dialect | str | None
    system_prompt: str
    tools: Sequence[Tool]
    session: "ClientSession | None"


def connect(provider: str, api_id: str, **settings: Unpack[Settings]) -> Model:
    """Make a model for a well-known provider. Any setting overrides the preset's.

    The token is passed as `auth_token`, never read from the environment. Unless `thinking` is
    given, the mode is the one in which this model takes an effort, here or in a call.

    Raises:
        ModelCreationError: The provider is unknown, or a setting is missing or wrong.
    """
    given: dict[str, Any] = dict(settings)
    if unknown := given.keys() - Settings.__optional_keys__:
        name = min(unknown)
        advice = _suggest("auth_token" if name == "api_key" else name, Settings.__optional_keys__)
        if name in Options.__optional_keys__:
            advice = "; give it to generate"
        raise TypeError(f"connect has no setting {name!r}{advice}")
    if provider not in _PRESETS:
        raise ModelCreationError(
            f"unknown provider {provider!r}{_suggest(provider, _PRESETS)}"
            f" The providers are: {', '.join(_PRESETS)}. For any other server, use `new`."
        )
    preset = _PRESETS[provider]
    named: dict[str, Any] = {"key": f"{provider}/{api_id}", "protocol": preset.protocol}
    spec = ModelSpec(api_id=api_id, **named | _picked(given, ModelSpec.__struct_fields__))
    backend = _backend(provider, preset, spec.protocol, given)
    config = GenerativeModelConfig(spec, backend, **_picked(given, ("system_prompt", "tools")))
    if "thinking" not in given:
        config = _ready_to_think(config)
    return new(config, session=given.get("session"))


def _backend(
    provider: str, preset: _Preset, protocol: Protocol, given: dict[str, Any]
) -> BackendConfig:
    anthropic = protocol is Protocol.ANTHROPIC_MESSAGES
    fields: dict[str, Any] = {
        "base_url": (anthropic and preset.anthropic_url) or preset.base_url,
        "dialect": provider if preset.keeps_dialect else None,
    } | _picked(given, BackendConfig.__struct_fields__)
    if not fields["base_url"]:
        raise ModelCreationError(
            f"{provider} needs a base_url, such as https://RESOURCE.openai.azure.com/openai/v1"
        )
    token = fields.get("auth_token")
    if token is None or (isinstance(token, str) and not token.strip()):
        fields.pop("auth_token", None)
        if preset.needs_token and not fields.get("headers"):
            raise ModelCreationError(
                f"{provider} needs an auth_token. It is never read from the environment, so pass"
                f' it: connect("{provider}", ..., auth_token=os.environ["YOUR_KEY"])'
            )
    return (AnthropicBackendConfig if anthropic else OpenAIBackendConfig)(**fields)


def _ready_to_think(config: GenerativeModelConfig) -> GenerativeModelConfig:
    """Pick the mode that takes an effort. With none given, the model does as it would unasked."""
    mode, backend = ThinkingMode.EFFORT, config.backend_config
    if config.model.protocol is Protocol.ANTHROPIC_MESSAGES:
        dialect = Codec(config).endpoint.dialect
        mode = dialect.thinking_mode
        if backend.effort is None and not dialect.thinks_unasked:
            backend = replace(backend, effort=Effort.OFF)
    return replace(config, model=replace(config.model, thinking=mode), backend_config=backend)


def _picked(given: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: given[name] for name in names if name in given}


def _suggest(word: str, known: Any) -> str:
    from difflib import get_close_matches

    close = get_close_matches(str(word).lower(), list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else "."
