#pragma once

// The one list of a Config's settings. Reading, checking, layering and the record all go by it.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tokendraw/config/config.hpp"
#include "tokendraw/config/values.hpp"
#include "tokendraw/sampler/batch.hpp"

namespace tokendraw::detail::configs {

template <class... Types>
using MemberOf = std::variant<Types Config::*...>;

using Member =
    MemberOf<bool, Count, double, std::uint64_t, std::string, std::optional<Count>,
             std::optional<double>, std::optional<std::uint64_t>, LogprobKind, Config::ToolUse,
             Config::Stopping, std::vector<Token>, std::vector<std::vector<Token>>,
             std::vector<std::string>, std::vector<StageKind>, std::vector<TokenBias>,
             std::vector<TextBias>, std::vector<BiasedSequence>, std::vector<Config::Tool>>;

/// A member of `Config`, under its native name.
struct Setting {
  std::string_view name;
  Member member;
  Range range{};
  std::optional<StageKind> stage{};  ///< The one stage that reads it, if there is just one.

  [[gnu::cold]] void read(const Field& field, const Range& allowed, Config& config) const {
    std::visit([&](auto at) { configs::read(field, allowed, config.*at); }, member);
  }

  [[nodiscard, gnu::cold]] Json write(const Config& config) const {
    return std::visit([&](auto at) { return configs::write(config.*at); }, member);
  }

  [[gnu::cold]] void copy(const Config& from, Config& to) const {
    std::visit([&](auto at) { to.*at = from.*at; }, member);
  }

