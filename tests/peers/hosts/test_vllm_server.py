"""OpenAI's own client talks to `vllm serve` with the plug-in, on a real model.

A step is slow on a CPU, so all requests are sent at once and share their steps. Each test then judges
one answer.
"""

import concurrent.futures
import json
import re
import urllib.request
from types import SimpleNamespace

import jsonschema
import numpy as np
import openai
import pytest
import tokendraw as td
from tokenizers import Tokenizer
from vllm_server import serve

pytestmark = pytest.mark.filterwarnings("ignore:deprecated")  # The client says so of /v1/completions.

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENGINES = {
    "plain": (SMOL, []),
    "speculation": (SMOL, ["--speculative-config", '{"method": "ngram_gpu", "num_speculative_tokens": 3}']),
    # SmolLM2's nine heads cannot be halved.
    "tensor-parallel": (
        "distilbert/distilgpt2",
        ["--tensor-parallel-size", "2", "--chat-template", "{{ messages[-1].content }}\n"],
    ),
}
# Few tokens a step, so that prompts are read in chunks, after which nothing may be drawn.
FLAGS = "--served-model-name model --max-num-batched-tokens 64 --enable-auto-tool-choice".split()
FLAGS += ["--tool-call-parser", "hermes"]


def record(**properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


# XGrammar has no multipleOf.
CITY = record(city={"enum": ["Paris", "Rome"]}, size={"type": "integer", "multipleOf": 7, "minimum": 1})
STORY = record(story={"type": "string"}, end={"type": "boolean"})
PLACE = record(port={"type": "string"})
# vLLM leaves the arguments of a tool free unless it is strict.
TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": PLACE, "strict": True}}
    for name in ("wind", "tide")
]
# An ordinary word in both vocabularies. With this bias, only a budget ends a string.
RAMBLE = {"3000": 100}
PHONE = r"[0-9]{3}-[0-9]{4}"
TAG = {
    "type": "structural_tag",
    "format": {"type": "tag", "begin": "<a>", "content": {"type": "regex", "pattern": "[xy]"}, "end": "</a>"},
}
# Each has a top-k of under 20, so that the logprobs of the answer hold all that the draw has read.
DRAWS = {
    "chat": {"seed": 1, "temperature": 1.5, "top_k": 12, "top_p": 0.95, "min_p": 0.02},
    "repeating": {"seed": 2, "temperature": 0.7, "top_k": 12},
    "dry": {"seed": 2, "temperature": 0.7, "top_k": 4, "dry_multiplier": 0.8},
    "race": {"seed": 3, "temperature": 1.5, "top_k": 12, "draw_rule": "race", "typical_p": 0.9, "stream": 5},
}
EXTRAS = ("draw_rule", "dry_multiplier", "typical_p", "stream")
STORY_START, CYCLE = "Once upon a time", "red blue green " * 24 + "red"
PROMPTS = {"chat": STORY_START, "repeating": CYCLE, "dry": CYCLE, "race": STORY_START}


def chat(client, text, max_tokens, **request):
    messages = [{"role": "user", "content": text}]
    answer = client.chat.completions.create(
        model="model", messages=messages, max_tokens=max_tokens, seed=7, **request
    )
    [choice] = answer.choices
    spare = max_tokens - answer.usage.completion_tokens
    return SimpleNamespace(message=choice.message, finish_reason=choice.finish_reason, spare_tokens=spare)


def as_format(schema):
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}


def draw(client, name):
    settings = {key: value for key, value in DRAWS[name].items() if key not in EXTRAS}
    extras = {f"tokendraw_{key}": value for key, value in DRAWS[name].items() if key in EXTRAS}
    body = {**settings, "vllm_xargs": extras, "return_tokens_as_token_ids": True, "ignore_eos": True}
    answer = client.completions.create(
        model="model", prompt=PROMPTS[name], max_tokens=12, logprobs=20, extra_body=body
    )
    return answer.choices[0].logprobs


@pytest.fixture(scope="module")
def client(request, tmp_path_factory):
    model, flags = ENGINES[request.config.getoption("--engine")]
    with serve(model, [*FLAGS, *flags], tmp_path_factory.mktemp("vllm")) as client:
        yield client


@pytest.fixture(scope="module")
def tokenizer(request):
    return Tokenizer.from_pretrained(ENGINES[request.config.getoption("--engine")][0])


