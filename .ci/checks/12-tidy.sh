#!/usr/bin/env bash
# clang-tidy on all C++. Tests go through their unity sources, to parse the headers once.
source .ci/common.sh
out=$PWD/build/tidy
configure "$out" -DCMAKE_CXX_COMPILER=clang++ -DTOKENDRAW_BUILD_BENCHMARKS=ON \
  -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
tidy=("${clang_tidy[@]}" --checks=-bugprone-suspicious-include)
# The code of the docs is left out: its fragments are not whole programs.
commands() { grep '"command":' "$out/compile_commands.json" | grep -v /build/tidy/tests/project/docs/; }
sources() { sed -E 's|.* -c (.*)",$|\1|' | sort -u; }
tidy_each() { xargs -d '\n' -P "$jobs" -n 1 "${tidy[@]}" -p "$out"; }

# The library is read from headers alone: all of them at once, in the release's tests, which use
# its templates, and in the kernels for each instruction set.
include_all_headers >"$out/all_headers.cpp"
"${tidy[@]}" "$out/all_headers.cpp" -- -std=c++20 "${include_flags[@]}"
commands | sources | grep -E '/test_release.dir/|/cmake/sources/kernel_set.cpp' | tee "$out/read" | tidy_each

# In every other source it is a system library, which clang-tidy does not read again.
tidy+=("--extra-arg=-isystem$PWD/include")
{ commands | grep -v TOKENDRAW_COMPILED; commands | grep -E ' -(f|march)'; } | sources |
  grep -vxFf "$out/read" >"$out/unusual"
tidy_each <"$out/unusual"

# The rest have the same flags, so what most of them include is parsed once.
flags=(-std=c++20 -DTOKENDRAW_COMPILED -isystem "$PWD/include" "${include_flags[@]}")
printf '#include <%s>\n' catch2/catch_test_macros.hpp filesystem iostream thread \
  tokendraw/decode.hpp tokendraw/request.hpp >"$out/common.hpp"
"$TOKENDRAW_CACHE/tidy/bin/clang-22" "${flags[@]}" -fpch-instantiate-templates -x c++-header \
  "$out/common.hpp" -o "$out/common.pch"
tidy+=(--extra-arg={-O0,-include-pch,"$out/common.pch"})
commands | sources | grep -vxF -f "$out/read" -f "$out/unusual" | tidy_each

# The programs that CMake does not build.
find tests/fuzz tests/project/instruction_sets tests/project/package/consumer benchmarks/compile_time \
  -name '*.cpp' -print0 | xargs -0 -P "$jobs" -I{} "${tidy[@]}" {} -- "${flags[@]}"
