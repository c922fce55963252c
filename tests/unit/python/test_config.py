import json
import math
import pickle
import typing

import numpy as np
import pytest
import tokendraw as td
from support import STOP, row_for, zipf_rows

ROWS = zipf_rows(12, 300, exponent=0.9)


def tokens_of(sampler, rows=ROWS):
    return [sampler.sample(row) for row in rows]


REQUESTS = {
    "native": {"temperature": 0.5},
    "llama_cpp": {"temperature": 0.5, "n_predict": 9},
    "transformers": {"do_sample": True, "temperature": 0.5, "max_new_tokens": 9},
    "vllm": {"temperature": 0.5, "max_tokens": 9},
    "openai": {"temperature": 0.5, "max_completion_tokens": 9, "messages": [{"content": "🙂"}]},
    "anthropic": {"temperature": 0.5, "max_tokens": 9},
    "gemini": {"generationConfig": {"temperature": 0.5, "maxOutputTokens": 9}},
    "sglang": {"temperature": 0.5, "max_new_tokens": 9},
    "ollama": {"options": {"temperature": 0.5, "num_predict": 9}},
}


@pytest.mark.parametrize("dialect", typing.get_args(td.Dialect))
def test_each_dialect_and_its_record(dialect):
    text = json.dumps(REQUESTS[dialect])
    for request in REQUESTS[dialect], text, bytearray(text, "utf-8"):
        config = td.Config.parse(request, dialect)
        assert (config.dialect, config.temperature) == (dialect, 0.5)
        assert config.max_tokens == (None if dialect == "native" else 9)
        tokens = tokens_of(td.Sampler.from_config(config))
        for same in td.Config.parse(config.to_json()), eval(repr(config), vars(td)):
            assert tokens_of(td.Sampler.from_config(same)) == tokens


def test_keywords_give_the_sampler_of_those_stages():
    config = td.Config(
        temperature=np.float32(0.5), top_k=40, logit_bias={np.int64(3): 9, 4: -math.inf}, seed=2**64 - 1
    )
    stages = [td.LogitBias({3: 9, 4: -math.inf}), td.Temperature(0.5), td.TopK(40)]
    assert tokens_of(td.Sampler.from_config(config, stream=2)) == tokens_of(td.Sampler(stages, 2**64 - 1, 2))


def test_settings_are_attributes():
    config = td.Config(stop=["x"], eos_ids=[1], extra_stop_ids=[2], regex="unlimited", draw_rule="race")
    assert (config.stop, config.stop_ids, config.n, config.draw_rule) == (["x"], [1, 2], 1, "race")
    assert (config.regex, config.penalty_window) == ("unlimited", None)
    assert config.seed == json.loads(config.to_json())["seed"]
    with pytest.raises(AttributeError, match="topk"):
        _ = config.topk
    with pytest.raises(AttributeError):
        config.top_k = 3


def test_a_pickle_keeps_the_seed_and_the_layering():
    model = td.Config.parse({"do_sample": True, "top_p": 0.9}, "transformers")
    same = pickle.loads(pickle.dumps(model))
    assert same.to_json() == model.to_json()
    request = td.Config.parse({}, "openai", same)
    assert (model.top_k, request.top_k, request.top_p) == (50, 0, 0.9)
    assert request.seed != model.seed


def test_errors_notes_and_limits():
    with pytest.raises(td.Error, match="did you mean top_k") as raised:
        td.Config(topk=1)
    assert raised.value.code == "bad_config"
    with pytest.raises(td.Error, match="'vllm'"):
        td.Config.parse({}, "vLLM")
    assert "top_k" in td.Config.parse({"top_k": 5}, "transformers").notes[0]
    most = td.server_limits()["samples"]
    assert td.Config.parse({"n": most + 1}).n == most + 1
    for limits in {}, td.server_limits():
        with pytest.raises(td.Error) as raised:
            td.Config.parse({"n": most + 1}, limits=limits)
        assert raised.value.code == "limit_exceeded"
    with pytest.raises(td.Error, match="100"):
        td.Config.parse({"suppress_tokens": [100]}, limits={"row_width": 100})


def test_the_types_of_the_limits_have_the_librarys_keys():
    limits = td.server_limits()
    assert set(limits) == set(td.RequestLimits.__annotations__)
    assert set(limits["grammar"]) == set(td.GrammarLimits.__annotations__)
    assert set(limits["schema"]) == set(td.SchemaLimits.__annotations__)


def test_a_constraint_needs_a_vocabulary_or_a_matcher(vocabulary):
    config, rows = td.Config(choice=["no"]), [row_for(0)] * 3
    assert td.Config().make_grammar() is None
    with pytest.raises(td.Error, match="needs a vocabulary$"):
        td.Sampler.from_config(config)
    assert tokens_of(td.Sampler.from_config(config, vocabulary), rows) == [*b"no", STOP]
    matcher = td.Matcher(td.Grammar.literal("ok"), vocabulary)
    assert tokens_of(td.Sampler.from_config(config, matcher), rows) == [*b"ok", STOP]


def test_settings_as_text_go_through_encode():
    config = td.Config(text_bias=[["a", 99]])
    assert td.Sampler.from_config(config, encode=lambda text: list(text.encode())).sample(ROWS[0]) == 97
    with pytest.raises(ZeroDivisionError):
        td.Sampler.from_config(config, encode=lambda text: 1 / 0)
    with pytest.raises(td.Error, match="the result of encode"):
        td.Sampler.from_config(config, encode=str)
