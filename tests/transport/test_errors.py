"""The class and the advice that each error gets, as an HTTP status and inside a stream."""

import json
import pickle
import re
import time
from email.utils import formatdate
from unittest.mock import Mock

import aiohttp
import pytest
from aioresponses import aioresponses

import mycomodel as myco
from tests.support import config, sse
from tests.support.client import ask, result_of
from tests.support.replies import CHAT, CLAUDE, OPENAI, SPEAKERS
from tests.support.server import chunk, close, head

Other, TooLarge, Quota = myco.ExecutionError, myco.RequestTooLargeError, myco.QuotaError
Auth, Rate, Replay = myco.AuthenticationError, myco.RateLimitError, myco.ReplayRefusedError
RECOVERY = {TooLarge: myco.Recovery.OMIT_LAST_MESSAGE, Replay: myco.Recovery.DROP_REPLAY}


class MockResponse(aiohttp.ClientResponse):
    """Adds the argument that aioresponses does not know of."""

    def __init__(self, *args, **keywords):
        super().__init__(*args, **{"stream_writer": Mock(output_size=0)} | keywords)


@pytest.fixture
def answered():
    """The error for one mocked response."""

    async def answered(status, body, headers=None, speaker=CHAT):
        body = body if isinstance(body, bytes) else json.dumps(body)
        mocked.post(
            re.compile(".*"), status=status, body=body, headers=headers, response_class=MockResponse
        )
        return await result_of(myco.new(config(speaker.protocol)))

    with aioresponses() as mocked:
        yield answered


def said(message="no luck", **fields):
    return {"message": message, **fields}


OVERFLOWS = [
    "prompt is too long: 210000 tokens > 200000 maximum",
    "Input is too long for requested model",
    "Your input exceeds the context window of this model",
    "Input tokens exceed the configured limit of 272000 tokens",
    "This model's maximum context length is 8192 tokens",
    "the model's context length is only 4096 tokens",
    "the request exceeds the available context size",
    "prompt too long; exceeded max context length",
    "Prompt exceeds max length",
    "tokens in request more than max tokens allowed",
    "the initial prompt is greater than the context length",
    "Trying to keep the first 9000 tokens when context the overflows",
    "Please reduce the length of the messages or completion",
    "This model's maximum prompt length is 131072",
    "The input token count (1200000) exceeds the maximum number of tokens allowed",
    "Prompt contains 40000 tokens, too large for model with 32768 maximum",
    "Your request exceeded model token limit: 262144",
    "The total length of all messages is too long",
    "The input (9000 tokens) is longer than the model's context length",
    "invalid params, context window exceeds limit",
    "Range of input length should be [1, 30720]",
    "messages.0.content.1: image exceeds 5 MB maximum",
    "Too many images in the request",
]
TOO_LARGE_CODES = """context_length_exceeded exceed_context_size_error too_many_prompt_tokens 1261
    image_dimensions_too_large document_text_limit_exceeded request_json_values_limit_exceeded
    image_too_large image_file_too_large""".split()  # noqa: SIM905
QUOTA_CODES = """insufficient_quota billing_not_active credit_balance_exhausted 1113
    project_spend_limit_exceeded usage_limit_exceeded exceeded_current_quota_error""".split()  # noqa: SIM905
REPLAYS = [
    "messages.1.content.0: Invalid `signature` in `thinking` block",
    "This block is bound to a different conversation",
    "`thinking` blocks in the latest assistant message cannot be modified",
    "Item 'rs_1' of type 'reasoning' was provided without its required following item",
]
PER_MINUTE = "Request too large for m on tokens per min (TPM): Limit 30000, Requested 45000"
WAIT = "Rate limit reached for m on tokens per min (TPM): Limit 30000, Used 29000, Requested 2000"

