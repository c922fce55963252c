#pragma once

// A walk through a schema, for schema_panel.js. The page keeps the steps, and sends them all each
// time.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tokendraw/grammar/matcher.hpp"
#include "tokendraw/grammar/schema/json_schema.hpp"
#include "web/messages.hpp"
#include "web/toy_model.hpp"

namespace web {

class Walk {
 public:
  Walk(const std::string& schema, const td::Config& config)
      : grammar_{td::Grammar::json_schema(schema, {.whitespace = td::JsonWhitespace::fixed})},
        model_{td::detail::parse_json(schema).value()},
        matcher_{grammar_, td::Vocabulary{model_.tokens(), {ToyModel::end}}},
        sampler_{td::make_sampler(config)},
        mask_(static_cast<std::size_t>(matcher_.vocabulary().mask_words())) {
    matcher_.fill_mask(mask_);
  }

  /// A step is a token's id, or null for a draw. The walk ends at the first token that is refused.
  td::Status follow(std::span<const Json> steps) {
    for (const Json& step : steps) {
      if (matcher_.has_stopped()) break;
      const td::Token token = step.is_null() ? sampler_.draw(model_.logits(), {.mask = mask_})
                                             : static_cast<td::Token>(step.to_int64().value_or(-1));
      if (td::Status legal = matcher_.try_advance(token); !legal) return legal;
      taken_.push_back(token);
      matcher_.fill_mask(mask_);
    }
    return {};
  }

  [[nodiscard]] Json view() const {
    const td::Explanation steps = sampler_.explain(model_.logits(), {.mask = mask_});
    const td::StageEffect& masked = steps.stages.back();
    Json view = Json::object();
    Json& tokens = view.add("tokens", Json::array());
    for (const auto [id, unmasked] : steps.stages.front().kept) {
      const std::optional<double> share = masked.probability(id);
      Json& token = tokens.push(Json::object());
      token.add("text", text(model_.tokens()[static_cast<std::size_t>(id)]));
      token.add("before", percentage(unmasked));
      token.add("after", share ? percentage(*share) : Json{});
    }
    Json& taken = view.add("taken", Json::array());
    for (const td::Token id : taken_) taken.push(Json::number(id));
    append_texts(view.add("notes", Json::array()), grammar_.notes());

    view.add("legal", Json::number(masked.kept.size()));
    view.add("legalMass", percentage(masked.raw_mass));
    view.add("forced", text(matcher_.forced_bytes()));
    view.add("complete", Json::boolean(matcher_.is_complete()));
    view.add("stopped", Json::boolean(matcher_.has_stopped()));
    return view;
  }

 private:
  td::Grammar grammar_;
  ToyModel model_;
  td::Matcher matcher_;
  td::AnySampler sampler_;
  std::vector<std::uint32_t> mask_;
  std::vector<td::Token> taken_;
};

/// The request has `schema`, `settings` and `steps`.
inline Json schema_view(const Json& request) {
  Walk walk{field(request, "schema").text(), config_in(request)};
  const td::Status followed = walk.follow(field(request, "steps").items());
  Json view = walk.view();
  view.add("refusal", followed ? Json{} : text(followed.error().what()));
  return view;
}

}  // namespace web
