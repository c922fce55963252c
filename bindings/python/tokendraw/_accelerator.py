"""Samples rows that are on an accelerator, and fetches as little of them as gives the same tokens.

Where every pipeline begins with a cut, one copy brings each row's top logits and its log-sum-exp. The
library tells when such a list is not enough, and then leaves the sampler as it was; one more copy brings
those rows whole. All work on the device is by torch's own operations.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._arrays import as_matrix
from ._errors import Error

Member = TypeVar("Member")

# Beyond a top-k's own tokens, for those that a penalty or a ban moves down.
_SPARE = 64
# For a cut whose size the row decides.
_OPEN_CUT = 512
# The library takes a list that leaves out under 1e-6 of the mass for the whole row, and then stops
# watching for a stage that runs past it.
_LEAST_UNLISTED = 2e-6

# These change or mask single tokens, and the library tells if that could bring up an unlisted one.
_BEFORE_A_CUT = frozenset(
    "banned_first_tokens banned_sequences banned_tokens bitmask dry frequency_penalty logit_bias min_length "
    "no_repeat_ngram presence_penalty repair_logits repetition_penalty sequence_bias stop_boost".split()
)


class Cut(NamedTuple):
    """How many top logits should be enough for a step, among the row's first `width`."""

    size: int
    reads_mass: bool
    top_logprobs: int
    width: int | None


def choose(
    members: Sequence[Member],
    cuts: Sequence[Cut | None],
    logits: Any,
    rows: list[int],
    step: Callable[[list[Member], object], list[Any]],
) -> list[Any]:
    """Gives each sampler's or reply's result or `Error`. `step` runs some of them, on a row each."""
    logits = logits.detach()
    results: dict[int, Any] = {}
    if lists := _fetch_lists(cuts, logits, rows):
        drawn = step([members[at] for at in lists], list(lists.values()))
        results = {at: each for at, each in zip(lists, drawn, strict=True) if not isinstance(each, Error)}
    if rest := [at for at in range(len(members)) if at not in results]:
        whole = as_matrix(_select(logits, [rows[at] for at in rest]).cpu())
        results.update(zip(rest, step([members[at] for at in rest], whole), strict=True))
    return [results[at] for at in range(len(members))]


def only(results: list[Any]) -> Any:
    """The result of a batch of one."""
    if isinstance(results[0], Error):
        raise results[0]
    return results[0]


def first_cut(description: str, top_logprobs: int, width: int | None = None) -> Cut | None:
    """The cut that confines a draw to the top of the row, if no stage before it needs the rest.

    It reads `Sampler.describe`, whose form is stable: saved states depend on it too.
    """

    def cut(size: int, reads_mass: bool = False) -> Cut:
        return Cut(max(size, top_logprobs + _SPARE), reads_mass, top_logprobs, width)

    temperature = 1.0
    for call in description.split(" -> "):
        name, _, parameters = call.partition("(")
        if name.removesuffix(".mask") in _BEFORE_A_CUT:
            continue
        if name == "greedy":
            return cut(1 + _SPARE)
        if name not in ("temperature", "top_k", "top_p", "min_p"):
            return None
        value = float(parameters.rstrip(")").split(",")[0].partition("=")[2].replace("unlimited", "inf"))
        if name == "temperature":
            temperature *= value
            if value == 0:
                return cut(1 + _SPARE)
        elif name == "top_k":
            return cut(int(value) + _SPARE) if math.isfinite(value) else None
        elif name == "min_p" and value > 0:
            return cut(_OPEN_CUT)
        elif name == "top_p" and value < 1:
            # A higher temperature can give the unlisted tokens any mass.
            return cut(_OPEN_CUT, reads_mass=True) if temperature <= 1 else None
    return None


def _fetch_lists(wanted: Sequence[Cut | None], logits: Any, rows: list[int]) -> dict[int, object]:
    """The sparse lists that are of use, by their places in the batch."""
    import torch

    cuts = [cut for cut in wanted if cut is not None]
    if len(cuts) < len(wanted) or len({cut.width for cut in cuts}) != 1:
        return {}
    # Apple's GPUs have no float64, and float64 logits must be rounded before they are ranked.
    if logits.device.type == "mps" or logits.dtype not in (torch.float32, torch.float16, torch.bfloat16):
        return {}
    logits = logits[:, : cuts[0].width]
    width, k = logits.shape[1], max(cut.size for cut in cuts)
    if 8 * (k + 1) > width:  # An entry takes 16 bytes on its way, and a logit as few as 2.
        return {}
    chosen = _select(logits, rows)
    values, ids = chosen.topk(k + 1)
    totals = chosen.double().logsumexp(1, keepdim=True)
    packed = torch.cat([totals, values.double(), ids.double()], 1).cpu().numpy()
    lists = (_list_of(row, width, cut) for row, cut in zip(packed, cuts, strict=True))
    return {at: found for at, found in enumerate(lists) if found is not None}


def _list_of(packed: NDArray[np.float64], width: int, cut: Cut) -> object:
    total = float(packed[0])
    values, ids = packed[1:].reshape(2, -1)
    # The last value is the edge. Tokens that tie with it may be unlisted, so none of them counts.
    size = np.count_nonzero(values > values[-1])
    if size < max(1, cut.top_logprobs) or not math.isfinite(total):
        return None
    share = float(np.exp(values[:size] - total).sum())
    if share > 1 - _LEAST_UNLISTED:
        if cut.reads_mass:
            return None
        # Overstating the unlisted mass changes no other cut, and a logprob by no more than that.
        total += math.log(share / (1 - _LEAST_UNLISTED))
    return ids[:size].astype(np.int32), values[:size].astype(np.float32), total, width


def _select(logits: Any, rows: list[int]) -> Any:
    return logits if rows == list(range(len(logits))) else logits[rows]
