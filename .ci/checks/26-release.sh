#!/usr/bin/env bash
# Each released header still exists and, included alone, provides what it did.
source .ci/common.sh
out=build/released-headers
rm -rf $out && mkdir -p $out
# With the dispatch library's definition, only simd/ parses the kernels.
flags=(-std=c++20 -DTOKENDRAW_DISPATCH "${include_flags[@]}")

# One source for each header, with one line for each word of the releases' lists.
number=0
while read -r header line; do
  source=$out/${header//\//-}.cpp
  [[ -f $source ]] || printf '#include <tokendraw/%s>\nint main() {}\n' "$header" >"$source"
  read -ra words <<<"$line"
  for word in "${words[@]}"; do
    case $word in
      *'{}') echo "static_assert(sizeof(tokendraw::${word%'{}'}) > 0);" ;;
      *')') echo "void call_$((++number))() { (void)tokendraw::$word; }" ;;
      *) echo "namespace name_$((++number)) { using tokendraw::$word; }" ;;
    esac
  done >>"$source"
done < <(grep -hv '^#' tests/project/release/*/headers.txt)

grep -L '^void call_' $out/*.cpp | compile_alone clang++ "${flags[@]}" -fpch-instantiate-templates
grep -l '^void call_' $out/*.cpp | xargs -P "$jobs" -I{} clang++ "${flags[@]}" {} -o {}.out
echo "$(find $out -name '*.cpp' | wc -l) released headers provide what they did"
