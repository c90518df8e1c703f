"""The settings of a Gemini request."""

from typing import Any

from msgspec import UNSET, UnsetType

from mycomodel.config import Effort
from mycomodel.errors import GenerateError
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.turns import Conversation
from mycomodel.protocols.gemini.routes import is_vertex
from mycomodel.protocols.gemini.schema import gemini_schema
from mycomodel.protocols.gemini.turns import contents_of, continuation_token, model_of
from mycomodel.tools import ProviderTool, ToolSpec
from mycomodel_wire import gemini as wire

_MOST_STOP_SEQUENCES = 5
_SEEDS = range(-(2**31), 2**31)
_OUTERMOST_LEVELS = {Effort.OFF: Effort.MINIMAL, Effort.MAX: Effort.XHIGH}
_BUDGETS = {
    Effort.OFF: 0,
    Effort.MINIMAL: 512,
    Effort.LOW: 2048,
    Effort.MEDIUM: 8192,
    Effort.HIGH: 24_576,
    Effort.XHIGH: 32_768,
    Effort.MAX: 32_768,
}


def build_request(options: ResolvedOptions, conversation: Conversation) -> wire.Request:
    request = wire.Request(
        contents=contents_of(conversation),
        continuationToken=continuation_token(conversation) or UNSET,
        generationConfig=_generation_config(options),
    )
    if options.system_prompt:
        request.systemInstruction = wire.Content(parts=[wire.Text(text=options.system_prompt)])
    if options.tools:
        request.tools, request.toolConfig = _tools(options)
    return request


def _tools(
    options: ResolvedOptions,
) -> tuple[list[wire.Tool] | UnsetType, wire.ToolConfig | UnsetType]:
    functions = [_function(tool) for tool in options.tools if isinstance(tool, ToolSpec)]
    tools: list[wire.Tool] = [t.definition for t in options.tools if isinstance(t, ProviderTool)]
    is_old, wants_json = model_of(options).is_before(3), options.output_schema is not None
    if options.tool_choice == "none":  # The mode governs functions only.
        tools = []
        functions = [] if is_old and wants_json else functions
    if not functions:
        if options.forces_a_call:
            raise GenerateError("tool_choice can force only a ToolSpec on Gemini; there is none")
        return tools or UNSET, UNSET
    if is_old and tools:
        raise GenerateError("before Gemini 3, a ProviderTool cannot be offered beside a ToolSpec")
    if is_old and wants_json and not options.forces_a_call:
        raise GenerateError(
            "before Gemini 3, output_schema cannot be used while tools may be called;"
            " ask for the answer with tool_choice='none'"
        )
    config = wire.ToolConfig(
        includeServerSideToolInvocations=True if tools and not is_vertex(options) else UNSET,
        functionCallingConfig=_calling_config(options),
    )
    tools.append(wire.Functions(functionDeclarations=functions))
    return tools, UNSET if config == wire.ToolConfig() else config


def _function(tool: ToolSpec) -> wire.Function:
    return wire.Function(
        name=tool.name, description=tool.description, parametersJsonSchema=tool.input_schema
    )


def _calling_config(options: ResolvedOptions) -> wire.CallingConfig | UnsetType:
    choice = options.tool_choice
    if isinstance(choice, ToolSpec):
        return wire.CallingConfig(mode="ANY", allowedFunctionNames=[choice.name])
    if choice == "required":
        return wire.CallingConfig(mode="ANY")
    return wire.CallingConfig(mode="NONE") if choice == "none" else UNSET


def _generation_config(options: ResolvedOptions) -> wire.GenerationConfig | UnsetType:
    if len(options.stop_sequences or ()) > _MOST_STOP_SEQUENCES:
        raise GenerateError(f"stop_sequences: Gemini takes at most {_MOST_STOP_SEQUENCES}")
    if options.seed and int(options.seed) not in _SEEDS:
        raise GenerateError("seed: on Gemini it must fit a signed 32-bit integer")
    config = wire.GenerationConfig(
        maxOutputTokens=options.max_output_tokens,
        temperature=options.temperature,
        topP=options.top_p,
        stopSequences=options.stop_sequences,
        seed=options.seed,
        responseLogprobs=options.logprobs is not UNSET or UNSET,
        logprobs=options.logprobs or UNSET,
        thinkingConfig=_thinking(options),
    )
    # A forced call leaves no answer to hold to the schema, and Gemini refuses the two together.
    if options.output_schema is not None and not options.forces_a_call:
        config.responseMimeType = "application/json"
        config.responseJsonSchema = options.adapted_schema(gemini_schema)
    return UNSET if config == wire.GenerationConfig() else config


def _thinking(options: ResolvedOptions) -> wire.ThinkingConfig | UnsetType:
    plan, model = options.thinking, model_of(options)
    if plan.off_switch and not model.is_from(3):
        return wire.ThinkingConfig(thinkingBudget=0)
    config = wire.ThinkingConfig(includeThoughts=not plan.declined or UNSET)
    if not plan.level:
        return config if model.thinks_unasked and not plan.declined else UNSET
    if model.budgets:
        config.thinkingBudget = _budget(options, model.budgets)
    elif model.can_think:
        level: Any = _OUTERMOST_LEVELS.get(plan.level, plan.level).name
        config.thinkingLevel = level
    elif plan.declined:
        return UNSET
    else:
        raise GenerateError("this model does not think, so it takes no effort")
    return config


def _budget(options: ResolvedOptions, allowed: range) -> int:
    budget = min(_BUDGETS[options.effort or Effort.MEDIUM], allowed[-1])
    if limit := options.output_limit:
        budget = min(budget, limit * 3 // 4)  # Thinking counts against the limit.
    return max(budget, allowed[0])
