"""Each stage that Transformers has must keep the tokens, and give the probabilities, that its own
processor does in float64. Where we differ on purpose, both answers are pinned."""

import argparse
import sys
import types

import numpy
import torch
import transformers
import transformers.generation.logits_process as hf

from replay import Replay, random_row, real_rows

SLACK = 1 - 1e-6
WHOLE = 10**9


def guidance_processor(scale, unconditional):
    output = transformers.modeling_outputs.CausalLMOutputWithPast(
        logits=torch.from_numpy(unconditional).double()[None, None]
    )
    return hf.UnbatchedClassifierFreeGuidanceLogitsProcessor(scale, lambda *_, **__: output)


def cuts(rng, has_ties):
    """Pairs of our stage and their processor. Their thresholds are given our slack."""
    keep = int(rng.choice([1, 1, 3, 20]))
    t, p, h = rng.uniform(0.2, 2.5), rng.uniform(0.05, 0.999), rng.uniform(0.05, 0.99)
    k, ratio, floor = (
        int(10 ** rng.uniform(0, 3.5)),
        10 ** rng.uniform(-4, 0),
        10 ** rng.uniform(-5, -0.5),
    )
    yield ("temperature", t), hf.TemperatureLogitsWarper(t)
    yield ("top_k", k, True), hf.TopKLogitsWarper(k)
    yield ("top_p", p, keep), hf.TopPLogitsWarper(p * SLACK, min_tokens_to_keep=keep)
    yield ("min_p", ratio, keep), hf.MinPLogitsWarper(ratio * SLACK, min_tokens_to_keep=keep)
    least = 1 if has_ties else keep  # see "typical keeps the ties of min_keep" below
    yield ("typical", p, least, True), hf.TypicalLogitsWarper(p * SLACK, min_tokens_to_keep=least)
    yield ("epsilon", floor, keep), hf.EpsilonLogitsWarper(floor, min_tokens_to_keep=keep)
    eta = hf.EtaLogitsWarper(floor, min_tokens_to_keep=keep)
    eta.epsilon = torch.tensor(floor, dtype=torch.float64)
    yield ("eta", floor, keep), eta
    yield ("top_h", h, 1), hf.TopHLogitsWarper(h)


def edits(rng, step):
    def some(count):
        return rng.choice(step.likely, count, replace=False).tolist()

    def sequence():
        ending = (
            step.history[len(step.history) - rng.integers(3) :] if rng.random() < 0.7 else some(2)
        )
        return tuple(ending + some(1))

    penalty, scale, factor = rng.uniform(0.6, 2), rng.uniform(0, 3), rng.uniform(0.9, 1.3)
    ids, start = some(3), int(rng.integers(6))
    # Their biases are held in float32, so these are exact in it.
    biases = {sequence(): int(rng.integers(-40, 40)) / 8 for _ in range(5)}
    yield ("repetition", penalty, WHOLE, True), hf.RepetitionPenaltyLogitsProcessor(penalty)
    yield (
        ("sequence_bias", *biases.values(), *map(list, biases)),
        hf.SequenceBiasLogitsProcessor(biases),
    )
    yield (
        ("logit_bias", 1.5, -2, 0.25, ids),
        hf.SequenceBiasLogitsProcessor({(id,): bias for id, bias in zip(ids, [1.5, -2.0, 0.25])}),
    )
    yield (
        ("banned_sequences", True, *map(list, biases)),
        hf.NoBadWordsLogitsProcessor(list(map(list, biases))),
    )
    yield (
        ("stop_boost", start, factor, ids),
        hf.ExponentialDecayLengthPenalty((start, factor), ids, len(step.prompt)),
    )
    yield ("guidance", scale), guidance_processor(scale, step.unconditional)

    n, length, prompt = (
        int(rng.integers(1, 5)),
        len(step.history) + int(rng.integers(-1, 2)),
        len(step.prompt),
    )
    yield ("no_repeat_ngram", n), hf.NoRepeatNGramLogitsProcessor(n)
    yield ("banned", ids), hf.SuppressTokensLogitsProcessor(ids)
    yield ("banned_first", ids), hf.SuppressTokensAtBeginLogitsProcessor(ids, prompt)
    yield ("allowed", ids), hf.PrefixConstrainedLogitsProcessor(lambda *_: ids, 1)
    yield ("min_length", length, True, ids), hf.MinLengthLogitsProcessor(length, ids)
    yield (
        ("min_length", start, False, ids),
        hf.MinNewTokensLengthLogitsProcessor(prompt, start, ids),
    )
    yield ("forced", length, True, ids), hf.ForcedEOSTokenLogitsProcessor(length + 1, ids)
    yield ("forced", 1, True, ids[:1]), hf.ForcedBOSTokenLogitsProcessor(ids[0])


