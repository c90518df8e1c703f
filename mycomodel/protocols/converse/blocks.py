"""The content blocks of a reply, put together from their starts and deltas."""

import binascii
from enum import Enum, auto
from typing import Any

from mycomodel._util import json_text
from mycomodel.content import Citation
from mycomodel.errors import MalformedResponseError
from mycomodel.messages import Piece
from mycomodel.parts import ContentKind
from mycomodel.protocols.decoding.builder import Block, PartBuilder
from mycomodel.protocols.decoding.values import convert_or_fail, require_storable
from mycomodel_wire import converse as wire


class Kind(Enum):
    TEXT = auto()
    THINKING = auto()
    REDACTED = auto()
    IMAGE = auto()
    CALL = auto()
    SERVER_CALL = auto()
    SERVER_RESULT = auto()


_CONTENT_KINDS = {
    Kind.TEXT: ContentKind.TEXT,
    Kind.THINKING: ContentKind.THINKING,
    Kind.REDACTED: ContentKind.REDACTED_THINKING,
    Kind.IMAGE: ContentKind.IMAGE,
}


class Slot:
    """One of the provider's blocks. Those of a server's tool never open their `block`."""

    __slots__ = ("block", "extra", "fields", "kind")

    def __init__(self, kind: Kind, block: Block, fields: dict[str, str]) -> None:
        self.kind = kind
        self.block = block
        self.fields = fields
        """Those of its start event."""
        self.extra: list[Any] = []
        """The pieces of a signature, of bytes, or of a server's input or result."""


class Blocks:
    """Finds each block by its index. Text and reasoning have no start event."""

    def __init__(self, builder: PartBuilder) -> None:
        self.slots: list[Slot] = []
        self.by_index: dict[int | None, Slot] = {}
        self._builder = builder
        self._last_text: Block | None = None
        self._early_citations: list[Citation] = []

    def start(self, index: int | None, kind: Kind, **fields: str | None) -> Slot:
        given = {name: value for name, value in fields.items() if value is not None}
        block = self._builder.block(_CONTENT_KINDS.get(kind), given.get("name", ""))
        slot = self.by_index[index] = Slot(kind, block, given)
        self.slots.append(slot)
        if kind is Kind.TEXT:
            self._last_text = block
            self._place_citations()
        elif kind in (Kind.CALL, Kind.REDACTED):
            self._builder.open(block)
        return slot

    def content(self, index: int | None, kind: Kind) -> Slot:
        """The block of text or reasoning that a delta adds to, or begins."""
        slot = self.by_index.get(index)
        if slot and slot.kind is kind and not slot.block.closed:
            return slot
        if slot and slot.kind not in _CONTENT_KINDS:
            raise MalformedResponseError(f"block {index} has a delta of another kind")
        return self.start(index, kind)

    def started(self, index: int | None, *kinds: Kind) -> Slot:
        slot = self.by_index.get(index)
        if slot is None or slot.kind not in kinds:
            raise MalformedResponseError(f"block {index} has a delta before its start")
        return slot

    def add_bytes(self, slot: Slot, base64: str) -> None:
        """Each delta is base64 by itself, so it is decoded before they are joined."""
        try:
            slot.extra.append(binascii.a2b_base64(base64, strict_mode=True))
        except ValueError:
            raise MalformedResponseError("the reply holds bytes that are not base64") from None

    def cite(self, index: int | None, raw: wire.Citation) -> None:
        """Claude cites before a block's text; Nova after it, in a block with no text."""
        self._builder.count_block()
        self._early_citations.append(_citation(raw))
        if (slot := self.by_index.get(index)) and slot.kind is Kind.TEXT:
            self._place_citations(slot.block)

    def stop(self, index: int | None) -> None:
        self._place_citations()
        if slot := self.by_index.get(index):
            self._close(slot)

    def settle(self) -> None:
        self._place_citations()
        for slot in self.slots:
            if slot.kind is Kind.IMAGE:
                self._close(slot)

    def layout(self, keeps_ids: bool) -> list[Piece]:
        pieces = [piece for slot in self.slots if (piece := self._piece(slot))]
        # A server's call and its result go back together or not at all.
        asked = {piece.id for piece in pieces if piece.kind == "server_call"}
        paired = asked & {piece.id for piece in pieces if piece.kind == "server_result"}
        pieces = [p for p in pieces if not p.kind.startswith("server_") or p.id in paired]
        # Claude's signature covers the provider's ids before it. No other id is needed.
        thoughts = [place for place, piece in enumerate(pieces) if piece.kind == "reasoning"]
        covered = max(thoughts, default=0) if keeps_ids else 0
        return [
            Piece("call", piece.refs) if piece.kind == "call" and place >= covered else piece
            for place, piece in enumerate(pieces)
        ]

    def _close(self, slot: Slot) -> None:
        if slot.kind is Kind.IMAGE and not slot.block.closed:
            self._builder.add(slot.block, _base64(slot.extra))
        slot.block.closed = True

    def _place_citations(self, block: Block | None = None) -> None:
        if block := block or self._last_text:
            for citation in self._early_citations:
                self._builder.cite(block, citation)
            self._early_citations.clear()

    def _piece(self, slot: Slot) -> Piece | None:
        block, id = slot.block, require_storable(slot.fields.get("toolUseId"))
        match slot.kind:
            case Kind.TEXT:
                return self._builder.text_piece(block, {})
            case Kind.THINKING if slot.extra:  # Models refuse their own unsigned reasoning.
                return Piece("reasoning", block.refs, state={"signature": "".join(slot.extra)})
            case Kind.REDACTED if any(slot.extra):
                return Piece("reasoning", block.refs, state={"data": _base64(slot.extra)})
            case Kind.CALL:
                return Piece("call", block.refs, id)
            case Kind.SERVER_CALL if id:
                try:
                    input = json_text.decode_checked("".join(slot.extra) or "{}")
                except ValueError:
                    return None
                use = {**slot.fields, "input": input}
                return Piece("server_call", id=id, state=require_storable({"toolUse": use}))
            case Kind.SERVER_RESULT if id:
                result = {"toolResult": {**slot.fields, "content": slot.extra}}
                return Piece("server_result", id=id, state=require_storable(result))
        return None


def _base64(pieces: list[bytes]) -> str:
    return binascii.b2a_base64(b"".join(pieces), newline=False).decode()


def _citation(raw: wire.Citation) -> Citation:
    # A location has one member, named after its kind. Its span is the source's, not the text's.
    places = (place for place in (raw.location or {}).values() if isinstance(place, dict))
    place: dict[str, Any] = next(places, {})
    fields = {
        "url": place.get("url") or raw.source,
        "title": raw.title,
        "cited_text": "".join([each.text or "" for each in raw.sourceContent or ()]) or None,
        "document_index": place.get("documentIndex"),
    }
    return convert_or_fail(fields, Citation)
