import re
import tracemalloc

import numpy as np
import pytest
import tokendraw as td
from support import zipf_rows

# Eighths, so that every format holds the row exactly.
ROW = np.round(zipf_rows(1, 500, exponent=0.7)[0] * 8) / 8


def tokens_of(row):
    sampler = td.Sampler(td.TopP(0.9), seed=7)
    return [sampler.sample(row) for _ in range(20)]


def read_only(row):
    row.flags.writeable = False
    return row


def packed_field(row):
    records = np.zeros(len(row), [("flag", "u1"), ("logit", "f4")])
    records["logit"] = row
    return records["logit"]


NUMPY_FORMS = {
    "list": lambda row: row.tolist(),
    "tuple": lambda row: tuple(row.tolist()),
    "float16": lambda row: row.astype(np.float16),
    "float64": lambda row: row.astype(np.float64),
    "other byte order": lambda row: row.astype(row.dtype.newbyteorder()),
    "strided": lambda row: np.repeat(row, 2)[::2],
    "reversed": lambda row: row[::-1].copy()[::-1],
    "strided float16": lambda row: np.repeat(row.astype(np.float16), 2)[::2],
    "read-only": lambda row: read_only(row.copy()),
    "unaligned": lambda row: np.frombuffer(b"x" + row.tobytes(), np.float32, offset=1),
    "field": packed_field,
    "batch of one": lambda row: row[None, None],
    "masked array": lambda row: np.ma.array(np.append(row, 99), mask=[0] * len(row) + [1]),
    "sparse": lambda row: td.SparseLogits(np.arange(len(row))[::-1], row[::-1]),
}


@pytest.mark.parametrize("form", NUMPY_FORMS)
def test_any_form_of_a_row_gives_the_same_tokens(form):
    assert tokens_of(NUMPY_FORMS[form](ROW)) == tokens_of(ROW)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "float64"])
def test_any_form_of_a_tensor_gives_the_same_tokens(torch, dtype):
    row = torch.tensor(ROW).to(getattr(torch, dtype))
    forms = [
        row,
        row[None],
        row.repeat_interleave(2)[::2],
        torch.cat([row, row])[len(row) :],
        row.clone().requires_grad_() * 1,
        torch.nn.Parameter(row),
        td.SparseLogits(*reversed(row.topk(len(row)))),
    ]
    with torch.inference_mode():
        forms.append(row.clone())
    for form in forms:
        assert tokens_of(form) == tokens_of(ROW)


def test_a_sparse_list_with_its_total_tells_when_it_is_too_short():
    logits = np.log([0.5, 0.25])
    sparse = td.SparseLogits([70, 3], logits, log_sum_exp=0, vocabulary_size=100)
    assert td.Sampler(td.Greedy()).sample_with_logprobs(sparse).logprob == pytest.approx(logits[0])
    with pytest.raises(td.Error) as raised:
        td.Sampler(td.TopP(0.9)).sample(sparse)
    assert raised.value.code == "truncated_list"


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_numpy_rows_are_not_copied(dtype):
    matrix = np.zeros((2, 3, 100_000), dtype)[:, -1, :-7]
    samplers = [td.Sampler(), td.Sampler()]

    def peak(logits):
        tracemalloc.start()
        samplers[0].sample(logits[0])
        td.sample_batch(samplers, logits)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(matrix) < 20_000 < peak(matrix[:, ::2])


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_tensors_are_not_copied(torch, dtype):
    matrix = torch.zeros(2, 3, 1000, dtype=getattr(torch, dtype), requires_grad=True)[:, -1, :-7]
    samplers = [td.Sampler(), td.Sampler()]

    def allocates(logits):
        with torch.profiler.profile(profile_memory=True) as profile:
            samplers[0].sample(logits[0])
            td.sample_batch(samplers, logits)
        return any(event.cpu_memory_usage > 0 for event in profile.events())

    assert not allocates(matrix) and allocates(matrix[:, ::2])


@pytest.mark.parametrize(
    ("logits", "code", "message"),
    [
        ([], "empty_row", ""),
        ([-np.inf], "no_candidates", ""),
        ([0, 1e300], "bad_logit", "inf"),
        (np.zeros((2, 5)), "bad_input", "expected one row, not the shape [2, 5]"),
        (np.zeros((0, 5)), "bad_input", "expected one row"),
        (1.5, "bad_input", "expected one row, not the shape []"),
        (None, "bad_input", "floating-point numbers"),
        ("1.5", "bad_input", "floating-point numbers"),
        ([[1], [1, 2]], "bad_input", "no array of numbers"),
        (np.zeros(3, np.uint16), "bad_input", "not uint16"),
        (np.zeros(3, complex), "bad_input", "not complex128"),
        (td.SparseLogits([1, 2], [0.5]), "bad_input", ""),
        (td.SparseLogits([2**40], [0.5]), "bad_token", "1099511627776"),
    ],
)
def test_bad_logits_are_named(logits, code, message):
    with pytest.raises(td.Error) as raised:
        td.Sampler().sample(logits)
    assert raised.value.code == code and message in str(raised.value)


def test_bad_tensors_are_named(torch):
    zeros = torch.zeros(4)
    for tensor in zeros.to_sparse(), zeros.to("meta"), zeros.bool(), zeros[0], zeros.reshape(2, 2):
        with pytest.raises(td.Error, match="logits"):
            td.Sampler().sample(tensor)


def test_a_mask_is_words_of_bits(torch):
    words = np.array([0b101, -(2**31)], np.int32)
    for mask in words, words.view(np.uint32), np.repeat(words, 2)[::2], torch.tensor(words)[None]:
        assert list(td.Sampler().distribution(np.zeros(70), mask=mask)) == [0, 2, 63]
    for mask, message in (np.ones(70, bool), "int32 or uint32"), (words[:0], "at least one word"):
        with pytest.raises(td.Error, match=re.escape(message)):
            td.Sampler().sample(np.zeros(70), mask=mask)
