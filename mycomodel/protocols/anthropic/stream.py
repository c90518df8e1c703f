"""Anthropic events as parts."""

from typing import Any

from mycomodel._util import json_text
from mycomodel.content import Citation
from mycomodel.errors import MalformedResponseError
from mycomodel.messages import Piece
from mycomodel.parts import ContentKind
from mycomodel.protocols.decoding.builder import Block
from mycomodel.protocols.decoding.reader import Reader, ReplyContext
from mycomodel.protocols.decoding.values import (
    arguments_text,
    by_tag,
    convert_or_fail,
    has_tag,
    require_arguments_in,
    require_storable,
    unsupported_output,
)
from mycomodel_wire import anthropic as wire

_BLOCKS = by_tag(wire.Block)
_DELTAS = by_tag(wire.Delta)


class _Slot:
    """One of the provider's blocks. `block` is set for those that the neutral turn shows."""

    __slots__ = ("block", "extra", "start")

    def __init__(self, start: wire.Block | dict[str, Any]) -> None:
        self.start = start
        self.block: Block | None = None
        self.extra: list[Any] = []  # Citations, or the pieces of a signature or a server's input.


class AnthropicReader(Reader[wire.Event]):
    event_type = wire.Event
    tags = by_tag(wire.Event)

    def __init__(self, context: ReplyContext) -> None:
        super().__init__(context)
        self.usage.input_excludes_cache = True
        self._slots: list[_Slot] = []
        self._by_index: dict[int, _Slot] = {}
        self._container: str | None = None
        self._saw_message_delta = False

    def on_event(self, event: wire.Event) -> None:
        if type(event) is wire.BlockDelta:
            slot = self._by_index.get(event.index)
            if slot is None:
                raise MalformedResponseError(f"block {event.index} has a delta before its start")
            self._on_delta(slot, event.delta)
            if self._saw_message_delta:
                self.reopen()
        elif type(event) is wire.BlockStart:
            self._by_index[event.index] = self._on_block(event.content_block)
            if self._saw_message_delta:
                self.reopen()
        elif type(event) is wire.MessageStart:
            if self._slots:
                raise MalformedResponseError("a second message began inside the first")
            self._on_message(event.message)
        else:
            self._on_event_without_output(event)

    def _on_event_without_output(self, event: wire.Event) -> None:
        raw = self.untyped_event()  # Raises for `wire.Error` too.
        # Their fields are optional, so a misnamed delta decodes as any of them.
        if isinstance(delta := raw.get("delta"), dict) and has_tag(delta, _DELTAS):
            raise MalformedResponseError(f"a {event.__struct_config__.tag} holds a {delta['type']}")
        if type(event) is wire.BlockStop:
            self._close(self._by_index.get(-1 if event.index is None else event.index))
        elif type(event) is wire.MessageDelta:
            self._saw_message_delta |= event.delta is not None
            self._on_progress(event.delta, event.usage)
            self.note_transformations(event.input_transformations)
        elif type(event) is wire.MessageStop:
            if not (self.stops or self._saw_message_delta):
                raise MalformedResponseError("the message stopped without saying why")
            self.terminated = True

    def on_undecoded(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "content_block_delta", "delta": {"type": str(tag)}} if tag not in _DELTAS:
                self._on_unknown_delta(event.get("index"), event["delta"])
            case _:
                super().on_undecoded(event)

    def on_whole(self, body: dict[str, Any]) -> None:
        if not isinstance(body.get("content"), list):
            raise self.not_a_reply(body)
        self._on_message(convert_or_fail(body, wire.Reply))

    def _on_message(self, message: wire.Reply) -> None:
        self.builder.model, self.response_id = message.model, message.id
        self._on_progress(message, message.usage)
        self.note_transformations(message.input_transformations)
        for index, block in enumerate(message.content or ()):
            slot = self._by_index[index] = self._on_block(block)
            if message.stop_reason:
                self._close(slot)

    def _on_progress(self, progress: wire.Stop | wire.Reply | None, raw_usage: object) -> None:
        if progress and progress.container:
            self._container = self.metadata["container"] = progress.container.id
        if progress and progress.stop_reason:
            self.stops.append(progress.stop_reason)
            self.metadata["stop_sequence"] = progress.stop_sequence
            if details := progress.stop_details:
                self.refusal_reason = details.explanation or details.category or ""
        if usage := self.usage.read(raw_usage, wire.Usage):
            self.metadata["service_tier"] = (self.usage.raw or {}).get("service_tier")
            if usage.iterations:
                _add_compaction(usage, usage.iterations)
            self.usage.report(
                input=usage.input_tokens,
                output=usage.output_tokens,
                cached=usage.cache_read_input_tokens,
                written=usage.cache_creation_input_tokens,
                reasoning=(usage.output_tokens_details or wire.OutputDetails()).thinking_tokens,
            )

    def _on_block(self, raw: dict[str, Any]) -> _Slot:
        builder = self.builder
        slot = _Slot(convert_or_fail(raw, _BLOCKS[raw["type"]]) if has_tag(raw, _BLOCKS) else raw)
        self._slots.append(slot)
        match start := slot.start:
            case wire.TextBlock():
                slot.block = builder.block(ContentKind.TEXT)
                builder.add(slot.block, start.text or "")
                for citation in start.citations or ():
                    self._on_delta(slot, wire.CitationsDelta(citation=citation))
            case wire.ThinkingBlock():
                slot.block = builder.block(ContentKind.THINKING)
                builder.add(slot.block, start.thinking or "")
                self._on_delta(slot, wire.SignatureDelta(signature=start.signature or ""))
            case wire.RedactedThinkingBlock():
                slot.block = builder.block(ContentKind.REDACTED_THINKING)
                builder.open(slot.block)
            case wire.ToolUseBlock():
                require_arguments_in("input", raw)
                slot.block = builder.block(name=start.name)
                builder.open(slot.block)
            case _:
                builder.count_block()
                if not _is_hosted(raw):
                    self.skip(raw)
        self.has_hidden_output |= not isinstance(start, wire.TextBlock)
        return slot

    def _on_delta(self, slot: _Slot, delta: wire.Delta) -> None:
        opened, block = type(slot.start), slot.block
        if block is None:
            if type(delta) is not wire.InputJsonDelta or not _is_hosted(slot.start):
                raise unsupported_output("a delta for an unknown block")
            slot.extra.append(delta.partial_json)
        elif type(delta) is wire.TextDelta and opened is wire.TextBlock:
            self.builder.add(block, delta.text)
        elif type(delta) is wire.InputJsonDelta and opened is wire.ToolUseBlock:
            self.builder.add(block, delta.partial_json)
        elif type(delta) is wire.ThinkingDelta and opened is wire.ThinkingBlock:
            self.builder.add(block, delta.thinking)
        elif type(delta) is wire.SignatureDelta and opened is wire.ThinkingBlock:
            if delta.signature:
                slot.extra.append(delta.signature)
                self.builder.open(block)
        elif type(delta) is wire.CitationsDelta and opened is wire.TextBlock:
            slot.extra.append(require_storable(delta.citation))
            self.builder.cite(block, _citation(delta.citation))
        else:
            tag = delta.__struct_config__.tag
            raise MalformedResponseError(f"a {tag} came for a block of another kind")

    def _on_unknown_delta(self, index: object, delta: dict[str, Any]) -> None:
        slot = self._by_index.get(index) if isinstance(index, int) else None
        fields = {name: value for name, value in delta.items() if name != "type" and value}
        if slot and isinstance(slot.start, dict) and delta["type"] == "compaction_delta":
            slot.start.update(fields)  # It comes in one piece.
        elif slot and slot.block and any(isinstance(value, str) for value in fields.values()):
            raise unsupported_output(f"an unknown delta ({delta['type']})")
        else:
            self.skip(delta)

    def _close(self, slot: _Slot | None) -> None:
        if slot and slot.block:
            slot.block.closed = True

    def settle(self) -> None:
        # A call made by the provider's code execution comes whole, with no deltas.
        for slot in self._slots:
            block, start = slot.block, slot.start
            if isinstance(start, wire.ToolUseBlock) and start.input and block and not block.pieces:
                self.builder.add(block, arguments_text(start.input))

    def layout(self) -> list[Piece]:
        pieces = [*filter(None, map(self._piece, self._slots))]
        if not self.has_hidden_output:
            return pieces  # They are all text.
        if "pause_turn" not in self.stops and not self.builder.calls:
            # Nothing will answer a server's call that the turn's end cut off.
            answered = {piece.id for piece in pieces if piece.kind == "server_result"}
            pieces = [p for p in pieces if p.kind != "server_call" or p.id in answered]
        thoughts = [place for place, piece in enumerate(pieces) if piece.kind == "reasoning"]
        for place in range(max(thoughts, default=0), len(pieces)):
            # A signature covers the provider's ids before it. Later ones are not needed.
            if pieces[place].kind == "call" and not pieces[place].state:
                pieces[place] = Piece("call", pieces[place].refs)
        return pieces

    def is_bound(self, layout: list[Piece]) -> bool:
        """A signature covers the prefix, and a citation points into it."""
        return any(
            "citations" in piece.state if piece.kind == "text" else any(piece.state.values())
            for piece in layout
            if piece.kind in ("reasoning", "text")
        )

    def _piece(self, slot: _Slot) -> Piece | None:
        start, block = slot.start, slot.block
        if isinstance(start, dict):
            return _hosted_piece(start, "".join(slot.extra))
        assert block
        match start:
            case wire.TextBlock():
                return self.builder.text_piece(
                    block, {"citations": slot.extra} if slot.extra else {}
                )
            case wire.ThinkingBlock() if block.refs:
                if slot.extra or not self.options.dialect.signs_thinking:
                    return Piece("reasoning", block.refs, state={"signature": "".join(slot.extra)})
            case wire.RedactedThinkingBlock():
                return Piece("reasoning", block.refs, state={"data": start.data})
            case wire.ToolUseBlock():
                indirect = start.caller and start.caller.get("type") != "direct"
                state = {"caller": require_storable(start.caller), "container": self._container}
                return Piece("call", block.refs, start.id, state if indirect else {})
        return None


