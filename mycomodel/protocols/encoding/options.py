"""The settings of one call: the configuration with the options laid over it, checked."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypeVar

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from mycomodel._util import json_text
from mycomodel._util.headers import checked_headers
from mycomodel._util.type_checks import member_of
from mycomodel.config import Dialect, Effort, ModelSpec, Options, ThinkingMode
from mycomodel.errors import GenerateError
from mycomodel.protocols.encoding.model_limits import (
    check_forced_call,
    check_sampling,
    prompt_for_schema,
)
from mycomodel.protocols.encoding.thinking import ThinkingPlan, plan_thinking
from mycomodel.protocols.encoding.tools import (
    ToolChoice,
    ToolRules,
    adapt_choice,
    check_tools,
    map_names,
    rename,
    resolve_choice,
)
from mycomodel.tools import Tool, ToolSpec

T = TypeVar("T")

OUTPUT_NAME = "output"
"""The name that some protocols want for an output schema."""
# llama.cpp reads this beside the fields of any protocol.
_TEMPLATE_OFF = {"chat_template_kwargs": {"enable_thinking": False}}


class RequestRules(Struct, frozen=True, kw_only=True):
    """What a protocol's requests can hold."""

    options: frozenset[str]
    """The options that its encoder reads. Any other fails the call, so that none can vanish."""
    reserved_fields: frozenset[str]
    """What `extra_body` may not replace."""
    limit_fields: tuple[tuple[str, ...], ...] = ()
    """The paths at which `extra_body` can set the output limit."""
    requires_limit: bool = False
    thinking_modes: tuple[ThinkingMode, ...] = (ThinkingMode.NONE, ThinkingMode.EFFORT)
    efforts: tuple[Effort, ...] = tuple(Effort)
    """The levels to assume for a model whose own are not known."""
    has_other_efforts: bool = True
    """Whether a model's own levels can be sent where they are not among those."""
    tools: ToolRules = ToolRules()


class ResolvedOptions(Struct, kw_only=True):
    """Everything but the history that a request is made from. `UNSET` is not sent."""

    spec: ModelSpec
    dialect: Dialect
    rules: RequestRules
    origin: str = ""
    """A digest of the endpoint and the model, to which alone their reasoning goes back."""
    thinking: ThinkingPlan = ThinkingPlan()

    system_prompt: str = ""
    tools: tuple[Tool, ...] = ()
    """As they are sent, like `tool_choice`."""
    tool_choice: ToolChoice | UnsetType = UNSET
    promised_choice: ToolChoice | UnsetType = UNSET
    """The caller's `tool_choice`, which the reply is held to."""
    wire_names: dict[str, str] = {}
    """The tools that are sent under another name than their own."""
    parallel_tool_calls: bool | UnsetType = UNSET
    effort: Effort | None = None
    """As it was asked for. Encoders read `thinking`."""
    max_output_tokens: int | UnsetType = UNSET
    temperature: float | UnsetType = UNSET
    top_p: float | UnsetType = UNSET
    stop_sequences: list[str] | UnsetType = UNSET
    seed: int | UnsetType = UNSET
    logprobs: int | UnsetType = UNSET
    cache: Literal["off", "5m", "1h"] | UnsetType = UNSET
    headers: dict[str, str] = {}
    output_schema: dict[str, Any] | None = None
    extra_body: dict[str, Any] = {}

    @property
    def forces_a_call(self) -> bool:
        return self.tool_choice == "required" or isinstance(self.tool_choice, ToolSpec)

    @property
    def output_limit(self) -> int | None:
        """The limit that the server is sent, which `extra_body` may have set."""
        for path in self.rules.limit_fields if self.extra_body else ():
            value: object = self.extra_body
            for field in path:
                value = value.get(field) if isinstance(value, dict) else None
            if isinstance(value, int):
                return value
        return self.max_output_tokens or None

    def adapted_schema(self, adapt: Callable[[dict[str, Any]], T]) -> T:
        assert self.output_schema is not None
        try:
            return adapt(self.output_schema)
        except ValueError as error:
            raise GenerateError(f"output_schema on {self.spec.protocol}: {error}") from None


def overlay_options(defaults: ResolvedOptions, options: Options) -> ResolvedOptions:
    """Raises `TypeError` for a value of the wrong kind, and `GenerateError` for a bad value."""
    overlaid = replace(defaults)
    for name, value in options.items():
        if name not in _READERS:
            raise TypeError(f"unknown option {name!r}; the options are {', '.join(_READERS)}")
        if value is not None:
            setattr(overlaid, name, _read(name, value, defaults))
    return overlaid


def resolve_options(defaults: ResolvedOptions, options: Options) -> ResolvedOptions:
    """Like `overlay_options`, and then settles what one option means for another."""
    resolved, rules, dialect = overlay_options(defaults, options), defaults.rules, defaults.dialect
    if rules.requires_limit and not resolved.max_output_tokens:
        resolved.max_output_tokens = dialect.default_output_tokens
    if dialect.caps_output and resolved.max_output_tokens and dialect.max_output_tokens:
        resolved.max_output_tokens = min(resolved.max_output_tokens, dialect.max_output_tokens)
    resolved.thinking = plan_thinking(
        resolved.spec.thinking, resolved.effort, dialect, rules.efforts, rules.has_other_efforts
    )
    _resolve_tools(resolved)
    if resolved.temperature is not UNSET or resolved.top_p is not UNSET:
        check_sampling(
            resolved.temperature, resolved.top_p, resolved.spec.thinking, resolved.thinking, dialect
        )
    if resolved.output_schema is not None:
        resolved.system_prompt = prompt_for_schema(
            resolved.system_prompt, resolved.output_schema, dialect, resolved.spec.protocol
        )
    if resolved.thinking.off_switch == "template":
        resolved.extra_body = deep_merge(_TEMPLATE_OFF, resolved.extra_body)
    return resolved


