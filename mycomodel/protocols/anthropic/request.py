"""The settings of an Anthropic request."""

from typing import Any

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from mycomodel.config import Effort, ThinkingMode
from mycomodel.content import Thinking
from mycomodel.errors import GenerateError
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.turns import AssistantTurn, Conversation, Turn, UserTurn
from mycomodel.providers.table import ANTHROPIC_OLD_VERSION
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


def api_version(options: ResolvedOptions) -> str:
    # The newer version refuses sampling options at any value.
    samples = options.temperature is not UNSET or options.top_p is not UNSET
    samples = samples or not options.extra_body.keys().isdisjoint(("temperature", "top_p", "top_k"))
    return ANTHROPIC_OLD_VERSION if samples else options.dialect.anthropic_version


def build_request(options: ResolvedOptions, conversation: Conversation) -> wire.Request:
    max_tokens = options.max_output_tokens
    assert max_tokens
    thinking = _thinking(options, conversation, max_tokens)
    # A caller who places a cache mark has taken caching over.
    marks = options.cache != "off" and "cache_control" not in options.extra_body
    mark = wire.CacheControl(ttl="1h" if options.cache == "1h" else UNSET)
    system = wire.Text(text=options.system_prompt, cache_control=mark if marks else UNSET)
    recent = conversation.recent
    return wire.Request(
        model=options.spec.api_id,
        max_tokens=max_tokens,
        stream=True,
        system=[system] if options.system_prompt else UNSET,
        tools=[_tool(tool) for tool in options.tools] or UNSET,
        messages=conversation.earlier + (_with_cache_marks(recent, mark) if marks else recent),
        tool_choice=_tool_choice(options, thinking),
        thinking=thinking,
        output_config=_output_config(options),
        container=(conversation.continues and _container(conversation.turns)) or UNSET,
        stop_sequences=options.stop_sequences,
        temperature=options.temperature,
        top_p=options.top_p,
    )


def _with_cache_marks(messages: list[Any], mark: wire.CacheControl) -> list[wire.Message]:
    """Mark the last two user turns, on copies, since marks are no part of the prefix.

    The first writes the cache. The other stands where the request before wrote it, which a mark
    would not find from more than 20 blocks away.
    """
    marked = list(messages)
    for place in range(max(len(marked) - 3, 0), len(marked)):
        if isinstance(marked[place], wire.UserMessage):
            *rest, last = messages[place].content
            marked[place] = wire.UserMessage(content=[*rest, replace(last, cache_control=mark)])
    return marked


def _tool(tool: Tool) -> wire.Tool:
    if isinstance(tool, ProviderTool):
        return tool.definition
    return wire.CustomTool(
        name=tool.name, description=tool.description, input_schema=tool.input_schema
    )


def _tool_choice(options: ResolvedOptions, thinking: object) -> wire.ToolChoice | UnsetType:
    if options.forces_a_call and isinstance(thinking, wire.ThinkingEnabled):
        raise GenerateError(
            "tool_choice cannot force a call while the model thinks on a budget;"
            " use the effort OFF, or 'auto'"
        )
    choice, one_call = options.tool_choice, options.parallel_tool_calls is False or UNSET
    if isinstance(choice, ToolSpec):
        return wire.ChooseTool(name=choice.name, disable_parallel_tool_use=one_call)
    if choice == "required":
        return wire.ChooseAny(disable_parallel_tool_use=one_call)
    if choice == "none":
        return wire.ChooseNone()
    return wire.ChooseAuto(disable_parallel_tool_use=one_call) if choice or one_call else UNSET


def _thinking(
    options: ResolvedOptions, conversation: Conversation, max_tokens: int
) -> wire.ThinkingConfig | UnsetType:
    budgeted = options.spec.thinking is ThinkingMode.BUDGET
    dialect, declined = options.dialect, options.thinking.declined
    if budgeted and not declined and options.effort is None and dialect.thinks_unasked:
        return UNSET
    # With a budget, an open tool loop that goes without its thinking is refused.
    if declined or (budgeted and _loop_lacks_thinking(conversation.turns)):
        if dialect.thinking_off == "between_tools":
            return wire.ThinkingBetweenTools()
        return wire.ThinkingDisabled() if dialect.thinking_off else UNSET
    if not budgeted:
        return wire.ThinkingAdaptive(display="summarized")
    if max_tokens <= _LEAST_BUDGET:
        raise GenerateError(
            f"a thinking budget is at least {_LEAST_BUDGET} tokens, and max_output_tokens"
            f" ({max_tokens}) must be above it"
        )
    # A quarter of the limit is left for the answer. These models show their thinking unasked.
    budget = min(_BUDGETS[options.effort], max(max_tokens * 3 // 4, _LEAST_BUDGET))
    return wire.ThinkingEnabled(budget_tokens=budget)


def _loop_lacks_thinking(turns: list[Turn]) -> bool:
    """Whether the history ends in a tool loop that goes without the thinking that began it."""
    in_loop = has_thinking = paused = False
    for turn in turns:
        if isinstance(turn, UserTurn):
            in_loop, paused = bool(turn.results), False
            continue
        if turn.layout is None:
            # Within a loop a model with a budget thinks only once, so a later turn may have none.
            lost = not in_loop or any(isinstance(block, Thinking) for block in turn.message.content)
            has_thinking = has_thinking and not lost
        elif not in_loop and not paused:
            has_thinking = any(piece.kind == "reasoning" for piece in turn.layout)
        paused = True
    return in_loop and not has_thinking


def _container(turns: list[Turn]) -> str | None:
    """Where the provider's code runs that last called one of our tools."""
    for turn in reversed(turns):
        for piece in reversed(turn.layout or ()) if isinstance(turn, AssistantTurn) else ():
            if piece.kind == "call" and (container := piece.state.get("container")):
                return str(container)
    return None


def _output_config(options: ResolvedOptions) -> wire.OutputConfig | UnsetType:
    config, plan = wire.OutputConfig(), options.thinking
    # For a model that cannot stop thinking, the nearest to no effort is the lowest.
    cannot_stop = options.dialect.thinks_unasked and not options.dialect.thinking_off
    if options.spec.thinking is ThinkingMode.ADAPTIVE and (cannot_stop or not plan.declined):
        level: Any = plan.level and plan.level.value
        config.effort = level or UNSET
    if options.output_schema is not None:
        from mycomodel.protocols.encoding.schemas import anthropic_schema  # Slow to load.

        config.format = wire.Format(schema=options.adapted_schema(anthropic_schema))
    return config if config.effort or config.format else UNSET
