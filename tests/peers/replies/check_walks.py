"""In each chat format, random walks under a budget end in calls that `jsonschema` accepts."""

import argparse
import json
import pathlib
import random
import subprocess
import sys

import openai.types.chat

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "schema"))
import corpus  # noqa: E402
import judge  # noqa: E402

NUMBER_OR_TEXT = {"anyOf": [{"type": "integer", "minimum": 5}, {"type": "string", "maxLength": 3}]}
MORE_TOOLS = {
    "either": {
        "properties": {"a": NUMBER_OR_TEXT, "b": {"type": ["string", "boolean", "null"]}},
        "required": ["a", "b"],
    },
    "nested": {
        "properties": {"rows": {"type": "array", "items": {"$ref": "#/$defs/row"}, "uniqueItems": True}},
        "$defs": {"row": {"enum": [1, "1", 'a"b', None, [True], {"k": "it's"}]}},
        "required": ["rows"],
    },
    "open": {"additionalProperties": {"type": "number", "multipleOf": 3}, "minProperties": 1},
}


def job_of(case, has_special_markers, rng, samples):
    tools = case["tools"] + [
        {"type": "function", "function": {"name": name, "parameters": schema}}
        for name, schema in MORE_TOOLS.items()
    ]
    texts = [accepted["text"] for accepted in case["accept"]]
    pieces = [
        text[at : at + rng.randint(2, 12)] for text in texts for at in rng.choices(range(len(text)), k=40)
    ]
    markers = case["special_tokens"]
    return {
        "model": {
            "chat_format": case["format"],
            "reasoning_open": case["reasoning_open"],
            "reasoning_budget": 5,
        },
        "request": {
            "tools": tools,
            "tool_choice": "required",
            "max_tokens": rng.randint(200, 260),
            "n": samples,
            "seed": rng.getrandbits(32),
        },
        "special": case["stop_tokens"] + (markers if has_special_markers else []),
        "pieces": pieces + ([] if has_special_markers else markers),
    }


def faults_of(job, line):
    if "error" in (answer := json.loads(line)):
        return [answer["error"]["message"]]
    schemas = {tool["function"]["name"]: tool["function"]["parameters"] for tool in job["request"]["tools"]}

    def is_valid(function):
        try:
            arguments = judge.loads(function.arguments)
        except ValueError:
            return False
        return judge.validator_for(json.dumps(schemas[function.name])).is_valid(arguments)

    return [
        choice
        for choice in openai.types.chat.ChatCompletion.model_validate(answer).choices
        if choice.finish_reason != "tool_calls"
        or choice.message.content
        or not all(is_valid(call.function) for call in choice.message.tool_calls)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--samples", type=int, default=8, help="walks for each case and kind of marker")
    options = parser.parse_args()
    rng = random.Random(options.seed)
    with (corpus.DATA.parent / "cases" / "chat-formats.jsonl").open(encoding="utf-8") as file:
        jobs = [
            job_of(json.loads(line), special, rng, options.samples)
            for line in file
            for special in (True, False)
        ]
    lines = subprocess.check_output([options.driver], input="\n".join(map(json.dumps, jobs)).encode())
    faults = [
        (job["model"]["chat_format"], fault)
        for job, line in zip(jobs, lines.splitlines(), strict=True)
        for fault in faults_of(job, line)
    ]
    print(f"{len(jobs) * options.samples} walks, {len(faults)} faults")
    if faults:
        sys.exit("\n".join(map(str, faults[:10])))


if __name__ == "__main__":
    main()
