"""vLLM's structured output, by our grammars."""

import dataclasses
import functools
from collections.abc import Callable, Sized
from typing import Any

import numpy as np

from .._config import Config
from .._errors import Error
from .._grammar import Grammar
from .._json import json_text
from .._matcher import Matcher
from .._vocabulary import Vocabulary
from ._internals import StructuredOutputGrammar, logger

_CACHED_GRAMMARS = 128


class Backend:
    """The grammars of one model. `options` is the server's `structured_outputs_config`."""

    def __init__(self, options: Any, tokenizer: Any) -> None:
        self._options = options
        self._vocabulary = Vocabulary.from_tokenizer(tokenizer)

    def check(self, params: Any) -> None:
        """Raises what `start` would, while the client can still be told why."""
        Matcher(self._grammar(params), self._vocabulary)

    def start(self, params: Any, max_tokens: int, output: Sized) -> "Constraint":
        """`output` is the request's own list of tokens, which the engine extends."""
        stop_ids = sorted(params.all_stop_token_ids) or None
        make_matcher = functools.partial(Matcher, self._grammar(params), self._vocabulary, stop_ids=stop_ids)
        return Constraint(make_matcher, max_tokens, output)

    def _grammar(self, params: Any) -> Grammar:
        asked = params.structured_outputs
        fields = {field.name: getattr(asked, field.name) for field in dataclasses.fields(asked) if field.init}
        for flag in ("disable_any_whitespace", "disable_additional_properties"):
            fields[flag] = fields[flag] or getattr(self._options, flag)
        return _compile(json_text({"structured_outputs": fields}, "structured_outputs"))


@functools.lru_cache(_CACHED_GRAMMARS)
def _compile(request: str | bytes) -> Grammar:
    grammar = Config.parse(request, "vllm", limits={}).make_grammar()
    if grammar is None:
        raise Error("structured_outputs holds no constraint, or an empty one", "bad_parameter")
    return grammar


class Constraint(StructuredOutputGrammar):  # type: ignore[misc, unused-ignore]
    """A matcher as vLLM's scheduler drives it.

    An exception here would stop the whole engine. So after a failure, such as a work limit, every token
    is rejected, and vLLM ends that one request with an error.
    """

    def __init__(self, make_matcher: Callable[..., Matcher], max_tokens: int, output: Sized) -> None:
        self._make_matcher = make_matcher
        self._max_tokens = max_tokens
        self._output = output
        self.reset()

    def reset(self) -> None:
        self._matcher = self._make_matcher()
        # A reply counts as whole only if its stop id fits too. Free text is left to end by length.
        self._stop_tokens = 0 if self._matcher.is_complete() else 1
        self._words = np.empty(self._matcher.vocabulary.mask_words, np.int32)
        self._tokens: list[int] = []
        self._spent_before = -1
        self._has_failed = False
        self._fit_budget()

    def fill_bitmask(self, bitmask: Any, batch_index: int) -> None:
        row = bitmask[batch_index].numpy()
        try:
            self._fit_budget()
            if len(row) >= len(self._words):
                self._matcher.fill_mask(row)
            else:  # The tokenizer has ids that the model lacks.
                self._matcher.fill_mask(self._words)
                row[:] = self._words[: len(row)]
        except Error as error:
            self._fail(error)
            row[:] = -1

    def accept_tokens(self, request_id: str, tokens: list[int]) -> bool:
        before = len(self._tokens)
        if self._advance(tokens) == len(tokens) or self.is_terminated():
            return not self._has_failed
        self.rollback(len(self._tokens) - before)
        return False

    def validate_tokens(self, tokens: list[int]) -> list[int]:
        taken = self._advance(tokens)
        self.rollback(taken)
        return tokens[:taken]

    def rollback(self, num_tokens: int) -> None:
        self._matcher.rollback(num_tokens)
        del self._tokens[len(self._tokens) - num_tokens :]

    def is_terminated(self) -> bool:
        return self._matcher.has_stopped()

    def _advance(self, tokens: list[int]) -> int:
        """Takes legal tokens as far as the first stop id, and gives their number."""
        before = len(self._tokens)
        try:
            for token in tokens:
                if self._has_failed or self.is_terminated() or token < 0 or not self._matcher.accept(token):
                    break
                self._tokens.append(token)
        except Error as error:
            self._fail(error)
        return len(self._tokens) - before

    def _fit_budget(self) -> None:
        """vLLM keeps reasoning from the grammar, so the budget is known only once that has ended."""
        spent = len(self._output) - len(self._tokens)
        if spent <= self._spent_before:
            return
        self._spent_before = spent
        left = self._max_tokens - spent
        for budget in range(max(left - self._stop_tokens, 0), left + 1):
            try:
                matcher = self._make_matcher(finish_within=budget)
                if matcher.accept_draft(self._tokens) == len(self._tokens):
                    self._matcher = matcher
                    return
            except Error as error:
                if error.code != "unsatisfiable":
                    raise

    def _fail(self, error: Error) -> None:
        self._has_failed = True
        logger.error("tokendraw ends a request: %s", error)
