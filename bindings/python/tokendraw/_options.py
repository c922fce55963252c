"""Options, as typed dictionaries. A key that is left out, or None, has its default from C++."""

from collections.abc import Callable, Sequence
from typing import Literal, TypedDict

Dialect = Literal[
    "native", "llama_cpp", "transformers", "vllm", "openai", "anthropic", "gemini", "sglang", "ollama"
]
DrawRule = Literal["cumulative", "race"]
LogprobKind = Literal["raw", "tempered", "final"]
Acceptance = Literal["rejection", "matching"]
StopReason = Literal["stop_id", "stop_string", "length", "grammar", "loop", "cancelled"]
Encode = Callable[[str], Sequence[int]]


class GrammarLimits(TypedDict, total=False):
    """What a grammar may cost, its JSON Schemas aside."""

    work: int
    cache_bytes: int
    source_bytes: int
    labels: int
    work_per_byte: int
    step_work: int


class SchemaLimits(TypedDict, total=False):
    """What a JSON Schema or a list of tools may cost."""

    source_bytes: int
    build_work: int
    step_work: int
    cache_bytes: int


class RequestLimits(TypedDict, total=False):
    """What one request may cost. The defaults suit a public server, so `{}` turns all of them on."""

    row_width: int | None
    json_bytes: int
    json_values: int
    samples: int
    top_logprobs: int
    listed_ids: int
    stop_bytes: int
    encoded_bytes: int
    dry_breakers: int
    repeat_length: int
    stage_repeats: int
    grammar: GrammarLimits
    schema: SchemaLimits
    patterns: int
    text_so_far_bytes: int


class JsonOptions(TypedDict, total=False):
    """How a schema is read, and how its instances are written."""

    draft: Literal["detect", "draft4", "draft6", "draft7", "draft2019_09", "draft2020_12"]
    key_order: Literal["any", "schema"]
    whitespace: Literal["compact", "fixed", "flexible"]
    max_whitespace: int
    whitespace_pattern: str | None
    formats: bool
    lenient: bool
    uuid_versions: bool
    nullable: bool
    close_objects: bool
    limits: SchemaLimits | None


class ToolCallOptions(TypedDict, total=False):
    """How tool calls are written: `before`, `{"name": ..., "arguments": ...}`, `after`."""

    choice: Literal["automatic", "required"]
    only: str | None
    max_calls: int
    before: str
    after: str
    separator: str
    trailing_separator: bool
    name_key: str
    arguments_key: str
    json: JsonOptions | None


class ArgumentStyle(TypedDict, total=False):
    """How a model spells the arguments of a call. The texts are for the syntax "elements"."""

    syntax: Literal["json", "elements", "gemma", "python"]
    before_key: str
    after_key: str
    after_value: str
    after_string_key: str
    python_words: bool


class Reasoning(TypedDict, total=False):
    """A block of free text at the very start. A marker is a text or a token's id."""

    begin: str | int
    end: str | int
    already_open: bool
    max_tokens: int | None


class Phases(TypedDict, total=False):
    """What comes before a grammar: reasoning, then free text until a trigger."""

    reasoning: Reasoning | None
    triggers: Sequence[str | int]
    grammar_reads_trigger: bool
    may_stop_before_trigger: bool


class ChatFormat(TypedDict, total=False):
    """How a model writes a turn, for a model that no built-in format fits."""

    name: str
    stop_tokens: Sequence[str]
    reasoning_begin: str
    reasoning_end: str
    content_begin: str
    preamble_begin: str
    preamble_end: str
    calls_begin: str
    call_heads: Sequence[str]
    arguments: ArgumentStyle
    call_tails: Sequence[str]
    call_separator: str | None
    calls_end: str
    text: Literal["before", "either_side", "never"]
    template_signs: Sequence[str]
