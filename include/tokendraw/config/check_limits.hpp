#pragma once

// Holds a config to its `RequestLimits`, in one pass and before anything is built.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/config/plan.hpp"
#include "tokendraw/config/request_limits.hpp"
#include "tokendraw/config/settings.hpp"
#include "tokendraw/core/parameters.hpp"
#include "tokendraw/json/parse.hpp"

namespace tokendraw::detail::configs {

/// Those for a request's JSON: the fixed ones, or the host's where they are lower.
inline JsonLimits json_limits_of(const std::optional<RequestLimits>& limits) {
  JsonLimits json{max_bytes, max_values, max_depth};
  if (limits && limits->json_bytes < static_cast<Count>(max_bytes)) {
    json.bytes = static_cast<std::size_t>(limits->json_bytes);
    json.bytes_note = ", the limit RequestLimits::json_bytes";
  }
  if (limits && limits->json_values < static_cast<Count>(max_values)) {
    json.values = static_cast<std::size_t>(limits->json_values);
    json.values_note = ", the limit RequestLimits::json_values";
  }
  return json;
}

/// The host's own mistakes. Grammars and schemas check their limits themselves.
inline Status check_parameters(const RequestLimits& limits) {
  return check_all({check_count("RequestLimits::row_width", limits.row_width.value_or(1), 1),
                    check_count("RequestLimits::json_bytes", limits.json_bytes, 0),
                    check_count("RequestLimits::json_values", limits.json_values, 0),
                    check_count("RequestLimits::samples", limits.samples, 1),
                    check_count("RequestLimits::top_logprobs", limits.top_logprobs, 0),
                    check_count("RequestLimits::listed_ids", limits.listed_ids, 0),
                    check_count("RequestLimits::stop_bytes", limits.stop_bytes, 0),
                    check_count("RequestLimits::encoded_bytes", limits.encoded_bytes, 0),
                    check_count("RequestLimits::dry_breakers", limits.dry_breakers, 0),
                    check_count("RequestLimits::repeat_length", limits.repeat_length, 0),
                    check_count("RequestLimits::stage_repeats", limits.stage_repeats, 1),
                    check_count("RequestLimits::patterns", limits.patterns, 0),
                    check_count("RequestLimits::text_so_far_bytes", limits.text_so_far_bytes, 0)});
}

/// Refuses an id past the row, if the host gave its width.
inline Status check_in_row(const Config& config, std::string_view setting,
                           std::span<const Token> ids) {
  if (!config.limits || !config.limits->row_width) return {};
  const Count width = *config.limits->row_width;
  for (const Token id : ids) {
    if (id < width) continue;
    return make_error(ErrorCode::bad_token, setting, " names token ", id,
                      ", but the model's ids end at ", width - 1);
  }
  return {};
}

/// An empty text counts as one byte, since it costs as much.
inline Count bytes_of(const std::string& text) { return std::max<Count>(std::ssize(text), 1); }

inline Count bytes_of(const std::vector<std::string>& texts) {
  Count total = 0;
  for (const std::string& text : texts) total += bytes_of(text);
  return total;
}

/// DRY tells repeats apart until its penalty, a power of the base, is past a float32: e^88.72.
inline Count longest_dry_repeat(const Config& config) {
  const double growth = config.dry_base > 1 ? 88.72 / std::log(config.dry_base) : 0;
  const Count allowed = std::clamp<Count>(config.dry_allowed_length, 0, unlimited / 2);
  return (std::min)(allowed + static_cast<Count>(growth), config.dry_window);
}

inline Status check_at_most(std::string_view what, Count found, std::string_view name,
                            Count limit) {
  if (found <= limit) return {};
  return make_error(ErrorCode::limit_exceeded, what, " is ",
                    found == unlimited ? "unlimited" : concat(found),
                    "; the limit RequestLimits::", name, " is ", limit);
}

inline Status check_id_lists(const Config& config, const RequestLimits& limits) {
  Status in_row;
  Count listed = 0;
  const auto check = [&](std::string_view setting, std::span<const Token> ids) {
    listed += std::ssize(ids);
    if (in_row) in_row = check_in_row(config, setting, ids);
  };
  for (const TokenBias& bias : config.logit_bias) check("logit_bias", {&bias.id, 1});
  for (const BiasedSequence& bias : config.sequence_bias) check("sequence_bias", bias.tokens);
  for (const std::vector<Token>& word : config.bad_words_ids) check("bad_words_ids", word);
  check("allowed_token_ids", config.allowed_token_ids);
  check("suppress_tokens", config.suppress_tokens);
  check("begin_suppress_tokens", config.begin_suppress_tokens);
  check("forced_bos_ids", config.forced_bos_ids);
  check("forced_eos_ids", config.forced_eos_ids);
  check("eos_ids", config.eos_ids);
  check("extra_stop_ids", config.extra_stop_ids);
  for (const GrammarTrigger& trigger : config.grammar_triggers) {
    if (trigger.kind == TriggerKind::token) check("grammar_triggers", {&trigger.token, 1});
  }
  if (!in_row) return in_row;
  return check_at_most("the number of token ids in the request's lists", listed, "listed_ids",
                       limits.listed_ids);
}

inline Status check_stage_repeats(const Config& config, const RequestLimits& limits) {
  for (const StageKind kind : native_order()) {
    if (!is_on(config, kind)) continue;
    Status few = check_at_most(concat("the number of ", name_of(kind), " stages in the order"),
                               std::count(config.order.begin(), config.order.end(), kind),
                               "stage_repeats", limits.stage_repeats);
    if (!few) return few;
  }
  return {};
}

inline Status check_dry(const Config& config, const RequestLimits& limits) {
  if (!is_on(config, StageKind::dry)) return {};
  return check_all(
      {check_at_most("the number of dry_sequence_breakers",
                     std::ssize(config.dry_sequence_breakers), "dry_breakers", limits.dry_breakers),
       check_at_most("the longest repeat that counts under this dry_base and dry_allowed_length",
                     longest_dry_repeat(config), "repeat_length", limits.repeat_length)});
}

/// What the output is searched for, and the text that it goes on from.
inline Status check_scanned_texts(const Config& config, const RequestLimits& limits) {
  Count patterns = std::ssize(config.stop_regex);
  Count bytes = bytes_of(config.stop) + bytes_of(config.stop_regex);
  for (const GrammarTrigger& trigger : config.grammar_triggers) {
    bytes += bytes_of(trigger.text);
    patterns += Count{is_pattern(trigger)};
  }
  const bool reads_text = offers_tools(config) || !text_constraints(config).empty();
  return check_all(
      {check_at_most("the number of regexes in stop_regex and grammar_triggers", patterns,
                     "patterns", limits.patterns),
       check_at_most(bytes == bytes_of(config.stop)
                         ? "the number of bytes in the stop strings"
                         : "the number of bytes in the stop strings, stop regexes and triggers",
                     bytes, "stop_bytes", limits.stop_bytes),
       check_at_most("the number of bytes in text_so_far",
                     reads_text ? std::ssize(config.text_so_far) : 0, "text_so_far_bytes",
                     limits.text_so_far_bytes)});
}

inline Status check_limits(const Config& config) {
  if (!config.limits) return {};
  const RequestLimits& limits = *config.limits;
  Count encoded = bytes_of(config.bad_words);
  for (const TextBias& bias : config.text_bias) encoded += bytes_of(bias.text);
  return check_all({
      check_parameters(limits),
      check_id_lists(config, limits),
      check_at_most("n", config.n, "samples", limits.samples),
      check_at_most("num_beams", config.num_beams, "samples", limits.samples),
      check_at_most("top_logprobs", config.top_logprobs, "top_logprobs", limits.top_logprobs),
      check_at_most("prompt_logprobs", config.prompt_logprobs.value_or(0), "top_logprobs",
                    limits.top_logprobs),
      check_scanned_texts(config, limits),
      check_at_most("the number of bytes in bad_words and in biases given as text", encoded,
                    "encoded_bytes", limits.encoded_bytes),
      check_at_most("no_repeat_ngram_size", config.no_repeat_ngram_size, "repeat_length",
                    limits.repeat_length),
      check_dry(config, limits),
      check_stage_repeats(config, limits),
  });
}

}  // namespace tokendraw::detail::configs
