"""Anthropic Messages: Vertex's route, and what the clouds refuse beyond Anthropic."""

import re
from collections.abc import Mapping
from typing import Any

from mycomodel.testing.fake.anthropic.params import NEW_VERSION, OLD_VERSION
from mycomodel.testing.fake.checks import Json, Refused, require
from mycomodel.testing.fake.families import claude
from mycomodel.testing.fake.request import Request
from mycomodel.testing.fake.servers import Server
from mycomodel.testing.fake.wire import Target

_VERTEX_PATH = r"(.*?)/models/(.+):(streamRawPredict|rawPredict)"
_VERTEX_VERSIONS = {"vertex-2023-10-16": OLD_VERSION, NEW_VERSION: NEW_VERSION}


def vertex_target(path: str) -> Target | None:
    if not (found := re.fullmatch(_VERTEX_PATH, path)):
        return None
    base, model, method = found.groups()
    if (model, method) == ("count-tokens", "rawPredict"):
        return Target(base, "count")
    return Target(base, model=model)


def unwrapped(request: Request, body: Json) -> tuple[Json, Mapping[str, str]]:
    """The body and the headers as Anthropic would get them, if the route is Vertex's."""
    if not (target := vertex_target(request.path)):
        return body, request.headers
    if "x-api-key" in request.headers or "x-goog-api-key" in request.headers:
        raise Refused("API keys are not supported by this API. Expected OAuth2 access token", 401)
    body = dict(body)
    version = _VERTEX_VERSIONS.get(body.pop("anthropic_version", None), "")
    require(version, "anthropic_version", "missing or unknown")
    if target.model:
        require("model" not in body, "model", "Extra inputs are not permitted")
        body["model"] = target.model
    return body, {**request.headers, "anthropic-version": version}


def check(body: Json, headers: Mapping[str, str], server: Server) -> None:
    if server.name in ("bedrock", "vertex"):
        require(not _has_image_url(body.get("messages")), "messages", "URL sources are unsupported")
    if server.name == "bedrock" and headers.get("anthropic-version") == NEW_VERSION:
        model = claude(body.get("model", ""))
        is_older = model and model.version < (4, 7)
        require(not is_older, "anthropic-version", "is not supported by this model")


def _has_image_url(content: Any) -> bool:
    if isinstance(content, list):
        return any(map(_has_image_url, content))
    match content:
        case {"type": "image", "source": {"type": "url"}}:
            return True
        case {"content": inner}:
            return _has_image_url(inner)
    return False
