"""Replies that no recording shows."""

import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mycomodel as myco
from mycomodel.testing import Turn
from mycomodel.testing.fake.converse.frames import event_frame
from tests.protocols.converse.support import (
    LLAMA,
    NOVA,
    PNG,
    answered,
    codec,
    decode,
    delta,
    exchange,
    kinds,
    result_of,
    start,
    stop,
    stream,
)
from tests.support import ASK, WEATHER, sent, sse

CALL = start(toolUse={"toolUseId": "t1", "name": "weather"})
EVENTS = [
    delta(0, reasoningContent={"text": "Hm."}),
    delta(0, reasoningContent={"signature": "sig"}),
    stop(0),
    delta(1, text="It "),
    delta(1, text="rains."),
    stop(1),
    start(2, toolUse={"toolUseId": "t1", "name": "weather"}),
    delta(2, toolUse={"input": '{"city":'}),
    delta(2, toolUse={"input": '"Oslo"}'}),
    stop(2),
]
BODY = stream(*EVENTS, reason="tool_use")


def b64(data):
    return base64.b64encode(data).decode()


@given(st.integers(0, len(BODY)), st.integers(0, 40), st.binary(max_size=20), st.integers(1, 99))
def test_damaged_bytes_give_the_whole_reply_or_a_failure(at, lost, added, size):
    body = BODY[:at] + added + BODY[at + lost :]
    result = result_of([body[n : n + size] for n in range(0, len(body), size)])
    assert isinstance(result, myco.GenerateError) or result == result_of(BODY)


@pytest.mark.parametrize("place", range(len(EVENTS) + 1))
@pytest.mark.parametrize(
    "intruder",
    [
        {"internalServerException": {"message": "Oops"}},
        {"novelEvent": {"text": "More."}},
        {"novelEvent": {"error": "Oops"}},
        delta(7, audio={"bytes": "AAAA"}),
        start(7, audio={"format": "mp3"}),
        delta(7, toolUse={"input": "{}"}),
        delta(7, text=5),
        delta(7, reasoningContent={"summary": "Hm."}),
        delta(7, reasoningContent={"redactedContent": "not base64"}),
        {"contentBlockDelta": {"contentBlockIndex": 7}},
        {"messageStop": {}},
    ],
)
def test_an_error_or_unreadable_output_fails_the_reply_wherever_it_stands(intruder, place):
    body = stream(*EVENTS[:place], intruder, *EVENTS[place:], reason="tool_use")
    assert isinstance(result_of(body), myco.GenerateError)


def test_unknown_metadata_is_skipped():
    body = stream({"novelEvent": {"count": 1}}, *EVENTS, delta(7), reason="tool_use")
    assert result_of(body) == result_of(BODY)


@pytest.mark.parametrize(
    ("name", "said", "kind", "retryable"),
    [
        ("throttlingException", "Too many tokens, please wait.", myco.RateLimitError, True),
        ("modelStreamErrorException", "Try again.", myco.ExecutionError, True),
        ("serviceUnavailableException", "Busy.", myco.ExecutionError, True),
        ("validationException", "Input is too long.", myco.RequestTooLargeError, False),
        ("validationException", "Bad field.", myco.ExecutionError, False),
    ],
)
def test_an_exception_frame_is_classified(name, said, kind, retryable):
    error = result_of(stream(delta(text="Hel"), {name: {"message": said}}))
    assert (type(error), error.retryable, error.partial_text) == (kind, retryable, "Hel")
    assert said in str(error)


@pytest.mark.parametrize(
    ("reason", "kind"),
    [
        ("content_filtered", myco.RefusalError),
        ("malformed_tool_use", myco.MalformedResponseError),
        ("malformed_model_output", myco.MalformedResponseError),
    ],
)
def test_a_stop_reason_can_fail_the_reply(reason, kind):
    assert type(result_of(stream(*EVENTS, reason=reason))) is kind


@pytest.mark.parametrize("arguments", ["", '{"city":'])
def test_a_call_that_the_limit_cut_is_no_call(arguments):
    error = result_of(
        stream(CALL, delta(toolUse={"input": arguments}), stop(), reason="max_tokens")
    )
    assert "cut by the token limit" in str(error)


def test_redacted_reasoning_is_decoded_before_it_is_joined():
    pieces = [delta(reasoningContent={"redactedContent": b64(each)}) for each in (b"a", b"bc")]
    output = result_of(stream(*pieces, stop(), delta(1, text="Hi")))
    [thought, _] = sent(codec(), [*ASK, *answered(output.message)])["messages"][1]["content"]
    assert thought == {"reasoningContent": {"redactedContent": b64(b"abc")}}


