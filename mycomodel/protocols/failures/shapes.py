"""Tells an error that came with HTTP 200 from a reply, in whatever shape it has."""

import re
from typing import Any

_ERROR_WORD = (
    r"(?i)err(or|no|msg|code)|exception|fail(ed|ure)|(?<![a-z])fault|fatal|timed? ?out(?![_a-z])"
    r"|overload|unavailable|denied|forbidden|unauthori[sz]ed|exceeded|exhausted|abort|bad gateway"
    r"|too many requests|throttl|rate.?limited"
)
_SIGN_OF_LIFE = r"(?i)\b(ping|keep.?alive|heartbeat|processing)\b|'(success|ok)'(?!: False)"
_STATUS_FIELD = r"(?i)(http_?|status_?|error_?)?(code|status)"
_MESSAGE_FIELDS = ("message", "msg", "detail", "reason", "description")
_DEEPEST_SEARCH = 4
_CHARACTERS_SEARCHED = 500


def holds_error(body: Any) -> bool:
    """Whether a JSON value says that it is an error. It may otherwise be a reply or an event."""
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return False
    status = body.get("base_resp")  # MiniMax.
    output = body.get("Output")  # AWS, for a path that it does not serve.
    if (
        body.get("error")
        or body.get("errors")
        or (type(status) is dict and status.get("status_code"))
        or (type(output) is dict and output.get("__type"))
    ):
        return True
    return "error" in (body.get("type"), body.get("object"))


def looks_like_error(value: Any, depth: int = 0) -> bool:
    """Whether JSON that is no known event may be an error."""
    if depth > _DEEPEST_SEARCH:
        return False
    if isinstance(value, str):
        return has_error_word(value)
    if isinstance(value, list):
        return any(looks_like_error(entry, depth + 1) for entry in value)
    if not isinstance(value, dict):
        return False
    if (
        not depth
        and "type" not in value
        and any(isinstance(value.get(f), str) for f in _MESSAGE_FIELDS)
        and not re.search(_SIGN_OF_LIFE, str(value))
    ):
        return True
    return any(_is_error_field(name, field, depth) for name, field in value.items())


def has_error_word(text: str) -> bool:
    return re.search(_ERROR_WORD, text[:_CHARACTERS_SEARCHED]) is not None


def is_error_text(payload: bytes) -> bool:
    """Whether a payload that is not JSON is an error in words, rather than a broken event."""
    return b"{" not in payload[:20] and has_error_word(
        payload[:_CHARACTERS_SEARCHED].decode(errors="replace")
    )


def _is_error_field(name: str, value: Any, depth: int) -> bool:
    if value is False:
        return name.lower() in ("ok", "success")
    if not value:
        return False
    if re.fullmatch(_STATUS_FIELD, name) and re.fullmatch(r"-?\d+", code := str(value), re.ASCII):
        return not re.fullmatch(r"[12]\d\d", code)
    return name == "err" or has_error_word(name) or looks_like_error(value, depth + 1)
