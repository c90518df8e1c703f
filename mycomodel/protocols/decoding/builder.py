"""Numbers the blocks of a reply and emits their parts."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from mycomodel._util import json_text
from mycomodel._util.json_text import mend_surrogates
from mycomodel.accumulator import DELTA_TYPES, build_block
from mycomodel.content import Citation, Content, Image, source_of
from mycomodel.errors import MalformedResponseError
from mycomodel.messages import Piece
from mycomodel.parts import (
    CitationDelta,
    ContentKind,
    ContentStart,
    GenerationEvent,
    MessagePart,
    MessageStart,
    ToolUseDelta,
    ToolUseStart,
)
from mycomodel.protocols.decoding.ending import ReceivedCall
from mycomodel.protocols.decoding.think_tags import ThinkTags
from mycomodel.protocols.decoding.usage import UsageTally

MAX_BLOCKS = 100_000
_IMAGE_START = 64  # Enough to tell base64 from words. The rest is checked if it is sent back.


class Block:
    """A content block, or a call if it has no `kind`. It gets its `index` with its first output."""

    __slots__ = ("citations", "closed", "delta", "held", "index", "kind", "name", "pieces", "tags")

    def __init__(self, kind: ContentKind | None = None, name: str = "") -> None:
        self.kind = kind
        self.name = name
        self.delta: Callable[[int, str], MessagePart] = DELTA_TYPES[kind] if kind else ToolUseDelta
        self.index = -1
        self.pieces: list[str] = []
        self.citations: list[Citation] = []
        self.closed = False
        """For a call: the stream has said that its arguments are complete."""
        self.held = ""
        """Half a surrogate pair, whose other half may come next."""
        self.tags: ThinkTags | None = None
        """Set while its text may be, or is, inside a `<think>` block."""

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    @property
    def refs(self) -> tuple[int, ...]:
        return () if self.index < 0 else (self.index,)


class PartBuilder:
    """No part is emitted before real output, so that an early failure is safe to retry."""

    def __init__(
        self, request_id: str | None, usage: UsageTally, wire_names: Mapping[str, str]
    ) -> None:
        self.request_id = request_id
        self.model: str | None = None
        self.parts: list[GenerationEvent] = []
        """Emitted, and not yet taken by the decoder."""
        self.blocks: list[Block] = []
        self.kinds: set[ContentKind] = set()
        """Those of `blocks`."""
        self.calls: list[Block] = []
        self.started = False
        self.mending = False
        """Set once the stream has shown a lone surrogate or bad UTF-8, which become U+FFFD."""
        self.think_tags = ThinkTags()
        self._usage = usage
        self._own_names = dict(zip(wire_names.values(), wire_names, strict=True))
        self._answer: Block | None = None  # The first text block, which tags may open.
        self._tagged_thought = Block(ContentKind.THINKING)
        self._made = 0

    def block(self, kind: ContentKind | None = None, name: str = "") -> Block:
        """A new block or call, with no output yet."""
        self.count_block()
        block = Block(kind, name)
        if kind is ContentKind.TEXT and self._answer is None:
            self._answer, block.tags = block, self.think_tags
        return block

    def count_block(self) -> None:
        self._made += 1
        if self._made > MAX_BLOCKS:
            raise MalformedResponseError(f"the reply is over the limit of {MAX_BLOCKS:,} blocks")

    def start(self) -> None:
        if not self.started:
            self.started = True
            self.parts.append(MessageStart(self.model, self.request_id, self._usage.total()))

    def open(self, block: Block) -> None:
        """Number a block and announce it, unless that is done."""
        if block.index >= 0:
            return
        if not block.kind and not block.name:
            raise MalformedResponseError("a tool call has no name")
        tags = self.think_tags
        if (tags.held or tags.opening) and tags.state == "start" and block is not self._answer:
            self._emit_split(*tags.flush())  # So that the blocks keep their order.
        self.start()
        siblings = self.blocks if block.kind else self.calls
        block.index = len(siblings)
        siblings.append(block)
        if block.kind:
            self.kinds.add(block.kind)
            self.parts.append(ContentStart(block.index, block.kind))
        else:
            block.name = mend_surrogates(block.name) if self.mending else block.name
            self.parts.append(
                ToolUseStart(block.index, self._own_names.get(block.name, block.name))
            )

    def add(self, block: Block, text: str) -> None:
        if self.mending:
            text = block.held + text
            block.held = text[-1] if text and "\ud800" <= text[-1] <= "\udbff" else ""
            text = mend_surrogates(text.removesuffix(block.held))
        if block.tags and text:
            text = self._without_thought(block, *block.tags.split(text))
        if text:
            if block.index < 0:
                self.open(block)
            block.pieces.append(text)
            self.parts.append(block.delta(block.index, text))

    def received(self, block: Block) -> str:
        """A block's text so far as it came, with any `<think>` block."""
        tags, thought = self.think_tags, self._tagged_thought.pieces
        if block is not self._answer or not (tags.opening or tags.held):
            return block.text
        return "".join([*tags.opening, *thought, tags.held, *tags.closing, *block.pieces])

    def complete(self, block: Block, final: str) -> bool:
        """Add what the deltas left out of a block's final text. False if they contradict it."""
        so_far = self.received(block)
        if self.mending:
            final = mend_surrogates(final)
        if not final.startswith(so_far):
            return False
        block.held = ""
        if rest := final[len(so_far) :]:
            self.add(block, rest)
        return True

    def complete_text(self, block: Block, final: str) -> None:
        """Like `complete`, but raises. A final text may be shorter, or be spaced otherwise."""
        if not self.complete(block, final):
            unspaced = "".join(mend_surrogates(final).split())
            if not "".join(self.received(block).split()).startswith(unspaced):
                raise MalformedResponseError("the reply's final text differs from its deltas")

    def complete_call(self, call: Block, final: str) -> None:
        """Like `complete`, but raises unless the final arguments are at least the same JSON."""
        if final and not self.complete(call, final) and not json_text.are_equal(final, call.text):
            raise MalformedResponseError(f"the call of {call.name!r} differs from its deltas")

    def cite(self, block: Block, citation: Citation) -> None:
        if self.mending:  # A title may have been cut in the middle of a character.
            citation = msgspec.json.decode(json_text.encode(citation), type=Citation)
        if block is self._answer and self.think_tags.closing:
            citation = _moved_back(citation, len(self.received(block)) - len(block.text))
        self.open(block)
        block.citations.append(citation)
        self.parts.append(CitationDelta(block.index, citation))

    def text(self) -> str:
        return "".join([block.text for block in self.blocks if block.kind is ContentKind.TEXT])

    def text_piece(self, block: Block, state: dict[str, Any]) -> Piece | None:
        """A text block's place in the layout; `None` if it is blank."""
        if block is self._answer and (tags := self.think_tags).opening:
            state = {**state, "think_tags": ["".join(tags.opening), "".join(tags.closing)]}
            return Piece("text", self._tagged_thought.refs + block.refs, state=state)
        is_blank = all(map(str.isspace, block.pieces))
        return None if is_blank else Piece("text", block.refs, state=state)

    def flush(self) -> None:
        """Emit what was held back, and check the images."""
        for block in (*self.blocks, *self.calls) if self.mending else ():
            if block.held:
                block.held = ""
                self.add(block, "\ufffd")
        if self._answer and self._answer.tags:
            self._emit_split(*self.think_tags.flush())
        for block in self.blocks:
            if block.kind is ContentKind.IMAGE:
                _check_image(block.text)

    def received_calls(self) -> tuple[ReceivedCall, ...]:
        calls = []
        for call in self.calls:
            arguments = call.text
            damaged = self.mending and "\ufffd" in call.name + arguments
            name = self._own_names.get(call.name, call.name)
            calls.append(ReceivedCall(name, arguments, call.closed, damaged))
        return tuple(calls)

    def content(self) -> list[Content]:
        return [build_block(b.kind, b.text, b.citations) for b in self.blocks if b.kind]

    def most_tokens(self) -> int:
        """An upper bound on the tokens of the deltas, if the server sends each token as it can."""
        tags = self.think_tags
        pieces = [piece for block in self.blocks for piece in block.pieces]
        whole = [*tags.opening, *tags.closing, *(call.name + call.text for call in self.calls)]
        return sum(map(_most_tokens_in, pieces)) + len("".join(whole).encode())

    def _without_thought(self, answer: Block, thought: str, text: str) -> str:
        if self.think_tags.state == "answer":
            answer.tags = None
        if thought:
            self.add(self._tagged_thought, thought)
        return text

    def _emit_split(self, thought: str, text: str) -> None:
        if self._answer and (text := self._without_thought(self._answer, thought, text)):
            self.add(self._answer, text)


def _most_tokens_in(delta: str) -> int:
    """One for a word. What else a server sends at once may be a token for each byte."""
    word = delta.removeprefix(" ")
    return 1 if word.isascii() and word.isalpha() else len(delta.encode())


def _moved_back(citation: Citation, by: int) -> Citation:
    start, end = (at and max(at - by, 0) for at in (citation.start_index, citation.end_index))
    return msgspec.structs.replace(citation, start_index=start, end_index=end)


def _check_image(source: str) -> None:
    header, comma, data = source.rpartition(",")
    try:
        source_of(Image(header + comma + data[:_IMAGE_START]))
    except ValueError:
        raise MalformedResponseError("a generated image is neither a URL nor base64") from None
