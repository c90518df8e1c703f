"""A conversation that is mistreated in every way that programs do.

The provider is the fake, whose rules share no code with the encoders. It must never object, and
each request must satisfy the `Ledger`. All choices go through `draw(strategy)`, so that either
Hypothesis or a plain random walk can make them.
"""

import json
from itertools import takewhile

import pytest
from hypothesis import strategies as st
from msgspec.structs import replace

import mycomodel as myco
from mycomodel import history
from mycomodel.history.validation import RESUMABLE
from mycomodel.testing import Turn, strategies
from tests.fuzz.endpoints import GROUPS
from tests.fuzz.ledger import Ledger

# Some provider refuses each, and several would be alike if only their characters were replaced.
ODD_NAMES = ["fs.read", "fs/read", "fs read", "fs_read", "9lives", "天気", "y" * 130, "y" * 131]
ODD_TOOLS = [
    myco.ToolSpec(name, f"<tool {number}>", {"type": "object", "properties": {}})
    for number, name in enumerate(ODD_NAMES)
]

endpoints = st.sampled_from(GROUPS).flatmap(st.sampled_from)
openings = strategies.histories(max_turns=2)
places, tenths = st.integers(0, 30), st.integers(1, 9)
texts, turns = strategies.texts(), strategies.turns()
user_messages, tool_results = strategies.user_messages(), strategies.tool_results()
tool_lists = st.lists(strategies.tool_specs(), max_size=3, unique_by=lambda tool: tool.name)
odd_tools = st.lists(st.sampled_from(ODD_TOOLS), min_size=1, max_size=4, unique_by=id)
efforts = st.sampled_from(myco.Effort)
edits = st.sampled_from(["replay", "calls", "reason", "thinking"])
turn_counts = st.sampled_from([1, 1, 2, 3, 0])

HISTORY_FIELDS = ("messages", "input", "contents")
RULES = []


def rule(method):
    RULES.append(method.__name__)
    return method


