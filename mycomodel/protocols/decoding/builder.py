"""The reply that a stream is building: it numbers the blocks, emits parts and checks the end."""

from collections.abc import Callable

import msgspec

from mycomodel._util import json_text
from mycomodel._util.json_text import mend_surrogates
from mycomodel.accumulator import DELTA_TYPES, build_block, build_call
from mycomodel.content import Citation, Content, Image, source_of
from mycomodel.errors import MalformedResponseError
from mycomodel.messages import ToolUse, TurnEndReason
from mycomodel.parts import (
    CitationDelta,
    ContentKind,
    ContentStart,
    GenerationEvent,
    ImageDelta,
    MessagePart,
    MessageStart,
    ToolUseDelta,
    ToolUseStart,
)

MAX_BLOCKS = 100_000


class Block:
    """A content block, or a call if it has no `kind`. It gets its `index` with its first output."""

    __slots__ = ("citations", "delta", "held", "index", "kind", "name", "pieces")

    def __init__(self, kind: ContentKind | None = None, name: str = "") -> None:
        self.kind = kind
        self.name = name
        self.delta: Callable[[int, str], MessagePart] = DELTA_TYPES[kind] if kind else ToolUseDelta
        self.index = -1
        self.pieces: list[str] = []
        self.citations: list[Citation] = []
        self.held = ""  # Half a surrogate pair, whose other half may come next.

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def refs(self) -> tuple[int, ...]:
        return () if self.index < 0 else (self.index,)


class Reply:
    """No part is emitted before real output, so that an early failure is safe to retry."""

    def __init__(self, request_id: str | None) -> None:
        self.request_id = request_id
        self.model: str | None = None
        self.parts: list[GenerationEvent] = []
        """Emitted, and not yet taken by the decoder."""
        self.blocks: list[Block] = []
        self.calls: list[Block] = []
        self.started = False
        self.mending = False
        """Set once the stream has shown a lone surrogate."""
        self._made = 0

    def block(self, kind: ContentKind | None = None, name: str = "") -> Block:
        """A new block or call, with no output yet."""
        self.count_block()
        return Block(kind, name)

    def count_block(self) -> None:
        self._made += 1
        if self._made > MAX_BLOCKS:
            raise MalformedResponseError(f"the reply is over the limit of {MAX_BLOCKS:,} blocks")

    def start(self) -> None:
        if not self.started:
            self.started = True
            self.parts.append(MessageStart(self.model, self.request_id))

    def open(self, block: Block) -> None:
        """Number a block and announce it, unless that is done."""
        if block.index >= 0:
            return
        if not block.kind and not block.name:
            raise MalformedResponseError("a tool call has no name")
        self.start()
        siblings = self.blocks if block.kind else self.calls
        block.index = len(siblings)
        siblings.append(block)
        if block.kind:
            self.parts.append(ContentStart(block.index, block.kind))
        else:
            self.parts.append(ToolUseStart(block.index, block.name))

    def add(self, block: Block, text: str) -> None:
        if self.mending:
            text = _mend(block, text)
        if text:
            if block.index < 0:
                self.open(block)
            block.pieces.append(text)
            self.parts.append(block.delta(block.index, text))

    def complete(self, block: Block, whole: str) -> bool:
        """Add what the deltas left out of a block's final text. False if they contradict it."""
        so_far = block.text
        if self.mending:
            whole = mend_surrogates(whole)
        if not whole.startswith(so_far):
            return False
        block.held = ""
        self.add(block, whole[len(so_far) :])
        return True

    def cite(self, block: Block, citation: Citation) -> None:
        if self.mending:  # A title may have been cut in the middle of a character.
            citation = msgspec.json.decode(json_text.encode(citation), type=Citation)
        self.open(block)
        block.citations.append(citation)
        self.parts.append(CitationDelta(block.index, citation))

    def text(self) -> str:
        return "".join([block.text for block in self.blocks if block.kind is ContentKind.TEXT])

    def close(self, reason: TurnEndReason) -> list[ToolUse]:
        """End every block. Returns the calls, or raises if one is not whole."""
        for block in (*self.blocks, *self.calls) if self.mending else ():
            if block.held:
                block.held = ""
                self.add(block, "\ufffd")
        for block in self.blocks:
            if block.delta is ImageDelta:
                _check_image(block.text)
        return [build_call(call.name, call.text, reason) for call in self.calls]

    def content(self) -> list[Content]:
        return [build_block(b.kind, b.text, b.citations) for b in self.blocks if b.kind]


def _check_image(source: str) -> None:
    try:
        source_of(Image(source))
    except ValueError:
        raise MalformedResponseError("a generated image is neither a URL nor base64") from None


def _mend(block: Block, text: str) -> str:
    text = block.held + text
    block.held = text[-1] if text and "\ud800" <= text[-1] <= "\udbff" else ""
    return mend_surrogates(text.removesuffix(block.held))
