import copy
import math
import pickle

import numpy as np
import pytest
import tokendraw as td
from support import STOP, row_for, zipf_rows

# isort: split
import numpy_stages

ROWS = zipf_rows(12, 3000, exponent=1.1)


def tokens_of(sampler, rows=ROWS):
    return [sampler.sample(row) for row in rows]


def log_softmax(row):
    row = row.astype(np.float64)
    return row - np.logaddexp.reduce(row)


@pytest.mark.parametrize("rule", ["cumulative", "race"])
@pytest.mark.parametrize(("seed", "stream"), [(42, 0), (2**64 - 1, 2**63)])
def test_tokens_are_numpys(rule, seed, stream):
    sampler = td.Sampler(
        [td.RepetitionPenalty(1.3, 4), td.Temperature(0.8), td.TopK(40), td.TopP(0.95)], seed, stream, rule
    )
    prompt = ROWS[:3].argmax(1)
    sampler.prompt(prompt)
    stages = [("repetition", 1.3, 4, True), ("temperature", 0.8), ("top_k", 40), ("top_p", 0.95)]
    pipeline, generator = numpy_stages.Pipeline(stages, prompt), numpy_stages.generator(seed, stream)
    for step, row in enumerate(ROWS):
        p = pipeline.probabilities(row)
        assert sampler.distribution(row) == pytest.approx({id: p[id] for id in np.flatnonzero(p)}, abs=1e-6)
        token = numpy_stages.race(p, seed, stream, step) if rule == "race" else generator.choice(len(p), p=p)
        pipeline.accept(token)
        assert sampler.sample(row) == token
    assert (sampler.seed, sampler.stream, sampler.draw_rule) == (seed, stream, rule)
    assert sampler.output() == pipeline.output


def test_without_a_seed_it_takes_one_that_it_tells():
    first, second = td.Sampler(), td.Sampler()
    assert first.seed != second.seed
    assert tokens_of(first) == tokens_of(td.Sampler(seed=first.seed))


def test_draw_accept_rollback_reset_and_seek():
    sampler = td.Sampler(seed=1)
    token = sampler.draw(ROWS[0])
    assert (sampler.output(), sampler.position) == ([], 1)
    sampler.accept(np.int64(token))
    sampler.accept(7)
    sampler.rollback(1)
    assert sampler.output() == [token]
    sampler.reset()
    sampler.seek(0)
    assert sampler.output() == []
    assert tokens_of(sampler) == tokens_of(td.Sampler(seed=1))


def test_limits_bound_the_rollback():
    sampler = td.Sampler(rollback_depth=2, history=3)
    tokens = tokens_of(sampler)
    assert sampler.output() == tokens[-3:]
    with pytest.raises(td.Error) as raised:
        sampler.rollback(3)
    assert raised.value.code == "bad_rollback"


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
@pytest.mark.parametrize(
    "make",
    [
        lambda: td.Sampler([td.FrequencyPenalty(2), td.Mirostat2(5)], draw_rule="race"),
        lambda: td.Sampler([td.Xtc(0.5)], rollback_depth=8).fork(5),
        lambda: td.Sampler.from_config(
            td.Config(xtc_probability=0.5, repetition_penalty=2), prompt=[1], stream=3
        ),
    ],
)
def test_a_clone_goes_on_as_the_original(make, clone):
    sampler = make()
    tokens_of(sampler)
    other = clone(sampler)
    assert tokens_of(other) == tokens_of(sampler)
    assert repr(other) == repr(sampler)


def test_a_fork_is_another_stream():
    assert tokens_of(td.Sampler(seed=3).fork(2)) == tokens_of(td.Sampler(seed=3, stream=2))


def test_a_state_fits_only_its_own_pipeline():
    state = td.Sampler(td.TopK(3), seed=1).save()
    same = td.Sampler(td.TopK(3), seed=2)
    same.restore(bytearray(state))
    assert same.seed == 1
    for sampler, bad in (td.Sampler(td.TopK(4)), state), (same, state[:-1]):
        with pytest.raises(td.Error) as raised:
            sampler.restore(bad)
        assert raised.value.code == "bad_state"


@pytest.mark.parametrize("kind", ["raw", "tempered", "final"])
def test_logprobs_are_numpys(kind):
    row = ROWS[0]
    sampler = td.Sampler([td.Temperature(0.5), td.TopK(8)], seed=2)
    cut = np.where(row >= np.sort(row)[-8], row, -np.inf)
    expected = log_softmax({"raw": row, "tempered": row * 2, "final": cut * 2}[kind])
    order = np.argsort(-expected).tolist()
    token = sampler.copy().sample(row)
    found = sampler.sample_with_logprobs(row, 3, kind)
    assert (found.token, found.rank, list(found.alternatives)) == (token, order.index(token) + 1, order[:3])
    assert [found.logprob, *found.alternatives.values()] == pytest.approx(
        expected[[token, *order[:3]]], abs=1e-5
    )
    assert sampler.logprob(row, order[20], kind) == pytest.approx(expected[order[20]], abs=1e-5)
    kept = expected[expected > -np.inf]
    assert sampler.entropy(row, kind) == pytest.approx(-np.exp(kept) @ kept, abs=1e-5)
    sampler.sample_with_logprobs(row, accept=False)
    assert sampler.output() == [token]


def test_explain():
    logits, cut = td.Sampler(td.TopK(2)).explain(np.log([0.5, 0.2, 0.3]))
    assert (logits.stage, cut.stage) == ("logits", "top_k(k=2)")
    assert cut.kept == pytest.approx({0: 0.625, 2: 0.375})
    assert (cut.mass, cut.raw_mass) == pytest.approx((0.8, 0.8))
    assert cut.entropy == pytest.approx(-0.625 * math.log(0.625) - 0.375 * math.log(0.375))


def test_a_matcher_masks_and_is_left_alone(vocabulary):
    matcher = td.Matcher(td.Grammar.regex("xa[bc]"), vocabulary)
    matcher.accept(ord("x"))
    sampler = td.Sampler([td.Greedy(), matcher])
    matcher.reset()
    assert sampler.sample(row_for(ord("c"))) == ord("a")
    for each in pickle.loads(pickle.dumps(sampler)), sampler:
        with pytest.raises(td.Error) as raised:
            each.accept(ord("z"))
        assert raised.value.code == "forbidden_token"
        assert tokens_of(each, [row_for(ord("c"), 300)] * 2) == [ord("c"), STOP]
    assert matcher.allowed_tokens().tolist() == [ord("x")]


def test_verify_by_matching_gives_the_tokens_of_plain_sampling():
    plain = tokens_of(td.Sampler(seed=4), ROWS[:4])
    assert td.Sampler(seed=4).verify([*plain[:2], plain[2] + 1], ROWS[:4], "matching") == plain[:3]
    assert td.Sampler(seed=4).verify(plain[:3], list(ROWS[:4]), "matching", stop_ids=plain[:1]) == plain[:1]


def test_an_error_leaves_the_sampler_as_it_was_and_can_be_pickled():
    sampler = td.Sampler(seed=5)
    with pytest.raises(td.Error, match="1") as raised:
        sampler.sample([0, math.nan])
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.code, str(error)) == ("bad_logit", str(raised.value))
    assert tokens_of(sampler) == tokens_of(td.Sampler(seed=5))
