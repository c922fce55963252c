#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "tokendraw/grammar/rules/joint_cache.hpp"
#include "tokendraw/grammar/rules/lexeme_tokens.hpp"

namespace tokendraw::detail {

/// What the engines that run side by side, for one grammar and vocabulary, have in common.
class Team {
 public:
  explicit Team(std::uint64_t cache_bytes)
      : masks{static_cast<std::size_t>(cache_bytes / mask_fraction)}, cache_bytes_{cache_bytes} {}

  /// One engine's part of `GrammarLimits::cache_bytes`.
  [[nodiscard]] std::uint64_t bytes_for_each() const {
    const std::size_t engines = size;
    return engines == 1 ? cache_bytes_ : (cache_bytes_ - cache_bytes_ / mask_fraction) / engines;
  }

  std::atomic<std::size_t> size = 1;
  /// Masks that take long walks through the machine, for engines that come to the same state.
  JointCache<PackedTokens> masks;

 private:
  static constexpr std::size_t mask_fraction = 16;

  std::uint64_t cache_bytes_;
};

}  // namespace tokendraw::detail
