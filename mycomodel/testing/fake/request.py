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
    model: str = ""
    """From the body or the path."""
    last_text: str = field(default="", repr=False)
    """The text of the last message or tool result, whatever the protocol."""
