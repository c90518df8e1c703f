"""Reasoning goes back as it came, and only where and when that is safe."""

import json
import logging

import pytest
from msgspec.structs import replace

import mycomodel as myco
from mycomodel import Text, ToolResult, ToolResults, UserMessage, history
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
    streams,
)
from tests.support.streams import anthropic, chat, fragment, responses, text, thinking, tool_use

RESULT = ToolResults([ToolResult("sunny")])
MORE = UserMessage("More.")


def answered(codec, past, body):
    """The history with the reply, and a result for each call."""
    turn = outcome(decode(codec, body, history=past)).message
    results = [ToolResults([ToolResult("sunny")] * len(turn.tool_uses))] if turn.tool_uses else []
    return [*past, turn, *results]


def wire(codec, past, **options):
    return json.dumps(sent(codec, past, **options))


def kinds(message):
    return [block["type"] for block in message["content"]]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_an_untouched_conversation_keeps_all_its_reasoning(protocol):
    model, past = codec(protocol, system_prompt="Be brief.", tools=[WEATHER]), ASK
    for n in range(5):
        past = history.loads(history.dumps(past))
        past = answered(model, past, streams.reasoned_call(protocol, f"SECRET{n}"))
    body = wire(model, past, temperature=0.5, max_output_tokens=99)
    assert all(f"SECRET{n}" in body for n in range(5))
    assert b"Oslo" not in history.dumps([replace(past[1], content=(), tool_uses=())])


EDITS = {
    "text": lambda turn: replace(turn, content=(turn.content[0], Text("Edited."))),
    "thinking": lambda turn: replace(turn, content=turn.content[1:]),
    "input": lambda turn: turn.tool_uses[0].input.update(city="Rome") or turn,
    "record": lambda turn: replace(
        turn, replay=replace(turn.replay, layout=turn.replay.layout[:1])
    ),
    "no record": lambda turn: history.without_replay([turn])[0],
}


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_turn_goes_plain(protocol, edit):
    model = codec(protocol)
    ask, turn, results = answered(model, ASK, streams.reasoned_call(protocol))
    body = wire(model, [ask, EDITS[edit](turn), results])
    assert "SECRET" not in body
    assert "Hmm." not in body


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    "other",
    [
        {"api_id": "n"},
        {"base_url": "http://127.0.0.1:9/v1?a=1"},
        {"base_url": "http://u@127.0.0.1:9/v1"},
    ],
)
def test_reasoning_reaches_no_other_origin(protocol, other, caplog):
    past = answered(codec(protocol), ASK, streams.reasoned_call(protocol))
    with caplog.at_level(logging.INFO, "mycomodel"):
        body = wire(codec(protocol, **other), past)
    assert "SECRET" not in body
    assert "Hmm." not in body
    assert "message 1 goes without its replay" in caplog.text
    assert "SECRET" in wire(codec(protocol, base_url="http://127.0.0.1:9/v1/"), past)


def test_claude_models_share_reasoning_on_their_own_host():
    first, second = (
        codec(ANTHROPIC, base_url="https://api.anthropic.com", api_id=api_id)
        for api_id in ("claude-opus-5-5", "claude-haiku-5-5")
    )
    assert "SECRET" in wire(second, answered(first, ASK, streams.reasoned_call(ANTHROPIC)))


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("change", ["system_prompt", "tools", "earlier"])
def test_only_claudes_signatures_are_bound_to_the_prefix(protocol, change):
    model = codec(protocol)
    past = answered(model, ASK, streams.reasoned_call(protocol))
    if change == "earlier":
        body = wire(model, [UserMessage("Other."), *past[1:]])
    else:
        body = wire(model, past, **{change: "New." if change == "system_prompt" else [WEATHER]})
    assert ("SECRET" in body) == (protocol is RESPONSES)


def test_reasoning_made_after_a_trim_is_kept():
    model = codec(ANTHROPIC)
    past = answered(model, [UserMessage("Old."), *ASK], streams.reasoned_call(ANTHROPIC, "OLD"))
    past = answered(model, past[1:], streams.reasoned_call(ANTHROPIC, "NEW"))
    assert "OLD" not in wire(model, past)
    assert "NEW" in wire(model, past)


