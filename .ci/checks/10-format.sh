#!/usr/bin/env bash
# All C++ is formatted.
set -euo pipefail
find . -path './build*' -prune -o \( -name '*.hpp' -o -name '*.cpp' \) -print0 |
  xargs -0 clang-format --dry-run --Werror
