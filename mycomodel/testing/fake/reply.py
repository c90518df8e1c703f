"""What the reply writers have in common."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

from mycomodel.content import Citation, Image, Text, Thinking
from mycomodel.messages import ToolUse, TurnEndReason
from mycomodel.parts import TokenUsage
from mycomodel.testing.fake.checks import Json
from mycomodel.testing.fake.seals import Chain, Notary
from mycomodel.testing.fake.servers import Server
from mycomodel.testing.script import (
    Commentary,
    Fault,
    RawCall,
    Refusal,
    StreamError,
    Turn,
    WebSearch,
)

BYTES_PER_TOKEN = 4

Events = Iterator[Json | Fault]


@dataclass
class Reply(ABC):
    """A scripted turn, written in one protocol as the answer to one request."""

    turn: Turn
    usage: TokenUsage
    body: Json
    server: Server
    notary: Notary
    chain: Chain
    serial: int
    """Makes the ids in this reply unlike those in any other."""
    model: str

    STOPS: ClassVar[Mapping[TurnEndReason, str]]
    LAST_LINE: ClassVar[bytes] = b""

    def __post_init__(self) -> None:
        self.output: list[Json] = []
        """The finished blocks, items or deltas so far."""

    @abstractmethod
    def events(self) -> Events:
        """The stream's events, with each fault at its place."""

    @abstractmethod
    def whole(self) -> Json:
        """The reply as one object, once `events` has been run through."""

    @abstractmethod
    def error_event(self, error: StreamError) -> Json:
        """An error inside the stream."""

    @property
    def stop(self) -> str:
        """The stop reason in the protocol's words."""
        stop = self.turn.stop
        return self.STOPS[stop] if isinstance(stop, TurnEndReason) else stop

    @property
    def refuses(self) -> bool:
        """Whether the turn holds a refusal."""
        return any(isinstance(block, Refusal) for block in self.turn.blocks)

    def new_id(self, prefix: str) -> str:
        """An id for the block that is being written."""
        return f"{prefix}{self.serial:06}{len(self.output):03}"


def rough_usage(turn: Turn, input_tokens: int, limit: int | None) -> TokenUsage:
    """The scripted usage, or a rough one that reaches the limit only if the turn was cut by it."""
    if turn.usage:
        return turn.usage
    counts = [len(getattr(block, "text", "")) // BYTES_PER_TOKEN + 1 for block in turn.blocks]
    # What some servers do not show is reported, so that no counted token seems to be lost.
    unseen = sum(
        n
        for n, block in zip(counts, turn.blocks, strict=True)
        if isinstance(block, Thinking | WebSearch | Image)
    )
    output = sum(counts)
    if limit is not None:
        output = limit if turn.stop is TurnEndReason.MAX_TOKENS else min(output, limit - 1)
    return TokenUsage(input_tokens, output, reasoning_tokens=min(unseen, output))


def words(text: str) -> list[str]:
    """Text in the pieces that it is streamed in."""
    return re.findall(r"\s*\S+|\s+", text)


def citations_of(block: Text | Commentary | Refusal) -> list[Citation]:
    """The citations of web pages, which are the only kind that the fake sends."""
    return [each for each in block.citations if each.url] if isinstance(block, Text) else []


def url_citations(block: Text | Commentary | Refusal) -> list[Json]:
    """The same citations, with the fields that both OpenAI protocols give them."""
    return [
        {
            "url": each.url,
            "title": each.title or "",
            "start_index": each.start_index or 0,
            "end_index": len(block.text) if each.end_index is None else each.end_index,
        }
        for each in citations_of(block)
    ]


def arguments_of(call: ToolUse | RawCall) -> str:
    """A call's arguments as JSON text."""
    return call.arguments if isinstance(call, RawCall) else json.dumps(call.input)


def halves(arguments: str) -> list[str]:
    """Arguments in two fragments, neither of which is JSON."""
    middle = len(arguments) // 2
    return [half for half in (arguments[:middle], arguments[middle:]) if half]
