"""Bedrock Converse: a scripted turn as a stream."""

import base64
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import ClassVar

from mycomodel.content import Image, Text, Thinking, source_of
from mycomodel.messages import ToolUse, TurnEndReason
from mycomodel.testing.fake.checks import Json
from mycomodel.testing.fake.converse.models import habits_of
from mycomodel.testing.fake.converse.rules import pass_over
from mycomodel.testing.fake.families import claude
from mycomodel.testing.fake.reply import Events, Reply, arguments_of, citations_of, halves, words
from mycomodel.testing.script import Commentary, Fault, RawCall, Refusal, StreamError, WebSearch

_ERROR_TYPES = {
    401: "UnrecognizedClient",
    402: "ServiceQuotaExceeded",
    403: "AccessDenied",
    404: "ResourceNotFound",
    408: "ModelTimeout",
    424: "ModelStreamError",
    429: "Throttling",
    503: "ServiceUnavailable",
    529: "ServiceUnavailable",
}


def error_type(status: int, code: str | None) -> str:
    name = code or _ERROR_TYPES.get(status, "InternalServer" if status >= 500 else "Validation")
    return name.removesuffix("Exception") + "Exception"


class ConverseReply(Reply):
    """Writes Converse's events. A search shows only on the models that run tools themselves."""

    STOPS: ClassVar[Mapping[TurnEndReason, str]] = {
        TurnEndReason.END_TURN: "end_turn",
        TurnEndReason.MAX_TOKENS: "max_tokens",
        TurnEndReason.TOOL_USE: "tool_use",
        TurnEndReason.PAUSED: "end_turn",  # The protocol has no pause.
        TurnEndReason.OTHER: "guardrail_intervened",
    }

    def events(self) -> Events:
        yield {"messageStart": {"role": "assistant"}}
        for block in self.turn.blocks:
            if isinstance(block, Fault):
                yield block
            elif isinstance(block, Text | Commentary | Refusal):
                yield from self._text(block)
            elif isinstance(block, Thinking):
                yield from self._thinking(block)
            elif isinstance(block, ToolUse | RawCall):
                yield from self._call(block.name, arguments_of(block))
            elif isinstance(block, Image):
                yield from self._image(block)
            elif habits_of(self.model).server_tools:
                yield from self._search(block)
        whole = self.whole()
        yield {"messageStop": {"stopReason": whole["stopReason"]}}
        yield {"metadata": {"usage": whole["usage"], "metrics": whole["metrics"]}}

    def whole(self) -> Json:
        usage = self.usage
        uncached = usage.input_tokens - usage.cached_input_tokens - usage.cache_write_tokens
        return {
            "output": {"message": {"role": "assistant", "content": self.output}},
            "stopReason": "content_filtered" if self.refuses else self.stop,
            "usage": {
                "inputTokens": uncached,
                "cacheReadInputTokens": usage.cached_input_tokens,
                "cacheWriteInputTokens": usage.cache_write_tokens,
                "outputTokens": usage.output_tokens,
                "totalTokens": usage.input_tokens + usage.output_tokens,
            },
            "metrics": {"latencyMs": 1},
        }

    def error_event(self, error: StreamError) -> Json:
        name = error_type(error.status, error.code)
        return {name[0].lower() + name[1:]: {"message": error.message}}

    def _block(self, block: Json, deltas: Iterable[Json], start: Json | None = None) -> Events:
        place = {"contentBlockIndex": len(self.output)}
        self.output.append(block)
        if start:
            yield {"contentBlockStart": {**place, "start": start}}
        for delta in deltas:
            yield {"contentBlockDelta": {**place, "delta": delta}}
        yield {"contentBlockStop": place}

    def _text(self, block: Text | Commentary | Refusal) -> Events:
        citations = [
            {"location": {"web": {"url": each.url}}}
            | ({"title": each.title} if each.title else {})
            | ({"sourceContent": [{"text": each.cited_text}]} if each.cited_text else {})
            for each in citations_of(block)
        ]
        text = {"text": block.text}
        pass_over(self.chain, "assistant", text)
        deltas: list[Json] = [{"citation": each} for each in citations]
        deltas += ({"text": word} for word in words(block.text) or [""])
        cited = {"citationsContent": {"content": [text], "citations": citations}}
        return self._block(cited if citations else text, deltas)

    def _thinking(self, block: Thinking) -> Events:
        form = habits_of(self.model).reasoning
        if form == "redacted" or (form == "signed" and block.redacted):
            seal = self.chain.sign("", self.new_id("")).encode()
            # Each piece is base64 by itself, so they cannot be joined as text.
            pieces = [{"redactedContent": _base64(piece)} for piece in (seal[:1], seal[1:])]
            whole: Json = {"redactedContent": _base64(seal)}
            self.notary.issued[-1] = whole["redactedContent"]
        else:
            thought = {"text": "[REDACTED]" if block.redacted else self._shown(block.text)}
            pieces = [{"text": word} for word in words(thought["text"]) or [""]]
            if form == "signed":
                thought["signature"] = self.chain.sign(thought["text"], self.new_id(""))
                pieces.append({"signature": thought["signature"]})
            whole = {"reasoningText": thought}
        deltas = ({"reasoningContent": piece} for piece in pieces)
        return self._block({"reasoningContent": whole}, deltas)

    def _shown(self, thought: str) -> str:
        model = claude(self.model)
        asked = (self.body.get("additionalModelRequestFields") or {}).get("thinking") or {}
        default = "omitted" if model and model.version >= (4, 7) else "summarized"
        return thought if asked.get("display", default) == "summarized" else ""

    def _call(self, name: str, arguments: str, **fields: str) -> Events:
        start = {"toolUseId": self.new_id("tooluse_"), "name": name, **fields}
        call: Json = {**start, "input": arguments}
        with suppress(ValueError):
            call["input"] = json.loads(arguments)
        pass_over(self.chain, "assistant", {"toolUse": call})
        pieces = [""] if arguments == "{}" else halves(arguments)
        deltas = ({"toolUse": {"input": piece}} for piece in pieces)
        return self._block({"toolUse": call}, deltas, {"toolUse": start})

    def _search(self, search: WebSearch) -> Events:
        query = json.dumps({"query": search.query})
        yield from self._call("nova_grounding", query, type="server_tool_use")
        id = self.output[-1]["toolUse"]["toolUseId"]
        start = {"toolUseId": id, "status": "success", "type": "nova_grounding_result"}
        content = [{"text": "[HIDDEN]"}]
        result = {"toolResult": {**start, "content": content}}
        pass_over(self.chain, "assistant", result)
        yield from self._block(result, [{"toolResult": content}], {"toolResult": start})

    def _image(self, image: Image) -> Events:
        if (source := source_of(image)).base64:  # There is no image by URL.
            start = {"format": source.media_type.removeprefix("image/")}
            data = {"source": {"bytes": source.base64}}
            yield from self._block({"image": start | data}, [{"image": data}], {"image": start})


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
