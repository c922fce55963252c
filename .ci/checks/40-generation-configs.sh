#!/usr/bin/env bash
# The transformers dialect against the processor list that Transformers builds from the same file.
set -euo pipefail
OMP_NUM_THREADS=1 python tests/peers/config/transformers_configs.py build/bin/lab
