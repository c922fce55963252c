#!/usr/bin/env bash
# Each header compiles by itself, without a warning, exceptions or RTTI, under both compilers.
source .ci/common.sh

flags=(-std=c++20 -Wall -Wextra -Wconversion -Werror -fno-exceptions -fno-rtti "${include_flags[@]}")
compile_each() { xargs -0 -P "$jobs" -I{} "$@" "${flags[@]}" -fsyntax-only -include {} -x c++ /dev/null; }
room_headers() { find include -mindepth 3 -name '*.hpp' -print0; }

# With the dispatch library's definition, only simd/ parses the kernels, which is much quicker.
room_headers | compile_each g++ -DTOKENDRAW_DISPATCH

# That run has shown that no standard header is missing, so Clang gets them precompiled.
grep -rhE '^#include <[a-z_]+>$' include | sort -u >build/standard.hpp
clang++ "${flags[@]}" -fpch-instantiate-templates -x c++-header build/standard.hpp -o build/standard.pch
room_headers | compile_each clang++ -DTOKENDRAW_DISPATCH -include-pch build/standard.pch

# The top-level headers in both modes; implementation.hpp is for the compiled one alone.
top_headers() { find include -mindepth 2 -maxdepth 2 -name '*.hpp' "$@" -print0; }
for compiler in g++ clang++; do
  top_headers -not -name implementation.hpp | compile_each "$compiler"
  top_headers | compile_each "$compiler" -DTOKENDRAW_COMPILED
done
