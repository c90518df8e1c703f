"""`histories` reaches the awkward cases, and `check_transform` finds what they break."""

import subprocess
import sys

import pytest
from hypothesis import given, settings

import mycomodel as myco
from mycomodel import history
from mycomodel.testing import check_transform, histories


@given(histories())
def test_histories_are_valid(messages):
    history.validate(messages)
    assert history.repair(messages) == messages


@given(histories(media=False, replay=False))
def test_media_and_replay_can_be_left_out(messages):
    assert messages == history.without_replay(messages)
    assert "Image(" not in repr(messages)
    assert "Document(" not in repr(messages)


def test_histories_hold_the_awkward_values():
    seen, origins = set(), set()

    @settings(max_examples=200, derandomize=True)
    @given(histories())
    def survey(messages):
        for message in messages:
            match message:
                case myco.UserMessage([myco.Text(text), *_]):
                    seen.add("blank" if text.isspace() else "surrogate" * ("\ud83d" in text))
                case myco.ToolResults([myco.ToolResult([]), *_]):
                    seen.add("empty result")
                case myco.ToolResults([myco.ToolResult([myco.Image(), *_]), *_]):
                    seen.add("image result")
                case myco.AssistantMessage(replay=myco.Replay(origin)):
                    origins.add(origin)
                case myco.AssistantMessage(tool_uses=calls) if len(calls) > 5:
                    seen.add("many calls")

    survey()
    assert seen >= {"blank", "surrogate", "empty result", "image result", "many calls"}
    assert len(origins) == 6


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
