#!/usr/bin/env bash
# Each header compiles by itself, without a warning, exceptions or RTTI, under both compilers.
source .ci/common.sh

compile_each() {
  xargs -0 -P "$jobs" -I{} "$@" -std=c++20 -fsyntax-only -Wall -Wextra -Wconversion -Werror \
    -fno-exceptions -fno-rtti "${include_flags[@]}" -include {} -x c++ /dev/null
}

for compiler in g++ clang++; do
  # With the dispatch library's definition, only simd/ parses the kernels, which is much quicker.
  find include -mindepth 3 -name '*.hpp' -print0 | compile_each "$compiler" -DTOKENDRAW_DISPATCH
  printf '%s\0' include/tokendraw/*.hpp | compile_each "$compiler"
done
