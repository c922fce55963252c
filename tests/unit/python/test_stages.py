import copy
import dataclasses
import math
import pickle
import re

import numpy as np
import pytest
import tokendraw as td
from support import ROOT, zipf_rows

# Every argument differs from its default, so that each must reach its own place in C++.
DESCRIBED = [
    (td.Temperature(0.7), "temperature(t=0.7)"),
    (td.Greedy(), "greedy"),
    (td.DynamicTemperature(0.9, 0.4, 2), "dynamic_temperature(t=0.9, range=0.4, exponent=2)"),
    (td.TopK(7, keep_ties=True), "top_k(k=7, ties=keep_all)"),
    (td.TopP(0.9, min_keep=2, keep_ties=True), "top_p(p=0.9, min_keep=2, ties=keep_all)"),
    (td.MinP(0.1, min_keep=3), "min_p(p=0.1, min_keep=3)"),
    (td.Typical(0.8), "typical(p=0.8)"),
    (td.TopH(0.4), "top_h(p=0.4)"),
    (td.Epsilon(0.01), "epsilon(p=0.01, ties=keep_all)"),
    (td.Eta(0.02), "eta(p=0.02, ties=keep_all)"),
    (td.TopNSigma(1.5, min_keep=4), "top_n_sigma(n=1.5, min_keep=4)"),
    (td.Xtc(0.5, 0.2, 9, 2), "xtc(probability=0.5, threshold=0.2, seed=9, min_keep=2)"),
    (td.Mirostat1(4, 0.2), "mirostat1(tau=4, eta=0.2)"),
    (td.Mirostat2(3, 0.3), "mirostat2(tau=3, eta=0.3)"),
    (td.AdaptiveP(0.3, 0.8), "adaptive_p(target=0.3, decay=0.8)"),
    (
        td.RepetitionPenalty(1.2, 5, include_prompt=False),
        "repetition_penalty(strength=1.2, window=5, prompt=excluded)",
    ),
    (
        td.FrequencyPenalty(0.3, 6, include_prompt=True),
        "frequency_penalty(strength=0.3, window=6, prompt=included)",
    ),
    (td.PresencePenalty(0.4, 7), "presence_penalty(strength=0.4, window=7, prompt=excluded)"),
    (
        td.Dry(0.5, 1.5, 3, 64, [[1], [2, 3]]),
        "dry(multiplier=0.5, base=1.5, allowed_length=3, window=64, breakers=[1 2,3])",
    ),
    (td.LogitBias({1: 2.0}), "logit_bias.mask -> logit_bias(ids=[1], biases=[2])"),
    (
        td.SequenceBias({(1, 2): 3.0}, include_prompt=False),
        "sequence_bias.mask -> sequence_bias(sequences=[1,2:3], prompt=excluded)",
    ),
    (td.StopBoost(2, 1.5, [3]), "stop_boost(start=2, factor=1.5, stop_ids=[3])"),
    (td.Guidance(1.5), "guidance(scale=1.5)"),
    (td.Bitmask(), "bitmask"),
    (td.AllowedTokens([1, 2]), "allowed_tokens(ids=[1 2])"),
    (td.BannedTokens([1, 2]), "banned_tokens(ids=[1 2])"),
    (td.BannedFirstTokens([3]), "banned_first_tokens(ids=[3])"),
    (
        td.BannedSequences([[1, 2]], include_prompt=False),
        "banned_sequences(sequences=[1,2], prompt=excluded)",
    ),
    (td.NoRepeatNgram(3, 50), "no_repeat_ngram(n=3, window=50)"),
    (td.MinLength(4, [0], include_prompt=True), "min_length(length=4, stop_ids=[0], prompt=included)"),
    (td.ForcedTokens(2, [5]), "forced_tokens.mask -> forced_tokens(length=2, ids=[5], prompt=excluded)"),
    (td.TokenHealing(td.Vocabulary(["a", "ab", "b"]), "a"), "token_healing(bytes=[97])"),
    (td.RepairLogits(), "repair_logits"),
]


def test_every_stage_of_the_library_is_here():
    sources = "".join(path.read_text() for path in (ROOT / "include/tokendraw/stages").glob("*.hpp"))
    in_cpp = set(re.findall(r'string_view name = "(\w+)"', sources))
    assert in_cpp == {re.match(r"\w+", text)[0] for _, text in DESCRIBED}


