#pragma once

// A Transformers generation_config.json.

#include <algorithm>
#include <array>
#include <iterator>
#include <vector>

#include "tokendraw/config/rules.hpp"

namespace tokendraw::detail::configs {

inline void read_do_sample(const Field& field, const AllowedRange& /*range*/, Config& config) {
  config.greedy = !flag_in(field);
}

inline void read_stop_boost(const Field& field, const AllowedRange& /*range*/, Config& config) {
  if (!is_pair(field, "a pair, [start, factor]")) return;
  read(field.item(0), not_negative, config.stop_boost_start);
  read(field.item(1), positive, config.stop_boost_factor);
  mark_given(config, "stop_boost_start");
}

inline void read_early_stopping(const Field& field, const AllowedRange& /*range*/, Config& config) {
  if (!field.json().is_bool() && !field.is("never")) field.refuse("true, false or \"never\"");
  config.early_stopping =
      field.json().is_true() ? EarlyStopping::when_full : EarlyStopping::heuristic;
  if (field.is("never")) config.early_stopping = EarlyStopping::never;
}

/// The whole row of each step, before the stages or after them.
template <LogprobKind kind>
void read_output_rows(const Field& field, const AllowedRange& /*range*/, Config& config) {
  if (!flag_in(field)) return;
  config.logprobs = true;
  config.top_logprobs = unlimited;
  config.logprob_kind = kind;
  for (const char* name : {"logprobs", "top_logprobs", "logprob_kind"}) mark_given(config, name);
}

inline constexpr AllowedRange off_outside_share{0, below_one, Beyond::off, Beyond::off};

inline constexpr auto transformers_rules = std::to_array<Rule>({
    {"do_sample", "greedy", {}, read_do_sample},
    {"temperature"},
    {"top_k", "top_k", AllowedRange{0, no_bound, Beyond::off}},
    {"top_p", "top_p", AllowedRange{0, 1, Beyond::error, Beyond::off}},
    {"min_p"},
    {"typical_p", "typical_p", AllowedRange{above_zero, 1, Beyond::error, Beyond::off}},
    {"top_h", "top_h", AllowedRange{above_zero, 1}},
    {"epsilon_cutoff", "epsilon_cutoff", off_outside_share},
    {"eta_cutoff", "eta_cutoff", off_outside_share},
    {"repetition_penalty"},
    {"no_repeat_ngram_size"},
    {"guidance_scale"},
    {"sequence_bias"},
    {"bad_words_ids"},
    {"suppress_tokens"},
    {"begin_suppress_tokens"},
    {"forced_bos_token_id", "forced_bos_ids"},
    {"forced_eos_token_id", "forced_eos_ids"},
    {"remove_invalid_values", "repair_logits"},
    {"exponential_decay_length_penalty", "stop_boost_factor", {}, read_stop_boost},
    {"max_new_tokens", "max_tokens"},
    {"max_length"},
    {"min_new_tokens", "min_tokens"},
    {"min_length"},
    {"eos_token_id", "eos_ids"},
    {"stop_strings", "stop"},
    {"num_return_sequences", "n"},
    {"output_logits", "", {}, read_output_rows<LogprobKind::raw>},
    {"output_scores", "", {}, read_output_rows<LogprobKind::final>},
    {"num_beams"},
    {"length_penalty"},
    {"early_stopping", "early_stopping", {}, read_early_stopping},
    {"forced_decoder_ids", "", {}, note_for_engine},
    {"max_time", "", {}, note_for_engine},
    noted("assistant_ensemble_weight"),
    unsupported("watermarking_config"),
    unsupported("encoder_repetition_penalty", 1),
    unsupported("encoder_no_repeat_ngram_size", 0),
    unsupported("penalty_alpha", 0),
    unsupported("dola_layers"),
    unsupported("num_beam_groups", 1),
    unsupported("diversity_penalty", 0),
    unsupported("constraints"),
    unsupported("force_words_ids"),
    unsupported("token_healing"),
});

inline void set_transformers_defaults(Config& config) {
  config.greedy = true;
  config.top_k = 50;
  config.keep_ties = true;
  config.max_length = 20;
  config.include_stop = true;
}

/// What Transformers works out from several settings at once.
inline void finish_transformers(const Field& body, Config& config) {
  if (!config.greedy && config.temperature == 0 && body["temperature"])
    body["temperature"].refuse("above 0 while do_sample is true");
  if (!config.greedy && body["top_k"].json().to_double().value_or(0) < 0)
    body["top_k"].refuse("a whole number of at least 0 while do_sample is true");
  if (config.max_tokens != unlimited) config.max_length = unlimited;
  if (is_given(config, "min_tokens")) config.min_length = 0;

  std::vector<Token> eos = config.eos_ids;
  std::sort(eos.begin(), eos.end());
  std::erase_if(config.bad_words_ids, [&eos](const std::vector<Token>& word) {
    return word.size() == 1 && std::binary_search(eos.begin(), eos.end(), word[0]);
  });
  if (config.num_beams == 1) return;
  if (body["renormalize_logits"].json().is_true()) {
    body["renormalize_logits"].fail(ErrorCode::unsupported,
                                    "is true, which tokendraw cannot honour under beams");
  }
  if (config.greedy) return;
  config.min_keep = 1 + std::max<Count>(std::ssize(eos), 1);
  if (config.top_k != 0) config.top_k = (std::max)(config.top_k, config.min_keep);
}

}  // namespace tokendraw::detail::configs
