#pragma once

// A request to llama-server.

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/config/check_limits.hpp"
#include "tokendraw/config/rules.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/text/ascii.hpp"

namespace tokendraw::detail::configs {

/// A name in `samplers`, in lower case and without `-` or `_`, and its letter in the short form.
struct LlamaSampler {
  std::string_view name;
  char letter;
  StageKind kind;
};

inline constexpr auto llama_samplers = std::to_array<LlamaSampler>({
    {"penalties", 'e', StageKind::repetition_penalty},
    {"dry", 'd', StageKind::dry},
    {"topnsigma", 's', StageKind::top_n_sigma},
    {"topk", 'k', StageKind::top_k},
    {"typp", 'y', StageKind::typical},
    {"topp", 'p', StageKind::top_p},
    {"minp", 'm', StageKind::min_p},
    {"xtc", 'x', StageKind::xtc},
    {"temperature", 't', StageKind::temperature},
    {"adaptivep", 'a', StageKind::adaptive_p},
    {"typicalp", 'y', StageKind::typical},
    {"typical", 'y', StageKind::typical},
    {"typ", 'y', StageKind::typical},
    {"nucleus", 'p', StageKind::top_p},
    {"temp", 't', StageKind::temperature},
});

/// The chain that llama.cpp builds from a list of samplers, given by valid letters.
inline std::vector<StageKind> llama_order(std::string_view letters) {
  std::vector<StageKind> order{StageKind::guidance, StageKind::logit_bias, StageKind::sequence_bias,
                               StageKind::stop_boost};
  for (const char letter : letters) {
    if (letter == 'a') continue;
    const auto has_letter = [&](const LlamaSampler& sampler) { return sampler.letter == letter; };
    order.push_back(std::find_if(llama_samplers.begin(), llama_samplers.end(), has_letter)->kind);
    if (letter != 'e') continue;
    order.push_back(StageKind::frequency_penalty);
    order.push_back(StageKind::presence_penalty);
  }
  // These two take the place of the draw.
  order.push_back(StageKind::mirostat);
  if (letters.find('a') != std::string_view::npos) order.push_back(StageKind::adaptive_p);
  return order;
}

inline char llama_letter(const Field& field) {
  std::string name = lower_case(text_in(field));
  std::erase_if(name, [](char letter) { return letter == '-' || letter == '_'; });
  for (const LlamaSampler& sampler : llama_samplers) {
    if (sampler.name == name) return sampler.letter;
  }
  if (name == "infill") field.unsupported();
  field.refuse(
      "one of penalties, dry, top_n_sigma, top_k, typ_p, top_p, min_p, xtc, temperature, "
      "adaptive_p");
  return 't';
}

inline void read_samplers(const Field& field, const AllowedRange& /*range*/, Config& config) {
  std::string letters = field.json().text();
  if (!field.json().is_string()) {
    for (std::size_t at = 0; at < field.size(); ++at) letters += llama_letter(field.item(at));
  }
  if (letters.find_first_not_of("edskypmxtai") != std::string::npos)
    field.refuse("a list of names, or letters from edskypmxta");
  if (letters.find('i') != std::string::npos)
    field.fail(ErrorCode::unsupported, "has i for infill, which tokendraw cannot honour");
  if (letters.size() > max_order) field.refuse(concat("at most ", max_order, " long"));
  if (field) config.order = llama_order(letters);
}

inline void read_llama_biases(const Field& field, const AllowedRange& range, Config& config) {
  read_biases(field, range, true, config);
  mark_given(config, "text_bias");
}

inline void read_llama_seed(const Field& field, const AllowedRange& range, Config& config) {
  if (field.json().to_int64() != 0xFFFFFFFF) read_seed_or_fresh(field, range, config);
}

/// 0 alternatives means no logprobs here.
inline void read_llama_logprobs(const Field& field, const AllowedRange& range, Config& config) {
  if (field.json().to_int64() == 0 && config.logprobs) return;
  read_logprobs(field, range, config);
  if (field.json().is_number()) config.logprobs = config.top_logprobs > 0;
  mark_given(config, "logprobs");
}

inline void read_post_sampling(const Field& field, const AllowedRange& /*range*/, Config& config) {
  config.logprob_kind = flag_in(field) ? LogprobKind::final : LogprobKind::raw;
}

/// A base under 1 counts as missing.
inline void read_dry_base(const Field& field, const AllowedRange& /*range*/, Config& config) {
  const double base = number_in(field, {});
  if (base < 1) return;
  config.dry_base = base;
  mark_given(config, "dry_base");
}

/// Some front ends send the list as one string of JSON.
inline void read_dry_breakers(const Field& field, const AllowedRange& range, Config& config) {
  const std::string& text = field.json().text();
  if (!text.starts_with('[') || text.size() == 1)
    return read(field, range, config.dry_sequence_breakers);
  const Result<Json> list = parse_json(text, json_limits_of(config.limits));
  if (!list) return field.refuse("a list of texts");
  read(field.child(&*list, "json"), range, config.dry_sequence_breakers);
}

inline constexpr AllowedRange off_below_zero{0, no_bound, Beyond::off};
inline constexpr AllowedRange count_or_all{0, no_bound, Beyond::minus_one};
inline constexpr AllowedRange off_from_one{0, 1, Beyond::clamp, Beyond::off};

inline constexpr auto llama_rules = std::to_array<Rule>({
    {"temperature", "temperature", AllowedRange{0, no_bound, Beyond::clamp}},
    {"dynatemp_range", "dynatemp_range", off_below_zero},
    {"dynatemp_exponent"},
    {"top_k", "top_k", off_below_zero},
    {"top_p", "top_p", off_from_one},
    {"min_p", "min_p", AllowedRange{0, 1, Beyond::off, Beyond::clamp}},
    {"typical_p", "typical_p", off_from_one},
    {"top_n_sigma", "top_n_sigma", off_below_zero},
    {"min_keep", "min_keep", AllowedRange{1, no_bound, Beyond::off}},
    {"xtc_probability", "xtc_probability", AllowedRange{0, 1, Beyond::off, Beyond::clamp}},
    {"xtc_threshold", "xtc_threshold", AllowedRange{0, 1, Beyond::clamp, Beyond::clamp}},
    {"repeat_penalty", "repetition_penalty"},
    {"repeat_last_n", "penalty_window", count_or_all},
    {"frequency_penalty"},
    {"presence_penalty"},
    {"dry_base", "", {}, read_dry_base},
    {"dry_multiplier"},
    {"dry_allowed_length"},
    {"dry_penalty_last_n", "dry_window", count_or_all},
    {"dry_sequence_breakers", "dry_sequence_breakers", {}, read_dry_breakers},
    {"mirostat"},
    {"mirostat_tau"},
    {"mirostat_eta"},
    {"adaptive_target", "adaptive_target", AllowedRange{0, 1, Beyond::off, Beyond::clamp}},
    {"adaptive_decay", "adaptive_decay", AllowedRange{0, 0.99, Beyond::clamp, Beyond::clamp}},
    {"samplers", "order", {}, read_samplers},
    {"logit_bias", "logit_bias", {}, read_llama_biases},
    {"ignore_eos", "ban_eos"},
    {"n_predict", "max_tokens", off_below_zero},
    {"max_completion_tokens", "max_tokens", off_below_zero},
    {"max_tokens", "max_tokens", off_below_zero},
    {"stop"},
    {"seed", "seed", {}, read_llama_seed},
    {"n_cmpl", "n"},
    {"n"},
    {"logprobs", "logprobs", not_negative, read_llama_logprobs},
    {"n_probs", "", not_negative, read_llama_logprobs},
    {"top_logprobs", "top_logprobs", {}, read_top_logprobs},
    {"post_sampling_probs", "logprob_kind", {}, read_post_sampling},
    unsupported("tfs_z", 1),
    unsupported("top_a", 0),
    unsupported("smoothing_factor", 0),
    unsupported("n_indent", 0),
    noted("t_max_predict_ms", -1),
    noted("preserved_tokens"),
});

inline void set_llama_defaults(Config& config) {
  config.order = llama_order("edskypmxt");
  // The cuts that llama.cpp lacks go before its temperature, as its own do.
  config.order.insert(std::find(config.order.begin(), config.order.end(), StageKind::xtc),
                      {StageKind::top_h, StageKind::epsilon, StageKind::eta});
  config.temperature = 0.8;
  config.top_k = 40;
  config.top_p = 0.95;
  config.min_p = 0.05;
  config.penalty_window = 64;
  config.penalize_prompt = true;
  config.close_objects = true;
  config.parallel_tool_calls = true;
}

/// What llama-server works out from several settings at once.
inline void finish_llama(const Field& body, Config& config) {
  if (body["logprobs"].json().is_true() && !is_given(config, "top_logprobs"))
    config.top_logprobs = 20;
  const bool must_end =
      !text_constraints(config).empty() || config.tool_choice == ToolChoice::required;
  if (config.ban_eos && must_end) {
    body["ignore_eos"].fail(ErrorCode::bad_config,
                            "bans the end tokens, which leaves a grammar no way to end; drop one");
  }
}

}  // namespace tokendraw::detail::configs
