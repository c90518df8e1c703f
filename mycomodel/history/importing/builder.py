"""What the importers share: turns are collected, and results find their calls by id."""

from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any

from msgspec import Struct

from mycomodel._util import json_text
from mycomodel.content import Content, Text
from mycomodel.errors import HistoryError
from mycomodel.history.validation import fault_at
from mycomodel.messages import (
    AssistantMessage,
    Message,
    ToolResult,
    ToolResults,
    ToolUse,
    UserMessage,
)

Entry = dict[str, Any]
"""A message, an item or a block, as plain JSON values."""

# Fields that say nothing to a model.
_MARKS = frozenset(
    {"role", "type", "id", "status", "phase", "index", "cache_control", "prefix", "partial"}
    | {"extra_content", "provider_specific_fields", "reasoning_opaque", "metadata", "parsed"}
    | {"model", "usage", "stop_reason", "stop_sequence", "timestamp", "created_at", "createdAt"}
)
# Where other libraries keep what a message says.
_OTHER_CONTENT = frozenset(
    {"text", "parts", "contents", "message", "value", "output", "result", "attachments", "files"}
    | {"toolCalls", "toolInvocations", "tool_call", "tool_uses"}
)


class ImportedHistory(Struct, frozen=True):
    """A conversation in neutral form. Like any history, it may need a new message to be valid.

    `notes` tells of each thing that has no neutral form, and of what was done with it. Marks that
    mean something only to their provider are not carried: ids, signatures, encrypted reasoning,
    phases, cache marks and image detail.
    """

    messages: list[Message]
    system_prompt: str = ""
    notes: tuple[str, ...] = ()


class _Call(Struct):
    id: object
    use: ToolUse
    index: int
    fault: str | None
    """What is wrong with its arguments."""
    result: ToolResult | None = None


class _Turn(Struct):
    content: list[Content] = []
    calls: list[_Call] = []


