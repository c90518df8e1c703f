"""`with_tracing`, seen through the real SDK's in-memory exporter."""

import asyncio
import json
import logging
import pickle
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

import pytest
from opentelemetry import context, trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from opentelemetry.trace import SpanKind, StatusCode

import mycomodel as myco
from mycomodel.testing import FakeProvider, HttpError, Refusal, StreamError, Turn
from tests.support import ANTHROPIC, ASK, COMPLETIONS, PROTOCOLS, config, sse

USAGE = myco.TokenUsage(100, 20, cached_input_tokens=30, reasoning_tokens=5)
EVENTS = [
    myco.MessageStart("m-1", "req_1"),
    myco.ContentStart(0, myco.ContentKind.TEXT),
    myco.TextDelta(0, "Hi"),
    myco.TokenUsage(9, 8, 3, 2, 1),
    myco.TurnEnd(myco.TurnEndReason.MAX_TOKENS),
]


class Tracing:
    def __init__(self):
        self.exporter = InMemorySpanExporter()
        self.provider = TracerProvider(shutdown_on_exit=False)
        self.provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.under = self.provider.get_tracer("test").start_as_current_span

    def __call__(self, model, **settings):
        return myco.with_tracing(model, tracer_provider=self.provider, **settings)

    @property
    def spans(self):
        return [span for span in self.exporter.get_finished_spans() if span.kind is SpanKind.CLIENT]

    @property
    def span(self):
        (span,) = self.spans
        return span


@pytest.fixture
def traced(caplog):
    yield Tracing()
    # The SDK only logs a bad attribute, a second `end` or a context that cannot be detached.
    logged = [r for r in caplog.get_records("call") if r.name.startswith("opentelemetry")]
    assert [record for record in logged if record.levelno >= logging.WARNING] == []


class Batches:
    """A model of one's own, which gives these batches or raises these errors."""

    def __init__(self, *batches, config=None):
        self.batches, self.config, self.closed = batches, config, False

    def generate(self, history, **options):
        return myco.Generation.from_batches(self._each())

    async def _each(self):
        try:
            for batch in self.batches:
                if isinstance(batch, Exception):
                    raise batch
                yield batch
        finally:
            self.closed = True


@asynccontextmanager
async def endless(*more, speaks=True):
    """A model whose server never finishes. The block ends only once the client has hung up."""
    asked, hung_up = asyncio.Event(), asyncio.Event()

    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        if speaks:
            writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n")
            writer.write(sse({"choices": [{"index": 0, "delta": {"content": "So"}}]}, *more))
        asked.set()
        with suppress(ConnectionError):
            await reader.read()
        writer.close()
        hung_up.set()

    async with await asyncio.start_server(serve, "127.0.0.1") as server, asyncio.timeout(20):
        port = server.sockets[0].getsockname()[1]
        yield myco.new(config(COMPLETIONS, base_url=f"http://127.0.0.1:{port}")), asked
        await hung_up.wait()


async def assert_ended_early(traced):
    async with asyncio.timeout(20):
        while not traced.spans:
            await asyncio.sleep(0.001)
    assert traced.span.status.status_code is StatusCode.UNSET
    assert not {"error.type", "gen_ai.response.finish_reasons"} & traced.span.attributes.keys()
    assert context.get_current() == {}


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_reply_makes_one_client_span(traced, protocol):
    with FakeProvider([Turn("Hello", usage=USAGE)]) as fake:
        model = traced(fake.model(protocol, max_output_tokens=64))
        output = await model.generate(ASK, temperature=0.0).output()
        port = int(fake.url.rpartition(":")[2])
    span, attributes = traced.span, dict(traced.span.attributes)
    assert (span.name, span.parent) == ("chat fake-model", None)
    assert span.status.status_code is StatusCode.UNSET
    assert attributes.pop("gen_ai.response.time_to_first_chunk") > 0
    assert attributes == {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "anthropic" if protocol is ANTHROPIC else "openai",
        "gen_ai.request.model": "fake-model",
        "gen_ai.request.stream": True,
        "gen_ai.request.max_tokens": 64,
        "gen_ai.request.temperature": 0.0,
        "gen_ai.response.model": output.model,
        "gen_ai.response.id": output.response.id,
        "gen_ai.response.finish_reasons": ("stop",),
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 20,
        "gen_ai.usage.cache_read.input_tokens": 30,
        "gen_ai.usage.cache_write.input_tokens": 0,
        "gen_ai.usage.reasoning.output_tokens": 5,
        "server.address": "127.0.0.1",
        "server.port": port,
    }


