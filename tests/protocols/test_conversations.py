"""A conversation is mistreated in every way that programs do, and the providers never object.

The provider is FakeProvider, whose rules share no code with the encoders. Besides never being
refused, each request must carry all the reasoning that its endpoint gave since the conversation
was last changed, and none that another endpoint gave.
"""

import asyncio
import json
import os
from collections import Counter, defaultdict
from typing import NamedTuple

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from msgspec.structs import replace

import mycomodel as myco
from mycomodel import history
from mycomodel.history.validation import RESUMABLE
from mycomodel.testing import Commentary, FakeProvider, Turn, strategies
from tests.support import PROTOCOLS

MESSAGES, RESPONSES, CHAT = PROTOCOLS
Mode = myco.ThinkingMode


class Endpoint(NamedTuple):
    protocol: myco.Protocol
    server: str
    api_id: str
    thinking: Mode = Mode.EFFORT
    thinks: bool = True

    @property
    def origin(self):
        """Anthropic's own models may read each other's thinking."""
        return self[:2] if self.server == "anthropic" else self[:3]


BOUND = [
    Endpoint(MESSAGES, "anthropic", "claude-opus-5-5", Mode.ADAPTIVE),
    Endpoint(MESSAGES, "anthropic", "claude-sonnet-5-5", Mode.NONE),
    Endpoint(MESSAGES, "azure", "claude-fable-5-1", Mode.ADAPTIVE),
    Endpoint(CHAT, "openrouter", "anthropic/claude-opus-5.5"),
]
OTHERS = [
    Endpoint(MESSAGES, "anthropic", "claude-haiku-4-5", Mode.BUDGET),
    Endpoint(MESSAGES, "anthropic", "claude-sonnet-4-6", Mode.ADAPTIVE),
    Endpoint(MESSAGES, "generic", "minimax-m2", Mode.BUDGET),
    Endpoint(MESSAGES, "kimi", "kimi-k2.5", Mode.BUDGET),
    Endpoint(RESPONSES, "openai", "gpt-5.6"),
    Endpoint(RESPONSES, "azure", "gpt-5-mini"),
    Endpoint(RESPONSES, "xai", "grok-4.5"),
    Endpoint(RESPONSES, "deepseek", "deepseek-v4"),
    Endpoint(RESPONSES, "llamacpp", "qwen3"),
    Endpoint(CHAT, "generic", "smol"),
    Endpoint(CHAT, "generic", "moonshotai/kimi-k2.5"),
    Endpoint(CHAT, "openai", "gpt-5.6", Mode.NONE),
    Endpoint(CHAT, "azure", "Mistral-Large-3", Mode.NONE),
    Endpoint(CHAT, "gemini", "gemini-3-pro"),
    Endpoint(CHAT, "openrouter", "google/gemini-3-pro"),
    Endpoint(CHAT, "openrouter", "openai/gpt-5.2"),
    Endpoint(CHAT, "openrouter", "moonshotai/kimi-k2-thinking"),
    Endpoint(CHAT, "deepseek", "deepseek-v4"),
    Endpoint(CHAT, "groq", "openai/gpt-oss-120b"),
    Endpoint(CHAT, "groq", "llama-3.3-70b", Mode.NONE, thinks=False),
    Endpoint(CHAT, "cerebras", "gpt-oss-120b"),
    Endpoint(CHAT, "mistral", "mistral-small-latest"),
    Endpoint(CHAT, "kimi", "kimi-k2.6"),
    Endpoint(CHAT, "xai", "grok-4.5"),
    Endpoint(CHAT, "together", "Qwen/Qwen3"),
    Endpoint(CHAT, "zai", "glm-5"),
    Endpoint(CHAT, "ollama", "qwen3"),
    Endpoint(CHAT, "llamacpp", "gemma-3-4b"),
    Endpoint(CHAT, "vllm", "mistralai/Devstral-Small"),
    Endpoint(CHAT, "lmstudio", "qwen3"),
]

GROUPS = [BOUND, *([each for each in OTHERS if each.protocol is p] for p in PROTOCOLS), OTHERS]

