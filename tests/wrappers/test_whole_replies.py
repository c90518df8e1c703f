"""While nobody has seen a part, a failure in mid-stream can be recovered from."""

import asyncio
import random

import pytest

import mycomodel as myco
from mycomodel.testing import Cut, FakeProvider, HttpError, ScriptedModel, Stall, Turn
from tests.support import ASK, PROTOCOLS, WEATHER

QUICK = myco.RetryPolicy(5, 0)
CUT = Turn(myco.Thinking("Hm."), "Not all", myco.ToolUse("weather", {}), Cut())
STACKS = {
    "retry": lambda m: myco.with_retry(m, QUICK),
    "fallback": lambda m: myco.with_fallback(m, m, m),
    "retry in fallback": lambda m: myco.with_fallback(
        myco.with_retry(m, myco.RetryPolicy(2, 0)), m
    ),
    "retry in others": lambda m: myco.with_tracing(myco.with_limit(myco.with_retry(m, QUICK), 1)),
    "others in retry": lambda m: myco.with_retry(myco.with_limit(myco.with_tracing(m), 1), QUICK),
}
each_stack = pytest.mark.parametrize("wrap", STACKS.values(), ids=STACKS)


@each_stack
@pytest.mark.parametrize("is_blocking", [False, True])
async def test_output_gets_only_the_attempt_that_succeeds(wrap, is_blocking):
    model = wrap(ScriptedModel([CUT, CUT, "All of it."]))
    if is_blocking:
        output = await asyncio.to_thread(myco.blocking(model).generate(ASK).output)
    else:
        output = await model.generate(ASK).output()
    assert (output.content, output.tool_uses) == ((myco.Text("All of it."),), ())


@each_stack
async def test_once_a_part_was_seen_nothing_is_tried_again(wrap):
    scripted = ScriptedModel([CUT, "All of it."])
    generation = wrap(scripted).generate(ASK)
    await anext(generation)
    with pytest.raises(myco.NetworkError):
        await generation.output()
    assert len(scripted.calls) == 1


async def test_the_last_text_that_arrived_outlives_the_attempts():
    generation = myco.with_retry(ScriptedModel([CUT, HttpError(400)]), QUICK).generate(ASK)
    with pytest.raises(myco.ExecutionError, match="400"):
        await generation.output()
    assert generation.partial().text == "Not all"


async def test_with_one_stream_in_twenty_cut_no_prompt_fails():
    chance = random.Random(0).random
    with FakeProvider(lambda r: Turn("Not", Cut()) if chance() < 0.05 else r.last_text) as provider:
        model = myco.with_retry(myco.with_limit(provider.model(), concurrency=20), QUICK)
        prompts = [f"Prompt {n}" for n in range(1000)]
        outputs = await asyncio.gather(
            *(model.generate([myco.UserMessage(p)]).output() for p in prompts)
        )
        assert len(provider.requests) > 1020
    assert [output.text for output in outputs] == prompts


@pytest.mark.parametrize(
    "wrap", [myco.with_retry, myco.with_tracing, lambda m: myco.with_fallback(m, m)]
)
async def test_options_given_as_iterators_reach_every_attempt(wrap):
    with FakeProvider([HttpError(429, retry_after=0), "OK"]) as provider:
        model = myco.with_retry(wrap(provider.model("openai-completions")), QUICK)
        await model.generate(ASK, tools=iter([WEATHER]), stop_sequences=iter(["END"])).output()
    assert [(len(r.body["tools"]), r.body["stop"]) for r in provider.requests] == [(1, ["END"])] * 2


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("wrap", [lambda model: model, myco.with_retry])
async def test_a_cancelled_reply_leaves_a_message_that_can_be_sent(protocol, wrap):
    turn = Turn(myco.Thinking("Hm."), "So far ", myco.ToolUse("weather", {}), Stall())
    with FakeProvider([turn]) as provider:
        generation = wrap(provider.model(protocol)).generate(ASK)
        reading = asyncio.create_task(generation.output())
        async with asyncio.timeout(10):
            while not generation.partial().text.endswith("far "):
                await asyncio.sleep(0.01)
        reading.cancel()
        await asyncio.wait([reading])
        message = generation.partial()
        assert (message.text, message.tool_uses, message.replay) == ("So far ", (), None)
        assert (generation.usage is not None) == (protocol == "anthropic-messages")
        for other in myco.Protocol:
            provider.push("and on.")
            assert (
                await provider.model(other).generate([*ASK, message]).output()
            ).text == "and on."


async def test_partial_holds_what_was_read_and_no_more():
    with FakeProvider(["One two three"] * 2) as provider:
        generation = provider.model().generate(ASK)
        assert generation.partial().content == ()
        assert await anext(generation.text_deltas()) == "One"
        assert generation.partial().text == "One"
        assert (await generation.output()).message == generation.partial()
        assert generation.usage == (await generation.output()).usage


def test_blocking_has_partial_and_usage_after_a_failure():
    with FakeProvider([Turn("So far", Cut())]) as provider:
        generation = myco.blocking(provider.model()).generate(ASK)
        with pytest.raises(myco.NetworkError) as raised:
            generation.output()
    assert generation.partial().text == raised.value.partial_text == "So far"
    assert generation.usage == raised.value.usage is not None
