"""From rows of logits to the tokens of one sequence."""

import secrets
from collections.abc import Iterable
from functools import partial
from typing import Any, Self

from . import _accelerator, _core
from ._arrays import Logits, Matrix, Row, Words, as_logits, as_matrix, as_words, is_on_accelerator
from ._config import Config
from ._errors import Error
from ._matcher import Matcher
from ._options import Acceptance, DrawRule, Encode, LogprobKind
from ._results import Logprobs, StageEffect
from ._stages import Stage
from ._stateful import Stateful
from ._vocabulary import Vocabulary


class Sampler(Stateful[_core.Sampler]):
    """Turns rows of logits into the tokens of one sequence.

    The stages run in the order given, but masks run first. A `Matcher` among them is copied, and masks
    each row. The generator is NumPy's `Philox(key=[seed, stream])`; without a seed it takes a random
    one. `rollback_depth` and `history` bound what the sampler remembers, in tokens.

    Every call that takes logits also takes `mask`, a row of words as `Matcher.fill_mask` writes them,
    and `guidance`, the unconditional row for a `Guidance` stage.
    """

    __slots__ = ()

    def __init__(
        self,
        stages: Stage | Matcher | Iterable[Stage | Matcher] = (),
        seed: int | None = None,
        stream: int = 0,
        draw_rule: DrawRule = "cumulative",
        *,
        rollback_depth: int | None = None,
        history: int | None = None,
    ) -> None:
        listed = stages if isinstance(stages, Iterable) else [stages]
        own = [stage.copy() if isinstance(stage, Matcher) else stage for stage in listed]
        # 53 bits, so that a reader that takes JSON numbers for doubles keeps it exactly.
        seed = secrets.randbits(53) if seed is None else seed
        limits = {"rollback_depth": rollback_depth, "history": history}
        self._native = _core.make_sampler(own, seed, stream, draw_rule, limits)
        self._recipe = partial(type(self), own, seed, stream, draw_rule, **limits)

    @classmethod
    def from_config(
        cls,
        config: Config,
        vocabulary: Vocabulary | Matcher | None = None,
        *,
        encode: Encode | None = None,
        prompt: Iterable[int] = (),
        stream: int | None = None,
    ) -> Self:
        """The sampler that a config describes, after the prompt, and on another stream if one is given.

        A grammar, a schema or tools need the vocabulary. A `Matcher` in its place is copied, and stands
        in for the config's own constraint. Settings that are given as text need `encode`, the model's
        tokenizer, which must add no special tokens.
        """
        if isinstance(vocabulary, Matcher):
            vocabulary = vocabulary.copy()
        recipe = partial(cls.from_config, config, vocabulary, encode=encode)
        try:
            made = cls._of(_core.configured_sampler(config, vocabulary, encode), recipe)
        except Error as error:
            in_cpp = "make_sampler(config, vocabulary) from <tokendraw/request.hpp>"
            raise Error(str(error).replace(in_cpp, "a vocabulary"), error.code) from None
        made.prompt(prompt)
        return made if stream is None else made.fork(stream)

    def sample(self, logits: Logits, *, mask: Words | None = None, guidance: Row | None = None) -> int:
        """Draws a token and accepts it."""
        token: int = self._choose(logits, mask, guidance, True, None)
        return token

    def draw(self, logits: Logits, *, mask: Words | None = None, guidance: Row | None = None) -> int:
        """Draws a token, and leaves the history alone."""
        token: int = self._choose(logits, mask, guidance, False, None)
        return token

    def sample_with_logprobs(
        self,
        logits: Logits,
        top: int = 0,
        kind: LogprobKind = "raw",
        *,
        accept: bool = True,
        mask: Words | None = None,
        guidance: Row | None = None,
    ) -> Logprobs:
        """As `sample`, or as `draw` without `accept`, with the token's logprob and `top` alternatives.

        They belong to the model's distribution ("raw"), to that at the pipeline's temperature
        ("tempered"), or to the one that the token is drawn from ("final").
        """
        found: Logprobs = self._choose(logits, mask, guidance, accept, (top, kind))
        return found

    def _choose(
        self,
        logits: Any,
        mask: Words | None,
        guidance: Row | None,
        accept: bool,
        logprobs: tuple[int, LogprobKind] | None,
    ) -> Any:
        if mask is not None or guidance is not None:
            return self._native.choose(*_inputs(logits, mask, guidance), accept, logprobs)
        if not is_on_accelerator(logits, 1):
            return self._native.choose(as_logits(logits), None, None, accept, logprobs)
        return _accelerator.only(sample_on_accelerator([self], logits[None], None, accept, logprobs))

    def accept(self, token: int) -> None:
        """Adds a token to the output, whether it was drawn here or chosen elsewhere."""
        self._native.accept(token)

    def prompt(self, tokens: Iterable[int]) -> None:
        """Adds to the prompt, before any output. Penalties see it; a grammar does not."""
        self._native.prompt(tokens)

    def verify(
        self,
        draft: Iterable[int],
        logits: Matrix,
        acceptance: Acceptance = "rejection",
        *,
        stop_ids: Iterable[int] = (),
    ) -> list[int]:
        """Judges a draft that was chosen without chance, by a row before each token and one after.

        It accepts and gives the start of the draft that passed, then one more token. No token follows
        one of `stop_ids`.
        """
        return self._native.verify(draft, as_matrix(logits), acceptance, stop_ids)

    def reset(self) -> None:
        """Forgets the prompt, the output and what stages have learnt. The generator goes on."""
        self._native.reset()

    def fork(self, stream: int) -> Self:
        """A copy whose generator is at the start of another stream of the same seed."""
        return self._of(self._native.fork(stream), self._recipe)

    def distribution(
        self, logits: Logits, *, mask: Words | None = None, guidance: Row | None = None
    ) -> dict[int, float]:
        """The tokens that `draw` would choose among, in id order, with their probabilities."""
        return self._native.distribution(*_inputs(logits, mask, guidance))

    def explain(
        self, logits: Logits, *, mask: Words | None = None, guidance: Row | None = None
    ) -> list[StageEffect]:
        """The row itself, then what each stage leaves of it. It is far slower than a draw."""
        return self._native.explain(*_inputs(logits, mask, guidance))

    def logprob(
        self,
        logits: Logits,
        token: int,
        kind: LogprobKind = "raw",
        *,
        mask: Words | None = None,
        guidance: Row | None = None,
    ) -> float:
        """The logprob of any token, in nats; -inf if it is masked or cut."""
        return self._native.logprob(*_inputs(logits, mask, guidance), token, kind)

    def entropy(
        self,
        logits: Logits,
        kind: LogprobKind = "raw",
        *,
        mask: Words | None = None,
        guidance: Row | None = None,
    ) -> float:
        """The entropy of the raw, the tempered or the final distribution, in nats."""
        return self._native.entropy(*_inputs(logits, mask, guidance), kind)

    def output(self) -> list[int]:
        """The tokens that were accepted after the prompt, as far back as `history` reaches."""
        return self._native.output()

    def describe(self) -> str:
        """The stages in the order that they run, with their values, then the generator and its seed."""
        return self._native.describe()

    def seek(self, position: int) -> None:
        """Moves the generator, as to resume a sequence whose output has become part of the prompt."""
        self._native.seek(position)

    @property
    def seed(self) -> int:
        """The first word of the generator's key."""
        return self._native.generator()[0]

    @property
    def stream(self) -> int:
        """The second word of the generator's key."""
        return self._native.generator()[1]

    @property
    def position(self) -> int:
        """How many random numbers the generator has given."""
        return self._native.generator()[2]

    @property
    def draw_rule(self) -> DrawRule:
        """How the token is picked. Under "race", a drift in the logits seldom changes it."""
        return self._native.draw_rule()

    def __repr__(self) -> str:
        return f"<Sampler {self.describe()}>"


def sample_on_accelerator(
    samplers: list[Sampler],
    logits: Any,
    rows: Iterable[int] | None,
    accept: bool,
    logprobs: tuple[int, LogprobKind] | None,
) -> list[Any]:
    def step(some: list[Sampler], matrix: object) -> list[Any]:
        return _core.sample_batch(some, matrix, None, None, accept, logprobs)

    places = _core.rows_of_samplers(samplers, len(logits), rows)
    step([], [])  # Refuses bad arguments before they are used here.
    cuts = [_accelerator.first_cut(each.describe(), logprobs[0] if logprobs else 0) for each in samplers]
    return _accelerator.choose(samplers, cuts, logits, places, step)


def _inputs(logits: Logits, mask: Words | None, guidance: Row | None) -> tuple[object, object, object]:
    return as_logits(logits), as_words(mask), None if guidance is None else as_logits(guidance)
