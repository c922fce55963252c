#!/usr/bin/env bash
# In each chat format, random walks under a budget end in calls that jsonschema accepts.
source .ci/common.sh
cmake --build build --target reply_driver >/dev/null
python tests/peers/replies/check_walks.py build/bin/reply_driver
