"""Ollama: a scripted turn as lines of JSON."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import ClassVar

from mycomodel.content import Text, Thinking
from mycomodel.messages import ToolUse, TurnEndReason
from mycomodel.testing.fake.checks import Json
from mycomodel.testing.fake.reply import Events, Reply, arguments_of, words
from mycomodel.testing.script import Block, Commentary, Fault, RawCall, Refusal, StreamError


class OllamaReply(Reply):
    """The protocol cannot pause, cite, search, draw or flag a refusal, so those leave no trace."""

    STOPS: ClassVar[Mapping[TurnEndReason, str]] = {
        TurnEndReason.END_TURN: "stop",
        TurnEndReason.MAX_TOKENS: "length",
        TurnEndReason.TOOL_USE: "stop",
        TurnEndReason.PAUSED: "stop",
        TurnEndReason.OTHER: "other",
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        self._calls: list[Json] = []

    def events(self) -> Events:
        for block in self.turn.blocks:
            if isinstance(block, Fault):
                yield block
                continue
            for delta in self._deltas(block):
                self.output.append(delta)
                yield self._line(delta, done=False, **self._logprobs([delta]))
        yield self._last_line({})

    def whole(self) -> Json:
        message: Json = {"tool_calls": self._calls} if self._calls else {}
        for name in ("content", "thinking"):
            if text := "".join([delta.get(name, "") for delta in self.output]):
                message[name] = text
        return self._last_line(message) | self._logprobs(self.output)

    def error_event(self, error: StreamError) -> Json:
        return {"error": error.message}

    def _line(self, delta: Json, **fields: object) -> Json:
        message = {"role": "assistant", "content": "", **delta}
        created = "2026-01-01T00:00:00.000000001Z"
        return {"model": self.model, "created_at": created, "message": message, **fields}

    def _last_line(self, message: Json) -> Json:
        output = self.usage.output_tokens
        if not self.turn.usage and self.turn.stop is not TurnEndReason.MAX_TOKENS:
            output = min(output, len(self.output) + 1)  # Ollama sends a line for each token.
        counts = {"prompt_eval_count": self.usage.input_tokens, "eval_count": output}
        return self._line(message, done=True, done_reason=self.stop, total_duration=1, **counts)

    def _logprobs(self, deltas: list[Json]) -> Json:
        if not self.body.get("logprobs"):
            return {}
        tokens = [{"token": d["content"], "logprob": 0.0} for d in deltas if "content" in d]
        if self.body.get("top_logprobs"):
            return {"logprobs": [token | {"top_logprobs": [token]} for token in tokens]}
        return {"logprobs": tokens}

    def _deltas(self, block: Block) -> Iterator[Json]:
        if isinstance(block, Text | Commentary | Refusal):
            yield from ({"content": word} for word in words(block.text))
        elif isinstance(block, Thinking) and not block.redacted:
            yield from ({"thinking": word} for word in words(block.text))
        elif isinstance(block, ToolUse | RawCall):
            arguments = arguments_of(block)
            function = {"index": len(self._calls), "name": block.name, "arguments": arguments}
            with suppress(ValueError):
                function["arguments"] = json.loads(arguments)
            self._calls.append({"id": self.new_id("call_"), "function": function})
            yield {"tool_calls": self._calls[-1:]}
