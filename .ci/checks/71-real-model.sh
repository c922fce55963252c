#!/usr/bin/env bash
# A real model in llama.cpp: the chat example's one command, the adapter, and schemas under budgets.
source .ci/common.sh
examples/chat/run --seed 1 --max-tokens 8 "What is the capital of France?"
cmake --build build --target test_adapters >/dev/null
model=$(python examples/chat/get_model.py)
TOKENDRAW_MODEL=$model build/bin/test_adapters '[model]' --reporter compact
python tests/peers/chat/check_chat.py build/bin/chat "$model" --jobs "$jobs"
