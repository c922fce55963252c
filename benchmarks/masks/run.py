"""Mask plus accept on o200k where it is hardest, each time from a freshly built grammar.

    run.py PROGRAM [hard] [growth] [budgets] [threads] [--seed S] [--schemas N]

PROGRAM is bench_masks. A read is one SIMD pass over 200,000 logits, timed beside each case.
"""

import argparse
import json
import pathlib
import random
import re
import subprocess
import sys
import time
from importlib.metadata import version
from statistics import mean, median

import llguidance
import llguidance.tiktoken
import numpy
import shapes
import tiktoken

ROOT = pathlib.Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests" / "peers" / "schema"), str(ROOT / "benchmarks" / "grammar")]
import corpus  # noqa: E402
from workloads import workloads  # noqa: E402


def job_of(case):
    source = json.dumps(case["grammar"]) if case["type"] == "json_schema" else case["grammar"]
    return case | {"grammar": source, "texts": [corpus.encoding().encode_ordinary(case["text"])]}


def best_reports(options, jobs):
    """For each job, the quickest of a few runs, each in a new process."""
    rounds = [corpus.run(options.program, jobs) for _ in range(options.rounds)]
    return [min(reports, key=lambda report: report["cpu_ns"]) for reports in zip(*rounds, strict=True)]


def step_us(job, report):
    return report["cpu_ns"] / len(job["texts"][0]) / 1000


