"""Chat Completions: a scripted turn as a stream."""

from collections.abc import Iterator, Mapping
from typing import ClassVar

from mycomodel.content import Image, Text, Thinking
from mycomodel.messages import ToolUse, TurnEndReason
from mycomodel.testing.fake.checks import Json
from mycomodel.testing.fake.completions.params import is_mistral_on_azure
from mycomodel.testing.fake.completions.reasoning import DEEPSEEK_ID_PREFIX, signs_calls
from mycomodel.testing.fake.completions.rules import has_mistral_rules
from mycomodel.testing.fake.error_bodies import openai_error
from mycomodel.testing.fake.families import claude, is_kimi_k2
from mycomodel.testing.fake.reply import Events, Reply, arguments_of, halves, url_citations, words
from mycomodel.testing.script import Block, Commentary, Fault, RawCall, Refusal, StreamError


class ChatReply(Reply):
    """Writes Chat chunks. The protocol cannot pause, so a paused turn just ends."""

    STOPS: ClassVar[Mapping[TurnEndReason, str]] = {
        TurnEndReason.END_TURN: "stop",
        TurnEndReason.MAX_TOKENS: "length",
        TurnEndReason.TOOL_USE: "tool_calls",
        TurnEndReason.PAUSED: "stop",
        TurnEndReason.OTHER: "other",
    }
    LAST_LINE = b"data: [DONE]\n\n"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._calls: list[Json] = []
        self._details: list[Json] = []

    def events(self) -> Events:
        if self.server.name == "azure":
            yield self._envelope(choices=[], prompt_filter_results=[])
        yield self._chunk({"role": "assistant", "content": ""})
        for block in self.turn.blocks:
            if isinstance(block, Fault):
                yield block
                continue
            for delta in self._deltas(block):
                self.output.append(delta)
                yield self._chunk(delta)
        last = self._chunk({}, self._finish_reason())
        wanted = (self.body.get("stream_options") or {}).get("include_usage")
        if self.server.usage_place == "x_groq":
            last["x_groq"] = {"usage": self._usage()}
        elif self.server.usage_place == "choice":
            last["choices"][0]["usage"] = self._usage()
        elif wanted or self.server.usage_unasked or is_mistral_on_azure(self.server, self.body):
            yield last
            last = self._envelope(choices=[], usage=self._usage())
        yield last

    def whole(self) -> Json:
        message: Json = {"role": "assistant", "content": None}
        for name in (
            "content",
            "refusal",
            "reasoning",
            "reasoning_content",
            "images",
            "annotations",
        ):
            pieces = [delta[name] for delta in self.output if name in delta]
            if any(isinstance(piece, list) for piece in pieces):
                message[name] = [part for piece in pieces for part in _as_parts(piece)]
            elif pieces:
                message[name] = "".join(pieces)
        lists = {"tool_calls": self._calls, "reasoning_details": self._details}
        message |= {name: entries for name, entries in lists.items() if entries}
        choice = {"index": 0, "message": message, "finish_reason": self._finish_reason()}
        return self._envelope(object="chat.completion", choices=[choice], usage=self._usage())

    def error_event(self, error: StreamError) -> Json:
        inner = openai_error(error.status, error.message, error.code)
        if self.server.error_shape == "numeric":
            inner = {"message": error.message, "code": error.status}
        elif self.server.name == "groq":
            inner["status_code"] = error.status
        return {"error": inner}

    def _envelope(self, **fields: object) -> Json:
        return {
            "id": f"chatcmpl-{self.serial}",
            "object": "chat.completion.chunk",
            "created": 0,
            "model": self.body["model"],
            **fields,
        }

    def _chunk(self, delta: Json, finish: str | None = None) -> Json:
        return self._envelope(choices=[{"index": 0, "delta": delta, "finish_reason": finish}])

    def _finish_reason(self) -> str:
        return "stop" if self.server.name == "gemini" and self.stop == "tool_calls" else self.stop

    def _usage(self) -> Json:
        usage = self.usage
        apart = usage.reasoning_tokens if self.server.reasoning_counted_apart else 0
        counts: Json = {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens - apart,
            "total_tokens": usage.input_tokens + usage.output_tokens,
        }
        if self.server.name == "deepseek":
            counts["prompt_cache_hit_tokens"] = usage.cached_input_tokens
        else:
            counts["prompt_tokens_details"] = {
                "cached_tokens": usage.cached_input_tokens,
                "cache_write_tokens": usage.cache_write_tokens,
            }
        if self.server.name != "gemini":
            counts["completion_tokens_details"] = {"reasoning_tokens": usage.reasoning_tokens}
        return counts

    def _deltas(self, block: Block) -> Iterator[Json]:
        if isinstance(block, Text | Commentary):
            yield from ({"content": word} for word in words(block.text))
            if cited := url_citations(block):
                yield {"annotations": [{"type": "url_citation", "url_citation": c} for c in cited]}
        elif isinstance(block, Refusal):
            yield from ({"refusal": word} for word in words(block.text))
        elif isinstance(block, Thinking):
            yield from self._thinking(block)
        elif isinstance(block, ToolUse | RawCall):
            yield from self._call(block)
        elif isinstance(block, Image):
            url = block.source if ":" in block.source else f"data:image/png;base64,{block.source}"
            yield {"images": [{"type": "image_url", "image_url": {"url": url}}]}

    def _thinking(self, block: Thinking) -> Iterator[Json]:
        form, text = self.server.reasoning, "" if block.redacted else block.text
        if form == "details":
            yield from self._gateway_thinking(text, redacted=block.redacted)
        elif form == "parts":
            for word in words(text):
                yield {"content": [{"type": "thinking", "thinking": _as_parts(word)}]}
        elif form is not None:
            yield from ({str(form): word} for word in words(text))

    def _gateway_thinking(self, text: str, *, redacted: bool) -> Iterator[Json]:
        model = self.body["model"]
        if claude(model):
            signature = self.chain.sign(text, self.new_id(""))
            if redacted:
                yield from self._detail("encrypted", "anthropic-claude-v1", data=signature)
            else:
                yield from self._detail("text", "anthropic-claude-v1", text, signature=signature)
        elif model.startswith("openai/"):
            if text:
                yield from self._detail("summary", "openai-responses-v1", text)
            item_id = self.new_id("rs_")
            data = self.notary.seal(model, item_id)
            yield from self._detail("encrypted", "openai-responses-v1", data=data, id=item_id)
        elif text:
            yield from self._detail("text", "unknown", text)

    def _detail(self, kind: str, form: str, text: str = "", **closing: str) -> Iterator[Json]:
        """One entry of `reasoning_details`: its text in fragments, then its other fields."""
        entry = {"type": f"reasoning.{kind}", "format": form, "index": len(self._details)}
        self._details.append({**entry, **({kind: text} if text else {}), **closing})
        for word in words(text):
            yield {"reasoning": word, "reasoning_details": [{**entry, kind: word}]}
        if closing:
            yield {"reasoning_details": [{**entry, **closing}]}

    def _call(self, block: ToolUse | RawCall) -> Iterator[Json]:
        model, arguments = self.body["model"], arguments_of(block)
        function = {"name": block.name, "arguments": arguments}
        call: Json = {"id": self._call_id(block.name), "type": "function", "function": function}
        if not self._calls and signs_calls(self.server, model):
            signature = self.notary.seal("call", call["id"])
            call["extra_content"] = {"google": {"thought_signature": signature}}
        elif not self._calls and self.server.reasoning == "details" and "gemini" in model:
            data = self.notary.seal(model, self.new_id(""))
            yield from self._detail("encrypted", "google-gemini-v1", data=data, id=call["id"])
        index = len(self._calls)
        self._calls.append(call)
        if self.server.name == "gemini":
            yield {"tool_calls": [{**call, "index": 0}]}
            return
        yield {"tool_calls": [{**call, "index": index, "function": {**function, "arguments": ""}}]}
        for half in halves(arguments):
            yield {"tool_calls": [{"index": index, "function": {"arguments": half}}]}

    def _call_id(self, name: str) -> str:
        model = self.body["model"]
        if has_mistral_rules(self.server, model):
            return self.new_id("")[-9:]
        if is_kimi_k2(model):
            earlier = sum(len(message.get("tool_calls") or ()) for message in self.body["messages"])
            return f"functions.{name}:{earlier + len(self._calls)}"
        return self.new_id(DEEPSEEK_ID_PREFIX if self.server.name == "deepseek" else "call_")


def _as_parts(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
