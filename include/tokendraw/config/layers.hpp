#pragma once

// A request over its defaults.

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "tokendraw/config/plan.hpp"
#include "tokendraw/config/settings.hpp"

namespace tokendraw::detail::configs {

/// Settings that the request decides by naming another.
inline void mark_implied(Config& request) {
  if (is_given(request, "json_schema") || !text_constraints(request).empty()) {
    for (const std::string_view name :
         {"json_schema", "regex", "grammar", "grammar_syntax", "grammar_triggers", "choice"})
      mark_given(request, name);
  }
  if (request.dialect != Dialect::transformers && is_given(request, "temperature"))
    mark_given(request, "greedy");
}

/// Gives a place in an inherited order to each stage that only the request turns on: after the
/// stage that precedes it in the request's own order.
inline void place_new_stages(const Config& request, std::vector<StageKind>& order) {
  auto place = order.begin();
  for (const StageKind kind : request.order) {
    const auto found = std::find(order.begin(), order.end(), kind);
    const auto turns_on = [&](const Setting& setting) {
      return setting.stage == kind && is_given(request, setting.name) && is_on(request, kind);
    };
    if (found != order.end()) {
      place = std::next(found);
    } else if (std::any_of(settings().begin(), settings().end(), turns_on)) {
      place = std::next(order.insert(place, kind));
    }
  }
}

/// vLLM adds the model's stop ids to the request's.
inline void add_stop_ids(const Config& defaults, Config& config) {
  const std::set<Token> own{config.extra_stop_ids.begin(), config.extra_stop_ids.end()};
  for (const Token id : defaults.extra_stop_ids) {
    if (!own.contains(id)) config.extra_stop_ids.push_back(id);
  }
}

/// Fills what the request leaves out from `defaults`. `baseline` is the bare dialect of those: that
/// Transformers has a top-k of 50 says nothing about a model whose file names none.
inline Config layered(const Config& request, const Config& defaults, const Config& baseline,
                      std::optional<Error>& error) {
  Config result = request;
  for (const Setting& setting : settings()) {
    if (is_given(request, setting.name)) continue;
    if (!is_given(defaults, setting.name) && !setting.differs(defaults, baseline)) continue;
    setting.copy(defaults, result, error);
    mark_given(result, setting.name);
  }
  if (!is_given(request, "reasoning_budget"))
    result.origin.budget_is_advice = defaults.origin.budget_is_advice;
  if (request.dialect == Dialect::vllm) add_stop_ids(defaults, result);
  // llama-server's own list of samplers binds its requests.
  const bool binds = request.dialect == Dialect::llama_cpp && defaults.dialect == request.dialect;
  if (!binds) place_new_stages(request, result.order);
  // Only Transformers has to be told to sample.
  const bool has_temperature =
      is_given(defaults, "temperature") || defaults.temperature != baseline.temperature;
  if (defaults.dialect != Dialect::transformers && has_temperature && !is_given(result, "greedy"))
    result.greedy = false;
  return result;
}

}  // namespace tokendraw::detail::configs
