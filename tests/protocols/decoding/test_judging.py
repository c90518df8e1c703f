"""What makes a reply good, and what is read although it breaks its protocol."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mycomodel as myco
from mycomodel import Text, Thinking, TokenUsage, ToolUse
from tests.support import (
    ANTHROPIC,
    ASK,
    COMPLETIONS,
    PROTOCOLS,
    RESPONSES,
    WEATHER,
    codec,
    decode,
    outcome,
    sent,
    sse,
)
from tests.support.replies import CHAT, CLAUDE, OPENAI, SPEAKERS
from tests.support.streams import (
    anthropic,
    chat,
    event,
    fragment,
    function_call,
    message,
    reasoning,
    responses,
    text,
)

each_speaker = pytest.mark.parametrize("speaker", SPEAKERS, ids=PROTOCOLS)
OSLO = ToolUse("weather", {"city": "Oslo"})
WHOLE = json.dumps(OSLO.input)
CLOCK = myco.ToolSpec("clock", "", {})


def read(protocol, body, dialect=None, **options):
    return outcome(decode(codec(protocol, dialect=dialect), body, **options))


def fails(result, words, kind=myco.MalformedResponseError):
    assert type(result) is kind, result
    assert words in str(result)


def sent_back(protocol, output, **settings):
    """The items of the reply's turn in the next request."""
    results = myco.ToolResults([myco.ToolResult("ok") for _ in output.tool_uses])
    history = [*ASK, output.message, results if output.tool_uses else myco.UserMessage("And?")]
    body = sent(codec(protocol, **settings), myco.history.loads(myco.history.dumps(history)))
    return (body.get("messages") or body["input"])[1:-1]


# Half a call.


@pytest.mark.parametrize(
    ("protocol", "body"),
    [
        (COMPLETIONS, sse(CHAT.choice(fragment(0, "a", "delete")), "[DONE]")),
        (COMPLETIONS, chat(fragment(0, "a", "delete", "{}"), stop="length")),
        (COMPLETIONS, chat(fragment(0, "a", "delete"), stop="something_new")),
        (ANTHROPIC, CLAUDE.stream(CLAUDE.call("")[:-1], CLAUDE.end("tool_use"))),
        (ANTHROPIC, CLAUDE.stream(CLAUDE.call(""), CLAUDE.end(None))),
        (RESPONSES, OPENAI.stream(OPENAI.call("")[:-1], OPENAI.end())),
        (RESPONSES, responses(function_call("a", "") | {"status": "in_progress"})),
    ],
    ids=range(7),
)
def test_empty_arguments_need_a_closed_call_and_a_normal_stop(protocol, body):
    fails(read(protocol, body), "the call of")


@each_speaker
def test_arguments_with_bad_utf8_are_no_call(speaker):
    body = speaker.stream(speaker.call('{"path": "cafX"}'), speaker.end())
    fails(read(speaker.protocol, body.replace(b"cafX", b"caf\xe9")), "not valid UTF-8")


# Stop reasons and counts.


@pytest.mark.parametrize("speaker", [CLAUDE, CHAT], ids=["messages", "chat"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_plain_stop_hides_no_cut_and_no_refusal(speaker, order):
    def ending(other):
        first, second = [other, speaker.plain][::order]
        body = speaker.stream(speaker.text("Hi"), speaker.end(first)[:1], speaker.end(second))
        return read(speaker.protocol, body)

    assert ending(speaker.cut).turn_end_reason is myco.TurnEndReason.MAX_TOKENS
    fails(ending(speaker.refused), "refused", myco.RefusalError)


def test_after_something_unknown_only_a_stop_reason_ends_a_reply():
    begun = sse(*CHAT.text("The dose is 1"), {"novelty": 1})
    fails(read(COMPLETIONS, begun + sse("[DONE]")), "no stop reason")
    assert read(COMPLETIONS, begun + sse(*CHAT.end())).text == "The dose is 1"


@pytest.mark.parametrize(
    "beat",
    [
        b": hi\n\n",
        b"event: ping\n\n",
        b"data: ping\n\n",
        b'data: {"type": "ping"}\n\n',
        b"  \n",
        b" ",
        b"id: 4\n\n",
    ],
)
def test_heartbeats_are_no_reason_for_doubt(beat):
    assert (
        read(COMPLETIONS, sse(CHAT.delta("Do")) + beat + sse(CHAT.delta(" not"), "[DONE]")).text
        == "Do not"
    )


@each_speaker
def test_tokens_that_were_counted_and_never_arrived(speaker):
    fails(read(speaker.protocol, speaker.stream(speaker.end(tokens=33))), "never arrived")
    assert read(speaker.protocol, speaker.stream(speaker.end(tokens=3))).content == ()


def test_hidden_reasoning_accounts_for_its_tokens():
    usage = {"completion_tokens": 500, "completion_tokens_details": {"reasoning_tokens": 496}}
    assert read(COMPLETIONS, chat(usage=usage)).text == ""
    assert read(COMPLETIONS, chat({"content": "4"}, usage={"completion_tokens": 500})).text == "4"


@each_speaker
def test_on_ollama_a_call_that_vanishes_after_text_is_noticed(speaker):
    def ending(tokens):
        body = speaker.stream(speaker.text("Let", " me", " look", "."), speaker.end(tokens=tokens))
        return read(speaker.protocol, body, "ollama", tools=[WEATHER])

    fails(ending(37), "never arrived")
    assert ending(5).text == "Let me look."


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"prompt_tokens": 12.0, "completion_tokens": 1290.24}, TokenUsage(12, 1290)),
        ({"prompt_tokens": "12", "completion_tokens": "3"}, TokenUsage(12, 3)),
        (
            {"prompt_tokens": 12, "completion_tokens": 3, "prompt_tokens_details": 7},
            TokenUsage(12, 3),
        ),
        ({"prompt_tokens": [], "completion_tokens": float("nan")}, None),
        ("n/a", None),
    ],
)
def test_bookkeeping_never_costs_a_reply(usage, expected):
    output = read(COMPLETIONS, chat({"content": "Hi"}, usage=usage))
    assert (output.text, output.usage) == ("Hi", expected)