class Builder:
    """Collects one conversation. Its methods raise `ValueError` for what cannot be imported."""

    def __init__(self) -> None:
        self._system: list[str] = []
        self._steps: list[UserMessage | _Turn] = []
        self._open: _Turn | None = None
        self._waiting: dict[object, list[_Call]] = {}
        self._notes: list[str] = []
        self._index = 0

    def build(
        self, entries: Iterable[Any], read: Callable[["Builder", Entry], None]
    ) -> ImportedHistory:
        """Pass each entry to `read`. Raises `HistoryError`, with the index of the entry."""
        if isinstance(entries, str | bytes | Mapping) or hasattr(entries, "model_dump"):
            raise HistoryError(f"expected a list of messages, not a {type(entries).__name__}")
        for index, entry in enumerate(entries):
            self._index = index
            try:
                if not isinstance(fields := plain(entry), dict):
                    raise ValueError(f"it is a {type(entry).__name__}, not a dict")
                read(self, fields)
            except KeyError as error:
                raise fault_at(index, f"cannot be imported: it lacks {error}") from None
            except (ValueError, TypeError, AttributeError, RecursionError) as error:
                raise fault_at(index, f"cannot be imported: {error}") from None
        return ImportedHistory(self._messages(), "\n\n".join(self._system), tuple(self._notes))

    def system(self, content: Iterable[Content]) -> None:
        for block in content:
            if not isinstance(block, Text):
                raise ValueError(f"a system prompt is text, and cannot hold {type(block).__name__}")
            if block.text:
                self._system.append(block.text)
        if self._steps:
            self.note("a system message in mid-conversation was added to the system prompt")

    def user(self, content: Iterable[Content]) -> None:
        self.end_turn()
        self._steps.append(UserMessage(content))

    def assistant(self, content: Iterable[Content]) -> _Turn:
        """Add to the assistant's turn, starting one if none is open."""
        if self._open is None:
            self._open = _Turn()
            self._steps.append(self._open)
        self._open.content += content
        return self._open

    def end_turn(self) -> None:
        self._open = None

    def call(self, call_id: object, name: str, arguments: object, is_cut: bool = False) -> None:
        """`arguments` is an object or its JSON text. None at all mean `{}`, unless `is_cut`."""
        try:
            use, fault = ToolUse(name, _input_of(arguments, is_cut)), None
        except ValueError as error:
            text = arguments if isinstance(arguments, str) else str(arguments)
            use, fault = (
                ToolUse(name, {"raw_arguments": text}),
                f"the arguments of {name!r} {error}",
            )
            self.note(f"{fault}; they were put under the key 'raw_arguments'")
        call = _Call(call_id, use, self._index, fault)
        self.assistant(()).calls.append(call)
        # Some servers give every call one id, or reuse ids: the oldest that waits is answered.
        self._waiting.setdefault(call_id, []).append(call)

    def result(self, call_id: object, content: Iterable[Content], is_error: bool = False) -> None:
        if not (waiting := self._waiting.get(call_id)):
            raise ValueError(f"no call before it is waiting for a result with the id {call_id!r}")
        waiting.pop(0).result = ToolResult(content, is_error)
        self.end_turn()

    def stand_in(self, block: Entry) -> Text:
        """A block with no neutral form, as labelled text that a model can still read."""
        self.note(f"{block['type']} has no neutral form, and was kept as text")
        fields = {key: value for key, value in _legible(block).items() if key != "type"}
        return Text(f"[{block['type']}: {json_text.encode(fields).decode()}]")

    def check_fields(
        self, entry: Entry, known: Container[str], has_content: bool, is_empty: bool
    ) -> None:
        """Note each field that is not imported, and refuse one that may be the entry's content."""
        for field, value in entry.items():
            if not value or field in known or field in _MARKS:
                continue
            if is_empty or (field in _OTHER_CONTENT and not has_content):
                raise ValueError(f"it has no content, and its field {field!r} is unknown")
            self.note(f"the unknown field {field!r} was left out")

    def note(self, text: str) -> None:
        self._notes.append(f"message {self._index}: {text}")

    def _messages(self) -> list[Message]:
        messages: list[Message] = []
        for step in self._steps:
            if isinstance(step, UserMessage):
                messages.append(step)
                continue
            messages.append(AssistantMessage(step.content, [call.use for call in step.calls]))
            for call in step.calls:
                if call.fault and not call.result:  # Somebody might yet run it.
                    raise fault_at(call.index, f"cannot be imported: {call.fault}")
            results = [call.result for call in step.calls if call.result]
            # The list may end on calls that have yet to be run.
            if len(results) < len(step.calls) and (results or step is not self._steps[-1]):
                call = next(call for call in step.calls if not call.result)
                fault = f"calls {call.use.name!r} with the id {call.id!r}, which has no result"
                raise fault_at(call.index, fault)
            if results:
                messages.append(ToolResults(results))
        return messages


def plain(value: Any) -> Any:
    """A copy in dicts and lists. SDK objects may stand at any depth."""
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [plain(item) for item in value]
    return value


def parts_of(content: object) -> list[Entry]:
    """Content, which may be a string or missing, as a list of typed parts."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    if content is None:
        return []
    if isinstance(content, list) and all(isinstance(part, dict) for part in content):
        return content
    raise ValueError("its content is neither a string nor a list of parts")


def no_neutral_form(kind: object) -> ValueError:
    return ValueError(f"the type {kind!r} has no neutral form; remove it or rewrite it as text")


def _input_of(arguments: object, is_cut: bool) -> dict[str, Any]:
    try:
        if isinstance(arguments, str):
            arguments = json_text.decode(arguments) if arguments.strip() else None
        json_text.check(arguments)
    except ValueError as error:
        raise ValueError(f"are not JSON: {error}") from None
    if arguments is None and is_cut:
        raise ValueError("were cut off before they began")
    if not isinstance(arguments, dict | None):
        raise ValueError("are not a JSON object")
    return arguments or {}


def _legible(value: Any) -> Any:
    """Without unset fields and encrypted ones, which would cost tokens and say nothing."""
    if isinstance(value, list):
        return [_legible(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _legible(item)
        for key, item in value.items()
        if item is not None and key != "cache_control" and not key.startswith("encrypted_")
    }
