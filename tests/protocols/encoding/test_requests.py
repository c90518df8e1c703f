"""Histories as each protocol spells them, and the adaptations that providers need."""

import base64
import json

import pytest

import mycomodel as myco
from mycomodel import AssistantMessage, Document, Image, Text, ToolResult, ToolResults, ToolUse
from mycomodel import UserMessage as User
from tests.support import ANTHROPIC, ASK, COMPLETIONS, PROTOCOLS, RESPONSES, WEATHER, codec, sent

JPEG = base64.b64encode(b"\xff\xd8\xff\xe0 and so on").decode()
PDF = Document.from_bytes(b"%PDF-1.7", "a.pdf")
CALL = AssistantMessage("Looking.", [ToolUse("weather", {"city": "Oslo"})])
ROUND = [*ASK, CALL, ToolResults([ToolResult("sunny")])]
SETTINGS = {"system_prompt": "Be brief.", "tools": [WEATHER], "max_output_tokens": 99}
MARK = {"cache_control": {"type": "ephemeral"}}
ID, ARGUMENTS = "c00000000", '{"city":"Oslo"}'


def test_anthropic_request():
    request = codec(ANTHROPIC, auth_token=" key\n", **SETTINGS).request(ROUND)
    assert request.url == "http://127.0.0.1:9/v1/messages"
    assert (
        request.headers().items() >= {"x-api-key": "key", "anthropic-version": "2023-06-01"}.items()
    )
    use = {"type": "tool_use", "id": ID, "name": "weather", "input": {"city": "Oslo"}}
    result = {
        "type": "tool_result",
        "tool_use_id": ID,
        "content": "sunny",
    }
    assert json.loads(request.body) == {
        "model": "m",
        "max_tokens": 99,
        "stream": True,
        "system": [{"type": "text", "text": "Be brief."} | MARK],
        "tools": [
            {
                "name": "weather",
                "description": WEATHER.description,
                "input_schema": WEATHER.input_schema,
            }
        ],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "Hi"} | MARK]},
            {"role": "assistant", "content": [{"type": "text", "text": "Looking."}, use]},
            {"role": "user", "content": [result | MARK]},
        ],
    }


FUNCTION = {
    "name": "weather",
    "description": WEATHER.description,
    "parameters": WEATHER.input_schema,
}


def test_responses_request():
    request = codec(RESPONSES, auth_token="key", **SETTINGS).request(ROUND)
    assert request.url == "http://127.0.0.1:9/v1/responses"
    assert request.headers()["authorization"] == "Bearer key"
    assert json.loads(request.body) == {
        "model": "m",
        "max_output_tokens": 99,
        "stream": True,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "instructions": "Be brief.",
        "tools": [{"type": "function", "strict": False, **FUNCTION}],
        "input": [
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Hi"}]},
            {"type": "message", "role": "assistant", "content": "Looking."},
            {"type": "function_call", "call_id": ID, "name": "weather", "arguments": ARGUMENTS},
            {"type": "function_call_output", "call_id": ID, "output": "sunny"},
        ],
    }


def test_chat_request():
    request = codec(COMPLETIONS, **SETTINGS).request(ROUND)
    assert request.url == "http://127.0.0.1:9/v1/chat/completions"
    assert "authorization" not in request.headers()
    call = {"type": "function", "id": ID, "function": {"name": "weather", "arguments": ARGUMENTS}}
    assert json.loads(request.body) == {
        "model": "m",
        "max_tokens": 99,
        "stream": True,
        "stream_options": {"include_usage": True},
        "tools": [{"type": "function", "function": FUNCTION}],
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "content": "Looking.", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": ID, "content": "sunny"},
        ],
    }


def turns(protocol, history, **settings):
    body = sent(codec(protocol, **settings), history)
    return body.get("messages") or body["input"]


@pytest.mark.parametrize(
    ("source", "media_type", "data"),
    [
        ("AAAA", "image/png", "AAAA"),
        (JPEG, "image/jpeg", JPEG),
        (f"{JPEG[:8]}\r\n{JPEG[8:]}\n", "image/jpeg", JPEG),
        (f"data:image/png;base64,{JPEG}", "image/jpeg", JPEG),
        ("data:image/gif;base64,AAAA", "image/gif", "AAAA"),
    ],
)
def test_an_images_type_follows_its_bytes(source, media_type, data):
    anthropic, responses, chat = (
        turns(p, [User([Image(source)])])[0]["content"][0] for p in PROTOCOLS
    )
    assert anthropic["source"] == {"type": "base64", "media_type": media_type, "data": data}
    assert responses["image_url"] == chat["image_url"]["url"] == f"data:{media_type};base64,{data}"


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("is_error", [False, True])
def test_media_survives_in_every_place(protocol, is_error):
    media = [Image("https://example.com/a.png"), PDF]
    for history in (
        [User(media)],
        [*ASK, AssistantMessage(media), *ASK],
        [*ASK, CALL, ToolResults([ToolResult(media, is_error)])],
    ):
        items = turns(protocol, history)
        holders = [item for item in items if "example.com/a.png" in json.dumps(item)]
        assert [item.get("role", "user") for item in holders] == ["user"]
        assert PDF.source.partition(",")[2] in json.dumps(holders)


