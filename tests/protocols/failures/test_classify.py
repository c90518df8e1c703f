"""Errors whose status alone would mislead."""

import json

import pytest

import mycomodel as myco
from mycomodel.protocols.failures.classify import from_status, in_stream

Other, TooLarge, Quota = myco.ExecutionError, myco.RequestTooLargeError, myco.QuotaError
Auth, Rate, Replay = myco.AuthenticationError, myco.RateLimitError, myco.ReplayRefusedError
Refusal = myco.RefusalError
UNEXPECTED = "The system encountered an unexpected error during processing. Try your request again."


def failure(status, message="no luck", **fields):
    return from_status(status, {}, json.dumps({"error": {"message": message, **fields}}).encode())


def verdict(error):
    return type(error), error.retryable


@pytest.mark.parametrize(
    ("status", "code", "kind"),
    [
        *((429, code, Quota) for code in ("1308", "1309", 1310, "org_usage_limit_exceeded")),
        (400, "billing_hard_limit_reached", Quota),
        (403, "insufficient_user_quota", Quota),
        (400, "1301", Refusal),
        (400, "image_content_policy_violation", Refusal),
        (403, "misalignment_policy_violation", Refusal),
        (403, "multimodal_not_enabled", Other),
        (400, "model_max_prompt_tokens_exceeded", TooLarge),
        (400, "API_KEY_INVALID", Auth),
    ],
)
def test_a_code_that_lasts(status, code, kind):
    for error in (failure(status, code=code), in_stream({"error": {"code": code}})):
        assert verdict(error) == (kind, False)
        assert error.code == str(code)


@pytest.mark.parametrize(
    ("status", "words", "kind"),
    [
        (429, "Your team has either used all available credits or reached its limit", Quota),
        (403, "Your team has either used all available credits or reached its limit", Quota),
        (500, "insufficient balance (1008)", Quota),
        (429, "Your prepayment credits are depleted", Quota),
        (429, "Quota exceeded for metric: a.com/requests, limit: 0, model: m", Quota),
        (403, 'm requires moderation. Your input was flagged for "violence"', Refusal),
        (403, "Your request did not allow prompt caching", Other),
        (400, "the input length exceeds the context length", TooLarge),
        (400, "prompt token count of 131500 exceeds the limit of 128000", TooLarge),
        (400, "Input exceeds the maximum allowed input length of 9 tokens", TooLarge),
        (400, "Context window exceeded", TooLarge),
        (400, "Cannot truncate prompt with n_keep (9100) >= n_ctx (4096)", TooLarge),
        (400, "Request payload size exceeds the limit: 20971520 bytes.", TooLarge),
        (413, "Prompt is too long", TooLarge),
        (400, "Too many input tokens. Max input tokens: 8192, request input token", TooLarge),
        (400, "too many total text bytes: 17929476 > 16000000", TooLarge),
        (400, "Corrupted thought signature.", Replay),
        (400, "Invalid thought signature", Replay),
        (400, "Unable to submit request because Thought signature is not valid", Replay),
        (400, "Function call is missing a thought_signature", Other),
        (400, "litellm.ContextWindowExceededError: no room", TooLarge),
        (429, "Error code: 429 - {'error': {'code': 'insufficient_quota'}}", Quota),
        (400, 'Upstream said {"error": {"message": "prompt is too long"}}', TooLarge),
        (429, "insufficient_quota", Quota),
        (500, "invalid JSON schema in format", Other),
    ],
)
def test_words_that_last(status, words, kind):
    assert verdict(failure(status, words)) == (kind, False)


@pytest.mark.parametrize(
    ("status", "words", "seconds"),
    [
        (429, "Quota exceeded for a.com/requests_per_minute_per_base_model", None),
        (429, "Quota exceeded for metric: m, limit: 0.5. Please retry in 48.5s.", 48.5),
        (429, "Rate limit reached on tokens per day (TPD). Please try again in 7m12s.", 432),
        (400, "Rate limit reached. Try again in 20ms", 0.02),
    ],
)
def test_a_limit_that_passes(status, words, seconds):
    error = failure(status, words)
    assert (*verdict(error), error.retry_after) == (Rate, True, seconds)


@pytest.mark.parametrize(
    ("period", "expected"), [("Day", (Quota, False)), ("Minute", (Rate, True))]
)
def test_google_names_the_period_only_in_the_quota_id(period, expected):
    details = [{"violations": [{"quotaId": f"RequestsPer{period}PerModel"}]}, {"retryDelay": "4s"}]
    error = failure(429, "You exceeded your current quota", details=details)
    assert verdict(error) == expected


NAMES = """get_rate_limit rate-limit too_many_requests insufficient_quota context_length_exceeded
    invalid_api_key request_too_large invalid_encrypted_content content_filter RateLimitError
    billing_error 1113 1261 1301""".split()  # noqa: SIM905


@pytest.mark.parametrize(
    "words",
    [
        "Invalid schema for function '{}': it is no object",
        "parameters for tool {} did not match",
        "tools.0.{}: Field required",
        "messages[{}].content is missing",
    ],
)
def test_an_echoed_name_does_not_decide_the_class(words):
    for name in NAMES:
        error = failure(400, words.format(name), type="invalid_request_error")
        assert verdict(error) == (Other, False), name


