"""One small stream for each way in which real servers depart from their protocol."""

import json

import pytest

import mycomodel as myco
from mycomodel import Citation, Image, Text, Thinking, TokenUsage, ToolUse
from tests.support import ANTHROPIC, COMPLETIONS, RESPONSES, codec, decode, outcome, sse
from tests.support.streams import (
    anthropic,
    chat,
    event,
    fragment,
    function_call,
    message,
    reasoning,
    responses,
    search_result,
    text,
    thinking,
    tool_use,
)

A, B = '{"city":"A"}', '{"city":"B"}'
TWO_CALLS = (ToolUse("weather", {"city": "A"}), ToolUse("weather", {"city": "B"}))
COMPLETED = event("completed", response={"status": "completed", "output": None})


def read(protocol, body, **options):
    return outcome(decode(codec(protocol), body, **options))


def added(index, item):
    return event("output_item.added", output_index=index, item=item)


def arguments(index, id, delta):
    return event("function_call_arguments.delta", output_index=index, item_id=id, delta=delta)


def opened(call_id, **fields):
    return function_call(call_id, "") | fields


CHAT_CALLS = {
    "interleaved": [
        fragment(0, "a", "weather"),
        fragment(1, "b", "weather"),
        fragment(0, arguments=A),
        fragment(1, arguments=B),
    ],
    "constant index": [fragment(0, "a", "weather", A), fragment(0, "b", "weather", B)],
    "negative index": [fragment(-1, "a", "weather", A), fragment(-1, "b", "weather", B)],
    "huge index": [fragment(10**9, "a", "weather", A), fragment(10**12, "b", "weather", B)],
    "no index": [
        fragment(None, "a", "weather", A[:3]),
        fragment(None, arguments=A[3:]),
        fragment(None, "b", "weather", B),
    ],
    "no ids and a constant index": [fragment(0, "", "weather", A), fragment(0, "", "weather", B)],
    "one id for both": [fragment(0, "a", "weather", A), fragment(1, "a", "weather", B)],
    "ids and names repeated or blank": [
        fragment(0, "a", "weather", A[:3]),
        fragment(0, "a", "weather", A[3:6]),
        fragment(0, "", "", A[6:]),
        fragment(1, "b", "weather", B),
    ],
    "a late name": [
        fragment(0, "a", None, A),
        fragment(0, None, "weather"),
        fragment(1, "b", "weather", B),
    ],
    "arguments as an object": [
        fragment(0, "a", "weather", json.loads(A)),
        fragment(1, "b", "weather", json.loads(B)),
    ],
}


@pytest.mark.parametrize("quirk", CHAT_CALLS)
def test_chat_calls_are_told_apart(quirk):
    output = read(COMPLETIONS, chat(*CHAT_CALLS[quirk]))
    assert (output.tool_uses, output.turn_end_reason) == (TWO_CALLS, "tool_use")


RESPONSES_CALLS = {
    "one index for both": [
        added(0, opened("a", id="fc_a")),
        added(0, opened("b", id="fc_b")),
        arguments(0, "fc_a", A),
        arguments(0, "fc_b", B),
        COMPLETED,
    ],
    "no index, and deltas named by the call id": [
        added(None, opened("a")),
        arguments(None, "a", A),
        added(None, opened("b")),
        arguments(None, "b", B),
        event("output_item.done", item=function_call("a", A)),
        event("output_item.done", item=function_call("b", B)),
        COMPLETED,
    ],
    "ids that change": [
        added(0, opened("a", id="1")),
        added(1, opened("b", id="2")),
        arguments(0, "3", A),
        arguments(1, "4", B),
        COMPLETED,
    ],
    "arguments only when done": [
        added(0, opened("a")),
        event("function_call_arguments.done", output_index=0, arguments=A),
        added(1, opened("b")),
        event("output_item.done", output_index=1, item=function_call("b", B)),
        COMPLETED,
    ],
    "items only in the last event": [
        event("completed", response={"output": [function_call("a", A), function_call("b", B)]})
    ],
}


@pytest.mark.parametrize("quirk", RESPONSES_CALLS)
def test_responses_calls_are_told_apart(quirk):
    assert read(RESPONSES, sse(*RESPONSES_CALLS[quirk])).tool_uses == TWO_CALLS


def test_a_call_that_differs_from_its_deltas_is_malformed():
    done = event("output_item.done", output_index=0, item=function_call("a", B))
    body = sse(added(0, opened("a")), arguments(0, "a", A), done, COMPLETED)
    assert isinstance(read(RESPONSES, body), myco.MalformedResponseError)


def test_an_anthropic_call_may_come_whole():
    first, second = ({"type": "tool_use", "name": "weather", "input": c.input} for c in TWO_CALLS)
    body = sse(
        {"type": "message_start", "message": {"content": [first], "stop_reason": "tool_use"}},
        {"type": "content_block_start", "index": 1, "content_block": second},
        {"type": "message_stop"},
    )
    assert read(ANTHROPIC, body).tool_uses == TWO_CALLS


