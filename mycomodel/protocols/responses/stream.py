"""Responses events as parts."""

from collections import defaultdict
from typing import Any, get_args

from mycomodel.content import Citation
from mycomodel.errors import ExecutionError
from mycomodel.messages import Piece
from mycomodel.parts import ContentKind
from mycomodel.protocols.decoding.builder import Block
from mycomodel.protocols.decoding.logprobs import read_logprobs
from mycomodel.protocols.decoding.reader import Reader, ReplyContext
from mycomodel.protocols.decoding.values import (
    by_tag,
    convert_or_fail,
    has_tag,
    require_arguments_in,
    unsupported_output,
)
from mycomodel.protocols.failures import classify
from mycomodel.protocols.responses.cuts import has_used_all_tokens
from mycomodel.protocols.responses.hosted import HostedItem, is_hosted, require_none_for_the_client
from mycomodel.protocols.responses.items import Item, ItemIndex
from mycomodel.protocols.responses.layout import lay_out
from mycomodel_wire import responses as wire

_ITEMS = by_tag(wire.Item)
_KINDS: dict[type, ContentKind | None] = {
    wire.MessageItem: ContentKind.TEXT,
    wire.ReasoningItem: ContentKind.THINKING,
    wire.ImageItem: ContentKind.IMAGE,
    wire.CallItem: None,
}
_SKIPPED = frozenset(kind for kind in get_args(wire.Event) if kind.__name__.startswith("Skipped"))
_UNFINISHED = ("in_progress", "incomplete", "failed", "cancelled")


