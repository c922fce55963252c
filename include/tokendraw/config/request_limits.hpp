#pragma once

#include <optional>

#include "tokendraw/core/grammar_limits.hpp"
#include "tokendraw/core/schema_limits.hpp"
#include "tokendraw/core/token.hpp"

namespace tokendraw {

/// What one request may cost, with defaults that suit a public server. Give it to `Config::parse`:
/// the config keeps it, and `make_sampler`, `make_stages` and `make_grammar` obey it. Past a limit
/// comes a `limit_exceeded` error that names it. `unlimited` lifts one of the request's own.
struct RequestLimits {
  /// The number of logits in the model's rows. If it is given, a token id that is not below it is a
  /// `bad_token` error at once, and not at the first step.
  std::optional<Count> row_width{};

  /// Bytes of the JSON text, images included. Each takes up to 8 bytes of memory while it is read.
  Count json_bytes = 8 << 20;

  /// Values in the JSON text. Each takes about 200 bytes and 1 µs while it is read.
  Count json_values = 250'000;

  /// `n` and `num_beams`. Each sample has a history of its own and takes its own steps.
  Count samples = 128;

  /// `top_logprobs` and `prompt_logprobs`. So many tokens are ranked and returned at each position.
  Count top_logprobs = 128;

  /// Token ids in all of the request's lists together. A step may look at each.
  Count listed_ids = 200'000;

  /// Bytes of all stop strings, stop regexes and triggers together. Each byte of a stop string
  /// takes 17 in a `StopScanner`.
  Count stop_bytes = 64 << 10;

  /// Bytes of `bad_words` and `text_bias` together. The host's tokenizer reads each up to twice.
  Count encoded_bytes = 32 << 10;

  /// Texts in `dry_sequence_breakers`. Each is a pass over the vocabulary, of up to 10 ms.
  Count dry_breakers = 32;

  /// The longest repeat that `no_repeat_ngram_size` or DRY may ask about, in tokens. A step may
  /// compare so many at each place of the history. The default admits a `dry_base` from 1.05.
  Count repeat_length = 2048;

  /// How often one stage may run in a step. Each run has its own cost and its own state.
  Count stage_repeats = 4;

  GrammarLimits grammar = detail::server_grammar_limits;  ///< For `regex`, `grammar` and `choice`.
  SchemaLimits schema = detail::server_schema_limits;     ///< For `json_schema` and `tools`.

  /// Regexes in `stop_regex` and `grammar_triggers` together. Each is an automaton to build.
  Count patterns = 32;

  /// Bytes of `text_so_far` where a constraint or tools must read it before the first step.
  Count text_so_far_bytes = 256 << 10;
};

}  // namespace tokendraw
