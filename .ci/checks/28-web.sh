#!/usr/bin/env bash
# The web lab builds by its one command, and in Chromium gives the native lab's numbers.
source .ci/common.sh
apt_packages chromium-headless-shell
pip_packages "$TOKENDRAW_CACHE/venv/bin/python" tests/project/web/web-requirements.txt
cmake --build build --target lab >/dev/null

# A package in /usr would bring this system's own headers with it, so the build fetches its own.
reused=()
for flag in "${package_flags[@]}"; do
  [[ $flag == *=/usr/* ]] || reused+=("$flag")
done
examples/web/build --no-warn-unused-cli -DCMAKE_COMPILE_WARNING_AS_ERROR=ON "${reused[@]}"
python tests/project/web/test_page.py
