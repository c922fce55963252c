"""Grammars of any size, each with a text that it accepts. A docstring is the row's title."""

import json

WORDS = [
    "anchor",
    "barley",
    "cellar",
    "dragon",
    "elbow",
    "feather",
    "glacier",
    "hammer",
    "ivory",
    "jungle",
    "kettle",
    "lantern",
    "meadow",
    "needle",
    "orchard",
    "pepper",
    "quarry",
    "ribbon",
    "saddle",
    "tunnel",
]
STRING = {"type": "string"}


def _words(rng, count):
    return " ".join(rng.choice(WORDS) for _ in range(count))


def _names(rng, count):
    return [_words(rng, 2).replace(" ", "_") + str(number) for number in range(count)]


def _record(**members):
    return {"type": "object", "properties": members, "required": [*members], "additionalProperties": False}


def _schema(schema, value, budget=None):
    return {"type": "json_schema", "grammar": schema, "text": json.dumps(value), "budget": budget}


def _list_of(rng, members, count):
    return _schema({"type": "array", "items": {"enum": members}}, rng.sample(members, count))


def integer_ids(rng, size):
    """Integers in an enum"""
    return _list_of(rng, rng.sample(range(10 * size, 100 * size), size), 20)


def labels(rng, size):
    """Strings in an enum"""
    return _list_of(rng, _names(rng, size), 20)


def constant_objects(rng, size):
    """Objects in an enum"""
    return _list_of(rng, [{"sku": name, "size": rng.randrange(50)} for name in _names(rng, size)], 6)


def tools(rng, size):
    """Tools"""
    names = _names(rng, size)
    calls = [_record(name={"const": name}, arguments=_record(query=STRING)) for name in names]
    return _schema(
        {"type": "array", "items": {"anyOf": calls}},
        [{"name": name, "arguments": {"query": _words(rng, 3)}} for name in rng.sample(names, 5)],
    )


def unique_integers(rng, size, budget=None):
    """Unique integers"""
    schema = {"type": "array", "items": {"type": "integer"}, "uniqueItems": True}
    return _schema(schema, rng.sample(range(max(10 * size, 1000)), size), budget)


def letters(rng, size):
    """Letters of any script"""
    return _schema(STRING | {"pattern": r"^[\p{L} ]+$", "maxLength": size}, _words(rng, size // 8))


def counted_words(rng, size):
    """Counted words"""
    return {"type": "regex", "grammar": rf"\w+( \w+){{0,{size - 1}}}", "text": _words(rng, size * 9 // 10)}


def last_part(rng, size):
    """A counted last part"""
    return {"type": "regex", "grammar": f".* .{{0,{size}}}", "text": _words(rng, size * 6 // 10)}


def lines(rng, size):
    """Lines of up to 120 characters"""
    text = "".join(_words(rng, 12) + "\n" for _ in range(size))
    return {"type": "regex", "grammar": rf"([^\n]{{1,120}}\n){{1,{size}}}", "text": text}


def markup(rng, size):
    """Ambiguous markup"""
    rules = 'root ::= part+\npart ::= [^()]+ | "*" root "*" | "(" root ")"\n'
    text = " ".join(f"{_words(rng, 3)} *{_words(rng, 2)}* ({_words(rng, 2)})" for _ in range(size))
    return {"type": "gbnf", "grammar": rules, "text": text}


def budgeted_id(rng, size):
    """Integers in an enum, with a budget"""
    ids = rng.sample(range(10 * size, 100 * size), size)
    return _schema(_record(id={"enum": ids}), {"id": ids[0]}, 256)


def required_keys(rng, size):
    """Required keys, with a budget"""
    keys = _names(rng, size)
    return _schema(_record(**dict.fromkeys(keys, STRING)), {key: _words(rng, 1) for key in keys}, 20 * size)


def budgeted_unique(rng, size):
    """Unique integers, with a budget"""
    return unique_integers(rng, size, 100_000)


# 800 tools, since a schema may list 8,192.
SIZES = {
    integer_ids: 1000,
    labels: 10_000,
    constant_objects: 2000,
    tools: 800,
    unique_integers: 100,
    letters: 60,
    counted_words: 100,
    last_part: 100,
    lines: 8,
    markup: 10,
    budgeted_id: 1000,
    required_keys: 200,
    budgeted_unique: 30,
}
# Those whose grammar is the same for every text.
SHARED = {counted_words: 100, last_part: 100, lines: 8, markup: 10}
