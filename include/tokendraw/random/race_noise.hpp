#pragma once

// The random words of the race at one position. They are those of
// `numpy.random.Philox(key=[seed, stream], counter=[0, position, lane, 0])`. Lane 0 is the
// generator's own, so the race shares no word with a cumulative draw.

#include <cstddef>
#include <cstdint>

#include "tokendraw/random/philox.hpp"

namespace tokendraw::detail {

enum class NoiseLane : std::uint64_t {
  blocks = 1,  ///< A word for each 128 ids.
  tokens = 2,  ///< A word for each id.
  spare = 3,   ///< For a decision that must not depend on who wins.
};

/// All that a race's noise depends on.
struct RaceKey {
  std::uint64_t seed = 0;
  std::uint64_t stream = 0;
  std::uint64_t position = 0;
};

/// The words of one lane, in any order. Philox makes four at a time, so neighbours come cheap.
class RaceNoise {
 public:
  RaceNoise(const RaceKey& key, NoiseLane lane) : key_{key}, lane_{lane} {}

  /// The words from 4 * `index` on.
  [[nodiscard]] PhiloxWords four(std::size_t index) const {
    return philox_words({index + 1, key_.position, static_cast<std::uint64_t>(lane_), 0}, key_.seed,
                        key_.stream);
  }

  std::uint64_t word(std::size_t index) {
    if (index / 4 != held_index_) {
      held_index_ = index / 4;
      held_ = four(held_index_);
    }
    return held_[index % 4];
  }

 private:
  RaceKey key_;
  NoiseLane lane_;
  std::size_t held_index_ = ~std::size_t{0};
  PhiloxWords held_{};
};

}  // namespace tokendraw::detail
