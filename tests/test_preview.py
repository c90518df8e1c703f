import json

import jiter
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mycomodel._util.partial_json import PartialJson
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


def containers(values):
    return st.lists(values) | st.dictionaries(st.text(max_size=2), values)


objects = st.dictionaries(
    st.text(max_size=3), st.recursive(scalars, containers, max_leaves=6), max_size=3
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
        ("[1e999]", None),
        ("[01", None),
        ("[" + "1" * 5000, None),
        ('["a\nb"]', None),
        ('["\\x', None),
        ('{"a": ]', None),
        ("[1,]", None),
        ("[1}", None),
        ("```js {}", None),
        ("[1, -", [1]),
        ("[1, 2.", [1]),
        ("```\n \n[true", [True]),
        ('{"a": 1, "a": [2', {"a": [2]}),
        ('{"ci', {}),
        (' {"city": "Os', {"city": "Os"}),
        ('{"a": [1, {"b": tr', {"a": [1, {}]}),
        ('{"a": "x\\ud83d', {"a": "x"}),
        ('```json\n{"a": 1}\n```', {"a": 1}),
    ],
)
def test_the_output_so_far(start, shown):
    assert after(*text(0, start)).output() == shown
    preview = after(*text(0))
    for character in start:
        preview.push(TextDelta(0, character))
        preview.output()
    assert preview.output() == shown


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
    assert after(*text(0, '["\ud83d')).output() == [""]
    assert after(*text(0, '["\ud83d', '"')).output() == ["\ufffd"]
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


@given(objects, st.booleans(), st.sampled_from([None, 1]), st.integers(1, 7))
def test_each_read_agrees_with_jiter_and_never_changes(value, ensure_ascii, indent, step):
    whole = json.dumps(value, ensure_ascii=ensure_ascii, indent=indent)
    preview, shown = after(*text(0)), []
    for end in range(step, len(whole) + step, step):
        preview.push(TextDelta(0, whole[end - step : end]))
        expected = jiter.from_json(whole[:end].encode(), partial_mode="trailing-strings")
        shown.append((preview.output(), expected))
    assert [ours for ours, _ in shown] == [expected for _, expected in shown]


def test_editing_what_is_still_open_spoils_no_later_read():
    preview = after(*text(0, '{"a": [1, '))
    preview.output()["a"].clear()
    assert preview.output() == {"a": [1]}


def test_text_is_parsed_once_and_only_when_it_is_read(monkeypatch):
    parsed = []
    monkeypatch.setattr(PartialJson, "feed", lambda _, new: parsed.append(new))
    preview = after(*text(0, "[", "1", ","))
    assert parsed == []
    preview.output()
    preview.push(TextDelta(0, "2"))
    preview.output()
    assert parsed == ["[1,", "2"]


def test_a_huge_array_lags_a_little_and_catches_up_when_the_deltas_end():
    preview = after(*text(0, "[" + "7," * 50_000))
    shown = [preview.output()]
    for _ in range(1000):
        preview.push(TextDelta(0, "7,"))
        shown.append(preview.output())
    assert len({id(value) for value in shown}) < 600
    assert all(0 <= 50_000 + count - len(value) < 30 for count, value in enumerate(shown))
    preview.push(GenerationFailure(NetworkError()))
    assert preview.output() == [7] * 51_000


def test_a_huge_string_lags_a_little_and_catches_up_when_it_closes():
    preview = after(*text(0, '["' + "😀" * 100_000))
    lengths = []
    for _ in range(3000):
        preview.push(TextDelta(0, "a"))
        lengths.append(len(preview.output()[0]))
    assert len(set(lengths)) < 1500
    assert all(0 <= 100_001 + count - length < 30 for count, length in enumerate(lengths))
    preview.push(TextDelta(0, '"'))
    assert preview.output() == ["😀" * 100_000 + "a" * 3000]


def test_text_blocks_may_interleave():
    preview = after(*text(0, '["a'), *text(1, 'c"]'))
    assert preview.output() == ["ac"]
    preview.push(TextDelta(0, "b"))
    assert preview.output() == ["abc"]


def test_a_failure_leaves_the_preview_and_a_new_message_clears_it():
    failure = GenerationFailure(NetworkError())
    preview = after(*text(0, "[1"), ToolUseStart(0, "f"), TextDelta(9, "x"), failure)
    assert preview.output() == [1]
    preview.push(MessageStart())
    assert (preview.output(), preview.calls()) == (None, [])


@corpus.each("streams", lambda case: case["expected"].get("tool_uses"))
def test_the_preview_of_a_recorded_stream_ends_on_its_calls(case):
    events = decode(codec(case["protocol"]), corpus.body(case))
    whole = [CallPreview(call.name, call.input) for call in outcome(events).tool_uses]
    assert after(*events).calls() == whole
