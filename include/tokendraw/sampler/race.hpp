#pragma once

// The race: each token has a waiting time, and the least time / weight wins.
//
// Times come by blocks of 128 ids. A block's word gives the least time in it, and which token has
// that one; the others wait longer, each by a word of its own. So one word and the block's ceiling
// bound all of its tokens, and only the blocks whose bound beats the leader are opened: a dozen of
// a peaked row, and under a hundred of a flat one. Nothing is summed, and nothing is weighed: a
// token's score is log2(weight / time), where the top token weighs 1.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/candidates/pool.hpp"
#include "tokendraw/core/candidates/scratch.hpp"
#include "tokendraw/random/race_noise.hpp"
#include "tokendraw/random/uniform.hpp"

namespace tokendraw::detail {

/// At most 0.09 under log2(x), and never over it: the bits of a number rise in a straight line
/// between powers of two.
inline double log2_from_below(double x) {
  return static_cast<double>(std::bit_cast<std::int64_t>(x)) * 0x1p-52 - 1023;
}

/// An exponential time. It is at least `u`, which is what the bounds use.
inline double wait_of(double u) { return -std::log1p(-u); }

struct RaceWinner {
  Token token = 0;
  double time = 0;
};

class Race {
 public:
  /// The pool is ready, and has a top token.
  Race(Pool& pool, Scratch& scratch, const RaceKey& key)
      : pool_{pool},
        scratch_{scratch},
        exponent_{pool.exponent()},
        block_noise_{key, NoiseLane::blocks},
        token_noise_{key, NoiseLane::tokens} {}

  RaceWinner run() {
    if (pool_.is_lazy()) {
      run_view();
    } else {
      run_list(pool_.leaders().entries());
    }
    return leader_;
  }

 private:
  /// What a block's word says.
  struct Heat {
    explicit Heat(std::uint64_t word) : u{uniform_of(word)}, first_place{word % block_size} {}

    /// No token of the block has a shorter time.
    [[nodiscard]] double least_time() const { return u / block_size; }

    double u;
    std::uint64_t first_place;  ///< That of the token with the shortest time.
  };

  [[nodiscard]] double log_weight(double value) const {
    return opaque(value - exponent_.top) * exponent_.scale;
  }

  /// No token of the heat with a lower value can beat the leader.
  [[nodiscard]] double floor_for(const Heat& heat) const {
    const double needed = best_score_ + log2_from_below(heat.least_time());
    return (std::max)(exponent_.top + quotient(needed, exponent_.scale), lowest_double);
  }

  void enter(const Heat& heat, Token id, double value) {
    const auto index = static_cast<std::size_t>(id);
    const bool is_first = index % block_size == heat.first_place;
    const double u = is_first ? 0 : uniform_of(token_noise_.word(index));
    if (log_weight(value) - log2_from_below(heat.least_time() + u) <= best_score_) return;
    const double time = wait_of(heat.u) / block_size + wait_of(u);
    const double score = log_weight(value) - std::log2(time);
    if (!(score > best_score_)) return;
    best_score_ = score;
    leader_ = {id, time};
  }

  void run_list(Entries list) {
    for (std::size_t at = 0; at < list.size();) {
      const std::size_t block = static_cast<std::size_t>(list.ids[at]) / block_size;
      const Heat heat{block_noise_.word(block)};
      const double floor = floor_for(heat);
      const auto last_id = static_cast<Token>(block * block_size + (block_size - 1));
      for (; at < list.size() && list.ids[at] <= last_id; ++at) {
        if (list.values[at] >= floor) enter(heat, list.ids[at], list.values[at]);
      }
    }
  }

  /// Opens the blocks in rounds, the most promising first, since a good leader rules out the rest.
  void run_view() {
    const std::span<double> bounds = block_bounds();
    for (double depth = 2;; depth *= 2) {
      const double highest = pool_.lists().range(bounds).max;
      if (highest <= best_score_) return;
      const double bar = (std::max)(highest - depth, best_score_);
      for_each_reaching(pool_.lists(), bounds, bar, [&](std::size_t block) {
        if (bounds[block] > best_score_) open(block);
        bounds[block] = -infinity;
      });
    }
  }

  /// For each block of the view, a score that none of its tokens exceeds.
  std::span<double> block_bounds() {
    const View& view = pool_.view();
    const std::span<double> bounds = scratch_.race_bounds.first(in_groups(view.blocks()));
    for (std::size_t first = 0; first < view.blocks(); first += 4) {
      const PhiloxWords words = block_noise_.four(first / 4);
      TOKENDRAW_UNROLL(4)
      for (std::size_t at = 0; at < 4; ++at) {
        bounds[first + at] =
            log_weight(view.ceiling(first + at)) - log2_from_below(Heat{words[at]}.least_time());
      }
    }
    return bounds.first(view.blocks());
  }

  void open(std::size_t block) {
    const Heat heat{block_noise_.word(block)};
    BlockValues buffer;
    const std::span<const double> values = pool_.block_values(block, buffer);
    for_each_reaching(pool_.lists(), values, floor_for(heat), [&](std::size_t place) {
      enter(heat, pool_.id_at(block, place), values[place]);
    });
  }

  Pool& pool_;
  Scratch& scratch_;
  Exponent<double> exponent_;
  RaceNoise block_noise_;
  RaceNoise token_noise_;
  RaceWinner leader_;
  /// No time reaches 2^6, so the top token beats this whatever its words are.
  double best_score_ = -6;
};

}  // namespace tokendraw::detail