def test_a_stop_sequence_may_hit_inside_the_thinking():
    body = sse(CHAT.choice({"reasoning": "Hm"}, finish_reason="stop"))
    assert read(COMPLETIONS, body, stop_sequences=["."]).content == (Thinking("Hm"),)
    fails(read(COMPLETIONS, body), "ended before", myco.NetworkError)


def test_a_local_server_that_fills_its_window_has_cut_the_reply():
    def reason(words, dialect, total):
        body = responses(message(words), usage={"input_tokens": total - 96, "output_tokens": 96})
        return read(RESPONSES, body, dialect).turn_end_reason

    assert reason("The dose is 1", "vllm", 4096) == "max_tokens"
    assert reason("The dose is 1", "vllm", 4095) == "end_turn"
    assert reason("The dose is 1.", "vllm", 4096) == reason("It is 1", "openai", 4096) == "end_turn"


# What was asked for.


@each_speaker
@pytest.mark.parametrize(
    ("options", "calls", "words"),
    [
        ({"tool_choice": "none"}, 1, "against tool_choice"),
        ({"tool_choice": "clock"}, 1, "against tool_choice"),
        ({"tool_choice": "required"}, 0, "called no tool"),
        ({"tool_choice": "weather"}, 0, "called no tool"),
        ({"parallel_tool_calls": False}, 2, "against parallel_tool_calls"),
    ],
)
def test_a_reply_that_breaks_the_choice_of_tools_fails(speaker, options, calls, words):
    made = [each for n in range(calls) for each in speaker.call(WHOLE, n + 1)]
    body = speaker.stream(speaker.text("So"), made, speaker.end())
    fails(read(speaker.protocol, body, tools=[WEATHER, CLOCK], **options), words)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("dialect", ["ollama", "llamacpp"])
def test_a_server_that_ignores_the_choice_is_offered_only_what_it_allows(protocol, dialect):
    local = codec(protocol, dialect=dialect, tools=[WEATHER, CLOCK])
    assert "tools" not in sent(local, ASK, tool_choice="none")
    [offered] = sent(local, ASK, tool_choice="clock")["tools"]
    assert "clock" in str(offered)


# Output that cannot be represented.


@pytest.mark.parametrize(
    ("protocol", "body", "words"),
    [
        (COMPLETIONS, chat({"audio": {"transcript": "Hello"}}), "audio"),
        (COMPLETIONS, chat({"content": [{"type": "output_audio"}]}), "output_audio"),
        (COMPLETIONS, chat({"tool_calls": [{"id": "a", "custom": {"name": "f"}}]}), "custom tool"),
        (COMPLETIONS, sse({"choices": [{"text": "Hi", "finish_reason": "stop"}]}), "unknown field"),
        (RESPONSES, sse(event("audio.delta", delta="AAAA")) + responses(), "audio"),
        (RESPONSES, responses({"type": "shell_call", "id": "s"}), "shell_call"),
        (RESPONSES, responses(message("So"), {"type": "novel_call", "call_id": "c"}), "novel_call"),
        (
            RESPONSES,
            sse(event("completed", response={"output": [{"type": "computer_call"}]})),
            "computer",
        ),
        (ANTHROPIC, anthropic([{"type": "prose", "text": "Hi"}]), "prose"),
        (
            ANTHROPIC,
            anthropic([{"type": "bash_tool_use", "name": "f", "input": {}}]),
            "bash_tool_use",
        ),
    ],
    ids=range(10),
)
def test_output_that_cannot_be_represented_is_named(protocol, body, words):
    fails(read(protocol, body), words)


