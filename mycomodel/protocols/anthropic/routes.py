"""Where a Messages request goes, at Anthropic and on Vertex."""

from mycomodel.protocols.anthropic.request import api_version
from mycomodel.protocols.driver import Body, Route
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.paths import model_segment, vertex_publisher
from mycomodel.providers.table import ANTHROPIC_OLD_VERSION

_COUNTED = ("model", "system", "tools", "tool_choice", "messages", "thinking", "output_config")
_OLD_VERSION_ON_VERTEX = "vertex-2023-10-16"


def _path(base: str, _: ResolvedOptions) -> str:
    return base.removesuffix("/v1/messages").removesuffix("/v1") + "/v1/messages"


def _counted(body: Body, _: ResolvedOptions) -> Body:
    return {name: body[name] for name in _COUNTED if name in body}


def _vertex_path(base: str, options: ResolvedOptions) -> str:
    model = model_segment(options.spec.api_id, safe="@")  # A date follows `@`.
    return f"{vertex_publisher(base, 'anthropic')}/models/{model}:streamRawPredict"


def _vertex_count_path(base: str, _: ResolvedOptions) -> str:
    return f"{vertex_publisher(base, 'anthropic')}/models/count-tokens:rawPredict"


def _vertex_version(options: ResolvedOptions) -> Body:
    if (version := api_version(options)) == ANTHROPIC_OLD_VERSION:
        version = _OLD_VERSION_ON_VERTEX
    return {"anthropic_version": options.extra_body.get("anthropic_version", version)}


def _vertex_envelope(body: Body, options: ResolvedOptions) -> Body:
    fields = {name: value for name, value in body.items() if name != "model"}
    return _vertex_version(options) | fields


GENERATE = Route(_path)
COUNT = Route(lambda base, options: _path(base, options) + "/count_tokens", _counted)
VERTEX_GENERATE = Route(_vertex_path, _vertex_envelope)
VERTEX_COUNT = Route(
    _vertex_count_path, lambda body, options: _vertex_version(options) | _counted(body, options)
)
