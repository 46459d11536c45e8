"""Curves as an SVG file, for commands that have no page to draw on."""

from collections.abc import Mapping, Sequence
from html import escape

Lines = Mapping[str, Sequence[tuple[float, float]]]

_COLORS = ["#1f6fb2", "#c2410c", "#15803d", "#7e3fb8", "#b4236b", "#0f766e", "#8a6100", "#52606d"]
_WIDTH, _HEIGHT, _MARGIN, _TICKS = 380, 260, 50, 4


def _panel(left: int, x_title: str, lines: Lines) -> list[str]:
    xs, ys = zip(*(point for points in lines.values() for point in points), strict=True)
    wide, low, high = max(xs) or 1, min(ys) - 1, max(ys) + 1

    def place(x: float, y: float) -> tuple[float, float]:
        return round(left + _WIDTH * x / wide, 1), round(30 + _HEIGHT * (high - y) / (high - low), 1)

    parts = [f'<text x="{left}" y="18">F1 by {escape(x_title)}</text>']
    for tick in range(_TICKS + 1):
        x, y = wide * tick / _TICKS, low + (high - low) * tick / _TICKS
        across, down = place(x, y)
        parts.append(f'<path d="M{left} {down}h{_WIDTH}" stroke="#ddd"/>')
        parts.append(f'<text x="{left - 6}" y="{down + 4}" text-anchor="end">{y:.1f}</text>')
        parts.append(f'<text x="{across}" y="{_HEIGHT + 48}" text-anchor="middle">{x:.0f}</text>')
    for number, points in enumerate(lines.values()):
        color, placed = _COLORS[number % len(_COLORS)], [place(*point) for point in points]
        path = " ".join(f"{x},{y}" for x, y in placed)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{color}" stroke-width="2"/>')
        parts += [f'<circle cx="{x}" cy="{y}" r="3" fill="{color}"/>' for x, y in placed]
    return parts


def svg(panels: Mapping[str, Lines]) -> str:
    """Draw one panel for each title of an x axis, side by side, all with the same lines."""
    step = _WIDTH + _MARGIN + 20
    parts = [part for n, panel in enumerate(panels.items()) for part in _panel(_MARGIN + n * step, *panel)]
    for number, name in enumerate(next(iter(panels.values()))):
        color = _COLORS[number % len(_COLORS)]
        parts.append(
            f'<text x="{len(panels) * step + 10}" y="{40 + 20 * number}" fill="{color}">{escape(name)}</text>'
        )
    size = f'width="{len(panels) * step + 150}" height="{_HEIGHT + 60}"'
    body = '<rect width="100%" height="100%" fill="#fff"/>' + "".join(parts)
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">{body}</svg>\n'
