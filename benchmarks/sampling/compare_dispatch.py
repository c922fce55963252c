#!/usr/bin/env python3
"""Runs the dispatch and the native build of the benchmark in turns, and prints their ratio."""

import argparse
import json
import pathlib
import subprocess
import tempfile


def run(program, cases):
    with tempfile.NamedTemporaryFile(suffix=".json") as out:
        flags = [f"--benchmark_filter={cases}", f"--benchmark_out={out.name}", "--turns=4"]
        subprocess.run([program, *flags], check=True, stdout=subprocess.DEVNULL)
        report = json.load(out)
    return {
        each["name"].split("/iterations")[0]: each["tokendraw_us"] for each in report["benchmarks"]
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path, help="where the two programs are")
    parser.add_argument("--cases", default="core/.*/128256")
    parser.add_argument("--repeats", type=int, default=3, help="the best of them counts")
    args = parser.parse_args()

    programs = [
        args.folder.resolve() / name for name in ("bench_sampling", "bench_sampling_native")
    ]
    rounds = [[run(program, args.cases) for program in programs] for _ in range(args.repeats)]
    print("| case | dispatch µs | native µs | ratio |\n|---|--:|--:|--:|")
    for name in rounds[0][0]:
        dispatch, native = (min(pair[side][name] for pair in rounds) for side in (0, 1))
        print(f"| {name} | {dispatch:.1f} | {native:.1f} | {dispatch / native:.2f} |")


if __name__ == "__main__":
    main()
