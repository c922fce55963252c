#!/usr/bin/env python3
"""Records rows of real logits into float32 .npy files of shape (rows, vocabulary), one a model.

With no model named it records two: a small vocabulary and one over 128,000, each from the first
model of its list that can be loaded.
"""

import argparse
import os
import pathlib
import sys

import numpy
import torch
import transformers

DEFAULT_MODELS = [
    ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"],
    ["Qwen/Qwen2.5-0.5B-Instruct", "FacebookAI/xlm-roberta-base"],
]

# Prose, fact, code and data, so that both sharp and flat rows occur.
TEXTS = [
    "The ferry left an hour late, and by the time it reached the island the baker had sold "
    "everything except one loaf, which she was keeping for the lighthouse keeper.",
    "Water boils at a lower temperature on a mountain because the air presses on it less, so "
    "rice takes longer to cook there than it does by the sea.",
    "def median(values):\n    ordered = sorted(values)\n    middle = len(ordered) // 2\n"
    "    if len(ordered) % 2 == 1:\n        return ordered[middle]\n",
    '{"city": "Lisbon", "country": "Portugal", "days": 4, "sights": ["the castle", "the river", '
    '"the old trams"], "budget": 650}',
]


def spread(length, count):
    """`count` positions spread evenly over a text, past its first token."""
    return numpy.linspace(1, length - 2, count).round().astype(int).tolist()


def next_word_rows(model, tokenizer, text, count):
    ids = tokenizer(text, return_tensors="pt").input_ids
    return model(ids).logits[0, spread(ids.shape[1], count)]


def masked_word_rows(model, tokenizer, text, count):
    ids = tokenizer(text, return_tensors="pt").input_ids
    rows = []
    for position in spread(ids.shape[1], count):
        hidden = ids.clone()
        hidden[0, position] = tokenizer.mask_token_id
        rows.append(model(hidden).logits[0, position].clone())
    return torch.stack(rows)


def record(name, rows_per_text):
    config = transformers.AutoConfig.from_pretrained(name)
    masked = any(kind.endswith("ForMaskedLM") for kind in config.architectures or [])
    loader = transformers.AutoModelForMaskedLM if masked else transformers.AutoModelForCausalLM
    model = loader.from_pretrained(name, dtype=torch.float32).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    rows_of = masked_word_rows if masked else next_word_rows
    with torch.inference_mode():
        return torch.cat([rows_of(model, tokenizer, text, rows_per_text) for text in TEXTS]).numpy()


def record_first(names, rows_per_text, folder):
    for name in names:
        try:
            rows = record(name, rows_per_text)
        except OSError as error:
            print(f"{name} cannot be loaded: {str(error).splitlines()[0]}", file=sys.stderr)
            continue
        path = folder / f"{pathlib.PurePath(name).name}.npy"
        numpy.save(path, rows)
        print(f"{path}: {rows.shape[0]} rows of {rows.shape[1]} logits")
        return
    sys.exit(f"none of {', '.join(names)} can be loaded")


def main():
    cache = os.environ.get("TOKENDRAW_CACHE", pathlib.Path.home() / ".cache" / "tokendraw")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="names on the Hugging Face hub, or folders")
    parser.add_argument("--out", type=pathlib.Path, default=pathlib.Path(cache) / "logits")
    parser.add_argument("--rows-per-text", type=int, default=8, help=f"of {len(TEXTS)} texts")
    args = parser.parse_args()
    if args.rows_per_text < 1:
        parser.error("--rows-per-text must be at least 1")

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    args.out.mkdir(parents=True, exist_ok=True)
    for names in [[name] for name in args.models] or DEFAULT_MODELS:
        record_first(names, args.rows_per_text, args.out)


if __name__ == "__main__":
    main()
