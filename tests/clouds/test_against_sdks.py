"""The URL, headers and envelope are those that the vendors' SDKs send to the same server."""

import asyncio

import anthropic
import openai
import pytest
from google import genai
from google.oauth2.credentials import Credentials
from openai.providers import bedrock, vertex

import mycomodel as myco
from tests.auth.support import ACCESS_KEY, SECRET_KEY, TOKEN, static_session, verified_scope
from tests.support import ASK, COMPLETIONS, RESPONSES
from tests.support.server import error

ENTRA = "eyJhbGciOiJub25lIn0.e30.made-up"
HI = [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]
PLAIN = {"cache": "off", "max_output_tokens": 50}
MEANINGFUL = ("authorization", "content-type", "host", "x-goog-user-project")

counting_or_not = pytest.mark.parametrize("counts", [False, True], ids=["generate", "count"])


async def both(server, sdk_call, model, counts=False):
    """Their request and ours. The server refuses each, since only the request matters."""
    server.answer(error(400))
    with pytest.raises((anthropic.BadRequestError, openai.BadRequestError, genai.errors.APIError)):
        await sdk_call
    with pytest.raises(myco.GenerateError, match="HTTP 400"):
        await (myco.count_tokens(model.config, ASK) if counts else model.generate(ASK).output())
    return server.requests


def headers_of(request):
    return {
        name: value
        for name, value in request.headers.items()
        if name in MEANINGFUL or name.startswith("anthropic-") or name.endswith("api-key")
    }


def assert_alike(theirs, ours):
    assert ours.line == theirs.line
    assert headers_of(ours) == headers_of(theirs)
    assert ours.json.get("model") == theirs.json.get("model")


def ask_claude(client, model, counts):
    if counts:
        return client.messages.count_tokens(model=model, messages=HI)
    return client.messages.create(model=model, messages=HI, max_tokens=50, stream=True)


def ask_gpt(client, model, protocol, counts=False):
    if counts:
        return client.responses.input_tokens.count(model=model, input="Hi")
    if protocol is RESPONSES:
        return client.responses.create(model=model, input="Hi", stream=True)
    return client.chat.completions.create(model=model, messages=HI, stream=True)


@counting_or_not
@pytest.mark.parametrize("api_id", ["claude-opus-4-7", "claude-opus-4-8@20260501"])
async def test_claude_on_vertex(server, api_id, counts):
    place = {"project": "example.com:acme", "location": "us-east5", "base_url": server.root}
    model = myco.connect("vertex", api_id, auth_token="token", **place, **PLAIN)
    async with anthropic.AsyncAnthropicVertex(
        project_id="example.com:acme", region="us-east5", access_token="token", base_url=server.url
    ) as client:
        theirs, ours = await both(server, ask_claude(client, api_id, counts), model, counts)
    assert_alike(theirs, ours)
    assert ours.json == theirs.json


@pytest.mark.parametrize("location", ["global", "us", "eu", "europe-west1"])
def test_the_hosts_of_vertex(location):
    place = {"project": "p", "location": location}
    with anthropic.AnthropicVertex(project_id="p", region=location, access_token="t") as client:
        model = myco.connect("vertex", "claude-opus-4-7", auth_token="t", **place)
        assert model.config.backend_config.base_url.startswith(f"{client.base_url}projects/")
    with genai.Client(vertexai=True, credentials=Credentials("t"), **place) as client:
        options = client._api_client._http_options
        root = f"{options.base_url.rstrip('/')}/{options.api_version}/projects/"
        model = myco.connect("vertex", "gemini-3.8-flash", auth_token="t", **place)
        assert model.config.backend_config.base_url.startswith(root)


@counting_or_not
@pytest.mark.parametrize("login", ["credentials", "token", "express"])
async def test_gemini_on_vertex(server, login, counts):
    place = {"project": "acme", "location": "europe-west4"}
    credentials = Credentials("token", quota_project_id="payer" if login == "credentials" else None)
    for_them, for_us = {
        "credentials": ({"credentials": credentials}, {"auth": myco.GoogleAuth(credentials)}),
        "token": ({"credentials": credentials}, {"auth_token": "token"}),
        "express": ({"api_key": "key"}, {"auth_token": "key"}),
    }[login]
    place = {} if login == "express" else place
    api_id, options = "gemini-3.8-flash", {"base_url": server.root}
    model = myco.connect("vertex", api_id, **options, **place, **for_us)

    def ask():
        with genai.Client(vertexai=True, http_options=options, **place, **for_them) as client:
            if counts:
                client.models.count_tokens(model=api_id, contents="Hi")
            next(client.models.generate_content_stream(model=api_id, contents="Hi"))

    theirs, ours = await both(server, asyncio.to_thread(ask), model, counts)
    assert_alike(theirs, ours)
    assert ours.json["contents"] == theirs.json["contents"]