# The status, the error object, the class, and whether it is retryable.
ERRORS = [
    (400, said(type="invalid_request_error"), Other, False),
    (401, said(type="authentication_error"), Auth, False),
    (402, said(type="billing_error"), Quota, False),
    (403, said(type="permission_error"), Auth, False),
    (404, said(type="not_found_error"), Other, False),
    (413, said(type="request_too_large"), TooLarge, False),
    (429, said(type="rate_limit_error"), Rate, True),
    (429, said(code="rate_limit_exceeded"), Rate, True),
    (429, said(code="too_many_requests"), Rate, True),
    (500, said(type="api_error"), Other, True),
    (500, said(code="server_error"), Other, True),
    (503, said(code="server_is_overloaded"), Other, True),
    (504, said(type="timeout_error"), Other, True),
    (529, said(type="overloaded_error"), Other, True),
    (408, said(code=408), Other, True),
    (409, said(code=409), Other, True),
    (422, said(code=422), Other, False),
    (502, said(status_code=502, type="invalid_request_error"), Other, True),
    (400, said("Incorrect API key provided: xa***yz", code=400), Auth, False),
    (500, said("image input is not supported", type="server_error"), Other, False),
    (500, said("tools param requires --jinja flag", type="server_error"), Other, False),
    (500, said("Context size has been exceeded.", type="server_error"), Other, False),
    *((429, said(code=code), Quota, False) for code in QUOTA_CODES),
    (429, said(type="insufficient_quota"), Quota, False),
    (
        429,
        said(type="rate_limit_error", details={"error_code": "org_spend_limit_reached"}),
        Quota,
        False,
    ),
    (400, said("Your credit balance is too low"), Quota, False),
    (400, said("You have reached your specified API usage limits"), Quota, False),
    (429, said("You exceeded your current quota", code=429), Rate, True),
    (429, said(PER_MINUTE, code="rate_limit_exceeded"), Rate, False),
    (413, said(PER_MINUTE, code="rate_limit_exceeded"), Rate, False),
    (429, said(WAIT, code="rate_limit_exceeded"), Rate, True),
    (429, said("Please reduce the prompt length", type="rate_limit_error"), Rate, True),
    (400, said("over the maximum allowed number of output tokens", code=400), Other, False),
    *((400, said(phrase), TooLarge, False) for phrase in OVERFLOWS),
    *((400, said(code=code), TooLarge, False) for code in TOO_LARGE_CODES),
    (400, said(details={"error_code": "image_dimensions_too_large"}), TooLarge, False),
    (500, said("PROMPT TOO LONG", type="server_error"), TooLarge, False),
    (400, said(code=400, param="prompt is too long", input="prompt is too long"), Other, False),
    *((400, said(phrase, type="invalid_request_error"), Replay, False) for phrase in REPLAYS),
    (400, said(code="invalid_encrypted_content"), Replay, False),
]


@pytest.mark.parametrize(("status", "error", "kind", "retryable"), ERRORS, ids=str)
async def test_an_error_is_the_same_however_it_comes(answered, status, error, kind, retryable):
    ways = [
        (status, {"error": error}, CHAT),
        (status, {"type": "error", "error": error}, CLAUDE),
        (200, {"error": error}, OPENAI),
        *((200, speaker.stream(speaker.error(error)), speaker) for speaker in SPEAKERS),
        (200, CLAUDE.stream() + b"event: error\n" + sse(*CLAUDE.error(error)), CLAUDE),
        (200, OPENAI.stream([{"type": "error", "error": error}]), OPENAI),
        (200, CHAT.stream([CHAT.choice({}, error=error)]), CHAT),
    ]
    if error.keys() <= {"message", "code"}:
        ways.append((200, OPENAI.stream([{"type": "error", **error}]), OPENAI))
    for status, body, speaker in ways:
        found = await answered(status, body, speaker=speaker)
        assert (type(found), found.retryable) == (kind, retryable), body
        assert found.recovery() == RECOVERY.get(kind, myco.Recovery.RETRY)
        assert error["message"] in str(found)


WORDS = "prompt is too long"
SHAPES = [
    [{"error": said(WORDS, code=400, status="INVALID_ARGUMENT")}],
    {
        "error": said(
            "Provider returned error", metadata={"raw": json.dumps({"error": said(WORDS)})}
        )
    },
    {"object": "error", "message": WORDS, "type": "invalid_request_error"},
    {"object": "error", "message": {"detail": [{"msg": WORDS}]}},
    {"message": WORDS, "code": "bad"},
    {"code": "Client specified an invalid argument", "error": WORDS},
    {"detail": WORDS},
    {"detail": [{"loc": ["body", "messages"], "msg": WORDS}]},
    WORDS.encode(),
]


