"""How a reply ended, and the one function that judges it. A reply is good only on evidence."""

from msgspec import Struct

from mycomodel._util import json_text
from mycomodel.accumulator import build_call, call_fault
from mycomodel.errors import (
    ExecutionError,
    MalformedResponseError,
    NetworkError,
    RefusalError,
    RequestTooLargeError,
)
from mycomodel.messages import ToolUse, TurnEndReason
from mycomodel.protocols.decoding.expectations import Expectations
from mycomodel.protocols.decoding.stop_reasons import NORMAL, StopFault, StopReasons
from mycomodel.usage import TokenUsage

_UNFINISHED = (TurnEndReason.MAX_TOKENS, TurnEndReason.PAUSED)
_TOKENS_FOR_THE_ENDING = 10
_TOKENS_FOR_MARKUP = 6  # What a chat template puts around a block or a call.


class ReceivedCall(Struct, frozen=True):
    name: str
    arguments: str
    closed: bool
    """The stream said that its arguments are complete."""
    damaged: bool = False
    """Some of its bytes were not UTF-8."""


class Ending(Struct, frozen=True, kw_only=True):
    """What a reader saw."""

    terminated: bool
    """The protocol's terminal event came, or the reply came whole."""
    stops: tuple[str, ...] = ()
    native_stop: str | None = None
    """The reason that a gateway got, where it passes that on beside its own."""
    is_cut: bool = False
    """Something other than a stop reason shows that the token limit ended the reply."""
    skipped: bool = False
    """Something that was not understood was skipped."""
    refusal: str = ""
    refusal_reason: str = ""
    text: str = ""
    calls: tuple[ReceivedCall, ...] = ()
    has_answer: bool = False
    """Text or an image arrived."""
    has_other_output: bool = False
    """The model thought or used a hosted tool, which takes tokens that need not show."""
    usage: TokenUsage | None = None
    most_tokens_seen: int | None = None
    """An upper bound on the tokens that arrived, from a server that streams them one by one."""


class Verdict(Struct, frozen=True):
    reason: TurnEndReason
    raw_reason: str | None
    calls: list[ToolUse]


def judge(ending: Ending, expected: Expectations) -> Verdict:
    """Raises `GenerateError` unless the reply is whole and is what was asked for."""
    reason, raw_reason = _stop_reason(ending, expected.stop_reasons)
    _require_an_end(ending, expected, reason)
    usage, limit = ending.usage, expected.output_limit
    _require_whole_prompt(usage, expected.least_input_tokens)
    at_limit = bool(usage and limit and usage.output_tokens >= limit)
    calls = [
        _whole_call(
            call,
            TurnEndReason.MAX_TOKENS if at_limit else reason,
            bool(ending.stops),
            call is ending.calls[-1],
        )
        for call in ending.calls
    ]
    if reason in NORMAL and not at_limit:
        _require_counted_tokens(ending, expected)
    _require_tool_choice(calls, reason, expected)
    if reason in NORMAL and calls:
        reason = TurnEndReason.TOOL_USE
    elif reason is TurnEndReason.TOOL_USE:
        reason = TurnEndReason.OTHER
    return Verdict(reason, raw_reason, calls)


def _meaning(stop: str, known: StopReasons) -> TurnEndReason | StopFault:
    word = stop.partition(":")[0].lower()  # Gemini adds a cause, as in "content_filter: SAFETY".
    return known.get(word, StopFault.INTERRUPTED if "error" in word else TurnEndReason.OTHER)


def _stop_reason(ending: Ending, known: StopReasons) -> tuple[TurnEndReason, str | None]:
    """One reason may follow another, and a later one never hides a fault or a cut."""
    words = {_meaning(ending.native_stop, known): ending.native_stop} if ending.native_stop else {}
    reason, raw_reason = TurnEndReason.END_TURN, None
    for each in ending.stops:
        words[meaning := _meaning(each, known)] = each
        says_more = raw_reason is None or (reason in NORMAL and meaning is not reason.END_TURN)
        if says_more and isinstance(meaning, TurnEndReason):
            reason, raw_reason = meaning, each
    if ending.refusal or StopFault.REFUSED in words:
        refusal = json_text.mend_surrogates(ending.refusal)
        why = refusal or ending.refusal_reason or words[StopFault.REFUSED]
        raise RefusalError(
            f"the model refused, or was filtered: {why}", partial_text=ending.text + refusal
        )
    if stop := words.get(StopFault.REJECTED):
        why = f"{stop} ({ending.refusal_reason})" if ending.refusal_reason else stop
        raise MalformedResponseError(f"the provider rejected the model's output: {why}")
    if stop := words.get(StopFault.INTERRUPTED):
        raise ExecutionError(f"the server interrupted the reply: {stop}", retryable=True)
    if stop := words.get(TurnEndReason.MAX_TOKENS):
        return TurnEndReason.MAX_TOKENS, stop if stop in ending.stops else _last(ending.stops)
    return TurnEndReason.MAX_TOKENS if ending.is_cut and reason in NORMAL else reason, raw_reason