@pytest.mark.parametrize("value", ["rate limit", "insufficient balance", "input too long"])
@pytest.mark.parametrize("words", ["Invalid value: '{}'.", "missing properties: 'a', '{}'"])
def test_nor_does_a_quoted_value(words, value):
    assert verdict(failure(400, words.format(value))) == (Other, False)


def test_an_echoed_name_does_not_hide_an_overflow():
    assert type(failure(400, "prompt is too long, with get_rate_limit")) is TooLarge


@pytest.mark.parametrize(
    ("name", "status", "fields", "expected"),
    [
        ("Throttling", 429, {"message": "Too many tokens, please wait"}, (Rate, True)),
        ("Throttling", 429, {"message": "Too many tokens per day"}, (Quota, False)),
        ("ModelNotReady", 429, {}, (Rate, True)),
        ("ModelTimeout", 408, {}, (Other, True)),
        ("InternalServer", 500, {}, (Other, True)),
        ("ServiceUnavailable", 503, {}, (Other, True)),
        ("ModelStreamError", 424, {}, (Other, True)),
        ("ModelStreamError", 424, {"originalMessage": "prompt is too long"}, (TooLarge, False)),
        ("ModelError", 424, {}, (Other, False)),
        ("ModelError", 424, {"message": UNEXPECTED}, (Other, True)),
        ("ModelError", 424, {"originalStatusCode": 400}, (Other, False)),
        ("ModelError", 424, {"originalStatusCode": 429}, (Rate, True)),
        ("ModelError", 424, {"originalStatusCode": 503}, (Other, True)),
        ("Validation", 400, {}, (Other, False)),
        ("Validation", 400, {"message": UNEXPECTED}, (Other, False)),
        ("Validation", 400, {"message": "Input Tokens Exceeded"}, (TooLarge, False)),
        ("ServiceQuotaExceeded", 400, {}, (Quota, False)),
        ("AccessDenied", 403, {}, (Auth, False)),
        ("UnrecognizedClient", 403, {}, (Auth, False)),
        ("ExpiredToken", 403, {}, (Auth, False)),
        ("InvalidSignature", 403, {}, (Auth, False)),
        ("ResourceNotFound", 404, {}, (Other, False)),
    ],
)
def test_bedrock_gives_the_type_in_a_header_or_a_frame(name, status, fields, expected):
    name, body = name + "Exception", {"message": "no luck"} | fields
    headers = {"x-amzn-errortype": f"{name}:http://internal.amazon.com/coral/"}
    answered = from_status(status, headers, json.dumps(body).encode())
    framed = in_stream({"type": name[0].lower() + name[1:], **body})
    for error in (answered, framed):
        assert (*verdict(error), error.status, error.code) == (*expected, status, name)
    assert answered.body == body


@pytest.mark.parametrize(
    ("status", "words", "hint"),
    [
        (400, "the input length exceeds the context length", "context_window_tokens"),
        (400, "prompt too long; exceeded max context length by 9 tokens", "context_window_tokens"),
        (429, "Request too large on tokens per min: Limit 3, Requested 4", "shorten"),
        (403, "The security token included in the request is expired", "or auth"),
    ],
)
def test_hints(status, words, hint):
    assert hint in str(failure(status, words)).partition("(hint: ")[2]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({"type": "error", "error": {"type": "a_error", "message": "m"}}, "a_error"),
        ({"error": {"type": "a_error", "details": {"error_code": "b"}}}, "b"),
        ({"error": {"type": "a_error", "code": "b"}}, "b"),
        ({"error": {"type": "a_error", "code": None}}, "a_error"),
        ([{"error": {"code": 400, "status": "INVALID_ARGUMENT"}}], "INVALID_ARGUMENT"),
        ({"error": {"status": "A", "details": [{"reason": "B"}]}}, "B"),
        ({"error": {"code": 400, "message": "m"}}, "400"),
        ({"error": {"code": 400, "metadata": {"raw": '{"error": {"code": "b"}}'}}}, "b"),
        ({"type": "a_error", "message": {"detail": [{"type": "enum", "loc": ["x"]}]}}, "a_error"),
        ({"base_resp": {"status_code": 1008, "status_msg": "m"}}, "1008"),
        ({"error": "invalid_grant", "error_description": "It has expired"}, "invalid_grant"),
        ({"__type": "com.amazon.coral#UnknownOperationException"}, "UnknownOperationException"),
        ({"status": False, "reason": "It went wrong"}, None),
        ({"error": "model is missing"}, None),
    ],
    ids=str,
)
def test_code_and_body_in_every_shape(body, code):
    data = json.dumps(body).encode()
    errors = [from_status(400, {}, data), from_status(400, {}, b"\xef\xbb\xbf" + data)]
    for error in [*errors, *map(in_stream, (body, data, data.decode()))]:
        assert (error.code, error.body) == (code, body)


@pytest.mark.parametrize(("data", "body"), [(b"", None), (b"<p>No", "<p>No"), (b"\xff", "\ufffd")])
def test_a_body_that_is_not_json_is_text(data, body):
    error = from_status(502, {}, data)
    assert (error.code, error.body) == (None, body)
