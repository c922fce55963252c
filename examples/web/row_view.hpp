#pragma once

// The lab's three tables, for row_panel.js.

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "common/lab/experiment.hpp"
#include "common/lab/figures.hpp"
#include "web/messages.hpp"

namespace web {

inline Json stage_view(const td::StageEffect& effect) {
  Json stage = Json::object();
  stage.add("name", text(lab::name_of(effect)));
  stage.add("description", text(effect.stage));
  stage.add("kept", decimal(static_cast<double>(effect.kept.size()), 0));
  stage.add("mass", percentage(effect.mass));
  stage.add("entropy", decimal(effect.entropy, 3));
  stage.add("choices", decimal(std::exp(effect.entropy), 1));
  return stage;
}

inline Json token_view(const lab::Experiment& found, td::Token id) {
  Json token = Json::object();
  token.add("label", text(lab::short_label(found, id)));
  const td::StageEffect* remover = found.steps.removed_by(id);
  token.add("cutAt",
            remover != nullptr ? Json::number(remover - found.steps.stages.data()) : Json{});
  Json& probabilities = token.add("probabilities", Json::array());
  for (const td::StageEffect& effect : found.steps.stages) {
    const std::optional<double> share = effect.probability(id);
    probabilities.push(share ? percentage(*share) : Json{});
  }
  return token;
}

inline Json tally_view(const lab::Tally& tally) {
  Json line = Json::object();
  line.add("label", text(tally.label));
  line.add("drawn", decimal(tally.drawn, 0));
  line.add("expected", decimal(tally.expected, 1));
  return line;
}

inline td::Count draws_in(const Json& request) {
  const std::int64_t draws = field(request, "draws").to_int64().value_or(0);
  if (draws < 1 || draws > lab::most_draws)
    throw lab::fault("draws must be a whole number from 1 to ", lab::most_draws);
  return draws;
}

/// The request has `row`, `settings` and `draws`.
inline Json row_view(const Json& request) {
  lab::Row row = lab::parse_row(field(request, "row").text()).value();
  const lab::Experiment found =
      lab::experiment(std::move(row), config_in(request), {.draws = draws_in(request)}).value();

  Json view = Json::object();
  Json& stages = view.add("stages", Json::array());
  for (const td::StageEffect& effect : found.steps.stages) stages.push(stage_view(effect));
  Json& tokens = view.add("tokens", Json::array());
  for (const td::Token id : found.shown) tokens.push(token_view(found, id));
  Json& tallies = view.add("tallies", Json::array());
  for (const lab::Tally& tally : lab::tallies(found)) tallies.push(tally_view(tally));
  Json& notes = view.add("notes", Json::array());
  append_texts(notes, found.row.notes);
  append_texts(notes, found.config.notes);

  view.add("unlisted", Json::number(found.row.logits.size() - found.shown.size()));
  view.add("largestProbability", Json::number(lab::largest_probability(found.steps)));
  view.add("largestCount", Json::number(lab::largest_count(found)));
  view.add("draws", Json::number(found.draws));
  // As text: JavaScript's numbers cannot hold 64 bits.
  view.add("seed", text(std::to_string(found.config.generator().seed())));
  view.add("record", text(found.config.to_json()));
  return view;
}

}  // namespace web
