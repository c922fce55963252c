"""Prints the first line of examples/c, as NumPy draws it."""

import pathlib
import sys

import numpy

sys.path.insert(0, str(pathlib.Path(__file__).parents[2] / "peers" / "stages"))
import numpy_stages

ROW = numpy.array([1, 3, 2, 0.5, 2.5, 2.25])
STAGES = [("repetition", 1.5, 10**9, True), ("temperature", 0.8), ("top_p", 0.9)]

pipeline = numpy_stages.Pipeline(STAGES, [])
generator = numpy_stages.generator(42, 0)
for _ in range(24):
    pipeline.accept(generator.choice(len(ROW), p=pipeline.probabilities(ROW)))
print("tokens:", *pipeline.output)
