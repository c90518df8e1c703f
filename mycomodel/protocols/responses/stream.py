"""Responses events as parts."""

from collections import defaultdict
from typing import Any

import msgspec

from mycomodel._util import json_text
from mycomodel.content import Citation
from mycomodel.errors import MalformedResponseError
from mycomodel.messages import Piece
from mycomodel.parts import ContentKind
from mycomodel.protocols.decoding.builder import Block, Reply
from mycomodel.protocols.decoding.counting import CountReader
from mycomodel.protocols.decoding.reader import Reader, by_tag, has_tag, shaped
from mycomodel.protocols.encoding.turns import Transcript, is_blank
from mycomodel.protocols.failures import classify
from mycomodel.protocols.responses.items import Item, Shelf
from mycomodel_wire import responses as wire

_ITEMS = by_tag(wire.Item)
_KINDS: dict[type, ContentKind | None] = {
    wire.MessageItem: ContentKind.TEXT,
    wire.ReasoningItem: ContentKind.THINKING,
    wire.ImageItem: ContentKind.IMAGE,
    wire.CallItem: None,
}
# The kind of item that each delta adds to.
_TARGETS = {
    wire.TextDelta: wire.MessageItem,
    wire.ArgumentsDelta: wire.CallItem,
    wire.ReasoningDelta: wire.ReasoningItem,
    wire.SummaryDelta: wire.ReasoningItem,
}
_ENDINGS = {wire.Completed: "completed", wire.Incomplete: "incomplete", wire.Failed: "failed"}


