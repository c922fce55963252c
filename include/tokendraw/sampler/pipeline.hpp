#pragma once

#include <tuple>
#include <utility>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/sampler/events.hpp"

namespace tokendraw {

/// Stages that run in the order written, except that masks run first. It is a stage itself.
template <class... Stages>
class Pipeline : public detail::GroupOf<Pipeline<Stages...>> {
  // In place of the `Stage` concept, whose failure would not say what to change.
  static_assert((detail::require_stage<Stages>() && ...));

 public:
  constexpr explicit(sizeof...(Stages) == 1) Pipeline(Stages... stages)
      : stages_{std::move(stages)...} {}

  template <class Event>
  friend void each_stage(Pipeline& pipeline, const Event& event) {
    std::apply([&](auto&... stages) { (detail::send(stages, event), ...); }, pipeline.stages_);
  }

  template <class Event>
  friend void each_stage(const Pipeline& pipeline, const Event& event) {
    std::apply([&](auto&... stages) { (detail::send(stages, event), ...); }, pipeline.stages_);
  }

 private:
  std::tuple<Stages...> stages_;
};

}  // namespace tokendraw
