"""The settings of one call: the configuration with the options laid over it, checked."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from mycomodel._util import json_text
from mycomodel._util.type_checks import member_of
from mycomodel.config import Effort, ModelSpec, Options, Protocol, ThinkingMode
from mycomodel.errors import GenerateError
from mycomodel.protocols.dialects import Dialect
from mycomodel.tools import ProviderTool, Tool, ToolSpec, checked_tool

T = TypeVar("T")

OUTPUT_NAME = "output"
"""The name that the OpenAI protocols want for an output schema."""

_LONGEST_NAME = dict.fromkeys(Protocol, 64) | {Protocol.OPENAI_RESPONSES: 128}
_NOT_IN_NAME = re.compile(r"[^a-zA-Z0-9_-]")
_CHOICES = ("auto", "none", "required")
_RESERVED = frozenset({"model", "messages", "input", "system", "instructions", "tools"})


class Call(Struct, kw_only=True):
    """Everything but the history that a request is made from. `UNSET` is not sent."""

    spec: ModelSpec
    dialect: Dialect
    origin: str
    system_prompt: str = ""
    tools: tuple[Tool, ...] = ()
    effort: Effort | None = None
    max_output_tokens: int | UnsetType = UNSET
    temperature: float | UnsetType = UNSET
    top_p: float | UnsetType = UNSET
    stop_sequences: list[str] | UnsetType = UNSET
    tool_choice: Any = UNSET
    """One of "auto", "none" and "required", or the `ToolSpec` to call."""
    output_schema: dict[str, Any] | None = None
    extra_body: dict[str, Any] = {}

    @property
    def declines_thinking(self) -> bool:
        return self.spec.thinking is ThinkingMode.NONE or self.effort is Effort.OFF

    @property
    def switches_thinking_off(self) -> bool:
        return self.declines_thinking and self.dialect.thinking_off is not None

    @property
    def forces_a_call(self) -> bool:
        return self.tool_choice == "required" or isinstance(self.tool_choice, ToolSpec)

    def adapted_schema(self, adapt: Callable[[dict[str, Any]], T]) -> T:
        assert self.output_schema is not None
        try:
            return adapt(self.output_schema)
        except ValueError as error:
            raise GenerateError(f"output_schema on {self.spec.protocol}: {error}") from None

    def effort_word(self) -> Any:
        """The effort as the wire spells it, or `UNSET` to leave it to the provider."""
        if self.spec.thinking is ThinkingMode.NONE or self.effort is None:
            return UNSET
        if self.effort is Effort.OFF and self.dialect.efforts == ():
            return UNSET
        level = self.dialect.nearest_effort(self.effort, self.spec.protocol)
        return "none" if level is Effort.OFF else level.value

    def openai_effort(self) -> Any:
        """Like `effort_word`, where switching thinking off is an effort too."""
        return "none" if self.switches_thinking_off else self.effort_word()

    def with_options(self, options: Options) -> "Call":
        """Raises `TypeError` for a value of the wrong kind, `GenerateError` for a bad value."""
        call = replace(self) if options else self
        for name, value in options.items():
            if name not in _READERS:
                raise TypeError(f"unknown option {name!r}; the options are {', '.join(_READERS)}")
            if value is not None:
                kind, read = _READERS[name]
                if not isinstance(value, kind) or isinstance(value, bool):
                    raise TypeError(f"the option {name} cannot be a {type(value).__name__}")
                try:
                    setattr(call, name, read(value, self))
                except ValueError as error:
                    raise GenerateError(f"{name}: {error}") from None
        if call.tool_choice is not UNSET:
            call.tool_choice = _chosen(call.tool_choice, call.tools)
            stops_thinking = call.declines_thinking and call.dialect.thinking_off == "disabled"
            if call.forces_a_call and not (call.dialect.forces_tools or stops_thinking):
                raise GenerateError("tool_choice cannot force a call while this model may think")
        return call


def wire_name(name: str, protocol: Protocol) -> str:
    """The nearest name that providers allow. A model can invent one that they do not."""
    return _NOT_IN_NAME.sub("_", name)[: _LONGEST_NAME[protocol]] or "_"


def merged(base: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """`extra` laid over `base`, object by object."""
    result = dict(base)
    for key, value in extra.items():
        both = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if both else value
    return result


def _snapshot(value: Mapping[str, Any]) -> dict[str, Any]:
    """A checked copy that the caller cannot change."""
    try:
        copy: dict[str, Any] = json_text.decode(json_text.encode_checked(dict(value)))
    except ValueError as error:
        raise ValueError(f"JSON cannot hold {error}") from None
    return copy


def _tools(tools: Iterable[Tool], call: Call) -> tuple[Tool, ...]:
    checked = tuple(_tool(checked_tool(tool), call.spec.protocol) for tool in tools)
    names = set()
    for name in (tool.name for tool in checked if isinstance(tool, ToolSpec)):
        if name in names:
            raise ValueError(f"two tools are named {name!r}")
        names.add(name)
    return checked


def _tool(tool: Tool, protocol: Protocol) -> Tool:
    if isinstance(tool, ProviderTool):
        return ProviderTool(_snapshot(tool.definition))
    if tool.name != wire_name(tool.name, protocol):
        raise ValueError(
            f"the tool name {tool.name!r} is not 1 to {_LONGEST_NAME[protocol]} of the"
            " characters a-z, A-Z, 0-9, _ and -"
        )
    schema = _snapshot(tool.input_schema)
    if "type" not in schema:
        schema = {"type": "object", "properties": {}} | schema
    if schema["type"] != "object":
        raise ValueError(f"the input_schema of {tool.name!r} must have the type 'object'")
    if protocol is Protocol.ANTHROPIC_MESSAGES and schema.keys() & {"oneOf", "anyOf", "allOf"}:
        raise ValueError(
            f"{protocol} has no oneOf, anyOf or allOf at the root of an input_schema, as in"
            f" {tool.name!r}; move it into a property"
        )
    return ToolSpec(tool.name, tool.description, schema)


def _chosen(choice: str | ToolSpec, tools: tuple[Tool, ...]) -> object:
    if choice in _CHOICES:
        if not tools and choice == "required":
            raise GenerateError("tool_choice is 'required', but there are no tools")
        return choice if tools else UNSET  # With no tools there is nothing to choose.
    name = choice.name if isinstance(choice, ToolSpec) else choice
    for tool in tools:
        if isinstance(tool, ToolSpec) and tool.name == name:
            return tool
    raise GenerateError(f"tool_choice {name!r} is not one of the tools, nor one of {_CHOICES}")


def _limit(tokens: int, _: Call) -> int:
    if tokens < 1:
        raise ValueError("it must be above 0")
    return tokens


def _finite(number: float, _: Call) -> float:
    if not math.isfinite(number):
        raise ValueError("it must be a finite number")
    return number


def _stops(stops: Iterable[str], _: Call) -> list[str] | UnsetType:
    listed = [stops] if isinstance(stops, str) else list(stops)
    if not all(isinstance(stop, str) for stop in listed):
        raise TypeError("stop_sequences must hold only str")
    return listed or UNSET


def _output_schema(schema: Any, _: Call) -> dict[str, Any]:
    from mycomodel.typed import schema_of

    return _snapshot(schema) if isinstance(schema, Mapping) else schema_of(schema)


def _extra_body(extra: Mapping[str, Any], call: Call) -> dict[str, Any]:
    if reserved := _RESERVED & extra.keys():
        raise ValueError(f"it may not replace {', '.join(sorted(reserved))}")
    return merged(call.extra_body, _snapshot(extra))


# For each option: the kinds of value that it takes, and how a value becomes a field of `Call`.
_READERS: dict[str, tuple[Any, Callable[[Any, Call], object]]] = {
    "max_output_tokens": (int, _limit),
    "effort": (str, lambda effort, _: member_of(Effort, effort)),
    "temperature": (int | float, _finite),
    "top_p": (int | float, _finite),
    "stop_sequences": (Iterable, _stops),
    "tool_choice": (str | ToolSpec, lambda choice, _: choice),
    "output_schema": (object, _output_schema),
    "tools": (Iterable, _tools),
    "system_prompt": (str, lambda prompt, _: "" if prompt.isspace() else prompt),
    "extra_body": (Mapping, _extra_body),
}
