"""The turns of a planned history, and what a protocol supplies to spell them."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from mycomodel._util.media import Source
from mycomodel.content import Text, Thinking
from mycomodel.messages import AssistantMessage, Piece
from mycomodel.protocols.encoding.attachments import (
    Prepared,
    is_common_image,
)
from mycomodel.protocols.encoding.options import ResolvedOptions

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
    prefix: Callable[[], str] | None
    """Digests what is sent before the reply's run of turns, if the reply may be bound to that."""
    continues: str | None
    """Set if the history ends in an unfinished run of turns, which the reply continues."""


def piece_text(message: AssistantMessage, piece: Piece) -> str:
    """The text that a piece points to, as it came."""
    thought = answer = ""
    for ref in piece.refs:
        if isinstance(block := message.content[ref], Text):
            answer += block.text
        elif isinstance(block, Thinking):
            thought += block.text
    if tags := piece.state.get("think_tags"):
        opening, closing = tags
        return f"{opening}{thought}{closing}{answer}"
    return thought + answer
