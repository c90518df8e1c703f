"""What the fake knows of one protocol. Each protocol's folder exports one, as `WIRE`."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from mycomodel.config import Protocol
from mycomodel.testing.fake.checks import Json
from mycomodel.testing.fake.reply import Reply
from mycomodel.testing.fake.request import Request
from mycomodel.testing.fake.seals import Chain, Notary
from mycomodel.testing.fake.servers import Server
from mycomodel.testing.script import HttpError


class Target(NamedTuple):
    """What a request's path asks for."""

    base: str
    """The path before the protocol's own. Signatures hold only under it."""
    query: str | None = None
    """The name of an operation that takes no step of the script, such as `count`."""
    model: str | None = None
    streams: bool | None = None
    """Like `model`, `None` where the body tells."""


def by_suffix(**suffixes: str) -> Callable[[str], Target | None]:
    """Finds the target by how the path ends: `generate=`, and the name of each query."""

    def target(path: str) -> Target | None:
        for name, suffix in suffixes.items():
            if path.endswith(suffix):
                return Target(path.removesuffix(suffix), None if name == "generate" else name)
        return None

    return target


def sse_frame(event: Json) -> bytes:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, separators=(',', ':'))}\n\n".encode()


def _output_limit(body: Json) -> int | None:
    limits = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    return next(filter(None, map(body.get, limits)), None)


def _last_text(body: Json) -> str:
    return _text_in(body.get("messages") or body.get("input"))


def _text_in(value: Any) -> str:
    if isinstance(value, list):
        if value and ("role" in value[-1] or "call_id" in value[-1]):
            return _text_in(value[-1])
        return next(filter(None, map(_text_in, reversed(value))), "")
    if isinstance(value, dict):
        return _text_in(value.get("text") or value.get("content") or value.get("output"))
    return value if isinstance(value, str) else ""


@dataclass(frozen=True, kw_only=True)
class Wire:
    protocol: Protocol
    target: Callable[[str], Target | None]
    """Given the path without its query; `None` if it is not this protocol's."""
    check: Callable[[Request, Target, Server, Notary], Chain]
    """Raises `Refused`."""
    reply: type[Reply]
    error: Callable[[Server, HttpError], tuple[object, dict[str, str]]]
    """The body and the headers that go with an error status."""
    answer_query: Callable[[Request, Target, int], Json] = lambda _, __, tokens: {
        "input_tokens": tokens
    }
    streams: Callable[[Json], bool] = lambda body: bool(body.get("stream"))
    content_type: str = "text/event-stream"
    frame: Callable[[Json], bytes] = sse_frame
    id_header: str = "x-request-id"
    output_limit: Callable[[Json], int | None] = _output_limit
    last_text: Callable[[Json], str] = _last_text
