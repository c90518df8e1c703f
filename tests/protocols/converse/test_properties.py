"""Any valid history and any scripted turn, on each family."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mycomodel as myco
from mycomodel.testing import histories, strategies
from tests.protocols.converse.support import (
    BUDGET_CLAUDE,
    CLAUDE,
    MODELS,
    answered,
    codec,
    exchange,
)
from tests.protocols.encoding.test_pairing import numbered
from tests.support import WEATHER, sent

each_model = pytest.mark.parametrize("api_id", MODELS)
quick = settings(max_examples=max(settings().max_examples // 5, 1))


def tools_for(api_id):
    return [] if re.search("titan|r1", api_id) else [WEATHER]


def sendable(messages):
    """The history, ending in a turn with no media, which a model could refuse to read."""
    return [*messages, myco.AssistantMessage("So."), myco.UserMessage("And?")]


@each_model
@quick
@given(
    histories(max_turns=4, replay=False) | histories(max_turns=3, media=False),
    st.booleans(),
    st.sampled_from(["none", "effort"]),
)
def test_a_valid_history_makes_an_accepted_request(api_id, messages, has_tools, thinking):
    options = {"tools": tools_for(api_id) if has_tools else [], "system_prompt": "Be brief."}
    model = codec(api_id, thinking)
    try:
        model.request(messages, **options)
    except myco.GenerateError as error:
        if not re.search("takes no (image|document)|the last turn holds", str(error)):
            raise
        messages = sendable(messages)
    assert exchange(model, messages, **options)[1].text == "OK"


@each_model
@quick
@given(histories(max_turns=1, media=False), st.lists(strategies.turns(), min_size=1, max_size=3))
def test_scripted_turns_come_back_whole_and_lose_no_signature(api_id, messages, turns):
    model, owed = codec(api_id), []
    for turn in turns:
        received, output = exchange(model, messages, turn, tools=tools_for(api_id))
        assert list(output.tool_uses) == [b for b in turn.blocks if isinstance(b, myco.ToolUse)]
        said = [b.text for b in turn.blocks if isinstance(b, myco.Text | myco.testing.Commentary)]
        assert output.text == "".join(said)
        owed += received.issued[: followed_thoughts(turn, api_id)]
        messages = myco.history.loads(myco.history.dumps([*messages, *answered(output.message)]))
    returned = json.dumps(exchange(model, messages, tools=tools_for(api_id))[0].body)
    assert all(seal in returned for seal in owed)


def followed_thoughts(turn, api_id):
    """How many thoughts have output after them. Providers refuse the others."""
    followed = seen = 0
    for block in turn.blocks:
        if isinstance(block, myco.Thinking):
            seen += 1
        elif isinstance(block, myco.testing.WebSearch):
            followed = seen if api_id.startswith("arn:") else followed
        elif isinstance(block, myco.ToolUse) or block.text.strip():
            followed = seen
    return followed


@pytest.mark.parametrize("api_id", [model for model in MODELS[::3] if tools_for(model)])
@quick
@given(histories(replay=False).map(numbered).map(sendable))
def test_result_j_carries_the_id_of_call_j_and_ids_are_unique(api_id, messages):
    body = sent(codec(api_id), messages, tools=[WEATHER])
    blocks = [block for message in body["messages"] for block in message["content"]]
    uses = [block["toolUse"] for block in blocks if "toolUse" in block]
    results = [block["toolResult"] for block in blocks if "toolResult" in block]
    count = sum(len(m.tool_uses) for m in messages if isinstance(m, myco.AssistantMessage))
    assert [use["input"]["n"] for use in uses] == list(range(count))
    assert [result["toolUseId"] for result in results] == [use["toolUseId"] for use in uses]
    assert all(f"<result {n}>" in str(result) for n, result in enumerate(results))
    assert len({use["toolUseId"] for use in uses}) == count


@pytest.mark.parametrize("api_id", [CLAUDE, BUDGET_CLAUDE])
@given(st.lists(strategies.turns(), min_size=2, max_size=5), st.data())
def test_claude_accepts_its_replay_as_media_piles_up_and_tools_come_and_go(api_id, turns, data):
    messages = [myco.UserMessage("Go.")]
    documents = st.lists(strategies.documents(), max_size=3)
    for turn in turns:
        tools = data.draw(st.sampled_from([[], [], [WEATHER]]))
        _, output = exchange(codec(api_id), messages, turn, tools=tools)
        messages.append(output.message)
        if results := [myco.ToolResult(data.draw(documents)) for _ in output.tool_uses]:
            messages.append(myco.ToolResults(results))
        if not results or data.draw(st.booleans()):
            messages.append(myco.UserMessage(data.draw(documents)))
    assert exchange(codec(api_id), messages)[1].text == "OK"
