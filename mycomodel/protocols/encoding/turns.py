"""The walk over a history that all three protocols share.

It pairs results with calls, mints ids, decides which turns are replayed, and fills the gaps that
providers refuse. A protocol's subclass only says how each kind of turn is spelled.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from mycomodel._util import json_text
from mycomodel._util.media import Source
from mycomodel.config import ThinkingMode
from mycomodel.content import Content, Text, Thinking
from mycomodel.history.validation import CONTINUE, check_order, encode_input
from mycomodel.messages import (
    AssistantMessage,
    Message,
    Piece,
    Replay,
    ToolResults,
    ToolUse,
    UserMessage,
)
from mycomodel.protocols.encoding.attachments import Admitted, admit, log
from mycomodel.protocols.encoding.options import Call, wire_name
from mycomodel.protocols.replay import DIGEST_LENGTH, Run, digest, find_run, turn_digest

if TYPE_CHECKING:
    from _hashlib import HASH

EMPTY = "(no content)"
"""Stands for a message with nothing in it. Dropping the message would merge its neighbours."""

WireCall = tuple[str, str, bytes]
"""A call's id, its name and the JSON of its input."""

WireResult = tuple[str, list[Admitted], bool]
"""The id of the call that a result answers, its content, and whether it is an error."""

_wire_name = lru_cache(maxsize=1024)(wire_name)


