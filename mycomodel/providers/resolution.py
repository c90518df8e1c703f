"""The dialect of one configuration: the provider's rules, then the model's, then the caller's."""

from functools import lru_cache
from urllib.parse import urlsplit

from mycomodel.config import BackendConfig, Dialect, GenerativeModelConfig, Protocol
from mycomodel.errors import ModelCreationError
from mycomodel.providers.families import family_rules
from mycomodel.providers.table import COMPATIBLE, GENERIC, PROVIDERS, Provider, provider_at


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


@lru_cache(maxsize=256)
def _resolve(provider: str, api_id: str, protocol: Protocol, changes: Dialect | None) -> Dialect:
    dialect = COMPATIBLE | Dialect(provider=provider) | PROVIDERS[provider].dialect
    dialect |= family_rules(provider, api_id, protocol)
    return dialect | changes if changes else dialect