def random_step(rng, row, unconditional):
    likely = numpy.argsort(-row)[:12]
    prompt = rng.choice(likely[:4], rng.choice([3, 40])).tolist()
    output = rng.choice(likely[:4], rng.choice([0, 2, 9])).tolist()
    return types.SimpleNamespace(
        row=row,
        unconditional=unconditional,
        likely=likely,
        prompt=prompt,
        output=output,
        history=prompt + output,
    )


def ours(replay, stage, row, prompt=(), output=(), unconditional=None):
    replay.start([stage], prompt)
    for token in output:
        replay.send("accept", token)
    replay.load("f32", numpy.asarray(row, numpy.float32))
    if unconditional is not None:
        replay.load("guidance", unconditional)
    return replay.distribution(len(row))


def theirs(processor, row, history=()):
    row = torch.from_numpy(numpy.asarray(row, numpy.float32)).double()
    scores = processor(torch.tensor([list(history)], dtype=torch.long), row[None])[0]
    return scores.softmax(0).numpy(), (scores > -numpy.inf).numpy()


def agree(name, row, a, b):
    (p, kept), (q, their_kept) = a, b
    if name in ("top_p", "min_p", "typical", "top_h"):
        # They split ties in the order of an unstable sort, so compare logits rather than ids.
        order, their_order = (
            numpy.argsort(numpy.where(k, row, numpy.inf)) for k in (kept, their_kept)
        )
        p, kept, q, their_kept = (
            p[order],
            row[order][kept[order]],
            q[their_order],
            row[their_order][their_kept[their_order]],
        )
    return numpy.array_equal(kept, their_kept) and numpy.allclose(p, q, rtol=1e-5, atol=1e-12)


def compare(replay, case, row, unconditional):
    """Yields each stage's name and whether the two agree."""
    rng = numpy.random.default_rng(case)
    step = random_step(rng, row, unconditional)
    leaders = numpy.sort(row[row > -numpy.inf])[-100:]
    has_ties = numpy.unique(leaders).size < leaders.size
    for stage, processor in [*cuts(rng, has_ties), *edits(rng, step)]:
        a = ours(replay, stage, row, step.prompt, step.output, unconditional)
        same = agree(stage[0], row, a, theirs(processor, row, step.history))
        if not same:
            print(f"case {case}, {row.size} logits: {stage} differs")
        yield stage[0], same


