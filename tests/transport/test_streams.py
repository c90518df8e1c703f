"""What the server sends, and what the caller gets."""

import asyncio
import json

import pytest

import mycomodel as myco
from tests.support import ASK, outcome, sse
from tests.support.client import HELLO, ask, events_of, model_at, result_of
from tests.support.replies import CHAT, CLAUDE, OPENAI, SPEAKERS
from tests.support.server import END, chunk, close, document, head, reset, response

Reason = myco.TurnEndReason
OSLO = myco.ToolUse("weather", {"city": "Oslo"})
ARGUMENTS = json.dumps(OSLO.input)


async def reply(server, speaker, *pieces, **settings):
    return await ask(server, response(speaker.stream(*pieces)), speaker, **settings)


async def test_a_plain_reply(server, speaker):
    output = await ask(server, response(speaker.says("Hel", "lo"), x_request_id="r1"), speaker)
    assert (output.text, output.turn_end_reason) == ("Hello", Reason.END_TURN)
    assert (output.usage, output.model, output.request_id) == (myco.TokenUsage(7, 3), "m", "r1")


async def test_one_request_is_sent_at_the_first_read_with_the_history_of_the_call(server):
    server.answer(HELLO)
    history = list(ASK)
    generation = model_at(server).generate(history)
    history.append(myco.UserMessage("Later"))
    await asyncio.sleep(0.02)
    assert not server.connections
    assert await generation.output() is await generation.output()
    assert await events_of(generation) == []
    [request] = server.requests
    assert request.json["messages"] == [{"role": "user", "content": "Hi"}]


async def test_a_bad_history_is_one_failure_and_sends_nothing(server, speaker):
    history = [*ASK, myco.AssistantMessage("", [OSLO]), myco.UserMessage("And?")]
    [failure] = await events_of(model_at(server, speaker).generate(history))
    assert isinstance(failure.cause, myco.HistoryError)
    assert not server.connections


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
async def test_framing_one_byte_at_a_time(server, speaker, newline):
    text = "é\u2028\u0085🍄"
    body = speaker.says("@").replace(b"@", text.encode()).replace(b"data: ", b": ping\ndata:")
    body = (b"\xef\xbb\xbf" + body).replace(b"\n", newline)
    drip = [(chunk(bytes([byte])), 0) for byte in body]
    assert (await ask(server, [head(), drip, END], speaker)).text == text


async def test_a_surrogate_pair_split_over_two_deltas(server, speaker):
    output = await ask(server, response(speaker.says("\ud83c", "\udf44", "\ud83c")), speaker)
    assert output.text == "🍄\ufffd"


async def test_unknown_events_blocks_and_fields_are_skipped(server, speaker):
    novel = {"type": "novelty", "id": "n"}
    unknown = [novel, CLAUDE.block(novel, 5), OPENAI.item(novel, 5)]
    text = [event | {"novel": [1]} for event in speaker.text("Hello")]
    output = await reply(server, speaker, unknown, text, speaker.end())
    assert output.content == (myco.Text("Hello"),)


@pytest.mark.parametrize("bad", [lambda s: s.delta({5: 5}), lambda _: '{"cut', lambda _: "[1]"])
async def test_a_known_event_of_the_wrong_shape(server, speaker, bad):
    error = await reply(server, speaker, speaker.text("Hel"), [bad(speaker)], speaker.end())
    assert (type(error), error.partial_text) == (myco.MalformedResponseError, "Hel")


@pytest.mark.parametrize(
    ("speaker", "stop", "tokens"),
    [
        *((speaker, speaker.cut, 3) for speaker in SPEAKERS),
        (CLAUDE, "model_context_window_exceeded", 3),
        (CHAT, "model_context_window_exceeded", 3),
        (CHAT, "model_length", 3),
        (OPENAI, OPENAI.plain, 16),
    ],
)
async def test_text_cut_by_the_limit(server, speaker, stop, tokens):
    pieces = speaker.text("Hel"), speaker.end(stop, tokens)
    output = await reply(server, speaker, *pieces, max_output_tokens=16)
    assert (output.text, output.turn_end_reason) == ("Hel", Reason.MAX_TOKENS)


@pytest.mark.parametrize("arguments", ["", "null", '{"city": "Os'])
@pytest.mark.parametrize("flagged", [True, False])
async def test_a_call_cut_by_the_limit(server, speaker, arguments, flagged):
    end = speaker.end(speaker.cut) if flagged else speaker.end(tokens=16)
    error = await reply(server, speaker, speaker.call(arguments), end, max_output_tokens=16)
    assert isinstance(error, myco.MalformedResponseError)
    assert "limit" in str(error)