async def test_options_are_recorded_under_the_conventions_names(traced):
    model = traced(Batches(EVENTS, config=config(COMPLETIONS)), record_content=True)
    options = {"max_output_tokens": 5, "top_p": 0.5, "stop_sequences": "END", "temperature": 1.0}
    await model.generate(ASK, output_schema={}, system_prompt="Be brief.", **options).output()
    attributes = traced.span.attributes
    names = {value for name, value in vars(gen_ai_attributes).items() if name.startswith("GEN_AI")}
    names.add("gen_ai.usage.cache_write.input_tokens")  # Renamed since that package was made.
    assert attributes.keys() - names == {"server.address", "server.port"}
    assert attributes["gen_ai.request.max_tokens"] == 5
    assert attributes["gen_ai.request.top_p"] == 0.5
    assert attributes["gen_ai.request.stop_sequences"] == ("END",)
    assert attributes["gen_ai.output.type"] == "json"
    assert attributes["gen_ai.response.finish_reasons"] == ("length",)
    assert attributes["gen_ai.usage.cache_write.input_tokens"] == 2


@pytest.mark.parametrize(
    ("backend", "name"),
    [
        ({"base_url": "https://api.x.ai/v1"}, "X_AI"),
        ({"base_url": "https://a.openai.azure.com/openai/v1"}, "AZURE_AI_OPENAI"),
        *(({"dialect": name}, name.upper()) for name in ("openai", "deepseek", "groq")),
        ({"dialect": "gemini"}, "GCP_GEMINI"),
        ({"dialect": "mistral"}, "MISTRAL_AI"),
    ],
)
async def test_providers_have_the_conventions_names(traced, backend, name):
    unconnected = Batches(EVENTS, config=config(COMPLETIONS, **backend))
    await traced(unconnected).generate(ASK).output()
    expected = gen_ai_attributes.GenAiProviderNameValues[name].value
    assert traced.span.attributes["gen_ai.provider.name"] == expected


async def test_batches_pass_whole_and_the_span_ends_with_the_last(traced):
    batches = traced(Batches(EVENTS[:3], EVENTS[3:])).generate(ASK).batches()
    assert (await anext(batches), traced.spans) == (EVENTS[:3], [])
    assert (await anext(batches), traced.span.name) == (EVENTS[3:], "chat")


async def test_a_generation_that_is_never_read_makes_no_span(traced):
    with FakeProvider() as fake:
        await traced(fake.model()).generate(ASK).aclose()
    assert (traced.spans, fake.requests) == ([], [])


@pytest.mark.parametrize(
    ("step", "kind", "status"),
    [
        (HttpError(429), "RateLimitError", 429),
        (Turn("So", StreamError(500)), "ExecutionError", 500),
        (Refusal(), "RefusalError", None),
    ],
)
async def test_a_failure_ends_the_span_before_it_is_raised(traced, step, kind, status):
    with FakeProvider([step]) as fake:
        generation = traced(fake.model()).generate(ASK)
        with pytest.raises(myco.GenerateError):
            async for event in generation:
                event.into_result()
    attributes = traced.span.attributes
    assert traced.span.status.status_code is StatusCode.ERROR
    assert (attributes["error.type"], attributes.get("http.response.status_code")) == (kind, status)
    assert "gen_ai.response.id" not in attributes  # It is a completion's id, not a request's.
    assert "gen_ai.response.finish_reasons" not in attributes


@pytest.mark.parametrize("before", [[], [EVENTS[:3]]])
async def test_a_models_own_exception_passes_through_and_its_words_are_not_kept(traced, before):
    model = traced(Batches(*before, KeyError("sk-secret")), record_content=True)
    with pytest.raises(KeyError):
        await model.generate(ASK).output()
    assert traced.span.attributes["error.type"] == "KeyError"
    assert "sk-secret" not in traced.span.to_json()
    assert context.get_current() == {}


