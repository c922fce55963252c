"""Small random schemas and values over few names and numbers, so that keywords often collide."""

KEYS = ["a", "b", "ab", "c", ""]
STRINGS = [*KEYS, "ba", "abc", "é", "a\n", "1"]
NUMBERS = [0, 1, 2, 3, 6, -1, 10, 0.5, 1.5, -2.5, 2.0, 1e-05]
PATTERNS = ["^a", "b$", "^[ab]$", "^.?$", "a|c", "^(ab)*$", "^[^a]+$", "(?<!a)b", "^(.(?<=[ab]))+$"]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]


def value(rng, depth=2):
    kind = rng.randrange(6 if depth else 3)
    if kind < 3:
        return rng.choice([[None, True, False], NUMBERS, STRINGS][kind])
    if kind == 3:
        return [value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return {key: value(rng, depth - 1) for key in rng.sample(KEYS, rng.randrange(4))}


def small_item(rng, depth=2):
    """A schema with few values, and a function that draws one that often fits."""
    kind = rng.randrange(5 if depth else 1)
    if kind == 0:
        members = rng.sample([None, True, 0, 1, 10, "", "a", "ab"], rng.randint(1, 2))
        return {"enum": members}, lambda: rng.choice(members)
    (first, draw_first), (second, draw_second) = small_item(rng, depth - 1), small_item(rng, depth - 1)
    if kind == 1:
        return {"anyOf": [first, second]}, lambda: rng.choice([draw_first, draw_second])()
    if kind == 2:
        bound = rng.choice([{"maxItems": 1}, {"maxItems": 2, "minItems": 1}, {"uniqueItems": True}])
        array = {"type": "array", "items": first} | bound
        return array, lambda: [draw_first() for _ in range(rng.randrange(3))]
    closed = {"type": "object", "properties": {"a": first, "ab": second}, "additionalProperties": False}
    closed |= rng.choice([{}, {"required": ["a"]}, {"required": ["a", "ab"]}, {"minProperties": 1},
                          {"maxProperties": 1}])
    members = [("a", draw_first), ("ab", draw_second)]
    return closed, lambda: {key: draw() for key, draw in rng.sample(members, rng.randint(1, 2))}


def case(rng):
    """A schema and 40 values. One in eight is an array of unique items that can run out."""
    if rng.randrange(8):
        return schema(rng), [value(rng) for _ in range(40)]
    item, draw = small_item(rng)
    arrays = [[draw() for _ in range(rng.randint(1, 4))] for _ in range(40)]
    return {"type": "array", "uniqueItems": True, "items": item, "minItems": rng.randrange(3)}, arrays


def pruned(inner: dict | bool) -> dict:
    """With a branch that can be enforced only under pruning, so that all of it is built that way."""
    lone_key = {"type": "object", "maxProperties": 1, "not": {"propertyNames": {"not": {"pattern": "^zz"}}}}
    return {"anyOf": [inner, lone_key]}


def schema(rng, depth=3, theme=None):
    """A `theme` keeps the branches of a combinator talking about one type."""
    if rng.random() < 0.06:
        return rng.random() < 0.7
    theme = theme or rng.choice(["number", "string", "array", "object", "object"])

    def same():
        return schema(rng, depth - 1, theme)

    def inner():
        return {"$ref": "#"} if rng.random() < 0.07 else schema(rng, max(depth - 2, 0))

    def some(make, keys=KEYS):
        return {key: make() for key in rng.sample(keys, rng.randint(1, 2))}

    def count():
        return rng.randrange(4)

    def keys():
        return rng.sample(KEYS, rng.randint(1, 2))

    def branches():
        return [same() for _ in range(rng.randint(2, 3))]

    bounds = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
    makers = {
        "number": {"multipleOf": lambda: rng.choice([2, 3, 0.5, 1.5])} | dict.fromkeys(bounds, lambda: rng.choice(NUMBERS)),
        "string": {"minLength": count, "maxLength": count, "pattern": lambda: rng.choice(PATTERNS)},
        "array": {"minItems": count, "maxItems": count, "uniqueItems": lambda: True},
        "object": {"minProperties": count, "maxProperties": count, "required": keys,
                   "dependentRequired": lambda: some(keys)},
    }[theme] | {"type": lambda: rng.choice([theme, theme, rng.sample(TYPES, 2)])}
    if rng.random() < 0.3:
        makers |= {"const": lambda: value(rng), "enum": lambda: [value(rng) for _ in range(4)]}
    if depth and theme == "array":
        makers |= {"items": inner, "contains": inner, "minContains": count, "maxContains": count,
                   "prefixItems": lambda: [inner(), inner()], "unevaluatedItems": inner}
    if depth and theme == "object":
        makers |= {"properties": lambda: some(inner), "additionalProperties": inner,
                   "patternProperties": lambda: some(inner, PATTERNS), "dependentSchemas": lambda: some(same),
                   "propertyNames": lambda: schema(rng, 1, "string"), "unevaluatedProperties": inner}
    result = {name: makers[name]() for name in rng.sample(sorted(makers), rng.randint(1, 3))}
    if depth and rng.random() < 0.6:
        name = rng.choice(["allOf", "anyOf", "oneOf", "oneOf", "not", "if"])
        result[name] = branches() if name.endswith("Of") else same()
        if name == "if":
            result |= some(same, ["then", "else"])
    return result