@pytest.mark.parametrize("arguments", ["[1]", '"x"', "5", '{"city', "{}{}", '{"a": NaN}'])
async def test_arguments_that_are_no_json_object(server, speaker, arguments):
    error = await reply(server, speaker, speaker.call(arguments), speaker.end())
    assert isinstance(error, myco.MalformedResponseError)
    assert "JSON" in str(error)


@pytest.mark.parametrize(("text", "input"), [("", {}), ("null", {}), (ARGUMENTS, OSLO.input)])
async def test_calls_then_a_plain_stop(server, speaker, text, input):
    output = await reply(server, speaker, speaker.call(text), speaker.end())
    assert output.tool_uses == (myco.ToolUse("weather", input),)
    assert output.turn_end_reason is Reason.TOOL_USE


async def test_a_reply_that_the_server_disowns(server):
    error = await reply(server, CLAUDE, CLAUDE.call("{}"), CLAUDE.end("schema_enforcement_failed"))
    assert isinstance(error, myco.MalformedResponseError)
    assert "schema_enforcement_failed" in str(error)


@pytest.mark.parametrize("stop", ["error", "network_error", "insufficient_system_resource"])
async def test_a_finish_reason_that_is_a_fault(server, stop):
    error = await reply(server, CHAT, CHAT.text("Hel"), CHAT.end(stop))
    assert (error.retryable, error.partial_text) == (True, "Hel")


@pytest.mark.parametrize("index", [{}, {"index": 0}, {"index": -1}, {"index": None}])
async def test_one_call_for_each_new_id(server, index):
    fragments = [
        {"id": "a", "function": {"name": "weather", "arguments": '{"city":'}},
        {"id": "", "function": {"name": None, "arguments": ' "Os'}},
        {"id": "a", "function": {"arguments": 'lo"}'}},
        {"id": "b", "function": {"name": "weather", "arguments": ARGUMENTS}},
    ]
    events = [CHAT.choice({"tool_calls": [fragment | index]}) for fragment in fragments]
    assert (await reply(server, CHAT, events, CHAT.end())).tool_uses == (OSLO, OSLO)


async def test_done_with_no_finish_reason(server):
    output = await reply(server, CHAT, CHAT.text("Hello"), ["[DONE]"])
    assert (output.text, output.turn_end_reason) == ("Hello", Reason.END_TURN)


BREAKS = {
    "end": END,
    "close": close,
    "reset": reset,
    "half an event": chunk(b'data: {"ty') + END,
    "half a chunk": [b"ff\r\ndata", close],
    "bad chunk size": b"xyz\r\n",
    "silence": (),
}


@pytest.mark.parametrize("how", BREAKS)
async def test_a_body_that_breaks_off_is_a_retryable_failure(server, speaker, how, monkeypatch):
    monkeypatch.setattr("mycomodel.transport.workarounds.WATCH_SECONDS", 0.02)
    seen = asyncio.Event()
    body = speaker.stream(speaker.text("Hel"), speaker.call(ARGUMENTS))
    server.answer([head() + chunk(body), seen, BREAKS[how]])
    settings = {"idle_timeout": 0.5} if how == "silence" else {}
    generation = model_at(server, speaker, **settings).generate(ASK)
    first = await anext(generation)
    seen.set()
    error = outcome([first, *await events_of(generation)])
    assert type(error) is (myco.StreamTimeoutError if settings else myco.NetworkError)
    assert (error.retryable, error.partial_text) == (True, "Hel")
    with pytest.raises(type(error)):
        await generation.output()


@pytest.mark.parametrize("fault", [END, close, chunk(sse({"error": {"message": "x"}}))])
async def test_no_part_comes_before_real_output(server, speaker, fault):
    server.answer([head(), chunk(speaker.stream(speaker.text(""))), fault])
    [failure] = await events_of(model_at(server, speaker).generate(ASK))
    assert failure.retryable


async def test_a_content_filter(server, speaker):
    error = await reply(server, speaker, speaker.text("I cannot"), speaker.end(speaker.refused))
    assert (type(error), error.partial_text) == (myco.RefusalError, "I cannot")
    assert not error.retryable


