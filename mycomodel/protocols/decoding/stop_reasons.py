"""The words in which providers say why a reply stopped, and what each means."""

from collections.abc import Mapping
from enum import StrEnum, auto

from mycomodel.messages import TurnEndReason

NORMAL = (TurnEndReason.END_TURN, TurnEndReason.TOOL_USE)


class StopFault(StrEnum):
    """A stop reason that fails the reply."""

    REFUSED = auto()
    REJECTED = auto()
    """The provider found the model's output unusable."""
    INTERRUPTED = auto()
    """The server gave up, and another attempt may work."""


StopReasons = Mapping[str, TurnEndReason | StopFault]
"""By the provider's word in lower case. Any other is `OTHER`."""


def stop_words(
    meaning: TurnEndReason | StopFault, words: str
) -> dict[str, TurnEndReason | StopFault]:
    return dict.fromkeys(words.split(), meaning)


COMMON_STOP_REASONS = (
    stop_words(TurnEndReason.END_TURN, "end_turn stop stop_sequence eos eos_token completed")
    | stop_words(TurnEndReason.TOOL_USE, "tool_use tool_calls function_call")
    | stop_words(TurnEndReason.MAX_TOKENS, "max_tokens length max_output_tokens model_length")
    | stop_words(TurnEndReason.MAX_TOKENS, "model_context_window_exceeded")
    | stop_words(TurnEndReason.PAUSED, "pause_turn")
    | stop_words(StopFault.REFUSED, "refusal content_filter content_filtered guardrail_intervened")
    | stop_words(StopFault.REFUSED, "sensitive safety recitation prohibited_content blocklist spii")
    | stop_words(StopFault.REJECTED, "schema_enforcement_failed function_call_filter")
    | stop_words(StopFault.REJECTED, "malformed_function_call unexpected_tool_call")
    | stop_words(StopFault.REJECTED, "malformed_tool_use malformed_model_output")
    | stop_words(StopFault.INTERRUPTED, "error network_error insufficient_system_resource")
    | stop_words(StopFault.INTERRUPTED, "abort aborted cancelled canceled failed timeout")
)
"""Gateways pass one protocol's words through another, so drivers start from all of them."""
