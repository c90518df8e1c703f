"""Properties of the requests that any valid history makes."""

import json
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import mycomodel as myco
from mycomodel import AssistantMessage, ToolResult, ToolResults, ToolUse, history
from mycomodel.testing import Turn, histories, strategies
from mycomodel.testing.offline import ENDPOINTS, _codec, reply_to
from tests.protocols.converse.support import CONVERSE
from tests.protocols.gemini.support import GEMINI
from tests.protocols.ollama.support import OLLAMA
from tests.support import ANTHROPIC, RESPONSES, codec, config, sent

each_protocol = pytest.mark.parametrize("protocol", myco.Protocol)


def numbered(messages):
    """The history with a serial number in each call, and the same one in its result."""
    marked, serial = [], 0
    for message in messages:
        if isinstance(message, AssistantMessage):
            calls = [ToolUse(c.name, {"n": serial + j}) for j, c in enumerate(message.tool_uses)]
            message = AssistantMessage(message.content, calls, message.turn_end_reason)
        elif isinstance(message, ToolResults):
            results = enumerate(message.tool_use_results, serial)
            message = ToolResults(
                ToolResult([myco.Text(f"<result {n}>"), *r.content], r.is_error) for n, r in results
            )
            serial += len(message.tool_use_results)
        marked.append(message)
    return marked


def codec_of(protocol):
    return codec(protocol, api_id="gemini-3-pro" if protocol is GEMINI else "m")  # 2 has no ids


def sendable(protocol, messages):
    """A model may refuse the media of a question, but not that of an earlier turn."""
    try:
        codec_of(protocol).request(messages)
    except myco.GenerateError as error:
        if not re.search("takes no (image|document)|the last turn holds", str(error)):
            raise
        return [*messages, AssistantMessage("So."), myco.UserMessage("And?")]
    return messages


def items_in(body):
    return body.get("input") or body.get("contents") or body["messages"]


def items_of(protocol, messages):
    caching = {"cache_control": {"type": "ephemeral"}}  # so that no block is marked
    return items_in(sent(codec_of(protocol), messages, extra_body=caching))


def members(name, items, field):
    return [block[name] for item in items for block in item[field] if name in block]


def calls_and_results(protocol, items):
    """Two lists of (id, serial number)."""
    if protocol is ANTHROPIC:
        blocks = [block for item in items for block in item["content"]]
        calls = [(b["id"], b["input"]) for b in blocks if b["type"] == "tool_use"]
        results = [(b["tool_use_id"], b) for b in blocks if b["type"] == "tool_result"]
    elif protocol is RESPONSES:
        calls = [(i["call_id"], json.loads(i["arguments"])) for i in items if "arguments" in i]
        results = [(i["call_id"], i) for i in items if "output" in i]
    elif protocol is GEMINI:
        calls = [(c["id"], c["args"]) for c in members("functionCall", items, "parts")]
        results = [(r["id"], r) for r in members("functionResponse", items, "parts")]
    elif protocol is CONVERSE:
        calls = [(c["toolUseId"], c["input"]) for c in members("toolUse", items, "content")]
        results = [(r["toolUseId"], r) for r in members("toolResult", items, "content")]
    else:
        read = dict if protocol is OLLAMA else json.loads
        listed = [call for item in items for call in item.get("tool_calls", ())]
        calls = [(c["id"], read(c["function"]["arguments"])) for c in listed]
        results = [(i["tool_call_id"], i) for i in items if i["role"] == "tool"]
    return (
        [(id, input["n"]) for id, input in calls],
        [(id, int(re.search(r"<result (\d+)>", str(result))[1])) for id, result in results],
    )


@each_protocol
@given(histories(replay=False).map(numbered))
def test_result_j_carries_the_id_of_call_j_and_ids_are_unique(protocol, messages):
    calls, results = calls_and_results(protocol, items_of(protocol, sendable(protocol, messages)))
    expected = sum(len(m.tool_uses) for m in messages if isinstance(m, AssistantMessage))
    assert calls == results
    assert [serial for _, serial in calls] == list(range(expected))
    assert len({id for id, _ in calls}) == expected
    assert all(re.fullmatch("[a-zA-Z0-9]{9}", id) for id, _ in calls)


