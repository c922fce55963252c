#!/usr/bin/env bash
# The Catch2 programs under AddressSanitizer and UndefinedBehaviorSanitizer.
source .ci/common.sh
mapfile -t programs < <(unity_sources | program_of)
sanitized_tests asan -fsanitize=address,undefined '~[heavy]~[.]' "${programs[@]}"
