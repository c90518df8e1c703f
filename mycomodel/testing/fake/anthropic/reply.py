"""Anthropic Messages: a scripted turn as a stream."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import ClassVar

from mycomodel.content import Text, Thinking
from mycomodel.messages import ToolUse, TurnEndReason
from mycomodel.testing.fake.anthropic.rules import pass_over
from mycomodel.testing.fake.checks import Json
from mycomodel.testing.fake.error_bodies import anthropic_error
from mycomodel.testing.fake.families import claude
from mycomodel.testing.fake.reply import Events, Reply, arguments_of, citations_of, halves, words
from mycomodel.testing.script import Commentary, Fault, RawCall, Refusal, StreamError, WebSearch


class MessagesReply(Reply):
    """Writes Anthropic's events. The protocol has no generated images, so they are left out."""

    STOPS: ClassVar[Mapping[TurnEndReason, str]] = {
        TurnEndReason.END_TURN: "end_turn",
        TurnEndReason.MAX_TOKENS: "max_tokens",
        TurnEndReason.TOOL_USE: "tool_use",
        TurnEndReason.PAUSED: "pause_turn",
        TurnEndReason.OTHER: "other",
    }

    def events(self) -> Events:
        opening = self.whole()
        opening["usage"]["output_tokens"] = 1
        yield {"type": "message_start", "message": {**opening, "content": [], "stop_reason": None}}
        yield {"type": "ping"}
        yield from self._finish_paused_search()
        for block in self.turn.blocks:
            if isinstance(block, Fault):
                yield block
            elif isinstance(block, Text | Commentary | Refusal):
                yield from self._text(block)
            elif isinstance(block, Thinking):
                yield from self._thinking(block)
            elif isinstance(block, ToolUse | RawCall):
                yield from self._call("tool_use", "toolu_", block.name, arguments_of(block))
            elif isinstance(block, WebSearch):
                yield from self._search(block)
                yield from self._search_result(self.output[-1]["id"], block)
        after_search = self.output and self.output[-1]["type"] == "web_search_tool_result"
        if self.stop == "pause_turn" and not after_search:
            yield from self._search(WebSearch())  # only a server tool can pause a turn
        final = self.whole()
        delta = {"stop_reason": final["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": delta, "usage": final["usage"]}
        yield {"type": "message_stop"}

    def whole(self) -> Json:
        usage = self.usage
        uncached = usage.input_tokens - usage.cached_input_tokens - usage.cache_write_tokens
        return {
            "id": f"msg_{self.serial}",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": self.output,
            "stop_reason": "refusal" if self.refuses else self.stop,
            "stop_sequence": None,
            "usage": {
                "input_tokens": uncached,
                "cache_read_input_tokens": usage.cached_input_tokens,
                "cache_creation_input_tokens": usage.cache_write_tokens,
                "output_tokens": usage.output_tokens,
                "output_tokens_details": {"thinking_tokens": usage.reasoning_tokens},
            },
        }

    def error_event(self, error: StreamError) -> Json:
        return anthropic_error(error.status, error.message, error.code)

    def _block(self, block: Json, blanks: Json, deltas: Iterable[Json] = ()) -> Events:
        index = len(self.output)
        self.output.append(block)
        if block["type"] not in ("thinking", "redacted_thinking"):
            pass_over(self.chain, "assistant", block)
        yield {"type": "content_block_start", "index": index, "content_block": block | blanks}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}

    def _text(self, block: Text | Commentary | Refusal) -> Events:
        citations = [
            {"type": "web_search_result_location", "encrypted_index": str(index)}
            | {"url": each.url, "title": each.title, "cited_text": each.cited_text or ""}
            for index, each in enumerate(citations_of(block))
        ]
        deltas: list[Json] = [{"type": "citations_delta", "citation": each} for each in citations]
        deltas += ({"type": "text_delta", "text": word} for word in words(block.text))
        whole: Json = {"type": "text", "text": block.text}
        if citations:
            return self._block(
                whole | {"citations": citations}, {"text": "", "citations": []}, deltas
            )
        return self._block(whole, {"text": ""}, deltas)

    def _thinking(self, block: Thinking) -> Events:
        if block.redacted:
            data = self.chain.sign("", self.new_id(""))
            return self._block({"type": "redacted_thinking", "data": data}, {})
        model = claude(self.model)
        default = "omitted" if model and model.version >= (4, 7) else "summarized"
        shown = (self.body.get("thinking") or {}).get("display", default) == "summarized"
        text = block.text if shown else ""
        signature = self.chain.sign(text, self.new_id(""))
        deltas = [{"type": "thinking_delta", "thinking": word} for word in words(text)]
        deltas.append({"type": "signature_delta", "signature": signature})
        whole = {"type": "thinking", "thinking": text, "signature": signature}
        return self._block(whole, {"thinking": "", "signature": ""}, deltas)

    def _call(self, kind: str, id_prefix: str, name: str, arguments: str) -> Events:
        call: Json = {"type": kind, "id": self.new_id(id_prefix), "name": name, "input": {}}
        with suppress(ValueError):
            call["input"] = json.loads(arguments)
        fragments = [""] if arguments == "{}" else ["", *halves(arguments)]
        deltas = ({"type": "input_json_delta", "partial_json": piece} for piece in fragments)
        return self._block(call, {"input": {}}, deltas)

    def _search(self, search: WebSearch) -> Events:
        arguments = json.dumps({"query": search.query})
        return self._call("server_tool_use", "srvtoolu_", "web_search", arguments)

    def _search_result(self, use_id: str, search: WebSearch) -> Events:
        page = {"type": "web_search_result", "url": search.url, "title": search.query}
        page["encrypted_content"] = self.notary.seal(search.url, use_id)
        result = {"type": "web_search_tool_result", "tool_use_id": use_id, "content": [page]}
        return self._block(result, {})

    def _finish_paused_search(self) -> Events:
        content = self.body["messages"][-1]["content"]
        if isinstance(content, list) and content and content[-1]["type"] == "server_tool_use":
            yield from self._search_result(content[-1]["id"], WebSearch())
