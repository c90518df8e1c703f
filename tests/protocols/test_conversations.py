"""Conversations move among all protocols, and are never refused and never lose reasoning."""

import asyncio
import os
from collections import Counter

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import mycomodel as myco
from mycomodel.testing import FakeProvider, Turn
from tests.fuzz.conversation import ODD_TOOLS, RULES, Conversation, as_declared
from tests.fuzz.endpoints import CHAT, GEMINI, GROUPS, Endpoint
from tests.fuzz.senders import InMemory, OverHttp
from tests.fuzz.walk import STEPS, total, walk
from tests.support import ASK


@pytest.fixture(autouse=True)
def without_warnings(caplog):
    caplog.set_level("ERROR", "mycomodel")


class Machine(RuleBasedStateMachine):
    def __init__(self, sender, first_endpoints, tally):
        super().__init__()
        self.sender, self.first_endpoints, self.tally = sender, first_endpoints, tally

    @initialize(data=st.data())
    def begin(self, data):
        self.conversation = Conversation(self.sender, data.draw, self.tally)
        self.conversation.endpoint = data.draw(st.sampled_from(self.first_endpoints))

    @rule(name=st.sampled_from(RULES))
    def follow(self, name):
        self.conversation.follow(name)


@pytest.mark.hypothesis
def test_the_state_machine_over_http():
    fuzzing = os.environ.get("HYPOTHESIS_PROFILE") == "fuzz"
    tally = Counter()
    with FakeProvider() as provider, asyncio.Runner() as runner:
        for group in GROUPS:  # Left to itself, Hypothesis may never try some protocol.
            run_state_machine_as_test(
                lambda group=group: Machine(OverHttp(provider, runner), group, tally),
                settings=settings(max_examples=125 if fuzzing else 8, stateful_step_count=STEPS),
            )
    assert all(tally[protocol.value] for protocol in myco.Protocol)


def test_a_random_walk_in_memory():
    tally = Counter()
    for error in walk(2000, 0, tally, pool_size=60):
        raise error
    for name in (*myco.Protocol, "with reasoning owed"):
        assert tally[name] >= total(tally) // 25, name


@pytest.mark.parametrize("protocol", [CHAT, GEMINI])
def test_a_signed_call_goes_back_when_new_tools_change_its_name_on_the_wire(protocol):
    endpoint, sender = Endpoint(protocol, "gemini", "gemini-3-pro"), InMemory()
    alike = [tool for tool in ODD_TOOLS if tool.name in ("fs/read", "fs_read")]
    turn = Turn(myco.ToolUse("fs/read", {}))
    output = sender.output(endpoint, lambda asked: as_declared(turn, asked), ASK, {"tools": alike})
    [signature] = sender.checked_request().issued
    messages = [*ASK, output.message, myco.ToolResults([myco.ToolResult("ok")])]
    sender.output(endpoint, None, messages, {"tools": alike[:1]})
    assert signature in str(sender.checked_request().body)
