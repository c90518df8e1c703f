"""Finds the message, the codes and the status in the many shapes of an error body."""

import re
from typing import Any

from mycomodel._util import json_text

_MAX_WRAPPERS = 8
_MAX_ENTRIES = 20
_CODE_FIELDS = ("type", "code", "status", "status_code", "error_code", "error_type", "reason")
_INNER_FIELDS = (
    *("error", "errors", "err", "message", "msg", "detail", "details", "metadata", "raw"),
    *("innererror", "base_resp", "status_msg", "error_message", "errorMessage", "exception"),
)
_TITLE = re.compile(r"<title>([^<]{1,200})", re.IGNORECASE)


class ErrorBody:
    """What the server says of the error itself. Other fields may echo the prompt."""

    def __init__(self, body: Any) -> None:
        self.body = _as_json_or_text(body) if isinstance(body, bytes) else body
        self.messages: list[str] = []
        self._specific_code: str | None = None
        self.codes: list[str] = []
        self.status: int | None = None
        self.request_id: str | None = None
        self.retry_delay = ""
        self.unread = ""
        """Text that is fit to show, but not to classify by."""
        self._take(body.decode(errors="replace") if isinstance(body, bytes) else body, 0)
        if not self.messages and not self.unread and not self.codes and isinstance(body, bytes):
            self.unread = body.decode(errors="replace").strip()
        elif not self.messages and not self.unread and not self.codes and body:
            self.unread = str(body)

    def code(self) -> str | None:
        """The provider's most specific name for the error."""
        return self._specific_code or next(iter(self.codes), None)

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

    def _take_fields(self, fields: dict[str, Any]) -> None:
        for field in _CODE_FIELDS:
            value = fields.get(field)
            if isinstance(value, str | int) and value not in ("", "error"):
                self.codes.append(code := str(value)[:100])
                if re.fullmatch(r"[45]\d\d", code, re.ASCII):
                    self.status = self.status or int(code)
                elif field != "type" or not self._specific_code:
                    self._specific_code = code
        if isinstance(place := fields.get("loc"), list):
            self.messages.append(".".join(map(str, place[:_MAX_ENTRIES])))
        if isinstance(request_id := fields.get("request_id"), str):
            self.request_id = self.request_id or request_id
        if isinstance(delay := fields.get("retryDelay"), str):
            self.retry_delay = delay.removesuffix("s")


def _as_json_or_text(body: bytes) -> Any:
    try:
        return json_text.decode(body)
    except ValueError:
        return body.decode(errors="replace")