class ResponsesReader(Reader):
    decoder = msgspec.json.Decoder(wire.Event)
    tags = by_tag(wire.Event)

    def __init__(self, transcript: Transcript, limit: int | None, reply: Reply) -> None:
        super().__init__(transcript, limit, reply)
        self._items: list[Item] = []
        self._shelves: dict[type, Shelf] = defaultdict(Shelf)

    def on_event(self, event: Any) -> None:
        kind = type(event)
        if kind in _TARGETS:
            item = self._item_of(event, _TARGETS[kind])
            if kind is wire.SummaryDelta:
                self.reply.add(self._summary(item, event.summary_index or 0), event.delta)
            else:
                self.reply.add(item.block, event.delta)
        elif kind is wire.ItemAdded or kind is wire.ItemDone:
            self._on_item(event.item, event.output_index, is_done=kind is wire.ItemDone)
        elif kind is wire.ArgumentsDone:
            self._complete_call(self._item_of(event, wire.CallItem).block, event.arguments)
        elif kind is wire.RefusalDelta:
            self.refusal += filter(None, [event.delta])
        elif kind is wire.AnnotationAdded:
            self._cite(self._item_of(event, wire.MessageItem).block, event.annotation)
        elif kind is wire.Created:
            self.reply.model = event.response.model if event.response else None
        elif kind in _ENDINGS:
            self._on_end(event.response, _ENDINGS[kind])
        elif kind is wire.Error:
            raise classify.in_stream(msgspec.to_builtins(event))

    def on_whole(self, body: dict[str, Any]) -> None:
        if "output" not in body:
            raise MalformedResponseError(f"the JSON is no response; {classify.CHECK_ADDRESS}")
        self._on_end(shaped(body, wire.Response), "completed")

    def _item_of(self, event: Any, kind: type) -> Item:
        item = self._shelves[kind].for_delta(event.item_id, event.output_index)
        return item or self._new_item(kind(id=event.item_id), event.output_index)

    def _new_item(self, described: Any, index: object) -> Item:
        kind = type(described)
        item = Item(described, self.reply.block(_KINDS[kind], getattr(described, "name", "") or ""))
        last = self._items[-1] if self._items else None
        # Reasoning that begins inside an open message led to it, and must go back before it.
        precedes = kind is wire.ReasoningItem and last and last.is_open_message
        self._items.insert(-1 if precedes else len(self._items), item)
        self._shelves[kind].add(item, index)
        if item.block.name:
            self.reply.open(item.block)
        return item

    def _summary(self, item: Item, index: int) -> Block:
        if index not in item.summaries:
            item.summaries[index] = self.reply.block(ContentKind.THINKING)
        return item.summaries[index]

    def _on_item(self, raw: dict[str, Any], index: object, is_done: bool) -> None:
        if not has_tag(raw, _ITEMS):
            return
        described = shaped(raw, _ITEMS[raw["type"]])
        shelf = self._shelves[type(described)]
        known = shelf.for_done(described, index) if is_done else shelf.repeated(described, index)
        item = known or self._new_item(described, index)
        if is_done:
            self._finish_item(item, described)

    def _finish_item(self, item: Item, described: Any) -> None:
        """Emit whatever the final description holds that the deltas did not."""
        if item.is_done:
            if isinstance(described, wire.ReasoningItem) and not item.latest.encrypted_content:
                item.latest = described
            return
        item.latest, item.is_done = described, True
        reply, block = self.reply, item.block
        match described:
            case wire.MessageItem(content=parts):
                self._complete_text(block, "".join([part.text or "" for part in parts or ()]))
                self.is_cut |= described.status == "incomplete"
                already_cited = bool(block.citations)
                for part in parts or ():
                    if part.refusal and not self.refusal:
                        self.refusal.append(part.refusal)
                    for annotation in () if already_cited else part.annotations or ():
                        self._cite(block, annotation)
            case wire.CallItem():
                block.name = block.name or described.name or ""
                reply.open(block)
                self._complete_call(block, described.arguments)
                self.is_cut |= described.status == "incomplete"
            case wire.ReasoningItem() if not (block.pieces or item.summaries):
                for index, thought in enumerate(described.summary or ()):
                    reply.add(self._summary(item, index), thought.text or "")
                reply.add(
                    block, "".join([thought.text or "" for thought in described.content or ()])
                )
            case wire.ImageItem() if described.result:
                form = described.output_format or "png"
                media_type = "image/svg+xml" if form == "svg" else f"image/{form}"
                reply.add(block, f"data:{media_type};base64,{described.result}")

    def _complete_text(self, block: Block, text: str) -> None:
        if not self.reply.complete(block, text):
            final = "".join(json_text.mend_surrogates(text).split())
            if not "".join(block.text.split()).startswith(final):
                raise MalformedResponseError("the reply's final text differs from its deltas")

    def _complete_call(self, call: Block, arguments: str | None) -> None:
        if arguments and not self.reply.complete(call, arguments):
            try:
                if json_text.decode(arguments) == json_text.decode(call.text):
                    return
            except ValueError:
                pass
            raise MalformedResponseError(f"the call of {call.name!r} differs from its deltas")

    def _cite(self, block: Block, note: wire.Annotation | None) -> None:
        if note:
            citation = Citation(
                url=note.url,
                title=note.title or note.filename,
                start_index=note.start_index,
                end_index=note.end_index,
                file_id=note.file_id,
            )
            self.reply.cite(block, citation)

    def _on_end(self, response: wire.Response, ending: str) -> None:
        self.reply.model = self.reply.model or response.model
        if usage := response.usage:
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
            raise classify.interrupted(status)
        self._reconcile(response.output or [])
        details = response.incomplete_details
        self.stop = (details and details.reason) or status
        # Local servers call a cut reply completed; only its length gives it away.
        self.is_cut |= bool(usage and self.limit and usage.output_tokens == self.limit)
        self.ended = True

    def _reconcile(self, output: list[dict[str, Any]]) -> None:
        """Finish the items that the stream left open or never sent."""
        listed = [shaped(raw, _ITEMS[raw["type"]]) for raw in output if has_tag(raw, _ITEMS)]
        matches = {
            kind: iter(self._shelves[kind].for_output([i for i in listed if type(i) is kind]))
            for kind in set(map(type, listed))
        }
        for described in listed:
            item = next(matches[type(described)]) or self._new_item(described, None)
            self._finish_item(item, described)

    def settle(self) -> None:
        for item in self._items:
            if isinstance(item.latest, wire.CallItem):
                self.reply.open(item.block)  # Raises for a call that never got a name.
                if not item.is_done and not item.block.pieces:
                    self._complete_call(item.block, item.latest.arguments)

    def layout(self) -> list[Piece]:
        pieces = [piece for item in self._items if (piece := _piece(item))]
        if self.transcript.call.dialect.signs_thinking:  # Claude, behind a gateway.
            return [p for p in pieces if p.kind != "reasoning" or "encrypted_content" in p.state]
        return pieces

    def is_bound(self, layout: list[Piece]) -> bool:
        is_claude = self.transcript.call.dialect.signs_thinking
        return is_claude and any(piece.kind == "reasoning" for piece in layout)


class ResponsesCountReader(CountReader):
    answer = wire.Count


def _piece(item: Item) -> Piece | None:
    block, state = item.block, dict[str, Any]()
    match latest := item.latest:
        case wire.MessageItem() if not is_blank(block.text):
            return Piece("text", block.refs, state={"phase": latest.phase} if latest.phase else {})
        case wire.CallItem():
            state = {"namespace": latest.namespace} if latest.namespace else {}
            return Piece("call", block.refs, state=state)
        case wire.ReasoningItem():
            if item.is_done and latest.encrypted_content:  # An earlier copy may be partial.
                state["encrypted_content"] = latest.encrypted_content
            if block.refs:
                state["content"] = list(block.refs)
            refs = tuple(ref for summary in item.summaries.values() for ref in summary.refs)
            # A summary by itself is of no use to the provider, and is refused.
            return Piece("reasoning", refs, state=state) if state else None
    return None
