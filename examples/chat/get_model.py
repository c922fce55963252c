#!/usr/bin/env python3
"""Downloads a small model, converts it to GGUF with 8-bit weights, and prints the file's path.

It knows the Llama and GPT-2 architectures with byte-level BPE. A converted model is kept.
"""

import argparse
import json
import os
import pathlib
import sys

import gguf
import huggingface_hub
import numpy
import safetensors

# In order of preference, each with llama.cpp's name for its pre-tokenizer.
MODELS = {"HuggingFaceTB/SmolLM2-135M-Instruct": "smollm", "openai-community/gpt2": "gpt-2"}


def download(model, file):
    return pathlib.Path(huggingface_hub.hf_hub_download(model, file))


def read_json(model, file):
    return json.loads(download(model, file).read_text(encoding="utf-8"))


def read_weights(model):
    tensors = dict(safetensors.deserialize(download(model, "model.safetensors").read_bytes()))
    for name in sorted(tensors):  # They come in no fixed order.
        tensor = tensors.pop(name)
        if tensor["dtype"] == "BF16":  # NumPy lacks it; it is the upper half of a float32.
            values = (numpy.frombuffer(tensor["data"], "<u2").astype("<u4") << 16).view("<f4")
        else:
            values = numpy.frombuffer(tensor["data"], {"F32": "<f4"}[tensor["dtype"]])
        yield name, values.reshape(tensor["shape"])


def convert_llama(writer, config, weights):
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads["q_proj"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in weights:
        if count := heads.get(name.split(".")[-2]):
            # Transformers rotates a head's two halves together; llama.cpp, its neighbouring rows.
            halves = values.reshape(count, 2, -1, values.shape[1])
            values = halves.transpose(0, 2, 1, 3).reshape(values.shape)
        add_tensor(writer, names, name, values)


def convert_gpt2(writer, config, weights):
    writer.add_block_count(config["n_layer"])
    writer.add_context_length(config["n_positions"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config["n_layer"])
    for name, values in weights:
        if not name.endswith(".attn.bias"):  # The causal mask, which is no weight.
            add_tensor(writer, names, name, values.T if name.startswith("h.") else values)


def add_tensor(writer, names, name, values):
    name = names.get_name(name, try_suffixes=(".weight", ".bias"))
    quantized = values.ndim == 2 and not name.startswith("position_embd")
    kind = gguf.GGMLQuantizationType.Q8_0 if quantized else gguf.GGMLQuantizationType.F32
    writer.add_tensor(name, gguf.quantize(numpy.ascontiguousarray(values), kind), raw_dtype=kind)


def add_tokenizer(writer, model, config):
    tokenizer = read_json(model, "tokenizer.json")
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.get)
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(MODELS[model])
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in added else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    if template := read_json(model, "tokenizer_config.json").get("chat_template"):
        writer.add_chat_template(template)


def convert(model, path):
    config = read_json(model, "config.json")
    partial = path.with_suffix(f".{os.getpid()}.part")  # An interrupted run leaves no model.
    writer = gguf.GGUFWriter(partial, config["model_type"])
    writer.add_name(model)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    add_tokenizer(writer, model, config)
    converter = {"llama": convert_llama, "gpt2": convert_gpt2}[config["model_type"]]
    converter(writer, config, read_weights(model))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(path)


def main():
    cache = os.environ.get("TOKENDRAW_CACHE", pathlib.Path.home() / ".cache" / "tokendraw")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", choices=MODELS, help="default: the first that loads")
    parser.add_argument("--out", type=pathlib.Path, default=pathlib.Path(cache) / "models")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for model in [args.model] if args.model else MODELS:
        path = args.out / f"{model.split('/')[1]}-Q8_0.gguf"
        try:
            if not path.exists():
                print(f"getting {model}", file=sys.stderr)
                convert(model, path)
        except OSError as error:
            print(f"{model} cannot be had: {error}", file=sys.stderr)
            continue
        print(path)
        return
    sys.exit("no model could be downloaded; pass a GGUF file of your own with --model")


if __name__ == "__main__":
    main()
