#!/usr/bin/env bash
# Beam search gives the sequences and scores of Transformers' generate, on a real model's rows.
source .ci/common.sh
cmake --build build --target beam_driver >/dev/null
python tests/peers/beams/check_beams.py build/bin/beam_driver
