"""One-line set-up for well-known providers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

from msgspec.structs import replace

from mycomodel.auth.signer import Auth
from mycomodel.config import (
    AuthToken,
    BackendConfig,
    Dialect,
    Effort,
    GenerativeModelConfig,
    ModelSpec,
    Options,
    Protocol,
    RetryPolicy,
    ThinkingMode,
)
from mycomodel.errors import ModelCreationError
from mycomodel.model import Model, new
from mycomodel.protocols.endpoint import split_url
from mycomodel.protocols.registry import driver_for
from mycomodel.providers.clouds import CLOUDS, Wanted, checked_place
from mycomodel.providers.names import parse_name
from mycomodel.providers.resolution import dialect_of
from mycomodel.providers.table import GENERIC, PROVIDERS, Provider

if TYPE_CHECKING:
    from aiohttp import ClientSession


class Settings(Options, total=False):
    """The keywords of `connect`: options, the fields of a configuration, and a cloud's place."""

    key: str
    protocol: Protocol | str
    thinking: ThinkingMode
    context_window_tokens: int | None
    max_image_base64_bytes: int
    max_truncated_resumes: int
    auto_compact_at_tokens: int | None
    base_model: str | None
    base_url: str
    region: str | None
    project: str | None
    location: str | None
    auth: Auth | None
    auth_token: AuthToken
    retry: RetryPolicy | None
    idle_timeout: float | None
    connect_timeout: float | None
    max_request_bytes: int | None
    proxy: str | None
    dialect: Dialect | str | None
    session: "ClientSession | None"


_DEFAULT_OPTIONS = sorted(
    Options.__optional_keys__ - {*BackendConfig.__struct_fields__, "system_prompt", "tools"}
)


def connect(provider: str, api_id: str, **settings: Unpack[Settings]) -> Model:
    """Make a model for a well-known provider, or a `generic` one. Any setting overrides its own.

    The token is passed as `auth_token`, never read from the environment. Unless `thinking` is
    given, the mode is the one in which this model takes an effort, here or in a call. The
    window comes from the catalogue.

    `bedrock` takes a `region`, and `vertex` a `project` and a `location` (`global` by default).
    A `base_url` replaces the host that these would give.

    Raises:
        ModelCreationError: The provider is unknown, or a setting is missing or wrong.
    """
    try:
        return _connect(provider, api_id, dict(settings))
    except Exception as error:
        from traceback import clear_frames

        # Error trackers show each frame's locals, and these hold the token.
        del settings
        clear_frames(error.__traceback__)
        error.__context__ = error.__cause__ = None
        raise


def _connect(provider: str, api_id: str, given: dict[str, Any]) -> Model:
    if unknown := given.keys() - Settings.__optional_keys__:
        name = min(unknown)
        advice = _suggest("auth_token" if name == "api_key" else name, Settings.__optional_keys__)
        raise TypeError(f"connect has no setting {name!r}{advice}")
    if provider not in PROVIDERS:
        names = [name for name in PROVIDERS if name != GENERIC]
        raise ModelCreationError(
            f"unknown provider {provider!r}{_suggest(provider, names)}"
            f" The providers are: {', '.join(names)}. For any other server, use {GENERIC!r}."
        )
    preset = PROVIDERS[provider]
    named: dict[str, Any] = {"key": f"{provider}/{api_id}", "protocol": preset.protocol}
    spec = ModelSpec(api_id=api_id, **named | _picked(given, ModelSpec.__struct_fields__))
    place = checked_place(provider, given)
    if provider in CLOUDS:
        spec, given = _on_cloud(provider, spec, given, place)
    backend = _backend(preset, spec.protocol, given)
    defaults: Any = _picked(given, _DEFAULT_OPTIONS)
    prompt, tools = given.get("system_prompt") or "", given.get("tools") or ()
    config = GenerativeModelConfig(spec, backend, prompt, tools, defaults or None)
    return new(_completed(config, given), session=given.get("session"))


def _on_cloud(
    provider: str, spec: ModelSpec, given: dict[str, Any], place: dict[str, str]
) -> tuple[ModelSpec, dict[str, Any]]:
    """Settle the protocol and the whole `base_url`."""
    url, auth = given.get("base_url"), given.get("auth")
    if not isinstance(url, str | None):
        raise TypeError(f"base_url must be a str, not {type(url).__name__}")
    wanted = Wanted(
        model=spec.base_model or spec.api_id,
        protocol=spec.protocol if "protocol" in given else None,
        base_url=split_url(url, "base_url") if url else None,
        has_auth=auth is not None,
        **place,
    )
    address = CLOUDS[provider].address(wanted)
    if auth and url and wanted.region:  # A gateway's host does not name the region to sign for.
        from mycomodel.auth.aws import AwsAuth

        auth = auth.with_region(wanted.region) if isinstance(auth, AwsAuth) else auth
    settled = {"base_url": address.base_url, "auth": auth}
    return replace(spec, protocol=address.protocol), given | settled


def _backend(preset: Provider, protocol: Protocol, given: dict[str, Any]) -> BackendConfig:
    provider = preset.name
    fields: dict[str, Any] = {"base_url": preset.other_urls.get(protocol, preset.base_url)}
    fields |= _picked(given, BackendConfig.__struct_fields__)
    if preset.keeps_dialect:
        dialect = fields.setdefault("dialect", provider)
        if isinstance(dialect, Dialect):
            fields["dialect"] = Dialect(provider=provider) | dialect
    if not fields["base_url"]:
        raise ModelCreationError(f"{provider} needs a base_url, such as https://HOST/v1")
    token = fields.get("auth_token")
    if token is None or (isinstance(token, str) and not token.strip()):
        fields.pop("auth_token", None)
        if preset.needs_token and not (fields.get("headers") or fields.get("auth")):
            auth_class = provider in CLOUDS and CLOUDS[provider].auth_class
            raise ModelCreationError(
                f"{provider} needs an auth_token. It is never read from the environment, so pass"
                f' it: connect("{provider}", ..., auth_token=os.environ["YOUR_KEY"])'
                + (f". For the cloud's own login, pass auth={auth_class}()" if auth_class else "")
            )
    return driver_for(protocol).backend(**fields)


def _completed(config: GenerativeModelConfig, given: dict[str, Any]) -> GenerativeModelConfig:
    """Fill in the window, and the mode that takes an effort, unless they were given."""
    spec, backend, dialect = config.model, config.backend_config, dialect_of(config)
    mode = spec.thinking if "thinking" in given else ThinkingMode.EFFORT
    if "thinking" not in given:
        if mode not in driver_for(spec.protocol).rules.thinking_modes:
            mode = dialect.thinking_mode
        # With no effort given, the model is to do as it would unasked.
        if backend.effort is None and _asks_to_think(spec, mode) and not dialect.thinks_unasked:
            backend = replace(backend, effort=Effort.OFF)
    window = given.get("context_window_tokens", dialect.context_window_tokens)
    spec = replace(spec, thinking=mode, context_window_tokens=window)
    return replace(config, model=spec, backend_config=backend)


def _asks_to_think(spec: ModelSpec, mode: ThinkingMode) -> bool:
    """Whether the mode alone switches thinking on. Converse gives Claude that of Messages."""
    if spec.protocol is Protocol.BEDROCK_CONVERSE:
        return parse_name(spec.base_model or spec.api_id).family == "claude"
    return mode is not ThinkingMode.EFFORT


def _picked(given: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    return {name: given[name] for name in names if name in given}


def _suggest(word: str, known: Any) -> str:
    from difflib import get_close_matches

    close = get_close_matches(str(word).lower(), list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else "."
