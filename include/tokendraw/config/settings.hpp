#pragma once

// The one list of a Config's settings. Reading, checking, layering and the record all go by it.

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/config/config.hpp"
#include "tokendraw/config/values.hpp"
#include "tokendraw/sampler/batch.hpp"

namespace tokendraw::detail::configs {

/// Reads and writes one member of `Config`, whatever its type.
struct Accessor {
  void (*read)(const Field&, const AllowedRange&, Config&);
  Json (*write)(const Config&);
};

template <auto member>
inline constexpr Accessor at{[](const Field& field, const AllowedRange& range, Config& config) {
                               read(field, range, config.*member);
                             },
                             [](const Config& config) { return write(config.*member); }};

/// A member of `Config`, under its native name.
struct Setting {
  std::string_view name;
  Accessor member;
  AllowedRange range{};
  std::optional<StageKind> stage{};  ///< The one stage that reads it, if there is just one.

  /// A value that is out of range is an error, as in a request.
  void copy(const Config& from, Config& to, std::optional<Error>& error) const {
    const Json value = member.write(from);
    member.read(Field{&value, std::string{name}, error}, range, to);
  }

  [[nodiscard]] bool differs(const Config& one, const Config& other) const {
    return write_json(member.write(one)) != write_json(member.write(other));
  }
};

inline std::span<const Setting> settings() {
  using Kind = StageKind;
  static constexpr auto all = std::to_array<Setting>({
      {"order", at<&Config::order>},
      {"greedy", at<&Config::greedy>},
      {"guidance_scale", at<&Config::guidance_scale>, {}, Kind::guidance},
      {"logit_bias", at<&Config::logit_bias>, {}, Kind::logit_bias},
      {"text_bias", at<&Config::text_bias>, {}, Kind::logit_bias},
      {"sequence_bias", at<&Config::sequence_bias>, {}, Kind::sequence_bias},
      {"repetition_penalty", at<&Config::repetition_penalty>, positive, Kind::repetition_penalty},
      {"frequency_penalty", at<&Config::frequency_penalty>, {}, Kind::frequency_penalty},
      {"presence_penalty", at<&Config::presence_penalty>, {}, Kind::presence_penalty},
      {"penalty_window", at<&Config::penalty_window>, not_negative},
      {"penalize_prompt", at<&Config::penalize_prompt>},
      {"repetition_skips_prompt", at<&Config::repetition_skips_prompt>},
      {"dry_multiplier", at<&Config::dry_multiplier>, {}, Kind::dry},
      {"dry_base", at<&Config::dry_base>, {1}, Kind::dry},
      {"dry_allowed_length", at<&Config::dry_allowed_length>, not_negative, Kind::dry},
      {"dry_window", at<&Config::dry_window>, not_negative, Kind::dry},
      {"dry_sequence_breakers", at<&Config::dry_sequence_breakers>, {}, Kind::dry},
      {"stop_boost_start", at<&Config::stop_boost_start>, not_negative, Kind::stop_boost},
      {"stop_boost_factor", at<&Config::stop_boost_factor>, positive, Kind::stop_boost},
      {"temperature", at<&Config::temperature>, not_negative, Kind::temperature},
      {"dynatemp_range", at<&Config::dynatemp_range>, not_negative, Kind::temperature},
      {"dynatemp_exponent", at<&Config::dynatemp_exponent>, not_negative, Kind::temperature},
      {"top_n_sigma", at<&Config::top_n_sigma>, not_negative, Kind::top_n_sigma},
      {"top_h", at<&Config::top_h>, share, Kind::top_h},
      {"top_k", at<&Config::top_k>, not_negative, Kind::top_k},
      {"top_p", at<&Config::top_p>, share, Kind::top_p},
      {"min_p", at<&Config::min_p>, share, Kind::min_p},
      {"typical_p", at<&Config::typical_p>, share, Kind::typical},
      {"epsilon_cutoff", at<&Config::epsilon_cutoff>, share, Kind::epsilon},
      {"eta_cutoff", at<&Config::eta_cutoff>, share, Kind::eta},
      {"xtc_probability", at<&Config::xtc_probability>, share, Kind::xtc},
      {"xtc_threshold", at<&Config::xtc_threshold>, share, Kind::xtc},
      {"mirostat", at<&Config::mirostat>, {0, 2}, Kind::mirostat},
      {"mirostat_tau", at<&Config::mirostat_tau>, {0, 1e6}, Kind::mirostat},
      {"mirostat_eta", at<&Config::mirostat_eta>, {0, 1e6}, Kind::mirostat},
      {"adaptive_target", at<&Config::adaptive_target>, share, Kind::adaptive_p},
      {"adaptive_decay", at<&Config::adaptive_decay>, {0, 0.99}, Kind::adaptive_p},
      {"min_keep", at<&Config::min_keep>, {1}},
      {"keep_ties", at<&Config::keep_ties>},
      {"allowed_token_ids", at<&Config::allowed_token_ids>},
      {"suppress_tokens", at<&Config::suppress_tokens>},
      {"begin_suppress_tokens", at<&Config::begin_suppress_tokens>},
      {"bad_words_ids", at<&Config::bad_words_ids>},
      {"bad_words", at<&Config::bad_words>},
      {"no_repeat_ngram_size", at<&Config::no_repeat_ngram_size>, not_negative},
      {"min_tokens", at<&Config::min_tokens>, not_negative},
      {"min_length", at<&Config::min_length>, not_negative},
      {"ban_eos", at<&Config::ban_eos>},
      {"forced_bos_ids", at<&Config::forced_bos_ids>},
      {"forced_eos_ids", at<&Config::forced_eos_ids>},
      {"repair_logits", at<&Config::repair_logits>},
      {"json_schema", at<&Config::json_schema>},
      {"regex", at<&Config::regex>},
      {"grammar", at<&Config::grammar>},
      {"grammar_syntax", at<&Config::grammar_syntax>},
      {"grammar_triggers", at<&Config::grammar_triggers>},
      {"choice", at<&Config::choice>},
      {"schema_key_order", at<&Config::schema_key_order>},
      {"fixed_whitespace", at<&Config::fixed_whitespace>},
      {"whitespace_pattern", at<&Config::whitespace_pattern>},
      {"close_objects", at<&Config::close_objects>},
      {"lenient_schema", at<&Config::lenient_schema>},
      {"tools", at<&Config::tools>},
      {"tool_choice", at<&Config::tool_choice>},
      {"parallel_tool_calls", at<&Config::parallel_tool_calls>},
      {"tool_call_before", at<&Config::tool_call_before>},
      {"tool_call_after", at<&Config::tool_call_after>},
      {"free_unmarked_calls", at<&Config::free_unmarked_calls>},
      {"newline_after_calls", at<&Config::newline_after_calls>},
      {"chat_format", at<&Config::chat_format>},
      {"reasoning_open", at<&Config::reasoning_open>},
      {"reasoning_budget", at<&Config::reasoning_budget>, not_negative},
      {"text_so_far", at<&Config::text_so_far>},
      {"finish_in_time", at<&Config::finish_in_time>},
      {"stop_ids_wait", at<&Config::stop_ids_wait>},
      {"n", at<&Config::n>, {1, max_samples}},
      {"max_tokens", at<&Config::max_tokens>, not_negative},
      {"max_length", at<&Config::max_length>, not_negative},
      {"stop", at<&Config::stop>},
      {"stop_regex", at<&Config::stop_regex>},
      {"include_stop", at<&Config::include_stop>},
      {"eos_ids", at<&Config::eos_ids>},
      {"extra_stop_ids", at<&Config::extra_stop_ids>},
      {"ignore_eos", at<&Config::ignore_eos>},
      {"logprobs", at<&Config::logprobs>},
      {"top_logprobs", at<&Config::top_logprobs>, not_negative},
      {"logprob_kind", at<&Config::logprob_kind>},
      {"prompt_logprobs", at<&Config::prompt_logprobs>, not_negative},
      {"num_beams", at<&Config::num_beams>, {1}},
      {"length_penalty", at<&Config::length_penalty>},
      {"early_stopping", at<&Config::early_stopping>},
      {"draw_rule", at<&Config::draw_rule>},
      {"seed", at<&Config::seed>},
      {"stream", at<&Config::stream>},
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
  static const Config defaults{.origin = {.fresh_seed = 0}};
  return defaults;
}

/// What a record means by leaving a setting out. It stays so, whatever becomes of the defaults.
inline const Config& record_defaults() {
  static const Config defaults{
      .origin = {.fresh_seed = 0}, .finish_in_time = false, .stop_ids_wait = false};
  return defaults;
}

inline bool is_given(const Config& config, std::string_view name) {
  const std::vector<std::string>& given = config.origin.given;
  return std::find(given.begin(), given.end(), name) != given.end();
}

inline void mark_given(Config& config, std::string_view name) {
  if (!is_given(config, name)) config.origin.given.emplace_back(name);
}

inline bool lists(const std::vector<StageKind>& order, StageKind kind) {
  return std::find(order.begin(), order.end(), kind) != order.end();
}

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
inline Status check_together(const Config& config) {
  constexpr ErrorCode code = ErrorCode::bad_config;
  if (config.order.size() > max_order)
    return make_error(code, "the order has more than ", max_order, " stages");
  if (config.grammar_triggers.size() > max_triggers) {
    return make_error(ErrorCode::limit_exceeded, "grammar_triggers has more than ", max_triggers,
                      " triggers");
  }
  if (const auto names = text_constraints(config); names.size() > 1)
    return make_error(code, "both ", names[0], " and ", names[1], " are given; choose one");
  if (config.tool_choice == ToolChoice::required && config.tools.empty())
    return make_error(code, "tool_choice asks for a call, but tools has no function");
  return {};
}

/// A config that was filled by hand is held to the ranges of the native dialect.
inline Status check_config(const Config& config) {
  std::optional<Error> error;
  Config scratch = native_defaults();
  for (const Setting& setting : settings()) setting.copy(config, scratch, error);
  return error ? Status{*error} : check_together(config);
}

}  // namespace tokendraw::detail::configs
