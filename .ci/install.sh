# Sourced by .ci/setup, and by the checks and examples that need a tool. What is already there is kept.
export TOKENDRAW_CACHE=${TOKENDRAW_CACHE:-$HOME/.cache/tokendraw}
mkdir -p "$TOKENDRAW_CACHE"

# apt_packages PACKAGE...
apt_packages() {
  local missing=() package
  for package in "$@"; do
    dpkg -s "$package" &>/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  # Checks run side by side, and `apt-get update` fails where another holds its lock.
  flock "$TOKENDRAW_CACHE/.apt" "${apt[@]}" update
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# conda_prefix NAME PACKAGE...: makes $TOKENDRAW_CACHE/NAME, unless it was made from the same packages.
conda_prefix() {
  local prefix=$TOKENDRAW_CACHE/$1
  shift
  [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$*" ]] && return
  if ! command -v micromamba >/dev/null; then
    echo "micromamba must be on PATH to install $*" >&2
    exit 1
  fi
  echo "installing $*" >&2
  rm -rf "$prefix"
  micromamba create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >/dev/null
  echo "$*" >"$prefix/.packages"
}

install_emscripten() {
  conda_prefix emscripten emscripten=4.0.9
  # The Binaryen that comes with that Emscripten fails at an optimised link.
  conda_prefix binaryen binaryen=121
}

# pip_packages PYTHON LIST: installs a whole list of pinned packages into that Python's environment.
pip_packages() {
  local installed=${1%/bin/*}/.${2##*/}
  cmp -s "$2" "$installed" && return
  "$1" -m pip install --quiet --no-deps --no-compile --root-user-action ignore --requirement "$2"
  cp "$2" "$installed"
}