@pytest.mark.parametrize(
    ("speaker", "event"),
    [
        (CHAT, CHAT.choice({"refusal": "I cannot"})),
        (OPENAI, {"type": "response.refusal.delta", "output_index": 0, "delta": "I cannot"}),
    ],
)
async def test_a_flagged_refusal(server, speaker, event):
    error = await reply(server, speaker, [event], speaker.end())
    assert isinstance(error, myco.RefusalError)
    assert "I cannot" in str(error)


async def test_a_paused_turn_is_continued(server):
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"q": "x"}}
    paused = await reply(server, CLAUDE, [CLAUDE.block(search, 0)], CLAUDE.end("pause_turn"))
    assert paused.turn_end_reason is Reason.PAUSED
    server.answer(response(CLAUDE.says("Found")))
    assert (await result_of(model_at(server, CLAUDE), [*ASK, paused.message])).text == "Found"
    assert server.requests[-1].json["messages"][-1] == {"role": "assistant", "content": [search]}


@pytest.mark.parametrize("content_type", ["application/json", "text/event-stream"])
async def test_a_whole_json_reply(server, speaker, content_type):
    body = b"\n \n" + json.dumps(speaker.whole("Hello")).encode()
    output = await ask(server, response(body, 200, content_type), speaker)
    assert (output.text, output.tool_uses) == ("Hello", (OSLO,))
    assert output.usage == myco.TokenUsage(7, 3)


@pytest.mark.parametrize(
    ("body", "content_type"),
    [(b"<!doctype html><p>Log in", "text/html"), (b"", "text/event-stream"), (b"OK", "text/plain")],
)
async def test_a_200_that_is_no_reply(server, speaker, body, content_type):
    error = await ask(server, response(body, 200, content_type), speaker)
    assert isinstance(error, myco.MalformedResponseError)
    assert content_type in str(error)
    assert "base_url" in str(error)


@pytest.mark.parametrize("spoken", SPEAKERS)
async def test_the_wrong_protocol_is_named(server, spoken):
    for speaker in set(SPEAKERS) - {spoken}:
        for script in (response(spoken.says("Hello")), document(spoken.whole("Hello"))):
            error = await ask(server, script, speaker)
            assert isinstance(error, myco.MalformedResponseError)
            assert spoken.protocol in str(error)


def counts(input, output, cached=0, reasoning=0, **more):
    details = {
        "prompt_tokens_details": {"cached_tokens": cached},
        "completion_tokens_details": {"reasoning_tokens": reasoning},
    }
    usage = {"prompt_tokens": input, "completion_tokens": output, **details, **more}
    return {"choices": [], "usage": usage}


CACHED = {"input_tokens": None, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 5}
USAGE = [
    (CLAUDE, [{"type": "message_delta", "delta": {}, "usage": CACHED}], (32, 1, 20, 5, 0)),
    (CHAT, [counts(7, 1), counts(None, 9)], (7, 9, 0, 0, 0)),
    (CHAT, [counts(7, 3, reasoning=40, total_tokens=50)], (7, 43, 0, 0, 40)),
    (CHAT, [counts(7, 3, cached=20)], (27, 3, 20, 0, 0)),
    (CHAT, [counts(7, 3, reasoning=5, total_tokens=10)], (7, 3, 0, 0, 3)),
]


@pytest.mark.parametrize(("speaker", "reports", "expected"), USAGE)
async def test_usage(server, speaker, reports, expected):
    output = await reply(server, speaker, speaker.text("Hello"), reports, speaker.end()[-1:])
    assert output.usage == myco.TokenUsage(*expected)


async def test_only_the_first_of_several_choices_that_were_asked_for_is_read(server):
    second = CHAT.choice({"content": "No"}, index=1, finish_reason="length")
    output = await reply(server, CHAT, [second], CHAT.text("Yes"), CHAT.end(), extra_body={"n": 2})
    assert (output.text, output.turn_end_reason) == ("Yes", Reason.END_TURN)


PNG = "data:image/png;base64,iVBORw0KGgo="
DRAWN = {"type": "image_generation_call", "id": "i", "result": PNG.partition(",")[2]}


@pytest.mark.parametrize(
    ("speaker", "event"),
    [
        (OPENAI, OPENAI.item(DRAWN, 0, "done")),
        (CHAT, CHAT.choice({"images": [{"type": "image_url", "image_url": {"url": PNG}}]})),
    ],
)
async def test_a_generated_image(server, speaker, event):
    assert (await reply(server, speaker, [event], speaker.end())).content == (myco.Image(PNG),)
