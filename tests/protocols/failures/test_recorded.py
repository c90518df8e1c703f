"""The errors that Gemini, Vertex and Bedrock were recorded giving."""

import json

import mycomodel as myco
from mycomodel.protocols.failures import classify
from tests.support import corpus

pytestmark = corpus.needed


def checked(case):
    status, body = case["status"], case["body"]
    error = classify.from_status(status, case["headers"], body.encode())
    if "input token count" in body or "Input Tokens Exceeded" in body:
        kind = myco.RequestTooLargeError
    elif status == 403 or "API_KEY_INVALID" in body:
        kind = myco.AuthenticationError
    else:
        kind = myco.RateLimitError if status == 429 else myco.ExecutionError
    assert (type(error), error.retryable, error.body) == (kind, status == 429, json.loads(body))
    assert "base_url" not in str(error)
    return error


@corpus.each("errors", folder="corpus-gemini")
def test_gemini(case):
    error = checked(case)
    assert error.code.isupper()
    assert error.retry_after == (48 if case["status"] == 429 else None)


@corpus.each("errors", folder="corpus-bedrock")
def test_bedrock(case):
    name = case["headers"].get("x-amzn-errortype", "").partition(":")[0]
    assert checked(case).code == (name or None)
