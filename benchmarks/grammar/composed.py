"""Composed grammars on o200k: tokendraw against XGrammar and llguidance, on the same tokens in one run.

The method is that of compare.py. Each engine builds a grammar once and replays distinct texts once,
so all that it computes lazily is timed. Times are CPU time, and a peer's call overhead is taken off.
"""

import argparse
import base64
import json
import pathlib
import random
import re
import subprocess
from collections.abc import Callable, Iterator
from typing import Any

import xgrammar
from compare import Llguidance, Xgrammar, encoding_of, microseconds

Case = dict[str, Any]
STOP = 199_999

SQL = r"""start: "SELECT" columns "FROM" NAME ("WHERE" condition)? ";"
columns: NAME ("," NAME)*
condition: NAME ("=" | "<" | ">") (NUMBER | ESCAPED_STRING) | "(" condition ("AND" | "OR") condition ")"
NAME: /[a-z_]+/
%import common (NUMBER, ESCAPED_STRING, WS)
%ignore WS
"""


class Writer:
    """Seeded tools, prose and calls."""

    def __init__(self, words: list[str]) -> None:
        self.words, self.dice = words, random.Random(1)

    def prose(self, most: int) -> str:
        return " ".join(self.dice.choices(self.words, k=self.dice.randint(2, most)))

    def tools(self, count: int) -> dict[str, dict[str, Any]]:
        kinds = [
            {"type": "string"},
            {"type": "integer"},
            {"type": "boolean"},
            {"type": "array", "items": {"type": "string"}},
        ]
        tools: dict[str, dict[str, Any]] = {}
        while len(tools) < count:
            fields = dict(zip(self.dice.sample(self.words, 4), kinds, strict=True))
            schema = {
                "type": "object",
                "properties": fields,
                "required": list(fields),
                "additionalProperties": False,
            }
            tools["_".join(self.dice.sample(self.words, 2))] = schema
        return tools

    def arguments(self, schema: dict[str, Any]) -> str:
        values = [self.prose(8), self.dice.randrange(10_000), True, [self.prose(3), self.prose(3)]]
        return json.dumps(dict(zip(schema["properties"], values, strict=True)))

    def reply(self, tools: dict[str, dict[str, Any]]) -> str:
        name = self.dice.choice(list(tools))
        return (
            f"{self.prose(20)}.\n<function={name}>{self.arguments(tools[name])}</function>\n{self.prose(6)}."
        )

    def condition(self, depth: int) -> str:
        if depth > 0 and self.dice.random() < 0.7:
            return f"({self.condition(depth - 1)} AND {self.condition(depth - 1)})"
        return f"{self.dice.choice(self.words)} = {self.dice.choice([json.dumps(self.prose(4)), 1234])}"

    def query(self) -> str:
        columns = self.prose(4).replace(" ", ", ")
        return f"SELECT {columns} FROM {self.dice.choice(self.words)} WHERE {self.condition(3)};"


def tag_of(tools: dict[str, dict[str, Any]], end: str = "</function>") -> str:
    tags = [
        {"begin": f"<function={name}>", "content": {"type": "json_schema", "json_schema": schema}, "end": end}
        for name, schema in tools.items()
    ]
    return json.dumps(
        {
            "type": "structural_tag",
            "format": {"type": "triggered_tags", "triggers": ["<function="], "tags": tags},
        }
    )


def lark_of(tools: dict[str, dict[str, Any]]) -> str:
    calls = (f'"={name}>" %json {json.dumps(schema)}' for name, schema in tools.items())
    terminals = 'TEXT: /(.|\\n)*/\nhead[lazy]: TEXT "<function"\n'
    return f'start: (head ({" | ".join(calls)}) "</function>")* TEXT\n{terminals}'


