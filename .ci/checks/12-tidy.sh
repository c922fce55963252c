#!/usr/bin/env bash
# clang-tidy on every program. Tests go through their unity sources, to parse the headers once.
source .ci/common.sh
configure build/tidy -DCMAKE_CXX_COMPILER=clang++ -DTOKENDRAW_BUILD_BENCHMARKS=ON \
  -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
tidy=(clang-tidy --quiet --config-file=.clang-tidy --checks=-bugprone-suspicious-include)

# The code of the docs is left out: its fragments are not whole programs.
sources() { sed -nE 's|^ *"file": "(.*)",?$|\1|p' build/tidy/compile_commands.json | sort -u; }
sources | grep -vE '/build/tidy/tests/project/docs/|/cmake/sources/' |
  xargs -d '\n' -P "$jobs" -n 1 "${tidy[@]}" -p build/tidy

# The compiled library is read as from headers alone, where its definitions are inline.
sources | grep /cmake/sources/ |
  xargs -d '\n' -P "$jobs" -n 1 "${tidy[@]}" -p build/tidy --extra-arg=-UTOKENDRAW_COMPILED

# The programs that CMake does not build.
find tests/fuzz tests/project/instruction_sets tests/project/package/consumer benchmarks/compile_time \
  -name '*.cpp' -print0 |
  xargs -0 -P "$jobs" -I{} "${tidy[@]}" {} -- -std=c++20 -DTOKENDRAW_COMPILED "${include_flags[@]}"
