"""Ollama's replies: the whole one, or a failure."""

import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mycomodel as myco
from mycomodel import MalformedResponseError, NetworkError, Text, Thinking, ToolUse
from tests.support import COMPLETIONS, WEATHER, codec, sse

from .support import OLLAMA, call, end, line, ndjson, read

LINES = [
    line(thinking="Hm"),
    line(thinking="m."),
    line("你好"),
    line("🙂"),
    call(city="Oslo"),
    end(),
]
STREAM = ndjson(*LINES)
OTHER = myco.ToolSpec("other", "", {"type": "object"})


def assert_whole(output):
    assert output.content == (Thinking("Hmm."), Text("你好🙂"))
    assert output.tool_uses == (ToolUse("weather", {"city": "Oslo"}),)
    assert output.turn_end_reason is myco.TurnEndReason.TOOL_USE


def test_a_reply_has_its_usage_and_what_the_server_said_besides():
    output = read(STREAM)
    assert_whole(output)
    assert (output.model, output.usage) == ("smol", myco.TokenUsage(16, 3))
    raw = {"total_duration": 873403601, "prompt_eval_count": 16, "eval_count": 3}
    assert output.response.raw_usage == raw
    assert output.response.metadata == {"created_at": "2027-01-02T13:37:27Z"}


@given(st.lists(st.integers(0, len(STREAM))))
def test_the_bytes_may_be_split_anywhere(cuts):
    cuts = [0, *sorted(cuts), len(STREAM)]
    assert_whole(read([STREAM[a:b] for a, b in pairwise(cuts)]))


def test_no_cut_passes_for_a_shorter_reply():
    for size in range(len(STREAM) - 1):
        assert isinstance(read(STREAM[:size]), myco.GenerateError), size
    assert_whole(read(STREAM[:-1]))


@pytest.mark.parametrize("index", range(len(LINES)))
def test_a_broken_line_fails_the_reply(index):
    broken = [*LINES[:index], ndjson(LINES[index])[:-9], *LINES[index + 1 :]]
    assert isinstance(read(ndjson(*broken)), MalformedResponseError)


@pytest.mark.parametrize(
    "error",
    [
        {"error": "an error was encountered while running the model"},
        {"error": {"message": "Oops", "code": 502}},
        {"message": "Internal server error"},
        {"detail": "Oops"},
        {"status": 503},
        end() | {"errors": ["Oops"]},
        b"upstream timed out",
    ],
)
def test_an_error_of_any_shape_fails_the_reply(error):
    failure = read(ndjson(line("Do"), error, end()))
    assert isinstance(failure, myco.ExecutionError)
    assert failure.partial_text == "Do"


@pytest.mark.parametrize(
    "odd",
    [
        line(images=["aGk="]),
        line(reasoning="Hm"),
        {"response": " not", "done": False},
        {"text": " not"},
        line(["not"]),
        line(tool_calls=[{}]),
        line(tool_calls=[{"function": {"name": "f", "parameters": {"a": 1}}}]),
        line("So", tool_calls=[{"function": {"name": "f", "args": {"a": 1}}}]),
        line(tool_calls=[{"function": {"name": "f"}, "arguments": {"a": 1}}]),
        line(tool_calls=[{"function": {"name": "", "arguments": {}}}]),
        line(tool_calls=[{"function": {"name": "f", "arguments": '{"a":'}}]),
        line(tool_calls=[{"function": {"name": "f", "arguments": [1]}}]),
        call(a=float("nan")),
        ndjson(call(a="x")).replace(b'"x"', b'"\xff"'),
    ],
)
def test_output_that_cannot_be_read_is_never_skipped(odd):
    assert isinstance(read(ndjson(line("Do"), odd, line(" go"), end())), MalformedResponseError)


def test_an_unknown_line_needs_an_explicit_stop_reason():
    assert read(ndjson(line("Hi"), {"load": 3}, end())).text == "Hi"
    assert isinstance(read(ndjson(line("Hi"), {"load": 3}, end(None))), MalformedResponseError)


def test_the_stop_reasons():
    assert read(ndjson(line("Hi"), end("length"))).turn_end_reason is myco.TurnEndReason.MAX_TOKENS
    assert read(ndjson(line("Hi"), end())).turn_end_reason is myco.TurnEndReason.END_TURN
    assert isinstance(read(ndjson(end("load"))), myco.ExecutionError)
    assert isinstance(read(ndjson(line("Hi"))), NetworkError)


@pytest.mark.parametrize("indent", [None, 2])
def test_a_reply_may_come_whole(indent):
    message = line("你好🙂", thinking="Hmm.", tool_calls=call(city="Oslo")["message"]["tool_calls"])
    body = json.dumps(end(message=message["message"]), indent=indent).encode()
    assert_whole(read(body, headers={"content-type": "application/json"}))


def test_odd_counts_never_cost_the_reply():
    output = read(ndjson(line("Hi"), end(prompt_eval_count="16", eval_count=[])))
    assert (output.text, output.usage.input_tokens) == ("Hi", 16)


def test_logprobs_are_gathered():
    entry = {"token": "Hi", "logprob": -0.5, "top_logprobs": [{"token": "Yo", "logprob": -1}]}
    [token] = read(ndjson(line("Hi") | {"logprobs": [entry]}, end()), logprobs=1).logprobs
    assert (token.token, token.logprob, token.alternatives[0].token) == ("Hi", -0.5, "Yo")


def test_a_call_that_vanished_is_a_failure_on_any_host():
    failure = read(ndjson(line("Looking"), end(eval_count=33)), tools=[WEATHER])
    assert "never arrived" in str(failure)


@pytest.mark.parametrize(
    ("choice", "reply"), [("none", call()), ("other", call()), ("required", line("Hi"))]
)
def test_the_reply_is_held_to_the_tool_choice(choice, reply):
    failure = read(ndjson(reply, end()), tools=[WEATHER, OTHER], tool_choice=choice)
    assert isinstance(failure, MalformedResponseError)
    assert "tool_choice" in str(failure)


def test_a_server_of_another_protocol_is_named():
    assert "answers in ollama-chat" in str(read(ndjson(end()), codec(COMPLETIONS)))
    chunk = {"choices": [{"delta": {"content": "Hi"}}]}
    assert "answers in openai-completions" in str(read(ndjson(chunk)))
    assert isinstance(read(sse(chunk, "[DONE]"), codec(OLLAMA)), MalformedResponseError)


@given(st.lists(st.tuples(st.integers(0, len(STREAM)), st.integers(0, 9), st.binary(max_size=4))))
def test_damage_never_raises(edits):
    damaged = bytearray(STREAM)
    for at, size, data in edits:
        damaged[at : at + size] = data
    assert isinstance(read(bytes(damaged)), myco.GenerateOutput | myco.GenerateError)


@pytest.mark.parametrize("beside", [{"errors": [{"message": "no luck"}]}, {"text": "lost"}])
def test_an_error_or_text_beside_a_call_fails_the_reply(beside):
    assert isinstance(read(ndjson(call(city="Oslo") | beside, end())), myco.GenerateError)
