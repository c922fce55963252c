#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/state.hpp"
#include "tokendraw/core/step.hpp"
#include "tokendraw/random/generator.hpp"
#include "tokendraw/random/race_noise.hpp"
#include "tokendraw/random/uniform.hpp"
#include "tokendraw/sampler/draw_rule.hpp"

namespace tokendraw::detail {

TOKENDRAW_COLD inline Error race_without_philox() {
  return Error{ErrorCode::unsupported,
               "DrawRule::race needs the generator Philox, whose numbers can be found by position"};
}

/// A sampler's randomness: uniform numbers, or the key of a race.
template <std::uniform_random_bit_generator Generator>
struct Source {
  [[nodiscard]] bool races() const { return rule == DrawRule::race; }

  /// An `AnyGenerator` can be replaced after the rule is set, so each draw asks.
  [[nodiscard]] Status check() const {
    if (races() && as_philox(generator) == nullptr) return race_without_philox();
    return {};
  }

  double next() {
    const double u = unused ? *unused : uniform(generator);
    unused.reset();
    ++draws;
    return u;
  }

  /// Takes back the last number, for a step that failed after its draw. Philox steps back; another
  /// generator cannot, so its number is kept for the next draw.
  void take_back(double u) {
    --draws;
    if (Philox* philox = as_philox(generator)) {
      philox->seek(philox->position() - 1);
    } else {
      unused = u;
    }
  }

  /// Moves a race on by so many positions. Uniform numbers move on by themselves.
  void pass_noise(Count positions) {
    Philox* philox = as_philox(generator);
    if (races() && philox != nullptr) philox->discard(static_cast<std::uint64_t>(positions));
  }

  /// For the draw after `output` tokens of output.
  [[nodiscard]] DrawIndex index(Count output) const {
    const Philox* philox = as_philox(generator);
    if (philox == nullptr) return {0, draws};
    return {philox->stream(),
            philox->position() + (races() ? static_cast<std::uint64_t>(output) : 0)};
  }

  /// `check` has passed.
  [[nodiscard]] RaceKey race_key(DrawIndex draw) const {
    const Philox* philox = as_philox(generator);
    return {philox != nullptr ? philox->seed() : 0, draw.stream, draw.position};
  }

  [[nodiscard]] std::string describe() const {
    const Philox* philox = as_philox(generator);
    return philox != nullptr
               ? concat("philox(seed=", philox->seed(), ", stream=", philox->stream(), ")")
               : "custom generator";
  }

  bool save(StateWriter& out) const {
    out.write_bits(draws);
    out.write_real(unused.value_or(-1));
    return save_generator(generator, out);
  }

  void restore(StateReader& in) {
    draws = in.read_bits();
    const double u = in.read_real();
    unused = u >= 0 ? std::optional{u} : std::nullopt;
    restore_generator(generator, in);
    in.require(u == -1 || (u >= 0 && u < 1 && as_philox(generator) == nullptr));
  }

  Generator generator;
  DrawRule rule = DrawRule::cumulative;
  std::uint64_t draws = 0;
  std::optional<double> unused{};  ///< A number that was taken back.
};

}  // namespace tokendraw::detail
