"""Texts for the format `regex`, and Node.js as their judge."""

import json
import random
import subprocess
from collections.abc import Iterator

PIECES = [
    *"()()[]][{}|^$*+?.-,:=!<>\\\\019azAZbdkux é😀",
    "(?:",
    "(?=",
    "(?<=",
    "(?<!",
    "(?<n>",
    "[^",
    "{2}",
    "{1,",
    "{12,1",
    "0}",
    "a-",
    "-z",
    "\\x4",
    "\\x7f",
    "\\u00",
    "\\u4e00",
    "\\w",
    "\\c",
]
_JUDGE = """
const compiles = text => { try { new RegExp(text); return true } catch { return false } };
console.log(JSON.stringify(JSON.parse(require('fs').readFileSync(0, 'utf8')).map(compiles)));
"""


def are_valid(texts: list[str]) -> list[bool]:
    done = subprocess.run(
        ["node", "-e", _JUDGE], input=json.dumps(texts).encode(), stdout=subprocess.PIPE, check=True
    )
    return json.loads(done.stdout)


def random_text(rng: random.Random) -> str:
    return rng.choice(["{}", "[{}]", "({})"]).format("".join(rng.choices(PIECES, k=rng.randint(1, 6))))


def patterns_in(schema: object) -> Iterator[str]:
    if isinstance(schema, dict):
        if isinstance(schema.get("pattern"), str):
            yield schema["pattern"]
        if isinstance(schema.get("patternProperties"), dict):
            yield from schema["patternProperties"]
        schema = list(schema.values())
    for inner in schema if isinstance(schema, list) else []:
        yield from patterns_in(inner)
