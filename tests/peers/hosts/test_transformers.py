"""`model.generate` through tokendraw, on a real model, judged by Transformers' own processors and NumPy."""

import copy
import json
import pathlib
import re
from typing import Literal

import numpy as np
import pydantic
import pytest
import tokendraw as td
import torch
import transformers as hf
from tokendraw.transformers import attach, detach

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
pytestmark = pytest.mark.filterwarnings("error:tokendraw")
torch.set_num_threads(1)


@pytest.fixture(scope="module")
def tokenizer():
    return hf.AutoTokenizer.from_pretrained(MODEL, padding_side="left")


@pytest.fixture(scope="module")
def model(tokenizer):
    model = hf.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    attach(model, tokenizer)
    return model


@pytest.fixture(scope="module")
def tiny(tokenizer):
    """Random weights, for what needs no sense in the text."""
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = hf.LlamaConfig(vocab_size=len(tokenizer) + 64, pad_token_id=2, initializer_range=0.2, **shape)
    model = hf.LlamaForCausalLM(config).eval()
    model.lm_head.weight.data[len(tokenizer) :] = 0
    attach(model, tokenizer)
    return model


@pytest.fixture(scope="module")
def inputs(tokenizer):
    return tokenizer(["Hi", "The capital of France is"], return_tensors="pt", padding=True)


def new_tokens(model, inputs, max_new_tokens=8, **settings):
    output = model.generate(**inputs, max_new_tokens=max_new_tokens, **settings)
    return output[:, inputs["input_ids"].shape[1] :].tolist()


def own_tokens(model, inputs, max_new_tokens=8, **settings):
    output = type(model).generate(model, **inputs, max_new_tokens=max_new_tokens, **settings)
    return output[:, inputs["input_ids"].shape[1] :].tolist()


