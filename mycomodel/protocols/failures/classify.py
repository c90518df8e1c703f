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
    return _classify(f"HTTP {status}", status, ErrorBody(body), headers)


def in_stream(body: Any) -> GenerateError:
    """The error for an error event, or for an error body that came with HTTP 200."""
    said = ErrorBody(body)
    codes = " ".join(said.codes).lower()
    known = (status for code, status in phrases.STATUS_OF_CODE.items() if re.search(code, codes))
    # An error that names no cause at all is the server's own.
    status = said.status or next(known, 400 if codes else 500)
    return _classify(f"error {status} after HTTP 200", status, said, {})


def _classify(
    heading: str, status: int, said: ErrorBody, headers: Mapping[str, str]
) -> GenerateError:
    messages = (re.split(phrases.ECHO, text[:_CHARACTERS_MATCHED])[0] for text in said.messages)
    text = " ".join([*messages, *(f"[{code}]" for code in said.codes)]).lower()
    kind, may_pass = _kind(status, text)
    retryable = may_pass and (status in (408, 409, 429) or status >= 500)
    if may_pass and (advice := headers.get("x-should-retry", "").lower()) in ("true", "false"):
        retryable = advice == "true"
    message = f"{heading}: {said.words() or 'no message'}"
    if hint := _hint(kind, status, text):
        message += f" (hint: {hint})"
    return kind(
        message,
        status=status,
        request_id=said.request_id,
        code=said.code(),
        body=said.body,
        retryable=retryable,
        retry_after=_retry_after(headers, said, text),
    )


def _kind(status: int, text: str) -> tuple[type[GenerateError], bool]:
    """The class, and False if the error is known to last."""
    if status == 402 or re.search(phrases.QUOTA, text):
        return errors.QuotaError, False
    throttled = re.search(phrases.RATE_LIMIT, text)
    if not throttled and (status == 413 or _is_too_large(status, text)):
        return errors.RequestTooLargeError, False
    if status == 429 or (throttled and status in (400, 403, 413)):
        sizes = re.search(phrases.OVER_RATE_LIMIT, text)
        return errors.RateLimitError, not (sizes and int(sizes[2]) > int(sizes[1]))
    if re.search(phrases.FILTERED, text):
        return errors.RefusalError, False
    if status in (401, 403) or (status == 400 and re.search(phrases.BAD_KEY, text)):
        return errors.AuthenticationError, True
    if status < 500 and re.search(phrases.REPLAY_REFUSED, text):
        return errors.ReplayRefusedError, False
    return errors.ExecutionError, not re.search(phrases.LASTING, text)


def _is_too_large(status: int, text: str) -> bool:
    window, output = re.search(phrases.WINDOW, text), re.search(phrases.OUTPUT_ASKED, text)
    if window and output and int(output[output.lastindex or 0]) >= int(window[1]):
        return False
    too_many_bytes = status != 429 and re.search(phrases.TOO_MANY_BYTES, text)
    return bool(too_many_bytes or re.search(phrases.OVERFLOW, text))


def _hint(kind: type[GenerateError], status: int, text: str) -> str | None:
    if kind is errors.AuthenticationError:
        return "check auth_token"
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
        return float(asked[1]) / (1000 if asked[2] == "ms" else 1)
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