def make_cases(ranks: dict[bytes, int], steps: int) -> Iterator[Case]:
    writer = Writer(
        [token[1:].decode() for token in list(ranks)[:20_000] if re.fullmatch(rb" [a-z]{3,10}", token)]
    )
    encoding = encoding_of(ranks, STOP)

    def case(name: str, kind: str, source: str, write: Callable[[], str]) -> Case:
        texts: list[list[int]] = []
        while sum(map(len, texts)) < steps:
            texts.append(encoding.encode(write()))
        return {
            "name": name,
            "kind": kind,
            "source": source,
            "tokens": texts,
            "steps": sum(map(len, texts)),
            "first_mask": True,
        }

    one = writer.tools(1)
    ((name, schema),) = one.items()
    bare = case("The bare schema", "json_schema", json.dumps(schema), lambda: writer.arguments(schema))
    yield {
        **bare,
        "name": "Warm-up",
        "kind": "structural_tag",
        "source": tag_of(one),
        "lead": f"<function={name}>",
    }
    for _ in range(5):
        yield bare
        for end in ("</function>", "\n</function>"):
            yield {
                **bare,
                "name": f"In a tag that ends in {end!r}",
                "kind": "structural_tag",
                "source": tag_of(one, end),
                "lead": f"So <function={name}>",
            }
    for count in (5, 100, 1000):
        tools = writer.tools(count)
        yield case(
            f"Structural tag, {count:,} tools",
            "structural_tag",
            tag_of(tools),
            lambda tools=tools: writer.reply(tools),
        )
    for count in (5, 100):
        tools = writer.tools(count)
        yield case(f"Lark, {count} tools", "lark", lark_of(tools), lambda tools=tools: writer.reply(tools))
    yield case("Lark, SQL with %ignore", "lark", SQL, writer.query)
    thinking = f'start: think %json {json.dumps(schema)}\nthink[suffix="</think>"]: /(.|\\n)*/\n'
    yield case(
        "Lark, reasoning and JSON",
        "lark",
        thinking,
        lambda: f"{writer.prose(60)}</think>{writer.arguments(schema)}",
    )


class XgrammarTags(Xgrammar):
    def build(self, kind: str, source: str) -> None:
        if kind == "regex":
            super().build(kind, source)
        else:
            self.compiler.clear_cache()
            self.matcher = xgrammar.GrammarMatcher(self.compiler.compile_structural_tag(source))


def time_peer(make_peer: type, ranks: dict[bytes, int], cases: list[Case]) -> Iterator[tuple[float, float]]:
    """For each case, the microseconds of a step, and those from its text to its first token."""
    tiny = make_peer({bytes([byte]): byte for byte in range(256)}, 256)
    tiny.build("regex", "a*")
    overhead = min(microseconds(tiny.replay, [ord("a")] * 200) for _ in range(20)) / 200
    peer = make_peer(ranks, STOP)
    for case in cases:
        first = microseconds(peer.build, case["kind"], case["source"]) + microseconds(
            peer.replay, case["tokens"][0][:1]
        )
        total = 0.0
        for tokens in case["tokens"]:
            peer.matcher.reset()
            total += microseconds(peer.replay, tokens)
        yield total / case["steps"] - overhead, first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="bench_grammar")
    parser.add_argument("vocabulary", type=pathlib.Path, help="o200k_base.tiktoken")
    parser.add_argument("--steps", type=int, default=2000, help="tokens for each workload")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    lines = map(bytes.split, options.vocabulary.read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    cases = list(make_cases(ranks, options.steps))
    report = subprocess.check_output(
        [options.program, options.vocabulary, "replay"], input=json.dumps(cases), text=True
    )
    for case, row in zip(cases, json.loads(report)["workloads"], strict=True):
        case.update(
            {key: row[f"{key}_us"] / case["steps"] for key in ("total", "timely")}, first=row["first_mask_us"]
        )
    print(re.findall(r"model name\s*: (.*)|$", pathlib.Path("/proc/cpuinfo").read_text())[0])

    inside = [case for case in cases[1:] if "lead" in case or case["kind"] == "json_schema"]
    best = {
        own["name"]: min(case["total"] for case in inside if case["name"] == own["name"]) for own in inside
    }
    print("\n| The same tokens, best of five | Step, µs | Of the bare schema's |\n| --- | ---: | ---: |")
    for name, step in best.items():
        print(f"| {name} | {step:.2f} | {step / best['The bare schema']:.2f} |")

    print("\n| Workload | Step, µs | With a budget | Peer | Ratio | To the first mask, ms | Peer | Ratio |")
    print("| --- |" + " ---: |" * 7)
    for kind, make_peer in (("structural_tag", XgrammarTags), ("lark", Llguidance)):
        own = [case for case in cases if case["kind"] == kind and "lead" not in case]
        times = [(float("nan"),) * 2] * len(own) if options.alone else time_peer(make_peer, ranks, own)
        for case, (step, first) in zip(own, times, strict=True):
            steps = f"{case['total']:.1f} | {case['timely']:.0f} | {step:.1f} | {case['total'] / step:.3f}"
            firsts = f"{case['first'] / 1000:.2f} | {first / 1000:.1f} | {case['first'] / first:.3f}"
            print(f"| {case['name']} | {steps} | {firsts} |")


if __name__ == "__main__":
    main()
