#!/usr/bin/env bash
# An engine's own single-header json.hpp, here llama.cpp's, may come before our headers or after,
# with the multi-header package on the path too.
source .ci/common.sh
if grep -rnE 'nlohmann(/|::)detail' include; then
  echo "these lines use nlohmann's internals" >&2
  exit 1
fi
own=$(tests/peers/newest_llama/get_newest_llama.sh)/vendor/nlohmann/json.hpp
for order in FIRST LAST; do
  clang++ -std=c++20 -Wall -Wextra -Werror "${include_flags[@]}" "-DOWN_JSON=\"$own\"" \
    "-DOWN_JSON_$order" tests/project/package/own_json.cpp -o build/own_json
  build/own_json
done
