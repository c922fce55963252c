#!/usr/bin/env bash
# Every public name has a doc comment, none has gone, and none has come unnoticed.
set -euo pipefail
python3 tests/project/api/public_names.py
