"""Anthropic events as parts."""

from typing import Any

import msgspec

from mycomodel._util import json_text
from mycomodel.content import Citation
from mycomodel.errors import MalformedResponseError
from mycomodel.messages import Piece
from mycomodel.parts import ContentKind
from mycomodel.protocols.decoding.builder import Block, Reply
from mycomodel.protocols.decoding.counting import CountReader
from mycomodel.protocols.decoding.reader import Reader, by_tag, has_tag, kept, shaped
from mycomodel.protocols.encoding.turns import Transcript, is_blank
from mycomodel.protocols.failures import classify
from mycomodel_wire import anthropic as wire

_BLOCKS = by_tag(wire.Block)
_DELTAS = by_tag(wire.Delta)


class _Slot:
    """One of the provider's blocks. `block` is set for those that the neutral turn shows."""

    __slots__ = ("block", "extra", "start")

    def __init__(self, start: Any) -> None:
        self.start = start
        self.block: Block | None = None
        self.extra: list[Any] = []  # Citations, or the pieces of a signature or a server's input.


class AnthropicReader(Reader):
    decoder = msgspec.json.Decoder(wire.Event)
    tags = by_tag(wire.Event)

    def __init__(self, transcript: Transcript, limit: int | None, reply: Reply) -> None:
        super().__init__(transcript, limit, reply)
        self.usage.input_excludes_cache = True
        self._slots: list[_Slot] = []
        self._by_index: dict[int, _Slot] = {}
        self._container: str | None = None

    def is_unknown(self, event: dict[str, Any]) -> bool:
        match event:
            case {"type": "content_block_delta", "delta": {"type": str(tag)}}:
                return tag not in _DELTAS
        return super().is_unknown(event)

    def on_event(self, event: Any) -> None:
        kind = type(event)
        if kind is wire.BlockDelta:
            slot = self._by_index.get(event.index)
            if slot is None:
                raise MalformedResponseError(f"block {event.index} has a delta before its start")
            self._on_delta(slot, event.delta)
        elif kind is wire.BlockStart:
            self._by_index[event.index] = self._on_block(event.content_block)
        elif kind is wire.MessageStart:
            if self._slots:
                raise MalformedResponseError("a second message began inside the first")
            self._on_message(event.message)
        elif kind is wire.MessageDelta:
            self._on_progress(event.delta, event.usage)
        elif kind is wire.MessageStop:
            self.ended = True
        elif kind is wire.Error:
            raise classify.in_stream(event.error or "")

    def on_whole(self, body: dict[str, Any]) -> None:
        if "content" not in body:
            raise MalformedResponseError(f"the JSON is no message; {classify.CHECK_ADDRESS}")
        self._on_message(shaped(body, wire.Reply))

    def _on_message(self, message: wire.Reply) -> None:
        self.reply.model = message.model
        self._on_progress(message, message.usage)
        for index, block in enumerate(message.content or ()):
            self._by_index[index] = self._on_block(block)

    def _on_progress(self, ending: wire.Stop | wire.Reply | None, usage: wire.Usage | None) -> None:
        if ending and ending.container:
            self._container = ending.container.id
        if ending and ending.stop_reason:
            self.stop = ending.stop_reason
            if self.stop == "refusal" and (details := ending.stop_details):
                self.refusal_reason = details.explanation or details.category or ""
        if usage:
            self.usage.report(
                input=usage.input_tokens,
                output=usage.output_tokens,
                cached=usage.cache_read_input_tokens,
                written=usage.cache_creation_input_tokens,
                reasoning=(usage.output_tokens_details or wire.OutputDetails()).thinking_tokens,
            )

    def _on_block(self, raw: dict[str, Any]) -> _Slot:
        reply = self.reply
        slot = _Slot(shaped(raw, _BLOCKS[raw["type"]]) if has_tag(raw, _BLOCKS) else raw)
        self._slots.append(slot)
        match start := slot.start:
            case wire.TextBlock():
                slot.block = reply.block(ContentKind.TEXT)
                reply.add(slot.block, start.text or "")
                for citation in start.citations or ():
                    self._on_delta(slot, wire.CitationsDelta(citation=citation))
            case wire.ThinkingBlock():
                slot.block = reply.block(ContentKind.THINKING)
                reply.add(slot.block, start.thinking or "")
                self._on_delta(slot, wire.SignatureDelta(signature=start.signature or ""))
            case wire.RedactedThinkingBlock():
                slot.block = reply.block(ContentKind.REDACTED_THINKING)
                reply.open(slot.block)
            case wire.ToolUseBlock():
                slot.block = reply.block(name=start.name)
                reply.open(slot.block)
            case _:
                reply.count_block()
        return slot

    def _on_delta(self, slot: _Slot, delta: Any) -> None:
        kind, opened, block = type(delta), type(slot.start), slot.block
        if block is None:
            if kind is wire.InputJsonDelta:
                slot.extra.append(delta.partial_json)
        elif kind is wire.TextDelta and opened is wire.TextBlock:
            self.reply.add(block, delta.text)
        elif kind is wire.InputJsonDelta and opened is wire.ToolUseBlock:
            self.reply.add(block, delta.partial_json)
        elif kind is wire.ThinkingDelta and opened is wire.ThinkingBlock:
            self.reply.add(block, delta.thinking)
        elif kind is wire.SignatureDelta and opened is wire.ThinkingBlock:
            if delta.signature:
                slot.extra.append(delta.signature)
                self.reply.open(block)
        elif kind is wire.CitationsDelta and opened is wire.TextBlock:
            slot.extra.append(kept(delta.citation))
            self.reply.cite(block, _citation(delta.citation))
        else:
            tag = delta.__struct_config__.tag
            raise MalformedResponseError(f"a {tag} came for a block of another kind")

    def settle(self) -> None:
        # A call made by the provider's code execution comes whole, with no deltas.
        for slot in self._slots:
            block, start = slot.block, slot.start
            if isinstance(start, wire.ToolUseBlock) and start.input and block and not block.pieces:
                self.reply.add(block, json_text.encode(kept(start.input)).decode())

    def layout(self) -> list[Piece]:
        pieces = [piece for slot in self._slots if (piece := self._piece(slot))]
        if self.stop != "pause_turn" and not self.reply.calls:
            # Nothing will answer a server's call that the turn's end cut off.
            answered = {piece.id for piece in pieces if piece.kind == "server_result"}
            pieces = [p for p in pieces if p.kind != "server_call" or p.id in answered]
        kinds = [piece.kind for piece in pieces]
        last_reasoning = len(kinds) - kinds[::-1].index("reasoning") if "reasoning" in kinds else 0
        for place, piece in enumerate(pieces):
            # A signature covers what stands before it, the provider's own ids included.
            if piece.kind == "call" and place >= last_reasoning and not piece.state:
                pieces[place] = Piece("call", piece.refs)
        return pieces

    def is_bound(self, layout: list[Piece]) -> bool:
        """A signature covers the prefix, and a citation points into it."""
        return any(p.kind in ("reasoning", "text") and any(p.state.values()) for p in layout)

    def _piece(self, slot: _Slot) -> Piece | None:
        if (block := slot.block) is None:
            return _server_piece(slot.start, "".join(slot.extra))
        match start := slot.start:
            case wire.TextBlock() if not is_blank(block.text):
                return Piece(
                    "text", block.refs, state={"citations": slot.extra} if slot.extra else {}
                )
            case wire.ThinkingBlock() if block.refs:
                if slot.extra or not self.transcript.call.dialect.signs_thinking:
                    return Piece("reasoning", block.refs, state={"signature": "".join(slot.extra)})
            case wire.RedactedThinkingBlock():
                return Piece("reasoning", block.refs, state={"data": start.data})
            case wire.ToolUseBlock():
                indirect = start.caller and start.caller.get("type") != "direct"
                state = {"caller": kept(start.caller), "container": self._container}
                return Piece("call", block.refs, start.id, state if indirect else {})
        return None


class AnthropicCountReader(CountReader):
    answer = wire.Count


def _server_piece(block: dict[str, Any], input_json: str) -> Piece | None:
    """A call that the provider runs itself, or its result. Other unknown blocks are skipped."""
    match block:
        case {"type": str(tag), "tool_use_id": str(id)} if tag.endswith("_tool_result"):
            return Piece("server_result", id=id, state=kept(block))
        case {"type": str(tag), "id": str(id)} if tag.endswith("_tool_use"):
            try:
                input = json_text.decode(input_json) if input_json else block.get("input", {})
            except ValueError:
                return None
            return Piece("server_call", id=id, state=kept({**block, "input": input}))
    return None


def _citation(raw: dict[str, Any]) -> Citation:
    fields = {
        "url": raw.get("url") or raw.get("source"),
        "title": raw.get("title") or raw.get("document_title"),
        **{name: raw.get(name) for name in ("cited_text", "document_index", "file_id")},
    }
    citation: Citation = shaped(fields, Citation)
    return citation
