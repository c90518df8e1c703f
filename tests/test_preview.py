import json
import sys

import jiter
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mycomodel.errors import NetworkError
from mycomodel.messages import AssistantMessage, ToolUse
from mycomodel.parts import (
    ContentKind,
    ContentStart,
    GenerationFailure,
    MessageStart,
    TextDelta,
    ThinkingDelta,
    ToolUseDelta,
    ToolUseStart,
)
from mycomodel.preview import CallPreview, JsonPreview
from tests.support import codec, corpus, decode, outcome

scalars = st.none() | st.booleans() | st.integers() | st.text(max_size=4)
scalars |= st.floats(allow_nan=False, allow_infinity=False)
objects = st.dictionaries(
    st.text(max_size=3), st.recursive(scalars, st.lists, max_leaves=4), max_size=3
)


def after(*events):
    preview = JsonPreview()
    for event in events:
        preview.push(event)
    return preview


def text(index, *deltas):
    return [ContentStart(index, ContentKind.TEXT), *(TextDelta(index, delta) for delta in deltas)]


@pytest.mark.parametrize(
    ("start", "shown"),
    [
        ("", None),
        ("Sure", None),
        ("1. First", None),
        ("``", None),
        ('{"a": 1,}', None),
        ('{"a": NaN}', None),
        ("[" * 1000, None),
        ('{"ci', {}),
        (' {"city": "Os', {"city": "Os"}),
        ('{"a": [1, {"b": tr', {"a": [1, {}]}),
        ('{"a": "x\\ud83d', {"a": "x"}),
        ('```json\n{"a": 1}\n```', {"a": 1}),
    ],
)
def test_the_output_so_far(start, shown):
    assert after(*text(0, start)).output() == shown


@given(objects, st.booleans())
def test_every_start_of_an_object_shows_and_the_end_is_exact(value, ensure_ascii):
    preview = after(*text(0), ToolUseStart(0, "f"))
    for character in json.dumps(value, ensure_ascii=ensure_ascii):
        preview.push(TextDelta(0, character))
        preview.push(ToolUseDelta(0, character))
        assert [*preview.output()] == [*value][: len(preview.output())]
        assert preview.calls() == [CallPreview("f", preview.output())]
    assert preview.output() == value


def test_thinking_and_commentary_are_not_the_output():
    thinking = [ContentStart(0, ContentKind.THINKING), ThinkingDelta(0, '{"a": 0}')]
    assert after(*thinking).output() is None
    assert after(*thinking, *text(1, "Let me see."), *text(2, '{"a": 1')).output() == {"a": 1}
    assert after(*text(0, '{"a": "x'), *text(1, "y")).output() == {"a": "xy"}


def test_a_surrogate_pair_may_be_split_across_deltas():
    assert after(*text(0, '["\ud83d')).output() == ["\ufffd"]
    assert after(*text(0, '["\ud83d', "\ude00")).output() == ["😀"]


def test_calls_may_interleave():
    starts = [ToolUseStart(index, name) for index, name in enumerate("fgh")]
    deltas = [ToolUseDelta(0, '{"a"'), ToolUseDelta(1, "[1"), ToolUseDelta(0, ': "b')]
    shown = [CallPreview("f", {"a": "b"}), CallPreview("g", {}), CallPreview("h", {})]
    assert after(*starts, *deltas).calls() == shown


def test_a_preview_cannot_pass_for_a_call():
    [call] = after(ToolUseStart(0, "f"), ToolUseDelta(0, "{}")).calls()
    assert call != ToolUse("f", {})
    assert not hasattr(call, "input")
    with pytest.raises(TypeError, match="CallPreview"):
        AssistantMessage([], [call])


def test_pushing_parses_nothing(monkeypatch):
    parsed = []
    monkeypatch.setattr(jiter, "from_json", lambda data, **_: parsed.append(data))
    preview = after(*text(0, "[", "1", ","))
    assert parsed == []
    preview.output()
    assert parsed == [b"[1,"]


def test_a_failure_leaves_the_preview_and_a_new_message_clears_it():
    failure = GenerationFailure(NetworkError())
    preview = after(*text(0, "[1"), ToolUseStart(0, "f"), TextDelta(9, "x"), failure)
    assert preview.output() == [1]
    preview.push(MessageStart())
    assert (preview.output(), preview.calls()) == (None, [])


def test_without_jiter_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "jiter", None)
    with pytest.raises(ImportError, match=r"mycomodel\[preview\]"):
        JsonPreview()


@corpus.each("streams", lambda case: case["expected"].get("tool_uses"))
def test_the_preview_of_a_recorded_stream_ends_on_its_calls(case):
    events = decode(codec(case["protocol"]), corpus.body(case))
    whole = [CallPreview(call.name, call.input) for call in outcome(events).tool_uses]
    assert after(*events).calls() == whole
