"""From a request to text, reasoning and tool calls."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

from . import _accelerator, _core
from ._arrays import Logits, Matrix, Row, Words, as_logits, as_matrix, as_words, is_on_accelerator
from ._config import Config
from ._errors import Error
from ._options import Acceptance, ChatFormat, Encode, RequestLimits, StopReason
from ._results import Delta, Message
from ._stateful import Stateful
from ._values import frozen
from ._vocabulary import Vocabulary


class Reply(Stateful[_core.Reply]):
    """One sequence's answer to a request: logits go in, and text, reasoning and tool calls come out.

    `Responder.start` makes it. It owns the sampler, the grammar, the stops and the limits.
    """

    __slots__ = ()
    _recipe: "_Request"

    def __init__(self) -> None:
        raise TypeError("make a Reply with Responder.start(config, prompt)")

    def step(self, logits: Logits, *, mask: Words | None = None, guidance: Row | None = None) -> Delta:
        """Draws the next token. Columns past the vocabulary are padding. It fails after the end."""
        if mask is None and guidance is None and is_on_accelerator(logits, 1):
            tensor: Any = logits
            delta: Delta = _accelerator.only(step_on_accelerator([self], tensor[None], None))
            return delta
        unconditional = None if guidance is None else as_logits(guidance)
        return self._native.step(as_logits(logits), as_words(mask), unconditional)

    def fill_mask(self, words: Words) -> None:
        """For a host that draws elsewhere: as `Matcher.fill_mask`, with the request's bans too."""
        self._native.fill_mask(words)

    def accept(self, token: int) -> Delta:
        """Takes a token that was drawn elsewhere. One that the grammar forbids is an error."""
        return self._native.accept(token)

    def verify(
        self, draft: Iterable[int], logits: Matrix, acceptance: Acceptance = "rejection"
    ) -> list[Delta]:
        """As `Sampler.verify`, with a delta for each token."""
        return self._native.verify(draft, as_matrix(logits), acceptance)

    def forced_tokens(self) -> list[int]:
        """Tokens that can be accepted without a call of the model."""
        return self._native.forced_tokens()

    def finish_reason(self) -> StopReason | None:
        """Why the reply has ended, or None while it goes on."""
        return self._native.finish_reason()

    def message(self) -> Message:
        """The deltas so far, joined."""
        return self._native.message()

    def fork(self, stream: int) -> Self:
        """A copy that draws from another stream of the same seed."""
        return self._of(self._native.fork(stream), self._recipe)

    @property
    def stream(self) -> int:
        """The stream that it draws from."""
        return self._native.stream()

    @property
    def notes(self) -> list[str]:
        """What the request asked for that is not done, one remark each. A step may add one."""
        return self._native.notes()

    def __repr__(self) -> str:
        return f"<Reply of {len(self.message().tokens)} tokens, finish_reason={self.finish_reason()!r}>"


class Responder:
    """Starts the replies of one model, and caches their grammars. Threads may share one.

    `encode` is the model's tokenizer, for settings that are given as text; it must add no special
    tokens. `limits` are for a config that has none of its own. `cache_bytes` caps the cache, at 1 GiB
    by default. `formats` are chat formats of your own.
    """

    __slots__ = ("__weakref__", "_native", "_options", "_vocabulary")

    def __init__(
        self,
        vocabulary: Vocabulary,
        *,
        encode: Encode | None = None,
        limits: RequestLimits | None = None,
        cache_bytes: int | None = None,
        formats: Iterable[ChatFormat] = (),
    ) -> None:
        self._vocabulary = vocabulary
        # The native object only borrows `encode`, so that the collector sees a cycle through it.
        self._options = {
            "encode": encode,
            "limits": frozen(limits),
            "cache_bytes": cache_bytes,
            "formats": frozen(formats),
        }
        self._native = _core.make_responder(vocabulary, self._options)

    def start(self, config: Config, prompt: Iterable[int] = ()) -> Reply:
        """The reply to a request, before its first token. Each fault of the request shows here.

        It is sample 0; `Reply.fork` gives the others.
        """
        tokens = frozen(prompt)
        return Reply._of(self._native.start(config, tokens), _Request(self, config, tokens))

    def cache_counts(self) -> dict[str, int]:
        """The "hits" and "misses" of the cache, and the "grammars" and "bytes" that it holds."""
        return self._native.cache_counts()

    @property
    def vocabulary(self) -> Vocabulary:
        """The model's."""
        return self._vocabulary

    def __repr__(self) -> str:
        return f"<Responder for {self._vocabulary!r}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self._vocabulary, **self._options), ()


@dataclass
class _Request:
    """What a reply and its copies were started from."""

    responder: Responder
    config: Config
    prompt: tuple[int, ...]

    def __call__(self) -> Reply:
        return self.responder.start(self.config, self.prompt)

    @cached_property
    def cut(self) -> _accelerator.Cut | None:
        config, vocabulary = self.config, self.responder.vocabulary
        # A grammar may forbid all of the top tokens, so a list would often cost a second copy.
        if config.json_schema or config.regex or config.grammar or config.choice or config.tools:
            return None
        try:
            sampler = _core.configured_sampler(config, vocabulary, self.responder._options["encode"])
        except Error:  # The config has a setting that only a reply can honour.
            return None
        return _accelerator.first_cut(sampler.describe(), config.top_logprobs, len(vocabulary))


def step_on_accelerator(replies: list[Reply], logits: Any, rows: Iterable[int] | None) -> list[Any]:
    def step(some: list[Reply], matrix: object) -> list[Any]:
        return _core.step_batch(some, matrix, None, None)

    places = _core.rows_of_replies(replies, len(logits), rows)
    return _accelerator.choose(replies, [reply._recipe.cut for reply in replies], logits, places, step)


def chat_formats() -> list[str]:
    """The names of the built-in formats, for the setting `chat_format`."""
    return _core.chat_formats()


def detect_chat_format(chat_template: str) -> str | None:
    """The name of the built-in format that a model's Jinja template follows, if any."""
    return _core.detect_chat_format(chat_template)
