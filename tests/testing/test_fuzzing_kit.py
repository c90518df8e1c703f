"""`histories` reaches the awkward cases, and `check_transform` finds what they break."""

import subprocess
import sys

import pytest
from hypothesis import Phase, find, given, settings

import mycomodel as myco
from mycomodel import history
from mycomodel.testing import check_transform, histories
from mycomodel.testing.offline import ENDPOINTS


@given(histories())
def test_histories_are_valid(messages):
    history.validate(messages)
    assert history.repair(messages) == messages


@given(histories(media=False, replay=False))
def test_media_and_replay_can_be_left_out(messages):
    assert messages == history.without_replay(messages)
    assert "Image(" not in repr(messages)
    assert "Document(" not in repr(messages)


def awkward_values(message):
    match message:
        case myco.UserMessage([myco.Text(text), *_]) if text.isspace():
            yield "blank"
        case myco.UserMessage([myco.Text(text), *_]) if "\ud83d" in text:
            yield "surrogate"
        case myco.ToolResults(results):
            for result in results:
                yield from ["empty result"] * (not result.content)
                yield from ("image result" for b in result.content if isinstance(b, myco.Image))
            yield from ["many calls"] * (len(results) > 5)
        case myco.AssistantMessage(replay=myco.Replay(origin)):
            yield origin


def test_histories_hold_the_awkward_values():
    wanted = {"blank", "surrogate", "empty result", "image result", "many calls"}
    seen = set()

    def all_were_seen(messages):
        seen.update(value for message in messages for value in awkward_values(message))
        return seen >= wanted and len(seen - wanted) == len(ENDPOINTS)

    search = settings(max_examples=5000, phases=[Phase.generate])
    assert find(histories(), all_were_seen, settings=search)


@pytest.mark.parametrize(
    "function", [history.without_replay, history.repair, lambda h: history.trim(h, 2000)]
)
def test_a_sound_transform_passes(function):
    assert check_transform(function, max_examples=50) is None


def test_a_broken_pair_is_reported_with_the_smallest_history():
    def keep_last(messages):
        return messages[-1:]

    with pytest.raises(AssertionError, match="keep_last breaks") as caught:
        check_transform(keep_last, strategy=histories(replay=False))
    before, after = str(caught.value).split("It returned")
    assert before.count("AssistantMessage(") == before.count("ToolUse(") == 1
    assert "message 0 holds tool results" in after


def test_an_exception_is_reported_as_the_cause():
    def needs_content(messages):
        return [m for m in messages if not isinstance(m, myco.UserMessage) or m.content[0]]

    with pytest.raises(AssertionError, match=r"UserMessage\(content=\(\)\)") as caught:
        check_transform(needs_content)
    assert isinstance(caught.value.__cause__, IndexError)


WITHOUT_HYPOTHESIS = """
import sys
sys.modules["hypothesis"] = None
from mycomodel.testing import FakeProvider, ScriptedModel, check_transform, histories
assert "aiohttp" not in sys.modules
for function in (histories, lambda: check_transform(list)):
    try:
        function()
    except ImportError as error:
        print(error)
"""


def test_hypothesis_is_needed_only_for_fuzzing():
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_HYPOTHESIS], text=True)
    assert printed.count("mycomodel[testing]") == 2