def llguidance_step_us(tokenizer, job):
    """Infinite if it gives up. Python's share, under a microsecond, is left in."""
    grammar = llguidance.grammar_from(job["type"], job["grammar"])
    matcher = llguidance.LLMatcher(tokenizer, grammar, log_level=0)
    mask = numpy.zeros(corpus.SIZE // 32, dtype=numpy.int32)
    fill, accept, address = matcher.unsafe_compute_mask_ptr, matcher.consume_token, mask.ctypes.data
    start = time.thread_time_ns()
    for token in job["texts"][0]:
        fill(address, mask.nbytes)
        if not accept(token):
            return float("inf")
    return (time.thread_time_ns() - start) / len(job["texts"][0]) / 1000


def hard(options):
    script = corpus.DATA.parent / "cases" / "hard_masks.py"
    lines = subprocess.check_output([sys.executable, script, str(options.seed)], text=True).splitlines()
    jobs = [job_of(json.loads(line)) for line in lines]
    encoding = tiktoken.Encoding(
        "",
        pat_str=corpus.SPLIT,
        mergeable_ranks=corpus.ranks(),
        special_tokens={"<|endoftext|>": corpus.END_OF_TEXT},
    )
    tokenizer = llguidance.tiktoken.lltokenizer_from_encoding(encoding)
    print(f"\n| Case | Reads | tokendraw, µs | llguidance {version('llguidance')}, µs |\n|---|--:|--:|--:|")
    for job, report in zip(jobs, best_reports(options, jobs), strict=True):
        ours, peer = step_us(job, report), ""
        if job["budget"] is None:
            best = min(llguidance_step_us(tokenizer, job) for _ in range(options.rounds))
            peer = "refuses" if best == float("inf") else f"{best:,.1f}"
        print(f"| {job['name']} | {ours * 1000 / report['read_ns']:,.1f} | {ours:,.1f} | {peer} |")


def growth(options):
    print("\n| Shape | Size | A step, µs | At ten times the size, µs | Ratio |\n|---|--:|--:|--:|--:|")
    for shape, size in shapes.SIZES.items():
        jobs = [job_of(shape(random.Random(options.seed), size * factor)) for factor in (1, 10)]
        small, large = map(step_us, jobs, best_reports(options, jobs))
        print(f"| {shape.__doc__} | {size:,} | {small:,.1f} | {large:,.1f} | {large / small:.1f} |")


def budgets(options):
    groups = [group for group in corpus.read("maskbench") if group["tests"]]
    groups = random.Random(options.seed).sample(groups, min(options.schemas, len(groups)))
    texts = [
        (group["source"], tokens)
        for group in groups
        for tokens in corpus.tokens_of(test for test in group["tests"] if test["valid"])
    ]
    spares = (None, 32, 4096)
    reports = corpus.run(
        options.program,
        [
            {
                "type": "json_schema",
                "grammar": source,
                "texts": [tokens],
                "budget": spare and len(tokens) + spare,
            }
            for source, tokens in texts
            for spare in spares
        ],
    )
    rows = [reports[at : at + len(spares)] for at in range(0, len(reports), len(spares))]
    taken = [(tokens, row) for (_, tokens), row in zip(texts, rows, strict=True) if row[0]]
    timed = [(tokens, row) for tokens, row in taken if all(row)]
    steps = sum(len(tokens) for tokens, _ in timed)
    totals = [sum(row[at]["cpu_ns"] for _, row in timed) for at in range(len(spares))]
    print(f"\n{len(taken):,} texts of {len(groups):,} schemas, {steps:,} steps")
    print("\n| Tokens to spare | A step, µs | Times the plain mask | Texts refused |\n|---|--:|--:|--:|")
    for at, spare in enumerate(spares):
        refused = sum(not row[at] for _, row in taken)
        step, ratio = totals[at] / steps / 1000, totals[at] / totals[0]
        print(f"| {spare or 'No budget'} | {step:.1f} | {ratio:.2f} | {refused} |")


def shared_jobs(options):
    """Titles, and jobs of many texts in one grammar: the hard ones, and then everyday ones."""
    for shape, size in shapes.SHARED.items():
        rng = random.Random(options.seed)
        cases = [job_of(shape(rng, size)) for _ in range(options.texts)]
        yield shape.__doc__, cases[0] | {"texts": [case["texts"][0] for case in cases]}
    common = list(corpus.ranks())[:20_000]
    words = [token[1:].decode() for token in common if re.fullmatch(rb" [a-z]{3,10}", token)]
    for title, kind, source, write in workloads(words):
        if kind == "choice":
            continue
        texts, steps = [], 0
        while steps < options.steps:
            texts.append(corpus.encoding().encode_ordinary(write()))
            steps += len(texts[-1])
        yield title[0].upper() + title[1:], {"type": kind, "grammar": source, "texts": texts}


def thread_figures(steps, first, two, second, apart):
    """One thread's speed is the mean over both cores, since those of a shared host often differ."""
    one = mean(steps / report["wall_ns"] * 1e6 for report in (first, second))
    both = steps / two["wall_ns"] * 1e6
    unshared = sum(1 / report["cpu_ns"] for report in apart)
    return one, both, both / one, unshared / mean(1 / report["cpu_ns"] for report in (first, second))


def threads(options):
    """Medians. Each ratio is of runs back to back, since a machine's speed drifts."""
    print("\n| Grammar | One thread, steps a ms | Two threads | Ratio | Ratio if they share nothing |")
    print("|---|--:|--:|--:|--:|")
    ways = [{"threads": 1}, {"threads": 2}, {"threads": 1, "first_core": 1}, {"apart": True}]
    for title, job in shared_jobs(options):
        steps = sum(map(len, job["texts"]))
        reports = corpus.run(options.program, [job | way for way in ways] * options.repeats)
        starts = range(0, len(reports), len(ways))
        rows = [thread_figures(steps, *reports[at : at + len(ways)]) for at in starts]
        one, both, ratio, unshared = map(median, zip(*rows, strict=True))
        print(f"| {title} | {one:,.0f} | {both:,.0f} | {ratio:.2f} | {unshared:.2f} |")


def main():
    tables = {table.__name__: table for table in (hard, growth, budgets, threads)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("tables", nargs="*", choices=list(tables))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=3, help="runs of which the quickest counts")
    parser.add_argument("--schemas", type=int, default=5000, help="of MaskBench, for budgets")
    parser.add_argument("--texts", type=int, default=64, help="that threads share, in a hard grammar")
    parser.add_argument("--steps", type=int, default=10_000, help="the same in an everyday grammar")
    parser.add_argument("--repeats", type=int, default=15, help="of each job, for threads")
    options = parser.parse_args()
    if not corpus.DATA.is_dir():
        return print(f"skipped: no {corpus.DATA}; docs/contributing.md says where to get it")
    print(re.search(r"model name\s*: (.*)|$", pathlib.Path("/proc/cpuinfo").read_text())[1])
    for name in options.tables or tables:
        tables[name](options)


if __name__ == "__main__":
    main()
