#!/usr/bin/env bash
# clang-tidy on every program. Tests go through their unity sources, to parse the headers once.
source .ci/common.sh
configure build/tidy -DCMAKE_CXX_COMPILER=clang++ -DTOKENDRAW_BUILD_BENCHMARKS=ON
tidy=(clang-tidy --quiet --config-file=.clang-tidy --checks=-bugprone-suspicious-include)

# The code of the docs is left out: its fragments are not whole programs.
sed -nE 's|^ *"file": "(.*)",?$|\1|p' build/tidy/compile_commands.json | sort -u |
  grep -v /build/tidy/tests/project/docs/ | xargs -d '\n' -P "$jobs" -n 1 "${tidy[@]}" -p build/tidy

find tests/fuzz tests/project/instruction_sets -maxdepth 1 -name '*.cpp' -print0 |
  xargs -0 -P "$jobs" -I{} "${tidy[@]}" {} -- -std=c++20 -DTOKENDRAW_DISPATCH "${include_flags[@]}"
