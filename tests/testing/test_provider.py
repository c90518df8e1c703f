"""FakeProvider as a server: its life, its records, and each server's habits."""

import asyncio
import gc
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

import mycomodel as myco
from mycomodel.testing import FakeProvider, HttpError, Stall, StreamError, Turn
from mycomodel.testing.fake.servers import SERVERS
from tests.support.raw_http import PNG, post

QUESTION = [myco.UserMessage("Hi")]
CHAT = myco.Protocol.OPENAI_COMPLETIONS
COUNTING = ["anthropic-messages", "openai-responses", "gemini-generate-content", "bedrock-converse"]
DRAWING = ["openai-responses", "openai-completions", "gemini-generate-content", "bedrock-converse"]
every_protocol = pytest.mark.parametrize("protocol", myco.Protocol)


@every_protocol
async def test_a_script_function_sees_the_request(protocol):
    call = myco.AssistantMessage("Wait", [myco.ToolUse("f", {})])
    results = myco.ToolResults([myco.ToolResult("sunny")])
    picture = myco.UserMessage([myco.Text("look"), myco.Image(PNG)])
    async with FakeProvider(lambda request: request.last_text.upper()) as provider:
        model = provider.model(protocol, "smol", headers={"X-Team": "blue"})
        first = await model.generate([picture]).output()
        second = await model.generate([*QUESTION, call, results]).output()
    assert (first.text, second.text) == ("LOOK", "SUNNY")
    assert first.model == (None if protocol == "bedrock-converse" else "smol")  # it names none
    *probes, request, _ = provider.requests
    assert first.request_id == f"req_{len(probes) + 1}"
    assert (request.protocol, request.status, request.refusal) == (protocol, 200, None)
    assert (request.model, request.headers["x-team"]) == ("smol", "blue")


@every_protocol
def test_it_serves_blocking_callers(protocol):
    with FakeProvider(["Hello"]) as provider:
        assert myco.blocking(provider.model(protocol)).generate(QUESTION).output().text == "Hello"


async def test_an_exception_in_a_script_comes_out_of_the_block():
    with pytest.raises(ZeroDivisionError), FakeProvider(lambda _: str(1 / 0)) as provider:  # noqa: SIM117
        with pytest.raises(myco.ExecutionError, match="ZeroDivisionError"):
            await provider.model().generate(QUESTION).output()


async def test_a_refused_request_is_recorded_and_takes_no_step(provider):
    provider.push("First")
    model = provider.model()
    with pytest.raises(myco.ExecutionError, match="Extra inputs"):
        await model.generate(QUESTION, extra_body={"colour": "red"}).output()
    assert (await model.generate(QUESTION).output()).text == "First"
    assert [request.status for request in provider.requests] == [400, 200]


@every_protocol
async def test_the_token_is_checked_if_one_is_given(protocol):
    async with FakeProvider(auth_token="sesame") as provider:
        assert (await provider.model(protocol).generate(QUESTION).output()).text == "OK"
        with pytest.raises(myco.AuthenticationError):
            await provider.model(protocol, auth_token="barley").generate(QUESTION).output()


async def test_leaving_the_block_ends_a_stall_and_the_thread():
    async with FakeProvider([Turn("A", Stall())]) as provider:
        generation = provider.model().generate(QUESTION)
        await anext(generation)
    assert not any(thread.name == "FakeProvider" for thread in threading.enumerate())
    with pytest.raises(myco.NetworkError):
        await generation.output()
    with pytest.raises(RuntimeError, match="only inside"):
        provider.model()


def test_a_client_that_connects_at_the_last_moment_leaks_nothing():
    for _ in range(50):
        with socket.socket() as client:
            with FakeProvider() as provider:
                client.connect(("127.0.0.1", urlsplit(provider.url).port))
            with suppress(ConnectionResetError):
                assert client.recv(1) == b""
    gc.collect()  # a leaked socket warns here


async def test_a_stall_trips_the_idle_timeout(provider):
    provider.push(Stall())
    with pytest.raises(myco.StreamTimeoutError):
        await provider.model(idle_timeout=0.05).generate(QUESTION).output()


async def test_many_streams_at_once():
    async with FakeProvider(lambda request: Turn(Stall(0.01), request.last_text)) as provider:
        model = provider.model()
        generations = [model.generate([myco.UserMessage(str(n))]) for n in range(150)]
        outputs = await asyncio.gather(*(each.output() for each in generations))
    assert [output.text for output in outputs] == [str(n) for n in range(150)]


@pytest.mark.parametrize("protocol", COUNTING)
async def test_counting(provider, protocol):
    long = [myco.UserMessage("word " * 400)]
    assert 500 < await myco.count_tokens(provider.config(protocol), long) < 600


@pytest.mark.parametrize("protocol", DRAWING)
async def test_a_generated_image(provider, protocol):
    provider.push(myco.Image(PNG))
    (image,) = (await provider.model(protocol).generate(QUESTION).output()).content
    assert image.source.endswith(PNG)


@pytest.mark.parametrize("server", SERVERS)
async def test_each_servers_habits_decode_to_the_script(provider, server):
    usage = myco.TokenUsage(100, 50, cached_input_tokens=30, reasoning_tokens=10)
    calls = (myco.ToolUse("f", {"a": 1}), myco.ToolUse("g", {}))
    provider.push(Turn(myco.Thinking("Hm, so."), "Yes, well", *calls, usage=usage))
    provider.push(HttpError(429, "Slow down"), StreamError(429, "Slow down"))
    model = provider.model(CHAT, server=server)
    output = await model.generate(QUESTION).output()
    thinking = () if SERVERS[server].reasoning is None else (myco.Thinking("Hm, so."),)
    assert output.content == (*thinking, myco.Text("Yes, well"))
    assert (output.tool_uses, output.turn_end_reason, output.usage) == (calls, "tool_use", usage)
    for _ in range(2):
        with pytest.raises(myco.RateLimitError, match="Slow down"):
            await model.generate(QUESTION).output()
    assert {request.server for request in provider.requests} == {server}


def test_a_wrong_path_or_name(provider):
    assert post(provider.url + "/messages", {})[0] == 404
    with pytest.raises(ValueError, match="mistral"):
        FakeProvider(server="mistrel")
