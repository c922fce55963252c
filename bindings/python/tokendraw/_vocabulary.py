"""What each token spells."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from . import _core
from ._errors import Error

Ids = int | Iterable[int]


class Vocabulary:
    """The bytes of each token, and the stop ids, which end a text. Threads may share one.

    `tokens[id]` is the token's bytes or text; an empty one is a special token. `special_tokens` gives
    names to special tokens. `drops_first_space` says that the tokenizer's decoder drops a space that
    begins the text, as SentencePiece's does.
    """

    __slots__ = ("__weakref__", "_native")

    def __init__(
        self,
        tokens: Iterable[bytes | str],
        stop_ids: Ids = (),
        special_tokens: Mapping[str, int] | Iterable[tuple[str, int]] = (),
        drops_first_space: bool = False,
    ) -> None:
        self._native = _core.make_vocabulary(tokens, _listed(stop_ids), special_tokens, drops_first_space)

    @classmethod
    def from_tiktoken(
        cls,
        path: str | os.PathLike[str],
        stop_ids: Ids = (),
        *,
        special_tokens: Mapping[str, int] | None = None,
    ) -> Self:
        """Reads a `.tiktoken` file. It has no special tokens, so their ids may lie past its end."""
        options = {"stop_ids": _listed(stop_ids), "special_tokens": special_tokens}
        return cls._of(_core.parse_tiktoken(Path(path).read_bytes(), options))

    @classmethod
    def from_tokenizer(
        cls, tokenizer: Any, stop_ids: Ids | None = None, *, stop_tokens: str | Iterable[str] = ()
    ) -> Self:
        """Reads a Transformers tokenizer, a `tokenizers.Tokenizer`, or the path of a `tokenizer.json`.

        `stop_ids` defaults to the tokenizer's `eos_token_id`. Many chat models have more: pass
        `model.generation_config.eos_token_id`. `stop_tokens` adds others by name.
        """
        if hasattr(getattr(tokenizer, "tokenizer", None), "backend_tokenizer"):  # A multimodal processor.
            tokenizer = tokenizer.tokenizer
        if stop_ids is None:
            stop_ids = getattr(tokenizer, "eos_token_id", None)
        options = {"stop_ids": _listed(stop_ids), "stop_tokens": _listed(stop_tokens)}
        return cls._of(_core.parse_tokenizer_json(_tokenizer_json(tokenizer), options))

    @classmethod
    def _of(cls, native: _core.Vocabulary) -> Self:
        made = cls.__new__(cls)
        made._native = native
        return made

    @property
    def stop_ids(self) -> list[int]:
        """The tokens that end a text, ascending."""
        return self._native.stop_ids()

    @property
    def special_tokens(self) -> dict[str, int]:
        """The id of each special token that has a name. Of two with one name, it has the first."""
        ids: dict[str, int] = {}
        for name, token in self._native.special_tokens():
            ids.setdefault(name, token)
        return ids

    @property
    def mask_words(self) -> int:
        """The number of 32-bit words in a mask."""
        return self._native.mask_words()

    def decode(self, tokens: Iterable[int]) -> str:
        """The text that the tokens spell. Special tokens spell nothing, and bad UTF-8 gives U+FFFD."""
        return self._native.spell(tokens).decode(errors="replace")

    def __len__(self) -> int:
        return self._native.size()

    def __getitem__(self, token: int) -> bytes:
        """The token's bytes, which are empty for a special token."""
        if not 0 <= token < len(self):
            raise IndexError(f"token {token} is outside the vocabulary of {len(self)}")
        return self._native.spell([token])

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self)} tokens, stop_ids={self.stop_ids}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        native = self._native
        tokens = [self[token] for token in range(len(self))]
        return type(self), (tokens, self.stop_ids, native.special_tokens(), native.drops_first_space())


def _listed(items: object) -> object:
    """Model configs give one id, a list of them, or None."""
    if items is None:
        return ()
    return items if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _tokenizer_json(tokenizer: Any) -> str | bytes:
    if isinstance(tokenizer, str | os.PathLike):
        path = Path(tokenizer)
        return (path / "tokenizer.json" if path.is_dir() else path).read_bytes()
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    if not hasattr(backend, "to_str"):
        raise Error(
            f"a {type(tokenizer).__name__} has no tokenizer.json to read; pass a tokenizer that the "
            "tokenizers library backs, or the path of the model's tokenizer.json or tekken.json",
            "bad_vocabulary",
        )
    text: str = backend.to_str()
    return text
