#!/usr/bin/env bash
# A real model in llama.cpp: the chat example's one command, the adapter, and schemas under budgets.
source .ci/common.sh
examples/chat/run --threads 1 --seed 1 --max-tokens 8 "What is the capital of France?"
model=$(python examples/chat/get_model.py)
for program in test_adapters test_examples test_release; do
  cmake --build build --target $program >/dev/null
  TOKENDRAW_MODEL=$model build/bin/$program '[model]' --reporter compact
done
sh tests/project/release/4d4a1d7/flags.sh chat build/bin/chat
sh tests/project/release/4d4a1d7/flags.sh chat_on_model build/bin/chat "$model"
python tests/peers/chat/check_chat.py build/bin/chat "$model" --jobs "$jobs"