class Transcript(ABC):
    """A history in a protocol's terms: `items`, for the request's list of messages."""

    def __init__(self, call: Call, history: Sequence[Message]) -> None:
        check_order(history)
        self.call = call
        self.items: list[Any] = []
        self.continues: str | None = None
        """Set if the history ends in an unfinished run of turns, which the reply continues."""
        self.same_prefix = True
        """Whether the turn being replayed follows what it followed when it was made."""
        self._said: list[Admitted] = []  # The user's next turn so far.
        self._ids: set[str] = set()
        self._replays_left = 0
        self._prefix_end = 0
        self._hashed = 0
        self._write(history)

    @abstractmethod
    def takes_document(self, source: Source) -> bool: ...

    @abstractmethod
    def write_user(self, blocks: list[Admitted]) -> None:
        """A user turn. It is not empty, and no text in it is blank."""

    @abstractmethod
    def write_results(self, results: list[WireResult]) -> list[Admitted]:
        """The results of one turn. Returns what they cannot hold, for the user turn after."""

    @abstractmethod
    def write_plain(self, turn: AssistantMessage, text: str, calls: list[WireCall]) -> None:
        """An assistant turn with no provider state. It has calls, or text that is not blank."""

    @abstractmethod
    def write_replayed(
        self, turn: AssistantMessage, layout: Sequence[Piece], calls: list[WireCall]
    ) -> None:
        """An assistant turn as the provider gave it."""

    def seal(
        self, content: list[Content], calls: list[ToolUse], layout: list[Piece], bound: bool
    ) -> Replay:
        """The record of the reply to this request. `bound` ties it to what was sent."""
        return Replay(
            self.call.origin,
            turn_digest(content, calls, layout),
            tuple(layout),
            self._prefix_digest() if bound else None,
            self.continues,
        )

    def _write(self, history: Sequence[Message]) -> None:
        call, takes_document, last = self.call, self.takes_document, len(history) - 1
        calls: list[WireCall] = []
        previous: type[Message] | None = None
        for index, message in enumerate(history):
            if type(message) is AssistantMessage:
                self._end_user_turn(previous)
                calls = self._write_assistant(history, index, message)
            elif type(message) is UserMessage:
                for block in admit(message.content, index, call, takes_document, index == last):
                    if not is_blank(block):
                        self._said.append(block)
            elif type(message) is ToolResults:
                results = []
                for position, result in enumerate(message.tool_use_results):
                    content = admit(result.content, index, call, takes_document)
                    results.append((calls[position][0], content, result.is_error))
                self._said += self.write_results(results)
            previous = type(message)
        self._end_user_turn(previous)

    def _end_user_turn(self, previous: type[Message] | None) -> None:
        within_run = self._replays_left or self.continues
        if previous is AssistantMessage:
            if within_run:
                return  # A pause is continued with nothing in between.
            self._said.append(CONTINUE)
        if self._said:
            self.write_user(self._said)
            self._said = []
        elif previous is UserMessage or (previous is None and self.call.dialect.alternates):
            self.write_user([EMPTY])
        if not within_run:
            self._prefix_end = len(self.items)

    def _write_assistant(
        self, history: Sequence[Message], index: int, turn: AssistantMessage
    ) -> list[WireCall]:
        if turn.replay and not self._replays_left:
            self._start_run(history, index)
        layout = turn.replay.layout if turn.replay and self._replays_left else None
        calls = self._wire_calls(turn, index, layout) if turn.tool_uses else []
        text = []
        for block in turn.content:
            if isinstance(block, Text):
                text.append(block.text)
            elif not isinstance(block, Thinking):
                # No protocol takes media from the assistant, so the user shows it back.
                self._said.append("You produced this:")
                self._said += admit([block], index, self.call, self.takes_document)
        if layout is not None:
            self._replays_left -= 1
            self.write_replayed(turn, layout, calls)
        elif (answer := "".join(text)) and not answer.isspace():
            self.write_plain(turn, answer, calls)
        else:
            self.write_plain(turn, "" if calls else EMPTY, calls)
        return calls

    def _start_run(self, history: Sequence[Message], index: int) -> None:
        run = find_run(history, index, self.call.origin)
        if objection := run if isinstance(run, str) else self._accept(run):
            key = self.call.spec.key
            log.info("%s: message %d goes without its replay: %s", key, index, objection)

    def _accept(self, run: Run) -> str | None:
        """Begin to replay a run that is whole, or say why it cannot stand at this place."""
        self.same_prefix = True
        kept: list[str] = []
        for replay in run.replays:
            if replay.prefix and replay.prefix != self._prefix_digest():
                self.same_prefix = False
            kept += [p.id for p in replay.layout if p.id and p.kind != "server_result"]
        if not self.same_prefix and self.call.spec.thinking is not ThinkingMode.BUDGET:
            return "the system prompt, the tools or an earlier message has changed"
        if len(set(kept)) != len(kept) or not self._ids.isdisjoint(kept):
            return "an id that it depends on is already in use"
        self._ids.update(kept)
        self._replays_left, self.continues = len(run.replays), run.link
        return None

    def _wire_calls(
        self, turn: AssistantMessage, index: int, layout: Sequence[Piece] | None
    ) -> list[WireCall]:
        kept = layout and {p.refs[0]: p.id for p in layout if p.kind == "call"}
        calls = []
        for position, use in enumerate(turn.tool_uses):
            name = _wire_name(use.name, self.call.spec.protocol)
            id = (kept and kept[position]) or self._mint_id(name)
            calls.append((id, name, encode_input(use, index)))
        return calls

    def _mint_id(self, name: str) -> str:
        """An id that depends only on what stands before it, so it never changes."""
        serial = len(self._ids)
        while (id := self.call.dialect.call_id.format(serial=serial, name=name)) in self._ids:
            serial += 1
        self._ids.add(id)
        return id

    @cached_property
    def _hash(self) -> "HASH":
        return sha256(digest(self.call.system_prompt, self.call.tools).encode())

    def _prefix_digest(self) -> str:
        """A digest of all that is sent before the current run. Each item is hashed once."""
        self._hash.update(json_text.encode_lines(self.items[self._hashed : self._prefix_end]))
        self._hashed = self._prefix_end
        return self._hash.hexdigest()[:DIGEST_LENGTH]


def is_blank(block: Admitted) -> bool:
    return isinstance(block, str) and (not block or block.isspace())


def text_at(turn: AssistantMessage, refs: Sequence[int]) -> str:
    """The text of the content blocks that a piece points to."""
    blocks = [turn.content[ref] for ref in refs]
    return "".join([block.text for block in blocks if isinstance(block, Text | Thinking)])


def flagged(blocks: list[Admitted], is_error: bool) -> list[Admitted]:
    """A result's content, for the protocols that have no error flag."""
    if not is_error:
        return blocks
    if blocks and isinstance(blocks[0], str):
        return ["Error: " + blocks[0], *blocks[1:]]
    return ["Error", *blocks]


def moved(id: str, media: Sequence[Admitted]) -> list[Admitted]:
    """Media that a result cannot hold, labelled for the user turn after it."""
    return [f"Attached to the result of call {id}:", *media]
