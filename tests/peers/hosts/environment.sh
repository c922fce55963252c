# Sourced by the checks of the hosts, after .ci/common.sh.
export HF_HUB_DISABLE_TELEMETRY=1 VLLM_NO_USAGE_STATS=1 DO_NOT_TRACK=1

# host_python NAME: sets $python to that of an environment in $TOKENDRAW_CACHE/NAME. It sees the packages
# of venv/, whose PyTorch is a CPU build, and has pytest and the wheel that 50-python.sh built.
host_python() {
  python=$TOKENDRAW_CACHE/$1/bin/python
  [[ -x $python ]] || "$TOKENDRAW_CACHE/venv/bin/python" -m venv --system-site-packages --without-pip "${python%/bin/*}"
  pip_packages "$python" tests/peers/hosts/pytest-requirements.txt
  "$python" -m pip install --quiet --no-deps --no-index --force-reinstall --root-user-action ignore \
    build/wheel/tokendraw-*.whl
}
