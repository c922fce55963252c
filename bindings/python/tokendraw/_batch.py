"""Many sequences in one call, which releases the GIL once. It starts no threads."""

from collections.abc import Iterable
from typing import Any

from . import _core
from ._arrays import Matrix, Words, as_matrix, as_words, is_on_accelerator
from ._errors import BatchError, Error
from ._options import LogprobKind
from ._reply import Reply, step_on_accelerator
from ._results import Delta, Logprobs
from ._sampler import Sampler, sample_on_accelerator


def sample_batch(
    samplers: Iterable[Sampler],
    logits: Matrix,
    *,
    rows: Iterable[int] | None = None,
    masks: Words | None = None,
    accept: bool = True,
) -> list[int]:
    """Has sampler i sample row i of a matrix, or row `rows[i]`. Without `accept`, each only draws.

    `masks` has a row of words for each row of logits. A bad row fails alone: the other samplers move
    on, and the `BatchError` holds their tokens.
    """
    return _choose(list(samplers), logits, rows, masks, accept, None)


def sample_batch_with_logprobs(
    samplers: Iterable[Sampler],
    logits: Matrix,
    top: int = 0,
    kind: LogprobKind = "raw",
    *,
    rows: Iterable[int] | None = None,
    masks: Words | None = None,
    accept: bool = True,
) -> list[Logprobs]:
    """As `sample_batch`, with what `Sampler.sample_with_logprobs` gives."""
    return _choose(list(samplers), logits, rows, masks, accept, (top, kind))


def step_batch(
    replies: Iterable[Reply],
    logits: Matrix,
    *,
    rows: Iterable[int] | None = None,
    masks: Words | None = None,
) -> list[Delta]:
    """As `sample_batch`, for replies. Leave out those that have finished, and name the others' rows."""
    if masks is None and is_on_accelerator(logits, 2):
        return _checked(step_on_accelerator(list(replies), logits, rows))
    return _checked(_core.step_batch(replies, as_matrix(logits), rows, as_words(masks)))


def _choose(
    samplers: list[Sampler],
    logits: Any,
    rows: Iterable[int] | None,
    masks: Words | None,
    accept: bool,
    logprobs: tuple[int, LogprobKind] | None,
) -> list[Any]:
    if masks is None and is_on_accelerator(logits, 2):
        return _checked(sample_on_accelerator(samplers, logits, rows, accept, logprobs))
    return _checked(_core.sample_batch(samplers, as_matrix(logits), rows, as_words(masks), accept, logprobs))


def _checked(results: list[Any]) -> list[Any]:
    if Error in map(type, results):
        raise BatchError(results)
    return results