  [[nodiscard, gnu::cold]] bool differs(const Config& one, const Config& other) const {
    return write_json(write(one)) != write_json(write(other));
  }
};

inline std::span<const Setting> settings() {
  using Kind = StageKind;
  static constexpr auto all = std::to_array<Setting>({
      {"order", &Config::order},
      {"greedy", &Config::greedy},
      {"guidance_scale", &Config::guidance_scale, {}, Kind::guidance},
      {"logit_bias", &Config::logit_bias, {}, Kind::logit_bias},
      {"text_bias", &Config::text_bias, {}, Kind::logit_bias},
      {"sequence_bias", &Config::sequence_bias, {}, Kind::sequence_bias},
      {"repetition_penalty", &Config::repetition_penalty, positive, Kind::repetition_penalty},
      {"frequency_penalty", &Config::frequency_penalty, {}, Kind::frequency_penalty},
      {"presence_penalty", &Config::presence_penalty, {}, Kind::presence_penalty},
      {"penalty_window", &Config::penalty_window, not_negative},
      {"penalize_prompt", &Config::penalize_prompt},
      {"dry_multiplier", &Config::dry_multiplier, {}, Kind::dry},
      {"dry_base", &Config::dry_base, {1}, Kind::dry},
      {"dry_allowed_length", &Config::dry_allowed_length, not_negative, Kind::dry},
      {"dry_window", &Config::dry_window, not_negative, Kind::dry},
      {"dry_sequence_breakers", &Config::dry_sequence_breakers, {}, Kind::dry},
      {"stop_boost_start", &Config::stop_boost_start, not_negative, Kind::stop_boost},
      {"stop_boost_factor", &Config::stop_boost_factor, positive, Kind::stop_boost},
      {"temperature", &Config::temperature, not_negative, Kind::temperature},
      {"dynatemp_range", &Config::dynatemp_range, not_negative},
      {"dynatemp_exponent", &Config::dynatemp_exponent, not_negative},
      {"top_n_sigma", &Config::top_n_sigma, not_negative, Kind::top_n_sigma},
      {"top_h", &Config::top_h, share, Kind::top_h},
      {"top_k", &Config::top_k, not_negative, Kind::top_k},
      {"top_p", &Config::top_p, share, Kind::top_p},
      {"min_p", &Config::min_p, share, Kind::min_p},
      {"typical_p", &Config::typical_p, share, Kind::typical},
      {"epsilon_cutoff", &Config::epsilon_cutoff, share, Kind::epsilon},
      {"eta_cutoff", &Config::eta_cutoff, share, Kind::eta},
      {"xtc_probability", &Config::xtc_probability, share, Kind::xtc},
      {"xtc_threshold", &Config::xtc_threshold, share, Kind::xtc},
      {"mirostat", &Config::mirostat, {0, 2}, Kind::mirostat},
      {"mirostat_tau", &Config::mirostat_tau, {0, 1e6}, Kind::mirostat},
      {"mirostat_eta", &Config::mirostat_eta, {0, 1e6}, Kind::mirostat},
      {"adaptive_target", &Config::adaptive_target, share, Kind::adaptive_p},
      {"adaptive_decay", &Config::adaptive_decay, {0, 0.99}, Kind::adaptive_p},
      {"min_keep", &Config::min_keep, {1}},
      {"keep_ties", &Config::keep_ties},
      {"allowed_token_ids", &Config::allowed_token_ids},
      {"suppress_tokens", &Config::suppress_tokens},
      {"begin_suppress_tokens", &Config::begin_suppress_tokens},
      {"bad_words_ids", &Config::bad_words_ids},
      {"bad_words", &Config::bad_words},
      {"no_repeat_ngram_size", &Config::no_repeat_ngram_size, not_negative},
      {"min_tokens", &Config::min_tokens, not_negative},
      {"min_length", &Config::min_length, not_negative},
      {"ban_eos", &Config::ban_eos},
      {"forced_bos_ids", &Config::forced_bos_ids},
      {"forced_eos_ids", &Config::forced_eos_ids},
      {"repair_logits", &Config::repair_logits},
      {"json_schema", &Config::json_schema},
      {"regex", &Config::regex},
      {"grammar", &Config::grammar},
      {"choice", &Config::choice},
      {"schema_key_order", &Config::schema_key_order},
      {"fixed_whitespace", &Config::fixed_whitespace},
      {"tools", &Config::tools},
      {"tool_choice", &Config::tool_choice},
      {"parallel_tool_calls", &Config::parallel_tool_calls},
      {"tool_call_before", &Config::tool_call_before},
      {"tool_call_after", &Config::tool_call_after},
      {"n", &Config::n, {1, max_samples}},
      {"max_tokens", &Config::max_tokens, not_negative},
      {"max_length", &Config::max_length, not_negative},
      {"stop", &Config::stop},
      {"include_stop", &Config::include_stop},
      {"eos_ids", &Config::eos_ids},
      {"extra_stop_ids", &Config::extra_stop_ids},
      {"ignore_eos", &Config::ignore_eos},
      {"logprobs", &Config::logprobs},
      {"top_logprobs", &Config::top_logprobs, not_negative},
      {"logprob_kind", &Config::logprob_kind},
      {"prompt_logprobs", &Config::prompt_logprobs, not_negative},
      {"num_beams", &Config::num_beams, {1}},
      {"length_penalty", &Config::length_penalty},
      {"early_stopping", &Config::early_stopping},
      {"seed", &Config::seed},
      {"stream", &Config::stream},
  });
  return all;
}

/// Null if there is none of that name.
inline const Setting* find_setting(std::string_view name) {
  for (const Setting& setting : settings()) {
    if (setting.name == name) return &setting;
  }
  return nullptr;
}

/// Everything off.
inline const Config& native_defaults() {
  static const Config defaults{.fresh_seed = 0};
  return defaults;
}

inline bool is_given(const Config& config, std::string_view name) {
  for (const std::string& given : config.given) {
    if (given == name) return true;
  }
  return false;
}

[[gnu::noinline]] inline void mark_given(Config& config, std::string_view name) {
  if (!is_given(config, name)) config.given.emplace_back(name);
}

inline bool lists(const std::vector<StageKind>& order, StageKind kind) {
  return std::find(order.begin(), order.end(), kind) != order.end();
}

inline constexpr std::size_t max_order = 32;

/// The names of the constraints on the text that are set.
inline std::vector<std::string_view> text_constraints(const Config& config) {
  std::vector<std::string_view> names;
  if (!config.json_schema.empty()) names.emplace_back("json_schema");
  if (!config.regex.empty()) names.emplace_back("regex");
  if (!config.grammar.empty()) names.emplace_back("grammar");
  if (!config.choice.empty()) names.emplace_back("choice");
  return names;
}

/// The rules that bind several settings.
[[gnu::cold]] inline Status check_together(const Config& config) {
  constexpr ErrorCode code = ErrorCode::bad_config;
  if (config.order.size() > max_order)
    return make_error(code, "the order has more than ", max_order, " stages");
  if (const auto names = text_constraints(config); names.size() > 1)
    return make_error(code, "both ", names[0], " and ", names[1], " are given; choose one");
  if (config.tool_choice == Config::ToolUse::required && config.tools.empty())
    return make_error(code, "tool_choice asks for a call, but tools has no function");
  return {};
}

/// A config that was filled by hand is held to the ranges of the native dialect.
[[gnu::cold]] inline Status check_config(const Config& config) {
  std::optional<Error> error;
  Config scratch = native_defaults();
  for (const Setting& setting : settings()) {
    const Json value = setting.write(config);
    if (const Field field{&value, std::string{setting.name}, error})
      setting.read(field, setting.range, scratch);
  }
  return error ? Status{*error} : check_together(config);
}

}  // namespace tokendraw::detail::configs
