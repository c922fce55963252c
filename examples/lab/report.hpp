#pragma once

// An experiment as JSON.

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>

#include "common/lab/figures.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"

namespace lab {

using td::detail::Json;

inline Json stage_report(const td::StageEffect& effect) {
  Json stage = Json::object();
  stage.add("stage", Json::string(effect.stage));
  stage.add("kept", Json::number(effect.kept.size()));
  stage.add("mass", Json::number(effect.mass));
  stage.add("raw_mass", Json::number(effect.raw_mass));
  stage.add("entropy", Json::number(effect.entropy));
  stage.add("effective_choices", Json::number(std::exp(effect.entropy)));
  return stage;
}

inline Json token_report(const Experiment& lab, td::Token id) {
  const auto at = static_cast<std::size_t>(id);
  const float logit = lab.row.logits[at];
  Json token = Json::object();
  token.add("id", Json::number(id));
  token.add("label", Json::string(printable(lab.label(id), true)));
  token.add("logit", std::isfinite(logit) ? Json::number(logit) : Json{});
  Json& probabilities = token.add("probabilities", Json::array());
  for (const td::StageEffect& effect : lab.steps.stages) {
    const std::optional<double> share = effect.probability(id);
    probabilities.push(share ? Json::number(*share) : Json{});
  }
  const td::StageEffect* remover = lab.steps.removed_by(id);
  token.add("removed_by", remover != nullptr ? Json::string(remover->stage) : Json{});
  token.add("drawn", Json::number(lab.drawn[at]));
  token.add("expected", Json::number(lab.expected[at] * static_cast<double>(lab.draws)));
  return token;
}

inline std::string json_report(const Experiment& lab) {
  Json report = Json::object();
  report.add("config", td::detail::parse_json(lab.config.to_json()).value());
  report.add("vocabulary", Json::number(lab.row.logits.size()));
  report.add("draws", Json::number(lab.draws));
  Json& stages = report.add("stages", Json::array());
  for (const td::StageEffect& effect : lab.steps.stages) stages.push(stage_report(effect));
  Json& tokens = report.add("tokens", Json::array());
  for (const td::Token id : lab.shown) tokens.push(token_report(lab, id));
  return write_json(report, 2) + '\n';
}

}  // namespace lab
