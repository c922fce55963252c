#!/usr/bin/env bash
# OpenAI's own client drives `vllm serve` with the plug-in, on a real model.
# By hand, add `--engine speculation` or `--engine tensor-parallel`.
source .ci/common.sh
source tests/peers/hosts/environment.sh
# On top of venv/, whose PyTorch is a CPU build.
python=$TOKENDRAW_CACHE/vllm/bin/python
[[ -x $python ]] || "$TOKENDRAW_CACHE/venv/bin/python" -m venv --system-site-packages --without-pip "${python%/bin/*}"
pip_packages "$python" tests/peers/hosts/vllm-requirements.txt
# Without cached bytecode, each of the server's processes would compile all of vLLM again.
unset PYTHONDONTWRITEBYTECODE
"$python" -m pytest --quiet -p no:cacheprovider tests/peers/hosts/test_vllm_{parts,server}.py "$@"
