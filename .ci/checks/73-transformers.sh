#!/usr/bin/env bash
# Transformers' generate samples through the installed package, on a real model.
source .ci/common.sh
source tests/peers/hosts/environment.sh
"$TOKENDRAW_CACHE/venv/bin/python" -m pytest --quiet -p no:cacheprovider tests/peers/hosts/test_transformers.py "$@"
