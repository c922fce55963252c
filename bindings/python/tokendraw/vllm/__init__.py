"""tokendraw inside vLLM. Each of the two parts is off until it is asked for:

    TOKENDRAW_VLLM=1 vllm serve MODEL                                       # structured output
    vllm serve MODEL --logits-processors tokendraw.vllm:LogitsProcessor     # the draw

Importing this package imports nothing of vLLM.
"""

import os
from typing import TYPE_CHECKING, Any

from .._errors import Error

if TYPE_CHECKING:
    from ._processor import LogitsProcessor

__all__ = ["LogitsProcessor", "register"]


def register() -> None:
    """vLLM calls this in each of its processes. Under TOKENDRAW_VLLM=1, it installs our backend."""
    switch = os.environ.get("TOKENDRAW_VLLM", "")
    if switch not in ("", "0", "1"):
        raise Error(f"TOKENDRAW_VLLM is {switch!r}; it must be 0 or 1", "bad_parameter")
    if switch == "1":
        from ._backend import Backend
        from ._internals import replace_backend

        replace_backend(Backend)


def __getattr__(name: str) -> Any:
    if name != "LogitsProcessor":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ._processor import LogitsProcessor

    return LogitsProcessor
