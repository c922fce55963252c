#!/usr/bin/env bash
# The Python package installs from a wheel, a git URL and its source distribution, each in a fresh
# environment outside the checkout. Then its tests, its types and its C++ are checked.
# Later checks find the wheel in build/wheel/.
source .ci/common.sh
root=$PWD
python=$TOKENDRAW_CACHE/venv/bin/python
tools=$TOKENDRAW_CACHE/python-tools
conda_prefix python3.11 python=3.11
[[ -x $tools/bin/python ]] || "$python" -m venv --without-pip --system-site-packages "$tools"
PIP_IGNORE_INSTALLED=1 pip_packages "$tools/bin/python" .ci/python-requirements.txt
tool_packages=$(echo "$tools"/lib/python*/site-packages)

work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH
export TMPDIR=$work OMP_NUM_THREADS=1 PIP_ROOT_USER_ACTION=ignore PIP_DISABLE_PIP_VERSION_CHECK=1
# The three builds have the same relative paths, so ccache compiles the library once. -O0 halves
# that time; the kernels are optimised all the same.
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$work CMAKE_BUILD_PARALLEL_LEVEL=$jobs
export SKBUILD_BUILD_DIR=build
settings=(--config-settings=cmake.define.CMAKE_CXX_FLAGS_RELEASE="-O0 -Werror")

# install NAME PYTHON ARGUMENT...: into a new environment, with only NumPy beside it.
install() {
  "$2" -m venv --without-pip "$work/$1"
  "$python" -m pip --python "$work/$1/bin/python" install --quiet --no-compile --no-cache-dir "${@:3}"
  echo -n "from $1: "
  env -C "$work" -u PYTHONPATH "$1/bin/python" "$root/tests/unit/python/check_install.py"
}

# The working tree as a repository, so that what is not yet committed is checked too.
git=(git --git-dir="$work/tokendraw.git" -c user.name=check -c user.email= -c commit.gpgsign=false)
git init --quiet --bare "$work/tokendraw.git"
"${git[@]}" --work-tree=. add --all
"${git[@]}" --work-tree=. commit --quiet --message=tree
git clone --quiet "$work/tokendraw.git" "$work/source"

"$tools/bin/python" -m build --quiet --no-isolation --sdist --outdir "$work/dist" "$work/source"
rm -rf build/wheel
"$tools/bin/python" -m pip wheel --quiet --no-deps --no-build-isolation "${settings[@]}" \
  --wheel-dir build/wheel "$work/source"
ls -sh "$work"/dist/*.tar.gz build/wheel/*.whl

install wheel "$python" build/wheel/*.whl
PYTHONPATH=$tool_packages install git "$python" --no-build-isolation "${settings[@]}" \
  "git+file://$work/tokendraw.git"
install sdist "$TOKENDRAW_CACHE/python3.11/bin/python" "${settings[@]}" "$work"/dist/*.tar.gz

"$python" -m pip install --quiet --no-deps --no-compile --target "$work/package" build/wheel/*.whl
export PYTHONPATH=$work/package
"$tools/bin/python" -m pytest --quiet -p no:cacheprovider --basetemp="$work/pytest"
export MYPY_CACHE_DIR=$work/mypy
env -u PYTHONPATH "$tools/bin/python" -m mypy
# stubtest compares the names both ways. It cannot read nanobind's signatures, and says so of each.
stubs=$(env -C "$work" "$tools/bin/python" -m mypy.stubtest --concise --ignore-disjoint-bases \
  --mypy-config-file "$root/pyproject.toml" tokendraw._core 2>&1) || true
if grep -vE 'is not a function$|metaclass differs$|does not have \*+(kw)?args parameter|^(Success|$)' <<<"$stubs"; then
  exit 1
fi

printf '#include "%s"\n' "$root"/bindings/python/core/*.cpp >"$work/core.cpp"
"${clang_tidy[@]}" --checks=-bugprone-suspicious-include \
  --header-filter=/bindings/python/ "$work/core.cpp" -- -std=c++20 -DTOKENDRAW_COMPILED \
  -DTOKENDRAW_DISPATCH -DTOKENDRAW_VERSION='""' "${include_flags[@]}" \
  -isystem "$tool_packages/nanobind/include" -isystem "$TOKENDRAW_CACHE/python3.11/include/python3.11"
