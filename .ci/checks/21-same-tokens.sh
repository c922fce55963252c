#!/usr/bin/env bash
# One file of NumPy's tokens passes under each compiler, optimisation level and instruction set.
source .ci/common.sh
tokens=tests/golden/tokens.txt
mkdir -p build/golden
PYTHONDONTWRITEBYTECODE=1 python tests/golden/make_tokens.py | cmp - "$tokens"

# check KERNELS COMPILER LEVEL TARGET: the kernels that ran must be the ones that were meant.
check() {
  local kernels=$1 compiler=$2 level=$3 target=$4 program=build/golden/$1-$2$3 runner=() result
  [[ $kernels == neon* ]] && runner=(qemu-aarch64 -L /usr/aarch64-linux-gnu)
  "$compiler" -std=c++20 -Wno-psabi "$level" "$target" "${include_flags[@]}" -idirafter /usr/include \
    tests/golden/check_tokens.cpp -o "$program"
  result=$("${runner[@]}" "$program" <"$tokens") || { echo "$compiler $level: $result"; return 1; }
  echo "$compiler $level: $result"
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

script="set -e; $(declare -p include_flags tokens; declare -f check); check \"\$@\""
printf '%s\n' "${builds[@]}" | xargs -P "$jobs" -L 1 bash -c "$script" check
