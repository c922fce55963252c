#!/bin/sh
# The flags and exit codes of the released programs.
# usage: flags.sh lab|chat|sample_npy PROGRAM, or flags.sh chat_on_model PROGRAM MODEL.gguf
program=$2
model=${3:-}
scratch=$(mktemp -d) || exit 1
trap 'rm -rf "$scratch"' EXIT
failures=0
: >"$scratch/input"

complain() {
  printf 'FAILED: %s\n  with: %s\n%s\n' "$1" "$arguments" "$(head -c 1500 "$scratch/output")"
  failures=$((failures + 1))
}

# exits CODE ARGUMENT...: runs the program. `says` and `lacks` then search its output, from which
# whitespace is taken out.
exits() {
  expected=$1
  shift
  arguments=$*
  "$program" "$@" <"$scratch/input" >"$scratch/raw" 2>&1
  code=$?
  tr -d ' \n' <"$scratch/raw" >"$scratch/output"
  [ "$code" = "$expected" ] || complain "exit code $code, not $expected"
}
says() { for text; do grep -qF -e "$text" "$scratch/output" || complain "no $text"; done; }
lacks() { for text; do ! grep -qF -e "$text" "$scratch/output" || complain "has $text"; done; }

# refuses CODE CAUSE ARGUMENT...
refuses() {
  refusal=$1 cause=$2
  shift 2
  exits "$refusal" "$@"
  says "$cause"
}

# Two rows of float32: 0 0 2 and 2 0 0.
npy=$scratch/rows.npy
{
  printf '\223NUMPY\1\0\166\0%-117s\n' "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }"
  printf '\0\0\0\0\0\0\0\0\0\0\0\100\0\0\0\100\0\0\0\0\0\0\0\0'
} >"$npy"

lab_rows() {
  exits 0 2 1 0 --json && says '"vocabulary":3' '"draws":1000'
  exits 0 -1 --json -.5 -inf 2 && says '"vocabulary":4' '"logit":-0.5' '"logit":null'
  exits 0 -inf 1 --json && says '"vocabulary":2'
  exits 0 cat=2 dog=1 -eel=0 --json && says '"id":1,"label":"dog"' '"label":"-eel"'
  exits 0 '[2, 1, 0]' --json && says '"vocabulary":3'
  exits 0 '[[11]]' --json && says '"logit":11'
  exits 0 2 1 --labels a_b,-c --json && says '"id":0,"label":"a_b"' '"id":1,"label":"-c"'
  printf 'x\ny\n' >"$scratch/labels"
  exits 0 2 1 --labels-file "$scratch/labels" --json && says '"id":1,"label":"y"'
  exits 0 2 1 --labels_file="$scratch/labels" --json && says '"id":1,"label":"y"'
  exits 0 "$npy" --json && says '"id":2,"label":"2","logit":2'
  exits 0 "$npy" --row 1 --json && says '"id":0,"label":"0","logit":2'
  echo '4 3' >"$scratch/input"
  exits 0 - --json && says '"vocabulary":2'
  : >"$scratch/input"

  # Each leaves token 1 on top.
  for prompt in 0 0,2,0 '[0, 2]'; do
    exits 0 2 1.5 0 --prompt "$prompt" --repetition-penalty 2 --greedy --json --show 1 && says '"id":1'
  done
  exits 0 2 1.5 0 --output 0,0 --frequency-penalty 1 --greedy --json --show 1 && says '"id":1'
  exits 0 2 1.5 0 --prompt '[]' --output '[]' --greedy --json --show 1 && says '"id":0'
}

