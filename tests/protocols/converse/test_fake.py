"""The fake's Converse, over a socket: to botocore, to this library, and to bad requests."""

import json
from contextlib import closing

import botocore.session
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError, EventStreamError

import mycomodel as myco
from mycomodel.testing import Cut, FakeProvider, HttpError, StreamError, Turn, WebSearch
from mycomodel.testing.fake.engine import Engine
from mycomodel.testing.fake.servers import SERVERS
from mycomodel.testing.script import Player
from tests.protocols.converse.support import (
    BUDGET_CLAUDE,
    CLAUDE,
    CONVERSE,
    GPT,
    LLAMA,
    NOVA,
    PDF,
    PROFILE,
    answered,
)
from tests.support import ASK, WEATHER
from tests.support.client import result_of

HI = {"role": "user", "content": [{"text": "Hi"}]}
TURN = Turn(
    myco.Thinking("Hm."),
    myco.Thinking("", redacted=True),
    WebSearch(),
    "It rains.",
    myco.ToolUse("weather", {"city": "Oslo"}),
)


@pytest.fixture
def provider():
    with FakeProvider(server="bedrock") as provider:
        yield provider


@pytest.fixture
def client(provider, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    made = botocore.session.Session().create_client(
        "bedrock-runtime",
        region_name="us-east-1",
        endpoint_url=provider.url,
        aws_access_key_id="made-up",
        aws_secret_access_key="made-up",
        config=Config(retries={"total_max_attempts": 1}, proxies={}),
    )
    with closing(made):
        yield made


def test_botocore_reads_a_stream_and_a_whole_reply_and_sends_it_back(provider, client):
    provider.push(TURN, TURN)
    events = list(client.converse_stream(modelId=PROFILE, messages=[HI])["stream"])
    deltas = [e["contentBlockDelta"]["delta"] for e in events if "contentBlockDelta" in e]
    assert "".join(each.get("text", "") for each in deltas) == "It rains."
    assert "SDK_UNKNOWN_MEMBER" not in str(events)
    assert events[-2] == {"messageStop": {"stopReason": "tool_use"}}
    assert provider.requests[0].model == PROFILE

    message = client.converse(modelId=PROFILE, messages=[HI])["output"]["message"]
    use = message["content"][-1]["toolUse"]
    assert use["input"] == {"city": "Oslo"}
    result = {"toolResult": {"toolUseId": use["toolUseId"], "content": [{"text": "Wet"}]}}
    history = [HI, message, {"role": "user", "content": [result]}]
    reply = client.converse(modelId=PROFILE, messages=history, toolConfig=TOOLS)
    assert reply["stopReason"] == "end_turn"


def test_botocore_reads_the_errors(provider, client):
    provider.push(HttpError(429, "Slow down"), Turn("Hel", StreamError(503, "Busy")))
    with pytest.raises(ClientError, match=r"ThrottlingException.*Slow down"):
        client.converse_stream(modelId=NOVA, messages=[HI])
    with pytest.raises(EventStreamError, match=r"serviceUnavailableException.*Busy"):
        list(client.converse_stream(modelId=NOVA, messages=[HI])["stream"])


@pytest.mark.parametrize("api_id", [CLAUDE, LLAMA, PROFILE])
async def test_a_tool_loop_and_its_failures(provider, api_id):
    model = provider.model(CONVERSE, api_id, thinking="effort", tools=[WEATHER])
    provider.push(TURN, "Wet.", HttpError(429), Turn("Hel", Cut()))
    first = await result_of(model)
    assert (await result_of(model, [*ASK, *answered(first.message)])).text == "Wet."
    assert (provider.requests[1].last_text, first.request_id) == ("ok", "req_1")
    assert isinstance(await result_of(model), myco.RateLimitError)
    assert isinstance(await result_of(model), myco.GenerateError)


async def test_count_tokens(provider):
    assert await myco.count_tokens(provider.config(CONVERSE, BUDGET_CLAUDE), ASK) > 0


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


TEXT, POINT = {"text": "Hi"}, {"cachePoint": {"type": "default"}}
TOOLS = {"tools": [{"toolSpec": {"name": "f", "inputSchema": {"json": {"type": "object"}}}}]}
USE = {"toolUse": {"toolUseId": "t1", "name": "f", "input": {}}}
RESULT = {"toolResult": {"toolUseId": "t1", "content": [TEXT]}}
DOCUMENT = {"document": {"name": "a", "format": "pdf", "source": {"bytes": PDF}}}
THOUGHT = {"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": "forged"}}}
LOOP = [HI, assistant(USE), user(RESULT)]


@pytest.mark.parametrize(
    ("model", "body", "why"),
    [
        (NOVA, {"model": "m"}, "Extra inputs"),
        (NOVA, {"messages": [user({"text": " "})]}, "blank"),
        (NOVA, {"messages": [user(TEXT | POINT)]}, "exactly one"),
        (NOVA, {"messages": [assistant(TEXT), HI]}, "must start with a user"),
        (NOVA, {"messages": LOOP}, "must be defined"),
        (NOVA, {"messages": [*LOOP[:2], HI], "toolConfig": TOOLS}, "Expected toolResult"),
        (NOVA, {"messages": [HI, assistant(THOUGHT, TEXT), HI]}, "cannot contain reasoning"),
        (NOVA, {"messages": [user(DOCUMENT)]}, "text block must be included"),
        (NOVA, {"messages": [user(DOCUMENT, DOCUMENT, TEXT)]}, "duplicate"),
        (NOVA, {"toolConfig": {"tools": [*TOOLS["tools"], POINT]}}, "extraneous"),
        (NOVA, {"inferenceConfig": {"temperature": 1.5}}, "from 0 to 1"),
        (LLAMA, {"toolConfig": TOOLS}, "in streaming mode"),
        (LLAMA, {"messages": [user(TEXT, POINT)]}, "did not allow prompt caching"),
        (GPT, {"inferenceConfig": {"topP": 0.5}}, "topP"),
        (GPT, {"additionalModelRequestFields": {"reasoning_effort": "low"}}, "extraneous"),
        (CLAUDE, {"messages": [HI, assistant(THOUGHT, TEXT), HI]}, "Invalid `signature`"),
        (CLAUDE, {"messages": [user(TEXT, DOCUMENT, POINT)]}, "cannot stand here"),
        (CLAUDE, {"messages": [*LOOP, user(TEXT, DOCUMENT)], "toolConfig": TOOLS}, "same turn"),
        (CLAUDE, {"additionalModelRequestFields": {"thinking": {"type": "disabled"}}}, "disabled"),
    ],
)
def test_the_fake_refuses(model, body, why):
    engine = Engine(Player(None), SERVERS["bedrock"])
    raw = json.dumps({"messages": [HI]} | body).encode()
    answer = engine.answer("", f"/model/{model}/converse-stream", {}, raw)
    assert answer.status == (403 if "caching" in why else 400)
    assert why in json.loads(answer.pieces[0])["message"]
