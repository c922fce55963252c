"""Compiles each given file as a source of its own, without output.

Most of that time goes to parsing the same headers again, so a few are precompiled. A file gets a
precompiled header only if it includes all that is in it, so it sees nothing that it would not see alone.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

INCLUDE = Path(__file__).resolve().parents[3] / "include"
# Costs are in bytes of our own code that take as long to parse.
FOREIGN_COSTS = {"nlohmann/json.hpp": 250_000, "xsimd/xsimd.hpp": 300_000}
STANDARD_COST = 12_000
# What precompiling a header costs, in plain compilations of it.
PRECOMPILING_COST = 2.5


def path_of(name: str) -> Path | None:
    """A given file or one of our headers. None for other people's headers."""
    return INCLUDE / name if name.startswith(("tokendraw/", "/")) else None


@cache
def includes(name: str, conditional: bool) -> list[str]:
    """What a file names directly; without `conditional`, only outside every #if."""
    path = path_of(name)
    found, depth = [], 0
    for line in path.read_text().splitlines() if path else []:
        depth += line.startswith("#if") - line.startswith("#endif")
        if (match := re.match(r'#include [<"](.*?)[>"]', line)) and (conditional or depth == 0):
            found.append(match[1])
    return found


@cache
def reached(name: str, conditional: bool) -> frozenset[str]:
    found, waiting = {name}, [name]
    while waiting:
        new = set(includes(waiting.pop(), conditional)) - found
        found |= new
        waiting += new
    return frozenset(found)


@cache
def cost(name: str) -> int:
    path = path_of(name)
    return path.stat().st_size if path else FOREIGN_COSTS.get(name, STANDARD_COST)


def group_by_prefix(files: list[str], conditional: bool) -> dict[frozenset[str], list[str]]:
    """Picks sets of headers to precompile, greedily, while one saves more than it costs."""
    sure = {file: reached(file, False) for file in files}
    candidates = {reached(name, False) for names in sure.values() for name in names}
    candidates |= {frozenset(name for name in names if not path_of(name)) for names in candidates}
    costs, users = {}, {}
    for prefix in sorted(candidates, key=sorted):
        costs[prefix] = sum(map(cost, frozenset().union(*(reached(name, conditional) for name in prefix))))
        # A prefix that leads back to the file would hide a cycle that breaks when the file comes first.
        possible = frozenset().union(*(reached(name, True) for name in prefix))
        users[prefix] = [file for file in files if prefix <= sure[file] and file not in possible]

    chosen = dict.fromkeys(files, frozenset[str]())

    def gain(prefix: frozenset[str]) -> float:
        saved = sum(max(0, costs[prefix] - costs[chosen[file]]) for file in users[prefix])
        return saved - PRECOMPILING_COST * costs[prefix]

    while gain(best := max(costs, key=gain)) > 0:
        chosen |= {file: best for file in users[best] if costs[best] > costs[chosen[file]]}
    return {prefix: [file for file in files if chosen[file] == prefix] for prefix in set(chosen.values())}


def compile_group(command: list[str], prefix: frozenset[str], files: list[str]) -> bool:
    def run(*arguments: str) -> bool:
        return subprocess.run([*command, *arguments]).returncode == 0

    with tempfile.TemporaryDirectory() as folder:
        header = Path(folder, "prefix.hpp")
        header.write_text("".join(f"#include <{name}>\n" for name in sorted(prefix)))
        # Both compilers look for this name beside the first header that -include gives.
        if prefix and not run("-x", "c++-header", str(header), "-o", f"{header}.gch"):
            return False
        start = ["-Winvalid-pch", "-fsyntax-only", "-include", str(header)]
        return all([run(*start, "-include", str(path_of(file)), "-x", "c++", os.devnull) for file in files])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="The files' paths come on standard input.")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("command", nargs="+", help="the compiler and its flags, after --")
    options = parser.parse_args()
    paths = [Path(line).resolve() for line in sys.stdin.read().splitlines()]
    if not paths:
        sys.exit("no file is given")
    files = [str(path.relative_to(INCLUDE) if path.is_relative_to(INCLUDE) else path) for path in paths]
    groups = group_by_prefix(files, conditional="-DTOKENDRAW_COMPILED" not in options.command)
    largest_first = sorted(groups, key=lambda prefix: -len(groups[prefix]) * sum(map(cost, prefix)))
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = list(
            pool.map(lambda prefix: compile_group(options.command, prefix, groups[prefix]), largest_first)
        )
    if not all(passed):
        sys.exit(1)
    print(f"{options.command[0]}: {len(files)} files compile alone, with {len(groups)} precompiled headers")


if __name__ == "__main__":
    main()
