#!/usr/bin/env bash
# Each libFuzzer target under ASan and UBSan, from its seeds. CI makes a short, seeded pass;
# TOKENDRAW_FUZZ_SECONDS makes a long one, and arguments name the targets to run.
source .ci/common.sh
mkdir -p build/fuzz
flags=(-std=c++20 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -gline-tables-only
       -DTOKENDRAW_COMPILED)
limits=(-print_funcs=0 -timeout=60 -rss_limit_mb=4096 -max_len=4096)
if [[ -v TOKENDRAW_FUZZ_SECONDS ]]; then
  flags+=(-O1)
  limits+=(-max_total_time="$TOKENDRAW_FUZZ_SECONDS")
else
  limits+=(-seed=1 -runs=2000 -max_total_time=10)
fi

clang++ "${flags[@]}" "${include_flags[@]}" -c -include tokendraw/implementation.hpp -x c++ /dev/null \
  -o build/fuzz/implementation.o &
implementation=$!
echo '#include <tokendraw/request.hpp>' >build/fuzz/common.hpp
clang++ "${flags[@]}" "${include_flags[@]}" -fpch-instantiate-templates -x c++-header build/fuzz/common.hpp \
  -o build/fuzz/common.pch
flags+=(-include-pch build/fuzz/common.pch)
wait $implementation

fuzz() {
  local program=build/fuzz/$1 seeds=()
  [[ -d tests/fuzz/seeds/$1 ]] && seeds=("tests/fuzz/seeds/$1")
  [[ -f tests/fuzz/dictionaries/$1 ]] && limits+=("-dict=tests/fuzz/dictionaries/$1")
  clang++ "${flags[@]}" "${include_flags[@]}" "tests/fuzz/$1.cpp" build/fuzz/implementation.o -o "$program"
  mkdir -p "$program.corpus"
  "$program" "${limits[@]}" -artifact_prefix="$program-" "$program.corpus" "${seeds[@]}" >"$program.log" 2>&1 ||
    { tail -n 60 "$program.log"; return 1; }
  echo "$1: $(tail -n 1 "$program.log")"
}

(($#)) || set -- $(basename -s .cpp tests/fuzz/*.cpp)
script="set -e; $(declare -p include_flags flags limits; declare -f fuzz); fuzz \"\$@\""
printf '%s\n' "$@" | xargs -P "$jobs" -n 1 bash -c "$script" fuzz
