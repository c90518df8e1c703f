"""What every protocol's reader shares: decoding frames into typed events, and finishing a reply."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

from mycomodel._util import json_text
from mycomodel._util.redaction import Redactor
from mycomodel.errors import GenerateError, MalformedResponseError, NetworkError
from mycomodel.messages import Piece, Replay, ToolUse, TurnEndReason
from mycomodel.parts import ContentKind, TurnEnd
from mycomodel.protocols.decoding.builder import PartBuilder
from mycomodel.protocols.decoding.ending import Ending, judge
from mycomodel.protocols.decoding.expectations import Expectations
from mycomodel.protocols.decoding.logprobs import at_most
from mycomodel.protocols.decoding.stop_reasons import NORMAL
from mycomodel.protocols.decoding.strays import check_text, is_heartbeat
from mycomodel.protocols.decoding.usage import UsageTally
from mycomodel.protocols.decoding.values import has_tag, may_carry_output, unsupported_output
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.protocols.failures import classify, shapes
from mycomodel.protocols.framing import STRAY, Frame
from mycomodel.protocols.replay import turn_digest
from mycomodel.response_info import ResponseInfo, TokenLogprob

Event = TypeVar("Event")

log = logging.getLogger("mycomodel")

_ANSWER_KINDS = frozenset({ContentKind.TEXT, ContentKind.IMAGE})


class ReplyContext(msgspec.Struct, frozen=True):
    """All that a reader knows of its request and response."""

    options: ResolvedOptions
    expected: Expectations
    redactor: Redactor = msgspec.field(default_factory=Redactor)
    headers: Mapping[str, str] = {}
    request_id: str | None = None
    prefix: Callable[[], str] | None = None
    """As in `Conversation`, like `continues`."""
    continues: str | None = None


class Reader(ABC, Generic[Event]):
    """Reads one response into `builder`, and notes what bears on its ending.

    A subclass takes typed events and sets the attributes below. It raises `GenerateError` for an
    error or a broken event, but whether the reply is good is for `ending.judge` to say.
    """

    event_type: ClassVar[Any] = Any
    """`Event`, for msgspec to decode."""
    tags: ClassVar[Mapping[str, type]] = {}
    """The known events, by their `type`."""

    def __init__(self, context: ReplyContext) -> None:
        self.context = context
        self.options = context.options
        self._decoder = _decoder_for(type(self))
        self.usage = UsageTally()
        self.builder = PartBuilder(context.request_id, self.usage, self.options.wire_names)
        self.frame: Frame = (b"", b"")
        """The one that is being read."""

        # For the `Ending`, which says what each means.
        self.terminated = False
        self.stops: list[str] = []
        self.native_stop: str | None = None
        self.is_cut = False
        self.skipped = False
        self.refusal: list[str] = []
        self.refusal_reason = ""
        self.has_hidden_output = False

        # For the `TurnEnd`.
        self.response_id: str | None = None
        self.metadata: dict[str, Any] = {}
        self.logprobs: list[TokenLogprob] = []

    @abstractmethod
    def on_event(self, event: Event) -> None:
        """Take one event. The protocol's terminal event sets `terminated`."""

    def on_whole(self, body: dict[str, Any]) -> None:
        """Take a reply that came as one JSON document."""
        raise self.not_a_reply(body)

    def not_a_reply(self, body: dict[str, Any]) -> GenerateError:
        """The error for a JSON document that is not in this protocol."""
        if shapes.looks_like_error(body):
            return classify.in_stream(body)
        protocol = self.options.spec.protocol
        return MalformedResponseError(
            f"the body is not a response of {protocol}; {classify.CHECK_ADDRESS}"
        )

    def on_undecoded(self, event: dict[str, Any]) -> None:
        """Take an event that did not decode: an unknown one, or a known one in an odd form."""
        if self.tags and not has_tag(event, self.tags):
            self.skip(event)
        else:
            self.on_event(msgspec.convert(event, self.event_type, strict=False))

    def on_done(self) -> None:
        """Take `[DONE]`, which gateways add to protocols that have no such event."""
        if not self.stops:
            raise NetworkError("the stream ended before the reply did", retryable=True)
        self.terminated = True

    def settle(self) -> None:
        """Emit what was held back until the end."""

    def layout(self) -> list[Piece]:
        """The reply's blocks in the provider's order, without blank text."""
        return []

    def is_bound(self, layout: list[Piece]) -> bool:
        """Whether the provider takes the layout back only after the same prefix."""
        return False

    def read(self, frames: list[Frame]) -> None:
        decode, on_event = self._decoder.decode, self.on_event
        for self.frame in frames:
            name, payload = self.frame
            if name == b"error":
                raise classify.in_stream(payload)
            try:
                event = decode(payload)
            except (msgspec.DecodeError, UnicodeError, RecursionError):
                self._read_undecoded(name, payload)
            else:
                on_event(event)
            if self.terminated:
                return

    def parse(self, payload: bytes) -> Any:
        """JSON that may hold lone surrogates or bad UTF-8. Raises `ValueError`."""
        try:
            return msgspec.json.decode(payload)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            value = json_text.decode(payload)
        self.builder.mending = True
        return value

    def untyped_event(self, payload: bytes = b"") -> Any:
        """A frame, by default the current one, with the fields that its struct leaves out.

        Raises if it holds an error, which decodes as any struct whose fields are optional.
        """
        payload = payload or self.frame[1]
        try:
            event = self.parse(payload)
        except ValueError as error:  # A struct skips what is too deep to build.
            raise MalformedResponseError(f"an event is malformed: {error}") from None
        if shapes.holds_error(event):
            raise classify.in_stream(payload)
        return event

    def require_no_error(self) -> None:
        """For an event that ends the reply."""
        self.untyped_event()

    def skip(self, unknown: Any) -> None:
        """Pass over something that is not understood, unless it may be an error or output."""
        name = self.frame[0].decode(errors="replace")
        if shapes.looks_like_error(unknown) or shapes.has_error_word(name):
            raise classify.in_stream(unknown)
        kind = unknown.get("type") if isinstance(unknown, dict) else None
        if may_carry_output(unknown):
            raise unsupported_output(
                f"an unknown event or block ({kind or name or 'with no type'})"
            )
        if not (kind or name) or not is_heartbeat(str(kind or name)):
            self.skipped = True

    def reopen(self) -> None:
        """Output came after a stop reason, so a normal one was not the end."""
        meanings = self.context.expected.stop_reasons
        self.stops = [stop for stop in self.stops if meanings.get(stop.lower()) not in NORMAL]

    def note_transformations(self, changes: object) -> None:
        """Take the provider's word that it changed the request, as by dropping reasoning."""
        if changes:
            self.metadata["input_transformations"] = changes
            said = self.context.redactor.text(json_text.encode(changes).decode())[:500]
            log.warning(
                "%s: the provider dropped reasoning or changed the input: %s",
                self.options.spec.key,
                said,
            )

    def finish(self) -> None:
        """Emit the last parts, if the reply is a good one."""
        builder = self.builder
        if self.terminated or self.stops:  # Otherwise it was cut, and that is the fault to report.
            self.settle()
            builder.flush()
        ending = self._ending()
        verdict = judge(ending, self.context.expected)
        replay = self._replay(verdict.calls, verdict.reason)
        builder.start()
        builder.parts += filter(None, (ending.usage, replay))
        logprobs = (
            None
            if self.options.logprobs is msgspec.UNSET
            else at_most(self.logprobs, self.options.logprobs)
        )
        builder.parts.append(TurnEnd(verdict.reason, verdict.raw_reason, self._info(), logprobs))

    def _read_undecoded(self, name: bytes, payload: bytes) -> None:
        label = name.decode(errors="replace")
        if payload.strip() == b"[DONE]":
            self.on_done()
            return
        try:
            event, fault = self.parse(payload), "it is not a JSON object"
        except ValueError as error:
            event, fault = None, str(error)
        if not isinstance(event, dict):
            self.skipped |= check_text(label, payload, event, fault, label in self.tags)
            return
        if shapes.holds_error(event):
            raise classify.in_stream(event)
        if label and name != STRAY:
            event.setdefault("type", label)
        try:
            self.on_undecoded(event)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise MalformedResponseError(f"an event is malformed: {error}") from None

    def _ending(self) -> Ending:
        builder, options = self.builder, self.options
        # Only where tools are offered can the server take text for a call.
        may_drop_a_call = options.dialect.drops_unknown_calls and options.tools
        return Ending(
            terminated=self.terminated,
            stops=tuple(self.stops),
            native_stop=self.native_stop,
            is_cut=self.is_cut,
            skipped=self.skipped,
            refusal="".join(self.refusal),
            refusal_reason=self.refusal_reason,
            text=builder.text(),
            calls=builder.received_calls(),
            has_answer=not builder.kinds.isdisjoint(_ANSWER_KINDS),
            has_other_output=self.has_hidden_output or not builder.kinds <= _ANSWER_KINDS,
            usage=self.usage.total(),
            most_tokens_seen=builder.most_tokens() if may_drop_a_call else None,
        )

    def _replay(self, calls: list[ToolUse], reason: TurnEndReason) -> Replay | None:
        context, layout = self.context, self.layout()
        while layout and layout[-1].kind == "reasoning":
            layout.pop()  # Providers refuse reasoning with nothing after it.
        has_state = any(map(_has_state, layout))
        if not (has_state or context.continues or (layout and reason is TurnEndReason.PAUSED)):
            return None
        return Replay(
            self.options.origin,
            turn_digest(self.builder.content(), calls, layout),
            tuple(layout),
            context.prefix() if context.prefix and self.is_bound(layout) else None,
            context.continues,
        )

    def _info(self) -> ResponseInfo:
        options, context = self.options, self.context
        metadata = {name: value for name, value in self.metadata.items() if value is not None}
        said = context.redactor.json([self.response_id, self.usage.raw, metadata])
        return ResponseInfo(
            id=said[0],
            provider=options.dialect.provider,
            requested_model=options.spec.base_model or options.spec.api_id,
            headers=context.headers,
            raw_usage=said[1],
            metadata=said[2],
        )


def _has_state(piece: Piece) -> bool:
    return bool(piece.state or piece.id) or piece.kind == "reasoning"


@cache
def _decoder_for(reader: type[Reader[Any]]) -> msgspec.json.Decoder[Any]:
    """Made at the first reply, since that can take longer than all the rest of `connect`."""
    return msgspec.json.Decoder(reader.event_type)
