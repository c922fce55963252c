#pragma once

// A dialect is a table of rules, each of which takes one key of a request to a setting.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/config/settings.hpp"

namespace tokendraw::detail::configs {

struct Rule {
  std::string_view key;
  /// The setting that it fills. Of two keys for one setting, the first in the table wins.
  std::string_view setting = key;
  std::optional<AllowedRange> range{};  ///< Where it is not the setting's own.
  /// In place of the setting's reader, for a value of another shape.
  void (*read)(const Field&, const AllowedRange&, Config&) = nullptr;
};

using Rules = std::span<const Rule>;

/// Applies tables of rules to one JSON object. A key belongs to the first table that has it.
class RuleReader {
 public:
  enum class Keys { exact, either_case };

  RuleReader(const Field& object, Config& config, Keys keys = Keys::exact)
      : object_{object}, config_{config}, keys_{keys} {}

  void apply(Rules rules) {
    for (const Rule& rule : rules) {
      if (const Field field = claim(rule.key)) read(rule, field);
    }
  }

  /// For keys that the dialect knows to be another's, and leaves alone.
  void note(Rules rules, std::string_view why) {
    for (const Rule& rule : rules) {
      if (claim(rule.key)) config_.notes.push_back(concat(rule.key, " has no effect: ", why));
    }
  }

 private:
  /// The field, unless a table has had it.
  Field claim(std::string_view key) {
    Field field = keys_ == Keys::exact ? object_[key] : object_.in_either_case(key);
    for (const Json* claimed : claimed_) {
      if (claimed == &field.json()) return object_.child(nullptr, key);
    }
    if (field) claimed_.push_back(&field.json());
    return field;
  }

  void read(const Rule& rule, const Field& field) {
    if (is_given(config_, rule.setting)) return;
    const Setting* setting = find_setting(rule.setting);
    const AllowedRange range =
        rule.range.value_or(setting != nullptr ? setting->range : AllowedRange{});
    if (setting != nullptr && means_off(field, range)) {
      const Json off = setting->member.write(native_defaults());
      setting->member.read(field.child(&off, "off"), setting->range, config_);
    } else if (rule.read != nullptr) {
      rule.read(field, range, config_);
    } else if (setting != nullptr) {
      setting->member.read(field, range, config_);
    }
    if (setting != nullptr) mark_given(config_, setting->name);
  }

  const Field& object_;
  Config& config_;
  Keys keys_;
  std::vector<const Json*> claimed_;
};

// What several dialects share.

/// Whether the field is empty, false or the number `off`.
inline bool is_off(const Field& field, double off) {
  const Json& json = field.json();
  const bool empty = (json.is_array() || json.is_object() || json.is_string()) &&
                     json.items().empty() && json.members().empty() && json.text().empty();
  return !field || empty || json.is_false() || json.to_double() == off;
}

inline void refuse_unless_off(const Field& field, const AllowedRange& range, Config& /*config*/) {
  if (!is_off(field, range.low)) field.unsupported();
}

/// A field that is refused unless it is empty, false or the number `off`.
constexpr Rule unsupported(std::string_view key, double off = -no_bound) {
  return {key, "", AllowedRange{off}, refuse_unless_off};
}

inline void note_for_engine(const Field& field, const AllowedRange& /*range*/, Config& config) {
  if (field)
    config.notes.push_back(concat(field.path(), " has no effect: it is for the engine to honour"));
}

inline void note_unless_off(const Field& field, const AllowedRange& range, Config& config) {
  if (!is_off(field, range.low)) note_for_engine(field, range, config);
}

inline void note_if_false(const Field& field, const AllowedRange& range, Config& config) {
  if (field.json().is_false()) note_for_engine(field, range, config);
}

/// A field that is for the engine, and is noted unless it is empty, false or the number `off`.
constexpr Rule noted(std::string_view key, double off = -no_bound) {
  return {key, "", AllowedRange{off}, note_unless_off};
}

/// The same for a flag that is true by default.
constexpr Rule noted_if_false(std::string_view key) { return {key, "", {}, note_if_false}; }

/// For a flag that another field implies. It then goes over the defaults too.
inline void set_flag(Config& config, bool Config::*flag, std::string_view name, bool value) {
  config.*flag = value;
  mark_given(config, name);
}

/// Moves one stage to just before another.
inline void move_stage(Config& config, StageKind kind, StageKind before) {
  std::erase(config.order, kind);
  config.order.insert(std::find(config.order.begin(), config.order.end(), before), kind);
}

/// `{"id": bias}` or `[[id, bias]]`. With `takes_text`, a text may stand for an id.
inline void read_biases(const Field& field, const AllowedRange& range, bool takes_text,
                        Config& config) {
  for (const JsonMember& member : field.json().members()) {
    if (!field) return;
    const double bias = bias_in(field.child(&member.value, member.key), range);
    const std::size_t sign = member.key.starts_with('-') ? 1 : 0;
    if (member.key.size() > sign &&
        member.key.find_first_not_of("0123456789", sign) == std::string::npos) {
      const Json id = Json::number_from_text(member.key);
      read(field.child(&id, "key"), range, config.logit_bias.emplace_back(TokenBias{0, bias}).id);
    } else if (takes_text) {
      config.text_bias.push_back({member.key, bias});
    } else {
      const Json key = Json::string(member.key);
      field.child(&key, "key").refuse("a token id");
    }
  }
  if (field.json().is_object()) return;
  for (std::size_t at = 0; at < field.size(); ++at) {
    const Field pair = field.item(at);
    if (takes_text && !pair.json().items().empty() && pair.json().items()[0].is_string()) {
      read(pair, range, config.text_bias.emplace_back());
    } else {
      read(pair, range, config.logit_bias.emplace_back());
    }
  }
}

inline void read_id_biases(const Field& field, const AllowedRange& range, Config& config) {
  read_biases(field, range, false, config);
  mark_given(config, "text_bias");
}

/// A negative seed is taken modulo 2^64.
inline void read_signed_seed(const Field& field, const AllowedRange& range, Config& config) {
  if (const std::optional<Count> seed = field.json().to_int64()) {
    config.seed = static_cast<std::uint64_t>(*seed);
  } else {
    read(field, range, config.seed);
  }
}

/// -1 asks for a fresh seed.
inline void read_seed_or_fresh(const Field& field, const AllowedRange& range, Config& config) {
  if (field.json().to_int64() != -1) read_signed_seed(field, range, config);
}

/// `range.high` is the most strings allowed.
inline void read_few_stops(const Field& field, const AllowedRange& range, Config& config) {
  read(field, range, config.stop);
  if (static_cast<double>(config.stop.size()) > range.high)
    field.fail(ErrorCode::bad_config, concat("has more than ", range.high, " strings"));
}

/// A number of alternatives; -1, if the range has it, is all.
inline Count alternatives_in(const Field& field, const AllowedRange& range) {
  Count count = 0;
  read(field, range, count);
  return count < 0 ? unlimited : count;
}

inline void read_top_logprobs(const Field& field, const AllowedRange& range, Config& config) {
  config.top_logprobs = alternatives_in(field, range);
  if (config.top_logprobs == 0 || is_given(config, "logprobs")) return;
  config.logprobs = true;
  mark_given(config, "logprobs");
}

/// A flag, as in a chat request, or a number of alternatives, as in a completion request.
inline void read_logprobs(const Field& field, const AllowedRange& range, Config& config) {
  config.logprobs = !field.json().is_false();
  if (field.json().is_bool()) return;
  config.top_logprobs = alternatives_in(field, range);
  mark_given(config, "top_logprobs");
}

}  // namespace tokendraw::detail::configs
