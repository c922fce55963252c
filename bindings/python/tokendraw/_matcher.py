"""Follows one sequence through a grammar."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Words
from ._grammar import Grammar
from ._options import Phases
from ._results import Capture
from ._stateful import Stateful
from ._values import frozen
from ._vocabulary import Vocabulary


class Matcher(Stateful[_core.Matcher]):
    """Follows one sequence through a grammar, and tells which tokens may come next.

    With `finish_within`, the text is complete within so many tokens, the stop id aside. `stop_ids`
    replace the vocabulary's. `phases` come before the grammar. `healed_bytes` were taken off the
    prompt's end, and the first tokens must spell them. `rollback_depth` bounds what can be undone.

    As a stage of a `Sampler`, it masks each row; the sampler takes a copy.
    """

    __slots__ = ()

    def __init__(
        self,
        grammar: Grammar,
        vocabulary: Vocabulary,
        *,
        finish_within: int | None = None,
        stop_ids: Iterable[int] | None = None,
        phases: Phases | None = None,
        healed_bytes: bytes | str = b"",
        rollback_depth: int | None = None,
    ) -> None:
        options = {
            "finish_within": finish_within,
            "stop_ids": frozen(stop_ids),
            "phases": frozen(phases),
            "healed_bytes": healed_bytes,
            "rollback_depth": rollback_depth,
        }
        self._native = _core.make_matcher(grammar, vocabulary, options)
        self._recipe = partial(type(self), grammar, vocabulary, **options)

    @property
    def vocabulary(self) -> Vocabulary:
        """The vocabulary that the masks cover, with the matcher's own stop ids if it has any."""
        return Vocabulary._of(self._native.vocabulary())

    def fill_mask(self, words: Words) -> None:
        """Sets the bit of each legal token and clears all others: token i is bit i % 32 of word i // 32.

        `words` is a contiguous int32 or uint32 row on the CPU, of at least `vocabulary.mask_words`.
        """
        self._native.fill_mask(words)

    def allowed_tokens(self) -> NDArray[np.intp]:
        """The legal tokens, ascending. It is slower than `fill_mask`."""
        words = np.empty(self.vocabulary.mask_words, np.uint32)
        self.fill_mask(words)
        return np.flatnonzero(np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little"))

    def accept(self, token: int) -> bool:
        """Takes the token if it is legal. Otherwise gives False, and nothing changes."""
        return self._native.accept(token)

    def accept_text(self, text: str | bytes) -> bool:
        """Takes all of the text or none. It is one step for `rollback`, and no token of a budget."""
        return self._native.accept_text(text)

    def accept_draft(self, draft: Iterable[int]) -> int:
        """Takes tokens up to the first illegal one, and gives how many it took."""
        return self._native.accept_draft(draft)

    def count_legal(self, draft: Iterable[int]) -> int:
        """How many tokens `accept_draft` would take."""
        return self._native.count_legal(draft)

    def is_complete(self) -> bool:
        """Whether the text so far is in the grammar. Stop ids are legal exactly then."""
        return self._native.is_complete()

    def has_stopped(self) -> bool:
        """Whether a stop id has been accepted."""
        return self._native.has_stopped()

    def min_tokens(self) -> int:
        """The fewest tokens that spell a shortest completion: at the start, the least `finish_within`."""
        return self._native.min_tokens()

    def forced_bytes(self) -> bytes:
        """The bytes with which every legal continuation begins. They may end inside a character."""
        return self._native.forced_bytes()

    def forced_tokens(self) -> list[int]:
        """Legal tokens that can be accepted without a call of the model."""
        return self._native.forced_tokens()

    def captures(self) -> list[Capture]:
        """What each `Grammar.capture` has taken so far, in order of opening."""
        return self._native.captures()

    def reset(self) -> None:
        """Goes back to the start."""
        self._native.reset()

    def __repr__(self) -> str:
        state = "stopped" if self.has_stopped() else "complete" if self.is_complete() else "incomplete"
        return f"<Matcher, {state}>"
