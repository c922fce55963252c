#pragma once

// Finds where a cut falls in a list, without sorting it.
//
// It spreads the tokens' keys over up to 1,024 buckets, counts and weighs each bucket, and walks
// them best first to the one where the goal is met. It then does the same within that bucket,
// until few tokens are left or all of them tie. A round reads the list twice, and as a rule one or
// two rounds do. Once a bucket's tokens fit on the stack, in the "band", later rounds read only
// those.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/function_ref.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// A cut keeps the shortest prefix that has this many tokens and this much weight.
struct CutGoal {
  std::size_t count = 1;
  double mass = 0;
  Exponent<double> exponent{};
  bool is_share = false;  ///< `mass` is a share of the list's own weight.
};

/// The weight of a list, summed a block at a time.
inline double weight_of(const ListKernels& kernels, std::span<const double> values,
                        Exponent<double> exponent) {
  BlockValues weights;
  double mass = 0;
  for (std::size_t at = 0; at < values.size(); at += block_size) {
    const auto block = values.subspan(at, (std::min)(block_size, values.size() - at));
    mass += kernels.weigh(block, exponent, weights).mass;
  }
  return mass;
}

/// The last token that a cut keeps.
struct Boundary {
  double key = -infinity;
  Token last_id = (std::numeric_limits<Token>::max)();
  double mass_before = 0;  ///< The weight of the tokens ranked before it, if the goal has a mass.

  /// Without a branch, which would be mispredicted.
  [[nodiscard]] bool keeps(double other_key, Token id) const {
    const int wins_tie = static_cast<int>(other_key == key) & static_cast<int>(id <= last_id);
    return (static_cast<int>(other_key > key) | wins_tie) != 0;
  }
};

/// Narrows a range of keys that holds the boundary until its tokens are few or all tie.
class Selection {
 public:
  Selection(const ListKernels& kernels, Entries entries, Order order, const CutGoal& goal)
      : kernels_{kernels}, source_{entries}, order_{order}, goal_{goal}, inside_{entries.size()} {}

  /// If the list falls short of the goal, its last token is the boundary.
  Boundary find() {
    if (inside_ <= few) return rank_few();
    const ValueRange values = kernels_.range(source_.values);
    low_ = (std::min)(order_.key(values.min), order_.key(values.max));
    high_ = order_.key(std::clamp(order_.center, values.min, values.max));
    while (inside_ > few && low_ < high_) narrow();
    return inside_ <= few ? rank_few() : split_ties();
  }

 private:
  static constexpr std::size_t few = 72;
  static constexpr std::size_t band_size = 1024;

  struct KeySpan {
    double low = infinity;
    double high = -infinity;
  };

  struct Bucket {
    double count;  ///< Of one type with `mass`, so that both are added at once.
    double mass;
  };

  /// The range's two ends never share a bucket, so every round narrows it.
  [[nodiscard]] Buckets divide(std::size_t count) const {
    const double width = (std::min)(high_ - low_, largest_double);
    const double boost = width < 1 ? 1e100 : 1e-100;
    const auto last = static_cast<double>(count - 1);
    return {order_, high_, boost, quotient(last, width * boost), last};
  }

  /// The key at a fractional place among the buckets.
  static double key_at(const Buckets& buckets, double place) {
    return buckets.high - quotient(quotient(place, buckets.scale), buckets.boost);
  }

  /// Whether the tokens before the range, and so many more of this weight, meet the goal.
  [[nodiscard]] bool reached(std::size_t count, double mass) const {
    return count_before_ + count >= goal_.count && mass_before_ + mass >= goal_.mass;
  }

  void narrow() {
    std::array<Bucket, max_buckets> memory;
    const std::span<Bucket> histogram =
        std::span{memory}.first((std::min)(inside_ / 2, max_buckets));
    std::fill(histogram.begin(), histogram.end(), Bucket{});
    const Buckets buckets = divide(histogram.size());
    double total = 0;
    for_each_chunk(low_, high_,
                   [&](Entries chunk) { total += tally(chunk.values, buckets, memory); });
    if (std::exchange(goal_.is_share, false)) goal_.mass *= total;
    std::size_t chosen = 0;
    const auto count_at = [&](std::size_t at) {
      return static_cast<std::size_t>(static_cast<Count>(histogram[at].count));
    };
    for (; chosen + 1 < histogram.size() && !reached(count_at(chosen), histogram[chosen].mass);
         ++chosen) {
      count_before_ += count_at(chosen);
      mass_before_ += histogram[chosen].mass;
    }
    enter(buckets, static_cast<Count>(chosen), count_at(chosen));
  }

  /// Adds a chunk to the histogram, and gives its weight.
  double tally(std::span<const double> values, const Buckets& buckets,
               std::span<Bucket, max_buckets> histogram) const {
    BlockValues weights;
    const double mass = weigh(values, weights);
    BlockCounts places;
    kernels_.bucket(values, buckets, places);
    const auto add = [&](std::int64_t place, double weight) {
      Bucket& bucket = histogram[static_cast<std::size_t>(place)];
      bucket = {bucket.count + 1, bucket.mass + weight};
    };
    // Four places are read before any is written, so that no read waits behind a store.
    std::size_t at = 0;
    for (; at + 4 <= values.size(); at += 4) {
      const std::array four{places[at], places[at + 1], places[at + 2], places[at + 3]};
      add(four[0], weights[at]);
      add(four[1], weights[at + 1]);
      add(four[2], weights[at + 2]);
      add(four[3], weights[at + 3]);
    }
    for (; at < values.size(); ++at) add(places[at], weights[at]);
    return mass;
  }

