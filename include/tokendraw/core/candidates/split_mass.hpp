#pragma once

// The weights that a wide top-p needs: of each block's tokens above a floor, and of all the others.
// Once the floor has moved to the cut, the same sums serve the draw.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/candidates/pool.hpp"
#include "tokendraw/core/candidates/raw_exponent.hpp"
#include "tokendraw/core/candidates/selection.hpp"
#include "tokendraw/core/candidates/weight_place.hpp"
#include "tokendraw/simd/error_bounds.hpp"

namespace tokendraw::detail {

/// It works on a view, in the memory of `Mass`. The top token weighs 1.
class SplitMass {
 public:
  explicit SplitMass(Pool& pool)
      : pool_{pool},
        view_{pool.view()},
        exponent_{pool.exponent()},
        sums_{pool.scratch().sums.first(pool.blocks())},
        errors_{pool.scratch().errors.first(pool.blocks())} {}

  /// Nothing if float32 cannot weigh this view.
  std::optional<SplitWeight> weigh_finely(double floor) {
    const std::optional<RawExponent> raw = raw_exponent(view_.pending(), exponent_);
    if (!raw || view_.has_dense_penalty()) return std::nullopt;
    pool_.settle(0, sums_.size());
    const double below =
        pool_.kernels().rows.fine_split(view_.row(), *raw, view_.raw_floor(floor), sums_);
    pool_.lists().multiply(sums_, raw->factor, sums_);
    pool_.lists().multiply(sums_, fine_sum_error, errors_);
    return with_edits(floor, below * raw->factor);
  }

  SplitWeight weigh_exactly(double floor) {
    std::fill(errors_.begin(), errors_.end(), 0);
    if (!view_.pending().maps() && !view_.has_dense_penalty()) {
      pool_.settle(0, sums_.size());
      return with_edits(floor,
                        pool_.kernels().rows.exact_split(view_.row(), exponent_, floor, sums_));
    }
    double below = 0;
    BlockValues values;
    for (std::size_t block = 0; block < sums_.size(); ++block) {
      pool_.block_values(block, values);
      const SplitWeight part = pool_.lists().weigh_split(values, exponent_, floor);
      sums_[block] = part.reaching;
      below += part.below;
    }
    return {pool_.lists().sum(sums_), below};
  }

  /// What `weigh_finely` may miss of the tokens far below the top.
  [[nodiscard]] double deep_error() const {
    return deep_token_error * static_cast<double>(pool_.size());
  }

  /// Moves the floor to `last`, past tokens whose weights join the sums (`sign` 1) or leave them
  /// (-1). It overwrites their values.
  void move_floor(Boundary last, Entries passed, double sign) {
    pool_.lists().weigh(passed.values, exponent_, passed.values);
    // No token that stays is lighter than the last, so a sum far under that is only rounding.
    const double least = weight_at(last.key, exponent_) / 2;
    for (std::size_t at = 0; at < passed.size(); ++at) {
      double& sum = sums_[block_of(passed.ids[at])];
      sum += sign * passed.values[at];
      if (sum < least) sum = 0;
    }
  }

  /// After `weigh_finely` and `move_floor`: whether the draw at `u` gives one token from the tokens
  /// up to `last` and from every shorter prefix that weighs `least` or more.
  bool draws_alike(Boundary last, double least, double u) {
    const ListKernels& lists = pool_.lists();
    const double total = lists.sum(sums_);
    const BlockWeights row{sums_,        errors_,      total, lists.sum(errors_) + deep_error(),
                           deep_error(), total - least};
    const auto weigh = [&](std::size_t block, BlockValues& values) {
      pool_.block_values(block, values);
      for (std::size_t at = 0; at < block_size; ++at) {
        if (!last.keeps(values[at], pool_.id_at(block, at))) values[at] = -infinity;
      }
      lists.weigh(values, exponent_, values);
      return std::span{values};
    };
    return row_place_of(lists, row, u, weigh).certain;
  }

 private:
  /// The kernels see an edited token as masked.
  SplitWeight with_edits(double floor, double below) {
    view_.edits().for_each([&](Token id, double value) {
      (value >= floor ? sums_[block_of(id)] : below) += weight_at(value, exponent_);
    });
    return {pool_.lists().sum(sums_), below};
  }

  Pool& pool_;
  const View& view_;
  Exponent<double> exponent_;
  std::span<double> sums_;
  std::span<double> errors_;
};

}  // namespace tokendraw::detail
