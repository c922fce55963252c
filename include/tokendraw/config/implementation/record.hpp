#pragma once

// The native dialect: a stored format, which every later release must read.

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/config/check_limits.hpp"
#include "tokendraw/config/plan.hpp"
#include "tokendraw/config/rules.hpp"
#include "tokendraw/config/settings.hpp"
#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/simd/float_mode.hpp"

namespace tokendraw {
namespace detail::configs {

inline constexpr Count record_version = 1;
inline constexpr std::string_view record_generator = "philox4x64-10";

/// The fewest letters to insert, delete or change, with case ignored.
inline std::size_t edit_distance(std::string_view typed, std::string_view name) {
  std::vector<std::size_t> row(name.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : typed) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t changed = diagonal + ((letter | 32) == (name[at - 1] | 32) ? 0 : 1);
      diagonal = std::exchange(row[at], (std::min)({changed, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

/// The native name that `typed` most likely means. `others` holds other dialects' names for them.
inline std::string_view nearest_name(std::string_view typed, std::span<const Rules> others) {
  std::string_view nearest;
  std::size_t least = std::string_view::npos;
  const auto consider = [&](std::string_view spelling, std::string_view name) {
    const std::size_t distance = edit_distance(typed.substr(0, 64), spelling);
    if (distance >= least || name.empty()) return;
    least = distance;
    nearest = name;
  };
  for (const Setting& setting : settings()) consider(setting.name, setting.name);
  consider("version", "version");
  consider("generator", "generator");
  for (const Rules rules : others) {
    for (const Rule& rule : rules) consider(rule.key, rule.setting);
  }
  return nearest;
}

inline void read_native(const Field& body, Config& config, std::span<const Rules> others) {
  // A later format may have other names, so its version is the error to report.
  if (const Field version = body["version"]; version && version.json().to_int64() != record_version)
    version.refuse(concat(record_version, ", the format that this release reads"));
  if (const Field generator = body["generator"]; generator && !generator.is(record_generator))
    generator.refuse(record_generator);
  if (body["version"]) {
    config.finish_in_time = record_defaults().finish_in_time;
    config.stop_ids_wait = record_defaults().stop_ids_wait;
    // A record must give a sampler wherever its request did.
    config.origin.budget_is_advice = true;
  }

  for (const JsonMember& member : body.json().members()) {
    if (!body) return;
    if (member.key == "version" || member.key == "generator") continue;
    const Field field = body.child(&member.value, member.key);
    const Setting* setting = find_setting(member.key);
    if (setting == nullptr) {
      return field.fail(ErrorCode::bad_config, concat("is not a setting; did you mean ",
                                                      nearest_name(member.key, others), "?"));
    }
    if (!field) continue;
    if (member.key == "json_schema") {
      config.json_schema = schema_in(field);
    } else if (member.key == "logit_bias") {
      read_biases(field, {}, false, config);
    } else {
      setting->member.read(field, setting->range, config);
    }
    mark_given(config, setting->name);
  }

  for (const Setting& setting : settings()) {
    if (setting.stage && is_on(config, *setting.stage) && !lists(config.order, *setting.stage)) {
      body["order"].fail(ErrorCode::bad_config,
                         concat("leaves out ", name_of(*setting.stage), ", which is turned on"));
    }
  }
}

/// One setting a line: all those of the stages that run, and the others where they are not off.
inline std::string write_record(const Config& config) {
  std::string text = concat("{\n  \"version\": ", record_version);
  for (const Setting& setting : settings()) {
    if (setting.name == "seed") text += concat(",\n  \"generator\": \"", record_generator, "\"");
    if (setting.stage && !lists(config.order, *setting.stage)) continue;
    const bool always = setting.stage ? !setting.name.starts_with("dynatemp")
                                      : setting.name == "order" || setting.name == "stream";
    if (always || setting.differs(config, record_defaults())) {
      text += concat(",\n  \"", setting.name, "\": ", write_json(setting.member.write(config)));
    }
  }
  return text + "\n}\n";
}

}  // namespace detail::configs

TOKENDRAW_ENTRY_POINT Result<std::string> Config::try_to_json() const {
  const detail::DefaultFloatMode mode;
  if (const Status valid = detail::configs::check_config(*this); !valid) return valid.error();
  std::string text = detail::configs::write_record(detail::configs::settled(*this));
  // A text that is not UTF-8, or a list past the limits, would give a record that never opens.
  if (const auto read = detail::parse_json(text, detail::configs::json_limits_of(std::nullopt));
      !read) {
    return detail::make_error(read.error().code(),
                              "the config cannot be recorded: ", read.error().what());
  }
  return text;
}

}  // namespace tokendraw