  /// A goal without a mass needs no weights, and gets zeros.
  double weigh(std::span<const double> values, BlockValues& weights) const {
    if (goal_.mass != 0) return kernels_.weigh(values, goal_.exponent, weights).mass;
    std::fill_n(weights.begin(), values.size(), 0);
    return 0;
  }

  /// Takes in the keys of the values that fall in the bucket `chosen`.
  static KeySpan widened(KeySpan keys, std::span<const double> values, const BlockCounts& places,
                         Count chosen, Order order) {
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (places[at] != chosen) continue;
      const double key = order.key(values[at]);
      keys = {(std::min)(keys.low, key), (std::max)(keys.high, key)};
    }
    return keys;
  }

  /// Shrinks the range to one bucket, and copies its tokens to the band once they fit.
  void enter(const Buckets& buckets, Count chosen, std::size_t count) {
    const std::size_t room = count <= band_size ? count : 0;
    KeySpan keys;
    std::size_t size = 0;
    // A slightly wider range is filtered; the buckets themselves then decide.
    const auto place = static_cast<double>(chosen);
    const bool is_last = place == buckets.last;
    const double wide_low = is_last ? low_ : (std::max)(low_, key_at(buckets, place + 0.51));
    const double wide_high = (std::min)(high_, key_at(buckets, place - 0.51));
    for_each_chunk(wide_low, wide_high, [&](Entries chunk) {
      BlockCounts places;
      kernels_.bucket(chunk.values, buckets, places);
      keys = widened(keys, chunk.values, places, chosen, order_);
      for (std::size_t at = 0; at < chunk.size() && size < room; ++at) {
        if (places[at] != chosen) continue;
        band_ids_[size] = chunk.ids[at];
        band_values_[size++] = chunk.values[at];
      }
    });
    if (count <= band_size) source_ = Entries{band_ids_, band_values_}.first(size);
    low_ = keys.low;
    high_ = keys.high;
    inside_ = count;
  }

  /// Ranks a short list by comparing all pairs, which has no branch to mispredict.
  Boundary rank_few() {
    BlockCounts larger;
    kernels_.count_larger(source_.values, order_, larger);
    std::array<std::uint8_t, few> ties{};
    std::array<std::uint8_t, 2 * few> ranked{};  // In bounds however the keys compare.
    for (std::size_t at = 0; at < source_.size(); ++at) {
      const auto rank = static_cast<std::size_t>(larger[at]);
      ranked[rank + ties[rank]++] = static_cast<std::uint8_t>(at);
    }
    BlockValues weights;
    const double total = weigh(source_.values, weights);
    if (goal_.is_share) goal_.mass *= total;
    std::size_t rank = 0;
    double before = 0;
    for (; rank + 1 < source_.size() && !reached(rank + 1, before + weights[ranked[rank]]); ++rank)
      before += weights[ranked[rank]];
    return {order_.key(source_.values[ranked[rank]]), source_.ids[ranked[rank]],
            mass_before_ + before};
  }

  /// Among equal keys, lower ids come first.
  Boundary split_ties() {
    if (goal_.is_share) goal_.mass *= weight_of(kernels_, source_.values, goal_.exponent);
    Boundary boundary{.key = high_};
    bool found = false;
    for_each_chunk(low_, high_, [&](Entries chunk) {
      if (found) return;
      BlockValues weights;
      const double mass = weigh(chunk.values, weights);
      // A chunk that falls short is passed whole, which also keeps a long sum accurate.
      found = reached(chunk.size(), mass);
      std::size_t at = found ? 0 : chunk.size() - 1;
      double before = found ? 0 : mass - weights[at];
      for (; at + 1 < chunk.size() && !reached(at + 1, before + weights[at]); ++at)
        before += weights[at];
      boundary.last_id = chunk.ids[at];
      boundary.mass_before = mass_before_ + before;
      count_before_ += chunk.size();
      mass_before_ += mass;
    });
    return boundary;
  }

  /// Visits the tokens whose keys lie between two bounds, in id order, at most a block at a time.
  void for_each_chunk(double low, double high, FunctionRef<void(Entries)> visit) const {
    const bool takes_all = inside_ == source_.size() && low == low_ && high == high_;
    std::array<Token, block_size> ids;
    BlockValues values;
    const Entries copy{ids, values};
    for (std::size_t first = 0; first < source_.size(); first += block_size) {
      Entries chunk = source_.from(first).first((std::min)(block_size, source_.size() - first));
      if (!takes_all) chunk = copy.first(kernels_.filter(chunk, order_, low, high, copy));
      if (chunk.size() != 0) visit(chunk);
    }
  }

  const ListKernels& kernels_;
  Entries source_;
  Order order_;
  CutGoal goal_;
  std::size_t inside_;  ///< How many tokens of the source lie in the range.
  double low_ = 0;      ///< The range of keys, both ends included.
  double high_ = 0;
  std::size_t count_before_ = 0;  ///< Of the tokens that rank before the range.
  double mass_before_ = 0;
  std::array<Token, band_size> band_ids_;
  std::array<double, band_size> band_values_;
};

}  // namespace tokendraw::detail
