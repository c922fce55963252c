#!/usr/bin/env bash
# All C and C++ is formatted.
set -euo pipefail
find . -path './build*' -prune -o \( -name '*.hpp' -o -name '*.cpp' -o -name '*.h' -o -name '*.c' \) -print0 |
  xargs -0 clang-format --dry-run --Werror