# Deviations whose meaning is certain.

ARGUMENTS = {
    "a fresh id on each": [fragment(0, f"id{n}", None, c) for n, c in enumerate(WHOLE)],
    "all so far in each": [fragment(arguments=WHOLE[:n]) for n in (1, 2, 9, len(WHOLE))],
    "a placeholder first": [fragment(arguments=a) for a in ("{}", WHOLE[:5], WHOLE[5:])],
    "the whole again last": [fragment(arguments=a) for a in (WHOLE[:5], WHOLE[5:], WHOLE)],
    "the call again last": [
        fragment(arguments=WHOLE),
        fragment(0, "a", "weather", '{"city":"Oslo"}'),
    ],
    "encoded twice": [fragment(arguments=c) for c in json.dumps(WHOLE)],
}


@pytest.mark.parametrize("quirk", ARGUMENTS)
def test_odd_ways_to_stream_arguments(quirk):
    assert read(COMPLETIONS, chat(fragment(0, "a", "weather"), *ARGUMENTS[quirk])).tool_uses == (
        OSLO,
    )


NESTED = st.recursive(
    st.just({}) | st.sampled_from(["{", "}", '"', "{}"]),
    lambda inner: st.dictionaries(st.sampled_from(["a", "{"]), inner),
)


@given(st.dictionaries(st.sampled_from(["a", "{"]), NESTED), st.sets(st.integers(1, 40)))
def test_ordinary_arguments_are_never_taken_for_an_odd_way(value, cuts):
    whole, places = json.dumps(value, separators=(",", ":")), [0, *sorted(cuts), None]
    pieces = [fragment(arguments=whole[a:b]) for a, b in zip(places, places[1:], strict=False)]  # noqa: RUF007
    assert read(COMPLETIONS, chat(fragment(0, "a", "f"), *pieces)).tool_uses == (
        ToolUse("f", value),
    )


def choices(*deltas):
    """Each is a choice's index and its delta; the last choice finishes."""
    chunks = [CHAT.choice(delta, index=index) for index, delta in deltas]
    return sse(*chunks, CHAT.choice({}, index=deltas[-1][0], finish_reason="stop"), "[DONE]")


def test_further_choices_are_read_where_they_are_no_alternatives():
    counted = choices(*enumerate({"content": word} for word in ("The", " sky", " is", " blue.")))
    assert read(COMPLETIONS, counted).text == "The sky is blue."
    output = read(
        COMPLETIONS, choices((0, {"content": "So"}), (1, fragment(0, "a", "weather", WHOLE)))
    )
    assert (output.text, output.tool_uses) == ("So", (OSLO,))
    rivals = choices(*((n % 2, {"content": word}) for n, word in enumerate("abcd")))
    fails(read(COMPLETIONS, rivals), "several choices")


@pytest.mark.parametrize(
    "chunks",
    [
        [{"message": {"content": "Hello"}}],
        [{"message": {"content": "Hel"}}, {"message": {"content": "lo"}}],
        [{"message": {"content": "Hel"}}, {"message": {"content": "Hello"}}],
        [{"delta": {"content": "Hel"}}, {"message": {"content": "Hello"}}],
        [{"delta": {"content": "Hello"}}, {"message": {"content": "Hello"}}],
    ],
)
def test_a_message_in_place_of_a_delta(chunks):
    assert read(COMPLETIONS, sse(*({"choices": [c]} for c in chunks), *CHAT.end())).text == "Hello"


def test_a_final_message_repeats_no_call_and_may_not_contradict():
    call = fragment(0, "a", "weather", WHOLE)
    body = sse(CHAT.choice(call), {"choices": [{"message": call}]}, *CHAT.end())
    assert read(COMPLETIONS, body).tool_uses == (OSLO,)
    other = {"choices": [{"message": {"content": "Do go"}}]}
    fails(read(COMPLETIONS, sse(*CHAT.text("Do not"), other, *CHAT.end())), "differs")


def test_a_digit_may_come_as_a_number():
    assert (
        read(COMPLETIONS, chat({"content": "It is "}, {"content": 1}, {"content": 0})).text
        == "It is 10"
    )


