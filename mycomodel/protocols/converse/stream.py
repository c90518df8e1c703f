"""Converse events, or a whole reply, as parts."""

from typing import Any

from mycomodel.errors import MalformedResponseError
from mycomodel.messages import Piece
from mycomodel.protocols.converse.blocks import Blocks, Kind
from mycomodel.protocols.converse.models import binds_thinking
from mycomodel.protocols.converse.tools import STUB
from mycomodel.protocols.decoding.reader import Reader, ReplyContext
from mycomodel.protocols.decoding.values import (
    arguments_text,
    convert_or_fail,
    require_storable,
    unsupported_output,
)
from mycomodel.protocols.failures import classify
from mycomodel_wire import converse as wire


class ConverseReader(Reader[wire.Event]):
    """A stream ends with `messageStop` and then `metadata`. Without both, it was cut."""

    event_type = wire.Event

    def __init__(self, context: ReplyContext) -> None:
        super().__init__(context)
        self.usage.input_excludes_cache = True
        self._blocks = Blocks(self.builder)
        self._stop_reasons: list[str] = []
        self._has_metadata = False

    def on_event(self, event: wire.Event) -> None:
        name, index = self.frame[0], event.contentBlockIndex
        if name == b"contentBlockDelta":
            if not (event.delta and self._on_delta(index, event.delta)):
                self._refuse_unknown("delta")
        elif event.delta or (event.start and name != b"contentBlockStart"):
            raise unsupported_output(f"content in a {name.decode(errors='replace')[:100]} event")
        elif name == b"contentBlockStart":
            if not (event.start and self._on_start(index, event.start)):
                self._refuse_unknown("start")
        elif name == b"contentBlockStop":
            self._blocks.stop(index)
        elif name == b"messageStart":
            if self._blocks.slots:
                raise MalformedResponseError("a second message began inside the first")
        elif name == b"messageStop":
            self.require_no_error()
            self._on_stop(event)
        elif name == b"metadata":
            self.require_no_error()
            self._on_metadata(event)
        elif name.endswith(b"Exception"):
            fields = self.untyped_event()
            raise classify.in_stream({**fields, "type": name.decode()})
        else:
            self.skip(self.untyped_event())

    def on_whole(self, body: dict[str, Any]) -> None:
        if not isinstance(body.get("output"), dict):
            raise self.not_a_reply(body)
        reply = convert_or_fail(body, wire.Reply)
        for index, block in enumerate(reply.output.message.content):
            if not self._on_whole_block(index, block):
                _refuse_members(body["output"]["message"]["content"][index])
            self._blocks.stop(index)
        self._on_metadata(reply)
        self._on_stop(reply)

    def _on_start(self, index: int | None, start: wire.Start) -> bool:
        """False if it is of no known kind, like `_on_delta` and `_on_whole_block`."""
        if start.toolUse:
            self._start_call(index, start.toolUse)
        elif start.toolResult:
            self._start_result(index, start.toolResult)
        return bool(start.toolUse or start.toolResult or start.image)

    def _on_delta(self, index: int | None, delta: wire.Delta) -> bool:
        blocks, is_known = self._blocks, False
        if delta.citation:
            is_known = True
            blocks.cite(index, delta.citation)
        if delta.text is not None:
            is_known = True
            self.builder.add(blocks.content(index, Kind.TEXT).block, delta.text)
        if delta.toolUse and delta.toolUse.input is not None:
            is_known = True
            self._add_input(index, delta.toolUse.input)
        if thought := delta.reasoningContent:
            text, signature, redacted = thought.text, thought.signature, thought.redactedContent
            is_known = self._add_reasoning(index, text, signature, redacted)
        if delta.toolResult is not None:
            is_known = True
            blocks.started(index, Kind.SERVER_RESULT).extra += delta.toolResult
        if delta.image:
            is_known = True
            self._add_image(index, delta.image)
        return is_known

    def _on_whole_block(self, index: int, block: wire.ReplyBlock) -> bool:
        if call := block.toolUse:
            self._start_call(index, call)
            if call.input is not None:
                self._add_input(index, arguments_text(call.input))
        elif result := block.toolResult:
            self._start_result(index, result)
            self._on_delta(index, wire.Delta(toolResult=result.content))
        elif reasoning := block.reasoningContent:
            shown = reasoning.reasoningText or wire.WholeReasoningText()
            return self._add_reasoning(
                index, shown.text, shown.signature, reasoning.redactedContent
            )
        elif cited := block.citationsContent:
            for citation in cited.citations or ():
                self._blocks.cite(index, citation)
            for each in cited.content or ():
                self._on_delta(index, wire.Delta(text=each.text or None))
        else:
            return self._on_delta(index, wire.Delta(text=block.text, image=block.image))
        return True

    def _start_call(self, index: int | None, call: wire.CallStart | wire.WholeCall) -> None:
        if call.name == STUB.name and not self.options.tools:
            raise MalformedResponseError("the model called a tool, though none was offered")
        is_hosted = call.type == "server_tool_use"
        self.has_hidden_output |= is_hosted
        kind = Kind.SERVER_CALL if is_hosted else Kind.CALL
        self._blocks.start(index, kind, toolUseId=call.toolUseId, name=call.name, type=call.type)

    def _start_result(self, index: int | None, result: wire.ResultStart | wire.WholeResult) -> None:
        id, status = result.toolUseId, result.status
        self._blocks.start(index, Kind.SERVER_RESULT, toolUseId=id, type=result.type, status=status)

    def _add_input(self, index: int | None, piece: str) -> None:
        slot = self._blocks.started(index, Kind.CALL, Kind.SERVER_CALL)
        if slot.kind is Kind.CALL:
            self.builder.add(slot.block, piece)
        else:
            slot.extra.append(piece)

    def _add_reasoning(
        self, index: int | None, text: str | None, signature: str | None, redacted: str | None
    ) -> bool:
        self.has_hidden_output = True
        if text or signature:
            slot = self._blocks.content(index, Kind.THINKING)
            self.builder.add(slot.block, text or "")
            if signature:
                slot.extra.append(require_storable(signature))
                self.builder.open(slot.block)
        if redacted:
            self._blocks.add_bytes(self._blocks.content(index, Kind.REDACTED), redacted)
        return (text, signature, redacted) != (None, None, None)

    def _add_image(self, index: int | None, image: wire.ImageBytes) -> None:
        if image.error:
            raise classify.in_stream(image.error)
        if not image.source or image.source.bytes is None:
            raise unsupported_output("an image without its bytes")
        self._blocks.add_bytes(self._blocks.content(index, Kind.IMAGE), image.source.bytes)

    def _refuse_unknown(self, field: str) -> None:
        event = self.untyped_event()
        if not isinstance(event.get(field), dict):
            raise MalformedResponseError(f"an event is malformed: it has no {field}")
        _refuse_members(event[field])

    def _on_stop(self, event: wire.Event | wire.Reply) -> None:
        if not event.stopReason:
            raise MalformedResponseError("the message stopped without saying why")
        self._stop_reasons.append(event.stopReason)
        self.metadata["additional_model_response_fields"] = event.additionalModelResponseFields
        self._end_if_complete()

    def _on_metadata(self, event: wire.Event | wire.Reply) -> None:
        if usage := self.usage.read(event.usage, wire.Usage):
            self.usage.report(
                input=usage.inputTokens,
                output=usage.outputTokens,
                cached=usage.cacheReadInputTokens,
                written=usage.cacheWriteInputTokens,
            )
        self.metadata |= {
            "latency_ms": _member(event.metrics, "latencyMs"),
            "service_tier": _member(event.serviceTier, "type"),
            "performance": _member(event.performanceConfig, "latency"),
            "trace": event.trace,
        }
        self._has_metadata = True
        self._end_if_complete()

    def _end_if_complete(self) -> None:
        if self._stop_reasons and self._has_metadata:
            self.stops, self.terminated = self._stop_reasons, True

    def settle(self) -> None:
        self._blocks.settle()

    def layout(self) -> list[Piece]:
        return self._blocks.layout(keeps_ids=binds_thinking(self.options))

    def is_bound(self, layout: list[Piece]) -> bool:
        return binds_thinking(self.options) and any(p.kind == "reasoning" for p in layout)


def _refuse_members(union: dict[str, Any]) -> None:
    """A block or a delta of an unknown kind is output, unless it is empty."""
    if names := [name for name, value in union.items() if value]:
        raise unsupported_output(f"a block of the kind {', '.join(names)}")


def _member(value: object, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None
