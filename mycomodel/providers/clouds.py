"""The URL and the protocol of a model on Bedrock, Vertex or Azure, from the settings of `connect`.

A region, a location and a project are checked before they enter a host or a path.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from mycomodel.auth.bedrock_hosts import REGION, bedrock_scope, runtime_host
from mycomodel.config import Protocol
from mycomodel.errors import ModelCreationError
from mycomodel.providers.names import parse_name
from mycomodel.providers.table import provider_at

_MESSAGES, _GEMINI = Protocol.ANTHROPIC_MESSAGES, Protocol.GEMINI_GENERATE_CONTENT
_RESPONSES, _CHAT = Protocol.OPENAI_RESPONSES, Protocol.OPENAI_COMPLETIONS
_CONVERSE = Protocol.BEDROCK_CONVERSE

# For each setting: its pattern, and an example. An old project's id starts with `domain.com:`.
PLACE_SETTINGS = {
    "region": (REGION, "us-east-1"),
    "project": (r"[a-zA-Z0-9][a-zA-Z0-9_.:-]*", "my-project"),
    "location": (r"[a-z][a-z0-9]*(-[a-z0-9]+)*", "europe-west4"),
}
# The API's version, and what follows the location.
_VERTEX_PATHS = {
    _GEMINI: ("v1beta1", "publishers/google"),
    _MESSAGES: ("v1", "publishers/anthropic"),
    _RESPONSES: ("v1", "publishers/openai/v1"),
    _CHAT: ("v1", "endpoints/openapi"),
}


class Wanted(NamedTuple):
    """What the caller gave. `model` is the base model, if the id hides it."""

    model: str
    protocol: Protocol | None
    base_url: SplitResult | None
    has_auth: bool
    region: str | None = None
    project: str | None = None
    location: str | None = None


class Address(NamedTuple):
    protocol: Protocol
    base_url: str


class Cloud(NamedTuple):
    address: Callable[[Wanted], Address]
    settings: tuple[str, ...] = ()
    auth_class: str | None = None


def checked_place(provider: str, given: Mapping[str, object]) -> dict[str, str]:
    """The region, project and location among the settings."""
    place = {}
    for name, (pattern, example) in PLACE_SETTINGS.items():
        if (value := given.get(name)) is None:
            continue
        if provider not in CLOUDS or name not in CLOUDS[provider].settings:
            owner = next(owner for owner, cloud in CLOUDS.items() if name in cloud.settings)
            raise ModelCreationError(f"{provider} takes no {name}; that setting is for {owner}")
        if not isinstance(value, str):
            raise TypeError(f"{name} must be a str, not {type(value).__name__}")
        if not re.fullmatch(pattern, value.strip()):
            raise ModelCreationError(f"{name} must be a name such as {example!r}, not {value!r}")
        place[name] = value.strip()
    return place


def _bedrock(wanted: Wanted) -> Address:
    protocol, url, region = wanted.protocol or _CONVERSE, wanted.base_url, wanted.region
    _require_served("bedrock", protocol, (_CONVERSE, _MESSAGES, _RESPONSES, _CHAT))
    if url is None:
        if not region:
            raise ModelCreationError('bedrock needs a region, such as region="us-east-1"')
        url = urlsplit(f"https://{runtime_host(region)}")
    service, hosts_region = bedrock_scope(url.hostname or "") or (None, None)
    if region and hosts_region and region != hosts_region:
        raise ModelCreationError(f"region is {region}, but base_url is in {hosts_region}")
    is_mantle = service == "bedrock-mantle"
    if protocol is _CONVERSE:
        if is_mantle:
            raise ModelCreationError(
                f'Mantle has no Converse; give protocol="{_MESSAGES}" for Claude, and'
                f' "{_RESPONSES}" or "{_CHAT}" for other models'
            )
        return Address(protocol, url.geturl())
    path = url.path.rstrip("/")
    if protocol is _MESSAGES:
        path = path.removesuffix("/v1").removesuffix("/anthropic") + "/anthropic"
    elif path.endswith("/openai"):
        path += "/v1"
    elif not path.endswith("/v1"):
        is_open_model = parse_name(wanted.model).family not in ("gpt", "grok")
        path += "/v1" if is_mantle and is_open_model else "/openai/v1"
    return Address(protocol, url._replace(path=path).geturl())


def _vertex(wanted: Wanted) -> Address:
    path = wanted.base_url.path.rstrip("/") if wanted.base_url else ""
    is_claude = _is_claude(wanted) or path.endswith("/publishers/anthropic")
    protocol = wanted.protocol or (_MESSAGES if is_claude else _GEMINI)
    _require_served("vertex", protocol, tuple(_VERTEX_PATHS))
    version, publisher = _VERTEX_PATHS[protocol]
    named = re.search(r"/projects/(?P<project>[^/]+)/locations/(?P<location>[^/]+)", path)
    if named or "/publishers/" in path:
        for name in ("project", "location"):
            if (value := getattr(wanted, name)) and not (named and named[name] == value):
                raise ModelCreationError(f"{name} is {value}, but the path of base_url differs")
        if named and named.end() == len(path):
            path += f"/{publisher}"
    else:
        if not path.endswith(("/v1", "/v1beta1")):
            path += f"/{version}"
        if wanted.project:
            location = wanted.location or _vertex_location(wanted.base_url)
            path += f"/projects/{wanted.project}/locations/{location}"
        elif wanted.location or wanted.has_auth or protocol is not _GEMINI:
            raise ModelCreationError(
                "vertex needs a project. Only express mode has none, and it is for Gemini,"
                " with an API key as auth_token and no location"
            )
        path += f"/{publisher}"
    url = wanted.base_url or urlsplit(f"https://{_vertex_host(wanted.location or 'global')}")
    return Address(protocol, url._replace(path=path).geturl())


def _vertex_host(location: str) -> str:
    if location == "global":
        return "aiplatform.googleapis.com"
    if location in ("us", "eu"):
        return f"aiplatform.{location}.rep.googleapis.com"
    return f"{location}-aiplatform.googleapis.com"


def _vertex_location(url: SplitResult | None) -> str:
    """The location that a host serves, if it is one of Vertex's own."""
    pattern = r"(?:([\w-]+)-aiplatform|aiplatform\.(\w+)\.rep)\.googleapis\.com"
    named = re.fullmatch(pattern, url.hostname or "") if url else None
    return (named[1] or named[2]) if named else "global"


