"""What makes a history valid."""

from collections.abc import Iterable, Iterator, Sequence

from mycomodel._util import json_text
from mycomodel._util.media import Source
from mycomodel.content import Content, Document, Image, source_of
from mycomodel.errors import HistoryError
from mycomodel.messages import (
    AssistantMessage,
    Message,
    ToolResults,
    ToolUse,
    TurnEndReason,
    UserMessage,
)

CONTINUE = "Continue."
"""What the user is taken to say after an assistant turn that nothing follows."""

RESUMABLE = (TurnEndReason.MAX_TOKENS, TurnEndReason.PAUSED)


def validate(history: Sequence[Message]) -> None:
    """Raise `HistoryError`, naming the message at fault, unless the history can be sent.

    Each call needs one result, in the very next message. The last message may be the
    assistant's only if it was cut by the token limit or paused. Tool inputs must be JSON, and
    the sources of images and documents well formed, also where a request would have a note
    stand in for them.
    """
    check_order(history)
    for index, message in enumerate(history):
        if isinstance(message, AssistantMessage):
            for call in message.tool_uses:
                encode_input(call, index)
        for block in blocks_of(message):
            if isinstance(block, Image | Document):
                checked_source(block, index)


def check_order(history: Sequence[Message]) -> None:
    """The rules of `validate` that concern the order of messages."""
    if isinstance(history, str) or not hasattr(history, "__getitem__"):
        given = type(history).__name__
        raise HistoryError(
            f"a history is a list of messages, as [UserMessage(text)]; not a {given}"
        )
    if not history:
        raise HistoryError("the history is empty")
    calls = 0
    for index, message in enumerate(history):
        if type(message) is AssistantMessage and not calls:
            calls = len(message.tool_uses)
        elif type(message) is ToolResults:
            if not calls:
                raise fault_at(index, "holds tool results, but the message before has no calls")
            if (results := len(message.tool_use_results)) != calls:
                raise fault_at(index, f"holds {results} tool result(s) for {calls} call(s)")
            calls = 0
        elif type(message) is not UserMessage and type(message) is not AssistantMessage:
            raise not_a_message(index, message)
        elif calls:
            raise unanswered(index - 1, calls)
    last = history[-1]
    if calls:
        raise unanswered(len(history) - 1, calls)
    if isinstance(last, AssistantMessage) and last.turn_end_reason not in RESUMABLE:
        raise fault_at(len(history) - 1, "is a finished assistant turn; add a user message")


def encode_input(call: ToolUse, index: int) -> bytes:
    """The JSON of a call in message `index`."""
    try:
        return json_text.encode_checked(call.input)
    except ValueError as error:
        raise input_fault(call, index, error) from None


def checked_source(block: Image | Document, index: int) -> Source:
    """The source of a block in message `index`."""
    try:
        return source_of(block)
    except ValueError as error:
        raise fault_at(index, f"holds a bad {type(block).__name__}: {error}") from None


def blocks_of(message: Message) -> Iterable[Content]:
    if isinstance(message, ToolResults):
        return (block for result in message.tool_use_results for block in result.content)
    return message.content


def fault_at(index: int, fault: str) -> HistoryError:
    return HistoryError(f"message {index} {fault}", message_index=index)


def input_fault(call: ToolUse, index: int, error: ValueError) -> HistoryError:
    return fault_at(index, f"calls {call.name!r} with an input that is not JSON: {error}")


def each_message(history: Iterable[Message]) -> Iterator[tuple[int, Message]]:
    """Like `enumerate`, but raises at an item that is no message."""
    for index, message in enumerate(history):
        if not isinstance(message, Message):
            raise not_a_message(index, message)
        yield index, message


def not_a_message(index: int, value: object) -> HistoryError:
    hint = " (history.from_openai and from_anthropic take those)" if isinstance(value, dict) else ""
    return fault_at(index, f"is a {type(value).__name__}, not a Message{hint}")


def unanswered(index: int, calls: int) -> HistoryError:
    return fault_at(index, f"makes {calls} tool call(s), but no ToolResults follows it")
