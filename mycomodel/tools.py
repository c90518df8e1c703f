"""The tools that a model is told about. The library never runs one."""

from collections.abc import Callable
from typing import Any, Self

from msgspec import Struct

from mycomodel._util.type_checks import require


class ToolSpec(Struct, frozen=True):
    """A tool that your program runs. `input_schema` is the JSON Schema of an object."""

    name: str
    description: str
    input_schema: dict[str, Any]

    def __post_init__(self) -> None:
        require(self, "name", str)
        require(self, "description", str)
        require(self, "input_schema", dict)

    @classmethod
    def from_function(
        cls,
        function: Callable[..., object],
        *,
        name: str | None = None,
        description: str | None = None,
    ) -> Self:
        """Describe a function by its name, signature and docstring."""
        from mycomodel.typed import describe_function

        return cls._overriding(describe_function(function), name, description)

    @classmethod
    def from_type(
        cls, input_type: type, *, name: str | None = None, description: str | None = None
    ) -> Self:
        """Describe a tool whose input is a struct, dataclass, TypedDict or pydantic model."""
        from mycomodel.typed import describe_type

        return cls._overriding(describe_type(input_type), name, description)

    @classmethod
    def from_mcp(
        cls, tool: object, *, name: str | None = None, description: str | None = None
    ) -> Self:
        """Describe a tool that an MCP server lists: an object of the `mcp` package, or a dict."""
        from mycomodel.typed.mcp import describe_tool

        return cls._overriding(describe_tool(tool), name, description)

    @classmethod
    def _overriding(
        cls, found: tuple[str, str, dict[str, Any]], name: str | None, description: str | None
    ) -> Self:
        own_name, own_description, schema = found
        return cls(name or own_name, description or own_description, schema)


class ProviderTool(Struct, frozen=True):
    """A tool that the provider runs, such as web search. `definition` is sent as written."""

    definition: dict[str, Any]

    def __post_init__(self) -> None:
        require(self, "definition", dict)


Tool = ToolSpec | ProviderTool
"""Anything that can stand in `tools`."""


def checked_tool(tool: object) -> Tool:
    if not isinstance(tool, Tool):
        raise TypeError(
            f"a tool must be a ToolSpec or a ProviderTool, not a {type(tool).__name__};"
            " ToolSpec.from_function, from_type and from_mcp make one"
        )
    return tool
