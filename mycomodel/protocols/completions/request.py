"""The settings of a Chat request. Nothing unset is sent, since servers refuse nulls and extras."""

from typing import Any

from msgspec import UNSET, UnsetType

from mycomodel.errors import GenerateError
from mycomodel.protocols.completions.turns import CompletionsTranscript
from mycomodel.protocols.encoding.options import OUTPUT_NAME, Call
from mycomodel.protocols.encoding.schemas import openai_schema
from mycomodel.tools import ProviderTool, Tool, ToolSpec
from mycomodel_wire import completions as wire


def build_request(call: Call, transcript: CompletionsTranscript) -> wire.Request:
    system = [wire.SystemMessage(content=call.system_prompt)] if call.system_prompt else []
    request = wire.Request(
        model=call.spec.api_id,
        stream=True,
        tools=[_tool(tool) for tool in call.tools] or UNSET,
        messages=[*system, *transcript.items],
        tool_choice=_tool_choice(call),
        response_format=_format(call),
        stop=call.stop_sequences,
        temperature=call.temperature,
        top_p=call.top_p,
    )
    setattr(request, call.dialect.limit_field, call.max_output_tokens)
    if call.dialect.asks_for_usage:
        request.stream_options = wire.StreamOptions(include_usage=True)
    _set_reasoning(request, call)
    return request


def _tool(tool: Tool) -> wire.Tool:
    if isinstance(tool, ProviderTool):
        return tool.definition
    function = wire.Function(
        name=tool.name, description=tool.description, parameters=tool.input_schema
    )
    return wire.FunctionTool(function=function)


def _tool_choice(call: Call) -> Any:
    if isinstance(call.tool_choice, ToolSpec):
        return wire.ChooseFunction(function=wire.ChosenFunction(name=call.tool_choice.name))
    return call.tool_choice


def _set_reasoning(request: wire.Request, call: Call) -> None:
    dialect = call.dialect
    if call.switches_thinking_off and dialect.thinking_off == "disabled":
        request.thinking = wire.ThinkingDisabled()
        return
    effort = call.openai_effort()
    if call.tools and not dialect.reasons_with_tools:
        if effort not in (UNSET, "none"):
            raise GenerateError(
                f"this model cannot both reason and use tools over {call.spec.protocol};"
                " use the protocol openai-responses, or the effort OFF"
            )
        effort = "none"
    if effort and dialect.nests_effort:
        request.reasoning = wire.ReasoningConfig(effort=effort)
    else:
        request.reasoning_effort = effort


def _format(call: Call) -> wire.Format | UnsetType:
    if call.output_schema is None:
        return UNSET
    schema, strict = call.adapted_schema(openai_schema)
    return wire.Format(json_schema=wire.JsonSchema(name=OUTPUT_NAME, schema=schema, strict=strict))
