"""Finds the message, the codes and the status in the many shapes of an error body."""

import re
from typing import Any

from mycomodel._util import json_text

_MAX_WRAPPERS = 8
_MAX_ENTRIES = 20
_MAX_CODE_LENGTH = 100
# From the least specific to the most.
_CODE_FIELDS = (
    *("__type", "type", "error_type", "status", "status_code", "code", "reason", "error_code"),
)
_NOT_CODES = ("", "0", "200", "error", "failed")
_INNER_FIELDS = (
    *("error", "errors", "err", "message", "msg", "detail", "details", "metadata", "raw"),
    *("innererror", "base_resp", "status_msg", "error_message", "errorMessage", "exception"),
    *("Message", "originalMessage", "error_description", "violations", "Output"),
)
_BARE_NAME = r"[A-Za-z]{1,40}(_[A-Za-z]{1,40}){1,8}"
_TITLE = re.compile(r"<title>([^<]{1,200})", re.IGNORECASE)


class ErrorBody:
    """What the server says of the error itself. Other fields may echo the prompt."""

    def __init__(self, body: Any, type_header: str = "") -> None:
        if isinstance(body, bytes):
            body = body.decode("utf-8-sig", errors="replace")
        self.body = _as_json_or_text(body) if isinstance(body, str) else body
        self.messages: list[str] = []
        self.codes: list[str] = []
        self.bare_names: list[str] = []
        """Messages such as `invalid_api_key`, which stand for a code."""
        self.quotas: list[str] = []
        """Google's ids of the quotas that were exceeded."""
        self.status: int | None = None
        self.original_status: int | None = None
        self.request_id: str | None = None
        self.retry_delay = ""
        self.unread = ""
        """Text that is fit to show, but not to classify by."""
        self._names: dict[str, str] = {}
        self._take(body, 0)
        if body and not (self.messages or self.unread or self.codes):
            self.unread = str(body).strip()
        self._take_code("error_code", type_header.partition(":")[0])

    def code(self) -> str | None:
        """The provider's most specific name for the error, or else the number that it gave."""
        names = [self._names[field] for field in reversed(_CODE_FIELDS) if field in self._names]
        return next(iter([*names, *self.bare_names, *filter(str.isdigit, self.codes)]), None)

    def words(self) -> str:
        codes = [code for code in dict.fromkeys(self.codes) if not code.isdigit()]
        text = ": ".join(dict.fromkeys(self.messages)) or self.unread
        return f"{text} [{', '.join(codes)}]".strip() if codes else text

    def _take(self, value: Any, depth: int) -> None:
        if depth > _MAX_WRAPPERS:
            return
        if isinstance(value, str):
            self._take_text(value.strip(), depth)
        elif isinstance(value, list):
            for entry in value[:_MAX_ENTRIES]:
                self._take(entry, depth + 1)
        elif isinstance(value, dict):
            self._take_fields(value)
            for field in _INNER_FIELDS:
                self._take(value.get(field), depth + 1)

    def _take_text(self, text: str, depth: int) -> None:
        if text.startswith(("{", "[")):
            try:
                self._take(json_text.decode(text), depth + 1)
                return
            except ValueError:
                if not depth:  # A cut document, in which the message cannot be told apart.
                    self.unread = text
                    return
        if not depth and text.startswith("<"):
            title = _TITLE.search(text)
            self.unread = f"an HTML page: {title[1].strip()}" if title else "an HTML page"
        elif text:
            self.messages.append(text)
            if re.fullmatch(_BARE_NAME, text):
                self.bare_names.append(text)

    def _take_fields(self, fields: dict[str, Any]) -> None:
        if isinstance(place := fields.get("loc"), list):
            # One of pydantic's complaints, whose type is no name for the whole error.
            self.messages.append(".".join(map(str, place[:_MAX_ENTRIES])))
            if isinstance(complaint := fields.get("type"), str):
                self.codes.append(complaint[:_MAX_CODE_LENGTH])
            return
        for field in _CODE_FIELDS:
            if type(value := fields.get(field)) in (str, int):
                self._take_code(field, str(value))
        if isinstance(quota := fields.get("quotaId"), str):
            self.quotas.append(quota)
        if type(status := fields.get("originalStatusCode")) is int:
            self.original_status = status
        if isinstance(request_id := fields.get("request_id"), str):
            self.request_id = self.request_id or request_id
        if isinstance(delay := fields.get("retryDelay"), str):
            self.retry_delay = delay.removesuffix("s")

    def _take_code(self, field: str, code: str) -> None:
        code = code[:_MAX_CODE_LENGTH]
        if code in _NOT_CODES:
            return
        # AWS may put a namespace first, and in a stream it writes the initial in lower case.
        if aws := re.fullmatch(r"(?:[\w.]+#)?(\w)(\w*Exception)", code):
            code = aws[1].upper() + aws[2]
        self.codes.append(code)
        if re.fullmatch(r"[45]\d\d", code, re.ASCII):
            self.status = self.status or int(code)
        elif " " not in code or field in ("code", "type"):
            self._names[field] = code  # An inner error comes later, and is nearer to the cause.


def _as_json_or_text(body: str) -> Any:
    try:
        return json_text.decode(body)
    except ValueError:
        return body or None