class Conversation:
    """Each rule does something to a valid history, and the talk then goes on for a few turns."""

    def __init__(self, sender, draw, tally):
        self.sender, self.draw, self.tally = sender, draw, tally
        self.endpoint = self.earlier_endpoint = draw(endpoints)
        self.messages = list(draw(openings))
        self.system_prompt, self.tools, self.effort = "", [], None
        self.ledger = Ledger()

    def follow(self, rule):
        getattr(self, rule)()
        for _ in range(self.draw(turn_counts)):
            self.take_turn(self.draw(turns))

    # What leaves the conversation untouched.

    @rule
    def talk(self):
        pass

    @rule
    def append(self):
        self.messages.append(self.draw(user_messages))

    @rule
    def store_and_reload(self):
        self.reload(history.loads(history.dumps(self.messages)))

    @rule
    def store_with_sorted_keys(self):
        stored = json.dumps(history.to_builtins(self.messages), sort_keys=True, allow_nan=False)
        self.reload(history.from_builtins(json.loads(stored)))

    def reload(self, messages):
        assert messages == self.messages
        self.messages = history.repair(messages)

    @rule
    def switch(self):
        self.endpoint, self.earlier_endpoint = self.draw(endpoints), self.endpoint

    @rule
    def switch_back(self):
        self.endpoint, self.earlier_endpoint = self.earlier_endpoint, self.endpoint

    @rule
    def change_effort(self):
        self.effort = self.draw(efforts)

    @rule
    def interrupt_a_reply(self):
        reply = self.take_turn(self.draw(turns), events_read=1 + self.draw(places) // 2)
        assert not reply.tool_uses

    # What changes it.

    def change(self, messages):
        self.messages = history.repair(messages)
        self.ledger.forgive()

    @rule
    def change_system_prompt(self):
        self.system_prompt = self.draw(texts)
        self.change(self.messages)

    @rule
    def change_tools(self):
        self.tools = self.draw(tool_lists)
        self.change(self.messages)

    @rule
    def call_tools_with_odd_names(self):
        self.tools = self.draw(odd_tools)
        self.change(self.messages)
        calls = [myco.ToolUse(tool.name, {}) for tool in self.tools if self.endpoint.takes_tools]
        reply = self.take_turn(Turn(myco.Thinking("Hm."), "So.", *calls))
        assert list(reply.tool_uses) == calls

    @rule
    def trim(self):
        try:
            kept = history.trim(self.messages, self.fewer_tokens())
        except myco.RequestTooLargeError:
            kept = history.omit_last(self.messages)
        else:
            history.validate(kept)
        self.change(kept)

    @rule
    def split_and_summarise(self):
        old, recent = history.split(self.messages, self.fewer_tokens())
        assert old + recent == self.messages
        summarised = [myco.UserMessage("So far, this."), *recent]
        history.validate(summarised)
        self.change(summarised)

    def fewer_tokens(self):
        return history.estimate_tokens(self.messages) * self.draw(tenths) // 10

    @rule
    def redact(self):
        messages = list(self.messages)
        place = self.draw(places) % len(messages)
        messages[place] = redacted(messages[place], self.draw(texts))
        self.change(messages)

    @rule
    def edit_a_turn(self):
        messages = list(self.messages)
        found = [i for i, each in enumerate(messages) if isinstance(each, myco.AssistantMessage)]
        if found:
            place = found[self.draw(places) % len(found)]
            messages[place] = edited(messages[place], self.draw(edits))
        self.change(messages)

    @rule
    def cut_or_repeat_and_repair(self):
        start, stop = (self.draw(places) % (len(self.messages) + 1) for _ in range(2))
        messages = self.messages[:start] + self.messages[stop:]
        if messages != history.repair(messages):
            with pytest.raises(myco.HistoryError):
                self.sender.output(self.endpoint, None, messages, {})
            assert not self.sender.requests
        self.change(messages)

    @rule
    def purge_reasoning(self):
        self.ledger.purge()
        self.change(history.without_replay(self.messages))

    # One exchange, and its checks.

    def take_turn(self, turn, events_read=None):
        endpoint, turn = self.endpoint, self.ledger.marked(within_reach(turn, self.endpoint))
        try:
            reply = self.generate(turn, events_read)
        except myco.GenerateError as error:
            if error.status or not is_about_the_question(error, self.messages):
                raise
            self.messages += [myco.AssistantMessage("I cannot."), myco.UserMessage("Never mind.")]
            reply = self.generate(turn, events_read)
        request = self.sender.checked_request()
        self.tally[request.protocol.value] += 1
        self.tally["with reasoning owed"] += self.ledger.check(endpoint, self.messages, request)
        self.ledger.record(endpoint, self.messages, request, None if events_read else turn, reply)
        self.messages.append(reply)
        if reply.tool_uses:
            results = [self.draw(tool_results) for _ in reply.tool_uses]
            self.messages.append(myco.ToolResults(results))
        elif reply.turn_end_reason not in RESUMABLE:
            self.messages.append(self.draw(user_messages))
        return reply

    def generate(self, turn, events_read):
        tools = self.tools if self.endpoint.takes_tools else []
        options = {"system_prompt": self.system_prompt, "tools": tools, "effort": self.effort}
        call = self.endpoint, lambda request: as_declared(turn, request), self.messages, options
        if events_read:
            return self.sender.partial(events_read, *call)
        return self.sender.output(*call).message


def is_about_the_question(error, messages):
    """The one fair failure: the user has just sent media that this model cannot take."""
    question = [*takewhile(lambda each: isinstance(each, myco.UserMessage), reversed(messages))]
    if isinstance(error, myco.RequestTooLargeError):
        kinds = [type(block) for message in question for block in message.content]
        return kinds.count(myco.Document) > 5 or kinds.count(myco.Image) > 20
    return "takes no" in str(error) and error.message_index >= len(messages) - len(question)


def within_reach(turn, endpoint):
    """The turn without what this model cannot do."""
    can = {myco.Thinking: endpoint.thinks, myco.ToolUse: endpoint.takes_tools}
    blocks = [block for block in turn.blocks if can.get(type(block), True)]
    return Turn(*blocks, stop=turn.stop if turn.stop in RESUMABLE else None)


def as_declared(turn, request):
    """A model calls a tool by the name that the request gave it."""
    blocks = list(turn.blocks)
    for place, block in enumerate(blocks):
        if isinstance(block, myco.ToolUse) and block.name in ODD_NAMES:
            description = ODD_TOOLS[ODD_NAMES.index(block.name)].description
            [name] = names_described_as(description, request.body)
            blocks[place] = replace(block, name=name)
    return Turn(*blocks, stop=turn.stop)


def names_described_as(description, value):
    if isinstance(value, dict):
        if value.get("description") == description:
            yield value["name"]
        value = [each for name, each in value.items() if name not in HISTORY_FIELDS]
    for each in value if isinstance(value, list) else ():
        yield from names_described_as(description, each)


def redacted(message, text):
    if isinstance(message, myco.ToolResults):
        return myco.ToolResults(redacted(each, text) for each in message.tool_use_results)
    kept = [block for block in message.content if isinstance(block, myco.Thinking)]
    return replace(message, content=(*kept, myco.Text(text)))


def edited(turn, how):
    changes = {
        "replay": {"replay": None},
        "calls": {"tool_uses": tuple(replace(c, input={"x": 1}) for c in turn.tool_uses[::-1])},
        "reason": {"turn_end_reason": None if turn.turn_end_reason in RESUMABLE else "paused"},
        "thinking": {"content": tuple(myco.answer_content(turn.content))},
    }
    return replace(turn, **changes[how])
