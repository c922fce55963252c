"""Holds Grammar::arguments to Python's jsonschema, in each style.

    check_arguments.py DRIVER [--schemas N] [--seed N]

Instances are written in a style here. The grammar must take the valid ones, and read them back
unchanged. Whatever else it takes, on a random walk too, must read back as a valid object.
"""

import argparse
import collections
import json
import os
import random
import re
import sys

import corpus
import generate
import judge

ELEMENTS, GEMMA, PYTHON = 1, 2, 3  # as in ArgumentSyntax


def elements(before_key, after_key, after_value, **more):
    texts = {"before_key": before_key, "after_key": after_key, "after_value": after_value}
    return {"syntax": ELEMENTS} | texts | more


STYLES = [
    elements("<parameter=", ">\n", "\n</parameter>\n", python_words=True),
    elements("<arg_key>", "</arg_key>\n<arg_value>", "</arg_value>\n"),
    elements(
        '<\uff5cDSML\uff5cparameter name="',
        '" string="false">',
        "</\uff5cDSML\uff5cparameter>\n",
        after_string_key='" string="true">',
    ),
    {"syntax": GEMMA},
    {"syntax": PYTHON},
]

# For the chat formats' cases: a style, and a pattern for each call's name and arguments.
FORMATS = {
    "qwen3_coder": (STYLES[0], r"<function=(\w+)>\n(.*?)</function>"),
    "qwen3_6": (STYLES[0], r"<function=(\w+)>\n(.*?)</function>"),
    "glm4_5": (STYLES[1], r"<tool_call>(\w+)\n(.*?)</tool_call>"),
    "glm4_7": (STYLES[1], r"<tool_call>(\w+)(.*?)</tool_call>"),
    "minimax_m2": (
        elements('<parameter name="', '">', "</parameter>\n"),
        r'<invoke name="(\w+)">\n(.*?)</invoke>',
    ),
    "deepseek_v3_2": (STYLES[2], r'invoke name="(\w+)">\n+(.*?)</.DSML.invoke>'),
    "gemma4": (STYLES[3], r"call:(\w+)(.*?)<tool_call\|>"),
    "llama4_pythonic": (STYLES[4], r"(?:^\[|, )(\w+)\((.*?)\)(?=\]$|, \w+\()"),
}


class UnwritableError(Exception):
    """The style has no text for the value, or may read that text as another value."""


def require(condition):
    if not condition:
        raise UnwritableError


def in_gemma(value):
    if isinstance(value, str):
        return f'<|"|>{value}<|"|>'
    if isinstance(value, list):
        return f"[{','.join(map(in_gemma, value))}]"
    if not isinstance(value, dict):
        return json.dumps(value)
    require(all(re.fullmatch(r'(?! )[^\0-\x1f:,{}[\]<"]+', key) for key in value))
    return "{" + ",".join(f"{key}:{in_gemma(inner)}" for key, inner in value.items()) + "}"


def element(style, key, value):
    require(re.fullmatch(r'[^\0-\x1f<>"]+', key))
    after_key = style["after_key"]
    if not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False)
    elif "after_string_key" in style:
        after_key = style["after_string_key"]
    else:
        require(not re.fullmatch(r"(?s)-?\d[\d.eE+-]*|[\[{].*|[tT]rue|[fF]alse|null|None", value))
    return style["before_key"] + key + after_key + value + style["after_value"]


def written(style, arguments):
    require(isinstance(arguments, dict))
    if style["syntax"] == GEMMA:
        return in_gemma(arguments)
    if style["syntax"] == ELEMENTS:
        return "".join(element(style, key, value) for key, value in arguments.items())
    require(all(key.isascii() and key.isidentifier() for key in arguments))
    return ", ".join(f"{key}={value!r}" for key, value in arguments.items())


def cases(options):
    """Each is a schema's text and some values."""
    rng = random.Random(options.seed)
    for group in rng.sample(list(corpus.read("maskbench")), options.schemas):
        yield group["source"], [json.loads(test["text"]) for test in group["tests"][:4]]
    for _ in range(options.schemas):
        schema = generate.schema(rng, theme="object")
        yield json.dumps(schema), [generate.value(rng) for _ in range(30)]