def _resolve_tools(options: ResolvedOptions) -> None:
    dialect = options.dialect
    if options.tool_choice is not UNSET:
        options.tool_choice = resolve_choice(options.tool_choice, options.tools)
        if options.forces_a_call:
            check_forced_call(options.thinking, dialect)
    options.promised_choice = options.tool_choice
    options.tools, options.tool_choice = adapt_choice(
        options.tools, options.tool_choice, dialect.ignored_choices
    )
    if options.tools:
        options.wire_names = map_names(options.tools, options.rules.tools)
        options.tools = tuple(rename(tool, options.wire_names) for tool in options.tools)
        if isinstance(options.tool_choice, ToolSpec):
            options.tool_choice = rename(options.tool_choice, options.wire_names)
    else:
        options.parallel_tool_calls = UNSET


def deep_merge(base: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """`extra` laid over `base`, object by object."""
    result = dict(base)
    for key, value in extra.items():
        both = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = deep_merge(result[key], value) if both else value
    return result


def _read(name: str, given: object, defaults: ResolvedOptions) -> object:
    kind, read = _READERS[name]
    if not isinstance(given, kind) or (isinstance(given, bool) and kind is not bool):
        raise TypeError(f"the option {name} cannot be a {type(given).__name__}")
    try:
        value = read(given, defaults)
    except ValueError as error:
        raise GenerateError(f"{name}: {error}") from None
    asks_nothing = value in (UNSET, "", ()) or value is True  # Calls are parallel by default.
    if name in _CARRIED_BY_ALL:
        return value
    if name not in defaults.rules.options:
        if not asks_nothing:
            raise GenerateError(f"{defaults.spec.protocol} has no {name}")
    elif name in defaults.dialect.unsupported_options and not asks_nothing:
        place = f"{defaults.dialect.provider} over {defaults.spec.protocol}"
        raise GenerateError(f"this model has no {name} on {place}; leave the option out")
    return value


def _alternatives(count: int, _: ResolvedOptions) -> int:
    if count < 0:
        raise ValueError("it is the number of alternatives, so it must be 0 or more")
    return count


def _cache(lifetime: str, _: ResolvedOptions) -> str:
    if lifetime not in ("off", "5m", "1h"):
        raise ValueError("it must be 'off', '5m' or '1h'")
    return lifetime


def _limit(tokens: int, _: ResolvedOptions) -> int:
    if tokens < 1:
        raise ValueError("it must be above 0")
    return tokens


def _finite(number: float, _: ResolvedOptions) -> float:
    if not math.isfinite(number):
        raise ValueError("it must be a finite number")
    return number


def _stops(stops: Iterable[str], _: ResolvedOptions) -> list[str] | UnsetType:
    listed = [stops] if isinstance(stops, str) else list(stops)
    if not all(isinstance(stop, str) for stop in listed):
        raise TypeError("stop_sequences must hold only str")
    return listed or UNSET


def _output_schema(schema: Any, _: ResolvedOptions) -> dict[str, Any]:
    from mycomodel.typed import schema_of

    return json_text.snapshot(schema) if isinstance(schema, Mapping) else schema_of(schema)


def _extra_body(extra: Mapping[str, Any], defaults: ResolvedOptions) -> dict[str, Any]:
    if reserved := defaults.rules.reserved_fields & extra.keys():
        raise ValueError(f"it may not replace {', '.join(sorted(reserved))}")
    return deep_merge(defaults.extra_body, json_text.snapshot(extra))


_CARRIED_BY_ALL = frozenset({"extra_body", "headers"})

# For each option: the kinds of value that it takes, and how one becomes a field.
_READERS: dict[str, tuple[Any, Callable[[Any, ResolvedOptions], object]]] = {
    "max_output_tokens": (int, _limit),
    "effort": (str, lambda effort, _: member_of(Effort, effort)),
    "temperature": (int | float, _finite),
    "top_p": (int | float, _finite),
    "stop_sequences": (Iterable, _stops),
    "tool_choice": (str | ToolSpec, lambda choice, _: choice),
    "output_schema": (object, _output_schema),
    "tools": (
        Iterable,
        lambda tools, defaults: check_tools(tools, defaults.rules.tools, defaults.dialect),
    ),
    "system_prompt": (str, lambda prompt, _: "" if prompt.isspace() else prompt),
    "extra_body": (Mapping, _extra_body),
    "seed": (int, lambda seed, _: seed),
    "logprobs": (int, _alternatives),
    "parallel_tool_calls": (bool, lambda allowed, _: allowed),
    "headers": (Mapping, lambda headers, _: checked_headers(headers)),
    "cache": (str, _cache),
}
