"""Chat chunks as parts."""

from typing import Any

import msgspec

from mycomodel.content import Citation
from mycomodel.messages import Piece
from mycomodel.parts import ContentKind
from mycomodel.protocols.completions import unread
from mycomodel.protocols.completions.calls import CallSorter
from mycomodel.protocols.completions.choices import ChoiceLog
from mycomodel.protocols.completions.reasoning import ReasoningReader, is_signed_by_claude
from mycomodel.protocols.decoding.logprobs import read_logprobs
from mycomodel.protocols.decoding.reader import Reader, ReplyContext
from mycomodel.protocols.decoding.values import (
    convert_or_fail,
    unsupported_output,
)
from mycomodel.protocols.failures import classify
from mycomodel_wire import completions as wire

_TEXT_FIELDS = ("content", "reasoning_content", "reasoning", "reasoning_text", "arguments")


class CompletionsReader(Reader[wire.Chunk]):
    event_type = wire.Chunk

    def __init__(self, context: ReplyContext) -> None:
        super().__init__(context)
        self._text = self.builder.block(ContentKind.TEXT)
        self._reasoning: ReasoningReader | None = None
        self._sorter = CallSorter(self.builder)
        self._choices = ChoiceLog()
        self._has_alternatives = self.options.extra_body.get("n") not in (None, 1)
        self._envelope: dict[str, Any] = {}
        self._sources: list[Any] = []
        self._has_audio = False  # Reported at the end, since an error before that says more.
        self._messages_are: str | None = None
        self._calls_at_stop = 0
        self._went_on = False  # Text or a call came after the last finish reason.

    def on_event(self, chunk: wire.Chunk) -> None:
        builder = self.builder
        if not builder.started:
            builder.model = chunk.model or builder.model
        if chunk.usage or chunk.error or chunk.x_groq or chunk.citations:
            self._on_uncommon_chunk_fields(chunk)
        has_output = False
        for choice in chunk.choices or ():
            if (choice.index or 0) != self._choices.current:
                if self._has_alternatives:
                    continue
                self._choices.move_to(choice.index or 0, len(self._text.pieces))
            if delta := choice.delta:
                has_output = self._on_delta(delta)
                if self.stops and (delta.content or delta.tool_calls or delta.function_call):
                    self._went_on = True
            if (
                choice.finish_reason
                or choice.message
                or choice.logprobs
                or choice.error
                or choice.usage
            ):
                self._on_uncommon_choice_fields(choice, has_output)
        if not has_output or self.stops:
            self._on_unread_fields(has_output)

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
                chunk = convert_or_fail(body, wire.Chunk)
                for position, choice in enumerate(chunk.choices or ()):
                    choice.index = choice.index or position
                self.on_event(chunk)
            case _:
                raise self.not_a_reply(body)

    def on_done(self) -> None:
        self.terminated = True

    def _on_delta(self, delta: wire.Delta) -> bool:
        """Returns whether it held text, reasoning or a call."""
        has_output = False
        if (
            delta.reasoning_content
            or delta.reasoning
            or delta.reasoning_details
            or delta.reasoning_text
            or delta.reasoning_opaque
            or delta.thinking_blocks
        ):
            has_output = True
            (self._reasoning or self._begin_reasoning()).take(delta)
        if content := delta.content:
            has_output = True
            if type(content) is str:
                self.builder.add(self._text, content)
            elif type(content) is list:
                self._on_parts(content)
        if delta.tool_calls:
            has_output = True
            self._sorter.take(delta.tool_calls, self.frame)
        if delta.refusal or delta.annotations or delta.images or delta.function_call or delta.audio:
            has_output = True
            self._on_uncommon_delta_fields(delta)
        return has_output

    def _begin_reasoning(self) -> ReasoningReader:
        self._reasoning = ReasoningReader(self.builder)
        return self._reasoning

    def _on_message(self, message: wire.Delta, is_last: bool) -> None:
        """Take a `message`, which may be the whole reply so far, or stand for a delta."""
        content, calls = message.content, message.tool_calls
        is_first = not (self.builder.started or self.builder.received(self._text))
        if is_first:
            self._messages_are = "unknown"
        elif self._messages_are == "unknown" and isinstance(content, str) and content:
            so_far = self.builder.received(self._text)
            goes_on = so_far and content.startswith(so_far) and (is_last or content != so_far)
            self._messages_are = "whole" if goes_on else "deltas"
        elif (
            is_last and len(self._text.pieces) > 1 and content == self.builder.received(self._text)
        ):
            self._messages_are = "whole"
        if is_first or self._messages_are in ("deltas", "unknown"):
            self._on_delta(msgspec.structs.replace(message, tool_calls=None))
        else:
            if (reasoning := self._reasoning or self._begin_reasoning()).is_empty:
                reasoning.take(message)
            if isinstance(content, list):
                content = "".join([part.text or "" for part in content if part.type == "text"])
            self.builder.complete_text(self._text, content or "")
            if message.refusal and not self.refusal:
                self.refusal.append(message.refusal)
            self._has_audio |= bool(message.audio)
            if message.function_call and not calls:
                calls = [wire.CallDelta(function=message.function_call)]
            if ContentKind.IMAGE not in self.builder.kinds:
                self._on_uncommon_delta_fields(wire.Delta(images=message.images))
        self._sorter.take_whole(calls or [], self.frame)

    def _on_parts(self, parts: list[wire.Part]) -> None:
        for part in parts:
            if part.thinking or part.type == "reasoning":
                (self._reasoning or self._begin_reasoning()).take_part(part)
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
            self._on_message(choice.message, bool(choice.finish_reason))
        if isinstance(choice.logprobs, dict):
            self.logprobs += read_logprobs(choice.logprobs.get("content"))
        if choice.finish_reason and choice.finish_reason != "null":
            if choice.finish_reason not in self.stops:
                self.stops.append(choice.finish_reason)
            self._choices.finished.add(self._choices.current)
            self._calls_at_stop, self._went_on = len(self._sorter.calls), False
        self.native_stop = choice.native_finish_reason or self.native_stop

    def _on_uncommon_delta_fields(self, delta: wire.Delta) -> None:
        self._has_audio |= bool(delta.audio)
        if delta.refusal:
            self.refusal.append(delta.refusal)
        if delta.function_call and not delta.tool_calls:
            self._sorter.take([wire.CallDelta(function=delta.function_call)], self.frame)
        for image in delta.images or ():
            if not (image.image_url and image.image_url.url):
                raise unsupported_output("an image with no URL")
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

    def _on_unread_fields(self, has_output: bool) -> None:
        raw = self.untyped_event()
        if "choices" not in raw and "usage" not in raw:
            self.skip(unread.unknown_fields(raw))
            return
        self._envelope |= raw
        if not isinstance(choices := raw.get("choices"), list) or not choices:
            unread.require_nothing_beside_choices(raw)
            return
        for choice in () if has_output or self._has_alternatives else choices:
            if not (message := choice.get("message")):
                unread.require_no_output(choice)
            elif not self.builder.started and not self.refusal:
                unread.require_no_output({"delta": message})
            if (delta := choice.get("delta")) and "executed_tools" in delta:  # Groq's own tools.
                self.has_hidden_output = True

    def settle(self) -> None:
        if self._went_on and not self.terminated:
            self.reopen()
        if self._has_audio:
            raise unsupported_output("audio")
        self.metadata = unread.metadata_of(self._envelope)
        if isinstance(id := self._envelope.get("id"), str):
            self.response_id = id
        self._choices.require_one_answer(len(self._text.pieces))
        for place, call in enumerate(self._sorter.calls):
            call.settle(self.builder)
            # Chat has no event that closes a call, only the reason that ends them all.
            call.block.closed = place < self._calls_at_stop
        for _, payload in self._sorter.doubtful_frames():
            unread.require_no_stray_arguments(self.untyped_event(payload))
        if self._sources and not self._text.citations:
            self.builder.flush()
            for url in self._sources:
                if isinstance(url, str):
                    self.builder.cite(self._text, Citation(url=url))

    def layout(self) -> list[Piece]:
        reasoning = self._reasoning.piece() if self._reasoning else None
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