def job_for(number, source, values):
    """The verdicts of JSON's grammar come from a job of their own."""
    style = STYLES[number % len(STYLES)]
    pairs = []
    for value in values:
        try:
            pairs.append((value, corpus.encoding().encode_ordinary(written(style, value))))
        except UnwritableError:
            continue
    job = {"schema": source, "style": style, "seed": number, "texts": [text for _, text in pairs]}
    in_json = [corpus.encoding().encode_ordinary(json.dumps(value)) for value, _ in pairs]
    walks = {"walks": 2, "audit": int(number % 9 == 0)}
    return job | walks, {"schema": source, "texts": in_json}, [value for value, _ in pairs]


def faults_of(job, values, report, in_json, count):
    yield from report["faults"]
    verdicts = in_json.get("accepted", [False] * len(values))
    if "error" in report:
        count["refused"] += 1
        if report["unsatisfiable"] and any(verdicts):
            yield f"it has an instance, but {report['error']}"
        return
    validator = judge.validator_for(job["schema"])
    for value, is_valid, read in zip(values, verdicts, report["accepted"], strict=True):
        count["instances"] += 1
        if is_valid and (not read or json.loads(read) != value):
            yield f"{value!r} is read as {read!r}"
    count["walks"] += sum(map(bool, report["walks"]))
    for read in filter(None, report["accepted"] + report["walks"]):
        if error := next(validator.iter_errors(judge.loads(read)), None):
            yield f"{read[:200]} is invalid: {error.message[-200:]}"


def chat_calls():
    """A job and the expected arguments for each call that a chat format must accept."""
    lines = (corpus.DATA.parent / "cases" / "chat-formats.jsonl").read_text(encoding="utf-8")
    for case in map(json.loads, lines.splitlines()):
        if case["format"] not in FORMATS:
            continue
        style, pattern = FORMATS[case["format"]]
        schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in case["tools"]}
        for turn in case["accept"]:
            found = re.findall(pattern, turn["text"], re.DOTALL)
            for (name, text), call in zip(found, turn["calls"], strict=True):
                texts = [corpus.encoding().encode_ordinary(text)]
                yield {"schema": json.dumps(schemas[name]), "style": style, "texts": texts}, call


def check_chat_calls(driver):
    jobs, calls = zip(*chat_calls(), strict=True)
    wrong = 0
    for job, call, report in zip(jobs, calls, corpus.run(driver, jobs), strict=True):
        (read,) = report["accepted"]
        if not read or json.loads(read) != call["arguments"] or report["faults"]:
            wrong += 1
            print(f"  WRONG in {job['style']}: {call} is read as {read}")
    print(f"Chat formats: {len(calls) - wrong} of {len(calls)} calls' arguments are read back")
    return wrong == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver")
    parser.add_argument("--schemas", type=int, default=40, help="public ones, and as many made up")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not corpus.DATA.is_dir():
        print(f"no {corpus.DATA}; docs/contributing.md says where to get it")
        return int(os.environ.get("CI") == "true")
    jobs = [job_for(number, *case) for number, case in enumerate(cases(options))]
    reports = corpus.run(options.driver, [job for both in jobs for job in both[:2]])
    count = collections.Counter()
    for (job, _, values), report, in_json in zip(jobs, reports[::2], reports[1::2], strict=True):
        for fault in faults_of(job, values, report, in_json, count):
            count["faults"] += 1
            print(f"  FAULT in {job['style']} under {job['schema'][:400]}: {fault[:600]}")
    print(
        f"Arguments: {len(jobs)} schemas, {count['refused']} refused or without an object; "
        f"{count['instances']} instances, {count['walks']} finished walks; {count['faults']} faults"
    )
    return int(not check_chat_calls(options.driver) or count["faults"] > 0 or count["walks"] == 0)


if __name__ == "__main__":
    sys.exit(main())