def test_a_budget_model_is_not_bound_but_never_thinks_over_a_stripped_loop():
    model = codec(ANTHROPIC, thinking="budget")
    past = answered(model, ASK, streams.reasoned_call(ANTHROPIC))
    assert "SECRET" in wire(model, past, system_prompt="New.")
    longer = answered(model, past, anthropic(tool_use("toolu_2"), stop="tool_use"))
    assert "thinking" in sent(model, longer)
    assert "thinking" not in sent(model, history.without_replay(longer))
    closed = [*answered(model, history.without_replay(past), anthropic(text("Sunny."))), MORE]
    assert "thinking" in sent(model, closed)


def test_interleaved_thinking_keeps_its_order_and_the_ids_that_it_signed():
    model = codec(ANTHROPIC)
    redacted = [{"type": "redacted_thinking", "data": "D"}]
    blocks = thinking("", "A"), tool_use("toolu_1"), redacted, text("So."), tool_use("toolu_2")
    past = answered(model, ASK, anthropic(*blocks, thinking("Cut", "Z"), stop="tool_use"))
    _, turn, results = sent(model, past)["messages"]
    assert kinds(turn) == ["thinking", "tool_use", "redacted_thinking", "text", "tool_use"]
    ids = [block["id"] for block in turn["content"] if "id" in block]
    assert ids == [block["tool_use_id"] for block in results["content"]]
    assert ids[0] == "toolu_1"


def test_a_kept_id_is_never_sent_twice():
    model = codec(ANTHROPIC, thinking="budget")
    body = anthropic(tool_use("toolu_1"), thinking("", "A"), text("So."), stop="tool_use")
    assert wire(model, answered(model, answered(model, ASK, body), body)).count("toolu_1") == 2


@pytest.mark.parametrize(("api_id", "replayed"), [("claude-opus-5", False), ("qwen", True)])
def test_unsigned_thinking_never_goes_to_claude(api_id, replayed):
    model = codec(ANTHROPIC, api_id=api_id)
    past = answered(model, ASK, anthropic(thinking("Hmm.", ""), text("Hi")))
    assert ("Hmm." in wire(model, [*past, MORE])) == replayed


def test_a_pause_and_its_continuation_go_together_or_not_at_all():
    model = codec(ANTHROPIC)
    search = tool_use("srv_1", '{"query": "q"}', "server_tool_use", "web_search")
    paused = answered(model, ASK, anthropic(thinking("", "A"), search, stop="pause_turn"))
    turn = sent(model, paused)["messages"][-1]
    assert kinds(turn) == ["thinking", "server_tool_use"]
    assert turn["content"][1]["input"] == {"query": "q"}

    done = answered(model, paused, anthropic(streams.search_result("srv_1"), text("Found.")))
    _, turn, _ = sent(model, [*done, MORE])["messages"]
    assert kinds(turn) == ["thinking", "server_tool_use", "web_search_tool_result", "text"]

    edited = replace(done[2], content=(Text("Edited."),))
    for past in (paused, [*paused, edited], [*ASK, done[2]]):
        assert "srv_1" not in wire(model, [*past, MORE])
    assert sent(codec(COMPLETIONS), paused)["messages"][-1] == {
        "role": "user",
        "content": "Continue.",
    }


def test_a_server_call_that_waits_on_our_call_goes_with_its_later_result():
    model = codec(ANTHROPIC)
    blocks = tool_use("srv_1", kind="server_tool_use"), tool_use("toolu_1")
    waiting = answered(model, ASK, anthropic(*blocks, stop="tool_use"))
    done = answered(model, waiting, anthropic(streams.search_result("srv_1"), text("Found.")))
    assert wire(model, waiting).count("srv_1") == 1
    assert wire(model, [*done, MORE]).count("srv_1") == 2
    assert "srv_1" not in wire(model, [*waiting, MORE])


def test_responses_items_keep_order_and_phase_and_carry_no_id():
    model = codec(RESPONSES)
    body = responses(
        streams.reasoning("BLOB"),
        streams.message("One.", id="msg_1", phase="commentary"),
        streams.message("Two.", id="msg_2", phase="final_answer"),
        streams.reasoning("LAST"),
    )
    assert sent(model, [*answered(model, ASK, body), MORE])["input"][1:-1] == [
        {"type": "reasoning", "summary": [], "encrypted_content": "BLOB"},
        {"type": "message", "role": "assistant", "content": "One.", "phase": "commentary"},
        {"type": "message", "role": "assistant", "content": "Two.", "phase": "final_answer"},
    ]


def test_responses_reasoning_with_no_blob_goes_back_only_as_its_own_text():
    model = codec(RESPONSES)
    content = [{"type": "reasoning_text", "text": "Hmm."}]
    items = {"type": "reasoning", "content": content}, streams.reasoning(None, "Summary.")
    past = answered(model, ASK, responses(*items, streams.message("Hi")))
    _, reasoning, answer, _ = sent(model, [*past, MORE])["input"]
    assert reasoning == {"type": "reasoning", "summary": [], "content": content}
    assert answer["content"] == "Hi"