def deliberate_differences(replay):
    """Yields the name, the two kept sets, and what they should be. docs/stages.md lists them."""

    def kept(result):
        return numpy.flatnonzero(result[1]).tolist()

    def both(stage, processor, row, history=()):
        return kept(ours(replay, stage, row, history)), kept(theirs(processor, row, history))

    inf, nan = numpy.inf, numpy.nan
    yield (
        "top-k keeps exactly k",
        both(("top_k", 2, False), hf.TopKLogitsWarper(2), [1, 3, 1, 1, 0]),
        ([0, 1], [0, 1, 2, 3]),
    )
    yield (
        "top-p has slack",
        both(("top_p", 0.9000001, 1), hf.TopPLogitsWarper(0.9000001), numpy.log([0.6, 0.3, 0.1])),
        ([0, 1], [0, 1, 2]),
    )
    yield (
        "min-p has slack",
        both(("min_p", 0.5000001, 1), hf.MinPLogitsWarper(0.5000001), numpy.log([0.6, 0.3, 0.1])),
        ([0, 1], [0]),
    )
    yield (
        "typical splits ties",
        both(("typical", 0.4, 1, False), hf.TypicalLogitsWarper(0.4), [0, 0, 0, 0]),
        ([0, 1], [0, 1, 2, 3]),
    )
    yield (
        "typical keeps the ties of min_keep",
        both(
            ("typical", 0.1, 2, True),
            hf.TypicalLogitsWarper(0.1, min_tokens_to_keep=2),
            [2, 0, 0, 0],
        ),
        ([0, 1, 2, 3], [0, 1]),
    )
    yield (
        "repair leaves masks",
        both(("repair",), hf.InfNanRemoveLogitsProcessor(), [nan, -inf, 1]),
        ([0, 2], [0, 1, 2]),
    )
    yield (
        "minimum length gives way",
        both(("min_length", 5, True, [1]), hf.MinLengthLogitsProcessor(5, 1), [-inf, 0], [0]),
        ([1], []),
    )
    yield (
        "a sequence may start the history",
        both(
            ("banned_sequences", True, [0, 1]), hf.NoBadWordsLogitsProcessor([[0, 1]]), [0, 0], [0]
        ),
        ([0], [0, 1]),
    )
    yield (
        "forcing lifts no mask",
        both(
            ("forced", 1, True, [0, 1]),
            hf.ForcedEOSTokenLogitsProcessor(2, [0, 1]),
            [-inf, 0, 0],
            [2],
        ),
        ([1], [0, 1]),
    )


def guidance_is_normalised_after_masks(replay):
    """Token 0 is banned and token 1 penalised, so our logprobs of -ln 2 face their -ln 3."""
    row = numpy.zeros(3, numpy.float32)
    replay.start([("guidance", 1), ("banned", [0]), ("repetition", 2, WHOLE, True)], [1])
    replay.load("f32", row)
    processors = [
        guidance_processor(1, row),
        hf.SuppressTokensLogitsProcessor([0]),
        hf.RepetitionPenaltyLogitsProcessor(2.0),
    ]
    p, q = replay.distribution(3)[0], theirs(hf.LogitsProcessorList(processors), row, [1])[0]
    return numpy.allclose([p[1], q[1]], [1 / 3, 1 / 4])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", help="the replay program")
    parser.add_argument("--real", type=int, default=4, help="rows of each recorded model")
    parser.add_argument("--random", type=int, default=200, help="random rows")
    args = parser.parse_args()
    torch.set_num_threads(1)

    rng = numpy.random.default_rng(0)
    rows = [
        rng.choice(model, 2, replace=False)
        for model in real_rows().values()
        for _ in range(args.real)
    ]
    for _ in range(args.random):
        row = random_row(rng, int(10 ** rng.uniform(1.3, 3.7)))
        row[:12] = rng.normal(row.max(), 1, 12)  # so that bans always leave a token
        rows.append((rng.permutation(row), rng.normal(0, 2, row.size).astype(numpy.float32)))

    replay = Replay(args.replay)
    results = [result for case, pair in enumerate(rows) for result in compare(replay, case, *pair)]
    broken = numpy.array([0.5, numpy.nan, -1, 2]), numpy.array([numpy.inf, 3, numpy.nan, numpy.inf])
    for row in broken:
        p, q = ours(replay, ("repair",), row)[0], theirs(hf.InfNanRemoveLogitsProcessor(), row)[0]
        results.append(("repair", numpy.allclose(p, q, rtol=1e-5)))
    for name, found, expected in deliberate_differences(replay):
        if found != expected:
            print(f"{name}: kept {found}, not {expected}")
        results.append(("deliberate", found == expected))
    results.append(("guidance under a mask", guidance_is_normalised_after_masks(replay)))
    replay.close()

    wrong = [name for name, same in results if not same]
    print(
        f"{len(results)} comparisons with Transformers {transformers.__version__}: {len(wrong)} differ {sorted(set(wrong))}"
    )
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
