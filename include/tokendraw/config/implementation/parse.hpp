#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/config/check_limits.hpp"
#include "tokendraw/config/dialects/anthropic.hpp"
#include "tokendraw/config/dialects/constraints.hpp"
#include "tokendraw/config/dialects/gemini.hpp"
#include "tokendraw/config/dialects/llama_cpp.hpp"
#include "tokendraw/config/dialects/ollama.hpp"
#include "tokendraw/config/dialects/openai.hpp"
#include "tokendraw/config/dialects/prefill.hpp"
#include "tokendraw/config/dialects/reasoning.hpp"
#include "tokendraw/config/dialects/sglang.hpp"
#include "tokendraw/config/dialects/tools.hpp"
#include "tokendraw/config/dialects/transformers.hpp"
#include "tokendraw/config/dialects/triggers.hpp"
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
inline constexpr auto all_rules =
    std::to_array<Rules>({vllm_rules, llama_rules, transformers_rules, openai_rules,
                          anthropic_rules, sglang_rules, ollama_rules, reasoning_rules, own_rules});

/// What an empty request means.
inline Config defaults_of(Dialect dialect) {
  Config config = native_defaults();
  config.dialect = dialect;
  config.free_unmarked_calls = dialect != Dialect::native;
  config.newline_after_calls = dialect != Dialect::native;
  switch (dialect) {
    case Dialect::native: break;
    case Dialect::llama_cpp: set_llama_defaults(config); break;
    case Dialect::transformers: set_transformers_defaults(config); break;
    case Dialect::vllm: set_vllm_defaults(config); break;
    case Dialect::openai: set_openai_defaults(config); break;
    case Dialect::anthropic: set_anthropic_defaults(config); break;
    case Dialect::gemini: set_gemini_defaults(config); break;
    case Dialect::sglang: set_sglang_defaults(config); break;
    case Dialect::ollama: set_ollama_defaults(config); break;
  }
  return config;
}

inline void read_object(const Field& object, std::initializer_list<Rules> own, Config& config) {
  using Keys = RuleReader::Keys;
  RuleReader reader{object, config,
                    config.dialect == Dialect::gemini ? Keys::either_case : Keys::exact};
  for (const Rules rules : own) reader.apply(rules);
  reader.apply(constraint_rules);
  reader.apply(tool_rules);
  for (const Rules others : all_rules) {
    // A model's file must mean here what it means to Transformers.
    if (config.dialect == Dialect::transformers) {
      reader.note(others, "Transformers ignores it");
    } else {
      reader.apply(others);
    }
  }
}

inline void read_own_objects(const Field& body, Config& config) {
  switch (config.dialect) {
    case Dialect::native: return read_native(body, config, all_rules);
    case Dialect::llama_cpp: return read_object(body, {llama_rules}, config);
    case Dialect::transformers: return read_object(body, {transformers_rules}, config);
    case Dialect::vllm:
      read_object(body["sampling_params"], {vllm_rules}, config);
      return read_object(body, {vllm_rules}, config);
    case Dialect::openai: return read_object(body, {openai_rules}, config);
    case Dialect::anthropic: return read_object(body, {anthropic_rules}, config);
    case Dialect::gemini:
      RuleReader{body, config}.apply(gemini_tool_rules);
      read_object(body.in_either_case("generation_config"), {gemini_rules}, config);
      read_object(body["config"], {gemini_rules}, config);
      return read_object(body, {gemini_rules}, config);
    case Dialect::sglang:
      read_object(body["sampling_params"], {sglang_rules}, config);
      return read_object(body, {sglang_rules}, config);
    case Dialect::ollama:
      read_object(body["options"], {ollama_rules, llama_rules}, config);
      return read_object(body, {ollama_rules, llama_rules}, config);
  }
}

/// The objects in which other dialects keep their sampling fields.
inline void read_foreign_objects(const Field& body, Config& config) {
  const Dialect own = config.dialect;
  if (own != Dialect::vllm && own != Dialect::sglang && body["sampling_params"].json().is_object())
    read_object(body["sampling_params"], {}, config);
  if (own != Dialect::ollama && body["options"].json().is_object())
    read_object(body["options"], {ollama_rules, llama_rules}, config);
}

inline void read_request(const Field& body, Config& config) {
  read_own_objects(body, config);
  if (config.dialect == Dialect::native) return;
  read_triggers(body, config);
  if (config.dialect == Dialect::transformers) return;
  read_foreign_objects(body, config);
  read_prefill(body, config);
}

/// What the dialect works out from several settings at once, when the defaults are in.
inline void finish(const Field& body, Config& config) {
  switch (config.dialect) {
    case Dialect::native: return;
    case Dialect::transformers: return finish_transformers(body, config);
    // Its `echo` repeats a prefilled answer, not the prompt.
    case Dialect::llama_cpp: return finish_llama(body, config);
    case Dialect::vllm: finish_vllm(body, config); break;
    case Dialect::sglang: finish_sglang(body, config); break;
    default: break;
  }
  finish_echo(body, config);
}

/// Says which of the stages that the request turned on come to nothing.
inline void note_idle_stages(const Config& request, Config& config) {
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
}

inline void note_idle_constraints(const Config& request, Config& config) {
  const std::vector<std::string_view> constraints = text_constraints(config);
  const bool has_format = !config.chat_format.empty();
  if (!has_format && config.reasoning_budget != unlimited && is_given(request, "reasoning_budget"))
    config.notes.emplace_back(
        "reasoning_budget: with no chat_format, only a reply's text in <think> counts");
  if (constraints.empty() && !request.grammar_triggers.empty())
    config.notes.emplace_back("grammar_triggers has no effect: there is no grammar");
  if (!offers_tools(config)) return;
  if (config.tool_choice == ToolChoice::required) {
    for (const std::string_view name : constraints)
      config.notes.push_back(concat(name, " has no effect: the output must be a tool call"));
  } else if (!has_format && !tools_need_mask(config) && constraints.empty()) {
    config.notes.push_back(
        concat("tools has no effect without ",
               config.free_unmarked_calls ? "a chat_format or tool_call_before" : "a vocabulary",
               ": an optional call is not checked"));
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
  finish(body, config);
  if (error) return *error;

  std::erase(config.stop, std::string{});
  std::erase(config.stop_regex, std::string{});
  if (const Status valid = check_together(config); !valid) return valid.error();
  if (const Status within = check_limits(config); !within) return within.error();
  note_idle_stages(request, config);
  note_idle_constraints(request, config);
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
