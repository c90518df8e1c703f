"""The settings of a Converse request."""

from collections.abc import Sequence

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from mycomodel._util import json_text
from mycomodel.errors import GenerateError
from mycomodel.history.validation import CONTINUE
from mycomodel.protocols.converse.caching import add_cache_points
from mycomodel.protocols.converse.media import fit_media
from mycomodel.protocols.converse.models import family
from mycomodel.protocols.converse.thinking import thinking_settings
from mycomodel.protocols.converse.tools import stub_needed_from, tool_config
from mycomodel.protocols.converse.turns import spell_turns
from mycomodel.protocols.encoding.options import OUTPUT_NAME, ResolvedOptions
from mycomodel.protocols.encoding.turns import AssistantTurn, Conversation, Turn, UserTurn
from mycomodel_wire import converse as wire


def build_request(options: ResolvedOptions, conversation: Conversation) -> wire.Request:
    model = family(options)
    stub_from = stub_needed_from(conversation.turns, options)
    turns, settled_from = fit_media(conversation.turns, options)
    # The stub and the notes for media change what earlier signatures covered, unseen by the plan.
    if (changed := max(settled_from, stub_from or 0)) and model.checks_prefix:
        turns = _without_thinking_before(changed, turns)
    system = options.system_prompt
    if system and not model.takes_system_prompt:
        turns, system = _opened_with(system, turns), ""
    if turns is conversation.turns:
        messages = conversation.earlier + conversation.recent
    else:
        messages = spell_turns(turns, options)
    if type(turns[-1]) is AssistantTurn:  # Converse has no pause to go on from.
        messages.append(wire.Message(role="user", content=[wire.Block(text=CONTINUE)]))

    model_fields, max_tokens = thinking_settings(options, turns)
    if model.is_claude and (stub_from or options.tool_choice == "none"):
        model_fields["tool_choice"] = {"type": "none"}
    request = wire.Request(
        messages=messages,
        system=[wire.SystemBlock(text=system)] if system else UNSET,
        toolConfig=tool_config(options, needs_stub=bool(stub_from)),
        inferenceConfig=_inference_config(options, max_tokens),
        additionalModelRequestFields=model_fields or UNSET,
        outputConfig=_output_config(options),
    )
    add_cache_points(request, options)
    return request


def _opened_with(text: str, turns: Sequence[Turn]) -> list[Turn]:
    first, *rest = turns
    if isinstance(first, UserTurn):
        return [UserTurn((), [text, *first.content]), *rest]
    return [UserTurn((), [text]), *turns]


def _without_thinking_before(end: int, turns: Sequence[Turn]) -> Sequence[Turn]:
    """Claude allows thinking to be left out from the start of a history."""
    kept, has_changed = list(turns), False
    for place, turn in enumerate(turns[:end]):
        if not isinstance(turn, UserTurn) and turn.layout:
            layout = [piece for piece in turn.layout if piece.kind != "reasoning"]
            kept[place], has_changed = replace(turn, layout=layout), True
    return kept if has_changed else turns


def _inference_config(
    options: ResolvedOptions, max_tokens: int | UnsetType
) -> wire.InferenceConfig:
    for name, value in (("temperature", options.temperature), ("top_p", options.top_p)):
        if value is not UNSET and not 0 <= value <= 1:
            raise GenerateError(f"{name} must be from 0 to 1 over {options.spec.protocol}")
    if not all(map(str.strip, options.stop_sequences or ())):
        raise GenerateError("stop_sequences holds an empty or blank string, which Bedrock refuses")
    return wire.InferenceConfig(
        maxTokens=max_tokens,
        temperature=options.temperature,
        topP=options.top_p,
        stopSequences=options.stop_sequences,
    )


def _output_config(options: ResolvedOptions) -> wire.OutputConfig | UnsetType:
    if options.output_schema is None:
        return UNSET
    from mycomodel.protocols.encoding.schemas import anthropic_schema  # Slow to load.

    schema = options.adapted_schema(anthropic_schema)  # Bedrock has much the same limits.
    named = wire.JsonSchema(name=OUTPUT_NAME, schema=json_text.encode(schema).decode())
    return wire.OutputConfig(textFormat=wire.TextFormat(structure=wire.Structure(jsonSchema=named)))
