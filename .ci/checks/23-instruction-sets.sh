#!/usr/bin/env bash
# The exponentials' bounds, the choice of kernels, mixed -march flags, and NEON's instruction count.
source .ci/common.sh
out=build/instruction-sets
mkdir -p $out
compile() { g++ -std=c++20 "${include_flags[@]}" "$@"; }
expect() {
  local found
  found=$("${@:2}" 2>/dev/null)
  [[ $found == "$1" ]] || { echo "${*:2} gave '$found', not '$1'"; exit 1; }
  echo "${*:2}: $found"
}

tests/project/instruction_sets/count_instructions.sh "${include_flags[@]}" &
counting=$!

if [[ $(uname -m) == x86_64 ]]; then
  marches=(x86-64)
  if grep -qw avx2 /proc/cpuinfo; then marches+=(x86-64-v3); fi
  if grep -qw avx512vl /proc/cpuinfo; then marches+=(x86-64-v4); fi
  for march in "${marches[@]}"; do
    compile -O2 -march="$march" tests/project/instruction_sets/check_exp.cpp -o $out/check_exp
    $out/check_exp
  done

  # A weak function outside the dispatch namespaces could replace a user's copy with newer code.
  nm -C build/libtokendraw_dispatch.a >$out/symbols
  grep -q ' W .*dispatch_v4::' $out/symbols
  if grep ' W ' $out/symbols | grep -v 'tokendraw::detail::dispatch_v[134]::'; then exit 1; fi

  compile -DTOKENDRAW_DISPATCH tests/project/instruction_sets/chosen.cpp build/libtokendraw_dispatch.a -o $out/chosen
  expect sse2 qemu-x86_64 -cpu Nehalem $out/chosen
  expect sse2 qemu-x86_64 -cpu Haswell,-f16c $out/chosen
  expect avx2 qemu-x86_64 -cpu Haswell $out/chosen

  # At -O0 nothing is inlined, so the linker has the most copies to confuse.
  compile -O0 -c -DWITH_MAIN tests/project/instruction_sets/mixed.cpp -o $out/narrow.o
  compile -O0 -c -march=x86-64-v3 tests/project/instruction_sets/mixed.cpp -o $out/wide.o
  compile $out/narrow.o $out/wide.o -o $out/narrow_first
  compile $out/wide.o $out/narrow.o -o $out/wide_first
  expect "sse2 avx2" qemu-x86_64 -cpu Haswell $out/narrow_first
  expect "sse2 avx2" qemu-x86_64 -cpu Haswell $out/wide_first
fi
wait $counting