endpoints = st.sampled_from(GROUPS).flatmap(st.sampled_from)
places = st.integers(0, 30)
texts, turns = strategies.texts(), strategies.turns()
user_messages, tool_results = strategies.user_messages(), strategies.tool_results()
tool_lists = st.lists(strategies.tool_specs(), max_size=3, unique_by=lambda tool: tool.name)
turn_counts = st.sampled_from([1, 1, 2, 3, 0])


class Conversation(RuleBasedStateMachine):
    """Each rule does something to a valid history, and the talk then goes on for a few turns."""

    def __init__(self, provider, runner, tally):
        super().__init__()
        self.provider, self.runner, self.tally = provider, runner, tally
        self.turn = Turn("OK")
        provider.play(lambda _: self.turn)
        self.system_prompt, self.tools, self.effort = "", [], None
        self.given = defaultdict(list)  # all the reasoning from each origin
        self.owed = defaultdict(list)  # what each endpoint must get back
        self.paused = {}  # what it must get back too, if it is the next to go on from that length

    @initialize(data=st.data(), endpoint=endpoints, messages=strategies.histories(max_turns=2))
    def begin(self, data, endpoint, messages):
        self.data, self.messages = data, messages
        self.endpoint, self.earlier_endpoint = endpoint, endpoint

    # What leaves the conversation untouched.

    @rule()
    def talk(self):
        for _ in range(self.data.draw(turn_counts)):
            self.take_turn(self.data.draw(turns))

    @rule(message=user_messages)
    def append(self, message):
        self.messages.append(message)
        self.talk()

    @rule()
    def store_and_reload(self):
        reloaded = history.loads(history.dumps(self.messages))
        assert reloaded == self.messages
        self.messages = history.repair(reloaded)
        self.talk()

    @rule(endpoint=endpoints)
    def switch(self, endpoint):
        self.endpoint, self.earlier_endpoint = endpoint, self.endpoint
        self.talk()

    @rule()
    def switch_back(self):
        self.switch(self.earlier_endpoint)

    @rule(effort=st.sampled_from(myco.Effort))
    def change_effort(self, effort):
        self.effort = effort
        self.talk()

    # What changes it.

    def change(self, messages):
        self.messages = history.repair(messages)
        self.owed.clear()
        self.paused.clear()
        self.talk()

    @rule(prompt=texts)
    def change_system_prompt(self, prompt):
        self.system_prompt = prompt
        self.change(self.messages)

    @rule(tools=tool_lists)
    def change_tools(self, tools):
        self.tools = tools
        self.change(self.messages)

    @rule(tenths=st.integers(1, 9))
    def trim(self, tenths):
        try:
            kept = history.trim(
                self.messages, history.estimate_tokens(self.messages) * tenths // 10
            )
        except myco.RequestTooLargeError:
            kept = history.omit_last(self.messages)
        else:
            history.validate(kept)
        self.change(kept)

    @rule(place=places, text=texts)
    def redact(self, place, text):
        messages = list(self.messages)
        place %= len(messages)
        messages[place] = redacted(messages[place], text)
        self.change(messages)

    @rule(place=places, how=st.sampled_from(["replay", "calls", "reason", "thinking"]))
    def edit_a_turn(self, place, how):
        messages = list(self.messages)
        found = [i for i, each in enumerate(messages) if isinstance(each, myco.AssistantMessage)]
        if found:
            place = found[place % len(found)]
            messages[place] = edited(messages[place], how)
        self.change(messages)

    @rule(start=places, stop=places)
    def cut_or_repeat_and_repair(self, start, stop):
        size = len(self.messages) + 1
        messages = self.messages[: start % size] + self.messages[stop % size :]
        if messages != history.repair(messages):
            with pytest.raises(myco.HistoryError):
                self.generate(messages)
            assert not self.provider.requests
        self.change(messages)

    @rule()
    def purge_reasoning(self):
        self.given = defaultdict(list, purged=[x for each in self.given.values() for x in each])
        self.change(history.without_replay(self.messages))

    # One exchange, and its checks.

    def generate(self, messages):
        protocol, server, api_id, thinking, _ = self.endpoint
        model = self.provider.model(protocol, api_id, server=server, thinking=thinking)
        options = {"system_prompt": self.system_prompt, "tools": self.tools, "effort": self.effort}
        self.provider.requests.clear()
        return self.runner.run(model.generate(messages, **options).output())

    def take_turn(self, turn):
        self.turn, marks = self.marked(turn)
        try:
            output = self.generate(self.messages)
        except myco.GenerateError as error:
            # The one fair failure: the question itself has media that this model cannot read.
            if self.provider.requests or "takes no" not in str(error):
                raise
            since = self.messages[error.message_index :]
            assert all(isinstance(message, myco.UserMessage) for message in since)
            self.messages += [myco.AssistantMessage("I cannot."), myco.UserMessage("Never mind.")]
            output = self.generate(self.messages)
        (request,) = self.provider.requests
        resumed = self.paused.get((self.endpoint, len(self.messages)), [])
        self.check_reasoning(json.dumps(request.body), self.owed[self.endpoint] + resumed)
        self.tally[request.protocol.value] += 1

        shown = "".join(b.text for b in output.content if isinstance(b, myco.Thinking))
        reasoning = request.issued + [mark for mark in marks if mark in shown]
        self.given[self.endpoint.origin] += reasoning
        if output.turn_end_reason is myco.TurnEndReason.PAUSED:
            self.paused[self.endpoint, len(self.messages) + 1] = resumed + reasoning
        elif ends_in_output(self.turn):
            self.owed[self.endpoint] += resumed + reasoning
        self.answer(output)

    def marked(self, turn):
        """The turn with a mark in each thought, by which it can be found in later requests."""
        blocks, marks = [], []
        for block in turn.blocks:
            if isinstance(block, myco.Thinking):
                if not self.endpoint.thinks:
                    continue
                marks.append(f"<thought-{sum(map(len, self.given.values()))}-{len(marks)}>")
                block = replace(block, text=marks[-1] + block.text)
            blocks.append(block)
        return Turn(*blocks, stop=turn.stop), marks

    def check_reasoning(self, sent, owed):
        assert [each for each in owed if each not in sent] == [], "reasoning was lost"
        self.tally["with reasoning owed"] += bool(owed)
        for origin, reasoning in self.given.items():
            if origin != self.endpoint.origin:
                assert [each for each in reasoning if each in sent] == [], "reasoning leaked"

    def answer(self, output):
        self.messages.append(output.message)
        if output.tool_uses:
            results = [self.data.draw(tool_results) for _ in output.tool_uses]
            self.messages.append(myco.ToolResults(results))
        elif output.turn_end_reason not in RESUMABLE:
            self.messages.append(self.data.draw(user_messages))


def ends_in_output(turn):
    """Reasoning with nothing after it cannot go back, so a turn that has any is owed nothing."""
    last = turn.blocks[-1] if turn.blocks else None
    said = isinstance(last, myco.Text | Commentary) and last.text.strip()
    return said or isinstance(last, myco.ToolUse)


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


@pytest.mark.hypothesis
def test_no_conversation_wedges_or_loses_reasoning(capsys, caplog):
    caplog.set_level("ERROR", "mycomodel")
    fuzzing = os.environ.get("HYPOTHESIS_PROFILE") == "fuzz"
    tally = Counter()
    with FakeProvider() as provider, asyncio.Runner() as runner:
        run_state_machine_as_test(
            lambda: Conversation(provider, runner, tally),
            settings=settings(max_examples=7000 if fuzzing else 200, stateful_step_count=16),
        )
    requests = sum(tally[protocol.value] for protocol in PROTOCOLS)
    if fuzzing:
        with capsys.disabled():
            print(f"\n{requests:,} requests, none refused: {dict(tally)}")
    assert requests >= (100_000 if fuzzing else 1000)
    assert min(tally.values()) >= requests // 20
