"""Errors in each server's own shape."""

from mycomodel.testing.fake.checks import Json
from mycomodel.testing.fake.servers import Server
from mycomodel.testing.script import HttpError

_ANTHROPIC_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}
_OPENAI_CODES = {
    401: "invalid_api_key",
    402: "insufficient_quota",
    429: "rate_limit_exceeded",
    503: "server_is_overloaded",
    529: "server_is_overloaded",
}


def anthropic_error(status: int, message: str, code: str | None) -> Json:
    """Anthropic's error, which is the same as a body and as an event."""
    usual = "api_error" if status >= 500 else "invalid_request_error"
    error: Json = {"type": _ANTHROPIC_TYPES.get(status, usual), "message": message}
    if code:
        error["details"] = {"error_code": code}
    return {"type": "error", "error": error}


def openai_error(status: int, message: str, code: str | None) -> Json:
    """OpenAI's inner error object."""
    kind = "server_error" if status >= 500 else "invalid_request_error"
    code = code or _OPENAI_CODES.get(status, "server_error" if status >= 500 else None)
    return {"message": message, "type": kind, "param": None, "code": code}


def compatible_error(server: Server, scripted: HttpError) -> tuple[object, dict[str, str]]:
    """The body, in the server's own shape, and the headers of an error on the OpenAI protocols."""
    status, message = scripted.status, scripted.message
    error = openai_error(status, message, scripted.code)
    return {
        "nested": {"error": error},
        "numeric": {"error": {"message": message, "code": status}},
        "listed": [{"error": {"message": message, "code": status}}],
        "flat": error,
        "string": {"code": error["code"], "error": message},
    }[server.error_shape], {}
