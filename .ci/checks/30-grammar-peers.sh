#!/usr/bin/env bash
# Regexes against Python's re, vocabularies against tokenizers, GBNF masks against llama.cpp,
# and EBNF, structural tags and Lark against XGrammar and llguidance.
source .ci/common.sh
cmake --build build --target grammar_peers
python tests/peers/grammar/check.py build/bin/grammar_peers
python tests/peers/grammar/composed.py build/bin/grammar_peers
