"""The settings of a Responses request."""

from typing import Any

from msgspec import UNSET, UnsetType

from mycomodel.errors import GenerateError
from mycomodel.protocols.encoding.options import OUTPUT_NAME, Call
from mycomodel.protocols.encoding.schemas import openai_schema
from mycomodel.protocols.responses.turns import ResponsesTranscript
from mycomodel.tools import ProviderTool, Tool, ToolSpec
from mycomodel_wire import responses as wire


def build_request(call: Call, transcript: ResponsesTranscript) -> wire.Request:
    if call.stop_sequences:
        raise GenerateError(f"{call.spec.protocol} has no stop_sequences")
    least = call.dialect.least_output_tokens
    if call.max_output_tokens and call.max_output_tokens < least:
        raise GenerateError(f"max_output_tokens must be at least {least} on this server")
    return wire.Request(
        model=call.spec.api_id,
        stream=True,
        store=False,
        include=["reasoning.encrypted_content"] if call.dialect.encrypts_reasoning else UNSET,
        instructions=call.system_prompt or UNSET,
        tools=[_tool(tool) for tool in call.tools] or UNSET,
        input=transcript.items,
        tool_choice=_tool_choice(call),
        reasoning=_reasoning(call),
        text=_text(call),
        max_output_tokens=call.max_output_tokens,
        temperature=call.temperature,
        top_p=call.top_p,
    )


def _tool(tool: Tool) -> wire.Tool:
    if isinstance(tool, ProviderTool):
        return tool.definition
    # Left out, `strict` would make the model fill optional arguments with blanks.
    return wire.FunctionTool(
        name=tool.name, description=tool.description, parameters=tool.input_schema, strict=False
    )


def _tool_choice(call: Call) -> Any:
    if isinstance(call.tool_choice, ToolSpec):
        return wire.ChooseFunction(name=call.tool_choice.name)
    return call.tool_choice


def _reasoning(call: Call) -> wire.ReasoningConfig | UnsetType:
    effort = call.openai_effort()
    if not effort:
        return UNSET
    # Thinking is shown only if a summary is asked for.
    return wire.ReasoningConfig(effort=effort, summary=UNSET if call.declines_thinking else "auto")


def _text(call: Call) -> wire.TextConfig | UnsetType:
    if call.output_schema is None:
        return UNSET
    schema, strict = call.adapted_schema(openai_schema)
    return wire.TextConfig(format=wire.Format(name=OUTPUT_NAME, schema=schema, strict=strict))
