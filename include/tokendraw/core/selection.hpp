#pragma once

// Finds where a cut falls in a list, by narrowing histograms. It never sorts.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <span>
#include <utility>

#include "tokendraw/core/function_ref.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// A cut keeps the shortest prefix that has this many tokens and this much weight.
struct Goal {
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
    mass +=
        kernels
            .weigh(values.subspan(at, std::min(block_size, values.size() - at)), exponent, weights)
            .mass;
  }
  return mass;
}

/// The last token that a cut keeps.
struct Boundary {
  double key = -infinity;
  Token last_id = std::numeric_limits<Token>::max();
  double mass_before = 0;  ///< The weight of the tokens ranked before it, if the goal has a mass.

  [[nodiscard]] bool keeps(double other_key, Token id) const {
    return static_cast<bool>(
        static_cast<int>(other_key > key) |
        (static_cast<int>(other_key == key) & static_cast<int>(id <= last_id)));
  }
};

/// Narrows a range of keys that holds the boundary until its keys are all equal.
class Selection {
 public:
  Selection(const ListKernels& kernels, Entries entries, Order order, const Goal& goal)
      : kernels_{kernels}, source_{entries}, order_{order}, goal_{goal}, inside_{entries.size()} {
    const Range values = kernels.range(entries.values);
    low_ = std::min(order.key(values.min), order.key(values.max));
    high_ = order.key(std::clamp(order.center, values.min, values.max));
  }

  /// If the list falls short of the goal, its last token is the boundary.
  Boundary find() {
    while (low_ < high_) narrow();
    if (goal_.is_share) goal_.mass *= weight_of(kernels_, source_.values, goal_.exponent);
    return split_ties();
  }

 private:
  static constexpr std::size_t max_buckets = 1024;
  static constexpr std::size_t band_size = 1024;

  /// Maps the range evenly to buckets, best first. Its two ends never share one.
  class Buckets {
   public:
    Buckets(double low, double high, std::size_t count)
        : high_{high},
          boost_{high - low < 1e-200 ? 1e200 : 1},
          scale_{static_cast<double>(count) / std::min((high - low) * boost_, largest_double)},
          last_{static_cast<double>(count - 1)} {}

    std::size_t operator()(double key) const {
      return static_cast<std::size_t>(
          static_cast<int>(std::min((high_ - key) * boost_ * scale_, last_)));
    }

    /// The key at a fractional place among the buckets.
    [[nodiscard]] double key_at(double place) const { return high_ - place / scale_ / boost_; }

   private:
    double high_, boost_, scale_, last_;
  };

  [[nodiscard]] bool reached(std::size_t count, double mass) const {
    return count_before_ + count >= goal_.count && mass_before_ + mass >= goal_.mass;
  }

  void narrow() {
    const std::size_t used = std::clamp<std::size_t>(inside_ / 2, 4, max_buckets);
    const Buckets bucket_of{low_, high_, used};
    std::array<std::uint32_t, max_buckets> counts;
    std::array<double, max_buckets> masses;
    std::fill_n(counts.begin(), used, 0);
    std::fill_n(masses.begin(), used, 0);
    const Order order = order_;
    for_each_chunk(low_, high_, [&](Entries chunk) {
      if (goal_.mass == 0) {
        for (const double value : chunk.values) ++counts[bucket_of(order.key(value))];
        return;
      }
      BlockValues weights;
      kernels_.weigh(chunk.values, goal_.exponent, weights);
      for (std::size_t at = 0; at < chunk.size(); ++at) {
        const std::size_t bucket = bucket_of(order.key(chunk.values[at]));
        ++counts[bucket];
        masses[bucket] += weights[at];
      }
    });
    if (std::exchange(goal_.is_share, false))
      goal_.mass *= kernels_.power_sums(std::span{masses}.first(used), 0).first;
    std::size_t chosen = 0;
    for (; chosen + 1 < used && !reached(counts[chosen], masses[chosen]); ++chosen) {
      count_before_ += counts[chosen];
      mass_before_ += masses[chosen];
    }
    enter(bucket_of, chosen, counts[chosen], chosen + 1 == used);
  }

  /// Shrinks the range to one bucket, and copies its tokens to the band once they fit.
  void enter(const Buckets& bucket_of, std::size_t chosen, std::size_t count, bool is_last) {
    const bool fits = count <= band_size;
    const Order order = order_;
    double low = infinity;
    double high = -infinity;
    std::size_t size = 0;
    // A slightly wider range is filtered with SIMD; the buckets themselves then decide.
    const auto place = static_cast<double>(chosen);
    const double near_low = is_last ? low_ : std::max(low_, bucket_of.key_at(place + 1.01));
    for_each_chunk(near_low, std::min(high_, bucket_of.key_at(place - 0.01)), [&](Entries chunk) {
      for (std::size_t at = 0; at < chunk.size(); ++at) {
        const double key = order.key(chunk.values[at]);
        if (bucket_of(key) != chosen) continue;
        low = std::min(low, key);
        high = std::max(high, key);
        if (!fits) continue;
        band_ids_[size] = chunk.ids[at];
        band_values_[size++] = chunk.values[at];
      }
    });
    if (fits) source_ = Entries{band_ids_, band_values_}.first(size);
    low_ = low;
    high_ = high;
    inside_ = count;
  }

  /// Among equal keys, lower ids come first.
  Boundary split_ties() {
    Boundary boundary{.key = high_};
    bool found = false;
    for_each_chunk(low_, high_, [&](Entries chunk) {
      if (found) return;
      BlockValues weights;
      const bool weighed = goal_.mass != 0;
      const double mass = weighed ? kernels_.weigh(chunk.values, goal_.exponent, weights).mass : 0;
      // A chunk that falls short is passed whole, which also keeps a long sum accurate.
      std::size_t at = 0;
      double before = 0;
      if (reached(chunk.size(), mass)) {
        for (; at + 1 < chunk.size() && !reached(at + 1, before + (weighed ? weights[at] : 0));
             ++at) {
          before += weighed ? weights[at] : 0;
        }
        found = true;
      } else {
        at = chunk.size() - 1;
        before = weighed ? mass - weights[at] : 0;
      }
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
      Entries chunk = source_.from(first).first(std::min(block_size, source_.size() - first));
      if (!takes_all) chunk = copy.first(kernels_.filter(chunk, order_, low, high, copy));
      if (chunk.size() != 0) visit(chunk);
    }
  }

  const ListKernels& kernels_;
  Entries source_;
  Order order_;
  Goal goal_;
  std::size_t inside_;  ///< How many tokens of the source lie in the range.
  double low_;
  double high_;
  std::size_t count_before_ = 0;
  double mass_before_ = 0;
  std::array<Token, band_size> band_ids_;
  std::array<double, band_size> band_values_;
};

}  // namespace tokendraw::detail
