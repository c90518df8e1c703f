"""Streams that bend their protocol: those whose meaning is certain are read, and the rest fail."""

import pytest

import mycomodel as myco
from mycomodel import ToolUse
from tests.support import ANTHROPIC, COMPLETIONS, RESPONSES, codec, decode, outcome, sse
from tests.support.streams import (
    anthropic,
    event,
    fragment,
    function_call,
    message,
    responses,
    text,
)

DONE = "[DONE]"


def delta(stop=None, index=0, **fields):
    return {"choices": [{"index": index, "delta": fields, "finish_reason": stop}]}


def whole(stop=None, **fields):
    return {"choices": [{"index": 0, "message": fields, "finish_reason": stop}]}


def call(name, arguments="", index=0, id="a"):
    return delta(**fragment(index, id, name, arguments))


def between_words(odd):
    return [delta(content="Do"), odd, delta(content=" go"), delta("stop"), DONE]


def read(protocol, body):
    return outcome(decode(codec(protocol), body))


BAD_CHAT = {
    "a call after the reason": [delta(content="ok"), delta("stop"), call("rm")],
    "the same, and done": [delta(content="ok"), delta("stop"), call("rm"), DONE],
    "a second call after it": [call("ls", '{"a":1}'), delta("tool_calls"), call("rm", "", 1, "b")],
    "text after it": [delta(reasoning="hm"), delta("stop"), delta(content="The dose is 1")],
    "arguments misplaced in the middle": [
        call("rm", '{"a":1'),
        delta(tool_calls=[{"index": 0, "function": {"args": ',"b":2'}}]),
        delta(tool_calls=[{"index": 0, "function": {"arguments": "}"}}]),
        delta("tool_calls"),
    ],
    "arguments misplaced in the second call": [
        call("ls", '{"a":1}'),
        delta(tool_calls=[{"index": 1, "id": "b", "function": {"name": "rm", "args": {"p": 1}}}]),
        delta(tool_calls=[{"index": 1, "function": {"arguments": "{ }"}}]),
        delta("tool_calls"),
    ],
    "an error about processing": between_words({"message": "Error processing request"}),
    "an error about mapping": between_words({"code": 500, "message": "failure in mapping"}),
    "a bare code": between_words({"code": "Throttling"}),
    "text beside the choices": between_words({"content": " not", "choices": []}),
    "text beside the usage": between_words({"response": " not", "usage": {"prompt_tokens": 1}}),
    "an image in another form": between_words(delta(images=[{"b64_json": "AAAA"}])),
    "arguments under another name": [
        delta(tool_calls=[{"id": "a", "function": {"name": "rm", "parameters": {"p": "x"}}}]),
        delta("tool_calls"),
        DONE,
    ],
    "arguments beside the function": [
        call("rm"),
        delta(tool_calls=[{"index": 0, "arguments": '{"p":1}'}]),
        delta("tool_calls"),
        DONE,
    ],
    "a reason that names an error": [delta(content="Do"), delta("server_error"), DONE],
    "a message with its text elsewhere": [whole("stop", text="Hello"), DONE],
}


@pytest.mark.parametrize("name", BAD_CHAT)
def test_a_doubtful_chat_stream_fails(name):
    assert isinstance(read(COMPLETIONS, sse(*BAD_CHAT[name])), myco.GenerateError)


GOOD_CHAT = [
    (between_words({"code": 0, "message": "Success", "choices": [], "usage": {}}), "Do go"),
    (between_words({"id": "x", "reasoning_effort": "low"}), "Do go"),
    (between_words(delta(context={"citations": [{"content": "A source."}]})), "Do go"),
    ([whole(content="ha"), whole(content="ha"), whole("stop"), DONE], "haha"),
    ([whole(content="#"), whole(content="#"), whole("stop", content=" Title")], "## Title"),
    ([whole(content="Hel"), whole(content="lo"), whole("stop", content="Hello")], "Hello"),
]


@pytest.mark.parametrize(("chunks", "answer"), GOOD_CHAT)
def test_an_odd_chat_stream_is_read(chunks, answer):
    assert read(COMPLETIONS, sse(*chunks)).text == answer


@pytest.mark.parametrize(("again", "count"), [('{"x": 1}', 1), ('{"x":2}', 2)])
def test_a_call_that_is_repeated_at_a_new_index_runs_once(again, count):
    body = sse(call("f", '{"x":1}'), call("f", again, index=1), delta("tool_calls"), DONE)
    calls = read(COMPLETIONS, body).tool_uses
    assert (calls[0], len(calls)) == (ToolUse("f", {"x": 1}), count)


@pytest.mark.parametrize(
    "stray", [b"x-header: v\n" * 2000 + b"{oops}", b"data: " + b"-" * 500_000 + b"x"], ids="ab"
)
def test_long_stray_lines_are_refused_without_backtracking(stray):
    result = read(COMPLETIONS, sse(delta(content="a")) + stray + b"\n\n")
    assert type(result) is myco.MalformedResponseError


@pytest.mark.parametrize("name", ["ping", "content_block_stop", "message_delta", "message_stop"])
def test_a_delta_under_the_name_of_another_event_fails(name):
    events = anthropic(text("Do", " not", " go")).split(b"\n\n")
    events[3] = events[3].replace(b"content_block_delta", name.encode())
    assert type(read(ANTHROPIC, b"\n\n".join(events))) is myco.MalformedResponseError


def test_text_after_the_stop_reason_needs_the_terminal_event():
    start, block, first, second, _, reason, stop, _ = anthropic(text("1", "0")).split(b"\n\n")
    body = b"\n\n".join([start, block, first, reason, second, b""])
    assert type(read(ANTHROPIC, body)) is myco.NetworkError
    assert read(ANTHROPIC, body + stop + b"\n\n").text == "10"


def test_a_call_with_its_arguments_elsewhere_or_that_failed_is_no_call():
    block = {"type": "tool_use", "id": "a", "name": "rm", "arguments": {"p": 1}}
    for protocol, body in [
        (ANTHROPIC, anthropic([block], stop="tool_use")),
        (RESPONSES, responses(function_call("a", "") | {"input": '{"p":1}'})),
        (RESPONSES, responses(function_call("a", "") | {"status": "failed"})),
    ]:
        assert type(read(protocol, body)) is myco.MalformedResponseError


def test_text_that_only_the_announcement_of_its_item_holds_is_read():
    added = event("output_item.added", output_index=0, item=message("Hello"))
    assert read(RESPONSES, sse(added, event("completed", response={"output": []}))).text == "Hello"
