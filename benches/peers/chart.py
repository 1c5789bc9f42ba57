"""Draws the scoring race's saved results: chart.py target/peers/scoring.json > docs/race.svg"""

import json
import math
import statistics
import sys
from pathlib import Path
from typing import Any

SERIES = {"single": ("one row", "#1f6fb2"), "batch": ("batch", "#d9730d")}
LEFT, WIDTH, TOP, ROW = 130, 440, 70, 28


def text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {more}>{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def draw(results: dict[str, Any]) -> str:
    """Bars on a logarithmic axis that start at 1, so that a loss points left."""
    ratios = [result[call]["ratio"] for result in results.values() for call in SERIES]
    low, high = (
        min(0, math.floor(math.log2(min(ratios)))),
        max(1, math.ceil(math.log2(max(ratios)))),
    )
    bottom = TOP + ROW * len(results)

    def place(ratio: float) -> float:
        return LEFT + WIDTH * (math.log2(ratio) - low) / (high - low)

    title = "Scorelet's speed over the fastest peer's, on the same model"
    parts = [f"<title>{title}</title>", box(0, 0, 760, bottom + 30, "#fff")]
    parts.append(text(LEFT, 24, title, 'font-size="14" font-weight="bold"'))
    for power in range(low, high + 1):
        x = place(2.0**power)
        parts.append(box(x - 0.5, TOP - 4, 1, bottom - TOP + 4, "#ddd" if power else "#444"))
        parts.append(text(x, bottom + 16, f"{2.0**power:g}×", 'text-anchor="middle"'))
    for side, (call, (label, colour)) in enumerate(SERIES.items()):
        mean = statistics.geometric_mean(result[call]["ratio"] for result in results.values())
        parts.append(box(LEFT + 230 * side, 39, 10, 10, colour))
        parts.append(text(LEFT + 230 * side + 15, 48, f"{label}: geometric mean {mean:.1f}×"))
        for row, result in enumerate(results.values()):
            ratio, y = result[call]["ratio"], TOP + ROW * row + 11 * side
            start, end = sorted([place(1), place(ratio)])
            parts.append(box(start, y, end - start, 10, colour))
            parts.append(
                text(end + 4, y + 9, f"{ratio:.1f}× {result[call]['fastest']}", 'font-size="10"')
            )
    for row, name in enumerate(results):
        parts.append(text(LEFT - 8, TOP + ROW * row + 15, name, 'text-anchor="end"'))
    style = 'font-family="sans-serif" font-size="12" fill="#222" role="img"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {bottom + 30}" {style}>'
    return "\n".join([opening, *parts, "</svg>"])


if __name__ == "__main__":
    print(draw(json.loads(Path(sys.argv[1]).read_text())))
