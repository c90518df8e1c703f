"""Turns as Converse messages."""

from collections.abc import Iterator, Sequence

from msgspec import UNSET, Raw

from mycomodel.messages import AssistantMessage, Piece
from mycomodel.protocols.converse.media import (
    kind_of,
    spell_block,
    spell_result_block,
    takes_document,
    takes_image,
)
from mycomodel.protocols.converse.models import binds_thinking, family, takes_tool_blocks
from mycomodel.protocols.encoding.attachments import (
    Media,
    Prepared,
    is_blank,
    label_relocated_media,
    mark_as_error,
)
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.turns import (
    EMPTY,
    AssistantTurn,
    Spelling,
    Turn,
    UserTurn,
    WireCall,
    WireResult,
    piece_text,
)
from mycomodel.providers.converse import Family
from mycomodel_wire import converse as wire

# Bedrock merges neighbours of one role and refuses blank text, so this is the least that parts two.
_SEPARATOR = AssistantTurn(AssistantMessage("."), ".", ())
_BESIDE_A_DOCUMENT = "(attached)"


def arrange_turns(turns: Sequence[Turn], options: ResolvedOptions) -> Iterator[Turn]:
    """The turns with each block in a place where this model takes it."""
    model, has_tool_blocks = family(options), takes_tool_blocks(options)
    for turn in turns:
        if not has_tool_blocks:
            yield _with_tools_as_text(turn)
        elif type(turn) is UserTurn and turn.results:
            moved: list[Prepared] = []
            results = [_fit_result(result, model, moved) for result in turn.results]
            content = moved + turn.content
            if content and not _may_stand_beside_results(content, model):
                yield from (UserTurn(results, []), _SEPARATOR, UserTurn((), content))
            else:
                yield UserTurn(results, content)
        else:
            yield turn


def spell_turns(turns: Sequence[Turn], options: ResolvedOptions) -> list[wire.Message]:
    messages: list[wire.Message] = []
    for turn in arrange_turns(turns, options):
        if type(turn) is UserTurn:
            messages.append(wire.Message(role="user", content=_user_content(turn)))
        elif type(turn) is AssistantTurn:
            messages.append(wire.Message(role="assistant", content=_assistant_content(turn)))
    return messages


SPELLING = Spelling(
    spell=spell_turns,
    takes_image=takes_image,
    takes_document=takes_document,
    result_holds_media=lambda *_: True,  # It depends on the kind, so `arrange_turns` moves it.
    signs_prefix=binds_thinking,
)


def _fit_result(result: WireResult, model: Family, moved: list[Prepared]) -> WireResult:
    """A result that the model takes. The media that it cannot hold is added to `moved`."""
    held = () if result.is_error else model.media_in_results
    kept: list[Prepared] = []
    others: list[Prepared] = []
    for block in result.content:
        if not isinstance(block, str):
            (kept if kind_of(block) in held else others).append(block)
        elif not is_blank(block):
            kept.append(block)
    if others:
        moved += label_relocated_media(result.call.id, others)
        kept.append("(see the attachments after the results)")
    if result.is_error and not (kept and model.has_error_status):
        kept = mark_as_error(kept)
    return WireResult(result.call, kept or [EMPTY], result.is_error and model.has_error_status)


def _may_stand_beside_results(content: list[Prepared], model: Family) -> bool:
    if model.beside_results == "no documents":
        return not _has_document(content)
    return model.beside_results == "anything"


def _has_document(content: list[Prepared]) -> bool:
    return any(type(block) is Media and kind_of(block) == "document" for block in content)


def _with_tools_as_text(turn: Turn) -> Turn:
    if isinstance(turn, UserTurn):
        content: list[Prepared] = []
        for result in turn.results:
            blocks = [block for block in result.content if not is_blank(block)]
            content.append(f"Result of call {result.call.id}:")
            content += mark_as_error(blocks) if result.is_error else blocks or [EMPTY]
        return UserTurn((), content + turn.content)
    if all(piece.kind in ("text", "reasoning") for piece in turn.layout or ()) and not turn.calls:
        return turn
    calls = [f"Call {call.id}: {call.name}({call.input.decode()})" for call in turn.calls]
    return AssistantTurn(turn.message, "\n\n".join(filter(None, [turn.text, *calls])), ())


def _user_content(turn: UserTurn) -> list[wire.Content]:
    content: list[wire.Content] = [_result(result) for result in turn.results]
    content += map(spell_block, turn.content)
    if _has_document(turn.content) and not any(type(block) is str for block in turn.content):
        content.append(wire.Block(text=_BESIDE_A_DOCUMENT))
    return content


def _result(result: WireResult) -> wire.Block:
    return wire.Block(
        toolResult=wire.ToolResult(
            toolUseId=result.call.id,
            content=list(map(spell_result_block, result.content)),
            status="error" if result.is_error else UNSET,
        )
    )


def _assistant_content(turn: AssistantTurn) -> list[wire.Content]:
    if turn.layout:
        return [_piece(piece, turn) for piece in turn.layout]
    text = [wire.Block(text=turn.text)] if turn.text else []
    return [*text, *map(_call, turn.calls)]


def _call(call: WireCall) -> wire.Block:
    use = wire.ToolUse(toolUseId=call.id, name=call.name, input=Raw(call.input))
    return wire.Block(toolUse=use)


def _piece(piece: Piece, turn: AssistantTurn) -> wire.Content:
    state = piece.state
    match piece.kind:
        case "text":
            return wire.Block(text=piece_text(turn.message, piece))
        case "call":
            return _call(turn.calls[piece.refs[0]])
        case "reasoning" if "data" in state:
            return wire.Block(reasoningContent=wire.Reasoning(redactedContent=state["data"]))
        case "reasoning":
            thought = piece_text(turn.message, piece)
            signed = wire.ReasoningText(text=thought, signature=state["signature"])
            return wire.Block(reasoningContent=wire.Reasoning(reasoningText=signed))
    return state
