"""Draw the speed ratios that `python -m benchmarks.speed --json FILE` saved, with their targets."""

import argparse
import json
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from benchmarks.support.figures import Figures

_ORDER = ("batch", "single", "clients", "attention")
_BAR, _INK, _GREY = "#7fb0e0", "#1f2328", "#6e7781"
# The salt makes equal figures give an equal file.
_STYLE = {"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "speed", "text.color": _INK}


def draw(results: list[Figures], machine: str) -> Figure:
    figure = Figure(figsize=(7.2, 1.1 + 0.36 * len(results)), layout="constrained")
    axes = figure.subplots()
    rows = range(len(results))
    ratios, targets = ([result[key] for result in results] for key in ("ratio", "target"))
    lowest, highest = ([pick(result["ratios"]) for result in results] for pick in (min, max))
    right = 1.04 * max(*highest, *targets)
    bars = axes.barh(rows, ratios, height=0.6, color=_BAR, label="Median")
    spread = axes.hlines(rows, lowest, highest, color=_GREY, linewidth=1, label="Range of rounds")
    marks = axes.scatter(targets, rows, s=200, marker="|", color=_INK, zorder=3, label="Target")
    level = axes.axvline(1, color=_GREY, linewidth=0.8, linestyle=":", label="CTranslate2")
    for row, ratio in enumerate(ratios):
        axes.text(right, row, f" {ratio:.2f}×", va="center", fontweight="bold")
    axes.set_yticks(rows, [result["label"] for result in results])
    axes.set_xlim(0, right)
    axes.invert_yaxis()
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.suptitle(f"Speed over CTranslate2 int8 ({machine})", fontsize=10)
    handles = [bars, spread, marks, level]
    figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed.chart", description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="one for each model")
    parser.add_argument("--output", type=Path, required=True, help="such as docs/speed.svg")
    arguments = parser.parse_args()
    results: list[Figures] = []
    machines: dict[str, None] = {}
    for path in arguments.files:
        try:
            saved = json.loads(path.read_bytes())
            results += [saved["workloads"][name] for name in _ORDER if name in saved["workloads"]]
            machines[f"{saved['cpu']}, {saved['cores']} cores"] = None
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SystemExit(f"cannot read speed figures from {path}: {error}") from error
    if not results:
        raise SystemExit("the figures hold no comparison with CTranslate2")
    with matplotlib.rc_context(_STYLE):
        figure = draw(results, "; ".join(machines))
        try:
            figure.savefig(arguments.output, metadata={"Date": None})
        except (OSError, ValueError) as error:
            raise SystemExit(f"cannot write {arguments.output}: {error}") from error


if __name__ == "__main__":
    main()
