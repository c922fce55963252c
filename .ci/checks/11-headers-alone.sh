#!/usr/bin/env bash
# Each header compiles by itself, without a warning, exceptions or RTTI, under both compilers.
source .ci/common.sh
flags=(-std=c++20 -Wall -Wextra -Wconversion -Werror -fno-exceptions -fno-rtti "${include_flags[@]}")
headers() { find include "$@" -name '*.hpp'; }

# One compiler takes each mode. With the dispatch library's definition, only simd/ parses the kernels.
headers | compile_alone g++ "${flags[@]}" -DTOKENDRAW_COMPILED
headers -mindepth 3 | compile_alone clang++ "${flags[@]}" -DTOKENDRAW_DISPATCH -fpch-instantiate-templates

# The top-level headers in both modes under both; implementation.hpp is for the compiled one alone.
headers -maxdepth 2 | compile_alone clang++ "${flags[@]}" -DTOKENDRAW_COMPILED -fpch-instantiate-templates
for compiler in g++ clang++; do
  headers -maxdepth 2 -not -name implementation.hpp | compile_alone "$compiler" "${flags[@]}"
done
