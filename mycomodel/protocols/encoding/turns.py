"""Plans a history as turns, for any protocol to spell.

The plan pairs results with calls, mints ids, decides which turns are replayed, and fills the gaps
that providers refuse. User and assistant turns alternate, except that a replayed pause is followed
directly by the turn that continues it.
"""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from mycomodel._util.media import Source
from mycomodel.config import ThinkingMode
from mycomodel.content import Text, Thinking
from mycomodel.history.validation import CONTINUE, check_order, encode_input
from mycomodel.messages import AssistantMessage, Message, Piece, ToolResults, UserMessage
from mycomodel.protocols.encoding.attachments import (
    Prepared,
    is_blank,
    is_common_image,
    label_relocated_media,
    prepare_content,
)
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.prefix import Prefix
from mycomodel.protocols.encoding.tools import wire_name
from mycomodel.protocols.replay import Run, find_run

log = logging.getLogger("mycomodel")

EMPTY = "(no content)"
"""Stands for a message with nothing in it. Dropping the message would merge its neighbours."""


class WireCall(Struct, gc=False):
    id: str
    name: str
    input: bytes
    """As JSON."""


class WireResult(Struct, gc=False):
    call: WireCall
    content: list[Prepared]
    is_error: bool


class UserTurn(Struct, gc=False):
    """All that stands between two assistant turns. It has results, content or both."""

    results: Sequence[WireResult]
    """One for each call of the turn before, in order."""
    content: list[Prepared]
    """No text in it is blank."""


class AssistantTurn(Struct, gc=False):
    message: AssistantMessage
    text: str
    """For a plain turn. It is not blank, or else it is empty and there are calls."""
    calls: Sequence[WireCall]
    layout: Sequence[Piece] | None = None
    """The turn as the provider gave it, if it is replayed."""
    same_prefix: bool = True
    """Whether a replayed turn follows what it followed when it was made."""


Turn = UserTurn | AssistantTurn


class Spelling(Struct, frozen=True, kw_only=True):
    """How a protocol writes turns."""

    spell: Callable[[Sequence[Turn], ResolvedOptions], list[Any]]
    """Turns as items of the request. It is given a history in stretches that end on a user turn."""
    takes_document: Callable[[Source, ResolvedOptions], bool]
    takes_image: Callable[[Source, ResolvedOptions], bool] = is_common_image
    result_holds_media: Callable[[bool, ResolvedOptions], bool]
    """Given `is_error`. If not, the plan repeats the media in the turn's `content`."""
    replays_media: bool = False
    """Whether a replayed turn holds its own images. If not, the user shows them back."""
    signs_prefix: Callable[[ResolvedOptions], bool] = lambda _: False
    """Whether a reply may hold signatures that cover everything before it."""
    signed_form: Callable[[bytes], bytes] = lambda lines: lines
    """Takes out of encoded items what such a signature does not cover."""


class Conversation(Struct, frozen=True):
    """A history in a protocol's terms. The request's list of messages is `earlier + recent`."""

    turns: list[Turn]
    earlier: list[Any]
    """Items that are already encoded, several in each `Raw`."""
    recent: list[Any]
    """The other items: at least the last three."""
    prefix: str | None
    """A digest of what is sent before the reply's run of turns, if the reply may be bound to it."""
    continues: str | None
    """Set if the history ends in an unfinished run of turns, which the reply continues."""


