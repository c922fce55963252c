#!/usr/bin/env bash
# One file of NumPy's tokens passes under each compiler, optimisation level and instruction set, in
# each floating-point mode, and with each flag that lets a compiler regroup arithmetic.
source .ci/common.sh
tokens=tests/peers/golden/tokens.txt
mkdir -p build/golden
python tests/peers/golden/make_tokens.py | cmp - "$tokens"

# check KERNELS COMPILER LEVEL FLAG...: the kernels that ran must be the ones that were meant.
check() {
  local kernels=$1 compiler=$2 level=$3 flags=("${@:4}") runner=() options=() result
  local program=build/golden/$1-$2$3$4
  [[ $kernels == neon* ]] && runner=(qemu-aarch64 -L /usr/aarch64-linux-gnu)
  # Eight modes are slow without optimisation or under emulation, where one build runs them.
  [[ $level == -O0 || ($kernels == neon* && $compiler == clang++) ]] && options=(--default-mode)
  "$compiler" -std=c++20 -Wno-psabi "$level" "${flags[@]}" "${include_flags[@]}" -idirafter /usr/include \
    tests/peers/golden/check_tokens.cpp -o "$program"
  result=$("${runner[@]}" "$program" "${options[@]}" <"$tokens") || { echo "$compiler $level ${flags[*]}: $result"; return 1; }
  echo "$compiler $level ${flags[*]}: $result"
  [[ $result == *" on $kernels"* ]]
}

builds=()
for level in -O0 -O3; do
  builds+=("neon aarch64-linux-gnu-g++ $level -march=armv8-a" "neon clang++ $level --target=aarch64-linux-gnu")
  for compiler in g++ clang++; do
    builds+=("sse2 $compiler $level -march=x86-64")
    for set in avx2:avx2:v3 avx512:avx512bw:v4; do
      IFS=: read -r kernels feature version <<<"$set"
      if grep -qw "$feature" /proc/cpuinfo; then
        builds+=("$kernels $compiler $level -march=x86-64-$version")
      else
        echo "$compiler $level: skipped $kernels, which this CPU lacks"
      fi
    done
  done
done

# Each regrouping flag alone, then all of them under each compiler.
# -fassociative-math does nothing without the two flags after it.
widest=(sse2 x86-64)
if grep -qw avx2 /proc/cpuinfo; then widest=(avx2 x86-64-v3); fi
builds+=("sse2 clang++ -O2 -fassociative-math -fno-signed-zeros -fno-trapping-math"
  "sse2 g++ -O2 -freciprocal-math"
  "sse2 g++ -O2 -funsafe-math-optimizations"
  "${widest[0]} g++ -O3 -ffast-math -fno-finite-math-only -march=${widest[1]}"
  "${widest[0]} clang++ -O3 -ffp-model=fast -fno-finite-math-only -march=${widest[1]}"
  "neon clang++ -O3 -ffp-model=fast -fno-finite-math-only --target=aarch64-linux-gnu")

# Where no token could be right, the build stops and says why.
for compiler in g++ clang++; do
  refusal=$("$compiler" -std=c++20 -ffast-math -Iinclude -E -x c++ include/tokendraw/simd/kernels.hpp 2>&1 >/dev/null || true)
  [[ $refusal == *"without -ffast-math"* ]] || { echo "$compiler took -ffast-math"; exit 1; }
done

script="set -e; $(declare -p include_flags tokens; declare -f check); check \"\$@\""
printf '%s\n' "${builds[@]}" | xargs -P "$jobs" -L 1 bash -c "$script" check
