"""Turns as Gemini contents."""

from collections.abc import Sequence

from msgspec import UNSET, Raw

from mycomodel.content import Image, source_of
from mycomodel.messages import Piece
from mycomodel.protocols.encoding.attachments import Prepared
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.turns import (
    EMPTY,
    AssistantTurn,
    Conversation,
    Spelling,
    Turn,
    UserTurn,
    WireCall,
    WireResult,
    piece_text,
)
from mycomodel.protocols.gemini.media import (
    blob,
    fits_in_result,
    part_of,
    takes_document,
    takes_image,
)
from mycomodel.providers.gemini import GeminiModel, gemini_model
from mycomodel.providers.table import GEMINI_STAND_IN
from mycomodel_wire import gemini as wire


def model_of(options: ResolvedOptions) -> GeminiModel:
    return gemini_model(options.spec.base_model or options.spec.api_id)


def contents_of(conversation: Conversation) -> list[wire.Content]:
    contents = conversation.earlier + conversation.recent
    # A call must follow a user turn, and a trimmed history may have lost that.
    if not conversation.turns or type(conversation.turns[0]) is AssistantTurn:
        contents.insert(0, wire.Content(role="user", parts=[wire.Text(text=EMPTY)]))
    return contents


def continuation_token(conversation: Conversation) -> str | None:
    """The token of the paused turn that ends the history, if one does."""
    last = conversation.turns[-1]
    if conversation.continues and isinstance(last, AssistantTurn) and last.layout:
        return last.layout[-1].state.get("continuation")
    return None


def spell_turns(turns: Sequence[Turn], options: ResolvedOptions) -> list[wire.Content]:
    """Paused turns at the end are left out: the request that began them is repeated."""
    model = model_of(options)
    contents: list[wire.Content] = []
    said: list[wire.Part] | None = None  # By the model, since the last user turn.
    for turn in turns:
        if type(turn) is AssistantTurn:
            said = said or []
            said += _plain(turn, model) if turn.layout is None else _replayed(turn, model)
        elif type(turn) is UserTurn:
            content = turn.content
            if said is not None:
                contents.append(_model_content(said))
                if turn.results:
                    results, attached = _results(turn.results, said, model)
                    # Vertex refuses anything else in the turn that holds results.
                    contents.append(wire.Content(role="user", parts=results))
                    content = attached + content
                said = None
            if content:
                contents.append(wire.Content(role="user", parts=[*map(part_of, content)]))
    return contents


SPELLING = Spelling(
    spell=spell_turns,
    takes_document=takes_document,
    takes_image=takes_image,
    result_holds_media=lambda *_: True,  # That depends on the media, so `_results` decides.
    replays_media=True,
    signs_prefix=lambda options: not model_of(options).is_before(4),  # For a continuation token.
)


def _model_content(parts: list[wire.Part]) -> wire.Content:
    return wire.Content(role="model", parts=parts or [wire.Text(text=EMPTY)])


def _results(
    results: Sequence[WireResult], said: list[wire.Part], model: GeminiModel
) -> tuple[list[wire.Part], list[Prepared]]:
    """The results as parts, and the media that they cannot hold."""
    calls = [part.functionCall for part in said if type(part) is wire.Call]
    parts: list[wire.Part] = []
    attached: list[Prepared] = []
    for number, (call, result) in enumerate(zip(calls, results, strict=True), 1):
        texts, held, moved = [], [], []
        for block in result.content:
            if isinstance(block, str):
                texts.append(block)
            elif model.is_from(3) and fits_in_result(block):
                held.append(wire.ResultMedia(inlineData=blob(block.source)))
            else:
                moved.append(block)
        if moved:
            attached += [f"Attached to result {number}, of {call.name}:", *moved]
        text = "\n\n".join(texts)
        response = {"error": text or "Error"} if result.is_error else {"output": text}
        spelled = wire.FunctionResponse(
            id=call.id, name=call.name, response=response, parts=held or UNSET
        )
        parts.append(wire.Result(functionResponse=spelled))
    return parts, attached


def _plain(turn: AssistantTurn, model: GeminiModel) -> list[wire.Part]:
    sends_ids = model.is_from(3)
    calls = [_call(call, call.id if sends_ids else None) for call in turn.calls]
    if calls and not model.is_before(2, 5):
        calls[0].thoughtSignature = GEMINI_STAND_IN
    return [wire.Text(text=turn.text), *calls] if turn.text else [*calls]


def _replayed(turn: AssistantTurn, model: GeminiModel) -> list[wire.Part]:
    parts = [part for piece in turn.layout or () if (part := _piece(piece, turn))]
    if turn.calls and not model.is_before(3):
        first = next(part for part in parts if type(part) is wire.Call)
        first.thoughtSignature = first.thoughtSignature or GEMINI_STAND_IN
    return parts


def _call(call: WireCall, id: str | None, signature: str | None = None) -> wire.Call:
    spelled = wire.FunctionCall(id=id or UNSET, name=call.name, args=Raw(call.input))
    return wire.Call(functionCall=spelled, thoughtSignature=signature or UNSET)


def _piece(piece: Piece, turn: AssistantTurn) -> wire.Part | None:
    state = piece.state
    signature = state.get("signature", UNSET)
    if piece.kind == "call":
        return _call(turn.calls[piece.refs[0]], state.get("id"), signature)
    if "part" in state:
        return dict(state["part"])
    if piece.refs and isinstance(image := turn.message.content[piece.refs[0]], Image):
        return wire.Inline(inlineData=blob(source_of(image)), thoughtSignature=signature)
    text = piece_text(turn.message, piece)[state.get("start") : state.get("end")]
    if not text and not signature:
        return None
    return wire.Text(
        text=text, thought=piece.kind == "reasoning" or UNSET, thoughtSignature=signature
    )
