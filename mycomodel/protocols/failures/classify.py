"""One classifier for errors, whether they come as an HTTP status or inside a stream."""

import math
import re
import time
from collections.abc import Mapping
from typing import Any

from mycomodel import errors
from mycomodel._util.redaction import public_url
from mycomodel.errors import GenerateError
from mycomodel.protocols.failures import phrases
from mycomodel.protocols.failures.body import ErrorBody

_CHARACTERS_MATCHED = 2000
_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000}
CHECK_ADDRESS = "check base_url (it often ends in /v1), and that it serves this protocol"


def from_status(status: int, headers: Mapping[str, str], body: bytes) -> GenerateError:
    """The error for a response that is not a success. Header names are in lower case."""
    if 300 <= status < 400:
        target = public_url(headers.get("location", "nowhere"))
        return errors.ExecutionError(
            f"HTTP {status}: the server redirects to {target}. Redirects are not followed, since"
            " they would carry the token; if you trust that address, change base_url",
            status=status,
        )
    said = ErrorBody(body, headers.get("x-amzn-errortype", ""))
    return _classify(f"HTTP {status}", status, said, headers)


def in_stream(body: Any) -> GenerateError:
    """The error for an error event, or for an error body that came with HTTP 200."""
    said = ErrorBody(body)
    codes = " ".join(said.codes).lower()
    known = (status for code, status in phrases.STATUS_OF_CODE.items() if re.search(code, codes))
    # An error that names no cause at all is the server's own.
    status = said.status or next(known, 400 if codes else 500)
    return _classify(f"error {status} after HTTP 200", status, said, {})


class _Evidence:
    """An error's words and codes in lower case, without what it echoes of the request."""

    def __init__(self, said: ErrorBody) -> None:
        messages = [re.split(phrases.ECHO, text[:_CHARACTERS_MATCHED])[0] for text in said.messages]
        self.with_names = " ".join([*messages, *said.codes]).lower()
        self.words = re.sub(phrases.QUOTED_NAME, "_", " ".join(messages).lower())
        codes = [*said.codes, *re.findall(phrases.QUOTED_CODE, self.words)]
        for message in messages:
            codes += re.findall(phrases.EXCEPTION_NAME, message)
        self.codes = {code.lower() for code in [*codes, *said.bare_names]}
        self.is_daily_quota = any("PerDay" in quota for quota in said.quotas) or (
            "throttlingexception" in self.codes and "tokens per day" in self.words
        )

    def shows(self, cause: phrases.Cause) -> bool:
        # Some servers put a sentence where the code belongs.
        texts = [self.words, *(code for code in self.codes if " " in code)]
        return any(re.search(phrase, text) for phrase in cause.phrases for text in texts) or any(
            re.fullmatch(pattern, code) for pattern in cause.codes for code in self.codes
        )


def _classify(
    heading: str, status: int, said: ErrorBody, headers: Mapping[str, str]
) -> GenerateError:
    evidence = _Evidence(said)
    # Bedrock's 424 passes on the status that the model's own server gave.
    cause_status = (status == 424 and said.original_status) or status
    kind, may_pass = _kind(cause_status, evidence)
    retryable = may_pass and (
        kind is errors.RateLimitError
        or cause_status in (408, 409)
        or cause_status >= 500
        or (status == 424 and evidence.shows(phrases.PASSING))
    )
    if may_pass and (advice := headers.get("x-should-retry", "").lower()) in ("true", "false"):
        retryable = advice == "true"
    message = f"{heading}: {said.words() or 'no message'}"
    if hint := _hint(kind, may_pass, status, evidence.with_names):
        message += f" (hint: {hint})"
    return kind(
        message,
        status=status,
        request_id=said.request_id,
        code=said.code(),
        body=said.body,
        retryable=retryable,
        retry_after=_retry_after(headers, said, evidence.words),
    )


def _kind(status: int, evidence: _Evidence) -> tuple[type[GenerateError], bool]:
    """The class, and False if the error is known to last."""
    if status == 402 or evidence.is_daily_quota or evidence.shows(phrases.QUOTA):
        return errors.QuotaError, False
    throttled = evidence.shows(phrases.RATE_LIMIT)
    if not throttled and (status == 413 or _is_too_large(status, evidence)):
        return errors.RequestTooLargeError, False
    if status == 429 or (throttled and status in (400, 403, 413)):
        sizes = re.search(phrases.OVER_RATE_LIMIT, evidence.words)
        return errors.RateLimitError, not (sizes and int(sizes[2]) > int(sizes[1]))
    if evidence.shows(phrases.FILTERED):
        return errors.RefusalError, False
    if evidence.shows(phrases.FEATURE_REFUSED):
        return errors.ExecutionError, False
    if status in (401, 403) or (status == 400 and evidence.shows(phrases.BAD_KEY)):
        return errors.AuthenticationError, True
    if status < 500 and evidence.shows(phrases.REPLAY_REFUSED):
        return errors.ReplayRefusedError, False
    return errors.ExecutionError, not evidence.shows(phrases.LASTING)


def _is_too_large(status: int, evidence: _Evidence) -> bool:
    window = re.search(phrases.WINDOW, evidence.words)
    output = re.search(phrases.OUTPUT_ASKED, evidence.words)
    if window and output and int(output[output.lastindex or 0]) >= int(window[1]):
        return False
    too_many_bytes = status != 429 and evidence.shows(phrases.TOO_MANY_BYTES)
    return too_many_bytes or evidence.shows(phrases.OVERFLOW)


def _hint(kind: type[GenerateError], may_pass: bool, status: int, text: str) -> str | None:
    if kind is errors.AuthenticationError:
        return "check auth_token or auth"
    if kind is errors.RateLimitError and not may_pass:
        return "this request alone is over the limit; shorten it or lower max_output_tokens"
    if kind is errors.RequestTooLargeError and re.search(phrases.OLLAMA_OVERFLOW, text):
        return "on ollama-chat, context_window_tokens raises the window"
    if kind is not errors.ExecutionError or status >= 500:
        return None
    hints = (hint for phrase, hint in phrases.HINTS.items() if re.search(phrase, text))
    return next(hints, CHECK_ADDRESS if status in (404, 405) else None)


def _retry_after(headers: Mapping[str, str], said: ErrorBody, text: str) -> float | None:
    # Azure has sent 0 milliseconds beside 1 second, so a zero yields to the next source.
    milliseconds = _number(headers.get("retry-after-ms", ""))
    if milliseconds:
        return milliseconds / 1000
    header = headers.get("retry-after", "")
    for seconds in (_number(header), _seconds_until(header), _number(said.retry_delay)):
        if seconds is not None:
            return seconds
    if asked := re.search(phrases.TRY_AGAIN_IN, text):
        amounts = re.findall(r"([\d.]+) ?(ms|[hms])", asked[1])
        return sum(float(amount) * _MILLISECONDS[unit] for amount, unit in amounts) / 1000
    return milliseconds


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if 0 <= number < math.inf else None


def _seconds_until(date: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    try:
        parsed = parsedate_tz(date)
        return max(0.0, mktime_tz(parsed) - time.time()) if parsed else None
    except (ValueError, OverflowError):
        return None
