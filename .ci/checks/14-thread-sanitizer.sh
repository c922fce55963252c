#!/usr/bin/env bash
# The test cases that use threads, under ThreadSanitizer. Only programs that have one are built.
source .ci/common.sh
mapfile -t programs < <(
  unity_sources | while read -r unity; do
    if sed -nE 's/^#include "(.*)"/\1/p' "$unity" | xargs -d '\n' grep -qF '[threads]'; then
      program_of <<<"$unity"
    fi
  done
)
# Some programs replace operator new for their other tests. The runtime comes first, so its own holds.
export LDFLAGS=-Wl,--allow-multiple-definition
sanitized_tests tsan -fsanitize=thread '[threads]' "${programs[@]}"
