"""The main workloads as one SVG: a panel of bars for each, on its worst protocol."""

from collections.abc import Iterator
from html import escape

from .report import LABELS, Result, number
from .rows import PEERS

_NAMES = {"floor": "bare aiohttp", "sdk": "official SDK"}
_COLOURS = {"mycomodel": "#1a7f5a", "floor": "#d0d7de"}
_PANEL_WIDTH, _PANEL_HEIGHT, _TOP, _MARGIN = 430, 178, 72, 24
_LABEL_WIDTH, _LONGEST_BAR = 88, 240


def svg(results: list[Result]) -> str:
    """Draw the rows in which mycomodel and a peer both ran, two panels abreast."""
    panels = [(result, worst) for result in results if (worst := result.worst())]
    width = 2 * _PANEL_WIDTH + _MARGIN
    height = _TOP + (len(panels) + 1) // 2 * _PANEL_HEIGHT
    note = "Shorter is better. Each panel has its own scale, and shows mycomodel's worst protocol."
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
        ' font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#1f2328">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(_MARGIN, 32, "Client CPU time and memory", 'font-size="18" font-weight="bold"'),
        _text(_MARGIN, 52, note, 'fill="#59636e"'),
    ]
    for n, (result, (ratio, protocol)) in enumerate(panels):
        x, y = _MARGIN + n % 2 * _PANEL_WIDTH, _TOP + n // 2 * _PANEL_HEIGHT
        shapes += (f'<g transform="translate({x} {y})">', *_panel(result, ratio, protocol), "</g>")
    return "\n".join([*shapes, "</svg>\n"])


def _panel(result: Result, ratio: float, protocol: str) -> Iterator[str]:
    row, costs = result.row, result.costs[protocol]
    yield _text(0, 16, row.title, 'font-size="14" font-weight="bold"')
    note = f"{LABELS[protocol]}: the best peer costs {ratio:.1f} times as much"
    yield _text(0, 33, note, 'fill="#59636e"')
    for n, name in enumerate(name for name in ("floor", "mycomodel", *PEERS) if name in costs):
        y, length = 44 + 19 * n, max(1, _LONGEST_BAR * costs[name] / max(costs.values()))
        weight = 'font-weight="bold"' if name == "mycomodel" else ""
        yield _text(_LABEL_WIDTH - 8, y + 11, _NAMES.get(name, name), f'text-anchor="end" {weight}')
        colour = _COLOURS.get(name, "#8c959f")
        yield f'<rect x="{_LABEL_WIDTH}" y="{y}" width="{length:.1f}" height="14" fill="{colour}"/>'
        figure = f"{number(row, costs[name])} {row.unit}"
        yield _text(_LABEL_WIDTH + length + 6, y + 11, figure, weight)


def _text(x: float, y: float, text: str, attributes: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(text)}</text>'
