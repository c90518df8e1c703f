"""The main workloads as one SVG: a panel of bars for each, on its worst protocol."""

from collections.abc import Iterator
from html import escape

from .jobs import CONTESTANTS
from .report import COLUMN_NAMES, LABELS, Line, Result, figure
from .rows import Row

_COLOURS = {"mycomodel": "#1a7f5a"}
_PANEL_WIDTH, _PANEL_HEIGHT, _TOP, _MARGIN = 450, 160, 72, 24
_LABEL_WIDTH, _LONGEST_BAR = 88, 240


def svg(results: list[Result]) -> str:
    """Draw the rows in which mycomodel and a peer both ran, two panels abreast."""
    panels = [(r.row, *worst) for r in results if not r.row.is_count and (worst := r.worst())]
    width = 2 * _PANEL_WIDTH + _MARGIN
    height = _TOP + (len(panels) + 1) // 2 * _PANEL_HEIGHT
    note = "Shorter is better. Each panel has its own scale, and shows mycomodel's worst protocol."
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
        ' font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(
            _MARGIN, 32, "Client CPU time and memory, over TLS", 'font-size="18" font-weight="bold"'
        ),
        _text(_MARGIN, 52, note, 'fill="#59636e"'),
    ]
    for n, (row, ratio, line) in enumerate(panels):
        x, y = _MARGIN + n % 2 * _PANEL_WIDTH, _TOP + n // 2 * _PANEL_HEIGHT
        shapes += (f'<g transform="translate({x} {y})">', *_panel(row, ratio, line), "</g>")
    return "\n".join([*shapes, "</svg>\n"])


def _panel(row: Row, ratio: float, line: Line) -> Iterator[str]:
    costs = line.costs | line.estimates
    yield _text(0, 16, row.title, 'font-size="13" font-weight="bold"')
    note = f"{LABELS[line.protocol]}: the best peer costs {ratio:.1f} times as much"
    yield _text(0, 33, note, 'fill="#59636e"')
    for n, name in enumerate(name for name in CONTESTANTS if name in costs):
        y, length = 44 + 19 * n, max(1, _LONGEST_BAR * costs[name] / max(costs.values()))
        weight = 'font-weight="bold"' if name == "mycomodel" else ""
        label = COLUMN_NAMES.get(name, name)
        yield _text(_LABEL_WIDTH - 8, y + 11, label, f'text-anchor="end" {weight}')
        colour = _COLOURS.get(name, "#8c959f")
        yield f'<rect x="{_LABEL_WIDTH}" y="{y}" width="{length:.1f}" height="14" fill="{colour}"/>'
        cost = f"{figure(row, line, name)} {row.unit}"
        yield _text(_LABEL_WIDTH + length + 6, y + 11, cost, weight)


def _text(x: float, y: float, text: str, attributes: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(text)}</text>'