def test_a_signature_without_text_goes_back():
    output = result_of(stream(EVENTS[1], stop(), delta(1, text="Hi")))
    [thought, _] = sent(codec(), [*ASK, *answered(output.message)])["messages"][1]["content"]
    assert thought == {"reasoningContent": {"reasoningText": {"text": "", "signature": "sig"}}}


def test_a_citation_in_a_block_of_its_own_belongs_to_the_text_before_it():
    cited = delta(1, citation={"location": {"web": {"url": "https://a.example/"}}})
    output = result_of(stream(delta(text="A."), stop(), cited, stop(1), delta(2, text="B.")), NOVA)
    assert list(output.content) == [
        myco.Text("A.", (myco.Citation(url="https://a.example/"),)),
        myco.Text("B."),
    ]


def test_a_server_tool_goes_back_in_place_and_is_no_call():
    grounding = [myco.ProviderTool({"systemTool": {"name": "nova_grounding"}})]
    turn = Turn("Looking.", myco.testing.WebSearch(), "Found.")
    _, output = exchange(codec(NOVA), ASK, turn, tools=grounding)
    assert (output.tool_uses, output.turn_end_reason) == ((), "end_turn")
    received, _ = exchange(codec(NOVA), [*ASK, *answered(output.message)], tools=grounding)
    assert kinds(received.body)[1] == "text toolUse toolResult text"


def test_a_generated_image_is_read():
    assert exchange(codec(NOVA), ASK, Turn(PNG))[1].content == (PNG,)


def test_the_response_holds_the_bookkeeping():
    usage = {"inputTokens": "3", "outputTokens": 2.0, "cacheReadInputTokens": 10}
    body = stream(
        delta(text="Hi"), usage=usage, metrics={"latencyMs": 7}, serviceTier={"type": "flex"}
    )
    output = result_of(body, headers={"x-amzn-requestid": "r1"})
    assert output.usage == myco.TokenUsage(13, 2, 10)
    assert (output.request_id, output.response.provider) == ("r1", "bedrock")
    assert output.response.raw_usage == usage
    assert output.response.metadata == {"latency_ms": 7, "service_tier": "flex"}


def test_odd_bookkeeping_costs_no_reply():
    output = result_of(stream(delta(text="Hi"), usage=[1], metrics="fast", serviceTier=3))
    assert (output.text, output.usage) == ("Hi", None)


def test_a_whole_reply_gives_the_parts_of_a_stream():
    cited = myco.Text("Well.", (myco.Citation(url="https://a.example/", title="A"),))
    turn = Turn(myco.Thinking("Hm."), cited, myco.ToolUse("weather", {"city": "Oslo"}))
    whole, first = exchange(codec(LLAMA), ASK, turn, tools=[WEATHER])
    streamed, second = exchange(codec(LLAMA), ASK, turn)
    assert (whole.path[-9:], streamed.path[-16:]) == ("/converse", "/converse-stream")
    assert first.message == second.message
    assert [*first.content, *first.tool_uses] == list(turn.blocks)


def test_a_whole_reply_with_a_block_of_an_unknown_kind_fails():
    content = [{"text": "Hi"}, {"audio": {"format": "mp3"}}]
    body = {"output": {"message": {"content": content}}, "stopReason": "end_turn"}
    assert "audio" in str(result_of(json.dumps(body).encode()))


def test_another_kind_of_stream_points_to_the_address():
    assert "check base_url" in str(result_of(sse({"type": "message_start"})))


def test_nothing_is_emitted_before_real_output():
    opening = event_frame({"messageStart": {"role": "assistant"}}) + event_frame(delta(text=""))
    [failure] = decode(opening)
    assert failure.retryable


@pytest.mark.parametrize("name", ["contentBlockStop", "metadata", "messageStart"])
@pytest.mark.parametrize("event", [delta(text=" not"), start(1, toolUse={"name": "f"})])
def test_content_in_an_event_of_another_name_fails_the_reply(name, event):
    [fields] = event.values()
    failure = result_of(stream({name: fields}, delta(text="Go")))
    assert isinstance(failure, myco.MalformedResponseError)
    assert name in str(failure)


def test_an_error_in_a_closing_event_fails_the_reply():
    text, error = delta(text="Go"), {"error": {"message": "Oops"}}
    stopped = {"messageStop": {"stopReason": "end_turn", **error}}
    for body in (stream(text, stopped), stream(text, **error)):
        assert "Oops" in str(result_of(body))
