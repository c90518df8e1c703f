"""Whole calls over each route of each cloud, to FakeProvider and to a bare server."""

import pickle

import pytest
from google.oauth2.credentials import Credentials

import mycomodel as myco
from mycomodel.testing import HttpError, Turn
from tests.auth.support import static_session, verified_scope
from tests.providers.test_presets_on_fake import CALLS, FROM_ELSEWHERE, RESULTS, TOOL
from tests.support import ANTHROPIC, ASK, COMPLETIONS, RESPONSES
from tests.support.raw_http import post
from tests.support.server import document, error

PROJECT = {"project": "acme", "location": "us-east5"}
COUNTING = [
    ("bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", {}),
    ("bedrock", "us.anthropic.claude-opus-5-5", {"protocol": ANTHROPIC}),
    ("bedrock", "anthropic.claude-haiku-4-5", {"protocol": ANTHROPIC}),
    ("bedrock", "us.openai.gpt-5.6-sol", {"protocol": RESPONSES}),
    ("vertex", "gemini-3.8-flash", PROJECT),
    ("vertex", "gemini-2.5-flash", {}),
    ("vertex", "claude-opus-5-5", PROJECT),
    ("vertex", "claude-haiku-4-5@20251001", PROJECT),
    ("azure", "claude-opus-5-5", {}),
    ("azure", "prod", {"base_model": "claude-haiku-4-5"}),
]
ROUTES = [
    *COUNTING,
    ("bedrock", "us.openai.gpt-5.6-sol", {"protocol": COMPLETIONS}),
    ("bedrock", "openai.gpt-oss-120b", {"protocol": COMPLETIONS}),
]
IMAGE_URL = [myco.UserMessage([myco.Image("https://example.com/a.png")])]


def connect(fake, provider, api_id, **settings):
    settings.setdefault("auth_token", "k")
    return myco.connect(provider, api_id, base_url=fake.url_for(provider), **settings)


@pytest.mark.parametrize(("provider", "api_id", "settings"), ROUTES, ids=str)
async def test_a_tool_loop_at_each_effort(fake, provider, api_id, settings):
    for effort in (None, *myco.Effort):
        fake.play([Turn(myco.Thinking("Hm."), "Again.", *CALLS), "Done."])
        model = connect(fake, provider, api_id, effort=effort, tools=[TOOL], **settings)
        first = await model.generate(FROM_ELSEWHERE).output()
        second = await model.generate([*FROM_ELSEWHERE, first.message, RESULTS]).output()
        assert (first.tool_uses, second.text) == (CALLS, "Done.")
        asked, answered = fake.requests[-2:]
        assert asked.model == api_id
        assert all(seal in str(answered.body) for seal in asked.issued)


@pytest.mark.parametrize(("provider", "api_id", "settings"), ROUTES, ids=str)
def test_a_pickled_model_blocks(fake, provider, api_id, settings):
    model = connect(fake, provider, api_id, **settings)
    copy = pickle.loads(pickle.dumps(model))
    assert copy.config == model.config
    assert myco.blocking(copy).generate(ASK).output().text == "OK"


@pytest.mark.parametrize(("provider", "api_id", "settings"), COUNTING, ids=str)
async def test_counting(fake, provider, api_id, settings):
    config = connect(fake, provider, api_id, **settings).config
    assert (
        0 < await myco.count_tokens(config, ASK) < await myco.count_tokens(config, FROM_ELSEWHERE)
    )


async def test_google_credentials_are_pickled_with_the_model(fake):
    auth = myco.GoogleAuth(Credentials("token"))
    model = connect(fake, "vertex", "claude-opus-5-5", auth=auth, auth_token="", **PROJECT)
    await pickle.loads(pickle.dumps(model)).generate(ASK).output()
    assert fake.requests[0].headers["authorization"] == "Bearer token"


def test_the_region_to_sign_for_is_pickled_with_the_model(fake):
    model = connect(fake, "bedrock", "m", region="ap-south-1", auth=myco.AwsAuth(), auth_token="")
    auth = pickle.loads(pickle.dumps(model)).config.backend_config.auth
    assert auth == myco.AwsAuth().with_region("ap-south-1")


