"""When a turn may go back to a provider as it came."""

from collections.abc import Sequence
from hashlib import sha256

from msgspec import Struct

from mycomodel._util import json_text
from mycomodel.content import Content
from mycomodel.messages import AssistantMessage, Message, Piece, Replay, ToolUse, TurnEndReason

DIGEST_LENGTH = 32


class Run(Struct, gc=False):
    """Turns that are replayed together or not at all: a turn, and those that continue it."""

    replays: list[Replay]
    link: str | None
    """What the next reply continues, if the history ends with the run unfinished."""


def digest(*values: object) -> str:
    return sha256(json_text.encode_sorted(values)).hexdigest()[:DIGEST_LENGTH]


def turn_digest(
    content: Sequence[Content], calls: Sequence[ToolUse], layout: Sequence[Piece]
) -> str:
    # The stored form omits defaults, so a field added in a later release leaves this as it is.
    return digest(content, calls, layout)


def find_run(history: Sequence[Message], index: int, origin: str) -> Run | str:
    """The run that starts at `index`, or the reason why that turn must go out plain."""
    replays = []
    link = None
    awaited: set[str | None] = set()
    while True:
        turn = history[index]
        if not isinstance(turn, AssistantMessage) or not (replay := turn.replay):
            return "it was left unfinished"
        if replay.origin != origin:
            return "it came from another endpoint or model"
        if replay.continues != link:
            return "it is parted from the turns that it belongs with"
        if not _is_unedited(turn, replay):
            return "it was edited"
        for piece in replay.layout:
            if piece.kind == "server_call":
                awaited.add(piece.id)
            elif piece.kind == "server_result":
                awaited.discard(piece.id)
        replays.append(replay)
        if not awaited and (turn.tool_uses or turn.turn_end_reason is not TurnEndReason.PAUSED):
            return Run(replays, None)
        results = history[index + 1] if turn.tool_uses else None
        link = digest(link, replay.digest, results)
        index += 2 if results else 1
        if index == len(history):
            return Run(replays, link)


def may_continue(turn: AssistantMessage) -> bool:
    """Whether a run that starts with this turn can hold later ones."""
    layout = turn.replay.layout if turn.replay else ()
    is_paused = turn.turn_end_reason is TurnEndReason.PAUSED
    return is_paused or any(piece.kind == "server_call" for piece in layout)


def _is_unedited(turn: AssistantMessage, replay: Replay) -> bool:
    try:
        return replay.digest == turn_digest(turn.content, turn.tool_uses, replay.layout)
    except (TypeError, ValueError, RecursionError):
        return False  # An input was made unencodable, which the plain turn will report.