@pytest.mark.parametrize("endpoint", ENDPOINTS, ids=lambda e: f"{e.protocol}-{e.server}")
@given(st.lists(st.tuples(st.integers(1, 4), st.booleans()), min_size=1, max_size=4), st.data())
def test_results_pair_with_the_calls_of_replayed_turns(endpoint, rounds, data):
    # With no tools, Converse declares a stub from the first call on, which voids earlier thinking.
    first_round = [AssistantMessage([], [ToolUse("search", {})]), ToolResults([ONE])]
    messages, serial = numbered([myco.UserMessage("Go."), *first_round]), 1
    for count, thinks_between in rounds:
        numbers = range(serial, serial := serial + count)
        blocks = [myco.Thinking("Hm.")]
        for n in numbers:
            blocks += [myco.Thinking("And.")] if thinks_between and n != numbers[0] else []
            blocks.append(ToolUse("search", {"n": n}))
        messages.append(reply_to(messages, endpoint, Turn(*blocks)))
        assert messages[-1].replay
        drawn = {n: data.draw(strategies.tool_results()) for n in numbers}
        messages.append(
            ToolResults(
                ToolResult([myco.Text(f"<result {n}>"), *r.content], r.is_error)
                for n, r in drawn.items()
            )
        )
    body = sent(_codec(endpoint), messages)
    assert body != sent(_codec(endpoint), history.without_replay(messages))
    calls, results = calls_and_results(endpoint.protocol, items_in(body))
    assert calls == results
    assert [n for _, n in calls] == list(range(serial))
    assert len({id for id, _ in calls}) == serial


@each_protocol
@given(histories(), histories())
def test_growing_changes_no_id_and_nothing_before_an_assistant_turn(protocol, past, more):
    past = sendable(protocol, past)
    before = items_of(protocol, past)
    after = items_of(protocol, sendable(protocol, [*past, AssistantMessage("So."), *more]))
    assume("since a request holds" not in str(after))  # Converse's cap pushes out old media.
    assert after[: len(before)] == before


@each_protocol
@given(histories())
def test_encoding_is_deterministic_across_storage(protocol, messages):
    messages = sendable(protocol, messages)
    again = history.loads(history.dumps(messages))
    assert codec(protocol).request(messages).body == codec(protocol).request(again).body


CALLS = AssistantMessage([], [ToolUse("f", {}), ToolUse("g", {})])
ONE = ToolResult("r")
# The messages that break a history, and the place among them of the one at fault.
BREAKS = [
    ([CALLS, myco.UserMessage("a")], 0),
    ([CALLS, CALLS, ToolResults([ONE, ONE])], 0),
    ([CALLS, ToolResults([ONE])], 1),
    ([CALLS, ToolResults([ONE, ONE, ONE])], 1),
    ([CALLS, ToolResults([ONE, ONE]), ToolResults([ONE])], 2),
    ([ToolResults([ONE])], 0),
    ([ToolResults([])], 0),
    ([{"role": "user", "content": "a"}], 0),
]


@each_protocol
@given(histories(max_turns=2), st.sampled_from(BREAKS), st.just([]) | histories(max_turns=1))
async def test_a_broken_pairing_fails_before_anything_is_sent(protocol, past, broken, rest):
    asked = []  # Asking for the token is the first step of sending.
    model = myco.new(config(protocol, auth_token=lambda: asked.append(1)))
    [failure] = [event async for event in model.generate([*past, *broken[0], *rest])]
    assert isinstance(failure.cause, myco.HistoryError)
    assert failure.cause.message_index == len(past) + broken[1]
    assert failure.cause.recovery() is myco.Recovery.REPAIR_HISTORY
    assert not failure.retryable
    assert not asked