def test_a_tool_stop_with_no_call_is_no_normal_end():
    output = read(COMPLETIONS, chat({"content": "Hi"}, stop="tool_calls"))
    assert (output.turn_end_reason, output.raw_end_reason) == ("other", "tool_calls")


def test_a_gateway_that_reports_a_cut_call_as_whole():
    cut = {"finish_reason": "tool_calls", "native_finish_reason": "max_output_tokens"}
    body = sse({"choices": [{"delta": fragment(0, "a", "weather"), **cut}]}, "[DONE]")
    assert "cut by the token limit" in str(read(COMPLETIONS, body))


@pytest.mark.parametrize(
    "delta",
    [
        {"reasoning_content": "Hmm."},
        {"reasoning": "Hmm."},
        {"reasoning": "Hmm.", "reasoning_content": "Hmm."},
        {"reasoning_details": [{"type": "reasoning.summary", "summary": "Hmm."}]},
        {"reasoning": "Hmm.", "reasoning_details": [{"type": "reasoning.text", "text": "Hmm."}]},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}]},
    ],
)
def test_each_form_of_chat_reasoning_is_taken_once(delta):
    assert read(COMPLETIONS, chat(delta, {"content": "Hi"})).content == (
        Thinking("Hmm."),
        Text("Hi"),
    )


def test_an_answer_after_the_finish_reason_is_kept_and_awaited():
    early = {"choices": [{"delta": {"reasoning": "Hmm."}, "finish_reason": "stop"}]}
    late = {"choices": [{"delta": {"content": "Hi"}}]}
    assert read(COMPLETIONS, sse(early, late, "[DONE]")).text == "Hi"
    assert read(COMPLETIONS, sse(early)).retryable


def test_chunks_with_no_choice_or_no_delta_are_skipped():
    body = sse({"choices": []}, {"id": ""}, {"choices": [{}]}) + chat({"content": "Hi"})
    output = read(COMPLETIONS, body)
    assert (output.text, output.turn_end_reason, output.model) == ("Hi", "end_turn", "served")


def details(**counts):
    return {
        "prompt_tokens_details": {k: v for k, v in counts.items() if k != "reasoning_tokens"},
        "completion_tokens_details": {"reasoning_tokens": counts.get("reasoning_tokens")},
    }


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        (details(cached_tokens=4, reasoning_tokens=2), TokenUsage(10, 5, 4, 0, 2)),
        ({"prompt_cache_hit_tokens": 4}, TokenUsage(10, 5, 4)),
        ({"total_tokens": 45, **details(reasoning_tokens=30)}, TokenUsage(10, 35, 0, 0, 30)),
        ({"total_tokens": 45}, TokenUsage(10, 35, 0, 0, 30)),
        ({"total_tokens": 45, **details(audio_tokens=30)}, TokenUsage(40, 5)),
        ({"total_tokens": 15, **details(cached_tokens=30)}, TokenUsage(40, 5, 30)),
        ({"total_tokens": 15, **details(reasoning_tokens=9)}, TokenUsage(10, 5, 0, 0, 5)),
    ],
)
def test_chat_usage_adds_up(extra, expected):
    usage = {"prompt_tokens": 10, "completion_tokens": 5} | extra
    assert read(COMPLETIONS, chat({"content": "Hi"}, usage=usage)).usage == expected


@pytest.mark.parametrize(
    "place", [lambda u: {"x_groq": {"usage": u}}, lambda u: {"choices": [{"usage": u}]}]
)
def test_chat_usage_in_other_places(place):
    body = sse(place({"prompt_tokens": 10, "completion_tokens": 5})) + chat({"content": "Hi"})
    assert read(COMPLETIONS, body).usage == TokenUsage(10, 5)


def test_anthropic_input_takes_in_the_cache_and_nulls_overwrite_nothing():
    usage = {"input_tokens": None, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 3}
    output = read(ANTHROPIC, anthropic(text("Hi"), usage=usage | {"output_tokens": 9}))
    assert output.usage == TokenUsage(28, 9, 20, 3)


def test_a_surrogate_pair_split_between_deltas_is_joined():
    events = decode(codec(ANTHROPIC), anthropic(text("a\ud83d", "\ude00b", "\udc00", "c\ud83d")))
    assert outcome(events).text == "a😀b\ufffdc\ufffd"
    assert all(e.delta.encode() for e in events if isinstance(e, myco.TextDelta))


def test_unknown_events_blocks_and_deltas_are_skipped():
    novel = [{"type": "novel"}, {"type": "novel_delta", "text": 1}]
    body = b"event: novel\ndata: {}\n\n" + sse({"type": "novel"})
    assert read(ANTHROPIC, body + anthropic(novel, [*text("Hi"), novel[1]])).content == (
        Text("Hi"),
    )
    assert read(RESPONSES, body + responses(novel[0], message("Hi"))).content == (Text("Hi"),)


