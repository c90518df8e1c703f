"""The fake Gemini, against recorded requests and the official client."""

import json

import pytest
from google import genai
from google.genai import errors, types

import mycomodel as myco
from mycomodel.testing import FakeProvider, HttpError, StreamError, Turn, WebSearch
from mycomodel.testing.fake.engine import Engine
from mycomodel.testing.fake.servers import SERVERS
from mycomodel.testing.script import Player
from tests.protocols.gemini.support import GEMINI, PNG, STAND_IN, call
from tests.support import ASK, WEATHER, corpus


def refusal(body, model="gemini-3.6-flash", host="gemini", method="streamGenerateContent", **kw):
    engine = Engine(Player(None), SERVERS[host], **kw)
    answer = engine.answer("", f"/v1beta/models/{model}:{method}", {}, json.dumps(body).encode())
    assert answer.status == (400 if engine.requests[0].refusal else 200)
    return engine.requests[0].refusal


@corpus.needed
@corpus.each("requests", folder="corpus-gemini")
def test_a_request_that_google_accepted_is_accepted(case):
    assert not refusal(case["body"], case["model"], case["provider"], check_signatures=False)


def user(*parts):
    return {"role": "user", "parts": list(parts)}


def model(*parts):
    return {"role": "model", "parts": list(parts)}


def result(name="weather", **fields):
    return {"functionResponse": {"name": name, "response": {}} | fields}


def config(**fields):
    return {"contents": [HI], "generationConfig": fields}


HI = user({"text": "Hi"})
CALL = model(call(signature=STAND_IN))
FUNCTIONS = {"functionDeclarations": [{"name": "weather"}]}
IMAGE = {"inlineData": {"mimeType": "image/png", "data": PNG}}
OLD, VERTEX = {"model": "gemini-2.5-pro"}, {"host": "vertex"}


@pytest.mark.parametrize(
    ("body", "where", "said"),
    [
        ({"contents": [HI], "stream": True}, {}, 'Unknown name "stream"'),
        ([user()], {}, "parts must not be empty"),
        ([user({})], {}, "one initialized data field"),
        ([user({"text": ""})], VERTEX, "text is empty"),
        ([HI, model({"thoughtSignature": STAND_IN}), HI], {}, "one initialized data field"),
        ([CALL, user(result())], {}, "must follow a user turn"),
        ([HI, model({"text": "So"})], {}, "ending with a model turn"),
        ([HI, CALL, HI], {}, "number of function response parts"),
        ([HI, CALL, user(result("other"))], {}, "name and id"),
        ([HI, CALL, user(result(id="1"))], {}, "name and id"),
        ([HI, CALL, user(result(), {"text": "Also"})], VERTEX, "nothing else"),
        ([HI, CALL, user(result(response={"a": [{"$ref": "#/b"}]}))], {}, "names no part"),
        ([HI, CALL, user(result(parts=[IMAGE]))], OLD, "takes no media"),
        ([HI, model(call()), user(result())], {}, "missing a thought_signature"),
        ([HI, model(call(signature="Zm9yZ2Vk")), user(result())], {}, "signature is not valid"),
        ([HI, model(call(id="1")), user(result(id="1"))], OLD | VERTEX, 'Unknown name "id"'),
        ([user({"fileData": {"fileUri": "gs://a/b"}})], {}, "Unsupported MIME type"),
        (config(thinkingConfig={"thinkingLevel": "LOW"}), OLD, "not supported"),
        (config(thinkingConfig={"thinkingLevel": "XHIGH"}), {}, "not supported"),
        (config(thinkingConfig={"thinkingBudget": 0}), OLD, "Budget 0"),
        (config(thinkingConfig={"thinkingBudget": 999}), {"model": "gemini-4-argon"}, "no think"),
        (config(stopSequences=list("abcdef")), {}, "at most 5"),
        (config(responseLogprobs=True), {}, "streaming mode"),
        (config(responseMimeType="application/json") | {"tools": [FUNCTIONS]}, OLD, "JSON output"),
        (config() | {"tools": [FUNCTIONS, {"googleSearch": {}}]}, {}, "includeServerSide"),
        (config() | {"tools": [{"functionDeclarations": [{"name": "3d"}]}]}, {}, "Invalid name"),
        (config() | {"toolConfig": {"functionCallingConfig": {"mode": "ANY"}}}, {}, "without"),
        (config() | {"continuationToken": "Zm9yZ2Vk"}, {}, "another request"),
        ({"contents": [HI], "tools": [FUNCTIONS]}, {"method": "countTokens"}, 'name "tools"'),
        ({"generateContentRequest": config()}, {"method": "countTokens"} | VERTEX, "Unknown name"),
    ],
)
def test_a_broken_rule_is_refused(body, where, said):
    assert said in refusal({"contents": body} if isinstance(body, list) else body, **where)


