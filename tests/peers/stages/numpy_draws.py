"""Draws through random pipelines, on real and random rows, must give NumPy's very tokens."""

import argparse
import sys

import numpy

import numpy_stages
from replay import Replay, random_row, real_rows

STEPS = 4
DRAWS_A_STEP = 25
REAL_SHARE = 5  # One pipeline in so many gets real rows, which cost far more.


def random_stage(rng):
    min_keep = int(rng.choice([1, 1, 1, 2, 7]))
    history = int(rng.choice([1, 8, 64, 10**6])), bool(rng.integers(2))
    choices = [
        ("temperature", rng.choice([0, 1, *rng.uniform(0.2, 2.5, 14)])),
        ("top_k", int(10 ** rng.uniform(0, 4.2)), bool(rng.integers(2))),
        ("top_p", rng.choice([1, 0.9999, *rng.uniform(0.3, 1, 8)]), min_keep),
        ("min_p", 10 ** rng.uniform(-5, 0), min_keep),
        ("typical", rng.uniform(0.1, 1), min_keep),
        ("repetition", rng.uniform(0.7, 2), *history),
        ("frequency", rng.uniform(-0.5, 1), *history),
        ("presence", rng.uniform(-1, 2), *history),
        ("bitmask",),
    ]
    return choices[rng.choice(len(choices), p=numpy.array([4, 2, 3, 2, 1, 1, 1, 1, 1]) / 16)]


def random_stages(rng):
    stages = [random_stage(rng) for _ in range(rng.integers(1, 6))]
    if rng.random() < 0.1:
        stages.append(("adaptive_p", rng.uniform(0, 1), rng.uniform(0, 0.99)))
    return stages


def narrowed(rng, row):
    """The format's name, the array that is sent, and the values that it stands for."""
    kind = rng.choice(["f32", "f32", "f16", "bf16"])
    if kind == "f16":
        return kind, row.astype(numpy.float16), row.astype(numpy.float16)
    if kind == "bf16":
        bits = row.view(numpy.uint32) >> 16
        return kind, bits.astype(numpy.uint16), (bits << 16).view(numpy.float32)
    return kind, row, row


def random_mask(rng, row):
    allowed = rng.random(row.size) < rng.choice([0.001, 0.1, 0.97])
    allowed[rng.choice(numpy.flatnonzero(row > -numpy.inf))] = True
    padded = numpy.pad(allowed, (0, -row.size % 32))
    return allowed, numpy.packbits(padded, bitorder="little").view(numpy.uint32)


def run_pipeline(case, models, replays, rule):
    """Returns the number of tokens that differ."""
    rng = numpy.random.default_rng(case)
    if case % REAL_SHARE == 0:
        rows = rng.choice(models[rng.integers(len(models))], STEPS)
    else:
        size = int(10 ** rng.uniform(0, 4.3))
        rows = [random_row(rng, size) for _ in range(STEPS)]
    stages = random_stages(rng)
    prompt = rng.choice(numpy.argsort(-rows[0])[:300], rng.integers(200)).tolist()
    seed, stream = rng.integers(2**64, size=2, dtype=numpy.uint64)
    pipeline = numpy_stages.Pipeline(stages, prompt)
    generator = numpy_stages.generator(seed, stream)
    for replay in replays.values():
        replay.start(stages, prompt, seed, stream)
        replay.send(rule)

    wrong = 0
    for step, row in enumerate(rows):
        kind, sent, values = narrowed(rng, row)
        allowed, words = random_mask(rng, row)
        p = pipeline.probabilities(values, allowed)
        if rule == "race":
            first = step * DRAWS_A_STEP  # `draw` moves on between its draws, and `accept` after them.
            expected = [numpy_stages.race(p, seed, stream, first + at) for at in range(DRAWS_A_STEP)]
        else:
            expected = generator.choice(len(p), p=p, size=DRAWS_A_STEP)
        pipeline.accept(expected[-1])
        for name, replay in replays.items():
            replay.load(kind, sent)
            replay.load("mask", words)
            differing = int((replay.draw(DRAWS_A_STEP) != expected).sum())
            replay.send("accept", expected[-1])
            if differing:
                print(
                    f"{name}: {differing} wrong in case {case}, step {step}, {kind}, "
                    f"{row.size} logits: {stages}"
                )
            wrong += differing
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", help="the replay program")
    parser.add_argument("--draws", type=int, default=100_000)
    parser.add_argument("--first-case", type=int, default=0)
    parser.add_argument("--rule", choices=["cumulative", "race"], default="cumulative")
    args = parser.parse_args()

    models = list(real_rows().values())
    replays = {name: Replay(args.replay, name) for name in Replay.kernel_sets(args.replay)}
    cases = range(args.first_case, args.first_case + args.draws // (STEPS * DRAWS_A_STEP))
    wrong = sum(run_pipeline(case, models, replays, args.rule) for case in cases)
    for replay in replays.values():
        replay.close()
    print(
        f"{len(cases) * STEPS * DRAWS_A_STEP} {args.rule} draws through {len(cases)} pipelines, on each of "
        f"{', '.join(replays)}: {wrong} differ from NumPy {numpy.__version__}"
    )
    sys.exit(wrong > 0 or not replays or not cases)


if __name__ == "__main__":
    main()
