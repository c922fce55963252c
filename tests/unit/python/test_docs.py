import subprocess
import sys

import pytest
import tokendraw as td
from support import python_blocks


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_code_of_a_page_runs(page, pydantic):
    blocks, names = python_blocks(page), {}
    assert blocks
    for block in blocks:
        exec(block, names)


def test_every_public_name_has_a_docstring():
    for name in td.__all__:
        public = getattr(td, name)
        if name in ("Dialect", "kernels"):
            continue
        assert public.__doc__ and not public.__doc__.startswith(f"{name}("), name
        if isinstance(public, type) and not issubclass(public, dict | Exception):
            members = [member for key, member in vars(public).items() if not key.startswith("_")]
            for member in members:
                if callable(member) or isinstance(member, property | classmethod):
                    assert member.__doc__, f"{name}: {member}"


def test_no_optional_package_is_imported():
    program = (
        "import sys, tokendraw as td; td.Sampler().sample([0.0]); td.Grammar.json_schema({});"
        "assert not {'torch', 'transformers', 'vllm', 'pydantic'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