@pytest.fixture(scope="module")
def answers(client):
    with concurrent.futures.ThreadPoolExecutor(16) as pool:

        def ask(text, max_tokens, **request):
            return pool.submit(chat, client, text, max_tokens, **request)

        tide = {"type": "function", "function": {"name": "tide"}}
        story = {"structured_outputs": {"json": STORY, "disable_any_whitespace": True}}
        return {
            "tool": ask("The tide at Dover?", 30, tools=TOOLS, tool_choice=tide),
            "schema": ask("Name a city, in JSON.", 24, response_format=as_format(CITY)),
            "budget": ask("Tell a story, in JSON.", 18, extra_body=story, logit_bias=RAMBLE),
            "no budget": ask("Tell a story, in JSON.", 3, response_format=as_format(STORY)),
            "regex": ask("Your number?", 12, extra_body={"structured_outputs": {"regex": PHONE}}),
            "tag": ask("x or y?", 10, response_format=TAG),
            **{name: pool.submit(draw, client, name) for name in DRAWS},
        }


def test_schema(answers):
    answer = answers["schema"].result()
    jsonschema.validate(json.loads(answer.message.content), CITY)
    assert answer.finish_reason == "stop"


def test_regex(answers):
    assert re.fullmatch(PHONE, answers["regex"].result().message.content)


def test_structural_tag(answers):
    assert answers["tag"].result().message.content in ("<a>x</a>", "<a>y</a>")


def test_named_tool_call(answers):
    [call] = answers["tool"].result().message.tool_calls
    assert call.function.name == "tide"
    jsonschema.validate(json.loads(call.function.arguments), PLACE)


def test_budget_closes_the_json(answers):
    answer = answers["budget"].result()
    jsonschema.validate(json.loads(answer.message.content), STORY)
    assert (answer.finish_reason, answer.spare_tokens) == ("stop", 0)


def test_a_limit_that_fits_no_instance_ends_by_length(answers):
    assert answers["no budget"].result().finish_reason == "length"


def steps_of(logprobs):
    """Each step's token, and a row that has the logprobs of its likeliest tokens."""
    assert len(logprobs.tokens) == 12
    for token, top in zip(logprobs.tokens, logprobs.top_logprobs, strict=True):
        row = np.full(50257, -np.inf, np.float32)
        row[[int(name.removeprefix("token_id:")) for name in top]] = list(top.values())
        yield int(token.removeprefix("token_id:")), row


@pytest.mark.parametrize("name", DRAWS)
def test_seeded_draws_are_the_packages_own(answers, tokenizer, name):
    config = td.Config.parse(DRAWS[name], "vllm")
    prompt = tokenizer.encode(PROMPTS[name]).ids
    vocabulary = td.Vocabulary.from_tokenizer(tokenizer)
    sampler = td.Sampler.from_config(config, vocabulary, prompt=prompt, stream=DRAWS[name].get("stream"))
    tokens, rows = zip(*steps_of(answers[name].result()), strict=True)
    assert list(tokens) == [sampler.sample(row) for row in rows]
    if name != "repeating":
        assert list(tokens) != [row.argmax() for row in rows]


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"response_format": as_format({"$ref": "#/nowhere"})}, "tokendraw: .*nowhere"),
        ({"extra_body": {"structured_outputs": {"regex": "(a"}}}, "tokendraw: "),
        ({"extra_body": {"vllm_xargs": {"tokendraw_typical_p": 7}}}, "tokendraw: typical_p is 7"),
        ({"extra_body": {"vllm_xargs": {"tokendraw_tipical_p": 1}}}, "tokendraw_tipical_p is unknown"),
    ],
)
def test_a_bad_request_is_a_400_with_our_message(client, request_, message):
    with pytest.raises(openai.BadRequestError, match=message):
        chat(client, "Hello", 4, **request_)


def test_drafts_were_both_kept_and_rejected(request, client, answers):
    if request.config.getoption("--engine") != "speculation":
        pytest.skip("needs --engine speculation")
    with urllib.request.urlopen(str(client.base_url).replace("v1/", "metrics")) as page:
        counts = dict(re.findall(r"^vllm:spec_decode_num_(\w+)_total\S* (\S+)", page.read().decode(), re.M))
    print(counts)
    assert 0 < float(counts["accepted_tokens"]) < float(counts["draft_tokens"])
