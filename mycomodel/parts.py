"""The events of a stream: the parts of a reply, or the failure that ends it.

Content blocks and tool uses are numbered separately, from 0. Deltas of different blocks may
interleave. Everything is provisional until `TurnEnd`.
"""

from enum import StrEnum
from typing import Any, NoReturn, Self

from msgspec import Struct
from msgspec.structs import astuple

from mycomodel._util.event_json import tagged
from mycomodel.content import Citation
from mycomodel.errors import GenerateError
from mycomodel.messages import Replay, TurnEndReason
from mycomodel.response_info import ResponseInfo, TokenLogprob
from mycomodel.usage import TokenUsage as TokenUsage


class ContentKind(StrEnum):
    """The kind of block that a `ContentStart` opens."""

    TEXT = "text"
    THINKING = "thinking"
    REDACTED_THINKING = "redacted_thinking"
    IMAGE = "image"


class _Part(Struct, frozen=True, gc=False):
    def into_result(self) -> Self:
        """This part; only a failure raises."""
        return self

    def to_builtins(self) -> dict[str, Any]:
        """JSON-ready values, with the class's name in snake case as their `type`."""
        return tagged(self, self)


class _Bookend(_Part, frozen=True, eq=False):
    """Only its first two fields count in equality. The others are bookkeeping."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and astuple(self)[:2] == astuple(other)[:2]

    def __ne__(self, other: object) -> bool:
        return not self == other  # msgspec's own would compare identities.

    def __hash__(self) -> int:
        return hash(astuple(self)[:2])


class MessageStart(_Bookend, frozen=True):
    """The first part: the model that answers, the request's id, and the tokens counted so far."""

    model: str | None = None
    request_id: str | None = None
    usage: TokenUsage | None = None


class ContentStart(_Part, frozen=True):
    """Content block `index` begins."""

    index: int
    kind: ContentKind


class TextDelta(_Part, frozen=True):
    """More text for a text block."""

    index: int
    delta: str


class ThinkingDelta(_Part, frozen=True):
    """More text for a thinking block."""

    index: int
    delta: str


class ImageDelta(_Part, frozen=True):
    """More of an image's source."""

    index: int
    delta: str


class CitationDelta(_Part, frozen=True):
    """One more citation for a text block."""

    index: int
    delta: Citation


class ToolUseStart(_Part, frozen=True):
    """Call `index` begins. It may be run only once the whole reply has succeeded."""

    index: int
    name: str


class ToolUseDelta(_Part, frozen=True):
    """More of the JSON text of a call's input."""

    index: int
    input_json_delta: str


class TurnEnd(_Bookend, frozen=True):
    """The last part of a good reply. `raw_reason` is the provider's own word, if it gave one."""

    reason: TurnEndReason
    raw_reason: str | None = None
    response: ResponseInfo | None = None
    logprobs: tuple[TokenLogprob, ...] | None = None

    def to_builtins(self) -> dict[str, Any]:
        """JSON-ready values. `response` is left out, since its headers describe your account."""
        return tagged(
            self, {"reason": self.reason, "raw_reason": self.raw_reason, "logprobs": self.logprobs}
        )


class GenerationFailure(Struct, frozen=True):
    """The last event of a failed attempt. `retry_after` is in seconds."""

    cause: GenerateError
    retryable: bool = False
    retry_after: float | None = None

    @classmethod
    def of(cls, cause: GenerateError) -> Self:
        """The failure that carries an error's own retry advice."""
        return cls(cause, cause.retryable, cause.retry_after)

    def into_result(self) -> NoReturn:
        """Raise the cause."""
        raise self.cause

    def to_builtins(self) -> dict[str, Any]:
        """JSON-ready values, with the class of the cause as `error`."""
        cause = self.cause
        said = {"error": type(cause).__name__, "message": str(cause), "status": cause.status}
        return tagged(self, said | {"retryable": self.retryable, "retry_after": self.retry_after})


ContentDelta = TextDelta | ThinkingDelta | ImageDelta | CitationDelta
"""An addition to a content block."""

MessagePart = (
    MessageStart
    | ContentStart
    | ContentDelta
    | ToolUseStart
    | ToolUseDelta
    | TokenUsage
    | Replay
    | TurnEnd
)
"""Any event but a failure."""

GenerationEvent = MessagePart | GenerationFailure
"""What a `Generation` yields."""
