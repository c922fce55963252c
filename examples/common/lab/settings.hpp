#pragma once

// A config from settings as people type them.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/lab/cells.hpp"
#include "common/lab/options.hpp"
#include "tokendraw/config.hpp"
#include "tokendraw/config/plan.hpp"
#include "tokendraw/config/settings.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"

namespace lab {

using td::detail::Json;

/// JSON as it stands; or a number as people type it, a word, or a list of those with commas.
inline Json value_of(const std::string& text) {
  if (td::Result<Json> json = td::detail::parse_json(text)) return std::move(*json);
  if (text.find(',') != std::string::npos && text.find_first_of("[{") == std::string::npos) {
    Json list = Json::array();
    for (const Cell& cell : cells_of(text, false)) list.push(value_of(cell.text));
    return list;
  }
  const std::optional<double> number = Json::number_from_text(text).to_double();
  const bool plain = text.find_first_not_of("-.0123456789") == std::string::npos &&
                     std::count(text.begin(), text.end(), '.') <= 1 && text.rfind('-') + 1 <= 1;
  return number && plain ? Json::number(*number) : Json::string(text);
}

/// The settings as a native config.
inline td::Result<Json> json_of(const std::vector<Setting>& settings) {
  Json json = Json::object();
  for (const auto& [name, text] : settings) {
    if (json.find(name) != nullptr) return fault("--", name, " is given twice");
    Json value = value_of(text);
    if (name == "order" && value.is_string()) {
      json.add(name, Json::array()).push(std::move(value));
    } else {
      json.add(name, std::move(value));
    }
  }
  return json;
}

/// Deals the places of the flagged stages out again, in the order of the flags.
inline void follow_flags(const Json& flags, std::vector<td::StageKind>& order) {
  namespace configs = td::detail::configs;
  std::vector<td::StageKind> flagged;
  for (const auto& flag : flags.members()) {
    const configs::Setting* setting = configs::find_setting(flag.key);
    if (setting != nullptr && setting->stage && !configs::lists(flagged, *setting->stage))
      flagged.push_back(*setting->stage);
  }
  auto next = flagged.begin();
  for (td::StageKind& kind : order) {
    if (configs::lists(flagged, kind)) kind = *next++;
  }
}

/// The stages run in the order of their settings, unless one of those is `order`.
inline td::Result<td::Config> config_of(const std::vector<Setting>& settings) {
  const td::Result<Json> json = json_of(settings);
  if (!json) return json.error();
  td::Result<td::Config> config = td::Config::try_parse(write_json(*json));
  if (config && json->find("order") == nullptr) follow_flags(*json, config->order);
  return config;
}

}  // namespace lab
