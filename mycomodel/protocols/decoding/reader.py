"""What the three protocols' stream readers share: decoding events, and judging the ending."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, get_args

import msgspec

from mycomodel._util import json_text
from mycomodel.errors import MalformedResponseError, NetworkError, RefusalError
from mycomodel.messages import Piece, TurnEndReason
from mycomodel.parts import TurnEnd
from mycomodel.protocols.decoding.builder import Reply
from mycomodel.protocols.decoding.usage import UsageTally
from mycomodel.protocols.encoding.turns import Transcript
from mycomodel.protocols.failures import classify
from mycomodel.protocols.framing.sse import Event

# Gateways pass one protocol's words through another, so one table serves all three.
_CUT = {
    "max_tokens",
    "length",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
}
_REASONS = {
    **dict.fromkeys(
        ["end_turn", "stop", "stop_sequence", "eos", "eos_token", "completed"],
        TurnEndReason.END_TURN,
    ),
    **dict.fromkeys(["tool_use", "tool_calls", "function_call"], TurnEndReason.TOOL_USE),
    **dict.fromkeys(_CUT, TurnEndReason.MAX_TOKENS),
    "pause_turn": TurnEndReason.PAUSED,
}
_REFUSED = {
    *("refusal", "content_filter", "content_filtered", "guardrail_intervened", "sensitive"),
    *("safety", "recitation", "prohibited_content", "blocklist", "spii"),
}
_INTERRUPTED = {"error", "network_error", "insufficient_system_resource", "abort", "cancelled"}
_DISCARDED = {"schema_enforcement_failed", "malformed_function_call", "function_call_filter"}
_NORMAL = (TurnEndReason.END_TURN, TurnEndReason.TOOL_USE)


class Reader(ABC):
    """Reads one response into `reply`. Every fault is raised as a `GenerateError`."""

    decoder: ClassVar[msgspec.json.Decoder[Any]]
    tags: ClassVar[Mapping[str, type]] = {}
    """The known events, by their `type`."""

    def __init__(self, transcript: Transcript, limit: int | None, reply: Reply) -> None:
        self.transcript = transcript
        self.limit = limit
        self.reply = reply
        self.usage = UsageTally()
        self.stop: str | None = None
        self.native_stop: str | None = None
        """The reason that a gateway got, where it passes that on beside its own."""
        self.is_cut = False
        """Something other than `stop` shows that the token limit ended the reply."""
        self.refusal: list[str] = []
        self.refusal_reason = ""
        self.ended = False

    @abstractmethod
    def on_event(self, event: Any) -> None:
        """Take one decoded event. The protocol's terminal event sets `ended`."""

    @abstractmethod
    def on_whole(self, body: dict[str, Any]) -> None:
        """Take a reply that came as one JSON document."""

    @abstractmethod
    def layout(self) -> list[Piece]:
        """The reply's blocks in the provider's order, without blank text."""

    def is_unknown(self, event: dict[str, Any]) -> bool:
        """Whether an event that does not decode is one to skip, rather than a malformed one."""
        return not has_tag(event, self.tags)

    def on_done(self) -> None:
        """Take `[DONE]`, which is no terminal event outside Chat Completions."""
        self.on_body_end()

    def settle(self) -> None:  # noqa: B027
        """Emit what was held back until the end."""

    def is_bound(self, layout: list[Piece]) -> bool:
        """Whether the provider takes the layout back only after the same prefix."""
        return False

    def read(self, events: list[Event]) -> None:
        decode, on_event = self.decoder.decode, self.on_event
        for name, data in events:
            if name == b"error":
                raise classify.in_stream(data)
            try:
                event = decode(data)
            except (msgspec.DecodeError, UnicodeError, RecursionError):
                self._read_unusual(name.decode(errors="replace"), data)
            else:
                on_event(event)
            if self.ended:
                return

    def _read_unusual(self, name: str, data: bytes) -> None:
        if not data or data.isspace():
            return
        if data.strip() == b"[DONE]":
            self.on_done()
            return
        try:
            event = self._decode_leniently(name, data)
        except ValueError as error:
            if name in ("", "message") or name in self.tags:
                raise MalformedResponseError(f"an event is malformed: {error}") from None
        else:
            if event is not None:
                self.on_event(event)

    def _decode_leniently(self, name: str, data: bytes) -> Any:
        raw = json_text.decode(data)
        if classify.holds_error(raw):
            raise classify.in_stream(raw)
        if not isinstance(raw, dict):
            raise ValueError("it is not a JSON object")
        raw.setdefault("type", name)
        if self.is_unknown(raw):
            return None
        self.reply.mending = True
        return msgspec.convert(raw, self.decoder.type)

    def on_body_end(self) -> None:
        """With no terminal event, only a stop reason shows that the reply is whole."""
        # Some servers give the reason after the thinking and only then the answer.
        answered = self.reply.calls or self.refusal or self.reply.text()
        if not self.stop or (not answered and _reason(self.stop) is TurnEndReason.END_TURN):
            raise NetworkError("the stream ended before the reply did", retryable=True)
        self.ended = True

    def finish(self) -> None:
        """Emit the last parts of a reply that has ended, if it is a good one."""
        reply = self.reply
        self._check_stop()
        self.settle()
        usage = self.usage.total()
        reason = _reason(self.stop)
        if reason in _NORMAL and (self.is_cut or _word(self.native_stop) in _CUT):
            reason = TurnEndReason.MAX_TOKENS
        at_limit = usage and self.limit and usage.output_tokens >= self.limit
        calls = reply.close(TurnEndReason.MAX_TOKENS if at_limit else reason)
        if calls and reason is TurnEndReason.END_TURN:
            reason = TurnEndReason.TOOL_USE
        elif not calls and reason is TurnEndReason.TOOL_USE:
            reason = TurnEndReason.OTHER
        layout = self.layout()
        while layout and layout[-1].kind == "reasoning":
            layout.pop()  # Providers refuse reasoning with nothing after it.
        worth_keeping = any(p.state or p.id or p.kind == "reasoning" for p in layout)
        reply.start()
        if usage:
            reply.parts.append(usage)
        if (
            worth_keeping
            or self.transcript.continues
            or (layout and reason is TurnEndReason.PAUSED)
        ):
            bound = self.is_bound(layout)
            reply.parts.append(self.transcript.seal(reply.content(), calls, layout, bound))
        reply.parts.append(TurnEnd(reason, self.stop))

    def on_stop(self, stop: str) -> None:
        """Take a stop reason. One may follow another, and a normal one hides no other."""
        if self.stop is None or (_reason(self.stop) in _NORMAL and stop != "stop"):
            self.stop = stop

    def _check_stop(self) -> None:
        stops = {_word(self.stop), _word(self.native_stop)}
        if self.refusal or stops & _REFUSED:
            words = json_text.mend_surrogates("".join(self.refusal))
            raise RefusalError(
                f"the model refused, or was filtered: {words or self.refusal_reason or self.stop}",
                partial_text=self.reply.text() + words,
            )
        if stops & _DISCARDED:
            raise MalformedResponseError(
                f"the server disowned the reply: {min(stops & _DISCARDED)}"
            )
        if stops & _INTERRUPTED:
            raise classify.interrupted(min(stops & _INTERRUPTED))


def _word(stop: str | None) -> str:
    """Gemini adds a cause, as in "content_filter: SAFETY"."""
    return stop.partition(":")[0].lower() if stop else ""


def _reason(stop: str | None) -> TurnEndReason:
    return _REASONS.get(_word(stop), TurnEndReason.OTHER) if stop else TurnEndReason.END_TURN


def by_tag(union: Any) -> dict[str, type]:
    return {member.__struct_config__.tag: member for member in get_args(union)}


def has_tag(value: Mapping[str, Any], tags: Mapping[str, type]) -> bool:
    tag = value.get("type")
    return isinstance(tag, str) and tag in tags


def shaped(value: object, into: Any) -> Any:
    """Convert a part of an event that was read as plain JSON."""
    try:
        return msgspec.convert(value, into)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise MalformedResponseError(f"the reply is malformed: {error}") from None


def kept(value: Any) -> Any:
    """A provider's own value, checked so that it can be stored and sent back."""
    try:
        json_text.check(value)
    except ValueError as error:
        raise MalformedResponseError(f"the reply holds {error}") from None
    return value
