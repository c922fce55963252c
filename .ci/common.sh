# Sourced by the checks. They run from the project root, after build/ has been configured.
set -euo pipefail
source .ci/install.sh
jobs=${TOKENDRAW_JOBS:-$(nproc)}
clang_tidy=("$TOKENDRAW_CACHE/tidy/bin/clang-tidy" --quiet --config-file=.clang-tidy)

# The folders in which build/ found the dependencies, so that other builds need not fetch them.
package_flags=()
include_flags=(-Iinclude -Iexamples -Itests -isystem "$TOKENDRAW_CACHE/llama/include")
while IFS== read -r name folder; do
  [[ -d $folder ]] || continue
  package_flags+=("-D$name=$folder")
  prefix=$(cd "$folder/../../.." && pwd)
  [[ $prefix == /usr* ]] || include_flags+=(-isystem "$prefix/include")
done < <(grep -E '^(xsimd|nlohmann_json|Catch2|CLI11)_DIR:' build/CMakeCache.txt)

# configure FOLDER OPTION...: another build of the project, with the same dependencies.
configure() {
  cmake -G Ninja -S . -B "$1" --log-level=WARNING --no-warn-unused-cli "${package_flags[@]}" "${@:2}" >/dev/null
}

# Prints a source that includes every header of the header-only mode.
include_all_headers() {
  find include -name '*.hpp' -not -name implementation.hpp | sort | sed -E 's|include/(.*)|#include <\1>|'
}

# compile_alone COMPILER FLAG...: compiles each file that standard input names, without output.
compile_alone() { python3 -B tests/project/layout/compile_alone.py --jobs "$jobs" -- "$@"; }

# sanitized_tests NAME FLAGS FILTER PROGRAM...: builds Catch2 programs with Clang and runs them.
sanitized_tests() {
  local folder=build/$1 flags=$2 filter=$3
  shift 3
  configure "$folder" -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_CXX_FLAGS="-O0 -gline-tables-only -fno-sanitize-recover=all -DTOKENDRAW_SANITIZED -D_GLIBCXX_ASSERTIONS $flags"
  cmake --build "$folder" --parallel "$jobs" --target "$@"
  printf '%s\n' "$@" | xargs -P "$jobs" -I{} \
    env "$folder/bin/{}" "$filter" --allow-running-no-tests --reporter compact
}

# The unity source of each Catch2 program in build/, and the program's name.
unity_sources() { find build/tests -path '*/CMakeFiles/test_*.dir/Unity/*.cxx' | sort; }
program_of() { sed -E 's|.*/(test_[^/]*)\.dir/.*|\1|'; }
