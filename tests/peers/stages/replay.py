"""Drives the `replay` program, so that Python can compare tokendraw with NumPy and Transformers."""

import os
import pathlib
import subprocess

import numpy


def real_rows():
    """The recorded logits, by model."""
    cache = os.environ.get("TOKENDRAW_CACHE", pathlib.Path.home() / ".cache" / "tokendraw")
    files = sorted(pathlib.Path(cache, "logits").glob("*.npy"))
    if not files:
        raise SystemExit("no recorded logits: run .ci/setup")
    return {file.stem: numpy.load(file) for file in files}


def random_row(rng, size):
    """A float32 row of one of the shapes that samplers meet: smooth, Zipf, tied, partly masked."""
    shape = rng.integers(4)
    if shape == 0:
        row = rng.normal(rng.normal(0, 10), rng.uniform(0.1, 6), size)
    elif shape == 1:
        row = rng.permutation(-rng.uniform(0.7, 2.2) * numpy.log(numpy.arange(1, size + 1)))
    elif shape == 2:
        row = rng.integers(-4, 4, size) * 0.5
    else:
        row = numpy.where(rng.random(size) < rng.random(), -numpy.inf, rng.normal(0, 3, size))
        row[rng.integers(size)] = rng.normal()
    return row.astype(numpy.float32)


class Replay:
    """One running `replay`. See replay.cpp for the commands."""

    def __init__(self, program, kernels=None):
        self.process = subprocess.Popen(
            [program, *([kernels] if kernels else [])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    @staticmethod
    def kernel_sets(program):
        return subprocess.check_output([program, "--list"], text=True).split()

    def send(self, *words, data=b""):
        self.process.stdin.write(" ".join(map(str, words)).encode() + b"\n" + data)

    def receive(self, count, dtype):
        self.process.stdin.flush()
        size = count * numpy.dtype(dtype).itemsize
        data = self.process.stdout.read(size)
        if len(data) != size:
            raise SystemExit("replay stopped")
        return numpy.frombuffer(data, dtype)

    def start(self, stages, prompt, seed=0, stream=0):
        """`stages` are tuples of a name, numbers and lists of ids, as in stage_spec.hpp."""
        for name, *values in stages:
            numbers = [float(value) for value in values if not isinstance(value, list)]
            lists = [word for value in values if isinstance(value, list) for word in ["|", *value]]
            self.send("stage", name, *numbers, *lists)
        self.send("start", seed, stream, *prompt)

    def load(self, command, array):
        self.send(command, array.size, data=array.tobytes())

    def draw(self, count):
        self.send("draw", count)
        return self.receive(count, numpy.int32)

    def distribution(self, size):
        """Every token's probability, and whether it was kept."""
        self.send("distribution")
        probabilities = self.receive(size, numpy.float64)
        return numpy.maximum(probabilities, 0), probabilities >= 0

    def close(self):
        self.process.stdin.close()
        if self.process.wait() != 0:
            raise SystemExit("replay failed")
