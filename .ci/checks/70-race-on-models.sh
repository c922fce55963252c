#!/usr/bin/env bash
# On real models, the race changes few tokens under bfloat16, and lets `matching` keep most drafts.
source .ci/common.sh
cmake --build build --target replay >/dev/null
python tests/peers/race/real_models.py build/bin/replay
