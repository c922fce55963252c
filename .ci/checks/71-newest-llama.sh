#!/usr/bin/env bash
# The adapter, the chat example and the tests compile against the newest llama.cpp, and
# suppressed_tokens asks it.
source .ci/common.sh
llama=$(tests/peers/newest_llama/get_newest_llama.sh)
flags=(-std=c++20 -Wall -Wextra -Werror -DTOKENDRAW_DISPATCH -DTOKENDRAW_COMPILED '-DTOKENDRAW_SOURCE_DIR="."'
       -Ibenchmarks -isystem "$llama/include" -isystem "$llama/ggml/include" "${include_flags[@]}")
g++ "${flags[@]}" tests/peers/newest_llama/newest_llama.cpp build/libtokendraw_{compiled,dispatch}.a -o build/newest_llama
build/newest_llama
# These run a model, by calls that build 9222 needs and the newest deprecates.
printf '%s\n' examples/chat/main.cpp tests/unit/adapters/*_test.cpp tests/unit/config/llama_test.cpp \
  tests/unit/stages/llama_cpp_test.cpp tests/peers/grammar/driver.cpp benchmarks/decode/real_model.cpp |
  xargs -P "$jobs" -n 1 clang++ "${flags[@]}" -Wno-deprecated-declarations -fsyntax-only