@pytest.mark.parametrize(("stage", "text"), DESCRIBED, ids=lambda value: type(value).__name__)
def test_a_stage_has_its_parameters_and_keeps_them_in_a_pickle(stage, text):
    for same in stage, pickle.loads(pickle.dumps(stage)), copy.deepcopy(stage):
        assert td.Sampler(same).describe().partition(" -> draw")[0] == text


@pytest.mark.parametrize(
    ("stage", "kept"),
    [
        (td.AllowedTokens({3, 1}), [1, 3]),
        (td.BannedTokens(np.array([0, 4])), [1, 2, 3]),
        (td.BannedFirstTokens(range(2)), [2, 3, 4]),
        (td.LogitBias([(2, -math.inf)]), [0, 1, 3, 4]),
        (td.SequenceBias({(1, 3): -math.inf}), [0, 1, 2, 4]),
        (td.SequenceBias({(1, 3): -math.inf}, include_prompt=False), [0, 1, 2, 3, 4]),
        (td.BannedSequences(iter([(1, 0)])), [1, 2, 3, 4]),
        (td.NoRepeatNgram(2), [0, 1, 3, 4]),
        (td.MinLength(3, [4]), [0, 1, 2, 3]),
        (td.MinLength(3, [4], include_prompt=True), [0, 1, 2, 3, 4]),
        (td.ForcedTokens(0, [2, 4]), [2, 4]),
        (td.TokenHealing(td.Vocabulary(["a", "b", "ab", "ba", "c"]), b"a"), [0, 2]),
    ],
    ids=repr,
)
def test_a_mask_keeps_its_tokens(stage, kept):
    sampler = td.Sampler([stage])
    sampler.prompt([1, 2, 1])
    assert list(sampler.distribution(np.zeros(5))) == kept


def test_guidance_is_the_formula_on_log_softmaxes():
    row, unconditional = zipf_rows(2, 50).astype(np.float64)
    weights = np.exp(unconditional + 1.5 * (row - unconditional))
    found = td.Sampler(td.Guidance(1.5)).distribution(row, guidance=unconditional)
    np.testing.assert_allclose(list(found.values()), weights / weights.sum(), atol=1e-6)


def test_dry_breakers():
    vocabulary = td.Vocabulary(["a", "x:", "b", "bc", "c"])
    assert td.dry_breakers(vocabulary) == [[1]]
    assert td.dry_breakers(vocabulary, ["abc"]) == [[0, 3]]
    assert td.dry_breakers(vocabulary, ["abc"], lambda text: [2, 4]) == [[0, 2, 4]]


def test_a_stage_is_a_frozen_value():
    ids = [1, 2]
    stage = td.BannedTokens(ids)
    ids.append(3)
    assert stage == td.BannedTokens((1, 2)) and hash(stage) == hash(td.BannedTokens(iter([1, 2])))
    assert td.TopP(0.5) != td.MinP(0.5)
    assert repr(td.TopK(np.int64(40))) == "TopK(k=40, keep_ties=False)"
    assert "p=0.25" in td.Sampler(dataclasses.replace(td.TopP(0.5), p=0.25)).describe()
    with pytest.raises(dataclasses.FrozenInstanceError):
        stage.ids = ()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: td.TopP(1.5), "top_p is 1.5"),
        (lambda: td.Temperature(math.nan), "temperature"),
        (lambda: td.Temperature("hot"), "temperature of Temperature: expected a number, not 'hot'"),
        (lambda: td.Temperature(None), "expected a number, not None"),
        (lambda: td.TopK(2.5), "k of TopK: expected a whole number, not 2.5"),
        (lambda: td.TopK(10**30), "expected a whole number from"),
        (lambda: td.TopK(1, keep_ties="no"), "keep_ties: expected True or False"),
        (lambda: td.BannedTokens("abc"), "expected a list"),
        (lambda: td.BannedTokens(5), "expected a list, not 5"),
        (lambda: td.LogitBias([(1, 2, 3)]), "expected a pair"),
        (lambda: td.Sampler([td.TopK]), "expected a built-in stage"),
        (lambda: td.Sampler(seed=-1), "seed: expected a whole number from 0 to 18446744073709551615"),
        (lambda: td.Sampler(draw_rule="gumbel"), "one of 'cumulative', 'race', not 'gumbel'"),
    ],
)
def test_a_bad_parameter_is_named(make, message):
    with pytest.raises(td.Error, match=re.escape(message)) as raised:
        make()
    assert raised.value.code == "bad_parameter"


def test_a_stage_written_in_python_is_refused():
    class Mine(td.Stage):
        pass

    with pytest.raises(td.Error, match="only built-in stages"):
        Mine()
