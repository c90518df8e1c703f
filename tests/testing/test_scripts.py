"""A script means the same to ScriptedModel and to FakeProvider on every protocol."""

import asyncio

import pytest
from msgspec.structs import replace

import mycomodel as myco
from mycomodel.testing import (
    Cut,
    HttpError,
    RawCall,
    Refusal,
    ScriptedModel,
    Stall,
    StreamError,
    Turn,
)

QUESTION = [myco.UserMessage("Hi")]
CALL = myco.ToolUse("weather", {"city": "Zürich"})
Reason = myco.TurnEndReason
QUOTA = HttpError(429, code="insufficient_quota")
UNCOUNTED = {
    "ollama-chat": ("cached_input_tokens", "cache_write_tokens", "reasoning_tokens"),
    "gemini-generate-content": ("cache_write_tokens",),
    "bedrock-converse": ("reasoning_tokens",),
}
# Ollama's errors are only words, and it flags no refusal. Bedrock has codes of its own.
UNSAYABLE = {"ollama-chat": [QUOTA, StreamError(429), Refusal("No.")], "bedrock-converse": [QUOTA]}


@pytest.fixture(params=[*myco.Protocol, "scripted"])
def player(request):
    return request.param


@pytest.fixture
def playing(player, provider):
    """Makes a model that will answer with these steps."""

    def make(*steps):
        if player == "scripted":
            return ScriptedModel(steps)
        provider.push(*steps)
        return provider.model(player)

    return make


async def test_a_string_is_a_turn_streamed_by_the_word(playing):
    generation = playing("Hello there, world").generate(QUESTION)
    assert [delta async for delta in generation.text_deltas()] == ["Hello", " there,", " world"]
    output = await generation.output()
    assert output.turn_end_reason is Reason.END_TURN
    assert output.usage.input_tokens > 0 < output.usage.output_tokens


@pytest.mark.parametrize(
    "message",
    [
        myco.AssistantMessage("Cut sho", [], Reason.MAX_TOKENS),
        myco.AssistantMessage([], [CALL, myco.ToolUse("clock", {})], Reason.TOOL_USE),
        myco.AssistantMessage([myco.Thinking("Hm, so."), myco.Text("Yes")], [], Reason.END_TURN),
        myco.AssistantMessage("Odd", [], Reason.OTHER),
    ],
)
async def test_a_message_comes_back_as_itself(playing, message):
    output = await playing(message).generate(QUESTION).output()
    assert replace(output.message, replay=None) == message


async def test_usage_citations_and_a_raw_stop_reason(playing, player):
    usage = myco.TokenUsage(100, 50, 30, 20, 10)
    cited = myco.Text("Rain", [myco.Citation(url="https://example.com/", title="Sky")])
    output = await playing(Turn(cited, stop="novel", usage=usage)).generate(QUESTION).output()
    assert output.usage == replace(usage, **dict.fromkeys(UNCOUNTED.get(player, ()), 0))
    assert (output.turn_end_reason, output.raw_end_reason) == (Reason.OTHER, "novel")
    sources = [(each.url, each.title) for each in output.content[0].citations]
    assert sources == ([] if player == "ollama-chat" else [("https://example.com/", "Sky")])


@pytest.mark.parametrize(
    ("step", "kind", "retryable", "partial_text"),
    [
        (HttpError(401), myco.AuthenticationError, False, ""),
        (HttpError(400, "prompt is too long"), myco.RequestTooLargeError, False, ""),
        (QUOTA, myco.QuotaError, False, ""),
        (HttpError(503), myco.ExecutionError, True, ""),
        (HttpError(503, headers={"X-Should-Retry": "false"}), myco.ExecutionError, False, ""),
        (StreamError(429), myco.RateLimitError, True, ""),
        (Turn("So far", StreamError(529), "never"), myco.ExecutionError, True, "So far"),
        (Turn("So far", Cut(), "never"), myco.NetworkError, True, "So far"),
        (Turn("So far", Cut(reset=True)), myco.NetworkError, True, None),
        (Refusal("No."), myco.RefusalError, False, "No."),
        (
            Turn(RawCall("f", '{"a":'), stop=Reason.MAX_TOKENS),
            myco.MalformedResponseError,
            False,
            "",
        ),
    ],
)
async def test_faults(playing, player, step, kind, retryable, partial_text):
    if step in UNSAYABLE.get(player, ()):
        pytest.skip("the protocol has no way to say this")
    *parts, failure = [event async for event in playing(step).generate(QUESTION)]
    assert (type(failure.cause), failure.retryable) == (kind, retryable)
    if partial_text is not None:  # what a reset destroys depends on timing
        assert failure.cause.partial_text == partial_text
    if isinstance(step, HttpError | StreamError):
        assert parts == []


async def test_retry_after(playing):
    (failure,) = [e async for e in playing(HttpError(429, retry_after=1.5)).generate(QUESTION)]
    assert failure.retry_after == 1.5


async def test_a_stall_holds_the_rest_back(playing):
    model = playing(Turn("A", Stall(0.01), "B"), Turn("A", Stall(), "B"))
    assert (await model.generate(QUESTION).output()).text == "AB"
    async with model.generate(QUESTION) as generation:
        deltas = generation.text_deltas()
        assert await anext(deltas) == "A"
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(deltas), 0.02)


async def test_an_invalid_history_takes_no_step(playing):
    model = playing("First")
    with pytest.raises(myco.HistoryError):
        await model.generate([*QUESTION, myco.AssistantMessage([], [CALL])]).output()
    assert (await model.generate(QUESTION).output()).text == "First"


async def test_scripted_model_records_calls_as_they_were():
    model = ScriptedModel(lambda call: call.last_text.upper())
    history = list(QUESTION)
    assert (await model.generate(history, temperature=0.5).output()).text == "HI"
    history.clear()
    assert [(call.history, call.options) for call in model.calls] == [
        (QUESTION, {"temperature": 0.5})
    ]
    with pytest.raises(TypeError, match="temperatur"):
        model.generate(QUESTION, temperatur=0.5)


async def test_a_script_that_is_used_up_says_so():
    model = ScriptedModel(["Second"])
    model.push("First")
    assert [(await model.generate(QUESTION).output()).text for _ in "12"] == ["First", "Second"]
    with pytest.raises(myco.ExecutionError, match="no step left") as caught:
        await model.generate(QUESTION).output()
    assert not caught.value.retryable


@pytest.mark.parametrize("script", ["Hello", [42], [myco.UserMessage("Hi")]])
def test_a_bad_script_fails_on_the_spot(script):
    with pytest.raises(TypeError):
        ScriptedModel(script)