@pytest.mark.parametrize("record_content", [False, True])
@pytest.mark.parametrize(
    "history",
    [
        [],
        None,
        "Hi",
        [{"role": "user"}],
        [*ASK, myco.AssistantMessage([], [myco.ToolUse("f", {"x": object()})])],
    ],
)
async def test_a_bad_history_is_a_failure_as_ever(traced, history, record_content):
    with FakeProvider() as fake:
        generation = traced(fake.model(), record_content=record_content).generate(history)
        (failure,) = [event async for event in generation]
    assert type(failure.cause).__name__ == traced.span.attributes["error.type"] == "HistoryError"


@pytest.mark.parametrize("record_content", [False, True])
async def test_content_is_opt_in_and_secrets_are_never_kept(traced, record_content):
    secrets = ["sk-token-1", "header-2", "query-3", "password-4", "signed-5", "extra-6"]
    words = ["the-system", "the-prompt", "the-thought", "the-reply", "the-input", "the-error"]
    reply = Turn(myco.Thinking("the-thought"), "the-reply", myco.ToolUse("f", {"x": "the-input"}))
    echo = HttpError(400, "the-error: " + " ".join(secrets[:4]))
    image = myco.Image("https://example.com/a.png?signature=signed-5")
    with FakeProvider([reply, echo]) as fake:
        inner = fake.model(
            system_prompt="the-system",
            base_url=fake.url.replace("//", "//me:password-4@") + "?key=query-3",
            auth_token=lambda: "sk-token-1",
            headers={"x-team-key": "header-2"},
            extra_body={"metadata": {"user_id": "extra-6"}},
        )
        model = traced(inner, record_content=record_content)
        history = [myco.UserMessage([myco.Text("the-prompt"), image])]
        await model.generate(history).output()
        with pytest.raises(myco.ExecutionError, match="the-error"):
            await model.generate(history).output()
    exported = "".join(span.to_json() for span in traced.spans)
    assert [word for word in words if word in exported] == (words if record_content else [])
    assert [secret for secret in [*secrets, *fake.requests[0].issued] if secret in exported] == []


async def test_content_is_recorded_and_sent_as_it_was_at_the_call(traced):
    call = myco.ToolUse("weather", {"city": "Oslo"})
    history = [
        myco.UserMessage([myco.Text("Half \ud83d"), myco.Image("iVBORw0KGgo=")]),
        myco.AssistantMessage([], [call]),
        myco.ToolResults([myco.ToolResult("-3")]),
    ]
    with FakeProvider(["Cold."]) as fake:
        model = traced(fake.model(system_prompt="Unused."), record_content=True)
        generation = model.generate(history, system_prompt="Be brief.")
        history.append(myco.UserMessage("Later"))
        call.input["city"] = "Later"
        await generation.output()
    assert "Later" not in json.dumps(fake.requests[0].body)

    def recorded(name):
        return json.loads(traced.span.attributes["gen_ai." + name])

    def text(content):
        return {"type": "text", "content": content}

    blob = {"type": "blob", "modality": "image", "content": ""}
    asked = {"type": "tool_call", "id": "0", "name": "weather", "arguments": {"city": "Oslo"}}
    answered = {"type": "tool_call_response", "id": "0", "response": [text("-3")]}
    assert recorded("system_instructions") == [text("Be brief.")]
    assert recorded("input.messages") == [
        {"role": "user", "parts": [text("Half \ufffd"), blob]},
        {"role": "assistant", "parts": [asked]},
        {"role": "tool", "parts": [answered]},
    ]
    assert recorded("output.messages") == [
        {"role": "assistant", "parts": [text("Cold.")], "finish_reason": "stop"}
    ]


async def test_the_parent_is_the_span_at_the_call_and_no_context_leaks(traced):
    during_request = []

    def token():
        during_request.append(trace.get_current_span().get_span_context())
        return "sk-token"

    with FakeProvider() as fake:
        with traced.under("caller") as caller:
            generation = traced(fake.model(auth_token=token)).generate(ASK)
        with traced.under("reader"):
            before = context.get_current()
            assert {context.get_current() == before async for _ in generation} == {True}
            assert context.get_current() == before
    assert traced.span.parent == caller.get_span_context()
    assert during_request == [traced.span.context]