def test_a_padded_batch_gives_numpys_tokens(model, inputs):
    settings = {"do_sample": True, "temperature": 1.3, "top_p": 0.9, "repetition_penalty": 1.3}
    output = model.generate(
        **inputs,
        **settings,
        seed=42,
        max_new_tokens=10,
        num_return_sequences=2,
        return_dict_in_generate=True,
        output_logits=True,
    )
    processors = hf.LogitsProcessorList(
        [
            hf.RepetitionPenaltyLogitsProcessor(1.3),
            hf.TemperatureLogitsWarper(1.3),
            hf.TopKLogitsWarper(50),
            hf.TopPLogitsWarper(0.9),
        ]
    )
    for row, reply in enumerate(output.replies):
        generator = np.random.Generator(np.random.Philox(key=[42, row]))
        history = inputs["input_ids"][row // 2][inputs["attention_mask"][row // 2].bool()].tolist()
        tokens = reply.message().tokens
        assert (
            tokens and tokens == output.sequences[row, inputs["input_ids"].shape[1] :][: len(tokens)].tolist()
        )
        for token, logits in zip(tokens, output.logits, strict=False):
            p = processors(torch.tensor([history]), logits[None, row].double()).softmax(1)[0].numpy()
            assert token == generator.choice(len(p), p=p)
            history.append(token)
    assert len(output.replies) == 4


@pytest.mark.parametrize(
    "settings",
    [
        lambda first: {},
        lambda first: {"sequence_bias": [[[7], 100.0]], "no_repeat_ngram_size": 3},
        lambda first: {"suppress_tokens": first[:1], "bad_words_ids": [first[1:3]]},
        lambda first: {"begin_suppress_tokens": first[:1], "forced_eos_token_id": 2},
        lambda first: {"sequence_bias": {(7,): 100.0}},
        lambda first: {"eos_token_id": [first[2]]},
        lambda first: {"eos_token_id": first[2], "min_new_tokens": 4},
        lambda first: {"eos_token_id": first[2], "min_length": 9},
        lambda first: {"prefix_allowed_tokens_fn": lambda row, ids: [10 + row, 20]},
        lambda first: {"logits_processor": [hf.SuppressTokensLogitsProcessor(first)]},
        lambda first: {"guidance_scale": 3.0},
    ],
)
def test_greedy_settings_give_transformers_own_tokens(tiny, inputs, settings):
    plain = own_tokens(tiny, inputs)
    chosen = settings(plain[0])
    tokens = new_tokens(tiny, inputs, **chosen)
    assert tokens == own_tokens(tiny, inputs, **chosen)
    assert (tokens != plain) == bool(chosen)


def test_the_models_config_and_a_given_one_are_read_and_left_alone(tiny, inputs, monkeypatch):
    expected = new_tokens(tiny, inputs, do_sample=True, temperature=3.0, top_k=5, seed=1)
    monkeypatch.setattr(
        tiny, "generation_config", hf.GenerationConfig(do_sample=True, top_k=5, eos_token_id=2)
    )
    given = hf.GenerationConfig(do_sample=True, temperature=3.0, max_new_tokens=8, pad_token_id=2)
    assert (
        tiny.generate(inputs["input_ids"], given, seed=1, attention_mask=inputs["attention_mask"])[
            :, -8:
        ].tolist()
        == expected
    )
    assert given.do_sample and tiny.generation_config.do_sample


def test_without_a_seed_set_seed_holds(tiny, inputs):
    def sample(seed):
        hf.set_seed(seed)
        return new_tokens(tiny, inputs, do_sample=True, temperature=3.0)

    assert sample(1) == sample(1) != sample(2)


def test_stop_strings_end_one_sequence_and_its_reply(tiny, tokenizer, inputs):
    first = own_tokens(tiny, inputs)[0]
    stop = {"stop_strings": [tokenizer.decode(first[2])]}
    output = tiny.generate(**inputs, **stop, max_new_tokens=8, return_dict_in_generate=True)
    assert output.sequences[0, -8:].tolist() == [*first[:3], *[2] * 5]
    assert [len(reply.message().tokens) for reply in output.replies] == [3, 8]


def test_a_streamer_gets_the_text_and_its_end(tiny, tokenizer):
    inputs = tokenizer(["Hi"], return_tensors="pt")
    streamer = hf.TextIteratorStreamer(tokenizer, skip_prompt=True, timeout=60)
    [tokens] = new_tokens(tiny, inputs, streamer=streamer)
    assert "".join(streamer) == tokenizer.decode(tokens)


def test_embeddings_in_place_of_ids(tiny, inputs):
    embeddings = tiny.get_input_embeddings()(inputs["input_ids"])
    output = tiny.generate(
        inputs_embeds=embeddings, attention_mask=inputs["attention_mask"], max_new_tokens=8
    )
    assert output.tolist() == own_tokens(tiny, inputs)


def test_a_model_with_fewer_ids_than_its_tokenizer(tiny, tokenizer, inputs):
    narrow = copy.deepcopy(tiny)
    narrow.resize_token_embeddings(len(tokenizer) - 40)
    assert new_tokens(narrow, inputs) == own_tokens(narrow, inputs)
    for tokens in new_tokens(narrow, inputs, regex="[a-z]{9}"):
        assert re.fullmatch("[a-z]{9}", tokenizer.decode(tokens, skip_special_tokens=True))


def test_the_path_for_accelerators_gives_the_same_tokens(tiny, inputs, monkeypatch):
    settings = {"do_sample": True, "seed": 1, "top_k": 20, "repetition_penalty": 1.2}
    expected = new_tokens(tiny, inputs, **settings)
    monkeypatch.setattr("tokendraw._batch.is_on_accelerator", lambda *_: True)
    monkeypatch.setattr("tokendraw._accelerator.as_matrix", lambda _: pytest.fail("whole rows were fetched"))
    assert new_tokens(tiny, inputs, **settings) == expected


def test_an_encoder_and_decoder(tokenizer, inputs):
    shape = {"d_model": 8, "d_kv": 8, "d_ff": 8, "num_layers": 1, "num_heads": 1}
    config = hf.T5Config(vocab_size=len(tokenizer), decoder_start_token_id=0, **shape)
    model = hf.T5ForConditionalGeneration(config).eval()
    attach(model, tokenizer)
    output = model.generate(**inputs, regex="[a-c]{3}", max_new_tokens=8)
    assert all(re.fullmatch("[a-c]{3}", text) for text in tokenizer.decode(output, skip_special_tokens=True))


def test_a_pipeline(tiny, tokenizer):
    generate = hf.pipeline("text-generation", model=tiny, tokenizer=tokenizer, device="cpu")
    [answer] = generate("Hi", regex="[0-9]{3}", seed=1, return_full_text=False)
    assert re.fullmatch("[0-9]{3}", answer["generated_text"])


class City(pydantic.BaseModel, extra="forbid"):
    name: str
    size: Literal["small", "large"]


@pytest.mark.parametrize("schema", [City, City.model_json_schema(), json.dumps(City.model_json_schema())])
def test_a_schema_is_met_within_the_length(tiny, tokenizer, inputs, schema):
    for tokens in new_tokens(tiny, inputs, 20, do_sample=True, seed=1, json_schema=schema):
        City.model_validate_json(tokenizer.decode(tokens, skip_special_tokens=True))


def test_a_constraint_that_allows_only_the_empty_text(tiny, inputs):
    assert new_tokens(tiny, inputs, regex="") == [[2], [2]]


def test_a_length_that_fits_no_instance_warns(tiny, inputs):
    with pytest.warns(UserWarning, match="cannot be complete in 2 tokens"):
        new_tokens(tiny, inputs, 2, json_schema=City)


def tide(port: str, days: int):
    """Tells the tide.

    Args:
        port: Where.
        days: How far ahead.
    """


@pytest.mark.parametrize("template", [None, '<tool_call>{"name": ..., "arguments": ...}</tool_call>'])
def test_a_required_call(tiny, tokenizer, inputs, monkeypatch, template):
    if template:
        monkeypatch.setattr(tokenizer, "chat_template", template)
    tools = {"tools": [tide], "tool_choice": "required", "parallel_tool_calls": False}
    output = tiny.generate(**inputs, **tools, max_new_tokens=48, return_dict_in_generate=True)
    for reply, text in zip(output.replies, tokenizer.decode(output.sequences), strict=True):
        [call] = reply.message().tool_calls
        arguments = json.loads(call.arguments)
        assert (call.name, type(arguments["port"]), type(arguments["days"])) == ("tide", str, int)
        assert ("<tool_call>" in text) == bool(template)


def test_native_settings(tiny, inputs):
    settings = {"logprobs": True, "allowed_token_ids": [11, 12]}
    output = tiny.generate(
        **inputs, tokendraw=settings, max_new_tokens=1, return_dict_in_generate=True, output_logits=True
    )
    for reply, logits in zip(output.replies, output.logits[0], strict=True):
        [drawn] = reply.message().logprobs
        assert drawn.token == 11 + logits[11:13].argmax()
        assert drawn.logprob == pytest.approx(logits.log_softmax(0)[drawn.token].item(), abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"num_beams": 2}, "num_beams"),
        ({"prompt_lookup_num_tokens": 2}, "prompt_lookup_num_tokens"),
        ({"output_scores": True, "return_dict_in_generate": True}, "output_scores"),
        ({"encoder_repetition_penalty": 1.5}, "encoder_repetition_penalty"),
        ({"watermarking_config": hf.WatermarkingConfig()}, "watermarking_config"),
        ({"regex": "a", "json_schema": City}, "regex"),
        ({"json_schema": {"$ref": "#/nowhere"}}, "nowhere"),
        ({"tokendraw": {"dry_multipler": 1}}, "dry_multiplier"),
    ],
)
def test_what_cannot_be_honoured_is_refused(tiny, inputs, settings, message):
    with pytest.raises(td.Error, match=message):
        new_tokens(tiny, inputs, **settings)


def test_a_copy_is_attached_to_itself_and_detach_undoes_it(tiny, tokenizer, inputs):
    twin = copy.deepcopy(tiny)
    twin.lm_head.weight.data *= -1
    assert new_tokens(twin, inputs, seed=1) == own_tokens(twin, inputs) != own_tokens(tiny, inputs)
    attach(twin, tokenizer)
    detach(twin)
    with pytest.raises(ValueError, match="not used by the model.*regex"):
        new_tokens(twin, inputs, regex="a")


def test_the_code_in_the_docs_runs():
    page = (pathlib.Path(__file__).parents[3] / "docs/transformers.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), names)
    assert [type(city) for city in names["cities"]] == [names["City"]] * 2
    assert names["call"].name == "get_tide"
