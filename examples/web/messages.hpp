#pragma once

// The parts of the JSON that passes between the page and the library.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/lab/figures.hpp"
#include "common/lab/settings.hpp"

namespace web {

namespace td = tokendraw;
using td::detail::Json;

inline const Json& field(const Json& request, std::string_view key) {
  const Json* found = request.find(key);
  if (found == nullptr) throw lab::fault("the request has no ", key);
  return *found;
}

/// The request's `settings`: native names, each with its value as it was typed.
inline td::Config config_in(const Json& request) {
  std::vector<lab::Setting> settings;
  for (const auto& [name, value] : field(request, "settings").members())
    settings.push_back({name, value.text()});
  return lab::config_of(settings).value();
}

/// A message may quote a text up to the middle of a character, which JSON cannot hold.
inline Json text(std::string_view bytes) { return Json::string(lab::printable(bytes, true)); }

/// A number with its spelling, so that the page rounds nothing itself.
inline Json figure(double value, std::string_view spelling) {
  Json json = Json::object();
  json.add("value", Json::number(value));
  json.add("text", text(spelling));
  return json;
}

inline Json percentage(double share) { return figure(share, lab::percent(share)); }

inline Json decimal(double value, int places) { return figure(value, lab::fixed(value, places)); }

inline void append_texts(Json& list, std::span<const std::string> texts) {
  for (const std::string& each : texts) list.push(text(each));
}

}  // namespace web
