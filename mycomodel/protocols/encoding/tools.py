"""The tools of a request, and the choice among them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal, TypeVar

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from mycomodel._util import json_text
from mycomodel.config import Dialect
from mycomodel.errors import GenerateError
from mycomodel.protocols.encoding.tool_schemas import SchemaRules, adapt_tool_schema
from mycomodel.protocols.replay import digest
from mycomodel.tools import ProviderTool, Tool, ToolSpec, checked_tool

ToolChoice = Literal["auto", "none", "required"] | ToolSpec

AnyTool = TypeVar("AnyTool", bound=Tool)

_CHOICES = ("auto", "none", "required")


class ToolRules(Struct, frozen=True, kw_only=True, cache_hash=True):
    """What a protocol allows in a tool."""

    longest_name: int = 64
    not_in_name: str = r"[^a-zA-Z0-9_-]"
    """A pattern for each character that is refused, which becomes `_`."""
    starts_with_letter: bool = False
    """A name starts with a letter or `_`. Any other gets `_` before it."""
    has_root_unions: bool = True
    """If not, a union at the root of a schema is flattened into one object."""


@lru_cache(maxsize=1024)
def wire_name(name: str, rules: ToolRules) -> str:
    """The nearest name that providers allow. A model can invent one that they do not."""
    allowed = re.sub(rules.not_in_name, "_", name)
    if rules.starts_with_letter and not re.match("[a-zA-Z_]", allowed):
        allowed = "_" + allowed
    return allowed[: rules.longest_name] or "_"


def check_tools(tools: Iterable[Tool], rules: ToolRules, dialect: Dialect) -> tuple[Tool, ...]:
    """Copies that the caller cannot change. Raises `ValueError`."""
    checked = tuple(_check_tool(checked_tool(tool), rules, dialect) for tool in tools)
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


def adapt_choice(
    tools: tuple[Tool, ...], choice: ToolChoice | UnsetType, ignored: Sequence[str]
) -> tuple[tuple[Tool, ...], ToolChoice | UnsetType]:
    """Where a server ignores a choice, it is offered only the tools that the choice allows."""
    if choice == "none" and "none" in ignored:
        return (), UNSET
    if isinstance(choice, ToolSpec) and "named" in ignored:
        return (choice,), "required"
    return tools, choice


def map_names(tools: Iterable[Tool], rules: ToolRules) -> dict[str, str]:
    """The name to send for each tool whose own would be refused."""
    names = [tool.name for tool in tools if isinstance(tool, ToolSpec)]
    nearest = [wire_name(name, rules) for name in names]
    if nearest == names:
        return {}
    uses, mapped = Counter(nearest), {}
    for name, sent in zip(names, nearest, strict=True):
        if sent != name:
            mark = f"_{digest(name)[:8]}" if uses[sent] > 1 else ""
            mapped[name] = sent[: rules.longest_name - len(mark)] + mark
    return mapped


def rename(tool: AnyTool, wire_names: Mapping[str, str]) -> AnyTool:
    if isinstance(tool, ToolSpec) and tool.name in wire_names:
        return replace(tool, name=wire_names[tool.name])
    return tool


def _check_tool(tool: Tool, rules: ToolRules, dialect: Dialect) -> Tool:
    if isinstance(tool, ProviderTool):
        return ProviderTool(json_text.snapshot(tool.definition))
    if not tool.name.strip():
        raise ValueError("a tool has no name")
    # Claude's own rules hold behind a gateway too.
    is_anthropic = dialect.signs_thinking or not rules.has_root_unions
    try:
        encoded = json_text.encode_checked(tool.input_schema)
    except ValueError as error:
        raise ValueError(f"JSON cannot hold {error}, in the tool {tool.name!r}") from None
    try:
        schema, note = adapt_tool_schema(encoded, SchemaRules(dialect.tool_schemas, is_anthropic))
    except ValueError as error:
        raise ValueError(f"the input_schema of {tool.name!r} {error}") from None
    description = f"{tool.description}\n\n{note}".lstrip() if note else tool.description
    return ToolSpec(tool.name, description, schema)
