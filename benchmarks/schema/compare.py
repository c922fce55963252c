"""Times JSON Schema masks beside llguidance and XGrammar, on the same schemas and tokens.

    compare.py DRIVER [--schemas N] [--seed S]

DRIVER is schema_driver. Each instance starts from a freshly built grammar, on one thread. Only
schemas that all three compile count (XGrammar within 0.5 s), and only the steps that all three take. The cost of calling a
peer from Python is taken off its times.
"""

import argparse
import importlib.metadata
import os
import pathlib
import random
import re
import signal
import sys
import time

import llguidance
import llguidance.numpy
import llguidance.tiktoken
import numpy
import xgrammar

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2] / "tests" / "peers" / "schema"))
import corpus  # noqa: E402

now = time.thread_time_ns  # as the driver does: other processes must not count


class Llguidance:
    name = "llguidance"

    def __init__(self):
        self.tokenizer = llguidance.LLTokenizer.from_tiktoken(
            encoder=corpus.ranks(), special_tokens={"<|endoftext|>": corpus.END_OF_TEXT},
            pattern=corpus.SPLIT, eos_token=corpus.END_OF_TEXT, n_vocab=corpus.SIZE)
        self.mask = llguidance.numpy.allocate_token_bitmask(1, corpus.SIZE)

    def start(self, schema):
        """The calls for a mask and for a token, and a call that does nothing. None if refused."""
        grammar = '{"grammars": [{"json_schema": %s}]}' % schema
        matcher = llguidance.LLMatcher(self.tokenizer, grammar, log_level=0)
        if matcher.is_error():
            return None
        fill, address, size = matcher.unsafe_compute_mask_ptr, self.mask.ctypes.data, self.mask.nbytes
        return (lambda: fill(address, size)), matcher.consume_token, matcher.is_error


class Xgrammar:
    name = "xgrammar"

    def __init__(self):
        tokens = sorted(corpus.ranks(), key=corpus.ranks().get) + [b"", b"<|endoftext|>"]
        info = xgrammar.TokenizerInfo(tokens, vocab_size=corpus.SIZE, stop_token_ids=[corpus.END_OF_TEXT])
        self.compiler = xgrammar.GrammarCompiler(info, max_threads=1, cache_enabled=False)
        self.mask = xgrammar.allocate_token_bitmask(1, corpus.SIZE)

    def start(self, schema):
        try:
            matcher = xgrammar.GrammarMatcher(self.compiler.compile_json_schema(schema))
        except RuntimeError:
            return None
        return (lambda: matcher.fill_next_token_bitmask(self.mask)), matcher.accept_token, matcher.is_terminated


def call_overhead(peer):
    """Of one step: twice a call that does nothing, with the reading of the clock."""
    _, _, idle = peer.start('{"type": "null"}')
    wrapped = lambda: idle()  # noqa: E731
    times = []
    for _ in range(2000):
        start = now()
        wrapped()
        idle()
        times.append(now() - start)
    return numpy.median(times)


def compiles_soon(peer, schema):
    """Tried in a child process, because a peer's compiler cannot be interrupted."""
    child = os.fork()
    if child == 0:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.5)
        os._exit(peer.start(schema) is None)
    return os.waitpid(child, 0)[1] == 0


def time_peer(peer, job):
    """The time to the first mask, and the times of each text's steps. None if refused."""
    first, steps = None, []
    for tokens in job["texts"]:
        start = now()
        calls = peer.start(job["schema"])
        if calls is None:
            return None
        if first is None:
            calls[0]()
            first = now() - start
            calls = peer.start(job["schema"])
        fill, accept, _ = calls
        steps.append([])
        for token in tokens:
            start = now()
            fill()
            taken = accept(token)
            steps[-1].append(now() - start - peer.overhead)
            if not taken:
                break
    return first, steps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver")
    parser.add_argument("--schemas", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--without-xgrammar", action="store_true", help="it is slow to compile")
    options = parser.parse_args()
    groups = [group for group in corpus.read("maskbench") if group["tests"]]
    groups = random.Random(options.seed).sample(groups, min(options.schemas, len(groups)))
    jobs = [{"schema": group["source"], "texts": corpus.tokens_of(group["tests"]), "timed": True} for group in groups]
    peers = [Llguidance()] + ([] if options.without_xgrammar else [Xgrammar()])
    if not options.without_xgrammar:
        # Before any timing: a fork makes the parent's next writes fault.
        jobs = [job for job in jobs if compiles_soon(peers[1], job["schema"])]
    for peer in peers:
        peer.overhead = call_overhead(peer)

    names = ["tokendraw"] + [f"{peer.name} {importlib.metadata.version(peer.name)}" for peer in peers]
    firsts, steps = {name: [] for name in names}, {name: [] for name in names}
    for job, report in zip(jobs, corpus.run(options.driver, jobs), strict=True):
        if "error" in report:
            continue
        results = [(report["first_mask_ns"], report["step_ns"])]
        while len(results) < len(names) and results[-1]:
            results.append(time_peer(peers[len(results) - 1], job))
        if not results[-1]:
            continue
        shared = [min(map(len, text)) for text in zip(*(times for _, times in results))]
        for name, (first, times) in zip(names, results):
            firsts[name].append(first)
            steps[name] += [step for text, count in zip(times, shared) for step in text[:count]]

    cpu = re.search(r"model name\s*: (.*)", pathlib.Path("/proc/cpuinfo").read_text())
    print(f"{cpu[1] if cpu else 'unknown CPU'}; {len(firsts['tokendraw'])} of {len(groups)} schemas, "
          f"{len(steps['tokendraw'])} steps; microseconds")
    print(f"{'':20}{'mean':>10}{'p50':>10}{'p99':>10}{'first mask, p50':>18}")
    rows = {name: numpy.array([numpy.mean(steps[name]), *numpy.percentile(steps[name], [50, 99]),
                               numpy.median(firsts[name])]) / 1000 for name in names}
    rows["ours / llguidance"] = rows[names[0]] / rows[names[1]]
    for name, row in rows.items():
        print(f"{name:20}{row[0]:10.2f}{row[1]:10.2f}{row[2]:10.2f}{row[3]:18.2f}")


if __name__ == "__main__":
    main()
