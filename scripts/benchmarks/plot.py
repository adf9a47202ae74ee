"""Draws docs/benchmarks.svg from the rows of docs/benchmarks.md that end in a ratio.

Usage: python scripts/benchmarks/plot.py
"""

import re
from pathlib import Path

import matplotlib.pyplot as plt

PAGE = Path(__file__).parents[2] / "docs" / "benchmarks.md"
GOAL = 2

rows = re.findall(r"^\| ([^|]+) \|.* ([\d.]+)x \|$", PAGE.read_text("utf-8"), re.MULTILINE)
names, ratios = [name for name, _ in rows], [float(ratio) for _, ratio in rows]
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
