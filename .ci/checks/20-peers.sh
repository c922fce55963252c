#!/usr/bin/env bash
# NumPy's very tokens on every kernel set, and the distributions of Transformers' processors.
set -euo pipefail
cmake --build build --target replay >/dev/null
export OMP_NUM_THREADS=1
python tests/peers/stages/transformers_stages.py build/bin/replay &
status=0
for rule in cumulative race; do
  python tests/peers/stages/numpy_draws.py build/bin/replay --rule $rule || status=1
done
wait $! && exit $status
