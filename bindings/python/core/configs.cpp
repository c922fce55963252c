#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "objects.hpp"
#include "options.hpp"
#include "tokendraw/config/settings.hpp"

namespace tokendraw::python {
namespace {

Config parse_config(nb::handle request, nb::handle given_dialect, nb::handle given_defaults,
                    nb::handle given_limits) {
  const auto text = take<std::string_view>(request, "request");
  const auto dialect = take<Dialect>(given_dialect, "dialect");
  const auto limits = take<std::optional<RequestLimits>>(given_limits, "limits");
  std::optional<Native<Config>> defaults;
  if (!given_defaults.is_none()) defaults = take_config(given_defaults, "defaults");
  return without_gil([&] {
    if (limits) return Config::parse(text, dialect, defaults ? **defaults : Config{}, *limits);
    return defaults ? Config::parse(text, dialect, **defaults) : Config::parse(text, dialect);
  });
}

/// The JSON of a native setting, with null for no limit. None if there is no such setting.
nb::object setting_of(Config& self, nb::handle given) {
  const auto name = take<std::string_view>(given, "name");
  if (name == "seed") return to_python(concat(self.generator().seed()));
  const detail::configs::Setting* setting = detail::configs::find_setting(name);
  if (setting == nullptr) return nb::none();
  const auto json_in = [&](const Config& config) {
    return detail::write_json(setting->member.write(config));
  };
  const std::string json = json_in(self);
  // A setting that is text, and so empty by default, may hold that word too.
  const bool is_unlimited = json == R"("unlimited")" && json_in(Config{}) != R"("")";
  return to_python(is_unlimited ? "null" : json);
}

/// The other way of `Options`.
struct DictWriter {
  template <std::movable T>
  void operator()(const char* key, T& value) {
    if constexpr (HasFields<T>) {
      DictWriter inner;
      each_field(inner, value);
      dict[key] = inner.dict;
    } else {
      dict[key] = to_python(value);
    }
  }

  nb::dict dict;
};

nb::dict server_limits() {
  RequestLimits limits;
  DictWriter writer;
  each_field(writer, limits);
  return writer.dict;
}

}  // namespace

void bind_configs(nb::module_& module) {
  define(module, "parse_config", parse_config);
  define(module, "server_limits", server_limits);
  nb::class_<Config> type{module, "Config"};
  define(type, "setting", setting_of);
  define(type, "to_json", [](Config& self) { return to_python(self.to_json()); });
  define(type, "dialect", [](Config& self) { return name_of(self.dialect); });
  define(type, "notes", [](Config& self) { return to_python(self.notes); });
  define(type, "stop_ids", [](Config& self) { return to_python(self.stop_ids()); });
  define(type, "make_grammar", [](Config& self) -> nb::object {
    std::optional<Grammar> grammar = without_gil([&] { return make_grammar(self); });
    return grammar ? nb::cast(std::move(*grammar)) : nb::none();
  });
  define(type, "with_fallback_seed", [](Config& self, nb::handle seed) {
    Config copy = self;
    copy.origin.fresh_seed = take<std::uint64_t>(seed, "seed");
    return copy;
  });
}

}  // namespace tokendraw::python