async def test_a_stream_may_change_tasks(traced):
    generation = traced(Batches(*([event] for event in EVENTS))).generate(ASK)
    assert await asyncio.ensure_future(anext(generation)) == EVENTS[0]
    assert (await asyncio.create_task(generation.output())).text == "Hi"
    assert traced.span.attributes["gen_ai.usage.input_tokens"] == 9


def test_blocking_retries_are_children_of_the_callers_span(traced):
    with FakeProvider([HttpError(503), "One", "Two"]) as fake:
        inner = fake.model(retry=myco.RetryPolicy(initial_backoff=0))
        model = myco.blocking(myco.with_retry(traced(inner)))
        with traced.under("caller") as caller:
            assert model.generate(ASK).output().text == "One"
        assert model.generate(ASK).output().text == "Two"
    assert model.config == inner.config
    assert [span.parent for span in traced.spans] == [caller.get_span_context()] * 2 + [None]
    assert [span.status.is_ok for span in traced.spans] == [False, True, True]


async def test_traced_models_nest(traced):
    with FakeProvider([HttpError(503), "OK"]) as fake, traced.under("caller") as caller:
        models = (traced(fake.model(ANTHROPIC, name)) for name in "ab")
        await traced(myco.with_fallback(*models)).generate(ASK).output()
    first, second, whole = traced.spans
    assert [span.name for span in traced.spans] == ["chat a", "chat b", "chat"]
    assert first.parent == second.parent == whole.context
    assert whole.parent == caller.get_span_context()


async def test_a_failure_ends_the_request_though_the_stream_is_kept(traced):
    async with endless({"error": {"message": "Oops"}}) as (model, _):
        generation = traced(model).generate(ASK)
        with pytest.raises(myco.ExecutionError):
            async for _ in generation.text_deltas():
                pass
    assert traced.span.status.status_code is StatusCode.ERROR


async def test_break_ends_the_span_and_the_request(traced):
    async with endless() as (model, _):
        async for _ in traced(model).generate(ASK):
            break
    await assert_ended_early(traced)


async def test_aclose_ends_the_span_and_the_request(traced):
    async with endless() as (model, _):
        generation = traced(model).generate(ASK)
        await anext(generation)
        await generation.aclose()
        assert traced.spans
    await assert_ended_early(traced)


async def test_aclose_does_not_leave_the_inner_stream_to_the_collector(traced):
    inner = Batches(EVENTS[:3], EVENTS[3:])
    async with traced(inner).generate(ASK) as generation:
        await anext(generation)
    assert inner.closed


@pytest.mark.parametrize("speaks", [False, True])
@pytest.mark.parametrize("cancels", [False, True])
async def test_stopping_a_reader_ends_the_span_and_the_request(traced, speaks, cancels):
    async with endless(speaks=speaks) as (model, asked):
        generation = traced(model).generate(ASK)
        if speaks:
            await anext(generation)
        reader = asyncio.create_task(generation.output())
        await asyncio.sleep(0)
        await asked.wait()
        if cancels:
            reader.cancel()
        else:
            await generation.aclose()
        with pytest.raises(asyncio.CancelledError if cancels else myco.GenerateError):
            await reader
        assert traced.spans
    await assert_ended_early(traced)


async def test_a_blocking_break_ends_the_span_and_the_request(traced):
    def peek(model):
        for _ in myco.blocking(traced(model)).generate(ASK):
            break

    async with endless() as (model, _):
        await asyncio.to_thread(peek, model)
    await assert_ended_early(traced)


async def test_a_pickled_copy_uses_the_global_provider(traced, monkeypatch):
    model = myco.with_tracing(
        Batches(EVENTS), tracer_provider=Tracing().provider, record_content=True
    )
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: traced.provider)
    await pickle.loads(pickle.dumps(model)).generate(ASK).output()
    assert "gen_ai.input.messages" in traced.span.attributes


def test_the_extra_is_imported_late_and_named_if_it_is_missing():
    program = (
        "import sys, mycomodel; assert 'opentelemetry' not in sys.modules;"
        " sys.modules['opentelemetry'] = None; mycomodel.with_tracing(None)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith("ImportError")
    assert "mycomodel[tracing]" in done.stderr.splitlines()[-1]
