"""Random grammars give the masks and `min_tokens()` that a release gave, under budgets too.

    check.py RELEASED PRESENT [--seed S] [--count N]

Both programs are walks.cpp, built against the release's headers and against today's.
"""

import argparse
import json
import pathlib
import random
import subprocess
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "schema"))
import generate  # noqa: E402

CLASSES = ["[a-c]", "[^a]", "[^()]", "[aé]", "[a-zà-ÿ€]", "[0-9]", "[ab ]"]
REPEATS = ["", "", "*", "+", "?", "{2}", "{1,5}", "{3,40}"]


def lengthened(rng, schema):
    """Some inner values get long, so that a wrong bound on an ending shows."""
    if isinstance(schema, list):
        return [lengthened(rng, part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    result = {}
    for keyword, value in schema.items():
        if keyword in ("properties", "patternProperties", "dependentSchemas"):
            value = {key: lengthened(rng, part) for key, part in value.items()}
        elif keyword not in ("const", "enum", "dependentRequired"):
            value = lengthened(rng, value)
        result[keyword] = value
    size = rng.randint(20, 60)
    longer = rng.choice([{"required": ["k" * size]}, {"minItems": size // 2}, {"minLength": size}])
    return result | longer if rng.random() < 0.2 else result


def json_schema(rng):
    first, second = lengthened(rng, generate.schema(rng)), generate.schema(rng, 2)
    words = ["".join(rng.choices("abé", k=rng.randrange(4))) for _ in range(9)]
    records = [{"a": rng.choice(words), "b": rng.choice(words)} for _ in range(20)]
    text = {"type": "string", "pattern": f"^{regex(rng, 0)}$", "maxLength": rng.randint(3, 99)}
    shapes = [
        first,
        {"type": "array", "items": rng.choice([first, text, {"enum": records}])},
        {"type": "object", "additionalProperties": first},
        {"type": "object", "patternProperties": {"^a": first, "b": second}},
        {"type": "array", "anyOf": [{"items": first, "uniqueItems": True}, {"items": second, "maxItems": 3}]},
    ]
    return json.dumps(rng.choice(shapes))


def expression(rng, depth, atoms, space):
    def part():
        if depth and rng.random() < 0.4:
            return (
                "("
                + "|".join(expression(rng, depth - 1, atoms, space) for _ in range(rng.randint(1, 2)))
                + ")"
            )
        return rng.choice(atoms)

    return space.join(part() + rng.choice(REPEATS) for _ in range(rng.randint(1, 3)))


def regex(rng, depth=1):
    return expression(rng, depth, [*CLASSES, "a", "b", " ", "."], "")


def gbnf(rng):
    atoms = [*CLASSES, '"a"', '"ab"', '" "', '("(" root ")")', '("[" item "]")']
    return (
        f'root ::= item {expression(rng, 0, atoms, " ")}\nitem ::= {expression(rng, 1, atoms, " ")} | "c"\n'
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=1500)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    makers = rng.choices([json_schema, regex, gbnf], [16, 3, 1], k=options.count)
    grammars = [f"{make.__name__} {make(rng)}" for make in makers]
    text = "".join(grammar + "\0" for grammar in grammars).encode()
    released, present = (
        subprocess.check_output([each], input=text).splitlines() for each in options.programs
    )
    rows = [row for row in zip(grammars, released, present, strict=True) if row[1]]
    differing = [grammar for grammar, before, now in rows if before != now]
    print(*differing[:10], f"{len(differing)} of {len(rows)} grammars differ from the release", sep="\n")
    return bool(differing) or len(rows) < options.count // 2


if __name__ == "__main__":
    sys.exit(main())