def _last(stops: tuple[str, ...]) -> str | None:
    return stops[-1] if stops else None


def _require_an_end(ending: Ending, expected: Expectations, reason: TurnEndReason) -> None:
    if not ending.stops:
        if not ending.terminated or not (ending.has_answer or ending.calls):
            raise NetworkError("the stream ended before the reply did", retryable=True)
        if ending.skipped:
            raise MalformedResponseError(
                "the stream held an event that was not understood, and gave no stop reason"
            )
    if reason is not TurnEndReason.END_TURN or ending.has_answer or ending.calls:
        return
    if ending.has_other_output and expected.stop_sequences:
        return  # A stop sequence can hit inside the thinking.
    if not ending.terminated:  # Some servers give the reason after the thinking, then the answer.
        raise NetworkError("the stream ended before the reply did", retryable=True)


def _require_whole_prompt(usage: TokenUsage | None, least: int) -> None:
    if usage and 0 < usage.input_tokens < least:
        raise RequestTooLargeError(
            f"the server read only {usage.input_tokens:,} tokens of a prompt that has {least:,} or"
            " more, and dropped the rest to fit its window; shorten the history, or raise the"
            " server's window (on Ollama, OLLAMA_CONTEXT_LENGTH)"
        )


def _whole_call(
    call: ReceivedCall, reason: TurnEndReason, has_stop: bool, is_last: bool
) -> ToolUse:
    if call.damaged:
        raise call_fault(call.name, "is not valid UTF-8", TurnEndReason.END_TURN)
    use = build_call(call.name, call.arguments, reason)
    if not use.input:
        # Some servers send `{}` ahead of the real arguments, so even that can be half a call.
        is_closed = (call.closed and has_stop) or "{" in call.arguments
        if not is_closed or (reason is TurnEndReason.MAX_TOKENS and is_last):
            raise call_fault(call.name, "was never closed", reason)
    return use


def _require_counted_tokens(ending: Ending, expected: Expectations) -> None:
    if not (usage := ending.usage):
        return
    if ending.most_tokens_seen is not None:
        arrived = ending.most_tokens_seen + _TOKENS_FOR_MARKUP * (1 + 2 * len(ending.calls))
    elif (ending.text and not ending.text.isspace()) or ending.calls or ending.has_other_output:
        return  # Many servers count reasoning that they neither show nor report.
    elif ending.has_answer and not ending.text:
        return
    else:
        arrived = len(ending.text.encode())
    stop_sequence = max(
        (len(stop.encode(errors="replace")) for stop in expected.stop_sequences), default=0
    )
    missing = usage.output_tokens - usage.reasoning_tokens - arrived - stop_sequence
    if missing > _TOKENS_FOR_THE_ENDING:
        raise MalformedResponseError(
            f"the server counted {usage.output_tokens} output tokens, of which {missing} or more"
            " never arrived; it may have dropped a call to a tool that was not offered"
        )


def _require_tool_choice(
    calls: list[ToolUse], reason: TurnEndReason, expected: Expectations
) -> None:
    for call in calls:
        if expected.forbids_calls or expected.only_tool not in (None, call.name):
            raise MalformedResponseError(f"the model called {call.name!r} against tool_choice")
    if len(calls) > 1 and not expected.allows_parallel_calls:
        raise MalformedResponseError(
            f"the model made {len(calls)} calls against parallel_tool_calls"
        )
    if expected.requires_a_call and not calls and reason not in _UNFINISHED:
        raise MalformedResponseError("the model called no tool, though tool_choice demands a call")