@pytest.mark.parametrize("protocol", ["bedrock-converse", ANTHROPIC, RESPONSES, COMPLETIONS])
async def test_each_route_of_bedrock_is_signed_for_the_region(server, protocol):
    server.answer(error(400))
    arn = "arn:aws:bedrock:ap-south-1:1:application-inference-profile/x"
    settings = {"region": "ap-south-1", "base_url": server.root, "protocol": protocol}
    model = myco.connect("bedrock", arn, auth=myco.AwsAuth(static_session()), **settings)
    with pytest.raises(myco.GenerateError, match="HTTP 400"):
        await model.generate(ASK).output()
    assert verified_scope(server.requests[0]) == ("ap-south-1", "bedrock")


async def test_a_calls_own_authorization_cannot_replace_auth(fake):
    model = connect(fake, "bedrock", "m", auth=myco.AwsAuth(static_session()), auth_token="")
    with pytest.raises(myco.AuthenticationError, match="Authorization header"):
        await model.generate(ASK, headers={"Authorization": "Bearer x"}).output()
    assert not fake.requests


@pytest.mark.parametrize(
    ("provider", "settings"), [("vertex", PROJECT), ("bedrock", {"protocol": ANTHROPIC})]
)
async def test_claude_is_sent_no_image_by_url(fake, provider, settings):
    model = connect(fake, provider, "claude-opus-5-5", **settings)
    with pytest.raises(myco.GenerateError, match="takes no image given by URL"):
        await model.generate(IMAGE_URL).output()
    assert not fake.requests
    dialect = myco.Dialect(fetches_images=True)
    insisting = connect(fake, provider, "claude-opus-5-5", dialect=dialect, **settings)
    with pytest.raises(myco.GenerateError, match="URL sources"):
        await insisting.generate(IMAGE_URL).output()


def google(code, message, status):
    return {"error": {"code": code, "message": message, "status": status}}


QUOTA = google(429, "Quota exceeded for aiplatform.googleapis.com/requests", "RESOURCE_EXHAUSTED")
TOO_LONG = {"type": "error", "error": {"type": "invalid_request_error"}}
TOO_LONG["error"]["message"] = "Prompt is too long"


@pytest.mark.parametrize(
    ("status", "body", "kind", "retryable"),
    [
        (429, QUOTA, myco.RateLimitError, True),
        (429, [QUOTA], myco.RateLimitError, True),
        (401, [google(401, "Bad token", "UNAUTHENTICATED")], myco.AuthenticationError, False),
        (413, TOO_LONG, myco.RequestTooLargeError, False),
    ],
)
async def test_claude_on_vertex_fails_in_either_shape(server, status, body, kind, retryable):
    server.answer(document(body, status))
    model = myco.connect("vertex", "claude-x", auth_token="k", base_url=server.root, **PROJECT)
    with pytest.raises(kind, match=r"Quota exceeded|Bad token|too long") as caught:
        await model.generate(ASK).output()
    assert caught.value.retryable is retryable


async def test_the_fakes_own_model_takes_the_vertex_route(fake):
    fake.play([HttpError(529), "Back."])
    model = fake.model(ANTHROPIC, "claude-opus-4-7", server="vertex")
    policy = myco.RetryPolicy(initial_backoff=0)
    assert (await myco.with_retry(model, policy).generate(ASK).output()).text == "Back."
    assert fake.requests[-1].path == "/vertex/models/claude-opus-4-7:streamRawPredict"


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({}, 200, ""),
        ({"model": "claude-opus-4-7"}, 400, "Extra inputs"),
        ({"anthropic_version": None}, 400, "anthropic_version"),
        ({"anthropic_version": "2023-06-01"}, 400, "anthropic_version"),
        ({"anthropic_version": "2026-10-21", "top_k": 1}, 400, "top_k"),
    ],
)
def test_the_fake_checks_the_vertex_envelope(fake, change, status, words):
    body = {"anthropic_version": "vertex-2023-10-16", "max_tokens": 9}
    body["messages"] = [{"role": "user", "content": "Hi"}]
    url = f"{fake.url_for('vertex')}/models/claude-haiku-4-5@20251001:rawPredict"
    assert post(url, body | change)[0] == status
    assert words in (fake.requests[0].refusal or "")


async def test_the_fake_gives_older_claude_on_bedrock_only_the_older_version(fake):
    dialect = myco.Dialect(anthropic_version="2026-10-21")
    model = connect(fake, "bedrock", "claude-haiku-4-5", protocol=ANTHROPIC, dialect=dialect)
    with pytest.raises(myco.GenerateError, match="anthropic-version"):
        await model.generate(ASK).output()