PARTS = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}]


@pytest.mark.parametrize(
    ("delta", "returned"),
    [
        ({"reasoning_content": "Hmm."}, {"reasoning_content": "Hmm.", "content": "Hi"}),
        ({"reasoning": "Hmm."}, {"reasoning": "Hmm.", "content": "Hi"}),
        ({"content": PARTS}, {"content": [*PARTS, {"type": "text", "text": "Hi"}]}),
    ],
)
def test_chat_reasoning_returns_in_the_field_that_it_came_in(delta, returned):
    model = codec(COMPLETIONS)
    past = answered(model, ASK, chat(delta, {"content": "Hi"}))
    assert sent(model, [*past, MORE])["messages"][1] == {"role": "assistant", **returned}


def test_openrouter_details_are_joined_and_keep_the_call_that_they_name():
    model = codec(COMPLETIONS)
    piece = {"type": "reasoning.text", "index": 0}
    blob = {"type": "reasoning.encrypted", "data": "BLOB", "id": "tool_1", "index": 0}
    deltas = [
        {"reasoning_details": [d]} for d in (piece | {"text": "A"}, piece | {"text": "B"}, blob)
    ]
    past = answered(model, ASK, chat(*deltas, fragment(0, "tool_1", "weather", "{}")))
    _, turn, result = sent(model, past)["messages"]
    assert turn["reasoning_details"] == [piece | {"text": "AB"}, blob]
    assert turn["tool_calls"][0]["id"] == result["tool_call_id"] == "tool_1"


def test_geminis_signature_returns_on_its_call_or_has_a_stand_in():
    model = codec(COMPLETIONS, api_id="gemini-3-pro")
    signed = {"google": {"thought_signature": "SIG"}}
    body = chat(fragment(0, "a", "f", "{}", extra_content=signed), fragment(0, "b", "f", "{}"))
    past = answered(model, ASK, body)
    stand_in = {"google": {"thought_signature": "skip_thought_signature_validator"}}
    for given, expected in ((past, signed), (history.without_replay(past), stand_in)):
        calls = sent(model, given)["messages"][1]["tool_calls"]
        assert [call.get("extra_content") for call in calls] == [expected, None]


@pytest.mark.parametrize(("dialect", "stand_in"), [("deepseek", ""), ("kimi", " "), ("groq", None)])
def test_a_plain_turn_gets_the_reasoning_that_its_server_demands(dialect, stand_in):
    past = [*ASK, myco.AssistantMessage([], [myco.ToolUse("f", {})]), RESULT]
    turn = sent(codec(COMPLETIONS, dialect=dialect), past)["messages"][1]
    assert turn.get("reasoning_content") == stand_in


def test_the_container_of_code_that_waits_on_our_call_goes_back():
    model = codec(ANTHROPIC)
    [call, delta] = tool_use("toolu_1")
    call["caller"] = {"type": "code_execution_20250825", "tool_id": "srv_1"}
    body = anthropic(tool_use("srv_1", kind="server_tool_use"), [call, delta], stop="tool_use")
    body = body.replace(b'"stop_reason"', b'"container": {"id": "box"}, "stop_reason"')
    waiting = answered(model, ASK, body)
    assert sent(model, waiting)["container"] == "box"
    done = answered(model, waiting, anthropic(streams.search_result("srv_1"), text("Done.")))
    assert "container" not in sent(model, [*done, MORE])


@pytest.mark.parametrize("mode", ["budget", "adaptive"])
def test_a_citation_goes_back_only_while_its_source_does(mode):
    model = codec(ANTHROPIC, thinking=mode)
    cited = [*text("Hi"), {"type": "citations_delta", "citation": {"encrypted_index": "INDEX"}}]
    past = [*answered(model, [UserMessage("Old."), *ASK], anthropic(cited)), MORE]
    assert "INDEX" in wire(model, past)
    assert "INDEX" not in wire(model, past[1:])


def test_the_order_of_keys_in_an_input_is_no_edit():
    model = codec(RESPONSES)
    body = responses(streams.reasoning("BLOB"), streams.function_call("a", '{"b": 1, "a": 2}'))
    resorted = json.dumps(json.loads(history.dumps(answered(model, ASK, body))), sort_keys=True)
    assert "BLOB" in wire(model, history.loads(resorted))
