#!/usr/bin/env bash
# Counts the AArch64 instructions that each pass executes for a logit, under qemu-user: with NEON,
# and with the same source built on scalars. Fails if NEON takes more than half.
# Usage: tests/project/instruction_sets/count_instructions.sh COMPILER_FLAG...    (the include paths)
set -euo pipefail
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

build() { aarch64-linux-gnu-g++ -std=c++20 -Wno-psabi -static tests/project/instruction_sets/one_pass.cpp "$@"; }
build -O2 "$@" -o "$work/neon"
build -O3 "$@" -o "$work/scalar" -fno-tree-vectorize -DXSIMD_WITH_EMULATED=1 -DTOKENDRAW_EMULATED_BITS=128

one_by_one=-singlestep
if qemu-aarch64 -h | grep -q one-insn-per-tb; then one_by_one=-one-insn-per-tb; fi
executed() { qemu-aarch64 "$one_by_one" -d nochain,exec "$work/$1" "$2" "$3" 2>&1 | grep -c '^Trace'; }

echo "pass format neon scalar ratio"
for format in f32 f16 bf16; do
  idle_neon=$(executed neon none $format)
  idle_scalar=$(executed scalar none $format)
  for pass in maxima count crude fine float64; do
    echo $pass $format $(($(executed neon $pass $format) - idle_neon)) $(($(executed scalar $pass $format) - idle_scalar))
  done
done | awk '{ printf "%s %s %.2f %.2f %.2f\n", $1, $2, $3 / 8192, $4 / 8192, $3 / $4; if ($3 < 1000 || 2 * $3 > $4) bad = 1 }
            END { exit bad || NR != 15 }'
