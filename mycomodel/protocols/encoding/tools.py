"""The tools of a request, and the choice among them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from mycomodel._util import json_text
from mycomodel.errors import GenerateError
from mycomodel.tools import ProviderTool, Tool, ToolSpec, checked_tool

ToolChoice = Literal["auto", "none", "required"] | ToolSpec

_CHOICES = ("auto", "none", "required")


class ToolRules(Struct, frozen=True, kw_only=True, cache_hash=True):
    """What a protocol allows in a tool."""

    longest_name: int = 64
    not_in_name: str = r"[^a-zA-Z0-9_-]"
    """A pattern for each character that is refused."""
    has_root_unions: bool = True


@lru_cache(maxsize=1024)
def wire_name(name: str, rules: ToolRules) -> str:
    """The nearest name that providers allow. A model can invent one that they do not."""
    return re.sub(rules.not_in_name, "_", name)[: rules.longest_name] or "_"


def check_tools(tools: Iterable[Tool], rules: ToolRules) -> tuple[Tool, ...]:
    """Copies that the caller cannot change. Raises `ValueError`."""
    checked = tuple(_check_tool(checked_tool(tool), rules) for tool in tools)
    names = set()
    for name in (tool.name for tool in checked if isinstance(tool, ToolSpec)):
        if name in names:
            raise ValueError(f"two tools are named {name!r}")
        names.add(name)
    return checked


def resolve_choice(choice: ToolChoice, tools: tuple[Tool, ...]) -> ToolChoice | UnsetType:
    """The choice with a tool's name replaced by that tool."""
    if choice in _CHOICES:
        if not tools and choice == "required":
            raise GenerateError("tool_choice is 'required', but there are no tools")
        return choice if tools else UNSET  # With no tools there is nothing to choose.
    name = choice.name if isinstance(choice, ToolSpec) else choice
    for tool in tools:
        if isinstance(tool, ToolSpec) and tool.name == name:
            return tool
    raise GenerateError(f"tool_choice {name!r} is not one of the tools, nor one of {_CHOICES}")


def _check_tool(tool: Tool, rules: ToolRules) -> Tool:
    if isinstance(tool, ProviderTool):
        return ProviderTool(json_text.snapshot(tool.definition))
    if tool.name != wire_name(tool.name, rules):
        raise ValueError(
            f"the tool name {tool.name!r} is not 1 to {rules.longest_name} of the"
            " characters a-z, A-Z, 0-9, _ and -"
        )
    schema = json_text.snapshot(tool.input_schema)
    if "type" not in schema:
        schema = {"type": "object", "properties": {}} | schema
    if schema["type"] != "object":
        raise ValueError(f"the input_schema of {tool.name!r} must have the type 'object'")
    if not rules.has_root_unions and schema.keys() & {"oneOf", "anyOf", "allOf"}:
        raise ValueError(
            "this protocol has no oneOf, anyOf or allOf at the root of an input_schema, as in"
            f" {tool.name!r}; move it into a property"
        )
    return ToolSpec(tool.name, tool.description, schema)
