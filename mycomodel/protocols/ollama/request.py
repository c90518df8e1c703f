"""The settings of an Ollama request."""

from msgspec import UNSET, UnsetType

from mycomodel.config import Effort
from mycomodel.errors import GenerateError
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.thinking import ThinkingPlan
from mycomodel.protocols.encoding.turns import Conversation
from mycomodel.tools import ProviderTool, Tool
from mycomodel_wire import ollama as wire

RESERVED_FIELDS = frozenset({"model", "messages", "tools", "truncate", "shift"})


def build_request(options: ResolvedOptions, conversation: Conversation) -> wire.Request:
    for name in options.extra_body:
        if name.casefold() in RESERVED_FIELDS:  # The server reads names in any case.
            raise GenerateError(f"extra_body: it may not replace {name.casefold()}")
    prompt = options.system_prompt
    system = [wire.Message(role="system", content=prompt)] if prompt else []
    return wire.Request(
        model=options.spec.api_id,
        # By default the server makes room in a full window by dropping the oldest tokens.
        truncate=False,
        shift=False,
        stream=True,
        format=UNSET if options.output_schema is None else options.output_schema,
        think=_think(options.thinking),
        logprobs=options.logprobs is not UNSET or UNSET,
        top_logprobs=options.logprobs or UNSET,
        options=wire.ModelOptions(
            num_ctx=options.spec.context_window_tokens or UNSET,
            num_predict=options.max_output_tokens,
            temperature=options.temperature,
            top_p=options.top_p,
            stop=options.stop_sequences,
            seed=options.seed,
        ),
        tools=[_tool(tool) for tool in options.tools] or UNSET,
        messages=[*system, *conversation.earlier, *conversation.recent],
    )


def _tool(tool: Tool) -> wire.Tool:
    if isinstance(tool, ProviderTool):
        return tool.definition
    function = wire.Function(
        name=tool.name, description=tool.description, parameters=tool.input_schema
    )
    return wire.FunctionTool(type="function", function=function)


def _think(plan: ThinkingPlan) -> bool | str | UnsetType:
    """Every model takes `False`. One that cannot stop thinking is given its lowest level."""
    if plan.level and plan.level is not Effort.OFF and not plan.off_switch:
        return plan.level.value
    return False if plan.declined else UNSET
