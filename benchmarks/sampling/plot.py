#!/usr/bin/env python3
"""Draws the headline chart from `bench_sampling --benchmark_out=FILE.json`."""

import argparse
import json

import matplotlib

matplotlib.use("svg")
from matplotlib import pyplot

CHAINS = {
    "greedy/peaked": "greedy",
    "min_p/peaked": "temperature, min-p",
    "chat/peaked": "temperature, top-k, top-p, min-p",
    "penalty+chat/peaked": "the same after a repetition penalty",
    "temperature/peaked": "temperature alone",
    "top_p/peaked": "temperature, top-p",
    "top_p/flat": "the same on flat rows",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", help="the benchmark's JSON")
    parser.add_argument("chart", help="the SVG file to write")
    parser.add_argument("--size", type=int, default=128256)
    args = parser.parse_args()

    with open(args.figures, encoding="utf-8") as file:
        report = json.load(file)
    # The median of repetitions comes after them, and so replaces them.
    kept = [run for run in report["benchmarks"] if run.get("aggregate_name", "median") == "median"]
    by_name = {run["name"].split("/iterations")[0]: run for run in kept}
    names = [f"core/{chain}/{args.size}" for chain in CHAINS]
    if missing := [name for name in names if name not in by_name]:
        parser.error(f"{args.figures} lacks {', '.join(missing)}")
    runs = [by_name[name] for name in names]

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "tokendraw", "font.size": 10})
    figure, axes = pyplot.subplots(figsize=(8.5, 3.8), layout="constrained")
    for place, run in enumerate(runs):
        ours, theirs = run["tokendraw_us"], run["llama_us"]
        axes.plot([ours, theirs], [place, place], color="#c8ccd0", zorder=1)
        axes.text((ours * theirs) ** 0.5, place - 0.12, f"{theirs / ours:.0f}× faster", ha="center")
    for key, label, colour, marker in [
        ("floor_us", "one read of the row", "#222222", "|"),
        ("tokendraw_us", "tokendraw", "#1565c0", "o"),
        ("llama_us", "llama.cpp", "#c75b12", "s"),
    ]:
        axes.scatter(
            [run[key] for run in runs], range(len(runs)), 50, colour, marker=marker, label=label
        )
    axes.set(xscale="log", ylim=(len(runs) - 0.5, -0.7), xlabel="µs a token")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_yticks(range(len(runs)), CHAINS.values())
    axes.set_title(
        f"{args.size:,} logits on {report['context']['cpu']}, {report['context']['kernels']}"
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right", frameon=False)
    figure.savefig(args.chart, metadata={"Date": None})


if __name__ == "__main__":
    main()
