#!/usr/bin/env bash
# A seed's tokens are a promise, so random grammars must keep the masks that the release gave.
# Arguments go to check.py.
source .ci/common.sh
release=4d4a1d7
if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
  echo "skipped: this checkout's history does not reach $release"
  exit
fi
out=build/released-masks
mkdir -p $out
git archive $release include | tar -x -C $out
g++ -std=c++20 -O1 -I$out/include "${include_flags[@]}" tests/peers/release/walks.cpp -o $out/release_walks
cmake --build build --target release_walks
python -B tests/peers/release/check.py $out/release_walks build/bin/release_walks "$@"
