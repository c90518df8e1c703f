"""`with_retry` and `with_fallback`."""

import asyncio
import pickle
from types import SimpleNamespace

import pytest

import mycomodel as myco
from tests.support import ASK, WEATHER, outcome
from tests.support.client import HELLO, UNFINISHED, events_of, model_at, result_of
from tests.support.replies import CHAT, CLAUDE
from tests.support.server import END, close, error, reset, response

Policy = myco.RetryPolicy


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The backoffs that were asked for, which take no time."""

    async def sleep(seconds):
        waits.append(seconds)

    waits = []
    monkeypatch.setattr("mycomodel.wrappers.retry.asyncio", SimpleNamespace(sleep=sleep))
    return waits


async def test_faults_before_any_output_are_retried(server, speaker):
    late = response(speaker.stream(speaker.error({"type": "overloaded_error", "message": "Busy"})))
    faults = [error(429), error(503), reset, close, late, response(speaker.stream())]
    server.answer(*faults, response(speaker.says("Hello")))
    model = myco.with_retry(model_at(server, speaker), Policy(max_attempts=7))
    assert await events_of(model.generate(ASK)) == await events_of(model.generate(ASK))
    assert len(server.requests) == 8
    assert len({request.body for request in server.requests}) == 1


@pytest.mark.parametrize(
    "script",
    [
        error(400),
        error(401),
        error(429, "insufficient_quota"),
        error(500, x_should_retry="false"),
        error(429, retry_after="61"),
        UNFINISHED + END,
    ],
)
async def test_what_is_not_retried(server, script, waits):
    server.answer(script, HELLO)
    assert isinstance(await result_of(myco.with_retry(model_at(server))), myco.GenerateError)
    assert (len(server.requests), waits) == (1, [])


async def test_attempts_and_delays_are_bounded_and_jittered(server, waits):
    server.answer(*[error(500, "early")] * 6, error(502, "last"))
    model = myco.with_retry(model_at(server), Policy(7, 1, 10, 3))
    last = await result_of(model)
    assert (last.status, last.retryable, len(server.requests)) == (502, True, 7)
    for wait, most in zip(waits, [1, 3, 9, 10, 10, 10], strict=True):
        assert most / 2 <= wait <= most
    assert len(set(waits)) == 6
    await result_of(model)
    assert waits[6] <= 1  # Each call starts afresh.


@pytest.mark.parametrize("asked", [0, 5, 10])
async def test_retry_after_is_honoured(server, waits, asked):
    server.answer(error(429, retry_after=str(asked)), HELLO)
    assert (await result_of(myco.with_retry(model_at(server), Policy(2, 1, 10)))).text == "Hello"
    assert max(asked, 0.5) <= waits[0] <= min(asked + 1, 10)


async def test_a_backends_policy_is_used_only_by_with_retry(server):
    server.answer(error(500))
    model = model_at(server, retry=Policy(max_attempts=5))
    await result_of(model)
    assert len(server.requests) == 1
    await result_of(myco.with_retry(model))
    assert len(server.requests) == 1 + 5


@pytest.mark.parametrize("wrap", [myco.with_retry, lambda model: myco.with_fallback(model, model)])
async def test_later_attempts_send_what_was_given_at_the_call(server, wrap):
    server.answer(error(500), HELLO)
    history, tools, extra = list(ASK), [WEATHER], {"seed": 1}
    generation = wrap(model_at(server)).generate(history, tools=tools, extra_body=extra)
    for given in (history, tools, extra):
        given.clear()
    await generation.output()
    assert server.requests[0].body == server.requests[1].body


@pytest.mark.parametrize("fault", [error(401), error(413), error(529), reset, response(b"")])
async def test_the_next_model_gets_the_history_in_its_own_protocol(server, other, fault):
    server.answer(fault)
    other.answer(HELLO)
    history = [
        *ASK,
        myco.AssistantMessage("", [myco.ToolUse("weather", {})]),
        myco.ToolResults([myco.ToolResult("Rain")]),
    ]
    model = myco.with_fallback(model_at(server, CLAUDE, auth_token="first"), model_at(other, CHAT))
    assert (await result_of(model, history, max_output_tokens=99)).text == "Hello"
    [first], [second] = server.requests, other.requests
    assert [turn["role"] for turn in first.json["messages"]] == ["user", "assistant", "user"]
    assert [turn["role"] for turn in second.json["messages"]] == ["user", "assistant", "tool"]
    assert second.json["max_tokens"] == 99
    assert "first" not in str(second.headers)


@pytest.mark.parametrize("script", [HELLO, UNFINISHED + END])
async def test_no_fallback_once_there_is_output(server, other, script):
    server.answer(script)
    events = await events_of(myco.with_fallback(model_at(server), model_at(other)).generate(ASK))
    assert isinstance(outcome(events), myco.GenerateOutput) == (script is HELLO)
    assert not other.connections


async def test_fallback_over_retries(server, other, caplog):
    server.answer(error(500, "first"))
    other.answer(error(429, "second"))
    model = myco.with_fallback(*(myco.with_retry(model_at(s)) for s in (server, other)))
    assert isinstance(await result_of(pickle.loads(pickle.dumps(model))), myco.RateLimitError)
    assert (len(server.requests), len(other.requests)) == (3, 3)
    assert "first" in caplog.text


async def test_retries_over_fallback(server, other):
    server.answer(error(401))
    other.answer(error(500), HELLO)
    model = myco.with_retry(myco.with_fallback(model_at(server), model_at(other)))
    assert (await result_of(model)).text == "Hello"
    assert (len(server.requests), len(other.requests)) == (2, 2)


@pytest.mark.parametrize("fault", [myco.NetworkError("Down"), None])
async def test_a_users_model_that_raises_or_says_nothing_is_fallen_back_from(server, fault):
    async def events():
        await asyncio.sleep(0)
        if fault:
            raise fault
        for event in ():
            yield event

    server.answer(HELLO)
    mine = SimpleNamespace(generate=lambda _: myco.Generation(events()))
    assert (await result_of(myco.with_fallback(mine, model_at(server)))).text == "Hello"
