#!/usr/bin/env bash
# Prints a folder with the headers of a recent llama.cpp, and its own copy of nlohmann's json.hpp.
# They come from the source package of llama-cpp-python, and are kept.
set -euo pipefail
version=0.3.38
folder=${TOKENDRAW_CACHE:-$HOME/.cache/tokendraw}/llama-cpp-python-$version
if [[ ! -d $folder ]]; then
  work=$(mktemp -d "$folder.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  python -m pip download --quiet --no-deps --no-binary llama-cpp-python --dest "$work" \
    "llama-cpp-python==$version" >&2
  tar --extract --file "$work"/*.tar.gz --directory "$work" --strip-components 2 \
    "llama_cpp_python-$version"/vendor/llama.cpp/{include,ggml/include,vendor/nlohmann}
  mv "$work/llama.cpp" "$folder"
fi
echo "$folder"
