"""Times a step from Python, beside NumPy's `row.max()` and Transformers' processors, on one thread.

It needs the package, torch and Transformers. The contenders take turns on the same rows, so that noise
falls on all alike, and each figure is the median of the turns, in CPU time.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tokendraw as td
import torch
import transformers
from numpy.typing import NDArray

Step = Callable[[], object]
# Each pipeline as our stages and as Transformers' processors.
PIPELINES: dict[str, tuple[list[td.Stage], list[Any]]] = {
    "chat": (
        [td.Temperature(0.8), td.TopK(40), td.TopP(0.95), td.MinP(0.05)],
        [
            transformers.TemperatureLogitsWarper(0.8),
            transformers.TopKLogitsWarper(40),
            transformers.TopPLogitsWarper(0.95),
            transformers.MinPLogitsWarper(0.05),
        ],
    ),
    "top-p": (
        [td.Temperature(0.8), td.TopP(0.95)],
        [transformers.TemperatureLogitsWarper(0.8), transformers.TopPLogitsWarper(0.95)],
    ),
}
# The exponents of the Zipf rows in the C++ benchmarks.
SHAPES = {"peaked": 1.6, "flat": 0.88}


def zipf_rows(rows: int, size: int, exponent: float) -> NDArray[np.float32]:
    rng = np.random.default_rng(1)
    logits = rng.uniform(-0.05, 0.05, (rows, size)) - exponent * np.log(np.arange(1, size + 1))
    return rng.permuted(logits, axis=1).astype(np.float32)


def microseconds(steps: Sequence[Step], turns: int) -> list[float]:
    def turn(step: Step) -> float:
        step()  # Untimed, or each would pay for what the one before pushed out of the caches.
        calls, start = 1, time.thread_time()
        while True:
            for _ in range(calls):
                step()
            if (spent := time.thread_time() - start) > 0.01:
                return spent / (2 * calls - 1) * 1e6
            calls *= 2

    times = [[turn(step) for step in steps] for _ in range(turns)]
    return [statistics.median(own) for own in zip(*times, strict=True)]


def against_max(row: NDArray[np.float32], turns: int) -> list[float]:
    sampler, tensor = td.Sampler(PIPELINES["chat"][0], seed=1), torch.from_numpy(row)
    return microseconds([row.max, lambda: sampler.sample(row), lambda: sampler.sample(tensor)], turns)


def against_transformers(name: str, logits: torch.Tensor, turns: int) -> list[float]:
    stages, processors = PIPELINES[name]
    samplers = [td.Sampler(stages, seed=1, stream=stream) for stream in range(len(logits))]
    chain, history = (
        transformers.LogitsProcessorList(processors),
        torch.zeros(len(logits), 1, dtype=torch.long),
    )
    return microseconds(
        [
            lambda: td.sample_batch(samplers, logits),
            lambda: torch.multinomial(chain(history, logits).softmax(-1), 1),
        ],
        turns,
    )


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=128_256, help="logits in a row")
    parser.add_argument("--turns", type=int, default=7)
    options = parser.parse_args()
    torch.set_num_threads(1)
    print(
        td.kernels, *(f"{each.__name__} {each.__version__}" for each in (np, torch, transformers)), sep=", "
    )

    print_head("Row", "`row.max()`, µs", "Chat step, µs", "Ratio", "From a tensor, µs", "Ratio")
    for shape, exponent in SHAPES.items():
        read, *steps = against_max(zipf_rows(1, options.size, exponent)[0], 5 * options.turns)
        print_row(shape, f"{read:.1f}", *(f"{step:.1f} | {step / read:.2f}" for step in steps))

    print_head("Pipeline, row", "Batch", "tokendraw, µs", "Transformers, µs", "Times faster")
    for name, shape, batch in itertools.product(PIPELINES, SHAPES, (1, 32)):
        logits = torch.from_numpy(zipf_rows(batch, options.size, SHAPES[shape]))
        ours, theirs = against_transformers(name, logits, options.turns)
        print_row(f"{name}, {shape}", batch, f"{ours:,.1f}", f"{theirs:,.0f}", f"{theirs / ours:,.0f}")


if __name__ == "__main__":
    main()