class ResponsesReader(Reader[wire.Event]):
    event_type = wire.Event
    tags = by_tag(wire.Event)

    def __init__(self, context: ReplyContext) -> None:
        super().__init__(context)
        self._items: list[Item | HostedItem] = []
        self._indexes: dict[type, ItemIndex] = defaultdict(ItemIndex)
        self._hosted: dict[str, HostedItem] = {}

    def on_event(self, event: wire.Event) -> None:
        builder = self.builder
        if type(event) is wire.TextDelta:
            item = self._item_of(wire.MessageItem, event.item_id, event.output_index)
            builder.add(item.block, event.delta)
        elif type(event) is wire.ArgumentsDelta:
            item = self._item_of(wire.CallItem, event.item_id, event.output_index)
            builder.add(item.block, event.delta)
        elif type(event) is wire.SummaryDelta:
            item = self._item_of(wire.ReasoningItem, event.item_id, event.output_index)
            builder.add(self._summary(item, event.summary_index or 0), event.delta)
        elif type(event) is wire.ReasoningDelta:
            item = self._item_of(wire.ReasoningItem, event.item_id, event.output_index)
            builder.add(item.block, event.delta)
        elif type(event) is wire.ItemAdded:
            self._on_item(event.item, event.output_index, is_done=False)
        elif type(event) is wire.ItemDone:
            self._on_item(event.item, event.output_index, is_done=True)
        elif type(event) not in _SKIPPED:
            self._on_uncommon_event(event)

    def on_undecoded(self, event: dict[str, Any]) -> None:
        tag = event.get("type")
        if has_tag(event, self.tags):
            super().on_undecoded(event)
        elif tag in ("response.reasoning_part.added", "response.reasoning_part.done"):
            pass  # vLLM's name for the content parts of reasoning, which its item repeats.
        elif str(event.get("item_id")) not in self._hosted:
            self.skip(event)

    def on_whole(self, body: dict[str, Any]) -> None:
        if "output" not in body:
            raise self.not_a_reply(body)
        self._on_end(convert_or_fail(body, wire.Response), "completed")

    def _on_uncommon_event(self, event: wire.Event) -> None:
        if type(event) is wire.TextDone:
            item = self._item_of(wire.MessageItem, event.item_id, event.output_index)
            self._on_part_done(item, event.content_index, event.text)
            if event.logprobs:
                self.logprobs += read_logprobs(event.logprobs)
        elif type(event) is wire.PartDone:
            if event.part and event.part.type == "output_text":
                item = self._item_of(wire.MessageItem, event.item_id, event.output_index)
                self._on_part_done(item, event.content_index, event.part.text)
            elif event.part:
                self._on_other_part(event.part)
        elif type(event) is wire.ArgumentsDone:
            call = self._item_of(wire.CallItem, event.item_id, event.output_index).block
            self.builder.complete_call(call, event.arguments or "")
            call.closed = True
        elif type(event) is wire.Created:
            self.builder.model = event.response.model if event.response else None
        elif type(event) is wire.Completed:
            self._on_end(event.response, "completed")
        elif type(event) is wire.SummaryDone:
            item = self._item_of(wire.ReasoningItem, event.item_id, event.output_index)
            self.builder.complete(self._summary(item, event.summary_index or 0), event.text or "")
        elif type(event) is wire.ReasoningDone:
            item = self._item_of(wire.ReasoningItem, event.item_id, event.output_index)
            self.builder.complete(item.block, event.text or "")
        elif type(event) is wire.RefusalDelta:
            self.refusal += filter(None, [event.delta])
        elif type(event) is wire.RefusalDone:
            self._on_other_part(wire.MessagePart(refusal=event.refusal))
        elif type(event) is wire.AnnotationAdded:
            item = self._item_of(wire.MessageItem, event.item_id, event.output_index)
            self._cite(item.block, event.annotation)
        elif type(event) is wire.Incomplete:
            self._on_end(event.response, "incomplete")
        elif type(event) is wire.Failed:
            self._on_end(event.response, "failed")
        elif type(event) is wire.AudioDelta or type(event) is wire.TranscriptDelta:
            raise unsupported_output("audio")
        elif type(event) is wire.Error:
            raise classify.in_stream(self.frame[1])

    def _item_of(self, kind: type[wire.Item], id: str | None, index: int | None) -> Item:
        return self._indexes[kind].for_delta(id, index) or self._new_item(kind(id=id), index)

    def _new_item(self, described: wire.Item, index: int | None) -> Item:
        kind = type(described)
        name = described.name if isinstance(described, wire.CallItem) else None
        item = Item(described, self.builder.block(_KINDS[kind], name or ""))
        last = self._items[-1] if self._items else None
        # Reasoning that begins inside an open message led to it, and must go back before it.
        precedes = kind is wire.ReasoningItem and isinstance(last, Item) and last.is_open_message
        self._items.insert(-1 if precedes else len(self._items), item)
        self._indexes[kind].add(item, index)
        self.has_hidden_output |= kind is wire.ReasoningItem
        if name:
            self.builder.open(item.block)
        return item

    def _summary(self, item: Item, index: int) -> Block:
        if index not in item.summaries:
            item.summaries[index] = self.builder.block(ContentKind.THINKING)
        return item.summaries[index]

    def _on_item(self, raw: dict[str, Any], index: int | None, is_done: bool) -> None:
        if not has_tag(raw, _ITEMS):
            self._on_other_item(raw, index, is_done)
            return
        described = _described(raw)
        items = self._indexes[type(described)]
        known = items.for_done(described, index) if is_done else items.repeated(described, index)
        item = known or self._new_item(described, index)
        if is_done:
            self._finish_item(item, described)

    def _on_other_item(self, raw: dict[str, Any], index: int | None, is_done: bool) -> None:
        if not is_hosted(raw.get("type")):
            self.skip(raw)
            return
        names = str(raw.get("id") or f"{raw['type']} {index}"), f"{raw['type']} {index}"
        if not (item := self._hosted.get(names[0]) or self._hosted.get(names[1])):
            self.builder.count_block()
            self._items.append(item := HostedItem(raw))
            self.has_hidden_output = True
        self._hosted.update(dict.fromkeys(names, item))
        if not item.is_done:
            item.latest, item.is_done = raw, is_done

    def _on_part_done(self, item: Item, index: int | None, text: str | None) -> None:
        item.parts[index or 0] = text or ""
        if not item.block.pieces and not index:
            self.builder.complete(item.block, text or "")

    def _on_other_part(self, part: wire.MessagePart | wire.DonePart) -> None:
        if part.refusal and not self.refusal:
            self.refusal.append(part.refusal)
        elif part.text is None and part.type not in (None, "refusal", "output_text"):
            raise unsupported_output(f"a content part of type {part.type}")

    def _finish_item(self, item: Item, described: wire.Item) -> None:
        """Emit whatever a final description holds that the deltas and earlier ones did not."""
        builder, block, was_done = self.builder, item.block, item.is_done
        if was_done and block.kind and described == item.latest:
            return  # A call is compared again, in case deltas came after its end.
        has_blob = isinstance(item.latest, wire.ReasoningItem) and item.latest.encrypted_content
        if not was_done or (isinstance(described, wire.ReasoningItem) and not has_blob):
            item.latest, item.is_done = described, True
        if type(described) is wire.MessageItem:
            self._complete_message(block, described)
        elif type(described) is wire.CallItem:
            block.name = block.name or described.name or ""
            builder.open(block)
            builder.complete_call(block, described.arguments or "")
            block.closed = described.status not in _UNFINISHED
            self.is_cut |= described.status == "incomplete"
        elif type(described) is wire.ReasoningItem:
            self._complete_reasoning(item, described)
        elif type(described) is wire.ImageItem and described.result and not block.pieces:
            form = described.output_format or "png"
            media_type = "image/svg+xml" if form == "svg" else f"image/{form}"
            builder.add(block, f"data:{media_type};base64,{described.result}")

    def _complete_message(self, block: Block, described: wire.MessageItem) -> None:
        parts = described.content or ()
        self.builder.complete_text(block, "".join([part.text or "" for part in parts]))
        self.is_cut |= described.status == "incomplete"
        is_cited, has_logprobs = bool(block.citations), bool(self.logprobs)
        for part in parts:
            self._on_other_part(part)
            if part.logprobs and not has_logprobs:
                self.logprobs += read_logprobs(part.logprobs)
            for annotation in () if is_cited else part.annotations or ():
                self._cite(block, annotation)

    def _complete_reasoning(self, item: Item, described: wire.ReasoningItem) -> None:
        """Some servers stream one form of reasoning and repeat it in the other; one is taken."""
        builder, has_text, has_summary = self.builder, bool(item.block.pieces), bool(item.summaries)
        if has_summary or not has_text:
            for index, thought in enumerate(described.summary or ()):
                builder.complete(self._summary(item, index), thought.text or "")
        if has_text or not has_summary:
            builder.complete(
                item.block, "".join([each.text or "" for each in described.content or ()])
            )

    def _cite(self, block: Block, note: wire.Annotation | None) -> None:
        if note:
            citation = Citation(
                url=note.url,
                title=note.title or note.filename,
                start_index=note.start_index,
                end_index=note.end_index,
                file_id=note.file_id,
            )
            self.builder.cite(block, citation)

    def _on_end(self, response: wire.Response, ending: str) -> None:
        self.builder.model = self.builder.model or response.model
        self.response_id = response.id
        self.metadata["service_tier"] = response.service_tier
        self.note_transformations(response.input_transformations)
        if usage := self.usage.read(response.usage, wire.Usage):
            inputs = usage.input_tokens_details or wire.InputDetails()
            outputs = usage.output_tokens_details or wire.OutputDetails()
            self.usage.report(
                input=usage.input_tokens,
                output=usage.output_tokens,
                total=usage.total_tokens,
                cached=inputs.cached_tokens,
                written=inputs.cache_write_tokens,
                reasoning=outputs.reasoning_tokens,
            )
        status = response.status if ending == "completed" and response.status else ending
        if response.error or status == "failed":
            raise classify.in_stream(response.error or "the response failed")
        if status in ("queued", "in_progress"):
            raise ExecutionError(f"the server interrupted the reply: {status}", retryable=True)
        self._reconcile(response.output or [])
        details = response.incomplete_details
        self.stops.append((details and details.reason) or status)
        if counted := self.usage.total():
            self.is_cut |= has_used_all_tokens(counted, self.options, self.builder)
        self.terminated = True

    def _reconcile(self, output: list[dict[str, Any]]) -> None:
        """Finish the items that the stream left open or never sent."""
        listed: list[wire.Item] = [_described(raw) for raw in output if has_tag(raw, _ITEMS)]
        matches = {
            kind: iter(self._indexes[kind].for_output([i for i in listed if type(i) is kind]))
            for kind in set(map(type, listed))
        }
        known = iter(listed)
        for index, raw in enumerate(output):
            if has_tag(raw, _ITEMS):
                described = next(known)
                item = next(matches[type(described)]) or self._new_item(described, None)
                self._finish_item(item, described)
            else:
                self._on_other_item(raw, index, is_done=True)

    def settle(self) -> None:
        if self._hosted:
            hosted = [item for item in self._items if isinstance(item, HostedItem)]
            require_none_for_the_client(hosted, self.options.tools)
        for item in self._items:
            if isinstance(item, HostedItem):
                continue
            if item.parts:
                text = "".join([item.parts[index] for index in sorted(item.parts)])
                received = self.builder.received(item.block)
                if text != received and text not in received:  # The search is far slower.
                    self.builder.complete_text(item.block, text)
            if isinstance(item.latest, wire.MessageItem) and not item.is_done:
                announced = "".join([part.text or "" for part in item.latest.content or ()])
                if not self.builder.received(item.block):
                    self.builder.add(item.block, announced)
            if isinstance(item.latest, wire.CallItem):
                self.builder.open(item.block)  # Raises for a call that never got a name.
                if not item.is_done and not item.block.pieces:
                    self.builder.complete_call(item.block, item.latest.arguments or "")

    def layout(self) -> list[Piece]:
        return lay_out(self._items, self.builder, self.options.dialect)

    def is_bound(self, layout: list[Piece]) -> bool:
        is_claude = self.options.dialect.signs_thinking
        return is_claude and any(piece.kind == "reasoning" for piece in layout)


def _described(raw: dict[str, Any]) -> wire.Item:
    if raw["type"] == "function_call":
        require_arguments_in("arguments", raw)
    item: wire.Item = convert_or_fail(raw, _ITEMS[raw["type"]])
    return item
