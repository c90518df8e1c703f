"""What each family of models takes over Bedrock Converse, by vendor, name and version."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from mycomodel.config import Dialect
from mycomodel.providers.table import levels

_VENDORS = (
    "ai21|amazon|anthropic|cohere|deepseek|google|meta|minimax|mistral|moonshot|moonshotai|nvidia"
    "|openai|qwen|writer|xai|zai"
)
_MODEL_ID = rf"(?:^|[./])({_VENDORS})\.([^/]+)$"
_VERSION = r"(?<!\d)(\d)(?![\db])(?:[.-](\d)(?![\db]))?"  # Neither a date nor a size such as 8b.
_REVISION = r"-v\d+(:\w+)*$"
_OLD_MISTRAL = ("mistral-7b", "mixtral", "mistral-large-24", "mistral-small-24", "pixtral")

ThinkingField = Literal[
    "thinking", "reasoningConfig", "reasoning", "reasoning_effort", "reasoning_config"
]


class ModelId(NamedTuple):
    """`[geo.]vendor.name[-v1:0]`, alone or at the end of an ARN. Empty if it names no vendor."""

    vendor: str = ""
    name: str = ""
    version: tuple[int, int] = (0, 0)


class Family(Struct, frozen=True, kw_only=True):
    """The defaults are what most models accept."""

    dialect: Dialect = Dialect()
    """The rules that every protocol has a word for."""
    is_claude: bool = False
    """Bedrock passes the request on to Messages, whose rules then hold too."""
    may_be_claude: bool = False
    """The id does not show the model, so its signatures are treated as Claude's."""
    checks_prefix: bool = False
    """Thinking is known to be refused once anything before it has changed."""
    max_output_tokens: int = 4096
    """A limit that every model of the family accepts, for those whose own is not certain."""
    thinking_field: ThinkingField | None = None
    """The field of `additionalModelRequestFields` that controls thinking."""
    cache_lifetimes: tuple[str, ...] = ()
    takes_system_prompt: bool = True
    reads_s3: bool = False
    takes_tools: bool = True
    streams_tools: bool = True
    has_error_status: bool = False
    media_in_results: tuple[Literal["image", "document"], ...] = ()
    beside_results: Literal["anything", "no documents", "nothing"] = "nothing"
    """What else a message with tool results may hold."""


def parse_model_id(model_id: str) -> ModelId:
    model_id = model_id.lower()
    found = re.search(_MODEL_ID, f"anthropic.{model_id}" if model_id[:6] == "claude" else model_id)
    if not found:
        return ModelId()
    version = re.search(_VERSION, re.sub(_REVISION, "", found[2]))
    numbers = (int(version[1]), int(version[2] or 0)) if version else (0, 0)
    return ModelId(found[1], found[2], numbers)


def without_geo(model_id: str) -> str:
    """The foundation model that an inference profile such as `us.amazon.nova-pro-v1:0` is for."""
    found = re.search(_MODEL_ID, model_id)
    return f"{found[1]}.{found[2]}" if found else model_id


@lru_cache(maxsize=256)
def family_of(model_id: str) -> Family:
    model = parse_model_id(model_id)
    family = _BY_VENDOR.get(model.vendor, _other)(model)
    is_claude, is_unknown = model.vendor == "anthropic", not model.vendor
    shared = Dialect(
        alternates=not is_claude,
        # Converse has no "none". Claude takes it among its own fields.
        ignored_choices=() if is_claude else ("none",),
        unsupported_options=tuple(_refused_options(model, family)),
        structured_output="none" if _lacks_structured_output(model) else "native",
        fetches_images=False,
        reads_audio=is_unknown,
        reads_video=is_unknown,
    )
    return replace(family, dialect=shared | family.dialect)


def _refused_options(model: ModelId, family: Family) -> Iterator[str]:
    if not family.takes_tools:
        yield "tools"
    if family.thinking_field == "reasoning":
        yield from ("temperature", "top_p")
    takes_stops = model.vendor in ("", "ai21", "amazon", "anthropic", "cohere", "meta")
    if not (takes_stops or model.name.startswith((*_OLD_MISTRAL, "r1", "palmyra-x"))):
        yield "stop_sequences"


def _lacks_structured_output(model: ModelId) -> bool:
    return (
        model.vendor in ("ai21", "cohere", "meta", "writer")
        or model.name.startswith((*_OLD_MISTRAL, "nova", "titan", "claude-fable-5", "grok-4.6"))
        or (model.vendor == "anthropic" and (0, 0) < model.version < (4, 5))
    )


def _other(model: ModelId) -> Family:
    return Family(may_be_claude=not model.vendor)


