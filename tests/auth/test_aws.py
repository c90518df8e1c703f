"""What `AwsAuth` sends, and what it never shows."""

import copy
import logging
import pickle
import threading
import time
from datetime import UTC, datetime
from urllib.parse import quote, urlsplit

import boto3
import botocore.session
import pytest
from botocore.credentials import CredentialResolver, Credentials
from botocore.exceptions import ClientError, CredentialRetrievalError, EndpointConnectionError

import mycomodel as myco
from mycomodel.auth.aws import AwsAuth
from tests.auth.support import (
    ACCESS_KEY,
    SECRET_KEY,
    TOKEN,
    Issuer,
    everything_about,
    static_session,
    verified_scope,
)
from tests.support import ASK
from tests.support.client import HELLO, ask, model_at, result_of
from tests.support.server import Request, document, error, response

ARN = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/a1b2"


async def signed(auth, url):
    """The request that would go to this URL. Nothing is sent."""
    headers = (await auth.signer()).sign(url, {}, b"{}")
    return Request(f"POST {urlsplit(url).path} HTTP/1.1", headers, b"{}")


async def test_the_server_can_verify_the_bytes_that_it_got(server, speaker):
    output = await ask(
        server, response(speaker.says("Hi")), speaker, auth=AwsAuth(static_session())
    )
    [request] = server.requests
    assert output.text == "Hi"
    assert verified_scope(request) == ("eu-west-3", "bedrock")
    assert request.headers["x-amz-security-token"] == TOKEN
    assert "x-api-key" not in request.headers
    sent_at = datetime.fromisoformat(request.headers["x-amz-date"])
    assert abs(datetime.now(UTC) - sent_at).total_seconds() < 300
    assert verified_scope(request._replace(body=request.body + b" ")) is None


@pytest.mark.parametrize(
    "tail", [f"/model/{quote(ARN, safe='')}", "/model/nova-v1:0", "/caf%C3%A9", "?b=x:y/z&a=&a=%7E"]
)
async def test_the_url_is_sent_as_it_was_signed(server, tail):
    await ask(server, HELLO, base_url=server.url + tail, auth=AwsAuth(static_session()))
    [request] = server.requests
    assert tail in request.line
    assert verified_scope(request)


async def test_the_vector_post_vanilla_query_of_the_aws_signing_test_suite(monkeypatch):
    session = boto3.Session("AKIDEXAMPLE", "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY")
    signer = await AwsAuth(session).with_region("us-east-1", "service").signer()
    monkeypatch.setattr(time, "gmtime", lambda: (2015, 8, 30, 12, 36, 0, 6, 242, 0))
    assert signer.sign("https://example.amazonaws.com/?Param1=value1", {}, b"")[
        "authorization"
    ] == (
        "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20150830/us-east-1/service/aws4_request,"
        " SignedHeaders=host;x-amz-date,"
        " Signature=28038455d6de14eafc1f9222cf5aa6f1a96197d7deb8263271d420d138af7f11"
    )


async def test_own_headers_and_a_large_body_are_signed(server):
    server.answer(HELLO)
    headers = {"X-Amzn-Bedrock-Trace": "a   b", "Host": "gateway.invalid", "x-other": "1"}
    model = model_at(server, headers=headers, auth=AwsAuth(static_session(token=None)))
    await result_of(model, [myco.UserMessage("é" * 2**20)])
    [request] = server.requests
    assert verified_scope(request)
    assert "=content-type;host;x-amz-date;x-amzn-bedrock-trace," in request.headers["authorization"]


async def test_each_attempt_is_signed_with_the_keys_of_its_time(server):
    issuer = Issuer()
    server.answer([lambda _: issuer.expire(), error(500)], HELLO)
    await result_of(myco.with_retry(model_at(server, auth=AwsAuth(issuer)), myco.RetryPolicy(2, 0)))
    assert [r.headers["x-amz-security-token"][-1] for r in server.requests] == ["1", "2"]
    assert all(map(verified_scope, server.requests))


@pytest.mark.parametrize(
    ("host", "region", "service"),
    [
        ("bedrock-runtime.us-east-1.amazonaws.com", "us-east-1", "bedrock"),
        ("BEDROCK-RUNTIME.us-east-1.amazonaws.com:443", "us-east-1", "bedrock"),
        ("bedrock-runtime-fips.us-gov-west-1.amazonaws.com", "us-gov-west-1", "bedrock"),
        ("bedrock-runtime.eusc-de-east-1.amazonaws.eu", "eusc-de-east-1", "bedrock"),
        ("vpce-1-a.bedrock-runtime.ap-south-1.vpce.amazonaws.com", "ap-south-1", "bedrock"),
        ("bedrock-mantle.us-west-2.api.aws", "us-west-2", "bedrock-mantle"),
        ("bedrock-runtime.gateway.invalid", "eu-west-3", "bedrock"),
    ],
)
async def test_a_bedrock_host_names_the_scope(host, region, service):
    request = await signed(AwsAuth(static_session()), f"https://{host}/v1")
    assert verified_scope(request) == (region, service)
    assert request.headers["host"] == host.lower().removesuffix(":443")


