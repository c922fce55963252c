#!/usr/bin/env bash
# A project outside the checkout samples through find_package, add_subdirectory and FetchContent.
source .ci/common.sh
outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cp -r tests/project/package/consumer "$outside"

# consume NAME LIBRARY OPTION...: prints the name of the kernels that the program ran on.
consume() {
  local folder=$outside/$1-$2
  { cmake -G Ninja -S "$outside/consumer" -B "$folder" --no-warn-unused-cli "-DLIBRARY=$2" "${@:3}" &&
    cmake --build "$folder" --parallel "$jobs"; } >"$folder.log" 2>&1 || {
    cat "$folder.log" >&2
    return 1
  }
  "$folder/consumer"
}

# The package is moved after it is installed, and must bring or find its dependencies by itself.
cmake --install build --prefix "$outside/staged" >/dev/null
mv "$outside/staged" "$outside/prefix"
installed=$(consume installed dispatch "-DCMAKE_PREFIX_PATH=$outside/prefix")
installed_compiled=$(consume installed compiled "-DCMAKE_PREFIX_PATH=$outside/prefix")

# The headers can be installed without building anything.
configure "$outside/unbuilt" -DTOKENDRAW_BUILD_TESTS=OFF -DTOKENDRAW_BUILD_EXAMPLES=OFF
cmake --install "$outside/unbuilt" --prefix "$outside/headers" >/dev/null
baseline=$(consume installed tokendraw "-DCMAKE_PREFIX_PATH=$outside/headers")

subdirectory=$(consume subdirectory dispatch "-DSUBDIRECTORY=$PWD" "${package_flags[@]}")

git init --quiet --initial-branch main "$outside/origin"
cp -r CMakeLists.txt LICENSE cmake include "$outside/origin"
git -C "$outside/origin" add --all
git -C "$outside/origin" -c user.name=test -c user.email=test@example.invalid commit -qm Snapshot
fetched=$(consume fetched tokendraw "-DGIT_URL=file://$outside/origin" "${package_flags[@]}")
fetched_compiled=$(consume fetched compiled "-DGIT_URL=file://$outside/origin" "${package_flags[@]}" \
  -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_UNITY_BUILD=ON)

# Compiled mode without CMake. The user's source may have included our headers already.
printf '#include <tokendraw/%s.hpp>\n' request implementation >"$outside/implementation.cpp"
clang++ -std=c++20 -Wall -Wextra -Werror -DTOKENDRAW_COMPILED "${include_flags[@]}" \
  "$outside"/implementation.cpp "$outside"/consumer/*.cpp -o "$outside/by-hand"
by_hand=$("$outside/by-hand")

# Dependencies that come from git stay out of a parent's prefix, unless it installs us. Folders with
# a target and an install rule stand in for the downloads.
stand_in() {
  mkdir "$outside/$1"
  echo "add_library($1 INTERFACE)
add_library($1::$1 ALIAS $1)
install(TARGETS $1 EXPORT $1)
install(EXPORT $1 DESTINATION share/$1)" >"$outside/$1/CMakeLists.txt"
  from_git+=("-DCMAKE_DISABLE_FIND_PACKAGE_$1=ON" "-DFETCHCONTENT_SOURCE_DIR_${1^^}=$outside/$1")
}
from_git=()
stand_in xsimd
stand_in nlohmann_json
for installs in OFF ON; do
  cmake -G Ninja -S "$outside/consumer" -B "$outside/parent" -DLIBRARY=tokendraw "-DSUBDIRECTORY=$PWD" \
    "-DTOKENDRAW_INSTALL=$installs" "${from_git[@]}" >/dev/null
  cmake --install "$outside/parent" --prefix "$outside/parent-$installs" >/dev/null
done
[[ ! -e $outside/parent-OFF && -d $outside/parent-ON/share/xsimd && -d $outside/parent-ON/share/nlohmann_json ]]

echo "kernels: $baseline header-only, $installed with dispatch"
[[ $fetched == "$baseline" && $by_hand == "$baseline" && $subdirectory == "$installed" ]]
[[ $installed_compiled == "$installed" && $fetched_compiled == "$installed" ]]
if grep -qw avx2 /proc/cpuinfo; then [[ $installed != "$baseline" ]]; fi
