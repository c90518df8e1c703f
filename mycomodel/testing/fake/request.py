"""A request as the fake received it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mycomodel.config import Protocol


@dataclass
class Request:
    """One request to a `FakeProvider`, and how it was answered."""

    protocol: Protocol
    server: str
    """The name of the server whose rules applied."""
    path: str
    headers: Mapping[str, str] = field(repr=False)
    """With names in lower case."""
    body: dict[str, Any] = field(default_factory=dict)
    status: int = 200
    refusal: str | None = None
    """The rule that it broke. A scripted error is not a refusal."""
    issued: list[str] = field(default_factory=list, repr=False)
    """The signatures and encrypted reasoning in the reply."""

    @property
    def last_text(self) -> str:
        """The text of the last message or tool result, whatever the protocol."""
        messages = self.body.get("messages") or self.body.get("input")
        return _last_text(messages)


def _last_text(value: Any) -> str:
    if isinstance(value, list):
        if value and ("role" in value[-1] or "call_id" in value[-1]):
            return _last_text(value[-1])
        return next(filter(None, map(_last_text, reversed(value))), "")
    if isinstance(value, dict):
        return _last_text(value.get("text") or value.get("content") or value.get("output"))
    return value if isinstance(value, str) else ""
