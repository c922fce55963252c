#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <string_view>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/core/two_phase.hpp"
#include "tokendraw/stages/helpers/mirostat.hpp"

namespace tokendraw {

/// Fits Zipf's law to the 100 top-ranked tokens, and from it picks the top-k that should give a
/// surprise of `tau` bits a token. `eta` is the rate at which it learns. It belongs last.
class Mirostat1 : public detail::Mirostat {
 public:
  static constexpr std::string_view name = "mirostat1";

  explicit Mirostat1(double tau, double eta = 0.1) : Mirostat{tau, eta} {}

  void apply(Candidates& candidates) const {
    const std::span<const Candidate> best = candidates.top(100);
    if (best.size() < 2) return;
    if (candidates.vocabulary_size() == (std::numeric_limits<Token>::max)()) {
      return candidates.fail(detail::make_error(
          ErrorCode::bad_input, name,
          " needs the size of the vocabulary: give it to a sparse list with Logits::first"));
    }
    const double s = zipf_exponent(best);
    const auto size = static_cast<double>(candidates.vocabulary_size());
    const double share =
        s == 1 ? 1 / std::log(size) : (1 - s) / std::expm1((1 - s) * std::log(size));
    const double k = std::exp((std::log(share) + mu() * detail::ln_2) / s);
    candidates.keep_top(k >= 1 ? static_cast<Count>((std::min)(k, size)) : 1);
  }

 private:
  static double zipf_exponent(std::span<const Candidate> best) {
    double fit = 0;
    double norm = 0;
    for (std::size_t rank = 1; rank < best.size(); ++rank) {
      const double step = std::log1p(1 / static_cast<double>(rank));
      fit += step * (best[rank - 1].logit - best[rank].logit);
      norm += step * step;
    }
    return fit / norm;
  }
};

template <>
inline constexpr bool detail::is_two_phase<Mirostat1> = true;

}  // namespace tokendraw
