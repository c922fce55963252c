"""Holds the JSON Schema engine to the public data and to Python's jsonschema.

    check.py DRIVER [maskbench] [suite] [walks] [generated] [regex] [--schemas N] [--verbose]
"""

import argparse
import collections
import json
import os
import random
import sys

import corpus
import generate
import judge
import regexes

DRAFTS = {"draft4": 1, "draft7": 3, "draft2020-12": 5}  # as in SchemaDraft

# What docs/json-schema.md claims. A gain must be recorded in both places too.
MASKBENCH_COUNTS = {"schemas": 5679, "built": 5656, "tested": 4884, "right": 4880}
SUITE_COUNTS = {
    "draft4": {"tests": 597, "right": 597, "left out": 0},
    "draft7": {"tests": 900, "right": 900, "left out": 0},
    "draft2020-12": {"tests": 1213, "right": 1213, "left out": 33},
}
REGEX_COUNTS = {"patterns": 1445, "valid": 1445, "taken": 1445}


def has_counts(name: str, found: collections.Counter[str], expected: dict[str, int]) -> bool:
    """Whether the counts are the expected ones, with no invalid instance accepted and no fault."""
    expected = expected | {"unsound": 0, "faults": 0}
    differing = [key for key in expected if found[key] != expected[key]]
    for key in differing:
        print(f"  {name}: the count of '{key}' is {found[key]}, not {expected[key]}")
    return not differing


def mistakes(group, report):
    """The tests on which the verdict differs from the label."""
    verdicts = report.get("accepted", [False] * len(group["tests"]))
    return [test for test, verdict in zip(group["tests"], verdicts, strict=True) if test["valid"] != verdict]


def show(options, group, report, wrong):
    for fault in report["faults"]:
        print(f"  FAULT in {group['name']}: {fault[:40]} ... {fault[-200:]!r}")
    if "error" in report:
        if options.verbose:
            print(f"  refused {group['name']}: {report['error'][:260]}")
        return
    for test in wrong:
        if options.verbose or not test["valid"]:
            print(f"  {'rejected' if test['valid'] else 'ACCEPTED'} in {group['name']}: {test['text'][:150]}")


def maskbench(options):
    groups = list(corpus.read("maskbench"))
    jobs = [{"schema": group["source"], "texts": corpus.tokens_of(group["tests"])} for group in groups]
    reports = corpus.run(options.driver, jobs)
    count = collections.Counter()
    for group, report in zip(groups, reports, strict=True):
        wrong = mistakes(group, report)
        show(options, group, report, wrong)
        count["schemas"] += 1
        count["built"] += "error" not in report
        count["tested"] += bool(group["tests"])
        count["right"] += bool(group["tests"]) and "error" not in report and not wrong
        count["unsound"] += sum(not test["valid"] for test in wrong)
        count["faults"] += len(report["faults"])
    slowest = max(report["first_mask_ns"] for report in reports) / 1e6
    print(f"MaskBench: {count['built']} of {len(groups)} schemas compile; {count['right']} of the "
          f"{count['tested']} with tests are right on all ({count['right'] / count['tested']:.2%}); "
          f"{count['unsound']} invalid instances accepted; slowest build {slowest:.0f} ms; "
          f"peak memory {reports[-1]['peak_kb'] // 1024} MB")
    return has_counts("MaskBench", count, MASKBENCH_COUNTS)


def suite(options):
    groups = list(corpus.read("json-schema-suite"))
    jobs = [{"schema": group["source"], "texts": corpus.tokens_of(group["tests"]), "formats": False,
             "draft": DRAFTS[group["draft"]]} for group in groups]
    counts = collections.defaultdict(collections.Counter)
    for group, report in zip(groups, corpus.run(options.driver, jobs), strict=True):
        count = counts[group["draft"]]
        wrong = mistakes(group, report)
        is_refused = "error" in report and not report["unsatisfiable"]
        if is_refused and "$dynamicRef" in group["source"]:
            count["left out"] += len(group["tests"])
            continue
        show(options, group, report, wrong)
        count["tests"] += len(group["tests"])
        count["right"] += 0 if is_refused else len(group["tests"]) - len(wrong)
        count["unsound"] += sum(not test["valid"] for test in wrong)
        count["faults"] += len(report["faults"])
    for draft, count in counts.items():
        print(f"{draft}: {count['right']} of {count['tests']} tests right "
              f"({count['right'] / count['tests']:.2%}), {count['left out']} left out, "
              f"{count['unsound']} invalid instances accepted")
    return all([has_counts(draft, counts[draft], expected) for draft, expected in SUITE_COUNTS.items()])


def walks_for(options, number):
    """The second walk has a budget, and is much slower."""
    return 2 if number % options.budget_every == 0 else 1


def judge_walks(options, group, report, count):
    show(options, group, report, [])
    count.update(schemas=1, walks=len(report["walks"]), faults=len(report["faults"]))
    validator = judge.validator_for(group["source"])
    for text in filter(None, report["walks"]):
        count["finished"] += 1
        if error := next(validator.iter_errors(judge.loads(text)), None):
            count["invalid"] += 1
            print(f"  INVALID in {group['name']}: {error.message[-200:]} at {error.json_path[:80]}")


