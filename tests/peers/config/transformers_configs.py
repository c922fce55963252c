"""Compares the `transformers` dialect with what Transformers' own `generate` does.

A tiny model is made to return recorded logits. `generate` builds its processor list from the
config and reports each step's scores; the lab gives our distribution for the same history.

usage: transformers_configs.py LAB
"""

import json
import os
import pathlib
import subprocess
import sys
import tempfile

import huggingface_hub
import numpy
import torch
import transformers

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STEPS = 6
TOLERANCE = 1e-5


def spread(favourite):
    """`favourite[i]` is the top token of step i, so that each setting has something to act on."""
    a, b, c, d = favourite[:4]
    sampled = [
        {},
        {"temperature": 0.6, "top_p": 0.9},
        {"temperature": 0.7, "top_p": 0.8, "top_k": 20, "repetition_penalty": 1.05},
        {"temperature": 1.5, "top_k": 0},
        {"temperature": 1.4, "top_k": None, "min_p": 0.02},
        {"temperature": 2.0, "top_k": 200, "top_p": 0.95, "min_p": 0.01, "typical_p": 0.7},
        {"temperature": 1.3, "top_k": 0, "epsilon_cutoff": 0.003},
        {"temperature": 1.3, "top_k": 0, "eta_cutoff": 0.002},
        {"temperature": 1.8, "top_h": 0.6, "top_k": 10},
        {"no_repeat_ngram_size": 2, "repetition_penalty": 1.5, "presence_penalty": 2.0},
        {"sequence_bias": [[[a], -3.0], [[c, a], 1.5], [[b], 2.0]], "repetition_penalty": 1.4},
        {"bad_words_ids": [[b], [c, a], [d]], "eos_token_id": d},
        {"min_new_tokens": 3, "eos_token_id": [a, b]},
        {"min_length": 7, "eos_token_id": [a, b, c]},
        {"min_length": 99, "min_new_tokens": 1, "eos_token_id": [a, b]},
        {"suppress_tokens": [b, c], "begin_suppress_tokens": [a]},
        {"forced_eos_token_id": 2, "max_length": 8},
        {"forced_eos_token_id": [2, 7], "max_new_tokens": 3, "max_length": 6},
        {"forced_bos_token_id": 9, "begin_suppress_tokens": [b]},
        {"exponential_decay_length_penalty": [1, 1.3], "eos_token_id": 2, "top_k": 0},
        {"remove_invalid_values": True, "renormalize_logits": True, "temperature": 0.9},
    ]
    greedy = [{"temperature": 0.0}, {"repetition_penalty": 2.0, "typical_p": 0.1}]
    return [{"do_sample": True, **config} for config in sampled] + greedy


def generate(model, rows, config, prompt):
    """Each step's final distribution, and the tokens that `generate` chose."""
    steps = iter(rows)
    hook = model.lm_head.register_forward_hook(lambda *_: torch.tensor(next(steps))[None, None])
    torch.manual_seed(0)
    result = model.generate(
        torch.tensor([prompt]),
        generation_config=transformers.GenerationConfig.from_dict(config),
        output_scores=True,
        return_dict_in_generate=True,
    )
    hook.remove()
    tokens = result.sequences[0, len(prompt) :].tolist()
    if config.get("do_sample"):
        return [scores[0].double().softmax(0).numpy() for scores in result.scores], tokens
    return [numpy.eye(1, rows.shape[1], token)[0] for token in tokens], tokens


def compare(lab, file, config, prompt, distributions, tokens):
    """The largest difference over the steps. The kept sets must be of one size."""
    worst = 0.0
    for step, theirs in enumerate(distributions):
        command = [lab, file, "--row", str(step), "--json", "--draws", "0", "--show", "400"]
        command += ["--dialect", "transformers", "--config", json.dumps(config)]
        command += ["--prompt", json.dumps(prompt), "--output", json.dumps(tokens[:step])]
        run = subprocess.run(command, capture_output=True, text=True)
        if run.returncode != 0:
            raise SystemExit(f"{config}, step {step}: {run.stderr}")
        report = json.loads(run.stdout)
        kept, expected = report["stages"][-1]["kept"], numpy.count_nonzero(theirs)
        if kept != expected:
            raise SystemExit(f"{config}, step {step}: we keep {kept}, Transformers {expected}")
        for token in report["tokens"]:
            worst = max(worst, abs((token["probabilities"][-1] or 0) - theirs[token["id"]]))
    return worst


def main(lab):
    transformers.logging.set_verbosity_error()
    cache = os.environ.get("TOKENDRAW_CACHE", pathlib.Path.home() / ".cache" / "tokendraw")
    rows = numpy.load(pathlib.Path(cache, "logits", MODEL.split("/")[1] + ".npy"))[:STEPS]
    shape = dict(vocab_size=rows.shape[1], n_embd=4, n_layer=1, n_head=1)
    model = transformers.GPT2LMHeadModel(
        transformers.GPT2Config(**shape, bos_token_id=None, eos_token_id=None)
    ).eval()
    path = huggingface_hub.hf_hub_download(MODEL, "generation_config.json")
    real = json.loads(pathlib.Path(path).read_text())
    favourite = rows.argmax(axis=1).tolist()
    configs = [real, {**real, "do_sample": True}, *spread(favourite)]

    worst, steps = 0.0, 0
    with tempfile.TemporaryDirectory() as folder:
        file = os.path.join(folder, "rows.npy")
        numpy.save(file, rows)
        for config in configs:
            if "max_length" not in config:
                config = {**config, "max_new_tokens": STEPS}
            a, b, c = favourite[:3]
            prompt = [1] if "forced_bos_token_id" in config else [c, a, b, 1, c]
            distributions, tokens = generate(model, rows, config, prompt)
            difference = compare(lab, file, config, prompt, distributions, tokens)
            if difference > TOLERANCE:
                raise SystemExit(f"{config}: probabilities differ by {difference}")
            worst, steps = max(worst, difference), steps + len(tokens)
    print(f"{len(configs)} configs, {steps} steps: the largest difference is {worst:.1e}")


if __name__ == "__main__":
    main(sys.argv[1])
