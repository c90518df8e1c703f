"""OpenTelemetry spans, by the GenAI semantic conventions."""

import time
from collections.abc import AsyncIterator, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from mycomodel.config import Options
from mycomodel.config.options import snapshot_options
from mycomodel.errors import GenerateError
from mycomodel.generation import Generation, GenerativeModel
from mycomodel.generation.feed import Demand
from mycomodel.generation.record import Batch, Record
from mycomodel.messages import Message
from mycomodel.parts import GenerationFailure, TurnEnd
from mycomodel.wrappers.span_attributes import (
    Attributes,
    attributes_of_config,
    attributes_of_options,
    attributes_of_prompt,
    attributes_of_reply,
)
from mycomodel.wrappers.wrapper import Wrapper, wrappable

if TYPE_CHECKING:
    from opentelemetry.context import Context
    from opentelemetry.trace import Span, TracerProvider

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
            attributes_of_config(self.config) if self.config else {}
        )

    def generate(self, history: Sequence[Message], **options: Unpack[Options]) -> Generation:
        from opentelemetry import context

        options = snapshot_options(options)
        generation = self._model.generate(history, **options)
        attributes = self._attributes | attributes_of_options(options)
        if self._record_content:
            attributes |= attributes_of_prompt(self.config, history, options)
        demand = Demand()
        traced = self._traced(generation, demand, attributes, context.get_current())
        return Generation.from_batches(traced, demand)

    async def _traced(
        self, generation: Generation, demand: Demand, attributes: Attributes, at_call: "Context"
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
        span.set_attributes(attributes_of_reply(self._record, error, self._record_content))
        if error:
            # Only this library's errors have been cleared of secrets.
            told = self._record_content and isinstance(error, GenerateError)
            span.set_status(StatusCode.ERROR, str(error) if told else None)
        span.end()