@pytest.fixture(scope="module")
def provider():
    with FakeProvider() as running:
        yield running


@pytest.fixture(params=["gemini", "vertex"])
def client(request, provider):
    options = types.HttpOptions(base_url=provider.url_for(request.param))
    with genai.Client(api_key="k", vertexai=request.param == "vertex", http_options=options) as c:
        yield c


@pytest.mark.parametrize("api_id", ["gemini-2.5-flash", "gemini-3.6-flash"])
def test_the_official_client_holds_a_conversation(provider, client, api_id):
    cited = myco.Text("Ça pleut.", [myco.Citation(url="https://a.example/", start_index=3)])
    calling = Turn(myco.Thinking("Hm so."), WebSearch(), myco.ToolUse("weather", {"city": "Oslo"}))
    provider.play([calling, Turn(cited, myco.Image(PNG))])
    thinking = {"thinking_config": {"include_thoughts": True}}
    chat = client.chats.create(model=api_id, config=thinking)

    chunks = list(chat.send_message_stream("Weather?"))
    parts = [part for chunk in chunks for part in chunk.parts or ()]
    assert "".join(part.text for part in parts if part.thought) == "Hm so."
    [made] = [part.function_call for part in parts if part.function_call]
    assert (made.name, made.args) == ("weather", {"city": "Oslo"})
    assert chunks[-1].usage_metadata.thoughts_token_count > 0

    answer = types.FunctionResponse(id=made.id, name=made.name, response={"output": "Rain"})
    [whole] = chat.send_message(types.Part(function_response=answer)).candidates
    assert "".join(part.text or "" for part in whole.content.parts) == "Ça pleut."
    assert whole.grounding_metadata.grounding_supports[0].segment.start_index == 4
    assert any(part.inline_data for part in whole.content.parts)
    first, second = provider.requests[-2:]
    assert first.issued
    assert all(signature in str(second.body) for signature in first.issued)
    assert client.models.count_tokens(model=api_id, contents="Hi").total_tokens > 0


def test_the_official_client_continues_a_paused_turn(provider, client):
    provider.play([Turn("One", stop=myco.TurnEndReason.PAUSED), " two"])
    chunks = client.models.generate_content_stream(model="gemini-4-argon", contents="Go")
    assert "".join(chunk.text or "" for chunk in chunks) == "One two"


@pytest.mark.parametrize("step", [HttpError(429, "Slow"), Turn("So", StreamError(429, "Slow"))])
def test_the_official_client_reads_errors(provider, client, step):
    provider.play([step])
    with pytest.raises(errors.ClientError, match=r"429 RESOURCE_EXHAUSTED.*Slow"):
        list(client.models.generate_content_stream(model="gemini-3.6-flash", contents="Go"))


@pytest.mark.parametrize("host", ["gemini", "vertex"])
async def test_a_model_talks_to_it(provider, host):
    cited = myco.Text("Ça pleut.", [myco.Citation(url="u", title="t", start_index=3, end_index=8)])
    provider.play([myco.ToolUse("weather", {"city": "Oslo"}), cited, "Yes it is"])
    model = provider.model(GEMINI, "gemini-2.5-flash", server=host, tools=[WEATHER])

    def generate(messages, **options):
        return myco.GenerateOutput.from_generation(model.generate(messages, **options))

    first = await generate(ASK)
    messages = [*ASK, first.message, myco.ToolResults([myco.ToolResult("Rain")])]
    assert (await generate(messages)).content == (cited,)
    assert provider.requests[-1].last_text == "Rain"
    longer, shorter = [await myco.count_tokens(model.config, each) for each in (messages, ASK)]
    assert longer > shorter
    logprobs = (await generate(ASK, logprobs=1)).logprobs
    assert [(t.token, len(t.alternatives)) for t in logprobs] == [
        (word, 1) for word in ("Yes", " it", " is")
    ]
