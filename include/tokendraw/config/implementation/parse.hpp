#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/config/check_limits.hpp"
#include "tokendraw/config/dialects/anthropic.hpp"
#include "tokendraw/config/dialects/constraints.hpp"
#include "tokendraw/config/dialects/gemini.hpp"
#include "tokendraw/config/dialects/llama_cpp.hpp"
#include "tokendraw/config/dialects/openai.hpp"
#include "tokendraw/config/dialects/transformers.hpp"
#include "tokendraw/config/dialects/vllm.hpp"
#include "tokendraw/config/implementation/record.hpp"
#include "tokendraw/config/layers.hpp"
#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/simd/float_mode.hpp"

namespace tokendraw {
namespace detail::configs {

/// Ours alone, which a request may add to any server's fields.
inline constexpr auto own_rules = std::to_array<Rule>({{"draw_rule"}});

/// Where a dialect looks up a sampling field that is not its own, since clients mix them.
inline constexpr auto all_rules = std::to_array<Rules>(
    {vllm_rules, llama_rules, transformers_rules, openai_rules, anthropic_rules, own_rules});

/// What an empty request means.
inline Config defaults_of(Dialect dialect) {
  Config config = native_defaults();
  config.dialect = dialect;
  switch (dialect) {
    case Dialect::native: break;
    case Dialect::llama_cpp: set_llama_defaults(config); break;
    case Dialect::transformers: set_transformers_defaults(config); break;
    case Dialect::vllm: set_vllm_defaults(config); break;
    case Dialect::openai: set_openai_defaults(config); break;
    case Dialect::anthropic: set_anthropic_defaults(config); break;
    case Dialect::gemini: set_gemini_defaults(config); break;
  }
  return config;
}

inline void read_object(const Field& object, Rules own, Config& config) {
  using Keys = RuleReader::Keys;
  RuleReader reader{object, config,
                    config.dialect == Dialect::gemini ? Keys::either_case : Keys::exact};
  reader.apply(own);
  reader.apply(constraint_rules);
  for (const Rules others : all_rules) {
    // A model's file must mean here what it means to Transformers.
    if (config.dialect == Dialect::transformers) {
      reader.note(others, "Transformers ignores it");
    } else {
      reader.apply(others);
    }
  }
}

inline void read_request(const Field& body, Config& config) {
  switch (config.dialect) {
    case Dialect::native: return read_native(body, config, all_rules);
    case Dialect::llama_cpp: return read_object(body, llama_rules, config);
    case Dialect::transformers: return read_object(body, transformers_rules, config);
    case Dialect::vllm:
      read_object(body["sampling_params"], vllm_rules, config);
      return read_object(body, vllm_rules, config);
    case Dialect::openai: return read_object(body, openai_rules, config);
    case Dialect::anthropic: return read_object(body, anthropic_rules, config);
    case Dialect::gemini:
      read_object(body.in_either_case("generation_config"), gemini_rules, config);
      read_object(body["config"], gemini_rules, config);
      return read_object(body, gemini_rules, config);
  }
}

/// Says which of the settings that the request turned on come to nothing.
inline void note_idle(const Config& request, Config& config) {
  const std::vector<StageKind> running = settled(config).order;
  const std::string_view why = config.greedy                 ? "the config is greedy"
                               : runs_mirostat_alone(config) ? "mirostat takes its place"
                                                             : "the order leaves it out";
  std::optional<StageKind> last;
  for (const Setting& setting : settings()) {
    if (!setting.stage || setting.stage == last || !is_given(request, setting.name)) continue;
    last = setting.stage;
    if (is_on(config, *last) && !lists(running, *last))
      config.notes.push_back(concat(name_of(*last), " has no effect: ", why));
  }
  if (config.num_beams > 1 && config.draw_rule == DrawRule::race && is_given(request, "draw_rule"))
    config.notes.emplace_back("draw_rule has no effect: a beam search draws nothing");
  if (!offers_tools(config)) return;
  if (!tools_need_mask(config)) {
    config.notes.emplace_back(
        "tools has no effect without a vocabulary: an optional call is not checked");
  } else if (config.tool_choice == ToolChoice::required) {
    for (const std::string_view name : text_constraints(config))
      config.notes.push_back(concat(name, " has no effect: the output must be a tool call"));
  }
}

inline Result<Config> parse(std::string_view text, Dialect dialect, const Config* defaults,
                            const std::optional<RequestLimits>& limits) {
  const DefaultFloatMode mode;
  if (const Status valid = limits ? check_parameters(*limits) : Status{}; !valid)
    return valid.error();
  const Result<Json> json = parse_json(text, json_limits_of(limits));
  if (!json) return json.error();
  std::optional<Error> error;
  const Field body{&*json, "", error};
  if (!json->is_object()) body.refuse("a JSON object");

  Config request = defaults_of(dialect);
  request.limits = limits;
  read_request(body, request);
  mark_implied(request);
  Config config = defaults != nullptr
                      ? layered(request, *defaults, defaults_of(defaults->dialect), error)
                      : request;
  if (dialect == Dialect::transformers) finish_transformers(body, config);
  if (dialect == Dialect::vllm) finish_vllm(body, config);
  if (error) return *error;

  std::erase(config.stop, std::string{});
  if (const Status valid = check_together(config); !valid) return valid.error();
  if (const Status within = check_limits(config); !within) return within.error();
  note_idle(request, config);
  config.origin.fresh_seed = random_seed();
  return config;
}

}  // namespace detail::configs

TOKENDRAW_ENTRY_POINT Result<Config> Config::try_parse(std::string_view json, Dialect dialect) {
  return detail::configs::parse(json, dialect, nullptr, std::nullopt);
}

TOKENDRAW_ENTRY_POINT Result<Config> Config::try_parse(std::string_view json, Dialect dialect,
                                                       const Config& defaults) {
  return detail::configs::parse(json, dialect, &defaults, defaults.limits);
}

TOKENDRAW_ENTRY_POINT Result<Config> Config::try_parse(std::string_view json, Dialect dialect,
                                                       const Config& defaults,
                                                       const RequestLimits& limits) {
  return detail::configs::parse(json, dialect, &defaults, limits);
}

}  // namespace tokendraw
