#!/usr/bin/env bash
# All Python is linted, but for the scripts that ruff.toml leaves out.
set -euo pipefail
ruff check --no-cache --config .ci/ruff.toml .
