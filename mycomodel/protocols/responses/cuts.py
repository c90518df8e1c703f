"""Local servers call a cut reply completed, so only its length gives it away."""

from mycomodel.protocols.decoding.builder import PartBuilder
from mycomodel.protocols.encoding.options import ResolvedOptions
from mycomodel.usage import TokenUsage

_LEAST_WINDOW = 2048
_SENTENCE_ENDS = tuple(".!?。！？`}")  # noqa: RUF001


def has_used_all_tokens(usage: TokenUsage, options: ResolvedOptions, builder: PartBuilder) -> bool:
    if usage.output_tokens == options.output_limit:
        return True
    if options.dialect.reports_cuts or builder.calls:
        return False
    total = usage.input_tokens + usage.output_tokens
    # A window that we were not told is nearly always a power of two.
    is_likely_window = total >= _LEAST_WINDOW and total.bit_count() == 1
    fills_a_window = total == options.spec.context_window_tokens or is_likely_window
    return fills_a_window and not builder.text().rstrip().endswith(_SENTENCE_ENDS)
