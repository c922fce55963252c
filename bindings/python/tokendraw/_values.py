"""Arguments that an object keeps, for its repr and its pickle."""

from collections.abc import Iterable, Mapping
from typing import Any


def frozen(value: Any) -> Any:
    """A deep copy in plain types, which neither a used-up iterator nor a later edit can change."""
    if value is None or isinstance(value, int | float | str | bytes):
        return value
    if hasattr(value, "tolist"):
        return frozen(value.tolist())
    if isinstance(value, Mapping):
        return {key: frozen(item) for key, item in value.items()}
    if isinstance(value, Iterable):
        return tuple(item if type(item) is int else frozen(item) for item in value)
    return value
