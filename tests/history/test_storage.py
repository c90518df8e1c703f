import json
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mycomodel as myco
from mycomodel import AssistantMessage, Text, ToolUse, UserMessage
from mycomodel.history import dumps, from_builtins, loads, to_builtins
from mycomodel.messages import Piece
from mycomodel.testing import histories
from mycomodel.testing.offline import ENDPOINTS, _codec
from tests.history.stores import AWKWARD, as_jsonb, awkward_conversation
from tests.support import PROTOCOLS, codec

# Written by the first release. It must always open, so it is never regenerated.
VERSION_1 = (Path(__file__).parent / "version-1.json").read_bytes()
VERSION_2 = (Path(__file__).parent / "version-2.json").read_bytes()


@given(histories())
def test_a_history_comes_back_exactly(messages):
    assert loads(dumps(messages)) == messages
    assert to_builtins(messages) == json.loads(dumps(messages))
    assert from_builtins(as_jsonb(to_builtins(messages))) == messages


@given(
    st.lists(st.sampled_from([*'\ud83d\ude00😀|\\"u\n\0', "\\u0000", "\\ud83d", "ud83d|"])).map(
        "".join
    )
)
def test_any_run_of_surrogates_comes_back_exactly(text):
    messages = [AssistantMessage(text, [ToolUse(text, {text: [text, 2**70, -0.0, 1.0, True]})])]
    stored = dumps(messages)
    assert repr(loads(stored)) == repr(messages)
    assert repr(from_builtins(as_jsonb(json.loads(stored)))) == repr(messages)


@pytest.mark.parametrize("endpoint", ENDPOINTS, ids=range(len(ENDPOINTS)))
def test_a_store_that_rewrites_json_changes_no_byte_of_the_next_request(endpoint):
    messages = awkward_conversation(endpoint)
    restored = from_builtins(as_jsonb(to_builtins(messages)))
    assert _codec(endpoint).request(restored).body == _codec(endpoint).request(messages).body


def test_the_providers_blocks_keep_their_order_and_numbers():
    replay = myco.Replay("origin", "digest", (Piece("server_result", state=AWKWARD),))
    [restored] = from_builtins(as_jsonb(to_builtins([AssistantMessage([], replay=replay)])))
    assert repr(restored.replay.layout[0].state) == repr(AWKWARD)


def test_reading_leaves_the_stored_values_alone():
    stored = to_builtins(messages := loads(VERSION_1))
    assert from_builtins(stored) == messages
    assert stored == to_builtins(messages)


def test_version_2_stays_as_it_is():
    assert dumps(loads(VERSION_1)) == VERSION_2
    assert loads(VERSION_2) == loads(VERSION_1)


@pytest.mark.parametrize("number", [float, Decimal])
def test_a_store_may_give_integers_back_as_another_type(number):
    assert dumps(from_builtins(json.loads(VERSION_2, parse_int=number))) == VERSION_2


def test_each_reader_points_to_the_other():
    with pytest.raises(myco.HistoryError, match="from_builtins"):
        loads(to_builtins([]))
    with pytest.raises(myco.HistoryError, match=r"history\.loads"):
        from_builtins(dumps([]))


def test_version_1_opens_whole():
    messages = loads(VERSION_1)
    assert from_builtins(json.loads(VERSION_1)) == messages
    assert messages[0].content[0] == Text("Weather? 😀 \ud83d\ude00 \udc00")
    for protocol in PROTOCOLS:
        assert f"SECRET-{protocol}".encode() in codec(protocol).request(messages).body


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + VERSION_1,
        VERSION_1.replace(b"\n", b"\r\n\r\n"),
        VERSION_1.decode(),
        json.dumps(json.loads(VERSION_1), indent=2, sort_keys=True),
    ],
    ids=["BOM", "CRLF and blank lines", "text", "reformatted"],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert loads(saved)[1:] == loads(VERSION_1)[1:]


GOOD = dumps([UserMessage("a"), UserMessage("b")])


@pytest.mark.parametrize(
    ("damaged", "words"),
    [
        (b"", "not valid JSON"),
        (GOOD[:-20], "line 3 column"),
        (GOOD.replace(b'"a"', b'"\xff"'), "position"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "not a stored history"),
        (GOOD.replace(b'"version": 2', b'"version": 3'), "version 3.*upgrade"),
        (GOOD.replace(b'"b"', b"7"), r"message 1 .*content\[0\].text"),
        (GOOD.replace(b'"b"', b'"b", "cites": []'), "message 1 .*unknown field `cites`"),
        (GOOD.replace(b'"b"', b'{"chunks": [-1]}'), "message 1 .*code points"),
        (VERSION_2.replace(b'"input": "{}"', b'"input": "{"'), 'message 7 .*"input" is not JSON'),
        (VERSION_2.replace(b'"input": "{}"', b'"input": "[]"'), r"message 7 .*\.input"),
        (VERSION_2.replace(b'"input": "{}"', b'"input": {}'), "message 7 .*its type is dict"),
        (GOOD.replace(b'"user"', b'"system"'), "message 0 .*'system'"),
        (GOOD.replace(b'"user"', b"[]"), r"message 0 .*\.type"),
    ],
    ids=range(14),
)
def test_damage_is_named_by_place(damaged, words):
    with pytest.raises(myco.HistoryError, match=words):
        loads(damaged)


@pytest.mark.parametrize("value", [float("nan"), (1, 2), {1: 2}, b"x"])
def test_what_would_not_come_back_exactly_is_refused(value):
    with pytest.raises(myco.HistoryError, match=r"message 0 .*\['a'\]"):
        dumps([AssistantMessage([], [ToolUse("f", {"a": value})])])
