#!/usr/bin/env python3
"""Runs examples/chat on a real model: schemas under tight budgets, judged by `jsonschema`."""

import argparse
import concurrent.futures
import json
import re
import subprocess
import sys
import tempfile

import jsonschema

TEXT = {"type": "string"}


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields),
            "additionalProperties": False}


def array(items, **limits):
    return {"type": "array", "items": items, **limits}


# What is asked for, the tightest of five budgets, and the schema.
CASES = [
    ("a person", 10, record(name=TEXT, age={"type": "integer", "minimum": 18, "maximum": 99})),
    ("a story", 6, record(story={"type": "string", "minLength": 5})),
    ("some fruits", 6, array(TEXT, minItems=3)),
    ("some primes", 8, array({"type": "integer", "minimum": 2}, minItems=3, maxItems=20)),
    ("a review", 12, record(mood={"enum": ["good", "bad"]}, why=TEXT)),
    ("a date", 15, record(day={"type": "string", "format": "date"})),
    ("an email address", 10, record(to={"type": "string", "format": "email"})),
    ("a server", 12, record(ip={"type": "string", "format": "ipv4"})),
    ("a product code", 12, record(code={"type": "string", "pattern": "^[A-Z]{2}-[0-9]{3}$"})),
    ("a price", 8, record(price={"type": "number", "exclusiveMinimum": 0, "maximum": 500})),
    ("a dozen", 8, record(eggs={"type": "integer", "multipleOf": 12, "minimum": 1})),
    ("a point", 8, {"type": "array", "prefixItems": [{"type": "number"}, {"type": "number"}, TEXT],
                    "items": False, "minItems": 3}),
    ("a company", 13, record(boss=record(name=TEXT), open={"type": "boolean"})),
    ("two cities", 12, array(record(city=TEXT), minItems=2)),
    ("a tree", 9, {"$defs": {"node": record(name=TEXT, kids=array({"$ref": "#/$defs/node"}))},
                   "$ref": "#/$defs/node"}),
    ("a result", 6, {"anyOf": [record(value={"type": "number"}), record(error=TEXT)]}),
    ("a pet", 10, {"oneOf": [record(kind={"const": "cat"}, toy=TEXT),
                             record(kind={"const": "dog"}, trick=TEXT)]}),
    ("scores", 10, {"type": "object", "additionalProperties": {"type": "integer"},
                    "minProperties": 1}),
    ("a note", 8, record(note={"type": ["string", "null"], "maxLength": 30})),
    ("a book", 8, {"type": "object", "properties": {"title": TEXT}, "required": ["title"]}),
]


class Chat:
    def __init__(self, program, model):
        self.command = [program, "--model", model, "--threads", "1", "--context", "256", "--json"]

    def run(self, *arguments, **options):
        return subprocess.run([*self.command, *arguments], capture_output=True, text=True,
                              timeout=900, check=False, **options)

    def replies(self, *arguments, **options):
        done = self.run(*arguments, **options)
        if done.returncode != 0:
            sys.exit(f"chat failed: {done.stderr}")
        return [json.loads(line) for line in done.stdout.splitlines()]

    def batch(self, requests, *arguments):
        with tempfile.NamedTemporaryFile("w") as file:
            file.writelines(json.dumps(request) + "\n" for request in requests)
            file.flush()
            return self.replies("--requests", file.name, *arguments)


def is_valid(text, schema):
    try:
        instance = json.loads(text)
    except ValueError:
        return False
    judge = jsonschema.Draft202012Validator
    return judge(schema, format_checker=judge.FORMAT_CHECKER).is_valid(instance)


def faults_under(chat, limit_flag):
    """The replies that are invalid or too long, of five for each case."""
    runs = [(topic, budget + 2 * extra, schema)
            for topic, budget, schema in CASES for extra in range(5)]
    requests = [[limit_flag, str(budget), "--seed", str(seed), "--schema", json.dumps(schema),
                 f"JSON for {topic}:\n"] for seed, (topic, budget, schema) in enumerate(runs)]
    replies = chat.batch(requests, "--raw")
    return [(run, reply) for run, reply in zip(runs, replies, strict=True)
            if not is_valid(reply["text"], run[2])
            or len(reply["tokens"]) - (reply["reason"] == "stop_id") > run[1]]


def check_flags(chat):
    story = ["--raw", "--max-tokens", "10", "Once upon a time"]
    one, again, other, phone, forced, stopped, scored = chat.batch([
        ["--seed", "1", *story], ["--seed", "1", *story], ["--seed", "2", *story],
        ["--raw", "--regex", r"\d{3}-\d{4}", "Call "],
        ["--raw", "--regex", "The answer is (yes|no)", "--append-forced", "Is ice cold? "],
        ["--raw", "--settings", '{"temperature": 0}', "--stop", ", 5", "1, 2, 3,"],
        ["--logprobs", "2", "--temperature", "0", *story]])
    assert one == again and one["text"] != other["text"] and one["reason"] == "length"
    assert re.fullmatch(r"\d{3}-\d{4}", phone["text"]) and phone["reason"] == "grammar"
    assert forced["model_calls"] < len(forced["tokens"])
    assert (stopped["text"], stopped["reason"]) == (" 4", "stop_string")
    assert [step["top"][0]["id"] for step in scored["logprobs"]] == scored["tokens"]

    [beams] = chat.replies("--raw", "--beams", "3", "--regex", " [A-Z][a-z]+\\.", "--budget", "3",
                           "The capital of France is")
    assert re.fullmatch(r" [A-Z][a-z]+\.", beams["text"]) and len(beams["beams"]) == 3
    assert len(chat.replies("--max-tokens", "2", input="Hello\nAgain\n")) == 2
    for arguments, cause in [(["--top-p", "2"], "top_p"), (["--seed", "x"], "--seed"),
                             (["--budget", "5"], "--budget"), (["--model", "none.gguf"], "none.gguf"),
                             (["--context", "16", "word " * 40], "--context")]:
        done = chat.run(*arguments, "Hello")
        assert done.returncode == 1 and cause in done.stderr, (arguments, done.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chat", help="the chat program")
    parser.add_argument("model", help="a GGUF file")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    chat = Chat(args.chat, args.model)
    with concurrent.futures.ThreadPoolExecutor(args.jobs) as pool:
        flags = pool.submit(check_flags, chat)
        faults, cut_off = pool.map(lambda flag: faults_under(chat, flag), ["--budget", "--max-tokens"])
        flags.result()
    total = 5 * len(CASES)
    print(f"valid within the budget: {total - len(faults)} of {total} with FinishWithin, "
          f"{total - len(cut_off)} of {total} without")
    if faults:
        sys.exit("\n".join(map(str, faults)))


if __name__ == "__main__":
    main()
