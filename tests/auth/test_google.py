"""`GoogleAuth` against a loopback token endpoint."""

import asyncio
import pickle
import threading
from datetime import UTC, datetime
from urllib.parse import parse_qs

import google.auth
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import api_key, crypt, jwt
from google.auth.exceptions import DefaultCredentialsError
from google.oauth2 import credentials, service_account

import mycomodel as myco
from mycomodel.auth.google import GoogleAuth
from tests.auth.support import everything_about
from tests.support import ASK
from tests.support.client import HELLO, ask, model_at, result_of
from tests.support.server import close, document, error

SCOPE = "https://www.googleapis.com/auth/cloud-platform"


def issued(token="ya29.zq7Kx-one"):
    return document({"access_token": token, "expires_in": 3600})


def user_of(endpoint, **settings):
    secrets = {"refresh_token": "1//zq7Kx-refresh", "client_secret": "zq7Kx-client"}
    return credentials.Credentials(
        None, token_uri=endpoint.url, client_id="id", **secrets, **settings
    )


async def test_a_hundred_calls_cause_one_refresh_for_each_expiry(server, other):
    other.answer(issued("one"), issued("two"))
    server.answer(HELLO)
    user = user_of(other, quota_project_id="billed")
    model = model_at(server, auth=GoogleAuth(user))
    for _ in range(2):
        # The endpoint is served by this loop, so a refresh that blocked it would never end.
        await asyncio.gather(*(result_of(model) for _ in range(100)))
        user.expiry = datetime(2020, 1, 1)
    sent = [request.headers["authorization"] for request in server.requests]
    assert sent == ["Bearer one"] * 100 + ["Bearer two"] * 100
    assert {request.headers["x-goog-user-project"] for request in server.requests} == {"billed"}
    assert len(other.requests) == 2


async def test_a_fresh_token_needs_no_thread_whoever_refreshed_it(other, monkeypatch):
    other.answer(issued())
    auth = GoogleAuth(user := user_of(other))
    await auth.signer()
    user.token = "newer"
    monkeypatch.delattr(threading.Thread, "start")
    assert (await auth.signer()).sign("", {}, b"") == {"authorization": "Bearer newer"}


async def test_a_service_account_gets_the_scope_and_its_assertion_is_not_shown(server, other):
    def echo(connection):
        [assertion] = parse_qs(connection.request.body.decode())["assertion"]
        return document({"error": "invalid_grant", "error_description": assertion}, 400)

    other.answer(echo, issued("one"))
    signer = crypt.RSASigner(rsa.generate_private_key(65537, 2048))
    auth = GoogleAuth(service_account.Credentials(signer, "robot@example.invalid", other.url))
    failure = await ask(server, HELLO, auth=auth)
    assert "invalid_grant" in str(failure)
    assert "eyJ" not in everything_about(failure)
    await ask(server, HELLO, auth=auth)
    [assertion] = parse_qs(other.requests[1].body.decode())["assertion"]
    assert jwt.decode(assertion, verify=False)["scope"] == SCOPE
    assert server.requests[0].headers["authorization"] == "Bearer one"


async def test_an_api_key_goes_in_its_own_header(server):
    failure = await ask(
        server, error(403, "Bad zq7Kx-key"), auth=GoogleAuth(api_key.Credentials("zq7Kx-key"))
    )
    assert server.requests[0].headers["x-goog-api-key"] == "zq7Kx-key"
    assert "zq7Kx" not in everything_about(failure)


@pytest.mark.parametrize(
    ("answer", "words", "retryable"),
    [
        (document({"error": "invalid_grant: 1//zq7Kx-refresh zq7Kx-client"}, 400), "grant", False),
        (document({"id_token": "zq7Kx" * 5}), "No access token", False),
        (issued("zq7Kx\r\nx: y"), "control character", False),
        (close, "TransportError", True),
    ],
)
async def test_a_failed_refresh_is_explained_without_secrets(
    server, other, answer, words, retryable
):
    other.answer(answer)
    with pytest.raises(myco.AuthenticationError, match=words) as caught:
        await model_at(server, auth=GoogleAuth(user_of(other))).generate(ASK).output()
    assert caught.value.retryable == retryable
    assert "zq7Kx" not in everything_about(caught.value)
    assert not server.connections


async def test_a_server_that_echoes_the_token(server, other):
    other.answer(issued())
    auth = GoogleAuth(user_of(other))
    failure = await ask(server, error(401, "Wrong: ya29.zq7Kx-one"), auth=auth)
    assert "Wrong: ***" in str(failure)
    assert "zq7Kx" not in everything_about(failure) + repr([auth, vars(auth), await auth.signer()])


async def test_the_chain_is_asked_off_the_loop_and_pickles_without_secrets(
    server, other, monkeypatch
):
    threads = []

    def default(scopes):
        threads.append(threading.current_thread())
        if len(threads) == 1:
            raise DefaultCredentialsError("none were found")
        return user_of(other, scopes=scopes), "project"

    monkeypatch.setattr(google.auth, "default", default)
    other.answer(document({"error": "invalid_grant"}, 400), issued())
    server.answer(HELLO)
    model = model_at(server, auth=GoogleAuth())
    assert not threads
    assert "none were found" in str(await result_of(model))
    assert "invalid_grant" in str(await result_of(model))
    assert [(await result_of(model)).text for _ in range(2)] == ["Hello"] * 2
    assert len(threads) == 3
    assert threading.current_thread() not in threads
    assert parse_qs(other.requests[0].body.decode())["scope"] == [SCOPE]

    pickled = pickle.dumps(model)
    assert b"zq7Kx" not in pickled
    assert pickle.loads(pickled).config == model.config
    assert (await result_of(pickle.loads(pickled))).text == "Hello"
    assert len(threads) == 4


async def test_given_credentials_are_pickled_along(server, other):
    other.answer(issued("one"))
    await ask(server, HELLO, auth=pickle.loads(pickle.dumps(GoogleAuth(user_of(other)))))
    assert server.requests[0].headers["authorization"] == "Bearer one"


async def test_bad_credentials(server):
    with pytest.raises(TypeError, match="not str"):
        GoogleAuth("key.json")
    with_zone = credentials.Credentials("token", expiry=datetime.now(UTC))
    failure = await ask(server, HELLO, auth=GoogleAuth(with_zone))
    assert isinstance(failure, myco.AuthenticationError)
    assert "offset-naive" in str(failure)