lab_settings() {
  exits 0 2 1 0 --temperature 0.8 --top-k 2 --top_p=.95 --min-p=0.05 --seed 042 --json
  says '"temperature":0.8' '"top_k":2' '"top_p":0.95' '"min_p":0.05' '"seed":42'
  exits 0 2 1 0 --seed 18446744073709551615 --dry_allowed-length 3 --dry-multiplier 1 --json
  says '"seed":18446744073709551615' '"dry_allowed_length":3'
  exits 0 2 1 0 --logit-bias '[[0,-2]]' --presence-penalty -0.5 --suppress-tokens 1,2 --json
  says '"logit_bias":[[0,-2]]' '"presence_penalty":-0.5' '"suppress_tokens":[1,2]'
  exits 0 0 1 2 3 4 5 6 7 8 9 10 11 --bad-words-ids '[[11]]' --json && says '"bad_words_ids":[[11]]'
  exits 0 --greedy 2 1 0 --json && says '"greedy":true' '"vocabulary":3'
  exits 0 2 1 0 --greedy=false --json && lacks '"greedy":true'
  exits 0 2 1 0 --top-k 2 --keep-ties true --json && says '"keep_ties":true'

  # Top-p keeps two of these at temperature 1, and three at temperature 2.
  exits 0 2 1 0 --top-p 0.85 --temperature 2 --json && says '"top_p(p=0.85)","kept":2'
  exits 0 2 1 0 --temperature 2 --top-p 0.85 --json && says '"top_p(p=0.85)","kept":3'
  exits 0 2 1 0 --top-p 0.85 --temperature 2 --config '{}' --json && says '"top_p(p=0.85)","kept":3'
  exits 0 2 1 0 --temperature 2 --top-p 0.85 --order top_p,temperature --json
  says '"top_p(p=0.85)","kept":2'
  exits 0 2 1 0 --top-k 2 --order top_k --json && says '"top_k(k=2)","kept":2'

  echo '{"top_k": 2, "temperature": 3}' >"$scratch/config"
  exits 0 2 1 0 --top-k 1 --config "$scratch/config" --json && says '"top_k":1' '"temperature":3'
  exits 0 2 1 0 --dialect llama_cpp --json && says '"top_k":40'
  exits 0 2 1 0 --dialect transformers --config '{"do_sample":true}' --json && says '"top_k":50'
  for dialect in native vllm openai anthropic gemini; do exits 0 2 1 0 --dialect $dialect; done
}

lab_output() {
  escape=$(printf '\033')
  exits 0 2 1 0 --draws 7 --draws 010 --json && says '"draws":10,'
  exits 0 2 1 0 --draws=1e2 --show unlimited --json && says '"draws":100,' '"id":2'
  exits 0 2 1 0 --draws 0 --show 2 --json && says '"draws":0' '"id":1' && lacks '"id":2'
  exits 0 a=3 b=2 c=1 d=0 --show 1 --token d --token 2 --json
  says '"label":"a"' '"label":"c"' '"label":"d"' && lacks '"label":"b"'
  exits 0 2 1 0 --top-k 2 && lacks "$escape"
  exits 0 2 1 0 --top-k 2 --color auto && lacks "$escape"
  exits 0 2 1 0 --top-k 2 --color never && lacks "$escape"
  exits 0 2 1 0 --top-k 2 --color always && says "$escape"
  exits 0 2 1 0 --top-k 2 --colour=always && says "$escape"
  for flag in --help -h; do
    exits 0 $flag
    says --labels --labels-file --row --prompt --output --config --dialect --draws --show --token \
      --json --color --temperature --greedy
  done
}

lab_errors() {
  refuses 2 logits
  refuses 2 top_q 2 1 --top-q 1
  refuses 2 top_p 2 1 --top-p 2
  refuses 2 --top 2 1 --top-k
  refuses 2 twice 2 1 --top-k 1 --top_k 2
  for count in 10000001 -1 1.5 many; do refuses 2 --draws 2 1 --draws $count; done
  refuses 2 --show 2 1 --show 0
  refuses 2 --row 2 1 --row 1
  refuses 2 --row "$npy" --row 2
  refuses 2 --prompt 2 1 --prompt x
  refuses 2 --output 2 1 --output 0,-1
  refuses 2 --dialect 2 1 --dialect none
  refuses 2 --dialect 2 1 --dialect 1
  refuses 2 --color 2 1 --color sometimes
  refuses 2 --token 2 1 --token none
  refuses 2 labels 2 1 --labels a
  refuses 2 absent "$scratch/absent"
}

lab() {
  lab_rows
  lab_settings
  lab_output
  lab_errors
}

