# Sourced by the checks of the hosts, after .ci/common.sh. It puts on Python's path what 50-python.sh
# left: the built wheel, and pytest.
rm -rf build/hosts
"$TOKENDRAW_CACHE/venv/bin/python" -m pip install --quiet --no-deps --no-index --root-user-action ignore \
  --target build/hosts build/wheel/tokendraw-*.whl
PYTHONPATH=$PWD/build/hosts:$(echo "$TOKENDRAW_CACHE"/python-tools/lib/python3.??/site-packages)
export PYTHONPATH HF_HUB_DISABLE_TELEMETRY=1 VLLM_NO_USAGE_STATS=1 DO_NOT_TRACK=1
