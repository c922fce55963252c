"""Holds the grammar engine against Python's re, the tokenizers package and llama.cpp."""

import argparse
import json
import pathlib
import random
import re
import runpy
import subprocess
import tempfile
import warnings

import gguf
import tokenizers
from huggingface_hub import hf_hub_download

MODELS = [
    "openai-community/gpt2",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google-t5/t5-small",
    "FacebookAI/xlm-roberta-base",
]
LETTERS = "aaabbA1_ \n-é🦀"
ATOMS = r"a a b A 1 é 🦀 . \d \D \w \W \s \S \n \- \x61 \u00e9 \141 [ab] [^a] [a-c1] [^\W\d] []a] [A-a] [\s\d-] { ]".split()
ASSERTIONS = r"^ $ \b \B \A \Z".split()
REPEATS = "* + ? *? +? ?? {2} {0} {1,2} {,2} {2,} {0,3}? {,}".split()
GROUPS = "( ( (?: (?: (?i: (?s: (?m: (?-i: (?= (?!".split()
EVERY_GBNF_FORM = r"""
# A comment.
root ::= # another
  head-1 ( ","  # inside a group
    | [-;] | "\x41\u00e9\U0001F980\t\"\\\[\]" ){ 1 , 3 } tail? |
  "x"{2} . [^a-y\n]{2,} [a-] <[40]> !<[41]> [] "!"
head-1 ::= | "a" head-1 "b"
tail ::= "no"
tail ::= [0-9]+ ("." "0"?)*
"""


def hexed(texts):
    return " ".join("x" + text.encode().hex() for text in texts)


def random_pattern(dice, depth):
    def item():
        roll = dice.random()
        if roll < 0.12:
            return dice.choice(ASSERTIONS)
        grouped = roll < 0.45 and depth > 0
        atom = f"{dice.choice(GROUPS)}{random_pattern(dice, depth - 1)})" if grouped else dice.choice(ATOMS)
        return atom + (dice.choice(REPEATS) if dice.random() < 0.45 else "")

    sequence = lambda: "".join(item() for _ in range(dice.choice([0, 1, 1, 2, 2, 3])))
    return "|".join(sequence() for _ in range(dice.choice([1, 1, 2, 3])))


def check_regexes(driver, count):
    dice = random.Random(1)
    cases = []
    for _ in range(count):
        pattern = dice.choice(["", "", "", "(?i)", "(?s)", "(?m)"]) + random_pattern(dice, 2)
        cases.append([pattern, *("".join(dice.choices(LETTERS, k=dice.randrange(5))) for _ in range(60))])
    answers = subprocess.check_output([driver, "regex"], input="\n".join(map(hexed, cases)), text=True)
    members = matched = 0
    for (pattern, *texts), answer in zip(cases, answers.splitlines(), strict=True):
        verdicts, *walks = answer.split()
        judge = re.compile(pattern, re.ASCII)
        assert len(verdicts) == len(texts), (pattern, answer)
        for text, verdict in zip(texts, verdicts):
            # Python 3.14 lets \B match in an empty text; the versions before it do not.
            if text or r"\B" not in pattern:
                assert bool(judge.fullmatch(text)) == (verdict == "1"), (pattern, text, verdict)
        for walk in walks:
            assert judge.fullmatch(bytes.fromhex(walk[1:]).decode()), (pattern, walk)
        members, matched = members + len(walks), matched + verdicts.count("1")
    assert matched > count
    print(f"re: {count} patterns agree on {60 * count} texts, of which {matched} match, and on {members} walks")


def check_tokenizer(driver, model):
    path = hf_hub_download(model, "tokenizer.json")
    tokenizer = tokenizers.Tokenizer.from_file(path)
    lines = subprocess.check_output([driver, "tokenizer", path], text=True).split()
    ours = [bytes.fromhex(line[1:]) for line in lines]
    assert len(ours) == tokenizer.get_vocab_size()
    # After a first token, since decoders drop a space at the start of a text.
    first = tokenizer.token_to_id("a")
    for token, text in enumerate(tokenizer.decode_batch([[first, id] for id in range(len(ours))])):
        assert text == "a" + ours[token].decode(errors="replace"), (model, token, text, ours[token])
    # Decoding hides the bytes of a part of a character; a byte-level piece has one letter for each.
    if isinstance(tokenizer.decoder, tokenizers.decoders.ByteLevel):
        splitter = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        sample = "".join(map(chr, [*range(0x801), *range(0x1000, 0xD001, 0x1000), *range(0xE000, 0x110000, 0x1000)]))
        byte_of = dict(zip(splitter.pre_tokenize_str(sample)[0][0], sample.encode(), strict=True))
        for piece, token in tokenizer.get_vocab().items():
            if ours[token] and set(piece) <= byte_of.keys():
                assert ours[token] == bytes(map(byte_of.get, piece)), (model, token)
    print(f"tokenizers: all {len(ours)} tokens of {model} agree")


def check_llama(driver, count):
    model = json.loads(pathlib.Path(hf_hub_download(MODELS[0], "tokenizer.json")).read_text())["model"]
    pieces = sorted(model["vocab"], key=model["vocab"].get)[:2000]
    pieces += ["Ã©", "Ãª", "aÃ©", "âĤ¬", "ðŁ¦Ģ", "aaa", "bb", "aba", 'a"', "Za", "<|endoftext|>"]
    written = runpy.run_path(pathlib.Path(__file__).parents[3] / "benchmarks/grammar/workloads.py")
    grammars = [written["JSON"], written["ARITHMETIC"], written["LANGUAGE"], EVERY_GBNF_FORM]
    with tempfile.TemporaryDirectory() as folder:
        writer = gguf.GGUFWriter(f"{folder}/vocab.gguf", "gpt2")
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre("gpt-2")
        writer.add_token_list(pieces)
        writer.add_token_types([gguf.TokenType.NORMAL] * (len(pieces) - 1) + [gguf.TokenType.CONTROL])
        writer.add_token_merges(["Ġ t"])
        writer.add_bos_token_id(len(pieces) - 1)
        writer.add_eos_token_id(len(pieces) - 1)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.close()
        command = [driver, "llama", f"{folder}/vocab.gguf", str(count)]
        done = subprocess.run(command, input=hexed(grammars), text=True, stderr=subprocess.PIPE)
    # llama.cpp prints why it refuses a grammar, which is of interest only after a failure.
    assert done.returncode == 0, done.stderr[-2000:]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", help="grammar_peers")
    parser.add_argument("--rounds", type=int, default=1, help="a factor on the random cases")
    options = parser.parse_args()
    warnings.simplefilter("ignore", FutureWarning)
    check_regexes(options.driver, 3000 * options.rounds)
    for name in MODELS:
        check_tokenizer(options.driver, name)
    check_llama(options.driver, 200 * options.rounds)