def _anthropic(model: ModelId) -> Family:
    if model.name.startswith(("claude-v", "claude-instant")):
        return Family(takes_tools=False)
    claude = Family(
        is_claude=True,
        has_error_status=True,
        media_in_results=("image", "document"),
        beside_results="no documents",
    )
    version = model.version if model.version[0] else (5, 0)  # A preview has no number.
    if version < (3, 7):
        return claude
    return replace(
        claude,
        checks_prefix=version >= ((5, 1) if re.search("fable|mythos", model.name) else (5, 5)),
        max_output_tokens=32_000,
        thinking_field="thinking",
        cache_lifetimes=("5m", "1h") if version >= (4, 5) else ("5m",),
    )


def _amazon(model: ModelId) -> Family:
    if model.name.startswith("titan"):
        # Premier's documented limit is 3,072, but Converse refuses more than 3,000.
        return Family(max_output_tokens=3000, takes_tools=False, takes_system_prompt=False)
    if not model.name.startswith("nova"):
        return Family()
    nova = Family(
        max_output_tokens=10_000,
        cache_lifetimes=("5m",),
        reads_s3=True,
        has_error_status=True,
        media_in_results=("image",),
        beside_results="anything",
    )
    if model.version < (2, 0):
        return nova
    return replace(
        nova,
        dialect=Dialect(efforts=levels("low medium high")),
        max_output_tokens=64_000,
        thinking_field="reasoningConfig",
    )


def _meta(model: ModelId) -> Family:
    if model.version < (3, 1):
        return Family(max_output_tokens=2048, takes_tools=False)
    return Family(
        dialect=_NOT_FORCED,
        streams_tools=False,
        media_in_results=("image", "document") if model.version >= (4, 0) else (),
    )


def _mistral(model: ModelId) -> Family:
    if model.name.startswith(("mistral-7b", "mixtral")):
        return Family(takes_tools=False, takes_system_prompt=False)
    if model.name.startswith("pixtral"):
        return Family(streams_tools=False, media_in_results=("document",))
    if model.name.startswith(_OLD_MISTRAL):
        return Family(streams_tools=False)
    return Family(max_output_tokens=8000)


def _openai(model: ModelId) -> Family:
    if model.name.startswith("gpt-oss"):
        dialect = Dialect(efforts=levels("low medium high"), tool_schemas="inline")
        return _open_model(16_000, "reasoning_effort", dialect)
    dialect = Dialect(efforts=levels("low medium high xhigh"), reads_documents=False)
    return _open_model(128_000, "reasoning", dialect)


def _xai(_: ModelId) -> Family:
    return _open_model(32_000, "reasoning", Dialect(efforts=levels("low medium high xhigh")))


def _deepseek(model: ModelId) -> Family:
    if model.name.startswith("r1"):
        return Family(max_output_tokens=8192, takes_tools=False)
    if model.version < (3, 2):
        return _open_model(8000)
    return _open_model(8000, "reasoning_effort", _ON_OR_OFF | Dialect(tool_schemas="inline"))


def _zai(model: ModelId) -> Family:
    always_thinks = Dialect(efforts=levels("low medium high xhigh max"))
    dialect = always_thinks if model.version >= (5, 3) else _ON_OR_OFF
    return _open_model(128_000, "reasoning_effort", dialect)


def _qwen(model: ModelId) -> Family:
    if "coder" in model.name:
        return _open_model(16_000)
    return _open_model(8000, "reasoning_config", _ON_OR_OFF)


def _moonshot(_: ModelId) -> Family:
    # The tool's name is cut so that the id stays within 64 characters.
    return _open_model(16_000, dialect=Dialect(call_id="functions.{name:.44}:{serial}"))


_NO_CHANGE = Dialect()
_NOT_FORCED = Dialect(forces_tools=False)
_ON_OR_OFF = Dialect(efforts=levels("off high"), thinking_off="effort")


def _open_model(
    limit: int, thinking_field: ThinkingField | None = None, dialect: Dialect = _NO_CHANGE
) -> Family:
    return Family(
        dialect=dialect,
        max_output_tokens=limit,
        thinking_field=thinking_field,
        beside_results="anything",
    )


_BY_VENDOR: dict[str, Callable[[ModelId], Family]] = {
    "anthropic": _anthropic,
    "amazon": _amazon,
    "meta": _meta,
    "mistral": _mistral,
    "openai": _openai,
    "xai": _xai,
    "deepseek": _deepseek,
    "zai": _zai,
    "qwen": _qwen,
    "moonshot": _moonshot,
    "moonshotai": _moonshot,
    **dict.fromkeys(("google", "minimax", "nvidia"), lambda _: _open_model(8000)),
    "writer": lambda model: Family(takes_tools=not model.name.startswith("palmyra-vision")),
    "cohere": lambda _: Family(dialect=_NOT_FORCED, max_output_tokens=4000),
}
