"""OpenTelemetry spans, by the GenAI semantic conventions."""

import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, cast
from urllib.parse import urlsplit

from mycomodel._util import json_text
from mycomodel._util.redaction import public_url
from mycomodel.config import GenerativeModelConfig, Options
from mycomodel.config.options import snapshot_options
from mycomodel.content import Content, Image, Text, Thinking
from mycomodel.errors import GenerateError
from mycomodel.generation import Generation, GenerativeModel
from mycomodel.generation.feed import Demand
from mycomodel.generation.record import Batch, Record
from mycomodel.messages import AssistantMessage, Message, ToolResults, TurnEndReason, UserMessage
from mycomodel.parts import GenerationFailure, MessageStart, TurnEnd
from mycomodel.protocols.registry import driver_for
from mycomodel.providers.resolution import provider_of
from mycomodel.providers.table import GENERIC
from mycomodel.wrappers.wrapper import Wrapper, wrappable

if TYPE_CHECKING:
    from opentelemetry.context import Context
    from opentelemetry.trace import Span, TracerProvider

T = TypeVar("T")
_Fields = dict[str, Any]

# Where the conventions' words differ from ours.
_FINISH_REASONS = {
    TurnEndReason.END_TURN: "stop",
    TurnEndReason.MAX_TOKENS: "length",
    TurnEndReason.TOOL_USE: "tool_call",
}
_NESTED = "mycomodel.nested"  # A context key, set while a traced model waits for its reply.


def with_tracing(
    model: GenerativeModel,
    *,
    tracer_provider: "TracerProvider | None" = None,
    record_content: bool = False,
) -> GenerativeModel:
    """Make a client span for each generation, under the span that is current at the call.

    The span lasts from the first read to the last event, or until the stream is closed, which is
    no error. Put it inside `with_retry` or `with_fallback` for a span for each attempt.

    Args:
        tracer_provider: By default the global one, which a pickled copy always uses.
        record_content: Also record the system prompt, the messages, the reply, and error
            messages, which may quote them. Media's bytes and its URLs' queries are left out.

    Raises:
        ImportError: The extra `mycomodel[tracing]` is not installed.
    """
    return _Tracing(model, tracer_provider, record_content)


class _Tracing(Wrapper):
    def __init__(
        self, model: GenerativeModel, provider: "TracerProvider | None", record_content: bool
    ) -> None:
        try:
            from opentelemetry import trace
        except ImportError as error:
            advice = "with_tracing needs OpenTelemetry: pip install 'mycomodel[tracing]'"
            raise ImportError(advice) from error
        self._model = wrappable(model)
        self._tracer = trace.get_tracer("mycomodel", tracer_provider=provider)
        self._record_content = record_content
        self._name = f"chat {self.config.model.api_id}" if self.config else "chat"
        self._attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.stream": True} | (
            _of_config(self.config) if self.config else {}
        )

    def generate(self, history: Sequence[Message], **options: Unpack[Options]) -> Generation:
        from opentelemetry import context

        options = snapshot_options(options)
        generation = self._model.generate(history, **options)
        attributes = self._attributes | _of_options(options)
        if self._record_content:
            attributes |= _of_prompt(self.config, history, options)
        demand = Demand()
        traced = self._traced(generation, demand, attributes, context.get_current())
        return Generation.from_batches(traced, demand)

    async def _traced(
        self, generation: Generation, demand: Demand, attributes: _Fields, at_call: "Context"
    ) -> AsyncIterator[Batch]:
        from opentelemetry import context, trace

        # An outer `with_tracing` had no span yet when it made this call.
        parent = context.get_current() if context.get_value(_NESTED) else at_call
        span = self._tracer.start_span(self._name, parent, trace.SpanKind.CLIENT, attributes)
        report = _Report(span, self._record_content)
        try:
            async with generation:
                batches = generation.batches(demand.is_whole)
                # Current while the request is sent, but never across a `yield`, where it would
                # leak into the reader's context.
                inside = trace.set_span_in_context(span, context.set_value(_NESTED, True, parent))
                token = context.attach(inside)
                try:
                    batch = await anext(batches, None)
                finally:
                    context.detach(token)
                while batch is not None:
                    report.add(batch)
                    yield batch
                    batch = await anext(batches, None)
        except Exception as error:
            report.end(error)
            raise
        finally:
            report.end()

    def __reduce__(self) -> tuple[Any, ...]:
        # A provider cannot leave its process.
        return _Tracing, (self._model, None, self._record_content)


class _Report:
    """Gathers the events of a span, and looks into them once, at its end."""

    def __init__(self, span: "Span", record_content: bool) -> None:
        self._span: Span | None = span
        self._record_content = record_content
        self._record = Record()
        self._began = time.perf_counter()

    def add(self, batch: Batch) -> None:
        if (
            self._span
            and batch
            and not self._record.events
            and not isinstance(batch[0], GenerationFailure)
        ):
            waited = time.perf_counter() - self._began
            self._span.set_attribute("gen_ai.response.time_to_first_chunk", waited)
        self._record.add(batch)
        if batch and isinstance(batch[-1], (TurnEnd, GenerationFailure)):
            self.end()  # Now, since the reader may never ask for more.

    def end(self, error: Exception | None = None) -> None:
        from opentelemetry.trace import StatusCode

        span, self._span = self._span, None
        if span is None:
            return
        events = self._record.events
        if events and isinstance(failure := events[-1], GenerationFailure):
            error = failure.cause
        span.set_attributes(_of_reply(self._record, error, self._record_content))
        if error:
            # Only this library's errors have been cleared of secrets.
            told = self._record_content and isinstance(error, GenerateError)
            span.set_status(StatusCode.ERROR, str(error) if told else None)
        span.end()


