"""Turns as Ollama messages."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import UNSET, Raw

from mycomodel.protocols.encoding.attachments import (
    Media,
    Prepared,
    join_text,
    mark_as_error,
)
from mycomodel.protocols.encoding.images import server_takes_image
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.turns import (
    AssistantTurn,
    Conversation,
    Spelling,
    Turn,
    UserTurn,
    WireCall,
    WireResult,
    piece_text,
)
from mycomodel_wire import ollama as wire


def spell_turns(turns: Sequence[Turn], _: ResolvedOptions) -> list[wire.Message]:
    messages: list[wire.Message] = []
    for turn in turns:
        if isinstance(turn, UserTurn):
            messages += map(_result, turn.results)
            if turn.content:
                messages += [_message("user", blocks) for blocks in _in_order(turn.content)]
        else:
            messages.append(_assistant(turn))
    return messages


SPELLING = Spelling(
    spell=spell_turns,
    takes_document=lambda *_: False,
    takes_image=lambda source, options: not source.url and server_takes_image(source, options),
    result_holds_media=lambda *_: True,
)


def has_images(conversation: Conversation) -> bool:
    return any(
        Media in map(type, content)
        for turn in conversation.turns
        if isinstance(turn, UserTurn)
        for content in (turn.content, *(result.content for result in turn.results))
    )


def _in_order(content: list[Prepared]) -> list[list[Prepared]]:
    """The content of each message. A message shows all its images first, which would part images
    from the labels between them.
    """
    if len(content) < 3:
        return [content]
    messages: list[list[Prepared]] = [[]]
    for kind, run in groupby(content, type):
        if kind is Media:
            messages.append([])
        messages[-1] += run
    return list(filter(None, messages)) if len(messages) > 2 else [content]


def _message(role: str, blocks: list[Prepared]) -> wire.Message:
    if (text := join_text(blocks)) is not None:
        return wire.Message(role=role, content=text)
    return wire.Message(
        role=role,
        content="\n\n".join([block for block in blocks if isinstance(block, str)]),
        images=[block.source.base64 for block in blocks if isinstance(block, Media)],
    )


def _result(result: WireResult) -> wire.Message:
    message = _message("tool", mark_as_error(result.content) if result.is_error else result.content)
    message.tool_name, message.tool_call_id = result.call.name, result.call.id
    return message


def _assistant(turn: AssistantTurn) -> wire.Message:
    calls = list(map(_call, turn.calls)) or UNSET
    if turn.layout is None:
        return wire.Message(role="assistant", content=turn.text, tool_calls=calls)
    text, thinking = (
        "".join([piece_text(turn.message, piece) for piece in turn.layout if piece.kind == kind])
        for kind in ("text", "reasoning")
    )
    return wire.Message(
        role="assistant", content=text, thinking=thinking or UNSET, tool_calls=calls
    )


def _call(call: WireCall) -> wire.ToolCall:
    function = wire.CalledFunction(name=call.name, arguments=Raw(call.input))
    return wire.ToolCall(id=call.id, function=function)