@pytest.mark.parametrize("body", SHAPES, ids=str)
async def test_every_shape_of_body(answered, body):
    error = await answered(400, body)
    assert isinstance(error, TooLarge)
    assert WORDS in str(error)


@pytest.mark.parametrize("body", [b"", b"<html><p>prompt is too long", b"\xff\xfe", b'{"cut', None])
@pytest.mark.parametrize(("status", "kind"), [(502, Other), (429, Rate), (413, TooLarge)])
async def test_the_status_decides_when_the_body_says_nothing(answered, status, kind, body):
    error = await answered(status, body)
    assert (type(error), error.status, error.retryable) == (kind, status, status != 413)


async def test_the_status_decides_when_the_body_is_lost(server):
    error = await ask(server, [head(429, retry_after="2"), chunk(b'{"err'), close])
    assert (type(error), error.retry_after) == (Rate, 2)


@pytest.mark.parametrize(("status", "advice"), [(400, True), (500, False), (429, False)])
async def test_the_server_may_say_whether_to_retry(answered, status, advice):
    error = await answered(status, said(), {"X-Should-Retry": str(advice).lower()})
    assert error.retryable is advice


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, None),
        ({"Retry-After": "3"}, 3),
        ({"retry-after": "0.25"}, 0.25),
        ({"retry-after": "0"}, 0),
        ({"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ({"retry-after-ms": "0", "retry-after": "1"}, 1),
        ({"retry-after-ms": "soon", "retry-after": "1"}, 1),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        *(({"retry-after": junk}, None) for junk in ("soon", "-1", "nan", "inf", "1e999", "")),
    ],
)
async def test_retry_after(answered, headers, seconds):
    assert (await answered(429, said(), headers)).retry_after == seconds


async def test_retry_after_as_a_date_or_in_the_body(answered):
    date = formatdate(time.time() + 1000, usegmt=True)
    assert 900 < (await answered(503, said(), {"retry-after": date})).retry_after <= 1000
    body = [{"error": said(code=429, details=[{"@type": "RetryInfo", "retryDelay": "17s"}])}]
    assert (await answered(429, body)).retry_after == 17


@pytest.mark.parametrize(
    ("status", "words", "hint"),
    [
        (404, "Not Found", "base_url"),
        (405, "Method Not Allowed", "protocol"),
        (404, "The model `m` does not exist", "api_id"),
        (401, "Unauthorized", "auth_token"),
        (404, "This model is only supported in v1/responses", "protocol"),
        (400, "Unsupported parameter: 'reasoning.effort' is not supported", "remove the effort"),
        (400, '"smol" does not support thinking', "remove the effort"),
    ],
)
async def test_a_common_slip_says_what_to_change(answered, status, words, hint):
    assert hint in str(await answered(status, {"error": said(words)}))


@pytest.mark.parametrize(
    ("headers", "fields"),
    [({"request-id": "r1"}, {}), ({"X-Request-Id": "r1"}, {}), ({}, {"request_id": "r1"})],
)
async def test_the_message_is_complete_and_bounded(answered, headers, fields):
    error = await answered(500, {"error": said("Oh no. " * 5000), **fields}, headers)
    assert re.fullmatch(r"key: HTTP 500: Oh no\..{,1200}r1\)", str(error))
    assert (error.status, error.request_id) == (500, "r1")


@pytest.mark.parametrize("status", [400, 401, 402, 413, 429, 200])
async def test_errors_survive_pickling(answered, status):
    body = CLAUDE.stream(CLAUDE.text("Hel")) if status == 200 else said()
    error = await answered(status, body, {"retry-after": "2", "request-id": "r1"}, CLAUDE)
    copy = pickle.loads(pickle.dumps(myco.GenerationFailure.of(error))).cause
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
