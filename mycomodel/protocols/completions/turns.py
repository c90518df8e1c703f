"""Turns as Chat messages."""

from collections.abc import Sequence

from msgspec import UNSET

from mycomodel._util.media import PDF, Source
from mycomodel.config import Dialect
from mycomodel.messages import Piece
from mycomodel.protocols.completions.reasoning import add_reasoning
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
from mycomodel_wire import completions as wire

_BRIDGE = "I have the results."
_RELOCATED = "[Attached in the next user message.]"


def spell_turns(turns: Sequence[Turn], options: ResolvedOptions) -> list[wire.Message]:
    dialect = options.dialect
    messages: list[wire.Message] = []
    for turn in turns:
        if isinstance(turn, UserTurn):
            for result in turn.results:
                messages.append(_result(result))
            if turn.content:
                if turn.results and dialect.alternates:
                    messages.append(_assistant(_BRIDGE, (), dialect))
                content = join_text(turn.content) or [_part(b, dialect) for b in turn.content]
                messages.append(wire.UserMessage(content=content))
        elif turn.layout is None:
            messages.append(_assistant(turn.text, turn.calls, dialect))
        else:
            messages.append(_replayed(turn, turn.layout, dialect))
    return messages


def _takes_document(source: Source, options: ResolvedOptions) -> bool:
    fetches = options.dialect.document_part == "document_url"
    return source.media_type == PDF and (fetches or not source.url)


SPELLING = Spelling(
    spell=spell_turns,
    takes_document=_takes_document,
    takes_image=server_takes_image,
    result_holds_media=lambda *_: False,
    signs_prefix=lambda _: True,  # Any name may stand for Claude behind a gateway.
    signed_form=lambda lines: lines.replace(b'],"content":null', b"]"),
)


def _result(result: WireResult) -> wire.ToolMessage:
    blocks = mark_as_error(result.content) if result.is_error else result.content
    if (text := join_text(blocks)) is None:
        text = "\n\n".join([block if isinstance(block, str) else _RELOCATED for block in blocks])
    return wire.ToolMessage(tool_call_id=result.call.id, content=text)


def _part(block: Prepared, dialect: Dialect) -> wire.UserPart:
    if isinstance(block, str):
        return wire.TextPart(text=block)
    if block.is_image or dialect.document_part == "image_url":
        return wire.ImagePart(image_url=wire.ImageUrl(url=block.source.as_url()))
    if dialect.document_part == "document_url":
        return wire.DocumentPart(document_url=block.source.as_url())
    return wire.FilePart(file=wire.File(filename=block.filename, file_data=block.source.as_url()))


def _assistant(text: str, calls: Sequence[WireCall], dialect: Dialect) -> wire.AssistantMessage:
    """A plain turn, with the stand-ins that the server needs in place of reasoning."""
    message = wire.AssistantMessage(content=text or UNSET)
    if calls:
        message.content = text or None  # Some servers need the key.
        message.tool_calls = []
        for call in calls:
            function = wire.CalledFunction(name=call.name, arguments=call.input.decode())
            message.tool_calls.append(wire.ToolCall(id=call.id, function=function))
        if dialect.signature_stand_in:
            signature = {"thought_signature": dialect.signature_stand_in}
            message.tool_calls[0].extra_content = {"google": signature}
    if dialect.reasoning_stand_in is not None:
        message.reasoning_content = dialect.reasoning_stand_in
    return message


def _replayed(
    turn: AssistantTurn, layout: Sequence[Piece], dialect: Dialect
) -> wire.AssistantMessage:
    text = "".join([piece_text(turn.message, piece) for piece in layout if piece.kind == "text"])
    message = _assistant(text, turn.calls, dialect)
    for piece in layout:
        if piece.kind == "reasoning":
            add_reasoning(message, piece.state, piece_text(turn.message, piece), text)
        elif piece.kind == "call" and piece.state and message.tool_calls:
            message.tool_calls[piece.refs[0]].extra_content = piece.state["extra_content"]
    return message
