"""Results, and their Markdown tables."""

from collections.abc import Iterable
from typing import NamedTuple

from .jobs import ANTHROPIC, COMPLETIONS, CONVERSE, GEMINI, OLLAMA, PEERS, RESPONSES
from .rows import UNITS, Row

LABELS = {
    ANTHROPIC: "Messages",
    RESPONSES: "Responses",
    COMPLETIONS: "Chat",
    OLLAMA: "Ollama",
    GEMINI: "Gemini",
    CONVERSE: "Converse",
}
COLUMN_NAMES = {"sdk": "Official client"}


class Line(NamedTuple):
    """A row's figures by column, on one protocol and through one interface."""

    protocol: str
    via: str
    costs: dict[str, float]
    estimates: dict[str, float]  # for the peers that ran only at a smaller size; in no ratio


class Result(NamedTuple):
    """All the figures of one row."""

    row: Row
    lines: list[Line]

    def score(self, line: Line) -> float | None:
        """The ratio or the count that the target is about, unless one side of it was not run."""
        costs = line.costs
        if self.row.is_count:
            return costs.get("mycomodel")
        if not self.row.is_race:
            *_, before, last = costs.values()
            return last / before
        peers = [costs[peer] for peer in PEERS if peer in costs]
        return min(peers) / costs["mycomodel"] if peers and "mycomodel" in costs else None

    def worst(self) -> tuple[float, Line] | None:
        """The least favourable score, and its line."""
        scored = [(score, line) for line in self.lines if (score := self.score(line)) is not None]
        pick = min if _more_is_better(self.row) else max
        return pick(scored, key=lambda pair: pair[0]) if scored else None


def details(results: list[Result]) -> str:
    """Every figure of one group of rows."""
    return _figures([(result, line) for result in results for line in result.lines])


def worst_cases(results: list[Result]) -> str:
    """Each row's figures on its worst protocol."""
    return _figures([(result, worst[1]) for result in results if (worst := result.worst())])


def targets(results: Iterable[Result]) -> str:
    """Each row's worst score, beside its target."""
    lines = []
    for result in results:
        if worst := result.worst():
            row, (score, line) = result.row, worst
            met = score >= row.target if _more_is_better(row) else score <= row.target
            bound, times = "least" if _more_is_better(row) else "most", "" if row.is_count else "x"
            shown = f"{score:g}" if row.is_count else f"{score:.2f}x"
            target, verdict = f"at {bound} {row.target:g}{times}", "yes" if met else "**no**"
            lines.append([row.title, _label(row, line), shown, target, verdict])
    return _table(["Workload", "Worst case", "Figure", "Target", "Met"], lines)


def figure(row: Row, line: Line, column: str) -> str:
    """A cost in the row's unit, to about three figures; nothing if it was not run."""
    cost = line.costs.get(column, line.estimates.get(column))
    if cost is None:
        return ""
    value = cost / row.per / UNITS[row.unit]
    decimals = 0 if value >= 100 or row.is_count else 1 if value >= 10 else 2
    return f"{'~' if column in line.estimates else ''}{value:,.{decimals}f}"


def _more_is_better(row: Row) -> bool:
    return row.is_race and not row.is_count


def _figures(shown: list[tuple[Result, Line]]) -> str:
    widest = max((list(result.row.columns) for result, _ in shown), key=len, default=[])
    columns = list(dict.fromkeys([*widest, *(c for r, _ in shown for c in r.row.columns)]))
    lines, above = [], None
    for result, line in shown:
        row, score = result.row, result.score(line)
        title = f"{row.title} ({row.unit})" if row.unit else row.title
        figures = (figure(row, line, column) for column in columns)
        ratio = "" if score is None or row.is_count else f"{score:.2f}x"
        lines.append(["" if row is above else title, _label(row, line), *figures, ratio])
        above = row
    names = (COLUMN_NAMES.get(column, column) for column in columns)
    return _table(["Workload", "Protocol", *names, "Ratio"], lines)


def _label(row: Row, line: Line) -> str:
    if row.measure == "function":
        return ""
    label = LABELS[line.protocol]
    return f"{label}, {line.via}" if len(row.interfaces) > 1 else label


def _table(head: list[str], lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(head, *lines, strict=True)]
    return "\n".join(
        "| " + " | ".join(map(str.ljust, line, widths)) + " |"
        for line in (head, ["-" * width for width in widths], *lines)
    )
