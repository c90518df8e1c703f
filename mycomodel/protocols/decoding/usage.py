"""Token counts, which servers report in pieces and do not always add up."""

from mycomodel.parts import TokenUsage


class UsageTally:
    """Keeps the last value of each count."""

    input_excludes_cache = False

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def report(self, **counts: int | None) -> None:
        """Take `input`, `output`, `total`, `cached`, `written`, `reasoning` and `audio`."""
        for name, count in counts.items():
            if count is not None and count >= 0:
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
