import json

import pytest
from hypothesis import given
from openai.types.chat import ChatCompletionMessageParam
from pydantic import TypeAdapter

import mycomodel as myco
from mycomodel import AssistantMessage, Document, Image, Text, ToolResult, ToolResults, UserMessage
from mycomodel.history import from_openai, to_openai
from mycomodel.testing import histories

PNG = Image("data:image/png;base64,iVBORw0KGgo=")
CALLS = [myco.ToolUse("weather", {"city": city}) for city in ("Oslo", "Lima")]
SDK_MESSAGE = TypeAdapter(ChatCompletionMessageParam)


def calls_in(messages):
    return [call.name for message in messages for call in getattr(message, "tool_uses", ())]


@given(histories())
def test_any_history_becomes_messages_of_the_sdks_own_type(messages):
    entries = to_openai(messages)
    json.dumps(entries, ensure_ascii=False).encode()
    for entry in entries:
        checked = SDK_MESSAGE.validate_python(entry)
        assert checked.keys() == entry.keys()
        for field in ("content", "tool_calls"):  # pydantic checks these as they are read.
            assert len(list(checked.get(field) or ())) == len(entry.get(field) or ())
    assert calls_in(from_openai(entries).messages) == calls_in(messages)


def test_what_chat_can_hold_comes_back():
    sound, paper = Document.from_bytes(b"ID3\x04\0"), Document.from_bytes(b"%PDF-1", "a.pdf")
    messages = [
        UserMessage([Text("Look."), PNG, sound, paper]),
        AssistantMessage("On it.", CALLS),
        ToolResults([ToolResult("Cold."), ToolResult("Warm.")]),
        AssistantMessage([], CALLS),
    ]
    assert from_openai(to_openai(messages, "Be brief.")) == myco.history.ImportedHistory(
        messages, "Be brief."
    )


def test_reasoning_is_left_out_and_media_follows_the_last_result():
    notes = Document.from_bytes(b"Rain.", "a.txt", "text/plain")
    turn = AssistantMessage([myco.Thinking("Secret.")], CALLS)
    entries = to_openai([turn, ToolResults([ToolResult([PNG]), ToolResult([notes], True)])])
    assert "Secret" not in repr(entries)
    assert [entry["role"] for entry in entries] == ["assistant", "tool", "tool", "user"]
    assert entries[2]["content"] == "Error: a.txt:\n\nRain."
    assert entries[3]["content"] == [
        {"type": "text", "text": "Attached to the result of call call_0:"},
        {"type": "image_url", "image_url": {"url": PNG.source}},
    ]


@pytest.mark.parametrize(
    "messages",
    [[ToolResults([ToolResult("Cold.")])], [AssistantMessage([], CALLS), UserMessage("Stop.")]],
)
def test_unpaired_calls_and_results_are_refused(messages):
    with pytest.raises(myco.HistoryError, match="message 0"):
        to_openai(messages)
