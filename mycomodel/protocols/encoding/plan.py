"""Plans a history as turns, for any protocol to spell.

The plan pairs results with calls, mints ids, decides which turns are replayed, and fills the gaps
that providers refuse. User and assistant turns alternate, except that a replayed pause is followed
directly by the turn that continues it.
"""

import logging
from collections.abc import Iterable, Sequence
from itertools import islice

from msgspec.structs import replace

from mycomodel.config import ThinkingMode
from mycomodel.content import Text, Thinking
from mycomodel.history.validation import CONTINUE, check_order, encode_input
from mycomodel.messages import AssistantMessage, Message, Piece, ToolResults, UserMessage
from mycomodel.protocols.encoding.attachments import (
    Prepared,
    is_blank,
    label_relocated_media,
    prepare_content,
)
from mycomodel.protocols.encoding.checkpoints import recall, remember
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.encoding.prefix import Prefix
from mycomodel.protocols.encoding.tools import wire_name
from mycomodel.protocols.encoding.turns import (
    EMPTY,
    AssistantTurn,
    Conversation,
    Spelling,
    Turn,
    UserTurn,
    WireCall,
    WireResult,
)
from mycomodel.protocols.replay import Run, find_run, may_continue

log = logging.getLogger("mycomodel")


def plan_conversation(
    history: Sequence[Message], options: ResolvedOptions, spelling: Spelling
) -> Conversation:
    """Raises `GenerateError` if the history cannot be sent."""
    check_order(history)
    last_reply, settled_end = _landmarks(history)
    checkpoint, is_repeated = (
        recall(history, options, settled_end) if settled_end else (None, False)
    )
    prefix = Prefix(
        spelling.spell, spelling.signed_form, options, checkpoint.settled if checkpoint else None
    )
    replays = _Replays(history, options, prefix, checkpoint.call_ids if checkpoint else ())
    start, turns = len(checkpoint.messages) if checkpoint else 0, prefix.turns
    takes_document, takes_image = spelling.takes_document, spelling.takes_image
    calls: Sequence[WireCall] = ()
    results: Sequence[WireResult] = ()
    said: list[Prepared] = []
    previous: type[Message] | None = ToolResults if checkpoint else None  # It leaves no gap.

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
            prefix.end = len(turns)

    for index, message in enumerate(islice(history, start, None), start):
        if type(message) is AssistantMessage:
            end_user_turn()
            if (
                index == settled_end != 0
                and (is_repeated or prefix.has_begun)
                and replays.is_between_runs
            ):
                settled = prefix.settle()
                if is_repeated:
                    remember(history, index, options, settled, frozenset(replays.ids), checkpoint)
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
            if is_repeated:
                message = replace(message)  # A checkpoint must not keep the caller's alive.
            turns.append(AssistantTurn(message, text, calls, layout, replays.same_prefix))
        elif type(message) is UserMessage:
            replays.looked_ahead = False
            for each in prepare_content(
                message.content, index, options, takes_document, index > last_reply, takes_image
            ):
                if not is_blank(each):
                    said.append(each)
        elif type(message) is ToolResults:
            results = []
            for position, result in enumerate(message.tool_use_results):
                content = prepare_content(
                    result.content, index, options, takes_document, False, takes_image
                )
                results.append(WireResult(calls[position], content, result.is_error))
                is_one_text = len(content) == 1 and type(content[0]) is str
                if not is_one_text and not spelling.result_holds_media(result.is_error, options):
                    said += label_relocated_media(calls[position].id, content)
        previous = type(message)
    end_user_turn()
    digest = prefix.deferred_digest() if spelling.signs_prefix(options) else None
    return Conversation(turns, prefix.encoded, prefix.recent_items(), digest, replays.continues)


def _landmarks(history: Sequence[Message]) -> tuple[int, int]:
    """Where the last assistant message is, or -1; and where the last two exchanges begin, or 0."""
    last_reply, exchanges = -1, 0
    for index in reversed(range(len(history))):
        if type(history[index]) is AssistantMessage:
            last_reply = max(last_reply, index)
            exchanges += index > 0 and type(history[index - 1]) is not AssistantMessage
            if exchanges == 2:
                return last_reply, index
    return last_reply, 0


class _Replays:
    """Which turns go back as they came, and the call ids that this leaves free."""

    def __init__(
        self,
        history: Sequence[Message],
        options: ResolvedOptions,
        prefix: Prefix[Turn],
        ids: Iterable[str],
    ) -> None:
        self.turns_left = 0
        """In the run that is being replayed."""
        self.continues: str | None = None
        self.same_prefix = True
        self.looked_ahead = False
        """A turn went plain that later messages could have made part of a run."""
        self.ids = set(ids)
        self._history = history
        self._options = options
        self._prefix = prefix

    @property
    def is_between_runs(self) -> bool:
        """Whether the plan so far holds whatever messages follow."""
        return not (self.turns_left or self.continues or self.looked_ahead)

    def layout_of(self, index: int, message: AssistantMessage) -> Sequence[Piece] | None:
        if not self.turns_left:
            run = find_run(self._history, index, self._options.origin)
            if objection := run if isinstance(run, str) else self._begin(run):
                key = self._options.spec.key
                log.info("%s: message %d goes without its replay: %s", key, index, objection)
                self.looked_ahead |= may_continue(message)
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
            for piece in replay.layout:
                if piece.id and piece.kind != "server_result":
                    own_ids.append(piece.id)
        if not self.same_prefix and self._options.spec.thinking is not ThinkingMode.BUDGET:
            return "the system prompt, the tools or an earlier message has changed"
        if own_ids and (len(set(own_ids)) != len(own_ids) or not self.ids.isdisjoint(own_ids)):
            return "an id that it depends on is already in use"
        self.ids.update(own_ids)
        self.turns_left, self.continues = len(run.replays), run.link
        return None

    def _mint_id(self, name: str) -> str:
        """An id that depends only on what stands before it, so it never changes."""
        serial = len(self.ids)
        while (id := self._options.dialect.call_id.format(serial=serial, name=name)) in self.ids:
            serial += 1
        self.ids.add(id)
        return id