def walks(options):
    groups = random.Random(options.seed).sample(list(corpus.read("maskbench")), options.schemas)
    jobs = [{"schema": group["source"], "walks": walks_for(options, number), "seed": options.seed + number,
             "audit": int(number % options.audit_every == 0), "ordered": number % 4 == 3}
            for number, group in enumerate(groups)]
    count = collections.Counter()
    for group, report in zip(groups, corpus.run(options.driver, jobs), strict=True):
        if "error" in report:
            continue
        judge_walks(options, group, report, count)
    print(f"Walks: {count['walks']} over {count['schemas']} schemas, {count['walks'] - count['schemas']} with a budget; "
          f"{count['finished']} finished, {count['invalid']} of them invalid; {count['faults']} dead "
          "ends, broken budgets or wrong masks")
    return count["finished"] > 0 and not count["invalid"] and not count["faults"]


def generated(options):
    """Random schemas: our verdict on random values is the judge's, and walks end in valid ones."""
    rng = random.Random(options.seed)
    groups = []
    for number in range(options.schemas):
        schema, values = generate.case(rng)
        if number % 3 == 2:
            schema = generate.pruned(schema)
        source = json.dumps(schema)
        validator = judge.validator_for(source)
        texts = [json.dumps(value) for value in values]
        tests = [{"text": text, "valid": validator.is_valid(judge.loads(text))} for text in texts]
        groups.append({"name": source, "source": source, "tests": tests})
    jobs = [{"schema": group["source"], "texts": corpus.tokens_of(group["tests"]), "seed": number,
             "walks": walks_for(options, number)} for number, group in enumerate(groups)]
    count = collections.Counter()
    for group, report in zip(groups, corpus.run(options.driver, jobs), strict=True):
        if "error" not in report:
            judge_walks(options, group, report, count)
        elif not report["unsatisfiable"]:
            count["refused"] += 1
            show(options, group, report, [])
            continue
        for test in mistakes(group, report):
            count["wrong"] += 1
            print(f"  WRONG under {group['source']}: {test}")
    print(f"Generated: {len(groups)} schemas, {count['refused']} refused; {count['wrong']} wrong verdicts; "
          f"{count['invalid']} of {count['finished']} finished walks invalid; {count['faults']} faults")
    return count["finished"] > 0 and not count["wrong"] and not count["invalid"] and not count["faults"]


def regex(options: argparse.Namespace) -> bool:
    """The format `regex` takes only what Node.js compiles, and its negation only the rest."""
    rng = random.Random(options.seed)
    real = sorted({pattern for group in corpus.read("maskbench") if "attern" in group["source"]
                   for pattern in regexes.patterns_in(group["schema"])})
    made_up = [regexes.random_text(rng) for _ in range(options.schemas)]
    cases = [({"format": "regex"}, True, real + made_up), ({"not": {"format": "regex"}}, False, made_up)]
    jobs = [{"schema": json.dumps(schema | {"type": "string"}), "walks": 20, "seed": options.seed, "audit": 2,
             "texts": corpus.tokens_of([{"text": json.dumps(text, ensure_ascii=False)} for text in texts])}
            for schema, _, texts in cases]
    reports = corpus.run(options.driver, jobs)
    count = collections.Counter(patterns=len(real), valid=sum(regexes.are_valid(real)),
                                taken=sum(reports[0]["accepted"][:len(real)]))
    for (schema, wanted, texts), report in zip(cases, reports, strict=True):
        show(options, {"name": schema}, report, [])
        taken = [text for text, is_taken in zip(texts, report["accepted"], strict=True) if is_taken]
        taken += [json.loads(text) for text in filter(None, report["walks"])]
        wrong = [text for text, is_valid in zip(taken, regexes.are_valid(taken), strict=True) if is_valid != wanted]
        for text in wrong:
            print(f"  ACCEPTED under {schema}: {text!r}")
        count.update(judged=len(taken), unsound=len(wrong), faults=len(report["faults"]))
    print(f"Regex: {count['taken']} of the {count['valid']} valid patterns in MaskBench are taken; "
          f"Node.js disagrees on {count['unsound']} of {count['judged']} accepted texts")
    return has_counts("Regex", count, REGEX_COUNTS)


def main():
    checks = {check.__name__: check for check in (maskbench, suite, walks, generated, regex)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver")
    parser.add_argument("checks", nargs="*", choices=list(checks))
    parser.add_argument("--schemas", type=int, default=1030, help="how many to walk through")
    parser.add_argument("--budget-every", type=int, default=5, help="schemas between walks with a budget")
    parser.add_argument("--audit-every", type=int, default=10, help="schemas between masks checked in full")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list every refusal and rejection")
    options = parser.parse_args()
    if not corpus.DATA.is_dir():
        in_ci = os.environ.get("CI") == "true"
        print(f"{'failed' if in_ci else 'skipped'}: no {corpus.DATA}; docs/contributing.md says where to get it")
        return int(in_ci)
    return 0 if all([checks[name](options) for name in options.checks or checks]) else 1


if __name__ == "__main__":
    sys.exit(main())
