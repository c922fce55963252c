#!/usr/bin/env bash
# OpenAI's own client drives the server example on a real model, started by its one command.
set -euo pipefail
python tests/peers/replies/check_server.py -- examples/server/run --threads 1
