"""Results, and their Markdown tables."""

from collections.abc import Iterable
from typing import NamedTuple

from .jobs import ANTHROPIC, COMPLETIONS, RESPONSES
from .rows import PEERS, UNITS, Row

LABELS = {ANTHROPIC: "Messages", RESPONSES: "Responses", COMPLETIONS: "Chat"}


class Result(NamedTuple):
    """One row's costs, by protocol and then by column."""

    row: Row
    costs: dict[str, dict[str, float]]

    def ratio(self, protocol: str) -> float | None:
        """The figure that the target is about, unless one side of it was not run."""
        costs = self.costs[protocol]
        if not self.row.is_race:
            first, second = costs.values()
            return second / first
        peers = [costs[peer] for peer in PEERS if peer in costs]
        return min(peers) / costs["mycomodel"] if peers and "mycomodel" in costs else None

    def worst(self) -> tuple[float, str] | None:
        """The least favourable ratio, and its protocol."""
        ratios = [(ratio, protocol) for protocol in self.costs if (ratio := self.ratio(protocol))]
        return (min if self.row.is_race else max)(ratios, default=None)


def details(results: list[Result]) -> str:
    """Every figure of one group of rows."""
    columns = list(next(iter(results[0].costs.values())))
    lines = []
    for result in results:
        row = result.row
        for n, (protocol, costs) in enumerate(result.costs.items()):
            ratio = result.ratio(protocol)
            lines.append(
                [
                    "" if n else f"{row.title} ({row.unit})",
                    _label(row, protocol),
                    *(number(row, costs[column]) for column in columns),
                    f"{ratio:.2f}x" if ratio else "",
                ]
            )
    return _table(["Workload", "Protocol", *columns, "Ratio"], lines)


def summary(results: Iterable[Result]) -> str:
    """Each row's ratio on its worst protocol, beside the target."""
    lines = []
    for result in results:
        if worst := result.worst():
            row, (ratio, protocol) = result.row, worst
            met = ratio >= row.target if row.is_race else ratio <= row.target
            target = f"{'at least' if row.is_race else 'at most'} {row.target:g}x"
            verdict = "yes" if met else "**no**"
            lines.append([row.title, _label(row, protocol), f"{ratio:.2f}x", target, verdict])
    return _table(["Workload", "Worst protocol", "Ratio", "Target", "Met"], lines)


def _label(row: Row, protocol: str) -> str:
    return LABELS[protocol] if row.by_protocol else ""


def number(row: Row, cost: float) -> str:
    """A cost in the row's unit, to about three figures."""
    value = cost / row.per / UNITS[row.unit]
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def _table(head: list[str], lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(head, *lines, strict=True)]
    return "\n".join(
        "| " + " | ".join(map(str.ljust, line, widths)) + " |"
        for line in (head, ["-" * width for width in widths], *lines)
    )
