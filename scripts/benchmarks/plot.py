"""Draws docs/benchmarks.svg from the tables of docs/benchmarks.md.

Usage: python scripts/benchmarks/plot.py
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"
GOAL = 2


def ratios_in(page: str) -> Iterator[tuple[str, float]]:
    """Those that end a row, and over HTTP those of each interface's rows to the baseline's below them."""
    table = [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in page.splitlines() if line[:1] == "|"
    ]
    header: list[str] = []
    for above, (name, *cells) in pairwise(table):
        if name == "---":
            header = above[1:]
        elif re.fullmatch(r"[\d.]+x", cells[-1]):
            yield name, float(cells[-1][:-1])
        elif name.startswith("Baseline's"):
            for library, *sides in zip(header, above[1:], cells, strict=True):
                ours, theirs = (float(side.split(" / ")[1].replace(",", "")) for side in sides)
                yield f"{above[0]} over HTTP: {library}", round(theirs / ours, 1)


rows = list(ratios_in(PAGE.read_text("utf-8")))
names, ratios = zip(*rows, strict=True)
plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "wellread", "font.size": 9})
figure, axes = plt.subplots(figsize=(8.5, 0.24 * len(rows) + 0.9), layout="constrained")
colours = ["#2f6f5e" if ratio >= GOAL else "#c9962b" if ratio >= 1 else "#b4412f" for ratio in ratios]
bars = axes.barh(range(len(rows)), [ratio - 1 for ratio in ratios], 0.7, left=1, color=colours)
axes.bar_label(bars, [f"{ratio}x" for _, ratio in rows], padding=3)
axes.axvline(1, color="black", linewidth=0.8)
axes.axvline(GOAL, color="grey", linewidth=0.8, linestyle=":", zorder=0)
axes.set(xscale="log", xlim=(min(*ratios, 1) / 1.8, max(ratios) * 1.8), ylim=(len(rows) - 0.4, -0.6))
axes.xaxis.set_major_formatter("{x:g}x")
axes.set_yticks(range(len(rows)), names)
axes.set_xlabel(f"Times better than the baseline. Amber is under {GOAL}x; red loses.")
axes.spines[["top", "right", "left"]].set_visible(False)
axes.tick_params(axis="y", length=0)
figure.savefig(PAGE.with_suffix(".svg"), metadata={"Date": None, "Creator": None})
