"""From the parts of a stream to one checked reply."""

from collections.abc import AsyncIterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct

from mycomodel._util import json_text
from mycomodel.content import Citation, Content, Image, Text, Thinking
from mycomodel.errors import GenerateError, MalformedResponseError, ParseError
from mycomodel.messages import AssistantMessage, Replay, ToolUse, TurnEndReason
from mycomodel.parts import (
    CitationDelta,
    ContentKind,
    ContentStart,
    GenerationEvent,
    GenerationFailure,
    ImageDelta,
    MessageStart,
    TextDelta,
    ThinkingDelta,
    TokenUsage,
    ToolUseDelta,
    ToolUseStart,
    TurnEnd,
)
from mycomodel.response_info import ResponseInfo, TokenLogprob

if TYPE_CHECKING:
    from decimal import Decimal

T = TypeVar("T")

_NO_RESPONSE = ResponseInfo()

DELTA_TYPES: dict[ContentKind, type[TextDelta | ThinkingDelta | ImageDelta]] = {
    ContentKind.TEXT: TextDelta,
    ContentKind.THINKING: ThinkingDelta,
    ContentKind.REDACTED_THINKING: ThinkingDelta,
    ContentKind.IMAGE: ImageDelta,
}


class GenerateOutput(Struct, frozen=True):
    """A complete reply. Append its `message` to the history."""

    content: tuple[Content, ...]
    tool_uses: tuple[ToolUse, ...]
    turn_end_reason: TurnEndReason
    usage: TokenUsage | None = None
    raw_end_reason: str | None = None
    model: str | None = None
    request_id: str | None = None
    replay: Replay | None = None
    response: ResponseInfo = _NO_RESPONSE
    logprobs: tuple[TokenLogprob, ...] | None = None
    """One for each token, if the option `logprobs` was given."""

    @property
    def text(self) -> str:
        """All text blocks, joined with nothing."""
        return "".join([block.text for block in self.content if isinstance(block, Text)])

    @property
    def message(self) -> AssistantMessage:
        """The reply as a message for the history."""
        return AssistantMessage(self.content, self.tool_uses, self.turn_end_reason, self.replay)

    def cost(self) -> "Decimal | None":
        """The price in dollars, or `None` if it is not known.

        It is the provider's own figure if there is one. Otherwise it comes from `genai-prices`,
        which needs the extra `mycomodel[cost]` and takes most of a second to load.
        """
        from mycomodel._util.prices import listed_price, reported_price

        response, usage, raw_usage = self.response, self.usage, self.response.raw_usage or {}
        if (reported := reported_price(raw_usage)) is not None or usage is None:
            return reported
        tokens = {
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "cache_read_tokens": usage.cached_input_tokens,
            "cache_write_tokens": usage.cache_write_tokens,
        }
        return listed_price(
            response.provider, self.model, response.requested_model, tokens, raw_usage
        )

    def parse(self, into: type[T]) -> T:
        """The text, which is JSON, as a type. Raises `ParseError` if it is cut or does not fit."""
        from mycomodel.typed import parse_output

        if self.turn_end_reason is TurnEndReason.MAX_TOKENS:
            raise ParseError("the reply was cut by the token limit; raise max_output_tokens")
        if self.tool_uses:
            names = ", ".join(dict.fromkeys(repr(call.name) for call in self.tool_uses))
            raise ParseError(
                f"the turn holds tool calls ({names}), not an answer; send their results"
            )
        if self.turn_end_reason is TurnEndReason.PAUSED:
            raise ParseError("the turn was paused; append its message and generate again")
        return parse_output([b.text for b in self.content if isinstance(b, Text)], into)

    @staticmethod
    async def from_generation(stream: AsyncIterable[GenerationEvent]) -> "GenerateOutput":
        """Read a stream to its end. Raises the cause if it fails."""
        reply = MessageAccumulator()
        async for event in stream:
            reply.push(event)
        return reply.finish()