def _azure(wanted: Wanted) -> Address:
    if (url := wanted.base_url) is None:
        raise ModelCreationError(
            "azure needs a base_url, such as https://RESOURCE.openai.azure.com/openai/v1,"
            " or https://RESOURCE.services.ai.azure.com/anthropic for Claude"
        )
    segments = url.path.split("/")
    if wanted.protocol:
        protocol = wanted.protocol
    elif "anthropic" in segments or (_is_claude(wanted) and "openai" not in segments):
        protocol = _MESSAGES
    elif "deployments" in segments or "completions" in segments:
        protocol = _CHAT
    else:
        protocol = _RESPONSES
    _require_served("azure", protocol, (_RESPONSES, _CHAT, _MESSAGES))
    if not any(segments) and provider_at(url.hostname or "").name == "azure":
        openai = "/openai" if "api-version=" in url.query else "/openai/v1"
        url = url._replace(path="/anthropic" if protocol is _MESSAGES else openai)
    return Address(protocol, url.geturl())


def _is_claude(wanted: Wanted) -> bool:
    return parse_name(wanted.model).family == "claude"


def _require_served(provider: str, protocol: Protocol, served: tuple[Protocol, ...]) -> None:
    if protocol not in served:
        raise ModelCreationError(f"{provider} has no {protocol}; use one of: {', '.join(served)}")


CLOUDS = {
    "bedrock": Cloud(_bedrock, ("region",), "AwsAuth"),
    "vertex": Cloud(_vertex, ("project", "location"), "GoogleAuth"),
    "azure": Cloud(_azure),
}
