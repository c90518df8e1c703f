"""Properties of whole conversations, held to the fake's rules and to google-genai's types."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mycomodel as myco
from mycomodel import history
from mycomodel.testing import Turn, histories, strategies
from mycomodel.testing.fake.engine import Engine
from mycomodel.testing.fake.servers import SERVERS
from mycomodel.testing.script import Player
from tests.protocols.encoding.test_pairing import numbered
from tests.protocols.gemini.support import PNG, answered, assert_genai_accepts, codec, post
from tests.support import ASK, WEATHER, sent

MODELS = ("gemini-2.0-flash", "gemini-2.5-pro", "gemini-3-flash-preview", "gemini-4-argon", "tuned")
codecs = st.builds(codec, st.sampled_from(MODELS), st.sampled_from(("gemini", "vertex")))


def engine():
    return Engine(Player(None), SERVERS["generic"])


def ask(fake, reader, messages, turn="OK", **options):
    """The reply to a request that the fake and the SDK's types both accept."""
    request = reader.request(messages, **options)
    assert_genai_accepts(json.loads(request.body))
    assert {"text": ""} not in parts_of(json.loads(request.body))
    fake.player.pushed.append(turn)
    output = post(fake, request)
    assert isinstance(output, myco.GenerateOutput), output
    return output


def parts_of(body):
    return [part for content in body["contents"] for part in content["parts"]]


@settings(max_examples=50)
@given(
    codecs,
    histories(),
    st.lists(strategies.tool_specs(), max_size=3, unique_by=lambda tool: tool.name),
    strategies.texts(),
)
def test_any_valid_history_is_accepted_and_can_be_counted(reader, messages, tools, prompt):
    fake, options = engine(), {"tools": tools, "system_prompt": prompt}
    assert ask(fake, reader, messages, **options).text == "OK"
    assert post(fake, reader.count_request(messages, **options)).usage.input_tokens > 0


@settings(max_examples=60)
@given(codecs, histories(replay=False).map(numbered))
def test_result_j_carries_the_name_and_id_of_call_j(reader, messages):
    parts = parts_of(sent(reader, messages))
    calls = [part["functionCall"] for part in parts if "functionCall" in part]
    results = [part["functionResponse"] for part in parts if "functionResponse" in part]
    assert len(calls) == sum(len(getattr(message, "tool_uses", ())) for message in messages)
    for serial, (call, result) in enumerate(zip(calls, results, strict=True)):
        assert call["args"] == {"n": serial}
        assert re.search(r"<result (\d+)>", str(result["response"]))[1] == str(serial)
        assert (call["name"], call.get("id")) == (result["name"], result.get("id"))
    ids = [call["id"] for call in calls if "id" in call]
    assert len(set(ids)) == len(ids) in (0, len(calls))


replies = strategies.turns() | st.just(Turn("Here.", myco.Image(PNG)))


def carried_on(messages, output, draw):
    messages = history.loads(history.dumps([*messages, output.message]))
    if output.tool_uses:
        results = [draw(strategies.tool_results(media=False)) for _ in output.tool_uses]
        return [*messages, myco.ToolResults(results)]
    if output.turn_end_reason is myco.TurnEndReason.END_TURN:
        return [*messages, draw(strategies.user_messages())]
    return messages


@given(codecs, st.lists(replies, min_size=1, max_size=5), st.data())
def test_an_untouched_conversation_loses_no_signature(reader, turns, data):
    fake, messages = engine(), ASK
    for turn in [*turns, Turn("Done.")]:
        output = ask(fake, reader, messages, turn)
        assert output.text == "".join(
            b.text for b in turn.blocks if hasattr(b, "text") and type(b) is not myco.Thinking
        )
        assert output.tool_uses == tuple(b for b in turn.blocks if isinstance(b, myco.ToolUse))
        assert output.turn_end_reason == turn.stop
        messages = carried_on(messages, output, data.draw)
    returned = [part.get("thoughtSignature") for part in parts_of(sent(reader, messages))]
    issued = [signature for request in fake.requests for signature in request.issued]
    assert [each for each in returned if each and not each.startswith("skip")] == issued


@settings(max_examples=60)
@given(st.lists(st.tuples(codecs, replies), min_size=2, max_size=6), st.booleans(), st.data())
def test_a_conversation_that_is_moved_and_cut_is_never_refused(steps, stays, data):
    fake, messages = engine(), ASK
    for reader, turn in steps:
        prompt = data.draw(st.sampled_from(("", "", "Be brief.")))
        output = ask(fake, steps[0][0] if stays else reader, messages, turn, system_prompt=prompt)
        messages = carried_on(messages, output, data.draw)
        starts = [n for n, each in enumerate(messages) if type(each) is not myco.ToolResults]
        messages = messages[data.draw(st.just(0) | st.sampled_from(starts)) :]


@settings(max_examples=40)
@given(codecs, histories(max_turns=3), histories(max_turns=3))
def test_growing_changes_nothing_before_an_assistant_turn(reader, past, more):
    before = sent(reader, past)["contents"]
    after = sent(reader, [*past, myco.AssistantMessage("So."), *more])["contents"]
    assert after[: len(before)] == before


@given(st.lists(strategies.tool_uses(surrogates=False), min_size=1, max_size=3))
def test_streamed_arguments_are_put_together(calls):
    asks = {"toolConfig": {"functionCallingConfig": {"streamFunctionCallArguments": True}}}
    reader = codec(host="vertex", tools=[WEATHER], extra_body=asks)
    assert ask(engine(), reader, ASK, Turn(*calls)).tool_uses == tuple(calls)


@pytest.mark.parametrize("host", ["gemini", "vertex"])
@pytest.mark.parametrize(
    "model",
    [
        *MODELS,
        *("gemini-2.5-flash", "gemini-2.5-flash-lite", "gemini-3.1-pro-preview", "gemini-helium"),
        *("gemini-3.5-flash-lite", "gemini-3.7-flash", "gemini-4-neon", "gemini-flash-latest"),
    ],
)
def test_every_effort_is_accepted(model, host):
    efforts = ["off"] if "2.0" in model else myco.Effort
    for effort in [None, *efforts]:
        for limit in (None, 50):
            ask(engine(), codec(model, host), ASK, effort=effort, max_output_tokens=limit)
    ask(engine(), codec(model, host, thinking="none"), ASK)


def test_a_paused_turn_repeats_its_request_with_the_token():
    fake, reader, messages = engine(), codec("gemini-4-argon", system_prompt="Write."), ASK
    for text in ("One ", "two "):
        output = ask(fake, reader, messages, Turn(text, stop=myco.TurnEndReason.PAUSED))
        assert (output.turn_end_reason, output.raw_end_reason) == ("paused", "CONTINUATION")
        messages = [*messages, output.message]
    paused = messages
    messages = [*messages, *answered(ask(fake, reader, messages, "three.").message)]
    first, *later = (request.body for request in fake.requests)
    for body in later:
        assert body.pop("continuationToken")
        assert body == first

    body = sent(reader, messages)
    assert [content["role"] for content in body["contents"]] == ["user", "model", "user"]
    assert "".join(part["text"] for part in body["contents"][1]["parts"]) == "One two three."
    assert "continuationToken" not in body

    changed = sent(reader, paused, system_prompt="Stop.")
    assert "continuationToken" not in changed
    assert changed["contents"][-1] == {"role": "user", "parts": [{"text": "Continue."}]}
