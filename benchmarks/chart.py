"""Draws the ratios in a file from `race.py --json` as a bar chart in SVG."""

import argparse
import json
import math
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

from field import new_file

SERIES = {
    "sorus:graph": ("#1b7f4d", "graph mode, against the fastest peer"),
    "sorus:eager": ("#8fcfa8", "eager mode, against the fastest peer that does not compile"),
}
WIDTH, LEFT, RIGHT, TOP, BAR, ROW = 760, 140, 620, 92, 13, 36
Rows = dict[str, dict[str, tuple[float, str]]]  # label -> series -> (ratio, rival)


def rows_of(report: dict[str, Any]) -> Rows:
    rows = {
        workload: {name: (ratio["speed"], ratio["rival"]) for name, ratio in result["ratios"].items()}
        for workload, result in report["workloads"].items()
    }
    rows["geometric mean"] = {name: (mean, "") for name, mean in report["geometric_means"].items()}
    if "tiny_ops" in rows:  # below the mean, of which it is no part
        rows["tiny_ops"] = rows.pop("tiny_ops")
    return {label: bars for label, bars in rows.items() if bars}


def text(x: float, y: float, content: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(content)}</text>'


def rectangle(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def caption(report: dict[str, Any]) -> str:
    parts = [f"{report['cores']} cores of {report['processor']}", "float32"]
    if report["batch_scale"] != 1:
        parts.append(f"{report['batch_scale']} times the batch")
    return ", ".join(parts + [f"{name} {version}" for name, version in report["versions"].items()])


def draw(rows: Rows, footnote: str) -> Iterator[str]:
    largest = max(1, *(ratio for bars in rows.values() for ratio, _ in bars.values()))
    tick = 0.5 if largest <= 4 else math.ceil(largest / 8)
    ticks = math.ceil(largest / tick)
    unit, bottom = (RIGHT - LEFT) / (ticks * tick), TOP + ROW * len(rows)
    height = bottom + 52

    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#222">'
    yield rectangle(0, 0, WIDTH, height, "#fff")
    yield text(16, 28, "Sorus's speed as a multiple of its peers' (longer is better)", 'font-size="16"')
    for line, (colour, meaning) in enumerate(SERIES.values()):
        yield rectangle(LEFT, 42 + 18 * line, 12, 12, colour)
        yield text(LEFT + 18, 52 + 18 * line, meaning)
    for index in range(ticks + 1):
        x = LEFT + index * tick * unit
        yield rectangle(x, TOP - 6, 1, bottom - TOP + 6, "#e4e4e4")
        yield text(x, bottom + 16, f"{index * tick:g}", 'text-anchor="middle"')
    yield rectangle(LEFT + unit, TOP - 6, 1, bottom - TOP + 6, "#777")  # level with the peer
    for row, (label, bars) in enumerate(rows.items()):
        y = TOP + ROW * row
        weight = "bold" if label == "geometric mean" else "normal"
        yield text(LEFT - 10, y + BAR + 4, label, f'text-anchor="end" font-weight="{weight}"')
        y += BAR * (len(SERIES) - len(bars)) / 2
        for line, (name, (ratio, rival)) in enumerate(bars.items()):
            yield rectangle(LEFT, y + BAR * line, ratio * unit, BAR - 1, SERIES[name][0])
            note = f"{ratio:.2f} ({rival})" if rival else f"{ratio:.2f}"
            yield text(LEFT + ratio * unit + 5, y + BAR * line + 10, note, f'font-size="11" font-weight="{weight}"')
    yield text(16, bottom + 40, footnote, 'font-size="11" fill="#666"')
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path, help="the race's figures")
    parser.add_argument("svg", type=new_file, help="where to write the chart")
    args = parser.parse_args()
    try:
        report = json.loads(args.json.read_text())
        rows, footnote = rows_of(report), caption(report)
    except (OSError, ValueError, KeyError, TypeError) as problem:
        parser.error(f"{args.json} is not a file from race.py --json: {problem!r}")
    if not rows:
        parser.error(f"{args.json} has no ratios: the race needs Sorus and a peer")
    args.svg.write_text("\n".join(draw(rows, footnote)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
