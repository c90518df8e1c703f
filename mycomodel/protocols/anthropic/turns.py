"""Turns as Anthropic messages."""

from collections.abc import Sequence
from itertools import filterfalse

from msgspec import UNSET, Raw

from mycomodel._util.media import PDF
from mycomodel.messages import Piece, TurnEndReason
from mycomodel.protocols.encoding.attachments import Prepared, is_blank
from mycomodel.protocols.encoding.images import server_takes_image
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.turns import (
    AssistantTurn,
    Spelling,
    Turn,
    UserTurn,
    WireResult,
    piece_text,
)
from mycomodel_wire import anthropic as wire


def spell_turns(turns: Sequence[Turn], _: ResolvedOptions) -> list[wire.Message]:
    messages: list[wire.Message] = []
    paused: list[wire.AssistantBlock] | None = None
    for turn in turns:
        if type(turn) is UserTurn:
            content: list[wire.UserBlock] = [
                *map(_result, turn.results),
                *map(_block, turn.content),
            ]
            messages.append(wire.UserMessage(content=content))
            paused = None
        elif type(turn) is AssistantTurn:
            blocks = _plain(turn) if turn.layout is None else _replayed(turn, turn.layout)
            if paused is None:
                messages.append(wire.AssistantMessage(content=blocks))
                paused = blocks
            else:
                paused += blocks
    return messages


SPELLING = Spelling(
    spell=spell_turns,
    takes_document=lambda source, _: source.media_type == PDF,
    takes_image=server_takes_image,
    result_holds_media=lambda is_error, _: not is_error,
    signs_prefix=lambda _: True,
)


def _result(result: WireResult) -> wire.ToolResult:
    blocks = result.content
    spelled = wire.ToolResult(tool_use_id=result.call.id)
    if result.is_error:  # An error must have text, and nothing else.
        blocks = [b for b in blocks if isinstance(b, str) and not is_blank(b)] or ["Error"]
        spelled.is_error = True
    if len(blocks) == 1 and isinstance(text := blocks[0], str):
        spelled.content = UNSET if is_blank(text) else text
    else:
        spelled.content = list(map(_block, filterfalse(is_blank, blocks))) or UNSET
    return spelled


def _block(block: Prepared) -> wire.ResultBlock:
    if isinstance(block, str):
        return wire.Text(text=block)
    source: wire.Source = (
        wire.UrlSource(url=block.source.url)
        if block.source.url
        else wire.Base64Source(media_type=block.source.media_type, data=block.source.base64)
    )
    if block.is_image:
        return wire.Image(source=source)
    return wire.Document(source=source, title=block.name or UNSET)


def _plain(turn: AssistantTurn) -> list[wire.AssistantBlock]:
    content: list[wire.AssistantBlock] = [wire.Text(text=turn.text)] if turn.text else []
    for call in turn.calls:
        content.append(wire.ToolUse(id=call.id, name=call.name, input=Raw(call.input)))
    return content


def _replayed(turn: AssistantTurn, layout: Sequence[Piece]) -> list[wire.AssistantBlock]:
    content = [_piece(piece, turn) for piece in layout]
    last = content[-1] if content else None
    if turn.message.turn_end_reason is TurnEndReason.PAUSED and isinstance(last, wire.Text):
        last.text = last.text.rstrip()  # A request may not end in the assistant's whitespace.
    return content


def _piece(piece: Piece, turn: AssistantTurn) -> wire.AssistantBlock:
    state = piece.state
    match piece.kind:
        case "text":
            citations = state.get("citations", UNSET) if turn.same_prefix else UNSET
            return wire.Text(text=piece_text(turn.message, piece), citations=citations)
        case "call":
            call = turn.calls[piece.refs[0]]
            return wire.ToolUse(
                id=call.id, name=call.name, input=Raw(call.input), caller=state.get("caller", UNSET)
            )
        case "reasoning" if "data" in state:
            return wire.RedactedThinking(data=state["data"])
        case "reasoning":
            thought = piece_text(turn.message, piece)
            return wire.Thinking(thinking=thought, signature=state["signature"])
    return state
