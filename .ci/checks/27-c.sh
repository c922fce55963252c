#!/usr/bin/env bash
# The C interface as its users meet it: installed or as a subdirectory, static or shared.
source .ci/common.sh
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
tests=tests/project/c
example=$PWD/examples/c/engine.c
strict=(-Wall -Wextra -pedantic -Werror)
expected=$(python3 $tests/example_tokens.py)

for compiler in "gcc -x c -std=c99" "clang -x c -std=c99" "g++ -x c++ -std=c++11" "clang++ -x c++ -std=c++17"; do
  $compiler "${strict[@]}" -Wconversion -Iinclude -fsyntax-only - <<<'#include <tokendraw/c.h>'
done

quietly() { "$@" >"$outside/log" 2>&1 || { cat "$outside/log" >&2; return 1; }; }
gives_numpys_tokens() {
  local output
  output=$("$1")
  diff <(head -n 1 <<<"$output") - <<<"$expected"
}

# build_again SOURCE FOLDER OURS OPTION...: another build, in which ours is the subfolder OURS. It
# gets build/'s C++ objects, which take minutes to make, and fails if it would compile one.
build_again() {
  quietly cmake -G "Unix Makefiles" -S "$1" -B "$2" "${package_flags[@]}" \
    -DCMAKE_CXX_COMPILER_LAUNCHER=false "${@:4}"
  (cd build && find CMakeFiles/tokendraw_*.dir bindings/c -name '*.o' -exec cp --parents {} "$2/$3" \;)
  quietly cmake --build "$2"
}

cmake --build build --target tokendraw_c >/dev/null
cmake --install build --prefix "$outside/staged" >/dev/null
mv "$outside/staged" "$outside/static"
build_again . "$outside/shared-build" . -DBUILD_SHARED_LIBS=ON -DCMAKE_INSTALL_LIBDIR=lib \
  -DTOKENDRAW_BUILD_TESTS=OFF -DTOKENDRAW_BUILD_EXAMPLES=OFF
cmake --install "$outside/shared-build" --prefix "$outside/shared" >/dev/null

# Each library defines every function of the header, and shows nothing else.
declared=$(gcc -E -P -Iinclude include/tokendraw/c.h | grep -oE '\btokendraw_[a-z_]+\(' | tr -d '(' | sort)
globals() { nm --extern-only --defined-only --format=just-symbols "$@" | grep -vE '^$|:$' | sort; }
diff <(globals "$outside"/static/lib*/libtokendraw_c.a) - <<<"$declared"
diff <(globals --dynamic "$outside/shared/lib/libtokendraw_c.so") - <<<"$declared"

# Linking with -ffast-math also turns on flush-to-zero, which the tests make sure of.
for kind in static shared; do
  prefix=$outside/$kind
  folder=$(echo "$prefix"/lib*)
  libraries=("-L$folder" -ltokendraw_c "-Wl,-rpath,$folder")
  [[ $kind == shared ]] || libraries+=(-lstdc++ -lm)
  compile=(gcc -std=c99 -ffast-math "${strict[@]}" "-I$prefix/include")
  "${compile[@]}" -O2 "$example" "${libraries[@]}" -o "$prefix/example"
  gives_numpys_tokens "$prefix/example"

  "${compile[@]}" -g -fsanitize=address $tests/*.c "${libraries[@]}" -o "$prefix/tests"
  ASAN_OPTIONS=detect_leaks=1 "$prefix/tests" tests/peers/golden/tokens.txt
  # Without an argument it forgets a handle.
  leak=$(ASAN_OPTIONS=detect_leaks=1:fast_unwind_on_malloc=0 "$prefix/tests" 2>&1 || true)
  [[ $leak == *"detected memory leaks"*tokendraw_config_parse* ]]

  components=
  [[ $kind == static ]] || components="COMPONENTS;c"
  quietly cmake -G Ninja -S $tests/consumer -B "$prefix/consumer" "-DCMAKE_PREFIX_PATH=$prefix" \
    "-DSOURCE=$example" "-DCOMPONENTS=$components"
  quietly cmake --build "$prefix/consumer"
  gives_numpys_tokens "$prefix/consumer/consumer"
done

# A parent's flags reach its own sources, and none of ours.
parent=$outside/parent
build_again $tests/consumer "$parent" tokendraw "-DSUBDIRECTORY=$PWD" "-DSOURCE=$example" \
  -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "-DCMAKE_CXX_FLAGS=-Ofast -std=c++17 -fno-exceptions"
gives_numpys_tokens "$parent/consumer"
grep -q -- '-ffast-math -o [^ ]*engine\.c\.o' "$parent/compile_commands.json"
ours=$(sed -nE 's|^ *"command": "(.*) -o .*\.c[px]{2}\.o -c .*|\1|p' "$parent/compile_commands.json" | sort -u)
[[ $ours == *-DTOKENDRAW_VERSION* ]]
while read -r command; do
  ${command//[\\\"]/} -E -x c++ - >/dev/null <<'END'
#if __FINITE_MATH_ONLY__ || __ASSOCIATIVE_MATH__ || __cplusplus < 202002L || !__cpp_exceptions
#error the flags of a parent reach our sources
#endif
END
done <<<"$ours"

echo "$(wc -l <<<"$declared") C functions; static, shared and as a subdirectory they give NumPy's tokens"