def test_anthropic_thinking_and_citations():
    cited = {"type": "web_search_result_location", "url": "u", "title": "t", "cited_text": "c"}
    body = anthropic(
        thinking("", "signed"),
        [{"type": "redacted_thinking", "data": "x"}],
        tool_use("s", kind="server_tool_use"),
        search_result("s"),
        text(),
        [*text("Hi"), {"type": "citations_delta", "citation": cited}],
    )
    output = read(ANTHROPIC, body)
    source = Citation(url="u", title="t", cited_text="c")
    assert output.content == (Thinking(""), Thinking("", redacted=True), Text("Hi", [source]))
    assert (output.tool_uses, output.turn_end_reason) == ((), "end_turn")


def test_responses_summaries_citations_and_images():
    cited = message("Hi")
    note = {"type": "url_citation", "url": "u", "start_index": 0, "end_index": 2}
    cited["content"][0]["annotations"] = [note]
    image = {"type": "image_generation_call", "result": "AAAA", "output_format": "webp"}
    assert read(RESPONSES, responses(reasoning("x", "One.", "Two."), cited, image)).content == (
        Thinking("One."),
        Thinking("Two."),
        Text("Hi", [Citation(url="u", start_index=0, end_index=2)]),
        Image("data:image/webp;base64,AAAA"),
    )


def test_chat_citations_and_images():
    note = {"type": "url_citation", "url_citation": {"url": "u", "start_index": 0, "end_index": 0}}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    body = chat({"content": "Hi", "annotations": [note]}, {"images": [image]})
    cited = Text("Hi", [Citation(url="u")])
    assert read(COMPLETIONS, body).content == (cited, Image("data:image/png;base64,AAAA"))
    listed = sse({"citations": ["u"], "choices": []}) + chat({"content": "Hi"})
    assert read(COMPLETIONS, listed).content == (cited,)


def test_a_stream_in_another_protocol_says_so():
    error = read(RESPONSES, b"data:\n\n" + chat({"content": "Hi"}))
    assert isinstance(error, myco.MalformedResponseError)
    assert "openai-completions" in str(error)


@pytest.mark.parametrize("ending", [b"\r\n", b"\r", b"\n"])
def test_line_endings_a_bom_and_comments(ending):
    body = b"\xef\xbb\xbf: hello\n\n" + chat({"content": "a\u2028b"}).replace(b"data: ", b"data:")
    body = body.replace(b"\n", ending)
    assert read(COMPLETIONS, [body[n : n + 1] for n in range(len(body))]).text == "a\u2028b"


def test_a_call_that_is_sent_again_is_still_one_call():
    whole = fragment(0, "a", "weather", A)
    assert read(COMPLETIONS, chat(whole, whole)).tool_uses == TWO_CALLS[:1]
    changed = read(COMPLETIONS, chat(fragment(0, "a", "weather", B), whole))
    assert isinstance(changed, myco.MalformedResponseError)
    twice = sse(added(0, opened("a")), added(0, opened("a")), arguments(0, "a", A), COMPLETED)
    assert read(RESPONSES, twice).tool_uses == TWO_CALLS[:1]


def ending(reason, native=None):
    return {"choices": [{"finish_reason": reason, "native_finish_reason": native}]}


@pytest.mark.parametrize(
    ("rest", "error"),
    [
        (sse(ending("content_filter: PROHIBITED_CONTENT")), myco.RefusalError),
        (sse(ending("stop", "SAFETY")), myco.RefusalError),
        (sse(ending("function_call_filter: MALFORMED_FUNCTION_CALL")), myco.MalformedResponseError),
        (sse(ending("length"), ending("tool_calls")), myco.MalformedResponseError),
        (sse(ending("null")), myco.NetworkError),
        (b'error: {"code": 500, "message": "boom"}\n\n' + sse("[DONE]"), myco.ExecutionError),
        (b'{"error": {"message": "boom"}}\n\n' + sse("[DONE]"), myco.ExecutionError),
        (sse({"detail": "boom"}, "[DONE]"), myco.ExecutionError),
    ],
    ids=range(8),
)
def test_a_bad_ending_in_disguise_is_a_failure(rest, error):
    begun = sse({"choices": [{"delta": fragment(0, "a", "weather")}]})
    assert type(read(COMPLETIONS, begun + rest)) is error


@pytest.mark.parametrize(("final", "passes"), [("Do not delete", False), ("Do delete", True)])
def test_text_that_its_final_item_contradicts_is_malformed(final, passes):
    delta = event("output_text.delta", output_index=0, delta="Do  delete\n")
    body = sse(delta, event("output_item.done", output_index=0, item=message(final)), COMPLETED)
    assert isinstance(read(RESPONSES, body), myco.GenerateOutput) == passes


@pytest.mark.parametrize(
    "words",
    [
        "You passed 12 input tokens and requested {} output tokens. However, the model's context"
        " length is only 8192 tokens",
        "This model's maximum context length is 8192 tokens. However, you requested more (12 in"
        " the messages, {} in the completion)",
    ],
)
def test_an_output_limit_that_fills_the_window_asks_for_no_shorter_history(words):
    for limit, overflows in ((32000, False), (8190, True)):
        error = read(COMPLETIONS, json.dumps({"error": words.format(limit)}).encode(), status=400)
        assert isinstance(error, myco.RequestTooLargeError) == overflows
        assert ("lower it" in str(error)) != overflows
