"""Ollama over a socket: the fake, the official client, and the look at `/api/show`."""

import json

import ollama
import pytest
from hypothesis import given

import mycomodel as myco
from mycomodel import AssistantMessage, Image, Text, Thinking, ToolUse, UserMessage
from mycomodel.testing import FakeProvider, HttpError, StreamError, Turn, histories
from mycomodel.testing.offline import Endpoint, reply_to
from tests.support import ASK, WEATHER

from .support import OLLAMA, PNG

TURN = Turn(Thinking("Let me see."), "Looking it up.", ToolUse("weather", {"city": "Oslo"}))
LOOK = [UserMessage([Text("What is this?"), Image(PNG)])]
CHAT, SHOW = "/api/chat", "/api/show"
HI = {"role": "user", "content": "Hi"}


@pytest.fixture
def fake():
    with FakeProvider() as provider:
        yield provider


@pytest.fixture
def client(fake):
    with ollama.Client(fake.url, trust_env=False) as official:
        yield official


def paths(fake):
    return [request.path for request in fake.requests]


@pytest.mark.parametrize("stream", [True, False])
def test_the_official_client_reads_the_fake(fake, client, stream):
    fake.push(TURN)
    reply = client.chat("m", [HI], stream=stream, logprobs=True, top_logprobs=1)
    chunks = list(reply) if stream else [reply]
    assert "".join(chunk.message.content for chunk in chunks) == "Looking it up."
    assert "".join(chunk.message.thinking or "" for chunk in chunks) == "Let me see."
    assert "".join(t.token for chunk in chunks for t in chunk.logprobs or ()) == "Looking it up."
    [call] = [call for chunk in chunks for call in chunk.message.tool_calls or ()]
    assert (call.function.name, call.function.arguments) == ("weather", {"city": "Oslo"})
    assert (chunks[-1].done, chunks[-1].done_reason) == (True, "stop")
    assert "vision" in client.show("m").capabilities


@pytest.mark.parametrize("step", [HttpError(503, "Busy"), Turn("Hi", StreamError(500, "Busy"))])
def test_the_official_client_reads_its_errors(fake, client, step):
    fake.push(step)
    with pytest.raises(ollama.ResponseError, match="Busy"):
        list(client.chat("m", [HI], stream=True))


CALLS = {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": {}}}]}
REF = {"name": "f", "parameters": {"properties": {"a": {"$ref": "#/$defs/A"}}}}


@pytest.mark.parametrize(
    ("fields", "rule"),
    [
        ({"tool_choice": "none"}, "Extra inputs"),
        ({"think": "minimal"}, "invalid think"),
        ({"top_logprobs": 21}, "between 0 and 20"),
        ({"tools": [{"type": "function", "function": REF}]}, "$ref"),
        ({"messages": [HI | {"content": [{"type": "text"}]}]}, "wrong type"),
        ({"messages": [HI | {"images": [f"data:image/png;base64,{PNG}"]}]}, "base64"),
        ({"messages": [HI | {"images": [PNG]}], "model": "text-only"}, "ignores images"),
        ({"messages": [HI, CALLS, HI]}, "no result"),
        ({"messages": [HI, CALLS, {"role": "tool", "tool_name": "g"}]}, "another call's"),
    ],
)
def test_the_fake_refuses_what_ollama_refuses_or_ignores(fake, fields, rule):
    body = json.dumps({"model": "m", "messages": [HI]} | fields).encode()
    assert fake._engine.answer(fake.url, CHAT, {}, body).status == 400
    assert rule in fake.requests[0].refusal


@given(histories())
def test_any_history_is_accepted_and_so_is_the_reply_after_it(history):
    endpoint = Endpoint(OLLAMA, "generic", "m")
    history = [*history, AssistantMessage("So."), *ASK]
    turn = reply_to(history, endpoint, TURN)
    assert turn.replay
    history += [turn, myco.ToolResults([myco.ToolResult("Rain")])]
    assert reply_to(history, endpoint, Turn("Wet.")).text == "Wet."


async def test_a_tools_definitions_are_inlined_on_any_host(fake):
    node = {"type": "object", "properties": {"name": True, "next": {"$ref": "#/$defs/Node"}}}
    schema = {
        "type": "object",
        "properties": {"a": {"$ref": "#/$defs/Node"}},
        "$defs": {"Node": node},
    }
    await fake.model(OLLAMA, tools=[myco.ToolSpec("f", "", schema)]).generate(ASK).output()
    parameters = fake.requests[0].body["tools"][0]["function"]["parameters"]
    assert parameters["properties"]["a"]["properties"].keys() == {"name", "next"}
    assert "$ref" not in json.dumps(parameters)


async def test_a_long_answer_with_tools_offered_loses_no_token(fake):
    fake.push(text := "extraordinarily " * 50)
    assert (await fake.model(OLLAMA, tools=[WEATHER]).generate(ASK).output()).text == text


async def test_the_model_is_looked_up_once_and_only_for_an_image(fake):
    model = fake.model(OLLAMA)
    await model.generate(ASK).output()
    for generation in [model.generate(LOOK), model.generate(LOOK)]:
        await generation.output()
    await model.generate(LOOK).output()
    assert paths(fake) == [CHAT, SHOW, CHAT, CHAT, CHAT]
    assert fake.requests[-1].body["messages"][0]["images"] == [PNG]


def test_without_vision_a_new_image_fails_and_an_old_one_becomes_a_note(fake):
    with pytest.raises(myco.GenerateError, match="takes no image") as caught:
        myco.blocking(fake.model(OLLAMA, "text-only")).generate(LOOK).output()
    assert (caught.value.message_index, paths(fake)) == (0, [SHOW])

    model = myco.blocking(fake.model(OLLAMA, "text-only"))
    assert model.generate([*LOOK, AssistantMessage("A dot."), *ASK]).output().text == "OK"
    assert "Image left out" in fake.requests[-1].body["messages"][0]["content"]


async def test_the_capabilities_follow_the_answer(fake):
    model = fake.model(OLLAMA, "text-only")
    assert model.capabilities.input_types == {"text", "image"}
    await model.generate([*LOOK, AssistantMessage("A dot."), *ASK]).output()
    assert model.capabilities.input_types == {"text"}


async def test_the_call_after_the_probe_is_the_one_that_was_made(fake):
    history = list(LOOK)
    generation = fake.model(OLLAMA).generate(history, tools=iter([WEATHER]), headers={"x-a": "b"})
    history.clear()
    await generation.output()
    show, chat = fake.requests
    assert (len(chat.body["messages"]), len(chat.body["tools"])) == (1, 1)
    assert (show.body, show.headers["x-a"]) == ({"model": "fake-model"}, "b")


async def test_a_failed_probe_fails_the_attempt_and_is_made_again():
    tokens = iter(["wrong", "right", "right"])
    with FakeProvider(auth_token="right") as fake:
        model = fake.model(OLLAMA, auth_token=lambda: next(tokens))
        with pytest.raises(myco.AuthenticationError):
            await model.generate(LOOK).output()
        await model.generate(LOOK).output()
    assert paths(fake) == [SHOW, SHOW, CHAT]


async def test_the_callers_word_makes_the_probe_needless(fake):
    await fake.model(OLLAMA, dialect=myco.Dialect(reads_images=True)).generate(LOOK).output()
    assert paths(fake) == [CHAT]