async def test_a_copy_for_a_region_shares_the_credentials():
    auth = AwsAuth(issuer := Issuer())
    mantle = auth.with_region("ca-central-1", "bedrock-mantle")
    scopes = [verified_scope(await signed(each, "http://127.0.0.1/")) for each in (mantle, auth)]
    assert scopes == [("ca-central-1", "bedrock-mantle"), ("us-east-1", "bedrock")]
    assert issuer.refreshes == 1
    request = await signed(mantle, "https://bedrock-runtime.us-west-2.amazonaws.com/")
    assert verified_scope(request) == ("us-west-2", "bedrock")


async def test_a_boto3_session_with_line_ends_left_on_its_keys(server):
    session = boto3.Session(f"{ACCESS_KEY}\r\n", f"{SECRET_KEY}\n", f"{TOKEN}\n", "sa-east-1")
    await ask(server, HELLO, auth=AwsAuth(session))
    assert verified_scope(server.requests[0]) == ("sa-east-1", "bedrock")


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"region": None}, "no region"), ({"token": f"{TOKEN}\r\nx: y"}, "control character")],
)
async def test_what_cannot_be_signed_is_not_sent(server, settings, words):
    failure = await ask(server, HELLO, auth=AwsAuth(static_session(**settings)))
    assert isinstance(failure, myco.AuthenticationError)
    assert words in str(failure)
    assert "zq7Kx" not in everything_about(failure)
    assert not server.connections


def test_bad_arguments():
    with pytest.raises(TypeError, match="boto3 or botocore Session, not str"):
        AwsAuth("us-east-1")
    with pytest.raises(ValueError, match="region must be"):
        AwsAuth().with_region("us-east-1\r\nx: y")


async def test_the_chain_is_asked_off_the_loop_until_it_has_credentials(server, monkeypatch):
    threads, answers = [], [None, Credentials(ACCESS_KEY, SECRET_KEY, TOKEN)]

    def load_credentials(_):
        threads.append(threading.current_thread())
        return answers.pop(0)

    monkeypatch.setattr(CredentialResolver, "load_credentials", load_credentials)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-north-1")
    server.answer(HELLO)
    model = model_at(server, auth=AwsAuth())
    assert not threads
    assert "found no credentials" in str(await result_of(model))
    assert [(await result_of(model)).text for _ in range(2)] == ["Hello"] * 2
    assert verified_scope(server.requests[0]) == ("eu-north-1", "bedrock")
    assert len(threads) == 2
    assert threading.current_thread() not in threads


async def test_the_chain_pickles_without_its_secrets(server, monkeypatch):
    monkeypatch.setattr(botocore.session, "get_session", static_session)
    server.answer(HELLO)
    model = model_at(server, auth=AwsAuth().with_region("us-west-1"))
    await result_of(model)
    pickled = pickle.dumps(model)
    assert b"zq7Kx" not in pickled
    assert pickle.loads(pickled).config == model.config
    await result_of(pickle.loads(pickled))
    assert verified_scope(server.requests[1]) == ("us-west-1", "bedrock")


def test_a_session_can_be_copied_but_not_pickled():
    auth = AwsAuth(static_session())
    assert copy.deepcopy(auth) == auth != AwsAuth()
    with pytest.raises(TypeError, match=r"use AwsAuth\(\) without one"):
        pickle.dumps(auth)


async def test_a_signature_error_that_echoes_the_token(server, caplog):
    def mismatch(connection):
        lines = "\n".join(f"{name}:{value}" for name, value in connection.request.headers.items())
        return document({"message": f"The Canonical String should have been\n'{lines}'"}, 403)

    caplog.set_level(logging.DEBUG)
    server.answer(mismatch)
    model = model_at(server, auth=(auth := AwsAuth(static_session())))
    with pytest.raises(myco.AuthenticationError, match=r"x-amz-security-token:\*\*\*") as caught:
        await model.generate(ASK).output()
    signer = await auth.signer()
    shown = repr([model.config, auth, vars(auth), signer, vars(signer)])
    assert "zq7Kx" not in everything_about(caught.value) + shown + caplog.text


def sts_error(status, code, message="No"):
    said = {"Error": {"Code": code, "Message": message}}
    return ClientError(said | {"ResponseMetadata": {"HTTPStatusCode": status}}, "AssumeRole")


def wrapped(cause):
    error = CredentialRetrievalError(provider="container-role", error_msg=str(cause))
    error.__context__ = cause
    return error


@pytest.mark.parametrize(
    ("cause", "retryable"),
    [
        (sts_error(403, "SignatureDoesNotMatch", f"x-amz-security-token:other{TOKEN[5:]}"), False),
        (sts_error(400, "Throttling"), True),
        (sts_error(503, "ServiceUnavailable"), True),
        (EndpointConnectionError(endpoint_url="http://127.0.0.1:9"), True),
        (wrapped(EndpointConnectionError(endpoint_url="http://127.0.0.1:9")), True),
        (ValueError(f"cannot use {SECRET_KEY}"), False),
    ],
)
async def test_a_failed_refresh_is_explained_without_secrets(cause, retryable):
    auth = AwsAuth(issuer := Issuer())
    await auth.signer()
    issuer.expire()
    issuer.failure = cause
    with pytest.raises(myco.AuthenticationError, match=type(cause).__name__) as caught:
        await auth.signer()
    assert caught.value.retryable == retryable
    assert "zq7Kx" not in everything_about(caught.value)
