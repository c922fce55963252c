"""Prints tokens.txt: seeds, settings and the tokens that NumPy draws. check_tokens.cpp reads it.

The rows come from the seeds by integer arithmetic, so that every machine makes the same ones.
"""

import pathlib
import sys

import numpy

sys.path.insert(0, str(pathlib.Path(__file__).parent.parent / "stages"))
import numpy_stages

STEPS = 24
SIZES = [1, 7, 127, 129, 1000, 4099, 32000, 128256]
# repetition, frequency, temperature, top-k, typical, top-p, min-p
SETTINGS = [
    (1, 0, 0, 10**9, 1, 1, 0),
    (1, 0, 0.8, 10**9, 1, 1, 0),
    (1, 0, 1.7, 10**9, 1, 0.9, 0),
    (1, 0, 1.1, 10**9, 1, 1, 0.02),
    (1.13, 0, 0.8, 40, 1, 0.95, 0.05),
    (1, 0.37, 1.3, 3000, 1, 0.99, 0),
    (1.31, 0.11, 1, 10**9, 0.7, 1, 0),
]


def make_row(seed, size, step, bits):
    """Logits in [-16, 16) with `bits` significant bits, few of them high; one in 16 is -inf."""
    x = numpy.arange(size, dtype=numpy.uint64) + numpy.uint64((seed * STEPS + step // 4) << 32)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        x *= numpy.uint64(multiplier)
        x ^= x >> numpy.uint64(29)
    a, b, c = ((x >> numpy.uint64(shift)).astype(numpy.uint16).astype(int) for shift in (0, 16, 32))
    level = (a * b * c >> (48 - bits)) - (1 << (bits - 1))
    masked = (x >> numpy.uint64(60) == 0) & (numpy.arange(size) > 0)
    return numpy.where(masked, -numpy.inf, level * 32 / (1 << bits))


def main():
    print("# Made by make_tokens.py. seed, size, format, bits, repetition, frequency, temperature,")
    print("# top-k, typical, top-p, min-p, then the tokens. A line with `race` in front is of that rule.")
    print_cases(races=False)
    print_cases(races=True)


def print_cases(races):
    cases = [(size, settings) for size in SIZES for settings in SETTINGS]
    for seed, (size, settings) in enumerate(cases):
        kind, bits = [("f32", 22), ("f32", 22), ("f32", 6), ("f16", 11), ("bf16", 8)][seed % 5]
        penalties = [
            (name, value, 10**9, True) for name, value in zip(["repetition", "frequency"], settings)
        ]
        cuts = list(zip(["temperature", "top_k", "typical", "top_p", "min_p"], settings[2:]))
        pipeline = numpy_stages.Pipeline(penalties + cuts, [])
        generator = numpy_stages.generator(seed, size)
        for step in range(STEPS):
            p = pipeline.probabilities(make_row(seed, size, step, bits))
            pipeline.accept(numpy_stages.race(p, seed, size, step) if races else generator.choice(size, p=p))
        print(*["race"] * races, seed, size, kind, bits, *settings, *pipeline.output)


if __name__ == "__main__":
    main()