class MessageAccumulator:
    """Collects the parts of one reply: `push` each, then `finish`."""

    def __init__(self) -> None:
        self._start = MessageStart()
        self._blocks: dict[int, tuple[ContentKind, list[str], list[Citation]]] = {}
        self._calls: dict[int, tuple[str, list[str]]] = {}
        # Where each type of delta goes, by index: one lookup both checks and routes it.
        self._open: dict[type, dict[int, list[Any]]] = {
            TextDelta: {},
            ThinkingDelta: {},
            ImageDelta: {},
            CitationDelta: {},
        }
        self._open_calls: dict[int, list[str]] = {}
        self._usage: TokenUsage | None = None
        self._replay: Replay | None = None
        self._end: TurnEnd | None = None
        self._failure: GenerateError | None = None

    def push(self, part: GenerationEvent) -> None:
        """Add a part. Raises `MalformedResponseError` if it is out of place.

        A failure raises its cause, here and in `finish`.
        """
        event: Any = part
        kind = type(part)
        try:
            if kind is ToolUseDelta:
                self._open_calls[event.index].append(event.input_json_delta)
            elif kind in self._open:
                self._open[kind][event.index].append(event.delta)
            else:
                self._mark(part)
        except KeyError:
            raise self._fail(f"{kind.__name__} for index {event.index}, not open") from None

    def finish(self) -> GenerateOutput:
        """The reply. Raises `MalformedResponseError` if it, or a call in it, is not whole."""
        if self._failure:
            raise self._failure
        if (end := self._end) is None:
            raise self._fail("the stream ended before the turn did")
        try:
            calls = [
                build_call(name, "".join(pieces), end.reason)
                for name, pieces in self._calls.values()
            ]
        except MalformedResponseError as error:
            raise self._fail(str(error)) from None
        return GenerateOutput(
            tuple(self._content()),
            tuple(calls),
            end.reason,
            self._usage,
            end.raw_reason,
            self._start.model,
            self._start.request_id,
            self._replay,
            end.response or _NO_RESPONSE,
            end.logprobs,
        )

    def partial(self) -> AssistantMessage:
        """The reply so far, with no calls. Unless it is whole, it is marked as `MAX_TOKENS`."""
        if self._end and not self._calls and not self._failure:
            return self.finish().message
        content = self._content()
        if content and isinstance(content[-1], Image) and not self._end:
            content.pop()  # More of it may have been coming.
        return AssistantMessage(content, (), TurnEndReason.MAX_TOKENS)

    def _content(self) -> list[Content]:
        return [
            build_block(kind, "".join(text), cited) for kind, text, cited in self._blocks.values()
        ]

    def _mark(self, part: GenerationEvent) -> None:
        if type(part) is TokenUsage:
            self._usage = part
        elif type(part) is Replay:
            self._replay = part
        elif type(part) is GenerationFailure:
            self._failure = part.cause
            raise part.cause
        elif self._end:
            raise self._fail(f"{type(part).__name__} after the end of the turn")
        elif type(part) is ContentStart:
            self._expect_next(part, len(self._blocks))
            _, pieces, citations = self._blocks[part.index] = (part.kind, [], [])
            delta = DELTA_TYPES[part.kind]
            self._open[delta][part.index] = pieces
            if delta is TextDelta:
                self._open[CitationDelta][part.index] = citations
        elif type(part) is ToolUseStart:
            self._expect_next(part, len(self._calls))
            pieces = self._open_calls[part.index] = []
            self._calls[part.index] = (part.name, pieces)
        elif type(part) is MessageStart:
            self._start = part
        elif type(part) is TurnEnd:
            self._end, self._open, self._open_calls = part, {}, {}
        else:
            raise TypeError(f"expected a MessagePart, not {type(part).__name__}")

    def _expect_next(self, start: ContentStart | ToolUseStart, expected: int) -> None:
        if start.index != expected:
            raise self._fail(f"{type(start).__name__} with index {start.index} is out of order")

    def _fail(self, message: str) -> GenerateError:
        texts = ("".join(text) for kind, text, _ in self._blocks.values() if kind == "text")
        self._failure = MalformedResponseError(
            message, partial_text="".join(texts), usage=self._usage
        )
        return self._failure


def build_block(kind: ContentKind, text: str, citations: Sequence[Citation]) -> Content:
    if kind == ContentKind.TEXT:
        return Text(text, tuple(citations))
    if kind == ContentKind.IMAGE:
        return Image(text)
    return Thinking(text, redacted=kind == ContentKind.REDACTED_THINKING)


def build_call(name: str, arguments: str, reason: TurnEndReason) -> ToolUse:
    """The one gate that every runnable call passes. Raises `MalformedResponseError`."""
    try:
        value = json_text.decode_checked(arguments) if arguments.strip() else None
    except ValueError as error:
        fault = f"has arguments that are not valid JSON: {error}"
    else:
        if isinstance(value, dict):
            return ToolUse(name, value)
        # No arguments and arguments that never came look alike; only the ending tells.
        if value is None and reason in (TurnEndReason.TOOL_USE, TurnEndReason.END_TURN):
            return ToolUse(name, {})
        fault = "has arguments that are not a JSON object"
    raise call_fault(name, fault, reason)


def call_fault(name: str, fault: str, reason: TurnEndReason) -> MalformedResponseError:
    if reason == TurnEndReason.MAX_TOKENS:
        fault = "was cut by the token limit; raise max_output_tokens"
    return MalformedResponseError(f"the call of {name!r} {fault}")
