"""What a failing call raises."""

from collections.abc import Sequence
from typing import Any


class Error(ValueError):
    """A call failed, and left its object as it was.

    `str(error)` names the cause. `code` gives its kind, as `ErrorCode` does in C++: "bad_parameter",
    "bad_logit", "forbidden_token", "syntax", "unsupported", "limit_exceeded" and so on.
    """

    __module__ = "tokendraw"  # As a traceback shows it.

    def __init__(self, message: str, code: str = "bad_input") -> None:
        super().__init__(message)
        self.code = code


class BatchError(Error):
    """Some rows of a batch failed. The others have moved on.

    `results` has, for each sequence, what the call would have given for it, or else its `Error`.
    """

    __module__ = "tokendraw"

    def __init__(self, results: Sequence[Any]) -> None:
        index, first = next((at, each) for at, each in enumerate(results) if isinstance(each, Error))
        super().__init__(f"sequence {index} of the batch: {first}", first.code)
        self.results = list(results)

    def __reduce__(self) -> tuple[Any, ...]:
        return BatchError, (self.results,)
