"""Token counts, which servers report in pieces and do not always add up."""

import math
from typing import Any, TypeVar

import msgspec

from mycomodel.usage import TokenUsage

T = TypeVar("T")

_LARGEST_COUNT = 2**53


class UsageTally:
    """Keeps the last value of each count."""

    input_excludes_cache = False

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self.raw: dict[str, Any] | None = None
        """The server's own objects, each laid over the one before."""

    def read(self, raw: object, into: type[T]) -> T | None:
        """Note a server's usage object, and return it as a struct."""
        if isinstance(raw, dict):
            self.note(raw)
        return counts_in(raw, into)

    def note(self, raw: dict[str, Any]) -> None:
        if None in raw.values():
            raw = {name: value for name, value in raw.items() if value is not None}
        self.raw = self.raw | raw if self.raw else raw

    def report(self, **counts: int | None) -> None:
        """Take `input`, `output`, `total`, `cached`, `written`, `reasoning` and `audio`."""
        for name, count in counts.items():
            if count is not None and 0 <= count < _LARGEST_COUNT:
                self._counts[name] = count

    def total(self) -> TokenUsage | None:
        """The counts with every subset inside its total; `None` if none was reported."""
        return self._add_up(**self._counts) if self._counts else None

    def _add_up(
        self,
        input: int = 0,
        output: int = 0,
        total: int = 0,
        cached: int = 0,
        written: int = 0,
        reasoning: int = 0,
        audio: int = 0,
    ) -> TokenUsage:
        # What only the total shows was counted apart: audio or cache in, or else reasoning out.
        apart = total - input - output if "input" in self._counts else 0
        if self.input_excludes_cache:
            input += cached + written
        elif apart > 0 and apart != reasoning and apart in (audio, cached, cached + written):
            input += apart
        else:
            input += cached if cached > input else 0
            if apart > 0:
                reasoning = self._counts.get("reasoning", apart if "output" in self._counts else 0)
                output += apart
        return TokenUsage(
            input, output, min(cached, input), min(written, input), min(reasoning, output)
        )


def counts_in(raw: object, into: type[T]) -> T | None:
    """A server's usage object as a struct. Bookkeeping never costs a reply."""
    if not isinstance(raw, dict):
        return None
    try:
        return msgspec.convert(raw, into)
    except (msgspec.ValidationError, UnicodeError):
        return _without_odd_fields(raw, into)


def _without_odd_fields(raw: dict[str, Any], into: type[T]) -> T:
    sound: dict[str, Any] = {}
    for name, value in raw.items():
        try:
            msgspec.convert(field := {name: _as_counts(value)}, into)
        except (msgspec.ValidationError, UnicodeError):
            continue
        sound |= field
    return msgspec.convert(sound, into)


def _as_counts(value: Any) -> Any:
    """Counts that were written as floats or strings, rounded."""
    if isinstance(value, dict):
        return {name: _as_counts(each) for name, each in value.items()}
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return round(number) if math.isfinite(number) else None
