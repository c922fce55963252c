#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>

#include "tokendraw/core/message.hpp"
#include "tokendraw/core/state.hpp"
#include "tokendraw/core/step.hpp"
#include "tokendraw/random/generator.hpp"
#include "tokendraw/random/uniform.hpp"

namespace tokendraw::detail {

/// A sampler's uniform numbers.
template <std::uniform_random_bit_generator Generator>
struct Source {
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

  [[nodiscard]] DrawIndex index() const {
    const Philox* philox = as_philox(generator);
    return philox != nullptr ? DrawIndex{philox->stream(), philox->position()}
                             : DrawIndex{0, draws};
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
  std::uint64_t draws = 0;
  std::optional<double> unused{};  ///< A number that was taken back.
};

}  // namespace tokendraw::detail
