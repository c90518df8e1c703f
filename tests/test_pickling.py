"""Whatever a batch job sends to a worker, or gets back, pickles."""

import pickle
import subprocess
import sys
from functools import partial

import aiohttp
import pytest
from hypothesis import given

import mycomodel as myco
from mycomodel.testing import FakeProvider, HttpError, Turn
from mycomodel.testing.strategies import histories
from tests.support import ASK, PROTOCOLS, WEATHER, config

CALL = myco.ToolUse("weather", {"city": "Oslo"})
ERRORS = [
    kind
    for kind in map(partial(getattr, myco), myco.__all__)
    if isinstance(kind, type) and issubclass(kind, myco.MycoError)
]
WRAPPERS = {
    "plain": lambda model: model,
    "retry": myco.with_retry,
    "fallback": lambda model: myco.with_fallback(model, model),
    "tracing": myco.with_tracing,
    "all": lambda model: myco.with_tracing(myco.with_retry(myco.with_fallback(model, model))),
}

each_protocol = pytest.mark.parametrize("protocol", PROTOCOLS)


def copied(value):
    return pickle.loads(pickle.dumps(value))


def token():
    return "sk-from-a-function"


@each_protocol
def test_a_config_with_every_setting(protocol):
    full = config(
        protocol,
        system_prompt="Be brief.",
        tools=[WEATHER, myco.ProviderTool({"type": "web_search"})],
        auth_token=token,
        effort=myco.Effort.HIGH,
        max_output_tokens=9,
        retry=myco.RetryPolicy(max_attempts=7),
        idle_timeout=None,
        connect_timeout=1,
        max_request_bytes=999,
        headers={"x-team": "a"},
        extra_body={"seed": 1},
        proxy="",
        dialect=myco.Dialect(alternates=True),
    )
    assert copied(full) == full
    assert copied(myco.new(full)).config == full


@given(histories())
def test_any_history(history):
    assert copied(history) == history


@each_protocol
async def test_events_and_outputs_keep_their_replay(protocol):
    with FakeProvider([Turn(myco.Thinking("Hm."), "Looking.", CALL), "Cold."]) as fake:
        model = fake.model(protocol, tools=[WEATHER])
        generation = model.generate(ASK)
        events = [event async for event in generation]
        output = await generation.output()
        assert copied(events) == events
        assert copied(output) == output
        assert output.replay
        history = [*ASK, output.message, myco.ToolResults([myco.ToolResult("-3")])]
        codec = myco.Codec(model.config)
        assert codec.request(copied(history)).body == codec.request(history).body
        assert (await copied(model).generate(copied(history)).output()).text == "Cold."


@pytest.mark.parametrize("kind", ERRORS)
def test_every_error_keeps_its_fields(kind):
    fields = {
        "retryable": True,
        "retry_after": 1.5,
        "status": 429,
        "request_id": "req_1",
        "message_index": 2,
        "partial_text": "So",
        "usage": myco.TokenUsage(3, 4),
        "headers": {"retry-after": "1.5"},
        "code": "rate_limit_exceeded",
        "body": {"error": {"code": "rate_limit_exceeded"}},
    }
    fields = fields if issubclass(kind, myco.GenerateError) else {}
    error = copied(kind("It broke", **fields))
    assert (type(error), str(error), vars(error)) == (kind, "It broke", fields)


async def test_a_real_failure():
    with FakeProvider([HttpError(429, "Slow down", retry_after=2)]) as fake:
        (failure,) = [event async for event in fake.model().generate(ASK)]
    copy = copied(failure)
    assert (copy.retryable, copy.retry_after) == (True, 2)
    assert (str(copy.cause), vars(copy.cause)) == (str(failure.cause), vars(failure.cause))
    with pytest.raises(myco.RateLimitError):
        copy.into_result()


@pytest.mark.parametrize("name", WRAPPERS)
async def test_a_model_that_has_been_used(name):
    with FakeProvider(["One", "Two", "Three"], auth_token="sk-secret") as fake:
        model = WRAPPERS[name](fake.model())
        assert (await model.generate(ASK).output()).text == "One"
        assert (await copied(model).generate(ASK).output()).text == "Two"
        assert copied(myco.blocking(model)).generate(ASK).output().text == "Three"


async def test_a_model_leaves_its_session_behind():
    with FakeProvider() as fake:
        async with aiohttp.ClientSession() as session:
            copy = copied(myco.new(fake.config(), session=session))
        assert (await copy.generate(ASK).output()).text == "OK"


def test_a_job_goes_to_another_process_and_its_output_comes_back():
    worker = (
        "import pickle, sys; model, history = pickle.load(sys.stdin.buffer);"
        " pickle.dump(model.generate(history).output(), sys.stdout.buffer)"
    )
    with FakeProvider([HttpError(503), Turn("Looking.", CALL)]) as fake:
        policy = myco.RetryPolicy(initial_backoff=0)
        model = myco.blocking(myco.with_retry(myco.with_tracing(fake.model()), policy))
        done = subprocess.run(
            [sys.executable, "-W", "error", "-c", worker],
            input=pickle.dumps((model, ASK)),
            capture_output=True,
            timeout=60,
        )
    assert (done.returncode, done.stderr) == (0, b"")
    output = pickle.loads(done.stdout)
    assert (output.text, output.tool_uses) == ("Looking.", (CALL,))
