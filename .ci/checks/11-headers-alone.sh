#!/usr/bin/env bash
# Each header compiles by itself, without a warning, exceptions or RTTI, under both compilers.
source .ci/common.sh
for compiler in g++ clang++; do
  find include -name '*.hpp' -print0 |
    xargs -0 -P "$jobs" -I{} "$compiler" -std=c++20 -fsyntax-only -Wall -Wextra -Wconversion \
      -Werror -fno-exceptions -fno-rtti "${include_flags[@]}" -include {} -x c++ /dev/null
done
