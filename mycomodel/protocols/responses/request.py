"""The settings of a Responses request."""

from functools import partial
from typing import Any

from msgspec import UNSET, UnsetType

from mycomodel.errors import GenerateError
from mycomodel.protocols.encoding.options import OUTPUT_NAME, ResolvedOptions
from mycomodel.protocols.encoding.thinking import openai_effort
from mycomodel.protocols.encoding.turns import Conversation
from mycomodel.tools import ProviderTool, Tool, ToolSpec
from mycomodel_wire import responses as wire


def build_request(options: ResolvedOptions, conversation: Conversation) -> wire.Request:
    least = options.dialect.least_output_tokens
    if options.max_output_tokens and options.max_output_tokens < least:
        raise GenerateError(f"max_output_tokens must be at least {least} on this server")
    include: list[Any] = (
        ["reasoning.encrypted_content"] if options.dialect.encrypts_reasoning else []
    )
    if options.logprobs is not UNSET:
        include.append("message.output_text.logprobs")
    items, instructions = conversation.earlier + conversation.recent, options.system_prompt
    if instructions and options.dialect.prompt_place == "developer":
        items.insert(0, wire.Message(role="developer", content=instructions))
        instructions = ""
    return wire.Request(
        model=options.spec.api_id,
        stream=True,
        store=False,
        include=include or UNSET,
        instructions=instructions or UNSET,
        tools=[_tool(tool) for tool in options.tools] or UNSET,
        input=items,
        tool_choice=_tool_choice(options),
        reasoning=_reasoning(options),
        text=_text(options),
        max_output_tokens=options.max_output_tokens,
        temperature=options.temperature,
        top_p=options.top_p,
        top_logprobs=options.logprobs,
        parallel_tool_calls=options.parallel_tool_calls,
    )


def _tool(tool: Tool) -> wire.Tool:
    if isinstance(tool, ProviderTool):
        return tool.definition
    # Left out, `strict` would make the model fill optional arguments with blanks.
    return wire.FunctionTool(
        name=tool.name, description=tool.description, parameters=tool.input_schema, strict=False
    )


def _tool_choice(options: ResolvedOptions) -> Any:
    if isinstance(options.tool_choice, ToolSpec):
        return wire.ChooseFunction(name=options.tool_choice.name)
    return options.tool_choice


def _reasoning(options: ResolvedOptions) -> wire.ReasoningConfig | UnsetType:
    effort = openai_effort(options.thinking)
    if not effort:
        return UNSET
    # Thinking is shown only if a summary is asked for.
    return wire.ReasoningConfig(
        effort=effort, summary=UNSET if options.thinking.declined else "auto"
    )


def _text(options: ResolvedOptions) -> wire.TextConfig | UnsetType:
    if options.output_schema is None:
        return UNSET
    from mycomodel.protocols.encoding.schemas import openai_schema  # Slow to load.

    schema, strict = options.adapted_schema(partial(openai_schema, api_id=options.spec.api_id))
    return wire.TextConfig(format=wire.Format(name=OUTPUT_NAME, schema=schema, strict=strict))
