#!/usr/bin/env python3
"""Prints the CPU seconds that each source beside this script takes to compile at -O2."""

import argparse
import os
import resource
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent


def cpu_seconds(command: list[str]) -> float:
    """The user and system time of one command."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", help="names without .cpp; all by default")
    parser.add_argument("--compiler", default="g++")
    parser.add_argument("--packages", type=Path, action="append", help="a dependency's include folder")
    parser.add_argument("--against", type=Path, help="another checkout, to time its headers too")
    parser.add_argument("--repeats", type=int, default=1, help="the least time counts")
    options = parser.parse_args()

    root = HERE.parents[1]
    modes = {"headers": [f"-I{root}/include"], "compiled": [f"-I{root}/include", "-DTOKENDRAW_COMPILED"]}
    if options.against:
        modes["other"] = [f"-I{options.against}/include"]
    common = [options.compiler, "-std=c++20", "-O2", "-c", "-o", os.devnull]
    for folder in options.packages or root.glob("build/_deps/*/include"):
        common += ["-isystem", str(folder)]

    print("source    " + "".join(f"{mode:>10}" for mode in modes))
    for name in options.sources or sorted(path.stem for path in HERE.glob("*.cpp")):
        commands = [[*common, *flags, str(HERE / f"{name}.cpp")] for flags in modes.values()]
        rounds = [[cpu_seconds(command) for command in commands] for _ in range(options.repeats)]
        least = [min(times) for times in zip(*rounds, strict=True)]
        print(f"{name:10}" + "".join(f"{seconds:10.1f}" for seconds in least), flush=True)


if __name__ == "__main__":
    main()
