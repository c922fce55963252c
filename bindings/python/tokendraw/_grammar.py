"""Sets of texts."""

import re
import reprlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Self, Unpack

from . import _core
from ._errors import Error
from ._json import Json, json_text
from ._options import ArgumentStyle, GrammarLimits, JsonOptions, ToolCallOptions
from ._values import frozen


class Grammar:
    """A set of texts, for any number of matchers, threads and vocabularies.

    Make one with a class method. What cannot be enforced exactly is an error.
    """

    __slots__ = ("__weakref__", "_label", "_native", "_recipe")
    _native: _core.Grammar
    _label: str
    _recipe: Callable[[], Any]

    def __init__(self) -> None:
        raise TypeError("make a Grammar with a class method, such as Grammar.regex(pattern)")

    @classmethod
    def _make(cls, kind: str, source: object, options: dict[str, Any]) -> Self:
        source, options = frozen(source), frozen(options)
        label = f"{kind}({reprlib.repr(source)})" if isinstance(source, str | bytes | int) else kind
        return cls._of(
            _core.make_grammar(kind, source, options), label, partial(cls._make, kind, source, options)
        )

    @classmethod
    def _of(cls, native: _core.Grammar, label: str, recipe: Callable[[], Any]) -> Self:
        made = cls.__new__(cls)
        made._native, made._label, made._recipe = native, label, recipe
        return made

    @classmethod
    def regex(cls, pattern: str | re.Pattern[str], *, limits: GrammarLimits | None = None) -> Self:
        """The texts that the pattern matches from end to end."""
        if isinstance(pattern, re.Pattern):
            if pattern.flags != re.compile(pattern.pattern).flags:
                raise Error("a compiled pattern's flags are not read; write them in it", "unsupported")
            pattern = pattern.pattern
        return cls._make("regex", pattern, {"limits": limits})

    @classmethod
    def choice(cls, labels: Iterable[str], *, limits: GrammarLimits | None = None) -> Self:
        """Exactly one of the labels."""
        return cls._make("choice", labels, {"limits": limits})

    @classmethod
    def gbnf(cls, text: str, *, limits: GrammarLimits | None = None) -> Self:
        """The texts that the rule `root` derives, in llama.cpp's format."""
        return cls._make("gbnf", text, {"limits": limits})

    @classmethod
    def ebnf(cls, text: str, *, limits: GrammarLimits | None = None) -> Self:
        """The texts that the rule `root` derives, in XGrammar's format."""
        return cls._make("ebnf", text, {"limits": limits})

    @classmethod
    def lark(cls, text: str, *, limits: GrammarLimits | None = None, json: JsonOptions | None = None) -> Self:
        """The texts that the rule `start` derives, in llguidance's Lark. `json` is for each `%json`."""
        return cls._make("lark", text, {"limits": limits, "json": json})

    @classmethod
    def structural_tag(
        cls, tag: Json, *, limits: GrammarLimits | None = None, json: JsonOptions | None = None
    ) -> Self:
        """The texts of an XGrammar structural tag. `json` is for each schema in it."""
        return cls._make("structural_tag", json_text(tag, "the tag"), {"limits": limits, "json": json})

    @classmethod
    def json(cls, **options: Unpack[JsonOptions]) -> Self:
        """Any JSON value."""
        return cls.json_schema(True, **options)

    @classmethod
    def json_schema(cls, schema: Json, **options: Unpack[JsonOptions]) -> Self:
        """The instances of a JSON Schema: its text, a dict, or a Pydantic model or type adapter."""
        return cls._make("json_schema", json_text(schema, "the schema"), {"json": options})

    @classmethod
    def arguments(cls, schema: Json, style: ArgumentStyle, **options: Unpack[JsonOptions]) -> Self:
        """The objects among a schema's instances, written as the arguments of a call in this style."""
        return cls._make("arguments", json_text(schema, "the schema"), {"style": style, "json": options})

    @classmethod
    def tool_calls(cls, tools: Json, **options: Unpack[ToolCallOptions]) -> Self:
        """Calls that name one of the tools, with arguments that fit it. `tools` is in OpenAI's format."""
        return cls._make("tool_calls", json_text(tools, "the tools"), {"tool_calls": options})

    @classmethod
    def literal(cls, text: str) -> Self:
        """Exactly this text, in which the name of a special token stands for that token."""
        return cls._make("literal", text, {})

    @classmethod
    def token(cls, id: int) -> Self:
        """This one token, which is no stop id."""
        return cls._make("token", id, {})

    @classmethod
    def text(cls, *, excludes: Iterable[str] = (), max_tokens: int | None = None) -> Self:
        """Any text that holds none of `excludes`, and no special token."""
        return cls._make("text", excludes, {"max_tokens": max_tokens})

    @classmethod
    def sequence(cls, parts: Iterable["Grammar"]) -> Self:
        """A text of each part in turn. A token may hold the end of one and the start of the next."""
        return cls._make("sequence", parts, {})

    @classmethod
    def one_of(cls, parts: Iterable["Grammar"]) -> Self:
        """A text of any one of the parts."""
        return cls._make("one_of", parts, {})

    @classmethod
    def optional(cls, part: "Grammar") -> Self:
        """A text of the part, or nothing."""
        return cls.repeat(part, 0, 1)

    @classmethod
    def repeat(cls, part: "Grammar", min: int = 0, max: int | None = None) -> Self:
        """From `min` to `max` texts of the part. None is no limit."""
        return cls._make("repeat", part, {"min": min, "max": max})

    @classmethod
    def capture(cls, name: str, part: "Grammar") -> Self:
        """The texts of the part. `Matcher.captures` tells what it has taken, under this name."""
        return cls._make("capture", part, {"name": name})

    @property
    def notes(self) -> list[str]:
        """What the source asked for that is not enforced, one remark each."""
        return self._native.notes()

    def __repr__(self) -> str:
        return f"<Grammar {self._label}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe, ()
