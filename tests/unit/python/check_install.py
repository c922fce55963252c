"""Checks an installed package with NumPy alone: the README's example, and the tokens of C++ and NumPy."""

import importlib.metadata
import pathlib
import sys

import numpy as np
import tokendraw as td
from support import ROOT, python_blocks


def check_files():
    package = pathlib.Path(td.__file__).parent
    assert package.is_relative_to(sys.prefix), f"{package} is not this environment's"
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
    assert td.__version__ == importlib.metadata.version("tokendraw")


def check_readme():
    blocks = python_blocks("README.md")
    assert blocks, "the README has no Python example"
    for block in blocks:
        exec(block, {})


def check_tokens():
    """The C++ library is held to the same file."""
    from make_tokens import make_row

    lines = (ROOT / "tests/peers/golden/tokens.txt").read_text().splitlines()
    cases = [line.split() for line in lines if not line.startswith("#")]
    assert len(cases) > 100
    for case in cases:
        rule = "race" if case[0] == "race" else "cumulative"
        seed, size, kind, bits, *numbers = case[rule == "race" :]
        repetition, frequency, temperature, k, typical, top_p, min_p = map(float, numbers[:7])
        stages = [
            td.RepetitionPenalty(repetition),
            td.FrequencyPenalty(frequency),
            td.Temperature(temperature),
            td.TopK(int(k)),
            td.Typical(typical),
            td.TopP(top_p),
            td.MinP(min_p),
        ]
        sampler = td.Sampler(stages, int(seed), int(size), rule)
        for step, token in enumerate(numbers[7:]):
            if step % 4 == 0:
                row = make_row(int(seed), int(size), step, int(bits))
            drawn = sampler.sample(row.astype(np.float16 if kind == "f16" else np.float32))
            assert drawn == int(token), f"{sampler} gave {drawn} at step {step}, not {token}"
    return len(cases)


if __name__ == "__main__":
    check_files()
    check_readme()
    print(f"Python {sys.version.split()[0]}, {td.kernels}: {check_tokens()} runs have the tokens of C++")
