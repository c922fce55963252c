"""Reads the public schema data, and runs jobs through schema_driver."""

import base64
import functools
import gzip
import json
import os
import pathlib
import subprocess

import tiktoken

ROOT = pathlib.Path(__file__).resolve().parents[3]
DATA = pathlib.Path(os.environ.get("TOKENDRAW_SHARED", ROOT.parent / "shared")) / "data"
VOCABULARY = DATA / "o200k_base.tiktoken"
END_OF_TEXT = 199_999
SIZE = 200_000

_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_ENDING = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
# How o200k cuts a text before it merges.
SPLIT = "|".join([
    f"{_LEAD}{_UPPER}*{_LOWER}+{_ENDING}", f"{_LEAD}{_UPPER}+{_LOWER}*{_ENDING}",
    r"\p{N}{1,3}", r" ?[^\s\p{L}\p{N}]+[\r\n/]*", r"\s*[\r\n]+", r"\s+(?!\S)", r"\s+",
])


@functools.cache
def ranks():
    pairs = (line.split() for line in VOCABULARY.read_text().splitlines())
    return {base64.b64decode(text): int(rank) for text, rank in pairs}


@functools.cache
def encoding():
    return tiktoken.Encoding("o200k", pat_str=SPLIT, mergeable_ranks=ranks(), special_tokens={})


def read(name):
    """The groups of a data file. "source" is each schema's own text, with its numbers untouched."""
    decoder = json.JSONDecoder()
    with gzip.open(DATA / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        for line in lines:
            start = line.index('"schema":') + len('"schema":')
            start += line[start] == " "
            yield json.loads(line) | {"source": line[start:decoder.raw_decode(line, start)[1]]}


def tokens_of(tests):
    return [encoding().encode_ordinary(test["text"]) for test in tests]


def run(driver, jobs):
    text = "".join(json.dumps(job) + "\n" for job in jobs)
    done = subprocess.run([driver, VOCABULARY], input=text.encode(), stdout=subprocess.PIPE)
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    if done.returncode != 0:
        raise RuntimeError(f"the driver failed on job {len(reports)}: {text.splitlines()[len(reports)][:2000]}")
    return reports
