"""The path for tensors on an accelerator, against the whole rows on the CPU.

It always runs on a CPU tensor that claims to be elsewhere, and on a GPU too if there is one.
"""

import math

import numpy as np
import pytest
import tokendraw as td
from support import zipf_rows

WIDTH = 6000
CHAT = [td.Temperature(0.8), td.TopK(40), td.TopP(0.95), td.MinP(0.05)]


@pytest.fixture(params=["cpu", "cuda"])
def device(request, torch):
    """Moves logits to the device. `copies` has the shape of each tensor that came back."""
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")

    class Remote(torch.Tensor):
        is_cpu = False

        def cpu(self):
            move.copies.append(tuple(self.shape))
            return self.as_subclass(torch.Tensor).cpu()

        def refuse(self, *arguments, **options):
            raise AssertionError("the host read the device's memory")

        __array__ = __dlpack__ = __bool__ = __float__ = __int__ = numpy = item = tolist = refuse

    def move(logits):
        return torch.as_tensor(logits).to(request.param).as_subclass(Remote)

    move.copies = []
    return move


def run(stages, steps, rule="cumulative"):
    samplers = [td.Sampler(stages, 11, stream, rule) for stream in range(len(steps[0]))]
    return [td.sample_batch(samplers, logits) for logits in steps]


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("rule", ["cumulative", "race"])
@pytest.mark.parametrize(
    "stages",
    [
        CHAT,
        [td.Greedy()],
        [td.Temperature(0)],
        [td.TopP(0.9)],
        [td.Temperature(0.8), td.TopP(0.9)],
        [td.Temperature(1.5), td.MinP(0.05)],
        [td.RepetitionPenalty(1.3), td.BannedTokens([5]), td.TopK(40), td.Typical(0.9), td.Mirostat2(3)],
    ],
)
def test_one_small_copy_gives_the_same_tokens(torch, device, stages, rule, dtype):
    steps = [torch.tensor(zipf_rows(4, WIDTH, seed=step)).to(getattr(torch, dtype)) for step in range(5)]
    assert run(stages, [device(logits) for logits in steps], rule) == run(stages, steps, rule)
    assert len(device.copies) == 5 and all(width < WIDTH / 4 for _, width in device.copies)


@pytest.mark.parametrize(
    "stages",
    [
        [],
        [td.TopP(1), td.MinP(0)],
        [td.Temperature(1.5), td.TopP(0.9)],
        [td.TopNSigma(2), td.TopK(5)],
        [td.TopK(2000)],
        [td.TopK(5), td.AllowedTokens(range(100))],
    ],
)
def test_without_a_cut_that_allows_less_the_rows_come_once(device, stages):
    logits = zipf_rows(4, WIDTH)
    assert run(stages, [device(logits)]) == run(stages, [logits])
    assert device.copies == [(4, WIDTH)]


def test_only_the_rows_that_need_it_come_whole(device):
    logits = zipf_rows(4, WIDTH)
    logits[1] = zipf_rows(1, WIDTH, exponent=0.5)
    assert run([td.TopP(0.9)], [device(logits)]) == run([td.TopP(0.9)], [logits])
    assert device.copies[1:] == [(1, WIDTH)]


@pytest.mark.parametrize("keep_ties", [False, True])
def test_a_tie_at_the_edge_falls_back(device, keep_ties):
    logits = np.zeros((8, WIDTH), np.float32)
    logits[:, -3:] = 0.5
    stages = [td.TopK(10, keep_ties=keep_ties)]
    assert run(stages, [device(logits)]) == run(stages, [logits])
    assert device.copies[1:] == [(8, WIDTH)]


def test_a_list_with_nearly_all_the_mass_still_is_not_the_row(device):
    logits = zipf_rows(8, WIDTH, exponent=0.3)
    logits[:, 0] = 60
    logits[:, 1:200] += 3
    for stages in (
        [td.BannedTokens([0]), td.TopP(0.9)],
        [td.BannedTokens(range(200)), td.TopK(40)],
        [td.LogitBias({WIDTH - 1: 100}), td.Greedy()],
        [td.Temperature(20), td.MinP(0.01)],
    ):
        assert run(stages, [device(logits)]) == run(stages, [logits])


