#pragma once

#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/core/two_phase.hpp"
#include "tokendraw/stages/helpers/cut_options.hpp"
#include "tokendraw/stages/helpers/mirostat.hpp"

namespace tokendraw {

/// Keeps the tokens whose surprise is at most mu bits, and steers mu so that the drawn tokens'
/// surprise averages `tau`. `eta` is the rate at which it learns. It belongs last.
class Mirostat2 : public detail::Mirostat {
 public:
  static constexpr std::string_view name = "mirostat2";

  explicit Mirostat2(double tau, double eta = 0.1) : Mirostat{tau, eta} {}

  void apply(Candidates& candidates) const {
    candidates.keep_within(detail::gap_to_logprob(candidates.top_logprob(), -mu() * detail::ln_2));
  }
};

template <>
inline constexpr bool detail::is_two_phase<Mirostat2> = true;

}  // namespace tokendraw
