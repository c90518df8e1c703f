"""Ollama's lines as parts. Calls come whole, and the last line has `done` and the counts."""

from typing import Any

from mycomodel.messages import Piece
from mycomodel.parts import ContentKind
from mycomodel.protocols.decoding.logprobs import read_logprobs
from mycomodel.protocols.decoding.reader import Reader, ReplyContext
from mycomodel.protocols.decoding.values import (
    arguments_text,
    may_carry_output,
    require_arguments_in,
    unsupported_output,
)
from mycomodel.protocols.failures import classify
from mycomodel_wire import ollama as wire

_READ_IN_CHUNK = frozenset(wire.Chunk.__struct_fields__)
_READ_IN_DELTA = frozenset(wire.Delta.__struct_fields__)


class OllamaReader(Reader[wire.Chunk]):
    event_type = wire.Chunk

    def __init__(self, context: ReplyContext) -> None:
        super().__init__(context)
        self._thinking = self.builder.block(ContentKind.THINKING)
        self._text = self.builder.block(ContentKind.TEXT)

    def on_event(self, chunk: wire.Chunk) -> None:
        builder, delta = self.builder, chunk.message
        if chunk.error:
            raise classify.in_stream(chunk.error)
        if not builder.started:
            builder.model = chunk.model or builder.model
        if chunk.done or not (delta and (delta.content or delta.thinking)) or delta.tool_calls:
            self._inspect(chunk)
        if delta:
            if delta.thinking:
                builder.add(self._thinking, delta.thinking)
            if delta.content:
                builder.add(self._text, delta.content)
            for call in delta.tool_calls or ():
                self._on_call(call.function)
            if delta.images:
                raise unsupported_output("an image")
        if chunk.logprobs:
            self.logprobs += read_logprobs(chunk.logprobs)

    def on_undecoded(self, event: dict[str, Any]) -> None:
        if "done" in event or isinstance(event.get("message"), dict):
            super().on_undecoded(event)
        else:
            self.skip(event)

    def layout(self) -> list[Piece]:
        thinking = Piece("reasoning", self._thinking.refs) if self._thinking.pieces else None
        calls = (Piece("call", call.refs) for call in self.builder.calls)
        return [*filter(None, (thinking, self.builder.text_piece(self._text, {}))), *calls]

    def _on_call(self, function: wire.Called) -> None:
        arguments = function.arguments
        if isinstance(arguments, dict):
            arguments = arguments_text(arguments)
        call = self.builder.block(name=function.name)
        call.closed = True
        self.builder.open(call)
        self.builder.add(call, arguments or "")

    def _inspect(self, chunk: wire.Chunk) -> None:
        """Look at the fields that `Chunk` lacks."""
        raw = self.untyped_event()
        if chunk.done is None and chunk.message is None:
            self.skip({name: value for name, value in raw.items() if name != "model"})
            return
        others = {name: value for name, value in raw.items() if name not in _READ_IN_CHUNK}
        if chunk.done:
            self._on_end(chunk.done_reason, others)
        delta = raw["message"] if chunk.message else {}
        for call in delta["tool_calls"] if chunk.message and chunk.message.tool_calls else ():
            require_arguments_in("arguments", call["function"])
            if not call["function"].get("arguments"):
                require_arguments_in(None, call)
        unread = others | {k: v for k, v in delta.items() if k not in _READ_IN_DELTA}
        if names := [name for name, value in unread.items() if may_carry_output({name: value})]:
            raise unsupported_output(f"text in an unknown field ({', '.join(names)})")

    def _on_end(self, reason: str | None, fields: dict[str, Any]) -> None:
        self.terminated = True
        self.stops += [reason] if reason else []
        counts = {k: v for k, v in fields.items() if k.endswith(("_count", "_duration"))}
        if counts and (usage := self.usage.read(counts, wire.Usage)):
            self.usage.report(input=usage.prompt_eval_count, output=usage.eval_count)
        for name, value in fields.items():
            if name not in counts and isinstance(value, str | int | float):
                self.metadata[name] = value
