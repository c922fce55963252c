#!/usr/bin/env python3
"""Compares beam search with Transformers' `generate`, on the very rows that `generate` saw.

PyTorch's float32 log-softmax is about 2e-5 too high on each token, and a length penalty of 0 or less
lets that add up past 1e-4. So those searches are run again with that one function in float64. Every
score must be within 1e-4 of Transformers', and within 1e-5 of a plain float64 sum.
"""

import argparse
import itertools
import subprocess
import sys
from unittest import mock

import torch
import transformers

MODELS = ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"]
PROMPTS = [
    "The capital of France is", "Once upon a time", "Water boils at", "def add(a, b):\n    return",
    "My favourite animal is the", "Two plus two is", "Thank you for your", "She opened the door",
    "The opposite of hot is", "Q: Is the sun a star?\nA:", "import numpy as", "It was raining, so",
    "To make tea, first", "The largest planet is", "Dear Sir or", "One, two, three,",
    "The meeting starts at", "I can't believe", "Roses are red and", "Le chat est sur",
]
MAX_TOKENS = 10
EARLY_STOPPING = [False, True, "never"]  # In the order of tokendraw::EarlyStopping.


def settings():
    """Cycles of coprime lengths, so that the values meet in ever new ways."""
    return zip(itertools.cycle([2, 3, 4, 6, 3]),
               itertools.cycle([1.0, 0.0, 2.0, 0.6, -0.5, 1.0, 1.5]),
               itertools.cycle(EARLY_STOPPING), itertools.cycle([1.0, 1.0, 1.0, 1.3]))


def load():
    for name in MODELS:
        try:
            model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
            return name, model.eval(), transformers.AutoTokenizer.from_pretrained(name)
        except OSError as error:
            print(f"{name} cannot be loaded: {error}", file=sys.stderr)
    sys.exit("no model can be loaded")


def their_search(model, prompt, stops, width, alpha, early, penalty):
    """The results, and the row that followed each beam."""
    beams = []

    def note_beams(ids, scores):
        beams.append([tuple(beam[len(prompt):]) for beam in ids.tolist()])
        return scores

    ids = torch.tensor([prompt])
    out = model.generate(
        ids, attention_mask=torch.ones_like(ids), do_sample=False, num_beams=width,
        num_return_sequences=width, max_new_tokens=MAX_TOKENS, length_penalty=alpha,
        early_stopping=early, repetition_penalty=penalty, eos_token_id=stops, pad_token_id=stops[0],
        logits_processor=[note_beams], return_dict_in_generate=True, output_scores=True,
        output_logits=True)
    rows = {}
    for step_beams, step_rows in zip(beams, out.logits, strict=True):
        for beam, row in zip(step_beams, step_rows):
            rows.setdefault(beam, row.numpy())
    lengths = (out.beam_indices >= 0).sum(dim=1).tolist()
    sequences = [tokens[len(prompt):][:n] for tokens, n in zip(out.sequences.tolist(), lengths)]
    return list(zip(sequences, out.sequences_scores.tolist())), rows


def with_exact_log_softmax(model, *case):
    def log_softmax(logits, dim):
        return logits.double().log_softmax(dim).float()

    with mock.patch("torch.nn.functional.log_softmax", log_softmax):
        return their_search(model, *case)[0]


def float64_score(rows, prompt, tokens, alpha, penalty):
    total = 0
    for at, token in enumerate(tokens):
        logprob = torch.from_numpy(rows[tuple(tokens[:at])]).double().log_softmax(0)[token].item()
        total += logprob * (penalty if token in prompt + tokens[:at] else 1)
    return total / len(tokens) ** alpha


def our_search(driver, rows, prompt, stops, width, alpha, early, penalty):
    """The results, and the number of steps."""
    fields = [len(rows[()]), width, MAX_TOKENS, alpha, EARLY_STOPPING.index(early), penalty,
              len(stops), *stops, len(prompt), *prompt]
    driver.stdin.write(f"{' '.join(map(str, fields))}\n".encode())
    beams, steps = [()], 0
    while beams:
        if strays := [beam for beam in beams if beam not in rows]:
            sys.exit(f"we keep the beams {strays}, and Transformers does not")
        driver.stdin.write(b"".join(rows[beam].tobytes() for beam in beams))
        driver.stdin.flush()
        links = list(map(int, driver.stdout.readline().split()))
        beams = [(*beams[parent], token) for parent, token in zip(links[::2], links[1::2])]
        steps += 1
    results = [result.split() for result in driver.stdout.readline().split(b";")[:-1]]
    return [(list(map(int, tokens)), float(score)) for score, *tokens in results], steps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", help="the beam_driver program")
    parser.add_argument("--rounds", type=int, default=2, help="settings for each prompt")
    args = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    name, model, tokenizer = load()
    marks = [tokenizer.encode(mark)[0] for mark in ".,\n"]
    gaps = {"divided": 0, "summed": 0, "mended": 0, "float64": 0}
    sequences, stopped, early_ends = 0, 0, 0
    with subprocess.Popen([args.driver], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as driver:
        for count, (text, setting) in enumerate(zip(PROMPTS * args.rounds, settings())):
            stops = [tokenizer.eos_token_id, *marks[:min(count % 11, 3)]]
            case = (tokenizer.encode(text), stops, *setting)
            theirs, rows = their_search(model, *case)
            ours, steps = our_search(driver, rows, *case)
            if [t for t, _ in ours] != [t for t, _ in theirs] or steps != 1 + max(map(len, rows)):
                sys.exit(f"{text!r} {setting}: after {steps} steps ours {ours}; theirs {theirs}")
            _, alpha, _, penalty = setting
            for (tokens, score), (_, their_score) in zip(ours, theirs):
                exact = float64_score(rows, case[0], tokens, alpha, penalty)
                kind = "divided" if alpha > 0 else "summed"
                gaps[kind] = max(gaps[kind], abs(score - their_score))
                gaps["float64"] = max(gaps["float64"], abs(score - exact))
            if alpha <= 0:
                mended = with_exact_log_softmax(model, *case)
                for (tokens, score), (their_tokens, their_score) in zip(ours, mended, strict=True):
                    gap = abs(score - their_score) if tokens == their_tokens else float("inf")
                    gaps["mended"] = max(gaps["mended"], gap)
            sequences += len(ours)
            stopped += sum(tokens[-1] in stops for tokens, _ in ours)
            early_ends += steps < MAX_TOKENS
    print(f"{name}: {len(PROMPTS) * args.rounds} searches on {len(PROMPTS)} prompts agree, "
          f"{early_ends} of them ending early; {sequences} sequences, {stopped} ending in a stop "
          f"id. Scores differ from Transformers' by at most {gaps['divided']:.1e} at length "
          f"penalties above 0 and {gaps['summed']:.1e} at the others, or {gaps['mended']:.1e} "
          f"with its log-softmax in float64; from a float64 sum by {gaps['float64']:.1e}")
    too_far = max(gaps["divided"], gaps["mended"]) > 1e-4 or gaps["float64"] > 1e-5
    if too_far or not stopped or not early_ends:
        sys.exit("the scores are too far apart, or no search stopped early")


if __name__ == "__main__":
    main()