def random_stages(rng):
    ids = rng.integers(WIDTH, size=20).tolist()
    choices = [
        td.Temperature(rng.choice([0.3, 0.9, 1, 3])),
        td.RepetitionPenalty(rng.choice([0.2, 1.5])),
        td.FrequencyPenalty(rng.choice([-30, 3])),
        td.PresencePenalty(rng.choice([-30, 30])),
        td.Dry(5, allowed_length=1),
        td.LogitBias({ids[0]: rng.choice([-5, 5, 50])}),
        td.SequenceBias({(ids[1],): rng.choice([-5, 50])}),
        td.StopBoost(0, 3, ids[:2]),
        td.MinLength(2, ids),
        td.BannedFirstTokens(ids),
        td.BannedSequences([[id] for id in ids]),
        td.NoRepeatNgram(1),
        td.RepairLogits(),
    ]
    cuts = [
        td.Greedy(),
        td.TopK(rng.choice([1, 40, 300]), keep_ties=rng.random() < 0.5),
        td.TopP(rng.choice([0, 0.5, 0.99]), min_keep=rng.choice([1, 900])),
        td.MinP(rng.choice([1e-9, 0.1]), min_keep=rng.choice([1, 900])),
    ]
    return [*rng.choice(choices, 3), rng.choice(cuts), *rng.choice(choices + cuts, 2)]


def test_random_pipelines_give_the_same_tokens_and_logprobs(torch, device):
    rng = np.random.default_rng(0)
    for trial in range(200):
        logits = torch.tensor(zipf_rows(2, WIDTH, rng.choice([0.5, 1.6, 4, 9]), trial))
        logits = (logits + rng.choice([-20, 0])).to(rng.choice([torch.float32, torch.bfloat16]))
        stages, kind = random_stages(rng), rng.choice(["raw", "tempered", "final"])
        here = [td.Sampler(stages, trial, stream, rng.choice(["cumulative", "race"])) for stream in range(2)]
        for sampler in here:
            sampler.prompt(rng.integers(WIDTH, size=30))
        there = [sampler.copy() for sampler in here]
        for _ in range(3):
            assert td.sample_batch(there, device(logits)) == td.sample_batch(here, logits), stages
        found = td.sample_batch_with_logprobs(there, device(logits), 3, kind)
        for one, other in zip(found, td.sample_batch_with_logprobs(here, logits, 3, kind), strict=True):
            assert (one.token, one.rank) == (other.token, other.rank), stages
            assert one.logprob == pytest.approx(other.logprob, abs=1e-5)
            assert one.alternatives == pytest.approx(other.alternatives, abs=1e-5)
    whole = sum(rows for rows, width in device.copies if width == WIDTH)
    assert 160 < whole < 1440, "both paths must have had many of the 1,600 rows"


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_a_bad_row_has_the_same_error(device, bad):
    logits = zipf_rows(3, WIDTH)
    logits[1, 77] = bad
    logits[2] = -math.inf
    results = []
    for matrix in logits, device(logits):
        with pytest.raises(td.BatchError) as raised:
            run(CHAT, [matrix])
        results.append([str(result) for result in raised.value.results])
    assert results[0] == results[1]


def test_single_rows_chosen_rows_and_masks(device):
    logits = zipf_rows(3, WIDTH)
    masks = np.full((3, WIDTH // 32), 0x55555555, np.int32)

    def results(matrix):
        samplers = [td.Sampler(CHAT, seed) for seed in range(2)]
        return [
            samplers[0].sample(matrix[1]),
            td.sample_batch(samplers, matrix, rows=[2, 0]),
            td.sample_batch(samplers, matrix, rows=[2, 0], masks=masks),
            td.Sampler(td.TopK(2**63 - 1), seed=1).sample(matrix[0]),
        ]

    assert results(device(logits)) == results(logits)
    assert device.copies == [(1, 211), (2, 211), (3, WIDTH), (1, WIDTH)]


def test_logprobs_that_reach_a_tie_at_the_edge_fall_back(device):
    logits = np.zeros(WIDTH, np.float32)
    logits[9] = 5
    assert list(td.Sampler(td.Greedy()).sample_with_logprobs(device(logits), 3).alternatives) == [9, 0, 1]


@pytest.mark.parametrize(
    ("settings", "width"),
    [
        ({"top_k": 40, "logprobs": True, "top_logprobs": 2}, 211),
        ({"top_k": 40, "chat_format": "qwen3"}, 211),
        ({"top_k": 40, "regex": "b+"}, WIDTH),
        ({}, WIDTH),
    ],
)
def test_replies(device, settings, width):
    logits = zipf_rows(3, WIDTH)
    logits[:, -8:] = 99  # Padding.
    responder = td.Responder(td.Vocabulary(["a", "b"] * (WIDTH // 2 - 4), 0))

    def results(matrix):
        replies = [responder.start(td.Config(seed=seed, **settings)) for seed in range(3)]
        deltas = [*td.step_batch(replies, matrix), replies[0].step(matrix[1])]
        return [
            number for delta in deltas for number in (delta.token, delta.logprobs and delta.logprobs.logprob)
        ]

    assert results(device(logits)) == pytest.approx(results(logits), abs=1e-5)
    assert device.copies == [(3, width), (1, width)]
