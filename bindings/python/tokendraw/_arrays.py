"""Brings what people pass as logits into a form that the library can borrow, copying only if it must."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ._errors import Error


class Array(Protocol):
    """A NumPy array, a torch tensor, or another array that follows their protocols."""

    def __array__(self) -> Any: ...


Row = Array | Sequence[float]
Matrix = Array | Sequence[Row]
Words = Array


@dataclass(frozen=True, slots=True)
class SparseLogits:
    """The logits of some tokens, in any order. The others count as masked.

    With the `log_sum_exp` of the whole row, of which the list must be the top, masses and raw logprobs
    are the whole row's, and a stage that needs an unlisted token fails with "truncated_list".
    """

    ids: Array | Sequence[int]
    logits: Row
    log_sum_exp: float | None = None
    vocabulary_size: int | None = None


Logits = Row | SparseLogits

_FLOAT32 = np.dtype(np.float32)


def is_tensor(value: object) -> bool:
    # A program that has not imported torch has no tensors, and need not wait for that import.
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_on_accelerator(value: Any, ndim: int) -> bool:
    if type(value) is np.ndarray or not is_tensor(value) or value.is_cpu:
        return False
    return bool(value.ndim == ndim and not value.is_meta and not value.is_sparse)


def as_logits(logits: Any) -> object:
    if type(logits) is np.ndarray and logits.dtype is _FLOAT32 and logits.strides == (4,):
        return logits
    if isinstance(logits, SparseLogits):
        return logits.ids, _floats(logits.logits), logits.log_sum_exp, logits.vocabulary_size
    return _floats(logits)


def as_matrix(logits: Any) -> object:
    if isinstance(logits, list | tuple):
        return [as_logits(row) for row in logits]
    return _floats(logits)


def as_words(words: Any) -> object:
    """For a mask that is only read."""
    if words is None:
        return None
    return np.ascontiguousarray(words.cpu() if is_tensor(words) else words)


def _floats(values: Any) -> object:
    """Gives float32, float16 or bfloat16 on the CPU, with each row's logits side by side."""
    return _tensor_floats(values) if is_tensor(values) else _array_floats(values)


def _tensor_floats(tensor: Any) -> object:
    torch = sys.modules["torch"]
    if tensor.requires_grad:
        tensor = tensor.detach()
    if tensor.layout is not torch.strided or tensor.is_meta:
        raise Error("the logits must be a dense tensor that holds data; for a list, use SparseLogits")
    if not tensor.is_cpu:
        tensor = tensor.cpu()
    if tensor.is_neg():
        tensor = tensor.resolve_neg()
    if tensor.dtype not in (torch.float32, torch.bfloat16, torch.float16):
        return tensor.float().contiguous() if tensor.is_floating_point() else _array_floats(tensor)
    return tensor if tensor.ndim == 0 or tensor.stride(-1) == 1 else tensor.contiguous()


def _array_floats(values: Any) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise Error(f"the logits are no array of numbers: {error}") from error
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(values), -np.inf, array)
    # NumPy has no bfloat16. JAX's converts to float32 exactly.
    if array.dtype.kind not in "fi" and array.dtype.name != "bfloat16":
        raise Error(f"the logits must be floating-point numbers, not {array.dtype.name}")
    if array.dtype not in (np.float32, np.float16):
        with np.errstate(over="ignore"):  # The library names an infinity, with its index.
            return array.astype(np.float32, order="C")
    is_packed = array.ndim == 0 or array.strides[-1] == array.itemsize
    if is_packed and not any(stride % array.itemsize for stride in array.strides):
        return array
    return array.copy(order="C")