def test_an_anthropic_error_result_is_text_and_not_empty():
    history = [*ASK, CALL, ToolResults([ToolResult([Text(" "), Image("AAAA")], True)])]
    result, _, image = turns(ANTHROPIC, history)[-1]["content"]
    assert (result["is_error"], result["content"]) == (True, "Error")
    assert image["type"] == "image"


@pytest.mark.parametrize("protocol", [RESPONSES, COMPLETIONS])
def test_an_error_result_says_so_where_there_is_no_flag(protocol):
    history = [*ASK, CALL, ToolResults([ToolResult("No such city.", True)])]
    assert "Error: No such city." in turns(protocol, history)[-1].values()


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_text_document_goes_as_text(protocol):
    notes = Document.from_bytes("\ufeffCafé".encode(), "notes.txt", "text/plain")
    assert json.dumps("notes.txt:\n\nCafé") in json.dumps(turns(protocol, [User([notes])]))


def test_unreadable_media_fails_the_question_but_never_an_older_turn(caplog):
    shown, blind = User([Image("AAAA")]), {"dialect": "deepseek", "api_id": "deepseek-v4-pro"}
    with pytest.raises(myco.GenerateError, match="takes no image"):
        turns(COMPLETIONS, [shown], **blind)
    first = turns(COMPLETIONS, [shown, AssistantMessage("A cat."), *ASK], **blind)[0]
    assert first["content"].startswith("[Image left out")
    assert "message 0" in caplog.text


def test_blank_text_and_empty_messages_never_reach_anthropic():
    history = [User([Text(" \n"), Text("a")]), AssistantMessage([myco.Thinking("Hmm.")]), User("")]
    texts = [[block["text"] for block in turn["content"]] for turn in turns(ANTHROPIC, history)]
    assert texts == [["a"], ["(no content)"], ["(no content)"]]
    assert "system" not in sent(codec(ANTHROPIC, system_prompt=" "), ASK)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_cut_turn_is_continued_by_the_user(protocol):
    cut = AssistantMessage("One, ", turn_end_reason=myco.TurnEndReason.MAX_TOKENS)
    items = turns(protocol, [*ASK, cut, cut])
    assert [item["role"] for item in items] == ["user", "assistant", "user", "assistant", "user"]
    assert "Continue." in json.dumps(items[2])


def test_roles_alternate_where_the_server_demands_it():
    items = turns(COMPLETIONS, [*ROUND[1:], *ASK, *ASK], dialect="mistral")
    assert [item["role"] for item in items] == ["user", "assistant", "tool", "assistant", "user"]


def test_kimi_counts_calls_over_the_conversation():
    items = turns(COMPLETIONS, ROUND + ROUND[1:], api_id="moonshotai/Kimi-K2.5")
    ids = [item["tool_call_id"] for item in items if item["role"] == "tool"]
    assert ids == ["functions.weather:0", "functions.weather:1"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_surrogates_and_invented_names_are_mended(protocol):
    call = AssistantMessage("\ud83d\ude00", [ToolUse("no such.tool", {"\udc00": "\ud800"})])
    body = codec(protocol).request([User("a\ud800"), call, ROUND[-1]]).body.decode()
    assert all(mended in body for mended in ("a\ufffd", "😀", "no_such_tool"))
    assert "\\ud" not in body


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize(
    ("value", "named"), [(float("nan"), "NaN"), ({1}, "set"), (b"", "bytes"), ({1: 2}, "key")]
)
def test_an_input_that_is_not_json_is_refused_by_place(protocol, value, named):
    history = [*ASK, AssistantMessage([], [ToolUse("f", {"a": [value]})]), ROUND[-1]]
    with pytest.raises(myco.HistoryError, match=rf"message 1 .*{named}.* at \['a'\]\[0\]"):
        codec(protocol).request(history)


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_local_size_limits(protocol):
    with pytest.raises(myco.RequestTooLargeError, match="max_image_base64_bytes") as caught:
        codec(protocol).request([*ASK, User([Image("A" * (20 * 2**20 + 4))])])
    assert caught.value.message_index == 1
    with pytest.raises(myco.RequestTooLargeError, match="max_request_bytes"):
        codec(protocol, max_request_bytes=1000).request([User("x" * 1000)])


def test_a_path_is_no_image():
    with pytest.raises(myco.HistoryError, match="from_file"):
        codec(ANTHROPIC).request([User([Image("photos/cat.png")])])


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_subclasses_of_scalars_such_as_numpys_are_plain_values(protocol):
    def request(word, number):
        call = AssistantMessage(word("a"), [ToolUse("f", {word("k"): number(0.5)})])
        history = [User(word("b")), call, ROUND[-1]]
        body = codec(protocol).request(history, temperature=number(0.5)).body
        return body, myco.history.dumps(history)

    assert request(type("Word", (str,), {}), type("Number", (float,), {})) == request(str, float)
