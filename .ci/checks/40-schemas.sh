#!/usr/bin/env bash
# JSON Schema against MaskBench, the official test suite and Python's jsonschema.
source .ci/common.sh

cmake --build build --target schema_driver
python tests/peers/schema/check.py build/bin/schema_driver
python tests/peers/schema/check_arguments.py build/bin/schema_driver
