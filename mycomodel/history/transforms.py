"""Changes that keep a history valid. Each returns a new list."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from mycomodel._util import json_text
from mycomodel.content import Content, Document, Image, Text, source_of
from mycomodel.history.validation import CONTINUE, RESUMABLE, each_message
from mycomodel.messages import (
    AssistantMessage,
    Message,
    ToolResult,
    ToolResults,
    ToolUse,
    UserMessage,
)

_SOURCE_SHOWN = 300  # Enough for a path. Damaged data may run to megabytes.
_NO_RESULT = ToolResult("The call was interrupted and has no result.", is_error=True)
_OMITTED = ToolResult("The result was too large and was left out.", is_error=True)


def repair(history: Iterable[Message]) -> list[Message]:
    """Make any list of messages valid, losing nothing. A valid history comes back equal.

    An unanswered call gets an error result, and a stray result becomes user text. A history
    that is empty or ends on a finished assistant turn gets the user message `Continue.`. What
    JSON cannot hold in a tool input, and a malformed image or document, become text.
    """
    repaired: list[Message] = []
    calls = 0
    for _, message in each_message(history):
        results = []
        if isinstance(message, ToolResults):
            results = [_with_sound_media(result) for result in message.tool_use_results]
        if calls:
            repaired.append(ToolResults(results[:calls] + [_NO_RESULT] * (calls - len(results))))
        if stray := results[calls:]:
            repaired.append(UserMessage([block for result in stray for block in _told(result)]))
        calls = 0
        if isinstance(message, AssistantMessage):
            calls = len(message.tool_uses)
            message = replace(message, tool_uses=tuple(map(with_sound_input, message.tool_uses)))
        if not isinstance(message, ToolResults):
            repaired.append(_with_sound_media(message))
    last = repaired[-1] if repaired else None
    if calls:
        repaired.append(ToolResults([_NO_RESULT] * calls))
    elif not last or (isinstance(last, AssistantMessage) and last.turn_end_reason not in RESUMABLE):
        repaired.append(UserMessage(CONTINUE))
    return repaired


def omit_last(history: Sequence[Message]) -> list[Message]:
    """Take back the last message, as `Recovery.OMIT_LAST_MESSAGE` asks.

    A user message or an unfinished assistant turn is removed, so the history may then be
    waiting for a new user message. Results become short errors, so that the calls stay answered.
    """
    if history and isinstance(last := history[-1], ToolResults):
        return [*history[:-1], ToolResults([_OMITTED] * len(last.tool_use_results))]
    return list(history[:-1])


def without_replay(history: Iterable[Message]) -> list[Message]:
    """Remove every `Replay`, so that no reasoning goes back to any provider.

    `Thinking` blocks stay for display; they are never sent by themselves.
    """
    return [
        replace(message, replay=None) if isinstance(message, AssistantMessage) else message
        for message in history
    ]


def _told(result: ToolResult) -> list[Content]:
    kind = "error" if result.is_error else "result"
    return [Text(f"A tool {kind} whose call is not shown:"), *result.content]


def _with_sound_media(owner: Any) -> Any:
    content = tuple(map(_sound_block, owner.content))
    return owner if content == owner.content else replace(owner, content=content)


def _sound_block(block: Content) -> Content:
    if isinstance(block, Image | Document):
        try:
            source_of(block)
        except ValueError:
            shown = block.source[:_SOURCE_SHOWN] + ("..." if block.source[_SOURCE_SHOWN:] else "")
            return Text(f"[Unreadable {type(block).__name__.lower()}: {shown}]")
    return block


def with_sound_input(call: ToolUse) -> ToolUse:
    try:
        json_text.encode_checked(call.input)
    except ValueError:
        return ToolUse(call.name, _as_json(call.input, set()))
    return call


def _as_json(value: Any, enclosing: set[int]) -> Any:
    if not isinstance(value, dict | list | tuple):
        try:
            json_text.check(value)
        except ValueError:
            return str(value)
        return value
    if id(value) in enclosing or len(enclosing) == json_text.MAX_DEPTH:
        return "[nested too deeply]"
    enclosing = enclosing | {id(value)}
    if isinstance(value, dict):
        return {str(key): _as_json(item, enclosing) for key, item in value.items()}
    return [_as_json(item, enclosing) for item in value]
