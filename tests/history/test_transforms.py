from itertools import dropwhile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mycomodel as myco
from mycomodel import AssistantMessage, Text, ToolResult, ToolResults, ToolUse, UserMessage
from mycomodel.history import (
    estimate_tokens,
    omit_last,
    repair,
    split,
    trim,
    validate,
    without_replay,
)
from mycomodel.history.validation import blocks_of
from mycomodel.testing import histories, strategies

ANY_MESSAGES = st.lists(
    strategies.user_messages()
    | strategies.assistant_messages()
    | st.builds(ToolResults, st.lists(strategies.tool_results(), max_size=3)),
    max_size=6,
)
CALL = AssistantMessage([], [ToolUse("f", {})])


def is_user(message):
    return isinstance(message, UserMessage)


def is_subsequence(some, every):
    rest = iter(every)
    return all(any(item == other for other in rest) for item in some)


def blocks(messages):
    return [block for message in messages for block in blocks_of(message)]


@pytest.mark.parametrize(
    ("messages", "index", "words"),
    [
        ([], None, "empty"),
        ("Hi", None, "list of messages"),
        ([UserMessage("a"), CALL], 1, "no ToolResults follows"),
        ([UserMessage("a"), AssistantMessage("b")], 1, "finished assistant turn"),
        ([UserMessage([myco.Image("a.png")])], 0, "from_file"),
    ],
)
def test_validate_names_the_message_at_fault(messages, index, words):
    with pytest.raises(myco.HistoryError, match=words) as caught:
        validate(messages)
    assert caught.value.message_index == index


@given(ANY_MESSAGES)
def test_repair_makes_any_list_valid_and_loses_nothing(messages):
    repaired = repair(messages)
    validate(repaired)
    assert is_subsequence(blocks(messages), blocks(repaired))
    assert repair(repaired) == repaired


@given(histories())
def test_repair_leaves_a_valid_history_alone(messages):
    repaired = repair(messages)
    assert repaired == messages
    assert repaired is not messages


def test_repair_answers_calls_and_keeps_stray_results_as_user_text():
    _, answer, _, stray = repair([CALL, UserMessage("a"), ToolResults([ToolResult("late")])])
    assert [result.is_error for result in answer.tool_use_results] == [True]
    assert (type(stray), stray.content[-1]) == (UserMessage, Text("late"))


def test_repair_turns_what_cannot_be_sent_into_text():
    endless = {}
    endless["self"] = endless
    call = ToolUse("f", {"a": float("nan"), 1: b"x", "b": endless})
    repaired = repair([UserMessage([myco.Image("a.png")]), AssistantMessage([], [call])])
    validate(repaired)
    assert "a.png" in repaired[0].content[0].text
    assert repaired[1].tool_uses[0].input.items() >= {"a": "nan", "1": "b'x'"}.items()


@given(histories(), st.floats(0, 1.2))
def test_trim_gives_a_valid_ending_within_the_budget(messages, share):
    messages = [UserMessage("Task."), *messages]
    budget = int(estimate_tokens(messages) * share)
    try:
        kept = trim(messages, budget)
    except myco.RequestTooLargeError as error:
        assert share < 1
        assert f"nothing fits in {budget} tokens" in str(error)
        return
    validate(kept)
    assert estimate_tokens(kept) <= budget
    assert isinstance(kept[0], UserMessage)
    rest = [*dropwhile(is_user, kept)]
    assert rest == messages[len(messages) - len(rest) :]
    opening = kept[: len(kept) - len(rest)]
    assert any(messages[n : n + len(opening)] == opening for n in range(len(messages)))
    assert kept == messages or share < 1


def rounds(count):
    return [m for n in range(count) for m in (CALL, ToolResults([ToolResult(str(n))]))]


def test_trim_keeps_the_newest_whole_turns():
    old, new = ([UserMessage(word), *rounds(1), AssistantMessage("Done.")] for word in "ab")
    last = UserMessage("c")
    assert trim([*old, *new, last], 8, len) == [*new, last]


