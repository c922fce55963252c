#!/usr/bin/env bash
# Every header builds for other platforms. Where their programs can run here, they give NumPy's
# tokens and the native build's walks through grammars. Arguments name the platforms to check.
source .ci/common.sh
out=build/platforms
mkdir -p $out
cmake --build build --target platform_walks >/dev/null
build/bin/platform_walks >$out/native.txt

# The walks are built after all headers. The folder of links keeps this system's own headers away.
include_all_headers >$out/all_headers.hpp
mkdir -p $out/dependencies
for folder in "${include_flags[@]#-I}" /usr/include; do
  for library in xsimd nlohmann; do
    [[ -d $folder/$library && ! -e $out/dependencies/$library ]] &&
      ln -sfn "$(realpath "$folder/$library")" $out/dependencies/$library
  done
done
flags=(-std=c++20 -Wall -Wextra -Werror -Iinclude -Itests -isystem $out/dependencies
       -isystem "$TOKENDRAW_CACHE/llama/include")

export WINEDEBUG=-all WINEPREFIX=$TOKENDRAW_CACHE/wine EM_BINARYEN_ROOT=$TOKENDRAW_CACHE/binaryen
export ZIG_GLOBAL_CACHE_DIR=$TOKENDRAW_CACHE/zig

check() {
  local platform=$1 compiler runner suffix=
  case $platform in
    x86-32)
      compiler=(i686-linux-gnu-g++ -msse2 -mfpmath=sse -static)
      runner=(qemu-i386) ;;
    windows)
      compiler=(x86_64-w64-mingw32-g++-posix -static -Wa,-mbig-obj -include windows.h)
      runner=(wine)
      suffix=.exe ;;
    windows-libc++)
      # libstdc++ removes the macros min and max of <windows.h>; libc++ leaves them, as MSVC does.
      compiler=(python -m ziglang c++ -target x86_64-windows-gnu -g0 -fno-sanitize=all -c
                -include windows.h)
      runner=() ;;
    webassembly)
      PATH=$PATH:$TOKENDRAW_CACHE/emscripten/bin
      # With assertions, Emscripten would build its system libraries a second time.
      compiler=(em++ -msimd128 -fwasm-exceptions
                -sEXIT_RUNTIME -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=1MB -sASSERTIONS=0)
      # These must follow -Werror. .ci/install.sh says why Binaryen has another version.
      flags+=(-Wno-unused-command-line-argument -Wno-version-check)
      runner=("$TOKENDRAW_CACHE/emscripten/bin/node")
      suffix=.js ;;
    libc++-14)
      compiler=(clang++-14 -stdlib=libc++)
      runner=(env) ;;
    macos)
      compiler=(python -m ziglang c++ -target aarch64-macos.13.3 -g0 -fno-sanitize=all -c)
      runner=() ;;
  esac
  local tokens=$out/$platform-tokens$suffix walks=$out/$platform-walks$suffix
  "${compiler[@]}" "${flags[@]}" -O2 tests/peers/golden/check_tokens.cpp -o "$tokens"
  # Unoptimised, the walks take minutes to link under MinGW and to run under QEMU.
  local level=-O0
  [[ $platform == windows || $platform == x86-32 ]] && level=-O1
  "${compiler[@]}" "${flags[@]}" $level -include $out/all_headers.hpp tests/project/platforms/walks.cpp -o "$walks"
  ((${#runner[@]})) || { echo "$platform: compiled"; return; }
  "${runner[@]}" "$tokens" <tests/peers/golden/tokens.txt | sed "s/^/$platform: /"
  "${runner[@]}" "$walks" | tr -d '\r' | cmp - $out/native.txt
  echo "$platform: the walks are the same"
}

(($#)) || set -- windows x86-32 webassembly macos windows-libc++ libc++-14
script="set -eo pipefail; $(declare -p out flags; declare -f check); check \"\$@\""
printf '%s\n' "$@" | xargs -P "$jobs" -n 1 bash -c "$script" check
