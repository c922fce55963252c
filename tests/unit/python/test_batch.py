import pickle

import numpy as np
import pytest
import tokendraw as td
from support import zipf_rows

MATRIX = zipf_rows(4, 300, exponent=0.8)


def samplers(count=4):
    return [td.Sampler([td.Temperature(0.5 + at / 4), td.TopK(50)], seed=at) for at in range(count)]


def alone(rows):
    return [sampler.sample(row) for sampler, row in zip(samplers(len(rows)), rows, strict=True)]


@pytest.mark.parametrize(
    "matrix",
    [
        MATRIX,
        MATRIX.astype(np.float16),
        MATRIX[::-1],
        MATRIX[:, :200],
        np.asfortranarray(MATRIX),
        np.broadcast_to(MATRIX[0], (4, 300)),
        MATRIX.tolist(),
        [MATRIX[0], MATRIX[1, :9]],
        MATRIX[:0],
    ],
)
def test_a_batch_gives_the_tokens_of_single_steps(matrix):
    batch = samplers(len(matrix))
    assert td.sample_batch(iter(batch), matrix) == alone(matrix)
    assert [sampler.output() for sampler in batch] == [[token] for token in alone(matrix)]


def test_the_last_position_of_a_models_output(torch):
    output = torch.tensor(zipf_rows(12, 300)).reshape(4, 3, 300).bfloat16()
    assert td.sample_batch(samplers(), output[:, -1]) == alone(output[:, -1].float().numpy())
    with pytest.raises(td.Error, match=r"a matrix .* not the shape \[4, 3, 300\]"):
        td.sample_batch(samplers(), output)


def test_rows_and_masks_go_by_the_row_of_the_logits():
    masks = np.zeros((4, 10), np.int32)
    masks[:, 0] = [1, 2, 4, 8]
    batch = samplers(3)
    assert td.sample_batch(batch, MATRIX, rows=[3, 1, 1], masks=masks, accept=False) == [3, 1, 1]
    assert batch[0].output() == []


def test_logprobs():
    pairs = zip(samplers(), MATRIX, strict=True)
    expected = [sampler.sample_with_logprobs(row, 2, "final") for sampler, row in pairs]
    assert td.sample_batch_with_logprobs(samplers(), MATRIX, 2, "final") == expected


def test_a_bad_row_fails_alone():
    matrix, batch = MATRIX.copy(), samplers()
    matrix[2, 5] = np.nan
    with pytest.raises(td.BatchError, match="sequence 2") as raised:
        td.sample_batch(batch, matrix)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.code == error.results[2].code == "bad_logit"
    assert [*error.results[:2], batch[2].sample(MATRIX[2]), error.results[3]] == alone(MATRIX)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda batch: td.sample_batch(batch[:3], MATRIX), "3 samplers, but 4 rows"),
        (lambda batch: td.sample_batch(batch, MATRIX, rows=[0, 1, 2, 4]), "row 4 is not among"),
        (lambda batch: td.sample_batch(batch, MATRIX, rows=[0, 1, 2, -1]), "row -1 is not among"),
        (lambda batch: td.sample_batch(batch, MATRIX, masks=np.ones((3, 10), np.int32)), "masks have 3"),
        (lambda batch: td.sample_batch(batch[:1] * 4, MATRIX), "twice"),
        (lambda batch: td.sample_batch([*batch[:3], None], MATRIX), "a tokendraw.Sampler, not None"),
        (lambda batch: td.step_batch(batch, MATRIX), "a tokendraw.Reply"),
    ],
)
def test_a_batch_that_does_not_fit_changes_nothing(call, message):
    batch = samplers()
    with pytest.raises(td.Error, match=message):
        call(batch)
    assert [sampler.position for sampler in batch] == [0] * 4