async def test_the_url_of_responses_on_vertex():
    place = {"project": "acme", "location": "us-east5"}
    settings = {"protocol": RESPONSES, "auth_token": "token", **place}
    url = myco.connect("vertex", "gpt-5.6", **settings).config.backend_config.base_url
    provider = vertex(token_provider=lambda: "token", **place)
    async with openai.AsyncOpenAI(provider=provider) as client:
        assert url == str(client.base_url).rstrip("/")


@counting_or_not
@pytest.mark.parametrize("login", ["key", "entra"])
async def test_claude_on_foundry(server, login, counts):
    url, api_id = f"{server.root}/anthropic", "claude-opus-4-7"
    token = "key" if login == "key" else lambda: ENTRA
    theirs = {"api_key" if login == "key" else "azure_ad_token_provider": token}
    model = myco.connect("azure", api_id, base_url=url, auth_token=token, **PLAIN)
    async with anthropic.AsyncAnthropicFoundry(base_url=url, **theirs) as client:
        theirs, ours = await both(server, ask_claude(client, api_id, counts), model, counts)
    assert_alike(theirs, ours)
    assert ours.json == theirs.json


@pytest.mark.parametrize(
    ("protocol", "counts"), [(COMPLETIONS, False), (RESPONSES, False), (RESPONSES, True)]
)
@pytest.mark.parametrize("deployment", [None, "prod"])
@pytest.mark.parametrize("login", [{"api_key": "key"}, {"azure_ad_token": ENTRA}], ids=str)
async def test_the_older_urls_of_azure(server, login, deployment, protocol, counts):
    path = f"/openai/deployments/{deployment}" if deployment else "/openai"
    url, (token,) = f"{server.root}{path}?api-version=2025-04-01-preview", login.values()
    model = myco.connect("azure", "prod", base_url=url, auth_token=token, protocol=protocol)
    async with openai.AsyncAzureOpenAI(
        azure_endpoint=server.root,
        azure_deployment=deployment,
        api_version="2025-04-01-preview",
        **login,
    ) as client:
        assert_alike(*await both(server, ask_gpt(client, "prod", protocol, counts), model, counts))


@counting_or_not
async def test_messages_on_bedrock_with_a_key(server, counts):
    api_id = "anthropic.claude-opus-4-7"
    settings = {"protocol": "anthropic-messages", "base_url": server.root, **PLAIN}
    model = myco.connect("bedrock", api_id, auth_token="key", **settings)
    url = f"{server.root}/anthropic"
    async with anthropic.AsyncAnthropicBedrockMantle(base_url=url, api_key="key") as client:
        theirs, ours = await both(server, ask_claude(client, api_id, counts), model, counts)
    assert_alike(theirs, ours)
    assert ours.json == theirs.json


async def test_messages_on_bedrock_with_a_signature(server):
    api_id = "anthropic.claude-opus-4-7"
    auth = myco.AwsAuth(static_session()).with_region("eu-west-1", "bedrock-mantle")
    settings = {"protocol": "anthropic-messages", "base_url": server.root, **PLAIN}
    model = myco.connect("bedrock", api_id, region="us-east-2", auth=auth, **settings)
    async with anthropic.AsyncAnthropicBedrockMantle(
        base_url=f"{server.root}/anthropic",
        aws_region="us-east-2",
        aws_access_key=ACCESS_KEY,
        aws_secret_key=SECRET_KEY,
        aws_session_token=TOKEN,
    ) as client:
        theirs, ours = await both(server, ask_claude(client, api_id, False), model)
    assert verified_scope(ours) == verified_scope(theirs) == ("us-east-2", "bedrock-mantle")
    assert ours.headers["x-amz-security-token"] == theirs.headers["x-amz-security-token"]
    theirs.headers["authorization"] = ours.headers["authorization"]  # Each signs its own bytes.
    assert_alike(theirs, ours)
    assert ours.json == theirs.json


@pytest.mark.parametrize("protocol", [RESPONSES, COMPLETIONS])
async def test_openai_on_bedrock(server, protocol):
    api_id = "us.openai.gpt-5.6-sol"
    model = myco.connect(
        "bedrock", api_id, protocol=protocol, base_url=server.root, auth_token="key"
    )
    provider = bedrock(base_url=f"{server.root}/openai/v1", api_key="key")
    async with openai.AsyncOpenAI(provider=provider) as client:
        assert_alike(*await both(server, ask_gpt(client, api_id, protocol), model))


@pytest.mark.parametrize(
    "region",
    [
        *("us-east-1", "us-gov-west-1", "cn-north-1", "eusc-de-east-1"),
        *("us-iso-east-1", "us-isob-east-1", "us-isof-south-1", "eu-isoe-west-1"),
    ],
)
async def test_the_hosts_of_bedrock(region):
    model = myco.connect("bedrock", "gpt-5.6", region=region, protocol=RESPONSES, auth_token="k")
    provider = bedrock(endpoint="runtime", region=region, api_key="k")
    async with openai.AsyncOpenAI(provider=provider) as client:
        assert model.config.backend_config.base_url == str(client.base_url).rstrip("/")
