"""What the tests share. It needs NumPy alone."""

import pathlib
import re
import sys

import numpy as np

ROOT = pathlib.Path(__file__).resolve().parents[3]
sys.path += [str(ROOT / "tests/peers/golden"), str(ROOT / "tests/peers/stages")]

STOP = 256


def zipf_rows(rows, size, exponent=1.6, seed=0):
    rng = np.random.default_rng(seed)
    logits = 10 - exponent * np.log(np.arange(1, size + 1)) + rng.uniform(-0.05, 0.05, (rows, size))
    return rng.permuted(logits, axis=1).astype(np.float32)


def row_for(token, size=261):
    row = np.zeros(size, np.float32)
    row[token] = 50
    return row


def python_blocks(page):
    """The page's Python code, but for that on a model, which the tests of the hosts run."""
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)
    return [block for block in blocks if not re.search(r"(from|import) .*\b(transformers|vllm)\b", block)]
