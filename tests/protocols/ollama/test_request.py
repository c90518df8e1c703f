"""What is sent to Ollama."""

import re

import pytest
from hypothesis import given
from msgspec.structs import replace
from ollama._types import ChatRequest, Message, Options

import mycomodel as myco
from mycomodel import AssistantMessage, Image, Text, ToolResult, ToolResults, UserMessage
from mycomodel.history import dumps, loads
from mycomodel.testing import histories
from tests.protocols.encoding.test_pairing import numbered
from tests.support import ASK, WEATHER, codec, config, sent

from .support import OLLAMA, PNG, call, end, line, ndjson, read


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/api"])
def test_the_url(path):
    request = codec(OLLAMA, base_url=f"http://127.0.0.1:9/proxy{path}").request(ASK)
    assert request.url == "http://127.0.0.1:9/proxy/api/chat"


def test_every_option_has_its_place():
    settings = config(OLLAMA, thinking="effort", system_prompt="Be brief.")
    settings = replace(settings, model=replace(settings.model, context_window_tokens=8192))
    body = sent(
        myco.Codec(settings),
        ASK,
        effort="high",
        max_output_tokens=9,
        temperature=0,
        top_p=0.5,
        stop_sequences=["."],
        seed=0,
        logprobs=2,
        extra_body={"keep_alive": "1h", "options": {"top_k": 3}},
    )
    options = {"num_ctx": 8192, "num_predict": 9, "temperature": 0, "top_p": 0.5, "stop": ["."]}
    assert body == {
        "model": "m",
        "stream": True,
        "truncate": False,
        "shift": False,
        "think": "high",
        "logprobs": True,
        "top_logprobs": 2,
        "keep_alive": "1h",
        "options": options | {"seed": 0, "top_k": 3},
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Hi"},
        ],
    }
    assert body.keys() - ChatRequest.model_fields.keys() == {"truncate", "shift"}
    assert body["options"].keys() <= Options.model_fields.keys()


@pytest.mark.parametrize("name", ["truncate", "shift", "Truncate", "SHIFT", "Messages"])
@pytest.mark.parametrize("value", [True, None])
def test_extra_body_cannot_turn_truncation_on(name, value):
    with pytest.raises(myco.GenerateError, match=f"may not replace {name.lower()}"):
        codec(OLLAMA).request(ASK, extra_body={name: value})


@pytest.mark.parametrize("dialect", [None, "ollama"])
@pytest.mark.parametrize(
    ("mode", "effort", "think"),
    [
        ("none", "high", False),
        ("effort", None, None),
        ("effort", "off", False),
        ("effort", "minimal", "low"),
        ("effort", "xhigh", "high"),
    ],
)
def test_thinking(dialect, mode, effort, think):
    body = sent(codec(OLLAMA, thinking=mode, dialect=dialect), ASK, effort=effort)
    assert body.get("think") == think


@pytest.mark.parametrize("dialect", [None, "ollama", "vllm"])
@pytest.mark.parametrize(
    ("choice", "names"), [("none", []), ("other", ["other"]), ("required", ["weather", "other"])]
)
def test_a_choice_is_made_by_offering_fewer_tools(dialect, choice, names):
    tools = [WEATHER, myco.ToolSpec("other", "", {"type": "object"})]
    body = sent(codec(OLLAMA, dialect=dialect), ASK, tools=tools, tool_choice=choice)
    assert [tool["function"]["name"] for tool in body.get("tools", ())] == names
    assert "tool_choice" not in body


def test_the_callers_dialect_outranks_the_protocols():
    given = myco.Dialect(drops_unknown_calls=False)
    reply = ndjson(line("Looking"), end(eval_count=33))
    assert read(reply, codec(OLLAMA, dialect=given), tools=[WEATHER]).text == "Looking"


def test_an_output_schema_is_a_grammar_and_is_also_in_the_prompt():
    schema = {"type": "object", "properties": {"city": {"type": "string", "description": "Where"}}}
    body = sent(codec(OLLAMA), ASK, output_schema=schema)
    assert body["format"] == schema
    assert "Where" in body["messages"][0]["content"]


def user_messages(*content):
    messages = sent(codec(OLLAMA), [UserMessage(content)])["messages"]
    return [(message["content"], len(message.get("images", ()))) for message in messages]


def test_images_stay_with_their_labels():
    image = Image(f"data:image/png;base64,{PNG}")
    assert sent(codec(OLLAMA), [UserMessage([image])])["messages"][0]["images"] == [PNG]
    assert user_messages(Text("A"), image, image, Text("B")) == [("A\n\nB", 2)]
    assert user_messages(Text("A"), image, Text("B"), image) == [("A", 0), ("B", 1), ("", 1)]
    assert user_messages(image, Text("A"), image, Text("B")) == [("A", 1), ("B", 1)]


def test_an_image_by_url_is_refused():
    with pytest.raises(myco.GenerateError, match="given by URL"):
        user_messages(Image("https://example.com/a.png"))


def test_thinking_goes_back_to_its_origin_only():
    turn = read(ndjson(line(thinking="Hm."), line("So."), call(city="Oslo"), end())).message
    history = loads(dumps([*ASK, turn, ToolResults([ToolResult("no", is_error=True)])]))
    function = {"name": "weather", "arguments": {"city": "Oslo"}}
    plain = {
        "role": "assistant",
        "content": "So.",
        "tool_calls": [{"id": "c00000000", "function": function}],
    }
    assert sent(codec(OLLAMA), history)["messages"][1:] == [
        plain | {"thinking": "Hm."},
        {
            "role": "tool",
            "content": "Error: no",
            "tool_name": "weather",
            "tool_call_id": "c00000000",
        },
    ]
    assert sent(codec(OLLAMA, api_id="another"), history)["messages"][1] == plain


def test_think_tags_go_back_as_they_came():
    turn = read(ndjson(line("<thi"), line("nk>Hm.</think>\n"), line("So."), end())).message
    assert turn.content == (myco.Thinking("Hm."), Text("So."))
    message = sent(codec(OLLAMA), [*ASK, turn, *ASK])["messages"][1]
    assert message == {"role": "assistant", "content": "<think>Hm.</think>\nSo."}


@given(histories(replay=False).map(numbered))
def test_result_j_follows_call_j_with_its_name_and_id(history):
    messages = sent(codec(OLLAMA), [*history, AssistantMessage("So."), *ASK])["messages"]
    calls = [
        (call["id"], call["function"]["name"], call["function"]["arguments"]["n"])
        for message in messages
        for call in message.get("tool_calls", ())
    ]
    results = [
        (m["tool_call_id"], m["tool_name"], int(re.search(r"<result (\d+)>", m["content"])[1]))
        for m in messages
        if m["role"] == "tool"
    ]
    count = sum(len(m.tool_uses) for m in history if isinstance(m, AssistantMessage))
    assert calls == results
    assert [serial for *_, serial in calls] == list(range(count))
    assert len({id for id, *_ in calls}) == count
    for message in messages:
        Message(**message | {"images": [{"value": each} for each in message.get("images", ())]})
