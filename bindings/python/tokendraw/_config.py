"""The settings of a request."""

import json
from typing import Any, Self

from . import _core
from ._grammar import Grammar
from ._json import Json, json_text
from ._options import Dialect, RequestLimits
from ._values import frozen


class Config:
    """The settings of a request. It never changes, and threads may share it.

    `Config(temperature=0.8, top_k=40)` takes the native settings, and every stage starts off. Each
    native setting is also an attribute, with its value as a record writes it; no limit is None.
    Without a `seed`, each new config has a random one of its own.
    """

    __slots__ = ("__weakref__", "_native", "_request")
    _native: _core.Config
    _request: tuple[Any, ...]

    def __init__(self, **settings: Any) -> None:
        self._read(json_text(settings, "the settings"), "native", None, None)

    @classmethod
    def parse(
        cls,
        request: Json,
        dialect: Dialect = "native",
        defaults: "Config | None" = None,
        *,
        limits: RequestLimits | None = None,
    ) -> Self:
        """Reads a request, as JSON text or a dict, by the names, defaults and stage order of a dialect.

        `defaults` are a model's or a server's settings. For a client that is not trusted, pass
        `limits={}`; all that is made from the config then obeys them.
        """
        made = cls.__new__(cls)
        made._read(json_text(request, "the request"), dialect, defaults, frozen(limits))
        return made

    def _read(self, *request: Any) -> None:
        self._native = _core.parse_config(*request)
        self._request = request

    def to_json(self) -> str:
        """The record of a run, seed included. `Config.parse` gives the same sampler from it, for good."""
        return self._native.to_json()

    def make_grammar(self) -> Grammar | None:
        """The grammar that the config asks for, if any."""
        native = self._native.make_grammar()
        return None if native is None else Grammar._of(native, "of a Config", self.make_grammar)

    @property
    def dialect(self) -> Dialect:
        """That of the request."""
        return self._native.dialect()

    @property
    def notes(self) -> list[str]:
        """What the request asks for that has no effect, and why."""
        return self._native.notes()

    @property
    def stop_ids(self) -> list[int]:
        """Where the engine stops: `eos_ids` unless they are ignored, and `extra_stop_ids`."""
        return self._native.stop_ids()

    def __getattr__(self, name: str) -> Any:
        text = None if name.startswith("_") else self._native.setting(name)
        if text is None:
            raise AttributeError(f"{name!r} is not a setting of a Config", name=name, obj=self)
        return json.loads(text)

    def __repr__(self) -> str:
        return f"Config.parse({json.loads(self.to_json())!r})"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    # Not the record: as `defaults`, a config must still know which settings its request named.
    def __getstate__(self) -> tuple[tuple[Any, ...], int]:
        return self._request, self.seed

    def __setstate__(self, state: tuple[tuple[Any, ...], int]) -> None:
        self._read(*state[0])
        self._native = self._native.with_fallback_seed(state[1])


def server_limits() -> RequestLimits:
    """The default `RequestLimits` in full. Their "grammar" and "schema" suit a stranger's grammar."""
    return _core.server_limits()
