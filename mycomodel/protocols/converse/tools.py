"""The tools of a Converse request, and the choice among them."""

from collections.abc import Sequence

from msgspec import UNSET, UnsetType

from mycomodel.protocols.converse.models import takes_tool_blocks
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.turns import AssistantTurn, Turn
from mycomodel.tools import ProviderTool, Tool, ToolSpec
from mycomodel_wire import converse as wire

STUB = ToolSpec(
    "no_tools_available",
    "No tool is available now. Never call this one; answer in text.",
    {"type": "object", "properties": {}},
)
"""Bedrock refuses a history with tool blocks unless a tool is declared. It is always this one,
so that caches and signatures hold as the history grows."""


def stub_needed_from(turns: Sequence[Turn], options: ResolvedOptions) -> int | None:
    """The place after the first turn with a tool block, if the stub has to be declared."""
    if options.tools or not takes_tool_blocks(options):
        return None
    for place, turn in enumerate(turns):
        if type(turn) is AssistantTurn and (
            turn.calls or any(piece.kind == "server_call" for piece in turn.layout or ())
        ):
            return place + 1
    return None


def tool_config(options: ResolvedOptions, needs_stub: bool) -> wire.ToolConfig | UnsetType:
    tools = (STUB,) if needs_stub else options.tools
    if not tools:
        return UNSET
    spelled = list(map(_tool, tools))
    return wire.ToolConfig(tools=spelled, toolChoice=_choice(options))


def _tool(tool: Tool) -> wire.Tool:
    if isinstance(tool, ProviderTool):
        return tool.definition
    return wire.ToolEntry(
        toolSpec=wire.ToolSpec(
            name=tool.name,
            description=tool.description if tool.description.strip() else UNSET,
            inputSchema=wire.InputSchema(json=tool.input_schema),
        )
    )


def _choice(options: ResolvedOptions) -> wire.ToolChoice | UnsetType:
    if not options.forces_a_call:
        return UNSET  # "auto" is the default, and some models refuse the field.
    if isinstance(options.tool_choice, ToolSpec):
        return wire.ToolChoice(tool=wire.ChosenTool(name=options.tool_choice.name))
    return wire.ToolChoice(any={})
