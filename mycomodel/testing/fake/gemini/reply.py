"""Gemini generateContent: a scripted turn as a stream."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from mycomodel.content import Image, Text, Thinking, source_of
from mycomodel.messages import ToolUse, TurnEndReason
from mycomodel.testing.fake.checks import Json
from mycomodel.testing.fake.gemini.fields import normalised
from mycomodel.testing.fake.gemini.models import gemini
from mycomodel.testing.fake.gemini.signatures import continuation_token, signed
from mycomodel.testing.fake.reply import Events, Reply, arguments_of, halves, url_citations, words
from mycomodel.testing.script import (
    Block,
    Commentary,
    Fault,
    RawCall,
    Refusal,
    StreamError,
    WebSearch,
)

_STATUSES = {
    401: "UNAUTHENTICATED",
    402: "RESOURCE_EXHAUSTED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


def google_error(status: int, message: str, code: str | None, delay: float | None = None) -> Json:
    """Google's error, which is the same as a body and as an event."""
    name = _STATUSES.get(status, "INTERNAL" if status >= 500 else "INVALID_ARGUMENT")
    details = []
    if code:
        details.append({"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": code})
    if delay is not None:
        details.append(
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{delay:g}s"}
        )
    error = {"code": status, "message": message, "status": name}
    return {"error": error | {"details": details} if details else error}


