"""Token counts, which servers report in pieces and do not always add up."""

from mycomodel.parts import TokenUsage


class UsageTally:
    """Keeps the last value of each count."""

    def __init__(self, input_excludes_cache: bool = False) -> None:
        self._input_excludes_cache = input_excludes_cache
        self._counts: dict[str, int] = {}

    def report(self, **counts: object) -> None:
        """Take `input`, `output`, `total`, `cached`, `written`, `reasoning` and `audio`."""
        for name, count in counts.items():
            if isinstance(count, int):
                self._counts[name] = max(count, 0)

    def total(self) -> TokenUsage | None:
        """The counts with every subset inside its total; `None` if none was reported."""
        if not self._counts:
            return None
        names = ("input", "output", "total", "cached", "written", "reasoning", "audio")
        input, output, total, cached, written, reasoning, audio = (
            self._counts.get(name, 0) for name in names
        )
        # What only the total shows was counted apart: audio in, or else reasoning out.
        apart = total - input - output if self._counts.keys() >= {"input", "output"} else 0
        if self._input_excludes_cache:
            input += cached + written
        elif apart > 0 and apart != reasoning and apart in (audio, cached, cached + written):
            input += apart
        else:
            input += cached if cached > input else 0
            if apart > 0:
                output += apart
                reasoning = self._counts.get("reasoning", apart)
        return TokenUsage(
            input, output, min(cached, input), min(written, input), min(reasoning, output)
        )