# Flags are read before the model is loaded, so with an absent model good ones get that far.
chat() {
  exits 0 --help
  says --model --threads --context --system --raw --settings --temperature --top-k --top-p --min-p \
    --repetition-penalty --seed --schema --regex --grammar --budget --append-forced --max-tokens \
    --stop --beams --length-penalty --logprobs --json --requests
  echo '{}' >"$scratch/object"
  refuses 1 absent.gguf --model absent.gguf --threads 256 --context 16 --system text --raw \
    --settings '{"top_k": 3}' --settings "@$scratch/object" --temperature 1e-1 --top-k 0 --top-p .5 \
    --min-p 0.1 --repetition-penalty 1.1 --seed 18446744073709551615 --schema "@$scratch/object" \
    --schema '{}' --regex '[a-z]' --grammar "@$scratch/object" --grammar 'root ::= "a"' --budget 0 \
    --append-forced --max-tokens 1073741824 --stop -- --stop --json --beams 64 --length-penalty -1 \
    --logprobs 0 --json --json --requests file -a prompt -1

  refuses 1 --model a prompt
  refuses 1 --nope --nope
  refuses 1 --seed --seed
  refuses 1 top_kk --settings '{"top_kk": 1}'
  for flag in --settings --schema --grammar; do refuses 1 absent $flag "@$scratch/absent"; done
  for bad in '--threads 0' '--threads 257' '--context 15' '--top-k -1' '--top-k 1.5' '--budget -1' \
    '--max-tokens 0' '--beams 0' '--beams 65' '--logprobs -1' '--seed -1' '--seed x' \
    '--seed 18446744073709551616' '--temperature x' '--top-p x' '--min-p x' \
    '--repetition-penalty x' '--length-penalty x'; do
    refuses 1 "${bad% *}" $bad
  done
}

# What the flags do, where that does not depend on the model.
chat_on_model() {
  set -- --model "$model" --threads 1 --context 128 --json
  exits 0 "$@" --raw --regex 'a{3}' --top-k 5 --top-p 0.5 --min-p 0.1 --repetition-penalty 2 Say
  says '"text":"aaa"' '"reason":"grammar"'
  exits 0 "$@" --raw --schema '{"const": true}' --settings '{"fixed_whitespace":true}' Say
  says '"text":"true"'
  exits 0 "$@" --raw --grammar 'root ::= "x[[11]]y"' --stop '[[11]]' Say && says '"text":"x"'
  exits 0 "$@" --system Hi --grammar 'root ::= "one--two"' --stop x --stop -- --append-forced Say
  says '"text":"one"' '"reason":"stop_string"'
  exits 0 "$@" --raw --regex 'x{99}y' --settings '{"max_tokens":3}' --max-tokens 1 --logprobs 2 Say
  says '"reason":"length"' '"model_calls":1' '"top":[{'
  exits 0 "$@" --raw --regex 'x{99}y' --max-tokens 1 --settings '{"max_tokens":2}' Say
  says '"model_calls":2'
  exits 0 "$@" --raw --regex '[a-z]+[.]' --budget 2 --beams 2 --length-penalty 0 Say
  says '"beams":[{' '."'

  printf '%s\n' '["--regex", "yes", "Say"]' '' '["--regex", "no", "Say"]' >"$scratch/requests"
  exits 0 "$@" --raw --requests "$scratch/requests" && says '"text":"yes"' '"text":"no"'
  echo '["--top-k", "x"]' >"$scratch/requests"
  refuses 1 'line1' "$@" --requests "$scratch/requests"

  # A seed is decimal, and the words of a prompt are joined by spaces.
  exits 0 "$@" --raw --max-tokens 6 --temperature 3 --seed 10 '-a [b,c] {} d'
  first=$(cat "$scratch/output")
  exits 0 "$@" -a '[b,c]' --raw --max-tokens 6 '{}' --temperature 3 --seed 010 d && says "$first"
}

sample_npy() {
  exits 0 "$npy" && says 2rowsof3logits seed=42,
  exits 0 "$npy" 18446744073709551615 && says seed=18446744073709551615,
  refuses 2 usage
  refuses 2 usage --help
  refuses 2 usage "$npy" x
  refuses 2 usage "$npy" 1 2
  refuses 1 absent "$scratch/absent"
}

case $1 in
  lab | chat | chat_on_model | sample_npy) "$1" ;;
  *) exit 2 ;;
esac
[ $failures = 0 ]