class GeminiReply(Reply):
    """Writes a chunk for each part. An image that is given by URL is left out.

    2.5 signs the first part that is not thought. Later models sign the first call, each image and
    each step of a search, and close a turn that has no call with signed empty text.
    """

    STOPS: ClassVar[Mapping[TurnEndReason, str]] = {
        TurnEndReason.END_TURN: "STOP",
        TurnEndReason.MAX_TOKENS: "MAX_TOKENS",
        TurnEndReason.TOOL_USE: "STOP",
        TurnEndReason.PAUSED: "CONTINUATION",
        TurnEndReason.OTHER: "UNLISTED",  # `OTHER` is a fault.
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self._asked = normalised(self.body)
        self._config = self._asked.get("generationConfig", {})
        self._gemini = gemini(self.model)
        self._is_recent = not self._gemini.before(3)
        self._answer = b""
        self._grounding: dict[str, list[Any]] = {}
        self._has_call = self._has_broken_call = False

    def events(self) -> Events:
        steps = [step for block in self.turn.blocks for step in self._steps(block)]
        if self._is_recent:
            steps.append(self._kept({"text": ""}, signs=not self._has_call))
        closing = [step for step in steps[-1:] if isinstance(step, dict)]
        for step in steps[: len(steps) - len(closing)]:
            yield self._chunk([step]) if isinstance(step, dict) else step
        yield self._last_chunk(closing)

    def whole(self) -> Json:
        return self._last_chunk(self.output)

    def error_event(self, error: StreamError) -> Json:
        return google_error(error.status, error.message, error.code)

    def _steps(self, block: Block) -> Iterable[Json | Fault]:
        if isinstance(block, Fault):
            return [block]
        if isinstance(block, Text | Commentary | Refusal):
            return self._text(block)
        if isinstance(block, Thinking):
            return self._thinking(block)
        if isinstance(block, ToolUse | RawCall):
            return self._call(block)
        return self._image(block) if isinstance(block, Image) else self._search(block)

    def _kept(self, part: Json, *, signs: bool = False) -> Json:
        if not self._is_recent:
            signs = self._gemini.since(2, 5) and not self.notary.issued and "thought" not in part
        self.output.append(signed(part, self.notary, self.new_id("")) if signs else part)
        return self.output[-1]

    def _text(self, block: Text | Commentary | Refusal) -> Iterator[Json]:
        for cited in url_citations(block):
            start = len(self._answer) + len(block.text[: cited["start_index"]].encode())
            text = block.text[cited["start_index"] : cited["end_index"]]
            segment = {"startIndex": start, "endIndex": start + len(text.encode()), "text": text}
            sources = self._grounding.setdefault("groundingChunks", [])
            support = {"segment": segment, "groundingChunkIndices": [len(sources)]}
            self._grounding.setdefault("groundingSupports", []).append(support)
            sources.append({"web": {"uri": cited["url"], "title": cited["title"]}})
        self._answer += block.text.encode(errors="replace")
        return (self._kept({"text": word}) for word in words(block.text))

    def _thinking(self, block: Thinking) -> Iterator[Json]:
        is_asked_for = self._config.get("thinkingConfig", {}).get("includeThoughts")
        if (is_asked_for or not self._gemini.version) and not block.redacted:
            yield from (self._kept({"text": word, "thought": True}) for word in words(block.text))

    def _image(self, image: Image) -> Iterator[Json]:
        if (source := source_of(image)).base64:
            blob = {"mimeType": source.media_type, "data": source.base64}
            yield self._kept({"inlineData": blob}, signs=True)

    def _search(self, search: WebSearch) -> Iterator[Json]:
        self._grounding.setdefault("webSearchQueries", []).append(search.query)
        if self._is_recent:
            step = {"toolType": "GOOGLE_SEARCH_WEB", "id": self.new_id("s")}
            yield self._kept({"toolCall": step | {"args": {"queries": [search.query]}}}, signs=True)
            yield self._kept({"toolResponse": step | {"response": {"url": search.url}}}, signs=True)

    def _call(self, block: ToolUse | RawCall) -> Iterator[Json]:
        try:
            arguments = json.loads(arguments_of(block))
        except ValueError:
            arguments = None
        if not isinstance(arguments, dict):
            self._has_broken_call = True
            return
        call = {"name": block.name} | ({"id": self.new_id("c")} if self._is_recent else {})
        part = self._kept({"functionCall": call | {"args": arguments}}, signs=not self._has_call)
        self._has_call = True
        calling = self._asked.get("toolConfig", {}).get("functionCallingConfig", {})
        if not calling.get("streamFunctionCallArguments") or _has_empty_value(arguments):
            yield part
            return
        yield part | {"functionCall": call | {"willContinue": True}}
        for partial in _partial_arguments(arguments, "$"):
            yield {"functionCall": {"partialArgs": [partial], "willContinue": True}}
        yield {"functionCall": {}}

    def _chunk(self, parts: list[Json], **ending: object) -> Json:
        content = {"role": "model", "parts": parts} if parts else {"role": "model"}
        prompt = self.usage.input_tokens
        return {
            "candidates": [{"content": content, "index": 0, **ending}],
            "usageMetadata": {"promptTokenCount": prompt, "totalTokenCount": prompt},
            "modelVersion": self.model,
            "responseId": f"response{self.serial}",
        }

    def _last_chunk(self, parts: list[Json]) -> Json:
        stop = "MALFORMED_FUNCTION_CALL" if self._has_broken_call else self.stop
        ending: Json = {"finishReason": "SAFETY" if self.refuses else stop}
        if stop == "CONTINUATION":
            ending["continuationToken"] = continuation_token(self._asked, self.notary, self._gemini)
        if self._grounding:
            ending["groundingMetadata"] = self._grounding
        if self._config.get("responseLogprobs"):
            tokens = [{"token": w, "logProbability": -0.5} for w in words(self._answer.decode())]
            tops = [{"candidates": [token][: self._config.get("logprobs", 0)]} for token in tokens]
            ending["logprobsResult"] = {"chosenCandidates": tokens, "topCandidates": tops}
        usage = self.usage
        counts = {
            "promptTokenCount": usage.input_tokens,
            "cachedContentTokenCount": usage.cached_input_tokens,
            "candidatesTokenCount": usage.output_tokens - usage.reasoning_tokens,
            "thoughtsTokenCount": usage.reasoning_tokens,
            "totalTokenCount": usage.input_tokens + usage.output_tokens,
        }
        reported = {name: count for name, count in counts.items() if count}
        return self._chunk(parts, **ending) | {"usageMetadata": reported}


def _has_empty_value(value: object) -> bool:
    """No path can spell an empty list or object."""
    if not isinstance(value, dict | list):
        return False
    return not value or any(map(_has_empty_value, value.values() if type(value) is dict else value))


def _partial_arguments(value: object, path: str) -> Iterator[Json]:
    if isinstance(value, dict):
        for name, each in value.items():
            step = f".{name}" if name.isidentifier() else f"[{json.dumps(name)}]"
            yield from _partial_arguments(each, path + step)
    elif isinstance(value, list):
        for index, each in enumerate(value):
            yield from _partial_arguments(each, f"{path}[{index}]")
    elif isinstance(value, str):
        for half in halves(value):
            yield {"jsonPath": path, "stringValue": half, "willContinue": True}
        yield {"jsonPath": path, "stringValue": ""}
    elif value is None:
        yield {"jsonPath": path, "nullValue": "NULL_VALUE"}
    else:
        yield {"jsonPath": path, "boolValue" if isinstance(value, bool) else "numberValue": value}
