import importlib
import os
import pathlib

import pytest
import tokendraw as td
from support import ROOT


def skip_outside_ci(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def optional(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        skip_outside_ci(f"{name} is not installed")


@pytest.fixture(scope="session")
def torch():
    return optional("torch")


@pytest.fixture(scope="session")
def pydantic():
    return optional("pydantic")


@pytest.fixture(scope="session")
def jsonschema():
    return optional("jsonschema")


@pytest.fixture(scope="session")
def tokenizer():
    transformers = optional("transformers")
    try:
        return transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    except OSError:
        return transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")


@pytest.fixture(scope="session")
def o200k_path():
    path = pathlib.Path(
        os.environ.get("TOKENDRAW_SHARED", ROOT.parent / "shared"), "data/o200k_base.tiktoken"
    )
    if not path.exists():
        skip_outside_ci(f"{path} is missing")
    return path


@pytest.fixture(scope="session")
def vocabulary():
    """Each byte is its own token. 256 is the stop id."""
    names = ["</s>", "<think>", "</think>", "<tool_call>", "</tool_call>"]
    tokens = [bytes([byte]) for byte in range(256)] + [b""] * len(names)
    return td.Vocabulary(tokens, 256, {name: 256 + at for at, name in enumerate(names)})