def _add_compaction(usage: wire.Usage, iterations: list[wire.Iteration]) -> None:
    """The totals leave out its tokens, which show only here."""
    compactions = [each for each in iterations if each.type == "compaction"]
    if usage.input_tokens is not None:
        usage.input_tokens += sum(each.input_tokens or 0 for each in compactions)
    if usage.output_tokens is not None:
        usage.output_tokens += sum(each.output_tokens or 0 for each in compactions)


def _is_hosted(block: object) -> bool:
    """Whether it is a call that the provider runs itself, its result, or a compaction."""
    tag = block.get("type") if isinstance(block, dict) else None
    if tag in ("compaction", "server_tool_use", "mcp_tool_use"):
        return True
    return isinstance(tag, str) and tag.endswith("_tool_result")


def _hosted_piece(block: dict[str, Any], input_json: str) -> Piece | None:
    match block:
        case {"type": "compaction"}:
            return Piece("server_result", state=require_storable(block))
        case {"tool_use_id": str(id)} if _is_hosted(block):
            return Piece("server_result", id=id, state=require_storable(block))
        case {"id": str(id)} if _is_hosted(block):
            try:
                input = json_text.decode(input_json) if input_json else block.get("input", {})
            except ValueError:
                return None
            return Piece("server_call", id=id, state=require_storable({**block, "input": input}))
    return None


def _citation(raw: dict[str, Any]) -> Citation:
    fields = {
        "url": raw.get("url") or raw.get("source"),
        "title": raw.get("title") or raw.get("document_title"),
        **{name: raw.get(name) for name in ("cited_text", "document_index", "file_id")},
    }
    return convert_or_fail(fields, Citation)
