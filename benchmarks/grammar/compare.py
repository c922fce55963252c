"""Mask plus accept on o200k: tokendraw, llguidance and XGrammar, on the same tokens in one run.

Each engine builds each grammar once, outside the clock, and then replays distinct texts once, so
whatever it computes lazily is timed. Times are CPU time. A peer's call overhead is the time of the
same two Python calls on a 257-token vocabulary and a one-letter grammar, and is taken off.
"""

import argparse
import base64
import json
import pathlib
import re
import statistics
import subprocess
import time
from importlib.metadata import version

import llguidance
import llguidance.tiktoken
import tiktoken
import torch
import xgrammar

from workloads import JSON, workloads

# The split with which o200k was trained, from openai/tiktoken.
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
SPLIT = "|".join(
    [rf"[^\r\n\p{{L}}\p{{N}}]?{UPPER}{a}{LOWER}{b}(?i:'s|'t|'re|'ve|'m|'ll|'d)?" for a, b in ("*+", "+*")]
    + [r"\p{N}{1,3}", r" ?[^\s\p{L}\p{N}]+[\r\n/]*", r"\s*[\r\n]+", r"\s+(?!\S)", r"\s+"]
)


def encoding_of(ranks, stop):
    return tiktoken.Encoding("", pat_str=SPLIT, mergeable_ranks=ranks, special_tokens={"<|endoftext|>": stop})


class Llguidance:
    name = "llguidance"

    def __init__(self, ranks, stop):
        self.tokenizer = llguidance.tiktoken.lltokenizer_from_encoding(encoding_of(ranks, stop))
        self.mask = torch.zeros(stop // 32 + 1, dtype=torch.int32)

    def build(self, kind, source):
        if kind == "choice":
            kind, source = "regex", "|".join(source)
        grammar = llguidance.grammar_from(kind, source)
        self.matcher = llguidance.LLMatcher(self.tokenizer, grammar, log_level=0)

    def replay(self, tokens):
        fill, accept = self.matcher.unsafe_compute_mask_ptr, self.matcher.consume_token
        address, size = self.mask.data_ptr(), 4 * self.mask.numel()
        for token in tokens:
            fill(address, size)
            assert accept(token), self.matcher.get_error()


class Xgrammar:
    name = "xgrammar"

    def __init__(self, ranks, stop):
        tokens = list(ranks) + [b""] * (stop + 1 - len(ranks))
        info = xgrammar.TokenizerInfo(tokens, vocab_size=stop + 1, stop_token_ids=[stop])
        self.compiler = xgrammar.GrammarCompiler(info, max_threads=1)
        self.mask = xgrammar.allocate_token_bitmask(1, stop + 1)

    def build(self, kind, source):
        if kind == "choice":
            source = "root ::= " + " | ".join(map(json.dumps, source))
        build = self.compiler.compile_regex if kind == "regex" else self.compiler.compile_grammar
        # Its own JSON grammar has look-ahead hints, without which it is far slower.
        built = self.compiler.compile_builtin_json_grammar() if source == JSON else build(source)
        self.matcher = xgrammar.GrammarMatcher(built)

    def replay(self, tokens):
        fill, accept, mask = self.matcher.fill_next_token_bitmask, self.matcher.accept_token, self.mask
        for token in tokens:
            fill(mask)
            assert accept(token)


def microseconds(call, *arguments):
    start = time.process_time()
    call(*arguments)
    return (time.process_time() - start) * 1e6


def time_peer(kind, ranks, cases):
    tiny = kind({bytes([byte]): byte for byte in range(256)}, 256)
    tiny.build("regex", "a*")
    overhead = min(microseconds(tiny.replay, [ord("a")] * 200) for _ in range(20)) / 200
    print(f"{kind.name} {version(kind.name)}: {overhead:.2f} µs of call overhead taken off")
    peer = kind(ranks, 199_999)
    for case in cases:
        build_us, total_us = microseconds(peer.build, case["kind"], case["source"]), 0
        for tokens in case["tokens"]:
            peer.matcher.reset()
            total_us += microseconds(peer.replay, tokens) - overhead * len(tokens)
        yield {"build_us": build_us, "total_us": total_us}


def make_cases(ranks, steps):
    words = [token[1:].decode() for token in list(ranks)[:20_000] if re.fullmatch(rb" [a-z]{3,10}", token)]
    encoding = encoding_of(ranks, 199_999)
    for name, kind, source, write in workloads(words):
        texts, count = [], 0
        while count < steps:
            texts.append(encoding.encode(write()))
            count += len(texts[-1])
        yield {"name": name, "kind": kind, "source": source, "tokens": texts, "steps": count}


def print_table(cases, engines):
    print("\n| Workload | tokendraw, µs | llguidance, µs | XGrammar, µs | Build in the same order, ms |")
    print("| --- | ---: | ---: | ---: | --- |")
    means = [[row["total_us"] / case["steps"] for row, case in zip(rows, cases)] for rows in engines]
    for at, case in enumerate(cases):
        builds = ", ".join(f"{rows[at]['build_us'] / 1000:.1f}" for rows in engines)
        print(f"| {case['name']} |", *(f"{mean[at]:.1f} |" for mean in means), builds, "|")
    ours, guidance, x = map(statistics.mean, means)
    print(f"| **Mean** | {ours:.1f} | {guidance:.1f} | {x:.1f} | |")
    print(f"\nOf llguidance's time: {ours / guidance:.3f}. Of XGrammar's: {ours / x:.3f}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="bench_grammar")
    parser.add_argument("vocabulary", type=pathlib.Path, help="o200k_base.tiktoken")
    parser.add_argument("--steps", type=int, default=2000, help="tokens for each workload")
    parser.add_argument("--long", type=int, default=100_000, help="tokens of the growing text")
    options = parser.parse_args()

    def run(*arguments, text=""):
        command = [options.program, options.vocabulary, *arguments]
        return json.loads(subprocess.check_output(command, input=text, text=True))

    lines = map(bytes.split, options.vocabulary.read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    cases = list(make_cases(ranks, options.steps))
    print(re.search(r"model name\s*: (.*)|$", pathlib.Path("/proc/cpuinfo").read_text())[1])
    ours = run("replay", text=json.dumps(cases))
    print(f"tokendraw: indexed in {ours['index_us'] / 1000:.0f} ms and {ours['index_bytes'] / 2**20:.1f} MB")
    peers = [list(time_peer(kind, ranks, cases)) for kind in (Llguidance, Xgrammar)]
    print_table(cases, [ours["workloads"], *peers])

    print("\n| Workload | tokendraw again, µs | With a budget, µs |\n| --- | ---: | ---: |")
    for case, row in zip(cases, ours["workloads"]):
        print(f"| {case['name']} |", *(f"{row[key] / case['steps']:.1f} |" for key in ("again_us", "timely_us")))

    print("\n| Growing text | Tokens so far | Step, µs | Peak memory of the process, MB |\n| --- | ---: | ---: | ---: |")
    for name, marks in run("long", str(options.long))["long"].items():
        for mark in marks:
            print(f"| {name} | {mark['tokens']:,} | {mark['step_us']:.2f} | {mark['peak_mb']:.0f} |")


if __name__ == "__main__":
    main()
