"""The settings of a Chat request. Nothing unset is sent, since servers refuse nulls and extras."""

from functools import partial
from typing import Any

from msgspec import UNSET, UnsetType

from mycomodel.errors import GenerateError
from mycomodel.protocols.completions.caching import cache_mark, with_cache_marks
from mycomodel.protocols.encoding.options import OUTPUT_NAME, ResolvedOptions
from mycomodel.protocols.encoding.thinking import openai_effort
from mycomodel.protocols.encoding.turns import Conversation
from mycomodel.tools import ProviderTool, Tool, ToolSpec
from mycomodel_wire import completions as wire


def build_request(options: ResolvedOptions, conversation: Conversation) -> wire.Request:
    system = [wire.SystemMessage(content=options.system_prompt)] if options.system_prompt else []
    recent = conversation.recent
    if mark := cache_mark(options):
        system, recent = with_cache_marks(system, mark), with_cache_marks(recent, mark)
    request = wire.Request(
        model=options.spec.api_id,
        stream=True,
        tools=[_tool(tool) for tool in options.tools] or UNSET,
        messages=[*system, *conversation.earlier, *recent],
        tool_choice=_tool_choice(options),
        response_format=_format(options),
        stop=options.stop_sequences,
        temperature=options.temperature,
        top_p=options.top_p,
        logprobs=options.logprobs is not UNSET or UNSET,
        top_logprobs=options.logprobs or UNSET,
        parallel_tool_calls=options.parallel_tool_calls,
    )
    setattr(request, options.dialect.seed_field, options.seed)
    setattr(request, options.dialect.limit_field, options.max_output_tokens)
    if options.dialect.asks_for_usage:
        request.stream_options = wire.StreamOptions(include_usage=True)
    _set_reasoning(request, options)
    return request


def _tool(tool: Tool) -> wire.Tool:
    if isinstance(tool, ProviderTool):
        return tool.definition
    function = wire.Function(
        name=tool.name, description=tool.description, parameters=tool.input_schema
    )
    return wire.FunctionTool(function=function)


def _tool_choice(options: ResolvedOptions) -> Any:
    if isinstance(options.tool_choice, ToolSpec):
        return wire.ChooseFunction(function=wire.ChosenFunction(name=options.tool_choice.name))
    return options.tool_choice


def _set_reasoning(request: wire.Request, options: ResolvedOptions) -> None:
    dialect = options.dialect
    if options.thinking.off_switch == "disabled":
        request.thinking = wire.ThinkingDisabled()
        return
    if dialect.thinking_off == "flag" and (options.thinking.declined or options.effort):
        request.reasoning = wire.ReasoningConfig(enabled=not options.thinking.declined)
        if options.thinking.declined:
            return
    effort = openai_effort(options.thinking)
    if options.tools and not dialect.reasons_with_tools:
        if not dialect.thinking_off:
            raise GenerateError(
                f"this model takes no tools over {options.spec.protocol};"
                " use the protocol openai-responses"
            )
        if effort not in (UNSET, "none"):
            raise GenerateError(
                f"this model cannot both reason and use tools over {options.spec.protocol};"
                " use the protocol openai-responses, or the effort OFF"
            )
        effort = "none"
    if effort and dialect.nests_effort:
        request.reasoning = wire.ReasoningConfig(effort=effort)
    else:
        request.reasoning_effort = effort


def _format(options: ResolvedOptions) -> wire.ResponseFormat | UnsetType:
    if options.output_schema is None:
        return UNSET
    if options.dialect.structured_output == "json_mode":
        return wire.JsonMode()
    from mycomodel.protocols.encoding.schemas import openai_schema  # Slow to load.

    schema, strict = options.adapted_schema(partial(openai_schema, api_id=options.spec.api_id))
    return wire.Format(json_schema=wire.JsonSchema(name=OUTPUT_NAME, schema=schema, strict=strict))
