"""Work that is remembered between requests changes no byte, and keeps nothing alive."""

import copy
import gc
import tracemalloc
import weakref

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mycomodel as myco
from mycomodel import AssistantMessage, ToolResult, ToolResults, ToolUse, UserMessage
from mycomodel.protocols.encoding import checkpoints
from mycomodel.testing import histories, strategies
from mycomodel.testing.offline import ENDPOINTS, _codec, reply_to
from tests.support import COMPLETIONS, codec


def encoded(using, messages, **options):
    try:
        request = using.request(messages, **options)
    except myco.GenerateError as error:
        return str(error)
    return request.body, request._prefix and request._prefix(), request._continues


def rounds(count, result="r"):
    messages = [UserMessage("Go.")]
    for n in range(count):
        call = ToolUse("f", {"n": n, "flags": [True, None]})
        messages += [AssistantMessage("", [call]), ToolResults([ToolResult(result)])]
    return messages


@pytest.mark.parametrize("endpoint", ENDPOINTS, ids=lambda e: f"{e.protocol}-{e.server}")
@settings(max_examples=settings().max_examples // 3)
@given(histories(max_turns=3), st.lists(strategies.turns(), max_size=6), st.data())
def test_the_bytes_are_those_of_a_history_never_seen(endpoint, messages, turns, data):
    using, pool = _codec(endpoint), list(messages)
    for turn in turns:
        options = data.draw(st.sampled_from([{}, {}, {}, {"system_prompt": "Be brief."}]))
        for _ in range(2):
            assert encoded(using, messages, **options) == encoded(
                using, copy.deepcopy(messages), **options
            )
        if isinstance(encoded(using, messages), str):
            messages = [*messages, AssistantMessage("No."), UserMessage("Then go on.")]
        messages = myco.history.repair([*messages, reply_to(messages, endpoint, turn)])
        pool += messages[-2:]
        if data.draw(st.integers(0, 3)) == 0:  # Cut it, and go on with messages from elsewhere.
            tail = data.draw(st.lists(st.sampled_from(pool), max_size=3))
            messages = myco.history.repair(
                messages[: data.draw(st.integers(1, len(messages)))] + tail
            )


@pytest.mark.parametrize("protocol", myco.Protocol)
@pytest.mark.parametrize(
    "change",
    [
        lambda input: input.update(n="other"),
        lambda input: input.update(n=input.pop("n")),
        lambda input: input["flags"].__setitem__(0, 1),
        lambda input: input["flags"].__setitem__(1, float("nan")),
        lambda input: input.update(n=object()),
    ],
    ids=["value", "order", "type", "nan", "no json"],
)
def test_a_changed_input_is_seen(protocol, change):
    using, messages = codec(protocol), rounds(6)
    before = [encoded(using, messages) for _ in range(3)][-1]
    change(messages[1].tool_uses[0].input)
    assert before != encoded(using, messages) == encoded(using, copy.deepcopy(messages))


def test_a_growing_history_is_planned_from_its_checkpoint(monkeypatch):
    using, messages, encoded_inputs = codec(COMPLETIONS), rounds(50), []
    for count in (97, 99):
        using.request(messages[:count])
    monkeypatch.setattr(
        "mycomodel.protocols.encoding.plan.encode_input",
        lambda use, _: encoded_inputs.append(use) or b"{}",
    )
    using.request(messages)
    assert [use.input["n"] for use in encoded_inputs] == [47, 48, 49]


@pytest.mark.parametrize("dropped", [0, 1, 2])
def test_the_memory_goes_with_any_of_its_messages(dropped):
    using, messages = codec(COMPLETIONS), rounds(10, "x" * 100_000)
    gc.collect()
    gc.disable()
    tracemalloc.start()
    try:
        known = len(checkpoints._remembered)
        for _ in range(3):
            using.request(messages)
        assert tracemalloc.get_traced_memory()[0] > 500_000
        watched = weakref.ref(messages.pop(dropped))
        assert watched() is None
        assert tracemalloc.get_traced_memory()[0] < 50_000
        assert len(checkpoints._remembered) == known
    finally:
        tracemalloc.stop()
        gc.enable()


def test_a_window_that_slides_over_a_kept_transcript_leaves_one_checkpoint():
    using, transcript = codec(COMPLETIONS), []
    for n in range(30):
        transcript.append(UserMessage(f"Question {n}"))
        for _ in range(2):
            using.request(transcript[-21:])
        transcript.append(AssistantMessage("Answer"))
    ids = set(map(id, transcript))
    kept = [found for (first, _), found in checkpoints._remembered.items() if first in ids]
    assert sum(isinstance(found, checkpoints.Checkpoint) for found in kept) == 1


def test_cache_marks_around_a_blank_result_do_not_depend_on_what_is_remembered():
    model = myco.connect("openrouter", "anthropic/claude-opus-5.5", auth_token="x")
    using, messages = myco.Codec(model.config), [UserMessage("Go.")]
    for result in ["a", "b", "c", ""]:
        messages += [AssistantMessage([], [ToolUse("f", {})]), ToolResults([ToolResult(result)])]
    first, *later = (using.request(messages).body for _ in range(3))
    assert b"cache_control" in first
    assert later == [first, first]
