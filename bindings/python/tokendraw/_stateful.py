"""Saving, copying and pickling, for the objects that follow a sequence."""

from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar

from . import _core

Native = TypeVar("Native", _core.Sampler, _core.Matcher, _core.Reply)


class Stateful(Generic[Native]):
    __slots__ = ("__weakref__", "_native", "_recipe")
    _native: Native
    # Makes such an object at its start. With the saved state, that is all that a pickle needs.
    _recipe: Callable[[], Any]

    @classmethod
    def _of(cls, native: Native, recipe: Callable[[], Any]) -> Self:
        made = cls.__new__(cls)
        made._native, made._recipe = native, recipe
        return made

    def rollback(self, count: int) -> None:
        """Undoes the last `count` tokens. It never rewinds a generator."""
        self._native.rollback(count)

    def save(self) -> bytes:
        """Where the sequence stands, as bytes that every later release reads, in any language."""
        return self._native.save()

    def restore(self, state: bytes) -> None:
        """Goes to where an object that was made in the same way was saved."""
        self._native.restore(state)

    def copy(self) -> Self:
        """An independent object that goes on as this one would."""
        return self._of(self._native.copy(), self._recipe)

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe, (), self.save()

    def __setstate__(self, state: bytes) -> None:
        self.restore(state)
