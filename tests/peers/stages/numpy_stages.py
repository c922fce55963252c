"""The contract in float64 NumPy. Each stage maps logits to logits, with -inf where it cuts."""

import numpy

SLACK = 1 - 1e-6


def generator(seed, stream):
    key = numpy.array([seed, stream], dtype=numpy.uint64)
    return numpy.random.Generator(numpy.random.Philox(key=key))


def race(p, seed, stream, position):
    key = numpy.array([seed, stream], dtype=numpy.uint64)

    def bits(lane, count):
        counter = numpy.array([0, position, lane, 0], dtype=numpy.uint64)
        return numpy.random.Philox(key=key, counter=counter).random_raw(count)

    def wait(words):
        return -numpy.log1p(-(words >> 11).astype(float) * 2.0**-53)

    ids = numpy.flatnonzero(p > 0)
    block = bits(1, len(p) // 128 + 1)[ids // 128]
    later = wait(bits(2, ids[-1] + 1)[ids])
    time = wait(block) / 128 + numpy.where(ids % 128 == block % 128, 0, later)
    with numpy.errstate(over="ignore"):
        return ids[numpy.argmin(time / p[ids])]


def softmax(logits):
    weights = numpy.exp(logits - logits.max())
    return weights / weights.sum()


def ranked(logits):
    ids = numpy.flatnonzero(logits > -numpy.inf)
    return ids[numpy.argsort(-logits[ids], kind="stable")]


def keep(logits, ids):
    result = numpy.full_like(logits, -numpy.inf)
    result[ids] = logits[ids]
    return result


def keep_mass(logits, order, mass, min_keep):
    count = numpy.searchsorted(numpy.cumsum(softmax(logits)[order]), mass * SLACK) + 1
    return logits if mass == 1 else keep(logits, order[: max(count, min_keep)])


def temperature(logits, value):
    return logits / value if value > 0 else keep(logits, logits.argmax())


def top_k(logits, k, keep_ties=False):
    best = ranked(logits)[:k]
    return keep(logits, logits >= logits[best[-1]] if keep_ties else best)


def top_p(logits, p, min_keep=1):
    return keep_mass(logits, ranked(logits), p, min_keep)


def min_p(logits, ratio, min_keep=1):
    enough = numpy.exp(logits - logits.max()) >= ratio * SLACK
    return keep(logits, enough) if enough.sum() >= min_keep else top_k(logits, min_keep)


def typical(logits, p, min_keep=1):
    order = ranked(logits)
    mean = softmax(logits)[order] @ logits[order]
    return keep_mass(
        logits, order[numpy.argsort(abs(logits[order] - mean), kind="stable")], p, min_keep
    )


def repetition(logits, counts, penalty):
    return numpy.where(
        counts > 0, numpy.where(logits > 0, logits / penalty, logits * penalty), logits
    )


def frequency(logits, counts, penalty):
    return logits - penalty * counts


def presence(logits, counts, penalty):
    return logits - penalty * (counts > 0)


class AdaptiveP:
    def __init__(self, target, decay):
        self.target, self.decay, self.mean, self.before = target, decay, target, None

    def __call__(self, logits):
        self.before = softmax(logits)
        d = abs(self.before - numpy.clip(2 * self.target - self.mean, 0, 1)) / 0.3
        return numpy.where(logits > -numpy.inf, 5 - 10 * d * d / (1 + d), -numpy.inf)

    def accept(self, token):
        self.mean = self.decay * self.mean + (1 - self.decay) * self.before[token]


CUTS = {stage.__name__: stage for stage in [temperature, top_k, top_p, min_p, typical]}
PENALTIES = {stage.__name__: stage for stage in [repetition, frequency, presence]}


class Pipeline:
    """Stages as `Replay.start` takes them, with their history."""

    def __init__(self, stages, prompt):
        self.stages, self.prompt, self.output = stages, list(prompt), []
        self.adaptive = {
            place: AdaptiveP(*values)
            for place, (name, *values) in enumerate(stages)
            if name == "adaptive_p"
        }

    def counts(self, size, window, with_prompt):
        tokens = self.prompt + self.output if with_prompt else self.output
        return numpy.bincount(numpy.array(tokens[-window:], dtype=int), minlength=size)

    def probabilities(self, row, allowed=None):
        logits = row.astype(numpy.float64)
        if ("bitmask",) in self.stages:
            logits = keep(logits, allowed)
        for place, (name, *values) in enumerate(self.stages):
            if name in CUTS:
                logits = CUTS[name](logits, *values)
            elif name in PENALTIES:
                logits = PENALTIES[name](logits, self.counts(row.size, *values[1:]), values[0])
            elif name != "bitmask":
                logits = self.adaptive[place](logits)
        return softmax(logits)

    def accept(self, token):
        self.output.append(int(token))
        for stage in self.adaptive.values():
            stage.accept(token)