def _of_config(config: GenerativeModelConfig) -> _Fields:
    backend = config.backend_config
    url = urlsplit(backend.base_url.strip())
    provider = provider_of(backend)
    name: str | None = provider.tracing_name or provider.name
    if provider.name == GENERIC:  # The conventions then name the provider whose protocol it speaks.
        name = driver_for(config.model.protocol).tracing_name
    return _known(
        {
            "gen_ai.provider.name": name,
            "gen_ai.request.model": config.model.api_id,
            "gen_ai.request.max_tokens": backend.max_output_tokens,
            "server.address": url.hostname,
            "server.port": url.port or (443 if url.scheme == "https" else 80),
        }
    ) | _of_options(cast(Options, config.options or {}))


def _of_options(options: Options) -> _Fields:
    stops = options.get("stop_sequences")
    stops = [stops] if isinstance(stops, str) else stops
    return _known(
        {
            "gen_ai.request.max_tokens": options.get("max_output_tokens"),
            "gen_ai.request.temperature": options.get("temperature"),
            "gen_ai.request.seed": options.get("seed"),
            "gen_ai.request.top_p": options.get("top_p"),
            "gen_ai.request.stop_sequences": tuple(stops or ()) or None,
            "gen_ai.output.type": None if options.get("output_schema") is None else "json",
        }
    )


def _of_prompt(
    config: GenerativeModelConfig | None, history: Sequence[Message], options: Options
) -> _Fields:
    fields = {}
    if (system_prompt := options.get("system_prompt")) is None and config:
        system_prompt = config.system_prompt
    if system_prompt:
        fields["gen_ai.system_instructions"] = _json([_part(Text(system_prompt))])
    with suppress(TypeError, ValueError, RecursionError):  # The model reports a bad history.
        fields["gen_ai.input.messages"] = _json(list(_messages(history)))
    return fields


def _of_reply(record: Record, error: Exception | None, record_content: bool) -> _Fields:
    events = record.events
    start = _last(MessageStart, events[:1]) or MessageStart()
    fields: _Fields = {"gen_ai.response.model": start.model}
    usage = record.usage()
    if error:
        fields["error.type"] = type(error).__name__
        if isinstance(error, GenerateError):
            fields["http.response.status_code"] = error.status
            usage = error.usage or usage
    elif end := _last(TurnEnd, events):
        reason = _FINISH_REASONS.get(end.reason, str(end.reason))
        fields["gen_ai.response.finish_reasons"] = (reason,)
        fields["gen_ai.response.id"] = end.response and end.response.id
        if record_content:
            with suppress(GenerateError):  # The reader learns of a reply that is not whole.
                (message,) = _messages([record.output().message])
                fields["gen_ai.output.messages"] = _json([message | {"finish_reason": reason}])
    if usage:
        fields |= {
            "gen_ai.usage.input_tokens": usage.input_tokens,
            "gen_ai.usage.output_tokens": usage.output_tokens,
            "gen_ai.usage.cache_read.input_tokens": usage.cached_input_tokens,
            "gen_ai.usage.cache_write.input_tokens": usage.cache_write_tokens,
            "gen_ai.usage.reasoning.output_tokens": usage.reasoning_tokens,
        }
    return _known(fields)


def _messages(history: Sequence[Message]) -> Iterator[_Fields]:
    """The conventions pair calls and results by id, so a call's place in its turn is its id."""
    for message in history:
        match message:
            case UserMessage(content):
                yield {"role": "user", "parts": list(map(_part, content))}
            case AssistantMessage(content, calls):
                parts: list[_Fields] = [
                    {"type": "tool_call", "id": str(n), "name": call.name, "arguments": call.input}
                    for n, call in enumerate(calls)
                ]
                yield {"role": "assistant", "parts": [*map(_part, content), *parts]}
            case ToolResults(results):
                answers = (list(map(_part, result.content)) for result in results)
                parts = [
                    {"type": "tool_call_response", "id": str(n), "response": answer}
                    for n, answer in enumerate(answers)
                ]
                yield {"role": "tool", "parts": parts}


def _part(block: Content) -> _Fields:
    if isinstance(block, Text | Thinking):
        return {"type": "text" if isinstance(block, Text) else "reasoning", "content": block.text}
    modality = "image" if isinstance(block, Image) else "document"
    if block.source[:8].lower().startswith(("http://", "https://")):
        return {"type": "uri", "modality": modality, "uri": public_url(block.source)}
    return {"type": "blob", "modality": modality, "content": ""}  # Collectors drop huge spans.


def _last(kind: type[T], events: Batch) -> T | None:
    return next((event for event in reversed(events) if isinstance(event, kind)), None)


def _known(fields: _Fields) -> _Fields:
    return {name: value for name, value in fields.items() if value is not None}


def _json(value: object) -> str:
    return json_text.encode(value).decode()
