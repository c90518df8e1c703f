"""The settings of an Anthropic request."""

from typing import Any

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from mycomodel.config import Effort, ThinkingMode
from mycomodel.errors import GenerateError
from mycomodel.protocols.anthropic.turns import AnthropicTranscript
from mycomodel.protocols.dialects import ANTHROPIC_OLD_VERSION
from mycomodel.protocols.encoding.options import Call
from mycomodel.protocols.encoding.schemas import anthropic_schema
from mycomodel.tools import ProviderTool, Tool, ToolSpec
from mycomodel_wire import anthropic as wire

_LEAST_BUDGET = 1024
_BUDGETS = {
    Effort.MINIMAL: _LEAST_BUDGET,
    Effort.LOW: 2048,
    Effort.MEDIUM: 8192,
    None: 8192,
    Effort.HIGH: 16_384,
    Effort.XHIGH: 24_576,
    Effort.MAX: 48_000,
}
_CHOICES: dict[str, wire.ToolChoice] = {
    "auto": wire.ChooseAuto(),
    "none": wire.ChooseNone(),
    "required": wire.ChooseAny(),
}
_CACHE = wire.CacheControl()


def headers(call: Call) -> dict[str, str]:
    # The newer version refuses sampling options at any value.
    samples = call.temperature is not UNSET or call.top_p is not UNSET
    samples = samples or not call.extra_body.keys().isdisjoint(("temperature", "top_p", "top_k"))
    return {
        "anthropic-version": ANTHROPIC_OLD_VERSION if samples else call.dialect.anthropic_version
    }


def build_request(call: Call, transcript: AnthropicTranscript) -> wire.Request:
    max_tokens = call.max_output_tokens or call.dialect.default_output_tokens
    thinking = _thinking(call, transcript, max_tokens)
    # A caller who places a cache mark has taken caching over.
    marks = "cache_control" not in call.extra_body
    system = wire.Text(text=call.system_prompt, cache_control=_CACHE if marks else UNSET)
    return wire.Request(
        model=call.spec.api_id,
        max_tokens=max_tokens,
        stream=True,
        system=[system] if call.system_prompt else UNSET,
        tools=[_tool(tool) for tool in call.tools] or UNSET,
        messages=_with_cache_marks(transcript.items) if marks else transcript.items,
        tool_choice=_tool_choice(call, thinking),
        thinking=thinking,
        output_config=_output_config(call),
        container=(transcript.continues and transcript.container) or UNSET,
        stop_sequences=call.stop_sequences,
        temperature=call.temperature,
        top_p=call.top_p,
    )


def _with_cache_marks(messages: list[Any]) -> list[wire.Message]:
    """Mark the last two user turns, on copies, since marks are no part of the prefix.

    The first writes the cache. The other stands where the request before wrote it, which a mark
    would not find from more than 20 blocks away.
    """
    marked = list(messages)
    for place in range(max(len(marked) - 3, 0), len(marked)):
        if isinstance(marked[place], wire.UserMessage):
            *rest, last = messages[place].content
            marked[place] = wire.UserMessage(content=[*rest, replace(last, cache_control=_CACHE)])
    return marked


def _tool(tool: Tool) -> wire.Tool:
    if isinstance(tool, ProviderTool):
        return tool.definition
    return wire.CustomTool(
        name=tool.name, description=tool.description, input_schema=tool.input_schema
    )


def _tool_choice(call: Call, thinking: object) -> wire.ToolChoice | UnsetType:
    if call.forces_a_call and isinstance(thinking, wire.ThinkingEnabled):
        raise GenerateError("tool_choice cannot force a call while the model thinks on a budget")
    if isinstance(call.tool_choice, ToolSpec):
        return wire.ChooseTool(name=call.tool_choice.name)
    return _CHOICES.get(call.tool_choice, UNSET)


def _thinking(
    call: Call, transcript: AnthropicTranscript, max_tokens: int
) -> wire.ThinkingConfig | UnsetType:
    budgeted = call.spec.thinking is ThinkingMode.BUDGET
    # With a budget, an open tool loop that goes without its thinking is refused.
    stripped = budgeted and transcript.in_tool_loop and not transcript.loop_has_thinking
    if call.declines_thinking or stripped:
        if call.dialect.thinking_off == "between_tools":
            return wire.ThinkingBetweenTools()
        return wire.ThinkingDisabled() if call.dialect.thinking_off else UNSET
    if not budgeted:
        return wire.ThinkingAdaptive(display="summarized")
    if max_tokens <= _LEAST_BUDGET:
        raise GenerateError(
            f"a thinking budget is at least {_LEAST_BUDGET} tokens, and max_output_tokens"
            f" ({max_tokens}) must be above it"
        )
    # A quarter of the limit is left for the answer. These models show their thinking unasked.
    budget = min(_BUDGETS[call.effort], max(max_tokens * 3 // 4, _LEAST_BUDGET))
    return wire.ThinkingEnabled(budget_tokens=budget)


def _output_config(call: Call) -> wire.OutputConfig | UnsetType:
    config = wire.OutputConfig()
    # For a model that cannot stop thinking, the nearest to no effort is the lowest.
    cannot_stop = call.dialect.thinks_unasked and not call.dialect.thinking_off
    if call.spec.thinking is ThinkingMode.ADAPTIVE and (cannot_stop or not call.declines_thinking):
        config.effort = call.effort_word()
    if call.output_schema is not None:
        config.format = wire.Format(schema=call.adapted_schema(anthropic_schema))
    return config if config.effort or config.format else UNSET