def test_responses_text_that_only_a_later_event_holds():
    done = event("output_text.done", item_id="m0", output_index=0, text="Ready.")
    assert read(RESPONSES, OPENAI.stream(OPENAI.text(), [done], OPENAI.end())).text == "Ready."
    assert read(RESPONSES, OPENAI.stream(OPENAI.text("Re"), [done], OPENAI.end())).text == "Ready."
    longer = responses(message("The dose is 1", id="m"), output=[message("The dose is 10", id="m")])
    assert read(RESPONSES, longer).text == "The dose is 10"
    fails(
        read(RESPONSES, responses(message("Go", id="m"), output=[message("Stop", id="m")])),
        "differs",
    )


# Reasoning that has to go back.


@each_speaker
@given(st.sets(st.integers(1, 45)))
def test_an_opening_think_block_is_thinking_and_goes_back_as_it_came(speaker, cuts):
    whole, places = "\n<think>\nIs a < b?\n</think>\n\nNo <think> here.", [0, *sorted(cuts), None]
    pieces = [whole[a:b] for a, b in zip(places, places[1:], strict=False)]  # noqa: RUF007
    output = read(speaker.protocol, speaker.says(*pieces))
    assert output.content == (Thinking("Is a < b?\n"), Text("No <think> here."))
    assert json.dumps(whole) in json.dumps(sent_back(speaker.protocol, output))
    assert "a < b" not in json.dumps(sent_back(speaker.protocol, output, api_id="another"))


@each_speaker
@pytest.mark.parametrize("words", ["<thin", " ", "<b>Hi</b>", "So <think>a</think>", "<thinking>"])
def test_anything_else_stays_text(speaker, words):
    assert read(speaker.protocol, speaker.says(*words)).content == (Text(words),)


SIGNED = {"type": "thinking", "thinking": "Hm.", "signature": "SIG"}
SUMMARY = {
    "type": "reasoning",
    "summary": [{"type": "summary_text", "text": "Hm.", "signature": "SIG"}],
}


@pytest.mark.parametrize(
    ("deltas", "back"),
    [
        (
            [
                {
                    "reasoning_content": "Hm.",
                    "thinking_blocks": [{"type": "thinking", "thinking": "Hm."}],
                },
                {"thinking_blocks": [SIGNED | {"thinking": ""}]},
            ],
            {"thinking_blocks": [SIGNED]},
        ),
        (
            [{"thinking_blocks": [SIGNED | {"signature": ""}]}, {"thinking_blocks": [SIGNED]}],
            {"thinking_blocks": [SIGNED]},
        ),
        (
            [{"reasoning_text": "Hm."}, {"reasoning_opaque": "SIG"}],
            {"reasoning_text": "Hm.", "reasoning_opaque": "SIG"},
        ),
        ([{"content": [SUMMARY]}], {"content": [SUMMARY]}),
        (
            [{"content": [{"type": "reasoning", "text": "Hm."}]}],
            {"content": [{"type": "reasoning", "text": "Hm."}]},
        ),
    ],
)
def test_chat_reasoning_goes_back_in_the_fields_that_it_came_in(deltas, back):
    output = read(COMPLETIONS, chat(*deltas, fragment(0, "a", "weather", WHOLE)))
    assert output.content == (Thinking("Hm."),)
    [turn] = sent_back(COMPLETIONS, output)
    assert turn.items() >= back.items()


def test_hosted_items_go_back_in_place_without_their_ids():
    search = {"type": "web_search_call", "status": "completed", "action": {"query": "news"}}
    items = (
        reasoning("one"),
        search | {"id": "ws_1"},
        reasoning("two") | {"id": "rs_2"},
        function_call("a"),
    )
    first, hosted, second, call = sent_back(RESPONSES, read(RESPONSES, responses(*items)))
    assert (first["encrypted_content"], hosted, second["encrypted_content"]) == (
        "one",
        search,
        "two",
    )
    assert call["status"] == "completed"


def test_a_compaction_block_goes_back_and_its_tokens_count():
    block = [
        {"type": "compaction", "content": None},
        {"type": "compaction_delta", "content": "So far."},
    ]
    steps = [
        {"type": "compaction", "input_tokens": 900, "output_tokens": 80},
        {"type": "message", "input_tokens": 5},
    ]
    usage = {"input_tokens": 5, "output_tokens": 7, "iterations": steps}
    output = read(ANTHROPIC, anthropic(block, text("Hi"), usage=usage))
    assert (output.text, output.usage) == ("Hi", TokenUsage(905, 87))
    assert sent_back(ANTHROPIC, output)[0]["content"][0] == {
        "type": "compaction",
        "content": "So far.",
    }


def test_reasoning_that_the_provider_dropped_is_logged(caplog):
    changes = [{"type": "reasoning_removed", "index": 1}]
    output = read(RESPONSES, responses(message("Hi"), input_transformations=changes))
    assert output.response.metadata["input_transformations"] == changes
    assert "dropped reasoning" in caplog.text
