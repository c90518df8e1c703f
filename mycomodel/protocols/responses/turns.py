"""Turns as Responses items.

No item carries its id: OpenAI rejects an item with an id unless its reasoning item is sent too.
"""

from collections.abc import Sequence

from msgspec import UNSET

from mycomodel._util.media import is_recording
from mycomodel.content import Thinking
from mycomodel.messages import Piece
from mycomodel.protocols.encoding.attachments import Prepared, join_text, mark_as_error
from mycomodel.protocols.encoding.images import server_takes_image
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.turns import (
    AssistantTurn,
    Spelling,
    Turn,
    UserTurn,
    WireCall,
    WireResult,
    piece_text,
)
from mycomodel_wire import responses as wire


def spell_turns(turns: Sequence[Turn], options: ResolvedOptions) -> list[wire.InputItem]:
    items: list[wire.InputItem] = []
    for turn in turns:
        if isinstance(turn, UserTurn):
            for result in turn.results:
                items.append(_result(result))
            if turn.content:
                items.append(wire.Message(role="user", content=[*map(_part, turn.content)]))
        elif (layout := turn.layout) is None:
            if turn.text:
                items.append(wire.Message(role="assistant", content=turn.text))
            for call in turn.calls:
                items.append(_call(call))
        else:
            if options.dialect.calls_last:
                layout = sorted(layout, key=lambda piece: piece.kind == "call")
            items += [_piece(piece, turn) for piece in layout]
    return items


SPELLING = Spelling(
    spell=spell_turns,
    takes_document=lambda source, _: not is_recording(source.media_type),
    takes_image=server_takes_image,
    result_holds_media=lambda *_: True,
    signs_prefix=lambda options: options.dialect.signs_thinking,  # Claude, behind a gateway.
)


def _result(result: WireResult) -> wire.FunctionCallOutput:
    blocks = mark_as_error(result.content) if result.is_error else result.content
    text = join_text(blocks)
    output = [_part(block) for block in blocks if block] if text is None else text
    return wire.FunctionCallOutput(call_id=result.call.id, output=output)


def _part(block: Prepared) -> wire.InputPart:
    if isinstance(block, str):
        return wire.InputText(text=block)
    if block.is_image:
        return wire.InputImage(image_url=block.source.as_url(), detail="auto")
    if block.source.url:
        return wire.InputFile(file_url=block.source.url)
    return wire.InputFile(filename=block.filename, file_data=block.source.as_url())


def _call(call: WireCall) -> wire.FunctionCall:
    return wire.FunctionCall(call_id=call.id, name=call.name, arguments=call.input.decode())


def _piece(piece: Piece, turn: AssistantTurn) -> wire.InputItem:
    state = piece.state
    if piece.kind == "server_result":
        return state
    if piece.kind == "text":
        text = piece_text(turn.message, piece)
        return wire.Message(role="assistant", content=text, phase=state.get("phase", UNSET))
    if piece.kind == "call":
        call = _call(turn.calls[piece.refs[0]])
        call.status = state.get("status", UNSET)
        call.namespace = state.get("namespace", UNSET)
        return call
    content = [wire.ReasoningText(text=text) for text in _thoughts(turn, state.get("content", ()))]
    return wire.Reasoning(
        summary=[wire.SummaryText(text=text) for text in _thoughts(turn, piece.refs)],
        content=content or UNSET,
        encrypted_content=state.get("encrypted_content", UNSET),
    )


def _thoughts(turn: AssistantTurn, refs: Sequence[int]) -> list[str]:
    blocks = (turn.message.content[ref] for ref in refs)
    return [block.text for block in blocks if isinstance(block, Thinking)]
