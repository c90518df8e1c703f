"""Chat chunks as parts."""

from typing import Any

import msgspec

from mycomodel.content import Citation
from mycomodel.messages import Piece
from mycomodel.parts import ContentKind
from mycomodel.protocols.completions.calls import CallSorter
from mycomodel.protocols.completions.choices import ChoiceLog
from mycomodel.protocols.completions.reasoning import ReasoningReader, is_signed_by_claude
from mycomodel.protocols.decoding.logprobs import read_logprobs
from mycomodel.protocols.decoding.reader import Reader, ReplyContext
from mycomodel.protocols.decoding.values import (
    convert_or_fail,
    may_carry_output,
    unsupported_output,
)
from mycomodel.protocols.failures import classify, shapes
from mycomodel_wire import completions as wire

_NOT_METADATA = frozenset({"id", "object", "model", "obfuscation", "p"})
_READ_IN_DELTA = frozenset({*wire.Delta.__struct_fields__, "executed_tools", "provider_metadata"})
_READ_IN_CHOICE = frozenset({*wire.Choice.__struct_fields__, "content_filter_results"})
_TEXT_FIELDS = ("content", "reasoning_content", "reasoning", "reasoning_text", "arguments")


class CompletionsReader(Reader[wire.Chunk]):
    decoder = msgspec.json.Decoder(wire.Chunk)

    def __init__(self, context: ReplyContext) -> None:
        super().__init__(context)
        self._text = self.builder.block(ContentKind.TEXT)
        self._reasoning = ReasoningReader(self.builder)
        self._sorter = CallSorter(self.builder)
        self._choices = ChoiceLog()
        self._has_alternatives = self.options.extra_body.get("n") not in (None, 1)
        self._sources: list[Any] = []
        self._has_audio = False  # Reported at the end, since an error before that says more.
        self._messages_are: str | None = None

    def on_event(self, chunk: wire.Chunk) -> None:
        builder = self.builder
        if not builder.started:
            builder.model = chunk.model or builder.model
        if chunk.usage or chunk.error or chunk.x_groq or chunk.citations:
            self._on_uncommon_chunk_fields(chunk)
        emitted = len(builder.parts)
        for position, choice in enumerate(chunk.choices or ()):
            index = position if choice.index is None else choice.index
            if index != self._choices.current:
                if self._has_alternatives:
                    continue
                self._choices.move_to(index, len(self._text.pieces))
            if delta := choice.delta:
                self._on_delta(delta)
            if (
                choice.finish_reason
                or choice.message
                or choice.logprobs
                or choice.error
                or choice.usage
            ):
                self._on_uncommon_choice_fields(choice, has_output=len(builder.parts) > emitted)
        if len(builder.parts) == emitted or self.stops:
            self._inspect(chunk, has_output=len(builder.parts) > emitted)

    def on_undecoded(self, event: dict[str, Any]) -> None:
        if "choices" not in event and "usage" not in event:
            self.skip(event)
            return
        if not isinstance(event.get("model"), str):
            event["model"] = None
        _spell_out_numbers(event.get("choices"))
        super().on_undecoded(event)

    def on_whole(self, body: dict[str, Any]) -> None:
        match body:
            case {"choices": [{"message": dict()}, *_]}:
                _spell_out_numbers(body["choices"])
                self.on_event(convert_or_fail(body, wire.Chunk))
            case _:
                raise self.not_a_reply(body)

    def on_done(self) -> None:
        self.terminated = True

    def _on_delta(self, delta: wire.Delta) -> None:
        if (
            delta.reasoning_content
            or delta.reasoning
            or delta.reasoning_details
            or delta.reasoning_text
            or delta.reasoning_opaque
            or delta.thinking_blocks
        ):
            self._reasoning.take(delta)
        if content := delta.content:
            if isinstance(content, str):
                self.builder.add(self._text, content)
            else:
                self._on_parts(content)
        if delta.tool_calls:
            self._sorter.take(delta.tool_calls)
        if delta.refusal or delta.annotations or delta.images or delta.function_call or delta.audio:
            self._on_uncommon_delta_fields(delta)

    def _on_message(self, message: wire.Delta) -> None:
        """Take a `message`, which may be the whole reply so far, or stand for a delta."""
        content, calls = message.content, message.tool_calls
        is_first = not (self.builder.started or self.builder.received(self._text))
        if is_first:
            self._messages_are = "unknown"
        elif self._messages_are == "unknown" and isinstance(content, str) and content:
            so_far = self.builder.received(self._text)
            self._messages_are = "whole" if so_far and content.startswith(so_far) else "deltas"
        if is_first or self._messages_are in ("deltas", "unknown"):
            self._on_delta(msgspec.structs.replace(message, tool_calls=None))
        else:
            if self._reasoning.is_empty:
                self._reasoning.take(message)
            if isinstance(content, list):
                content = "".join([part.text or "" for part in content if part.type == "text"])
            self.builder.complete_text(self._text, content or "")
            if message.refusal and not self.refusal:
                self.refusal.append(message.refusal)
            self._has_audio |= bool(message.audio)
        self._sorter.take_whole(calls or [])

    def _on_parts(self, parts: list[wire.Part]) -> None:
        for part in parts:
            if part.thinking or part.type == "reasoning":
                self._reasoning.take_part(part)
            elif part.refusal:
                self.refusal.append(part.refusal)
            elif part.image_url and part.image_url.url:
                self.builder.add(self.builder.block(ContentKind.IMAGE), part.image_url.url)
            elif part.text is None and part.type not in (
                "text",
                "thinking",
                "reference",
                "tool_reference",
            ):
                raise unsupported_output(f"a content part of type {part.type}")
            if part.type != "reasoning":
                self.builder.add(self._text, part.text or "")

    def _on_uncommon_chunk_fields(self, chunk: wire.Chunk) -> None:
        groq = chunk.x_groq or wire.Groq()
        self._on_usage(chunk.usage or groq.usage)
        if error := chunk.error or groq.error:
            raise classify.in_stream(error)
        if isinstance(chunk.citations, list):
            self._sources = chunk.citations or self._sources

    def _on_uncommon_choice_fields(self, choice: wire.Choice, has_output: bool) -> None:
        self._on_usage(choice.usage)
        if choice.error:
            raise classify.in_stream(choice.error)
        if choice.message and (not has_output or choice.finish_reason):
            self._on_message(choice.message)
        if isinstance(choice.logprobs, dict):
            self.logprobs += read_logprobs(choice.logprobs.get("content"))
        if choice.finish_reason and choice.finish_reason != "null":
            if choice.finish_reason not in self.stops:
                self.stops.append(choice.finish_reason)
            self._choices.finished.add(self._choices.current)
        self.native_stop = choice.native_finish_reason or self.native_stop

    def _on_uncommon_delta_fields(self, delta: wire.Delta) -> None:
        self._has_audio |= bool(delta.audio)
        if delta.refusal:
            self.refusal.append(delta.refusal)
        if delta.function_call and not delta.tool_calls:
            self._sorter.take([wire.CallDelta(function=delta.function_call)])
        for image in delta.images or ():
            if image.image_url and image.image_url.url:
                self.builder.add(self.builder.block(ContentKind.IMAGE), image.image_url.url)
        for note in delta.annotations or ():
            source = note.url_citation or wire.UrlCitation(url=note.url, title=note.title)
            if source.url:
                spans = bool(source.end_index)  # Gateways give 0 to 0 for no span.
                citation = Citation(
                    url=source.url,
                    title=source.title,
                    cited_text=source.content,
                    start_index=source.start_index if spans else None,
                    end_index=source.end_index or None,
                )
                self.builder.cite(self._text, citation)

    def _on_usage(self, raw: object) -> None:
        if not raw or not (usage := self.usage.read(raw, wire.Usage)):
            return
        inputs = usage.prompt_tokens_details or wire.PromptDetails()
        outputs = usage.completion_tokens_details or wire.CompletionDetails()
        self.usage.report(
            input=usage.prompt_tokens,
            output=usage.completion_tokens,
            total=usage.total_tokens,
            cached=usage.prompt_cache_hit_tokens or usage.cached_tokens or inputs.cached_tokens,
            written=usage.cache_creation_input_tokens or inputs.cache_write_tokens,
            reasoning=usage.reasoning_tokens or outputs.reasoning_tokens,
            audio=inputs.audio_tokens,
        )

    def _inspect(self, chunk: wire.Chunk, has_output: bool) -> None:
        """Look at the fields that `Chunk` lacks. Any object decodes as one, an error too."""
        raw = self.parse(self.frame[1])
        if shapes.holds_error(raw):
            raise classify.in_stream(raw)
        if not chunk.choices:
            self._inspect_without_choices(raw)
        elif not has_output and not self._has_alternatives:
            self._inspect_choices(raw["choices"])
        if chunk.choices or chunk.usage:
            if isinstance(id := raw.get("id"), str):
                self.response_id = id or self.response_id
            for name, value in raw.items():
                if isinstance(value, str | int | float) and name not in _NOT_METADATA:
                    self.metadata[name] = value

    def _inspect_without_choices(self, raw: dict[str, Any]) -> None:
        if "choices" not in raw and "usage" not in raw:
            self.skip({name: value for name, value in raw.items() if name not in _NOT_METADATA})
        elif shapes.looks_like_error(
            {k: v for k, v in raw.items() if isinstance(v, str | int) and k not in _NOT_METADATA}
        ):
            raise classify.in_stream(raw)

    def _inspect_choices(self, choices: list[dict[str, Any]]) -> None:
        for choice in choices:
            delta = choice.get("delta") or {}
            self.has_hidden_output |= bool(delta.get("executed_tools"))  # Groq's own tools.
            unread = {name: value for name, value in delta.items() if name not in _READ_IN_DELTA}
            if not any(delta.get(name) for name in _TEXT_FIELDS):  # `text` may repeat them.
                unread |= {k: v for k, v in choice.items() if k not in _READ_IN_CHOICE}
            if may_carry_output(unread):
                raise unsupported_output(f"text in an unknown field ({', '.join(unread)})")

    def settle(self) -> None:
        if self._has_audio:
            raise unsupported_output("audio")
        self._choices.require_one_answer(len(self._text.pieces))
        for call in self._sorter.calls:
            call.settle(self.builder)
            # Chat has no event that closes a call, only the reason that ends them all.
            call.block.closed = bool(self.stops)
        if self._sources and not self._text.citations:
            self.builder.flush()
            for url in self._sources:
                if isinstance(url, str):
                    self.builder.cite(self._text, Citation(url=url))

    def layout(self) -> list[Piece]:
        reasoning = self._reasoning.piece()
        layout = [*filter(None, (reasoning, self.builder.text_piece(self._text, {})))]
        details = reasoning.state.get("details", ()) if reasoning else ()
        named = {id for entry in details if isinstance(id := entry.get("id"), str)}
        for call in self._sorter.calls:
            state = {"extra_content": call.extra_content} if call.extra_content else {}
            layout.append(
                Piece("call", call.block.refs, call.id if call.id in named else None, state)
            )
        return layout

    def is_bound(self, layout: list[Piece]) -> bool:
        """Claude's signatures are bound behind a gateway too."""
        is_claude = self.options.dialect.signs_thinking
        return any(is_signed_by_claude(piece.state, is_claude) for piece in layout)


def _spell_out_numbers(value: Any) -> None:
    """Cloudflare sends a token of digits as a JSON number."""
    if isinstance(value, list):
        for entry in value:
            _spell_out_numbers(entry)
    elif isinstance(value, dict):
        for name, field in value.items():
            if name in _TEXT_FIELDS and type(field) is int:
                value[name] = str(field)
            elif name in ("delta", "message", "tool_calls", "function"):
                _spell_out_numbers(field)