def test_trim_keeps_the_task_of_a_long_loop_and_drops_its_oldest_rounds():
    task = UserMessage("Task.")
    messages = [UserMessage("Old."), AssistantMessage("Done."), task, *rounds(10)]
    assert trim(messages, 6, len) == [task, *messages[-4:]]
    with pytest.raises(myco.RequestTooLargeError, match="takes 3"):
        trim(messages, 2, len)


@given(histories())
def test_omit_last_takes_back_only_the_last_message(messages):
    shorter = omit_last(messages)
    if isinstance(messages[-1], ToolResults):
        validate(shorter)
        assert all(result.is_error for result in shorter.pop().tool_use_results)
    assert shorter == messages[:-1]


@given(histories())
def test_without_replay_removes_only_that(messages):
    plain = without_replay(messages)
    validate(plain)
    assert blocks(plain) == blocks(messages)
    assert not any(getattr(message, "replay", None) for message in plain)


def test_trim_does_not_take_the_filler_of_repair_for_the_task():
    task = UserMessage("Task.")
    repaired = repair([task, *rounds(10), AssistantMessage("Done.")])
    assert trim(repaired, 5, len) == [task, *repaired[-4:]]


def test_a_text_document_counts_as_its_text():
    text = "word é " * 50_000
    document = [UserMessage([myco.Document.from_bytes(text.encode(), "a.txt", "text/plain")])]
    assert 0 <= estimate_tokens(document) - estimate_tokens([UserMessage(text)]) < 5
    with pytest.raises(myco.RequestTooLargeError):
        trim(document, 100_000)


def test_a_history_can_be_trimmed_before_it_is_repaired():
    call = AssistantMessage([], [ToolUse("f", {"paths": {"a"}})])
    messages = [UserMessage([myco.Document("a.pdf")]), call]
    assert trim(messages, 5000) == messages


@given(histories(), st.floats(0, 1.2))
def test_after_a_split_both_parts_can_be_sent(messages, share):
    budget = int(estimate_tokens(messages) * share)
    old, recent = split(messages, budget)
    assert old + recent == messages
    validate([*old, UserMessage("Sum this up.")])
    validate([UserMessage("A summary."), *recent])
    is_last_step = all(isinstance(message, ToolResults) for message in recent[1:])
    assert estimate_tokens(recent) <= budget or is_last_step or all(map(is_user, recent))
    assert not old or share < 1


def test_trim_keeps_a_question_with_the_document_before_it():
    asked, done = [UserMessage("A document."), UserMessage("Sum it up.")], AssistantMessage("Done.")
    loop = [*asked, *rounds(5)]
    assert trim([UserMessage("Old."), done, *loop], 7, len) == [*asked, *loop[-4:]]
    assert trim([*asked, done, UserMessage("Next.")], 3, len) == [UserMessage("Next.")]


def test_trim_keeps_the_question_alone_if_nothing_else_fits():
    asked = [UserMessage("A document."), UserMessage("Sum it up.")]
    assert trim(asked, 1, len) == asked[1:]
    assert trim([*asked, *rounds(2)], 3, len) == [asked[1], *rounds(2)[-2:]]


def test_split_never_cuts_between_user_messages():
    asked, done = [UserMessage("A document."), UserMessage("Sum it up.")], AssistantMessage("Done.")
    old, last = [UserMessage("Old."), done], UserMessage("Next.")
    assert split([*old, *asked], 1, len) == (old, asked)
    assert split([*asked, done, last], 3, len) == ([*asked, done], [last])
    assert split([*asked, *rounds(1)], 3, len) == (asked, rounds(1))


def test_split_cuts_before_a_user_message_or_else_between_rounds():
    first, second = [UserMessage("a"), *rounds(2)], [UserMessage("b"), *rounds(3)]
    messages = first + second
    assert split(messages, 11, len) == (first, second)
    assert split(messages, 5, len) == (messages[:-4], messages[-4:])
    assert split([*messages, CALL], 0, len) == (messages, [CALL])
    assert split([], 5) == ([], [])