def plan_conversation(
    history: Sequence[Message], options: ResolvedOptions, spelling: Spelling
) -> Conversation:
    """Raises `GenerateError` if the history cannot be sent."""
    check_order(history)
    turns: list[Turn] = []
    prefix = Prefix(turns, spelling.spell, spelling.signed_form, options)
    replays = _Replays(history, options, prefix)
    takes_document, takes_image = spelling.takes_document, spelling.takes_image
    last_reply = len(history) - 1
    while last_reply >= 0 and type(history[last_reply]) is not AssistantMessage:
        last_reply -= 1
    calls: Sequence[WireCall] = ()
    results: Sequence[WireResult] = ()
    said: list[Prepared] = []
    previous: type[Message] | None = None

    def end_user_turn() -> None:
        nonlocal results, said
        within_run = replays.turns_left or replays.continues
        if previous is AssistantMessage:
            if within_run:
                return  # A pause is continued with nothing in between.
            said.append(CONTINUE)
        elif not said and (
            previous is UserMessage or (not previous and options.dialect.alternates)
        ):
            said.append(EMPTY)
        if results or said:
            turns.append(UserTurn(results, said))
            results, said = (), []
        if not within_run:
            prefix.ends.append(len(turns))

    for index, message in enumerate(history):
        if type(message) is AssistantMessage:
            end_user_turn()
            layout = replays.layout_of(index, message) if message.replay else None
            calls = replays.wire_calls(index, message, layout) if message.tool_uses else ()
            text = ""
            for block in message.content:
                if type(block) is Text:
                    text += block.text
                elif type(block) is not Thinking and not (layout and spelling.replays_media):
                    # Few protocols take media from the assistant, so the user shows it back.
                    said.append("You produced this:")
                    said += prepare_content(
                        [block], index, options, takes_document, False, takes_image
                    )
            if not text or text.isspace():
                text = "" if calls else EMPTY
            turns.append(AssistantTurn(message, text, calls, layout, replays.same_prefix))
        elif type(message) is UserMessage:
            for each in prepare_content(
                message.content, index, options, takes_document, index > last_reply, takes_image
            ):
                if not is_blank(each):
                    said.append(each)
        elif type(message) is ToolResults:
            results = []
            for call, result in zip(calls, message.tool_use_results, strict=True):
                content = prepare_content(
                    result.content, index, options, takes_document, False, takes_image
                )
                results.append(WireResult(call, content, result.is_error))
                is_one_text = len(content) == 1 and type(content[0]) is str
                if not is_one_text and not spelling.result_holds_media(result.is_error, options):
                    said += label_relocated_media(call.id, content)
        previous = type(message)
    end_user_turn()
    digest = prefix.final_digest() if spelling.signs_prefix(options) else None
    return Conversation(turns, *prefix.items(), digest, replays.continues)


def piece_text(message: AssistantMessage, piece: Piece) -> str:
    """The text that a piece points to, as it came."""
    blocks = [message.content[ref] for ref in piece.refs]
    if tags := piece.state.get("think_tags"):
        opening, closing = tags
        thought = "".join([block.text for block in blocks if isinstance(block, Thinking)])
        answer = "".join([block.text for block in blocks if isinstance(block, Text)])
        return f"{opening}{thought}{closing}{answer}"
    return "".join([block.text for block in blocks if isinstance(block, Text | Thinking)])


class _Replays:
    """Which turns go back as they came, and the call ids that this leaves free."""

    def __init__(
        self, history: Sequence[Message], options: ResolvedOptions, prefix: "Prefix[Turn]"
    ) -> None:
        self.turns_left = 0
        """In the run that is being replayed."""
        self.continues: str | None = None
        self.same_prefix = True
        self._history = history
        self._options = options
        self._prefix = prefix
        self._ids: set[str] = set()

    def layout_of(self, index: int, message: AssistantMessage) -> Sequence[Piece] | None:
        if not self.turns_left:
            run = find_run(self._history, index, self._options.origin)
            if objection := run if isinstance(run, str) else self._begin(run):
                key = self._options.spec.key
                log.info("%s: message %d goes without its replay: %s", key, index, objection)
                return None
        self.turns_left -= 1
        return message.replay.layout if message.replay else None

    def wire_calls(
        self, index: int, message: AssistantMessage, layout: Sequence[Piece] | None
    ) -> list[WireCall]:
        own_ids = layout and {p.refs[0]: p.id for p in layout if p.kind == "call"}
        calls, options = [], self._options
        for position, use in enumerate(message.tool_uses):
            name = options.wire_names.get(use.name) or wire_name(use.name, options.rules.tools)
            id = (own_ids and own_ids[position]) or self._mint_id(name)
            calls.append(WireCall(id, name, encode_input(use, index)))
        return calls

    def _begin(self, run: Run) -> str | None:
        """Begin to replay a run that is whole, or say why it cannot stand at this place."""
        self.same_prefix = True
        own_ids: list[str] = []
        for replay in run.replays:
            if replay.prefix and replay.prefix != self._prefix.digest():
                self.same_prefix = False
            own_ids += [p.id for p in replay.layout if p.id and p.kind != "server_result"]
        if not self.same_prefix and self._options.spec.thinking is not ThinkingMode.BUDGET:
            return "the system prompt, the tools or an earlier message has changed"
        if len(set(own_ids)) != len(own_ids) or not self._ids.isdisjoint(own_ids):
            return "an id that it depends on is already in use"
        self._ids.update(own_ids)
        self.turns_left, self.continues = len(run.replays), run.link
        return None

    def _mint_id(self, name: str) -> str:
        """An id that depends only on what stands before it, so it never changes."""
        serial = len(self._ids)
        while (id := self._options.dialect.call_id.format(serial=serial, name=name)) in self._ids:
            serial += 1
        self._ids.add(id)
        return id
