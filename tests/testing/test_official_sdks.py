"""The providers' own SDKs read what the fake writes, and may send it back."""

import json

import anthropic
import openai
import pytest

from mycomodel import Citation, Text, Thinking, TokenUsage, ToolUse, TurnEndReason
from mycomodel.testing import Commentary, HttpError, StreamError, Turn, WebSearch
from mycomodel.testing.fake.servers import SERVERS

USAGE = TokenUsage(100, 50, cached_input_tokens=30, cache_write_tokens=20, reasoning_tokens=10)
QUESTION = [{"role": "user", "content": "Weather?"}]
CALLS = [ToolUse("weather", {"city": "Zürich"}), ToolUse("clock", {})]
CITED = Text("It rains.", [Citation(url="https://example.com/", title="Rain")])
TURN = Turn(
    Thinking("Look it up."),
    Commentary("One moment."),
    WebSearch(),
    CITED,
    CALLS[0],
    Thinking("", redacted=True),
    CALLS[1],
    usage=USAGE,
)


@pytest.fixture
def claude(provider):
    with anthropic.Anthropic(base_url=provider.url, api_key="key", max_retries=0) as client:
        yield client.messages


@pytest.fixture
def gpt(provider):
    with openai.OpenAI(base_url=provider.url, api_key="key", max_retries=0) as client:
        yield client


@pytest.mark.parametrize("streamed", [True, False])
def test_anthropic(provider, claude, streamed):
    provider.push(TURN)
    if streamed:
        with claude.stream(model="m", max_tokens=99, messages=QUESTION) as stream:
            reply = stream.get_final_message()
    else:
        reply = claude.create(model="m", max_tokens=99, messages=QUESTION)
    anthropic.types.Message.model_validate(reply.to_dict())
    thinking, _, search, found, cited, first, redacted, second = reply.content
    assert (thinking.thinking, redacted.type) == ("Look it up.", "redacted_thinking")
    assert found.tool_use_id == search.id
    assert (cited.text, cited.citations[0].title) == ("It rains.", "Rain")
    assert [ToolUse(call.name, call.input) for call in (first, second)] == CALLS
    assert reply.stop_reason == "tool_use"
    assert (reply.usage.input_tokens, reply.usage.cache_read_input_tokens) == (50, 30)

    results = [{"type": "tool_result", "tool_use_id": call.id} for call in (first, second)]
    turns = [{"role": "assistant", "content": reply.content}, {"role": "user", "content": results}]
    assert claude.create(model="m", max_tokens=9, messages=QUESTION + turns).content[0].text == "OK"


def test_anthropic_continues_a_paused_turn(provider, claude):
    provider.push(Turn("Searching.", stop=TurnEndReason.PAUSED), "Found.")
    paused = claude.create(model="m", max_tokens=99, messages=QUESTION)
    assert paused.stop_reason == "pause_turn"
    messages = [*QUESTION, {"role": "assistant", "content": paused.content}]
    result, text = claude.create(model="m", max_tokens=99, messages=messages).content
    assert (result.tool_use_id, text.text) == (paused.content[-1].id, "Found.")


@pytest.mark.parametrize("streamed", [True, False])
def test_responses(provider, gpt, streamed):
    provider.push(TURN)
    settings = {"model": "m", "include": ["reasoning.encrypted_content"]}
    if streamed:
        with gpt.responses.stream(input=QUESTION, **settings) as stream:
            deltas = [e.delta for e in stream if e.type == "response.output_text.delta"]
            reply = stream.get_final_response()
        assert "".join(deltas) == reply.output_text
    else:
        reply = gpt.responses.create(input=QUESTION, **settings)
        openai.types.responses.Response.model_validate(reply.to_dict())
    reasoning, aside, _, answer, first, _, second = reply.output
    assert reasoning.summary[0].text == "Look it up."
    assert (aside.phase, answer.phase) == ("commentary", "final_answer")
    assert answer.content[0].annotations[0].url == "https://example.com/"
    assert [ToolUse(c.name, json.loads(c.arguments)) for c in (first, second)] == CALLS
    assert reply.usage.output_tokens_details.reasoning_tokens == 10

    results = [
        {"type": "function_call_output", "call_id": call.call_id, "output": "fine"}
        for call in (first, second)
    ]
    later = gpt.responses.create(input=[*QUESTION, *reply.output, *results], **settings)
    assert later.output_text == "OK"


# Gemini's constant index and Mistral's lists of content defeat the SDK, as the real ones do.
@pytest.mark.parametrize("server", sorted(SERVERS.keys() - {"gemini", "mistral"}))
def test_chat_stream(provider, gpt, server):
    provider.push(TURN)
    chat = gpt.with_options(base_url=provider.url_for(server)).chat.completions
    with chat.stream(model="m", messages=QUESTION) as stream:
        (choice,) = stream.get_final_completion().choices
    assert choice.message.content == "One moment.It rains."
    functions = [call.function for call in choice.message.tool_calls]
    assert [ToolUse(f.name, json.loads(f.arguments)) for f in functions] == CALLS
    assert choice.finish_reason == "tool_calls"


def test_chat_whole(provider, gpt):
    provider.push(TURN)
    reply = gpt.chat.completions.create(model="m", messages=QUESTION)
    openai.types.chat.ChatCompletion.model_validate(reply.to_dict())
    assert reply.choices[0].message.reasoning_content == "Look it up."
    assert reply.usage.prompt_tokens_details.cached_tokens == 30


def test_counting_takes_no_step_of_the_script(provider, claude, gpt):
    provider.push("First.")
    longer = [{"role": "user", "content": "word " * 100}]
    counts = [claude.count_tokens(model="m", messages=m).input_tokens for m in (QUESTION, longer)]
    assert 0 < counts[0] < 100 < counts[1]
    assert gpt.responses.input_tokens.count(model="m", input=longer).input_tokens > 100
    assert gpt.responses.create(model="m", input="Hi").output_text == "First."


def test_errors(provider, claude, gpt):
    provider.push(HttpError(429, "Slow down", retry_after=1.5), *[Turn("Hi", StreamError(529))] * 2)
    with pytest.raises(anthropic.RateLimitError, match="Slow down") as caught:
        claude.create(model="m", max_tokens=9, messages=QUESTION)
    assert caught.value.response.headers["retry-after"] == "1.5"
    with pytest.raises(anthropic.APIStatusError, match="overloaded_error"):
        list(claude.create(model="m", max_tokens=9, messages=QUESTION, stream=True))
    with pytest.raises(openai.APIError, match="Scripted error"):
        list(gpt.chat.completions.create(model="m", messages=QUESTION, stream=True))
    with pytest.raises(openai.BadRequestError, match="at least 16"):
        gpt.responses.create(model="m", input="Hi", max_output_tokens=1)
