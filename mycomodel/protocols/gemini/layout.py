"""The parts of a Gemini reply as pieces, with each signature on the part that it came on."""

from typing import Any

from msgspec import Struct

from mycomodel.messages import Piece
from mycomodel.parts import ContentKind
from mycomodel.protocols.decoding.builder import Block, PartBuilder


class TextRun:
    """Neighbouring parts of text, or of thought. They are shown as one block."""

    __slots__ = ("block", "is_thought", "length", "signed")

    def __init__(self, builder: PartBuilder, is_thought: bool) -> None:
        self.block = builder.block(ContentKind.THINKING if is_thought else ContentKind.TEXT)
        self.is_thought = is_thought
        self.length = 0
        self.signed: list[tuple[int, int, str]] = []
        """The start, the end and the signature of each signed part."""


class Shown(Struct):
    """A call or an image, with its `signature` and `id` where it has them."""

    block: Block
    state: dict[str, Any]


class Hidden(Struct):
    """A part that the neutral turn does not show: a built-in tool's, or a draft image."""

    part: dict[str, Any]


Item = TextRun | Shown | Hidden


def lay_out(items: list[Item], builder: PartBuilder) -> list[Piece]:
    pieces: list[Piece] = []
    for item in items:
        if isinstance(item, TextRun):
            pieces += _text_pieces(item, builder)
        elif isinstance(item, Shown):
            # Vertex repeats ids, so they are state and not `Piece.id`, which must be unique.
            kind: Any = "text" if item.block.kind else "call"
            pieces.append(Piece(kind, item.block.refs, state=item.state))
        else:
            # Never a `server_call`: some get no result, and the turn is finished all the same.
            kind = "reasoning" if item.part.get("thought") else "server_result"
            pieces.append(Piece(kind, state={"part": item.part}))
    if pieces and pieces[-1].kind == "reasoning":
        pieces.append(Piece("text"))  # Gemini takes signed thought back with nothing after it.
    return pieces


def _text_pieces(run: TextRun, builder: PartBuilder) -> list[Piece]:
    """A piece for each signed part and, in the answer, for the text between them."""
    kind: Any = "reasoning" if run.is_thought else "text"
    whole = None if run.is_thought else builder.text_piece(run.block, {})
    refs, shared = (whole.refs, whole.state) if whole else (run.block.refs, {})
    pieces, done = [], 0

    def add(start: int, end: int, **state: Any) -> None:
        span = {"start": start or None, "end": end if end < run.length else None}
        state |= {name: at for name, at in span.items() if at is not None}
        pieces.append(Piece(kind, refs, state=shared | state))

    for start, end, signature in run.signed:
        if whole and done < start:
            add(done, start)
        add(start, end, signature=signature)
        done = end
    if whole and done < run.length:
        add(done, run.length)
    return pieces
