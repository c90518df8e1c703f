"""A reply's items as the pieces that go back to the provider."""

from collections.abc import Iterable
from typing import Any

from mycomodel.config import Dialect
from mycomodel.messages import Piece
from mycomodel.protocols.decoding.builder import PartBuilder
from mycomodel.protocols.responses.hosted import HostedItem
from mycomodel.protocols.responses.items import Item
from mycomodel_wire import responses as wire


def lay_out(
    items: Iterable[Item | HostedItem], builder: PartBuilder, dialect: Dialect
) -> list[Piece]:
    pieces = [piece for item in items if (piece := _piece(item, builder))]
    if any("encrypted_content" in piece.state for piece in pieces):
        for piece in pieces:
            if piece.kind == "call":  # It is part of what later reasoning is checked against.
                piece.state["status"] = "completed"
    if dialect.signs_thinking:  # Claude, behind a gateway.
        return [p for p in pieces if p.kind != "reasoning" or "encrypted_content" in p.state]
    return pieces


def _piece(item: Item | HostedItem, builder: PartBuilder) -> Piece | None:
    if isinstance(item, HostedItem):
        return item.piece()
    block, latest = item.block, item.latest
    if type(latest) is wire.MessageItem:
        return builder.text_piece(block, {"phase": latest.phase} if latest.phase else {})
    if type(latest) is wire.CallItem:
        named = {"namespace": latest.namespace} if latest.namespace else {}
        return Piece("call", block.refs, state=named)
    return _reasoning_piece(item, latest) if type(latest) is wire.ReasoningItem else None


def _reasoning_piece(item: Item, latest: wire.ReasoningItem) -> Piece | None:
    state: dict[str, Any] = {}
    if item.is_done and latest.encrypted_content:  # An earlier copy may be partial.
        state["encrypted_content"] = latest.encrypted_content
    if item.block.refs:
        state["content"] = list(item.block.refs)
    refs = tuple(ref for summary in item.summaries.values() for ref in summary.refs)
    # A summary by itself is of no use to the provider, and is refused.
    return Piece("reasoning", refs, state=state) if state else None
