"""Chat chunks as parts."""

from typing import Any

import msgspec

from mycomodel.content import Citation
from mycomodel.errors import MalformedResponseError
from mycomodel.messages import Piece
from mycomodel.parts import ContentKind
from mycomodel.protocols.completions.calls import CallSorter
from mycomodel.protocols.completions.details import Details
from mycomodel.protocols.decoding.builder import Reply
from mycomodel.protocols.decoding.reader import Reader, shaped
from mycomodel.protocols.encoding.turns import Transcript, is_blank
from mycomodel.protocols.failures import classify
from mycomodel_wire import completions as wire


class CompletionsReader(Reader):
    decoder = msgspec.json.Decoder(wire.Chunk)

    def __init__(self, transcript: Transcript, limit: int | None, reply: Reply) -> None:
        super().__init__(transcript, limit, reply)
        self._text = reply.block(ContentKind.TEXT)
        self._thinking = reply.block(ContentKind.THINKING)
        self._thinking_field: str | None = None
        self._details = Details()
        self._sorter = CallSorter(reply)
        self._sources: list[Any] = []

    def is_unknown(self, event: dict[str, Any]) -> bool:
        return "choices" not in event and "usage" not in event

    def on_event(self, chunk: wire.Chunk) -> None:
        reply = self.reply
        if not reply.started:
            reply.model = chunk.model or reply.model
        if chunk.usage or chunk.error or chunk.x_groq or chunk.citations or not chunk.choices:
            self._on_extras(chunk)
        for choice in chunk.choices or ():
            if choice.index:
                continue
            if delta := choice.delta:
                if delta.reasoning_content or delta.reasoning or delta.reasoning_details:
                    self._on_reasoning(delta)
                if content := delta.content:
                    if isinstance(content, str):
                        reply.add(self._text, content)
                    else:
                        self._on_parts(content)
                if delta.tool_calls:
                    self._sorter.take(delta.tool_calls)
                if delta.refusal or delta.annotations or delta.images or delta.function_call:
                    self._on_rarities(delta)
            if choice.finish_reason or choice.error or choice.usage:
                self._on_finish(choice)

    def on_whole(self, body: dict[str, Any]) -> None:
        match body:
            case {"choices": [{"message": dict(message)} as choice, *_]}:
                chunk = shaped({**body, "choices": [{**choice, "delta": message}]}, wire.Chunk)
            case _:
                raise MalformedResponseError(f"the JSON is no completion; {classify.CHECK_ADDRESS}")
        for index, call in enumerate(chunk.choices[0].delta.tool_calls or ()):
            call.index = index
        self.on_event(chunk)

    def on_done(self) -> None:
        if not (self.stop or self.reply.started or self.refusal):
            self.on_body_end()
        self.ended = True

    def _on_extras(self, chunk: wire.Chunk) -> None:
        groq = chunk.x_groq or wire.Groq()
        self._on_usage(chunk.usage or groq.usage)
        if error := chunk.error or groq.error:
            raise classify.in_stream(error)
        if not chunk.choices and (chunk.detail or isinstance(chunk.message, str)):
            raise classify.in_stream(msgspec.to_builtins(chunk))
        self._sources = chunk.citations or self._sources

    def _on_finish(self, choice: wire.Choice) -> None:
        self._on_usage(choice.usage)
        if choice.error:
            raise classify.in_stream(choice.error)
        if choice.finish_reason and choice.finish_reason != "null":
            self.on_stop(choice.finish_reason)
        self.native_stop = choice.native_finish_reason or self.native_stop

    def _on_usage(self, usage: wire.Usage | None) -> None:
        if not usage:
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

    def _on_reasoning(self, delta: wire.Delta) -> None:
        """Some servers fill several of these fields alike; the text is taken once."""
        details = delta.reasoning_details
        detailed = "".join(map(self._details.take, details)) if details else ""
        if delta.reasoning_content:
            self._think("reasoning_content", delta.reasoning_content)
        elif delta.reasoning:
            self._think("reasoning", delta.reasoning)
        elif not self._thinking_field:
            self.reply.add(self._thinking, detailed)

    def _think(self, field: str, text: str) -> None:
        self._thinking_field = field
        self.reply.add(self._thinking, text)

    def _on_parts(self, parts: list[wire.Part]) -> None:
        for part in parts:
            if isinstance(part.thinking, list):
                self._think("content", "".join([thought.text or "" for thought in part.thinking]))
            elif part.thinking:
                self._think("content", part.thinking)
            self.reply.add(self._text, part.text or "")

    def _on_rarities(self, delta: wire.Delta) -> None:
        if delta.refusal:
            self.refusal.append(delta.refusal)
        if delta.function_call and not delta.tool_calls:
            self._sorter.take([wire.CallDelta(function=delta.function_call)])
        for image in delta.images or ():
            if image.image_url and image.image_url.url:
                self.reply.add(self.reply.block(ContentKind.IMAGE), image.image_url.url)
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
                self.reply.cite(self._text, citation)

    def settle(self) -> None:
        for call in self._sorter.calls:
            self.reply.open(call.block)  # Raises for a call that never got a name.
        if not self._text.citations:
            for url in self._sources:
                if isinstance(url, str):
                    self.reply.cite(self._text, Citation(url=url))

    def layout(self) -> list[Piece]:
        details = self._details.entries()
        state: dict[str, Any] = {"details": details} if details else {}
        if self._thinking_field and self._thinking.refs:
            state["field"] = self._thinking_field
        layout = [Piece("reasoning", self._thinking.refs, state=state)] if state else []
        if not is_blank(self._text.text):
            layout.append(Piece("text", self._text.refs))
        named = {id for entry in details if isinstance(id := entry.get("id"), str)}
        for call in self._sorter.calls:
            state = {"extra_content": call.extra_content} if call.extra_content else {}
            layout.append(
                Piece("call", call.block.refs, call.id if call.id in named else None, state)
            )
        return layout

    def is_bound(self, layout: list[Piece]) -> bool:
        """Claude's signatures are bound behind a gateway too."""
        is_claude = self.transcript.call.dialect.signs_thinking
        return any(
            (entry.get("signature") or entry.get("data"))
            and (is_claude or str(entry.get("format")).startswith("anthropic"))
            for piece in layout
            for entry in piece.state.get("details", ())
        )
