"""Python's jsonschema with exact decimals, and mended where it departs from the specifications."""

import decimal
import fractions
import functools
import json
import re

import jsonschema
from jsonschema import validators

# Exponents reach 999, so no sum or remainder is ever rounded.
decimal.getcontext().prec = 5000

FORMATS = ("date-time", "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uri",
           "uri-reference", "uuid", "iri", "iri-reference", "uri-template", "json-pointer",
           "relative-json-pointer")
_SPACES = "\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"


def _no_repeats(pairs):
    if len(dict(pairs)) != len(pairs):
        raise ValueError("a key comes twice")
    return dict(pairs)


def loads(text):
    return json.loads(text, parse_float=decimal.Decimal, object_pairs_hook=_no_repeats)


@functools.cache
def as_ecmascript(pattern):
    """Python's `$` also matches before a last newline, its `.` takes \\r, and its classes are wider."""
    out, in_class = "(?a)", False
    for part in re.findall(r"\\.|\(\?<(?=\w)|.", pattern, re.DOTALL):
        if in_class:
            in_class = part != "]"
            part = {r"\s": _SPACES, "[": r"\["}.get(part, part)
        else:
            in_class = part == "["
            part = {"$": r"\Z", ".": "[^\n\r\u2028\u2029]", r"\s": f"[{_SPACES}]",
                    r"\S": f"[^{_SPACES}]", "(?<": "(?P<"}.get(part, part)
        out += part
    return re.compile(out)


class _EcmaScript:
    """Stands in for the module `re` inside jsonschema."""

    @staticmethod
    def search(pattern, text):
        return as_ecmascript(pattern).search(text)


jsonschema._keywords.re = jsonschema._utils.re = jsonschema._legacy_keywords.re = _EcmaScript


def _without_rare_dates(text):
    """RFC 3339 has a year 0000 and leap seconds; Python's checkers have neither."""
    return re.sub("^0000-", "2000-", text).replace("23:59:60", "23:59:59")


def _format_checker():
    stock = jsonschema.Draft202012Validator.FORMAT_CHECKER
    checker = jsonschema.FormatChecker(formats=())
    for name in FORMATS:
        assert name in stock.checkers, f"jsonschema lacks its package for {name}"
        prepare = _without_rare_dates if name in ("date-time", "date", "time") else str
        checker.checks(name)(lambda value, name=name, prepare=prepare:
                             not isinstance(value, str) or stock.conforms(prepare(value), name))
    return checker


def _multiple_of(validator, step, value, _schema):
    if validator.is_type(value, "number") and fractions.Fraction(value) % fractions.Fraction(step):
        yield jsonschema.ValidationError(f"{value} is no multiple of {step}")


def _is_integer(_checker, value):
    return type(value) is int or (isinstance(value, decimal.Decimal) and value == int(value))


@functools.cache
def _exact(draft):
    types = draft.TYPE_CHECKER
    if draft is not jsonschema.Draft4Validator:
        types = types.redefine("integer", _is_integer)
    return validators.extend(draft, {"multipleOf": _multiple_of}, type_checker=types)


def _strip_drafts(schema):
    """jsonschema goes back to its stock validator wherever it meets `$schema`."""
    if isinstance(schema, dict):
        return {key: _strip_drafts(value) for key, value in schema.items()
                if key != "$schema" or not isinstance(value, str)}
    return [_strip_drafts(item) for item in schema] if isinstance(schema, list) else schema


def validator_for(source):
    schema = loads(source)
    draft = validators.validator_for(schema, default=jsonschema.Draft202012Validator)
    return _exact(draft)(_strip_drafts(schema), format_checker=_format_checker())
