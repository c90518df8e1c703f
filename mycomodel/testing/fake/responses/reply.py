"""OpenAI Responses: a scripted turn as a stream."""

from collections.abc import Iterable, Iterator, Mapping
from typing import ClassVar

from mycomodel.content import Image, Text, Thinking
from mycomodel.messages import ToolUse, TurnEndReason
from mycomodel.testing.fake.checks import Json
from mycomodel.testing.fake.error_bodies import openai_error
from mycomodel.testing.fake.reply import Events, Reply, arguments_of, halves, url_citations, words
from mycomodel.testing.script import Commentary, Fault, RawCall, Refusal, StreamError, WebSearch


class ResponsesReply(Reply):
    """Writes the events of Responses. The protocol cannot pause, so a paused turn just ends."""

    STOPS: ClassVar[Mapping[TurnEndReason, str]] = {
        TurnEndReason.END_TURN: "completed",
        TurnEndReason.MAX_TOKENS: "max_output_tokens",
        TurnEndReason.TOOL_USE: "completed",
        TurnEndReason.PAUSED: "completed",
        TurnEndReason.OTHER: "max_messages",
    }

    def events(self) -> Events:
        for number, event in enumerate(self._unnumbered_events()):
            yield event if isinstance(event, Fault) else {**event, "sequence_number": number}

    def _unnumbered_events(self) -> Events:
        yield {"type": "response.created", "response": self._response("in_progress", output=[])}
        for block in self.turn.blocks:
            if isinstance(block, Fault):
                yield block
            elif isinstance(block, Text | Commentary | Refusal):
                yield from self._message(block)
            elif isinstance(block, Thinking):
                yield from self._reasoning(block)
            elif isinstance(block, ToolUse | RawCall):
                yield from self._call(block)
            elif isinstance(block, WebSearch):
                action = {"type": "search", "query": block.query}
                yield from self._item("ws_", {"type": "web_search_call", "action": action}, {})
            elif isinstance(block, Image):
                data = block.source.rpartition(",")[2]
                image = {"type": "image_generation_call", "result": data}
                yield from self._item("ig_", image, {"result": None})
        final = self.whole()
        yield {"type": f"response.{final['status']}", "response": final}

    def whole(self) -> Json:
        usage = self.usage
        counts = {
            "input_tokens": usage.input_tokens,
            "input_tokens_details": {
                "cached_tokens": usage.cached_input_tokens,
                "cache_write_tokens": usage.cache_write_tokens,
            },
            "output_tokens": usage.output_tokens,
            "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
            "total_tokens": usage.input_tokens + usage.output_tokens,
        }
        if self.stop == "completed":
            return self._response("completed", usage=counts)
        return self._response("incomplete", usage=counts, incomplete_details={"reason": self.stop})

    def error_event(self, error: StreamError) -> Json:
        return {"type": "error", "error": openai_error(error.status, error.message, error.code)}

    def _response(self, status: str, **fields: object) -> Json:
        return {
            "id": f"resp_{self.serial}",
            "object": "response",
            "created_at": 0,
            "model": self.body["model"],
            "status": status,
            "output": self.output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            **fields,
        }

    def _item(self, id_prefix: str, item: Json, blanks: Json, inner: Iterable[Json] = ()) -> Events:
        item_id = self.new_id(id_prefix)
        if item["type"] != "reasoning":
            item["status"] = "completed"
            blanks["status"] = "in_progress"
            if self.output and self.output[-1]["type"] == "reasoning":
                item_id += f"_after_{self.output[-1]['id']}"
        item["id"] = item_id
        place = {"output_index": len(self.output)}
        self.output.append(item)
        yield {"type": "response.output_item.added", **place, "item": item | blanks}
        for event in inner:
            yield {**event, "type": f"response.{event['type']}", "item_id": item_id, **place}
        yield {"type": "response.output_item.done", **place, "item": item}

    def _message(self, block: Text | Commentary | Refusal) -> Events:
        part: Json
        if isinstance(block, Refusal):
            part, key = {"type": "refusal", "refusal": block.text}, "refusal"
        else:
            notes = [{"type": "url_citation", **each} for each in url_citations(block)]
            part, key = {"type": "output_text", "text": block.text, "annotations": notes}, "text"
        item: Json = {"type": "message", "role": "assistant", "content": [part]}
        if any(isinstance(each, Commentary) for each in self.turn.blocks):
            item["phase"] = "commentary" if isinstance(block, Commentary) else "final_answer"
        inner = _part("content_part", part["type"], part, key, content_index=0, logprobs=[])
        return self._item("msg_", item, {"content": []}, inner)

    def _reasoning(self, block: Thinking) -> Events:
        item: Json = {"type": "reasoning", "summary": []}
        inner: Iterable[Json] = ()
        shown = block.text and not block.redacted
        if self.server.blobs == "never":
            if not shown:
                return iter(())
            item["content"] = [part := {"type": "reasoning_text", "text": block.text}]
            inner = _part("content_part", "reasoning_text", part, "text", content_index=0)
            return self._item("rs_", item, {"content": []}, inner)
        if shown:
            item["summary"] = [part := {"type": "summary_text", "text": block.text}]
            inner = _part(
                "reasoning_summary_part", "reasoning_summary_text", part, "text", summary_index=0
            )
        blanks: Json = {"summary": []}
        asked = "reasoning.encrypted_content" in (self.body.get("include") or ())
        if asked or self.server.blobs == "always":
            item["encrypted_content"] = self.notary.seal("reasoning", self.new_id("rs_"))
            blanks["encrypted_content"] = item["encrypted_content"][:8]  # only the last copy counts
        return self._item("rs_", item, blanks, inner)

    def _call(self, call: ToolUse | RawCall) -> Events:
        arguments = arguments_of(call)
        item = {"type": "function_call", "call_id": self.new_id("call_"), "name": call.name}
        inner = [{"type": "function_call_arguments.delta", "delta": d} for d in halves(arguments)]
        inner.append(
            {"type": "function_call_arguments.done", "name": call.name, "arguments": arguments}
        )
        return self._item("fc_", {**item, "arguments": arguments}, {"arguments": ""}, inner)


def _part(holder: str, kind: str, part: Json, key: str, **place: object) -> Iterator[Json]:
    """The events of one part of an item, whose text is `part[key]`."""
    blanks: Json = {key: "", "annotations": []} if "annotations" in part else {key: ""}
    yield {"type": f"{holder}.added", **place, "part": part | blanks}
    for word in words(part[key]):
        yield {"type": f"{kind}.delta", **place, "delta": word}
    for index, note in enumerate(part.get("annotations", ())):
        added = {"annotation_index": index, "annotation": note}
        yield {"type": f"{kind}.annotation.added", **place, **added}
    yield {"type": f"{kind}.done", **place, key: part[key]}
    yield {"type": f"{holder}.done", **place, "part": part}
