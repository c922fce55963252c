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
# Some programs replace operator new, as that part of the runtime would; it still sees malloc.
export LDFLAGS=-fno-sanitize-link-c++-runtime
sanitized_tests tsan -fsanitize=thread '[threads]' "${programs[@]}"
