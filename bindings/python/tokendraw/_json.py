"""JSON text from the forms in which Python programs hold it."""

import enum
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from ._errors import Error


class TypeAdapter(Protocol):
    def json_schema(self) -> Any: ...


# Text, parsed JSON, or a Pydantic model or type adapter, which stands for its schema at any depth.
Json = str | bytes | bool | Mapping[str, Any] | Sequence[Any] | type[Any] | TypeAdapter


def json_text(value: object, name: str) -> str | bytes:
    """Text passes as it is, so that the library reads the very bytes that a client sent."""
    if isinstance(value, str | bytes):
        return value
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    try:
        return json.dumps(_plain(value, in_bias=False), allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise Error(f"{name} cannot be written as JSON: {error}", "bad_parameter") from error


def _plain(value: Any, in_bias: bool) -> Any:
    if isinstance(value, float):
        # JSON has no infinity. In a config's biases, false is a ban.
        return False if in_bias and value == -math.inf else value
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, enum.Enum):
        return _plain(value.value, in_bias)
    if isinstance(value, Mapping):
        return {
            _plain(key, False): _plain(item, in_bias or str(key).endswith("_bias"))
            for key, item in value.items()
        }
    if isinstance(value, list | tuple | range):
        return [_plain(item, in_bias) for item in value]
    if isinstance(value, set | frozenset):
        return _plain(sorted(value), in_bias)
    if schema_of := getattr(value, "model_json_schema", None):
        if isinstance(value, type):
            return schema_of()
        raise TypeError(f"it holds an instance of {type(value).__name__}; pass the class, or model_dump()")
    if isinstance(value, type) or hasattr(value, "__origin__"):
        raise TypeError(f"{value} is no Pydantic model; wrap it in pydantic.TypeAdapter")
    if hasattr(value, "json_schema"):
        return value.json_schema()
    if hasattr(value, "tolist"):
        return _plain(value.tolist(), in_bias)
    raise TypeError(f"it holds a {type(value).__name__}")
