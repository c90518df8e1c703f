"""The dialect of one configuration.

Each layer changes the one before: what most servers accept, the provider, the catalogue, the
model's family, the provider's protocol, and the caller's own `Dialect`.
"""

from functools import lru_cache
from urllib.parse import urlsplit

from mycomodel.config import BackendConfig, Dialect, Effort, GenerativeModelConfig, Protocol
from mycomodel.errors import ModelCreationError
from mycomodel.providers.catalogue import Match, look_up
from mycomodel.providers.families import Deployment, Fields, apply_family_rules
from mycomodel.providers.names import ModelName, parse_name
from mycomodel.providers.routes import apply_route_rules
from mycomodel.providers.table import COMPATIBLE, GENERIC, PROVIDERS, Provider, provider_at

_CLOSED_FAMILIES = ("claude", "gpt", "o", "gemini", "grok")
"""Their weights are not published, so any host is a way to their maker's own service."""


def provider_of(backend: BackendConfig) -> Provider:
    """The provider that the dialect names, or else the one at the host."""
    name = backend.dialect.provider if isinstance(backend.dialect, Dialect) else backend.dialect
    if not isinstance(name, str):
        try:
            return provider_at(urlsplit(backend.base_url.strip()).hostname or "")
        except ValueError:  # `new` says what is wrong with the URL.
            return PROVIDERS[GENERIC]
    if name not in PROVIDERS:
        raise ModelCreationError(f"dialect must be a Dialect or one of: {', '.join(PROVIDERS)}")
    return PROVIDERS[name]


def dialect_of(config: GenerativeModelConfig) -> Dialect:
    """A dialect with every field given."""
    spec, given = config.model, config.backend_config.dialect
    changes = given if isinstance(given, Dialect) else None
    return _resolve(
        provider_of(config.backend_config).name,
        spec.base_model or spec.api_id,
        spec.protocol,
        changes,
    )


def is_listed(config: GenerativeModelConfig) -> bool:
    provider, spec = provider_of(config.backend_config).name, config.model
    api_id = spec.base_model or spec.api_id
    match = _match(provider, api_id)
    if match is None or not match.listed:
        return False
    return match.same_host or parse_name(api_id).family in _CLOSED_FAMILIES


def _match(provider: str, api_id: str) -> Match | None:
    # On a local server, a name is the user's own choice and tells nothing for certain.
    is_local = provider != GENERIC and not PROVIDERS[provider].needs_token
    return look_up(provider, api_id, ask_maker=not is_local)


@lru_cache(maxsize=1024)
def _resolve(provider: str, api_id: str, protocol: Protocol, changes: Dialect | None) -> Dialect:
    row = PROVIDERS[provider]
    fields: Fields = COMPATIBLE.given() | row.dialect.given() | {"provider": provider}
    if protocol is Protocol.BEDROCK_CONVERSE:
        from mycomodel.providers.converse import family_of  # Late, as the protocol itself is.

        fields |= family_of(api_id).dialect.given()
    name = parse_name(api_id)
    if match := _match(provider, api_id):
        _apply_facts(fields, match, name)
    apply_family_rules(fields, Deployment(name, provider, protocol, match.facts if match else None))
    apply_route_rules(fields, provider, protocol)
    return Dialect(**fields | (changes.given() if changes else {}))


def _apply_facts(fields: Fields, match: Match, name: ModelName) -> None:
    facts = match.facts
    if match.same_line:
        fields["reads_images"] = "image" in facts.media
        fields["reads_audio"] = "audio" in facts.media
        fields["reads_video"] = "video" in facts.media
    if not match.same_host and name.family not in _CLOSED_FAMILIES:
        # Limits, switches and options are the host's own. Only a model's levels travel with it.
        if facts.efforts and Effort.OFF not in facts.efforts and fields["efforts"] is None:
            fields["efforts"] = facts.efforts
        return
    if match.same_line and "pdf" not in facts.media:
        fields["reads_documents"] = False
    fields["context_window_tokens"], fields["max_output_tokens"] = facts.window, facts.output
    fields["caps_output"] = match.listed and facts.output_agreed
    if facts.efforts is not None:
        fields["efforts"] = facts.efforts
        if Effort.OFF not in facts.efforts:
            fields["thinking_off"] = None
        elif match.same_host and match.same_line:
            fields["thinking_off"] = fields["thinking_off"] or "effort"
    for feature in facts.refuses:
        if feature == "forced_tools":
            fields["forces_tools"] = False
        elif feature == "sampling":
            fields["sampling"] = "never"
        elif feature != "output_schema":
            fields["unsupported_options"] += (feature,)
        elif match.same_line:
            fields["structured_output"] = "none"
