"""Where a Gemini request goes. The path names the model, and the body does not."""

from msgspec import UNSET

from mycomodel.protocols.driver import Body
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.paths import model_segment, vertex_publisher

_COUNTED_ON_VERTEX = ("contents", "systemInstruction", "tools")


def is_vertex(options: ResolvedOptions) -> bool:
    return options.dialect.provider == "vertex"


def generate_path(base: str, options: ResolvedOptions) -> str:
    # Log probabilities are refused in a stream.
    method = "streamGenerateContent?alt=sse" if options.logprobs is UNSET else "generateContent"
    return _path(base, options, method)


def count_path(base: str, options: ResolvedOptions) -> str:
    return _path(base, options, "countTokens")


def count_body(body: Body, options: ResolvedOptions) -> Body:
    if is_vertex(options):
        return {name: body[name] for name in _COUNTED_ON_VERTEX if name in body}
    request = {name: value for name, value in body.items() if name != "continuationToken"}
    return {"generateContentRequest": {"model": "/".join(_resource(options)), **request}}


def _path(base: str, options: ResolvedOptions, method: str) -> str:
    collection, name = _resource(options)
    escaped = model_segment(name, safe="@")  # Vertex puts a version after `@`.
    base = vertex_publisher(base, "google") if is_vertex(options) else base.removesuffix("/openai")
    return f"{base}/{collection}/{escaped}:{method}"


def _resource(options: ResolvedOptions) -> tuple[str, str]:
    """Google lists a model as `models/NAME`, and users pass that on."""
    collection, _, name = options.spec.api_id.removeprefix("publishers/google/").partition("/")
    if name and collection in ("models", "tunedModels"):
        return collection, name
    return "models", options.spec.api_id
