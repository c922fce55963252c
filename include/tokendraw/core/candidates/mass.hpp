#pragma once

// The weight of each block of a pool, with a proven bound on its error.
//
// A row's mass sits in few blocks. So every block starts with the crudest exponential, in one pass
// over the row, and only those whose error could matter are weighed again, in float32 or in
// float64. A caller asks for ever smaller tolerances until its decision is beyond doubt; as a rule
// the first is enough. A list is short, and is weighed in float64 at once.
//
// The crude pass sees no lowering, such as a penalty on a thousand tokens. Each of those may weigh
// anything from nothing to what the pass gave it, so that weight joins its block's error, and the
// penalty itself runs only in the blocks that are weighed again.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/candidates/penalized_sums.hpp"
#include "tokendraw/core/candidates/pool.hpp"
#include "tokendraw/core/candidates/scratch.hpp"
#include "tokendraw/simd/error_bounds.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// The tolerances that a decision tries in turn, until it is certain. The last is float64
/// throughout.
inline constexpr std::array<double, 8> tolerances{1e-4, 2e-5, 4e-6, 8e-7, 1.5e-7, 1e-8, 1e-10, 0};

/// Below this, nearly every block would be weighed again, and a crude pass would only cost time.
inline constexpr double crude_tolerance = 3e-6;

/// The error that a logprob's total may have: under the promised 1e-5, within float32's reach.
inline constexpr double logprob_error = 9e-6;

/// The top token weighs 1. It starts over by itself when the pool has changed.
class Mass {
 public:
  Mass(Pool& pool, Scratch& scratch) : pool_{pool}, scratch_{scratch} {}

  /// Leaves no block with an error above `tolerance` times the total. The pool must be ready.
  void refine(double tolerance) {
    if (version_ != pool_.version()) start(tolerance);
    if (tolerance >= tolerance_ || !pool_.ok()) return;
    tolerance_ = tolerance;
    // Lowered tokens can make the first total far too high.
    for (double assumed = infinity; total_ < 0.75 * assumed;) {
      assumed = total_;
      const double limit = tolerance * assumed;
      for_each_reaching(lists(), errors_, limit, [&](std::size_t block) {
        if (sums_[block] * with_penalties(fine_sum_error) < limit) {
          weigh_finely(block, 1);
        } else {
          weigh_exactly(block);
        }
      });
      total_ = lists().sum(sums_);
    }
    error_ = lists().sum(errors_);
  }

  /// The total, within `relative_error`.
  double total_within(double relative_error) {
    double tolerance = relative_error / 4;
    refine(tolerance);
    while (pool_.ok() && !is_exact() && error() > relative_error * total_) {
      tolerance = tolerance > 1e-17 ? tolerance / 32 : 0;
      refine(tolerance);
    }
    return total_;
  }

  double exact_total() { return total_within(1e-12); }

  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] double error() const { return error_ + deep_error(); }
  [[nodiscard]] bool is_exact() const { return tolerance_ == 0; }
  [[nodiscard]] std::span<const double> sums() const { return sums_; }

  /// The bound for each block, without its part of `deep_error`.
  [[nodiscard]] std::span<const double> errors() const { return errors_; }

  [[nodiscard]] bool is_mostly_exact() const { return 2 * exact_blocks_ > sums_.size(); }

  /// A bound on the weight of the tokens so far down that float32 cannot weigh them.
  [[nodiscard]] double deep_error() const {
    return is_exact() ? 0 : deep_token_error * static_cast<double>(sums_.size() * block_size);
  }

  /// A block's float64 weights, at the front of `weights`, and their sums.
  WeightSums exact_weights(std::size_t block, BlockValues& weights) {
    return lists().weigh(pool_.block_values(block, weights), exponent_, weights);
  }

  /// The sums over the whole pool, in float64.
  WeightSums exact_sums() {
    exponent_ = pool_.exponent();
    WeightSums all{};
    if (!pool_.ok()) return all;
    bind();
    BlockValues weights;
    for (std::size_t block = 0; block < sums_.size(); ++block) {
      const WeightSums sums = is_weightless(block) ? WeightSums{} : exact_weights(block, weights);
      sums_[block] = sums.mass;
      errors_[block] = 0;
      all.mass += sums.mass;
      all.exponent += sums.exponent;
    }
    total_ = all.mass;
    error_ = tolerance_ = 0;
    exact_blocks_ = sums_.size();
    return all;
  }

  // For a cut that leaves most of the row in the view: the weighing that finds the cut also serves
  // the draw.

  /// Weighs the view in float64, and keeps the sums of the tokens that reach `floor`.
  SplitWeight split_at(double floor) {
    exponent_ = pool_.exponent();
    bind();
    version_ = 0;  // The sums are not the pool's until `adopt_split`.
    const View& view = pool_.view();
    if (view.pending().maps() || view.has_dense_penalty()) return split_by_blocks(floor);
    pool_.settle(0, sums_.size());
    double all = pool_.kernels().rows.split_sums(view.row(), exponent_, floor, sums_);
    view.edits().for_each([&](Token id, double value) {
      const double weight = weight_of(value);
      all += weight;
      sums_[block_of(id)] += value >= floor ? weight : 0;
    });
    return {lists().sum(sums_), all};
  }

  /// Moves a token's weight into those sums, or out of them if negative. No token that stays
  /// weighs less than `lightest`, so a sum far under that is only rounding.
  void move_across_split(Token id, double weight, double lightest) {
    double& sum = sums_[block_of(id)];
    sum = sum + weight < lightest / 2 ? 0 : sum + weight;
  }

  /// The pool has been cut to the tokens of those sums.
  void adopt_split() {
    bind();
    std::fill(errors_.begin(), errors_.end(), 0);
    total_ = lists().sum(sums_);
    error_ = tolerance_ = 0;
    exact_blocks_ = sums_.size();
  }

 private:
  [[nodiscard]] const ListKernels& lists() const { return pool_.lists(); }

  /// Takes room for the pool's blocks as they are now.
  void bind() {
    version_ = pool_.version();
    sums_ = scratch_.sums.first(pool_.blocks());
    errors_ = scratch_.errors.first(pool_.blocks());
    exact_blocks_ = 0;
  }

  /// The first weighing, as crude as `tolerance` makes worthwhile.
  void start(double tolerance) {
    exponent_ = pool_.exponent();
    if (!pool_.ok()) return;
    if (!pool_.is_lazy() || tolerance < 1e-12 || !aim_float_kernels()) {
      exact_sums();
      return;
    }
    bind();
    if (!weigh_crudely(tolerance)) weigh_finely(0, sums_.size());
    total_ = lists().sum(sums_);
    tolerance_ = infinity;
  }

  /// False if that would be no use, or out of bounds.
  bool weigh_crudely(double tolerance) {
    const View& view = pool_.view();
    if (const std::optional<float> aim = pool_.crude_top()) {
      const double headroom = (view.pending().ceiling(*aim) - exponent_.top) * exponent_.scale;
      if (headroom <= crude_headroom) {
        take_crude_sums(std::exp2(headroom));
        return true;
      }
    }
    if (tolerance < crude_tolerance || !fits_crude(raw_exponent_.top, raw_exponent_.scale))
      return false;
    const std::span<double> groups = scratch_.sums.first(in_groups(sums_.size()));
    if (penalized_) {
      penalized_->crude_sums(groups);
    } else {
      pool_.kernels().rows.crude_sums(view.row(), raw_exponent_, groups, {});
    }
    take_crude_sums(raw_factor_);
    return true;
  }

  /// Expresses the exponent in raw logits. False if float32 cannot hold it within the bounds.
  bool aim_float_kernels() {
    const PendingEdits& pending = pool_.view().pending();
    const double scale = exponent_.scale / pending.divisor();
    float top = pending.lowest_raw_reaching(exponent_.top);
    if (pending.ceiling(top) > exponent_.top) top = (std::max)(next_below(top), -largest_float);
    const double offset = (pending.ceiling(top) - exponent_.top) * exponent_.scale;
    // The kernels skip the pending maps, so those must round away nothing that counts.
    const bool faithful = !pending.maps() || (std::abs(exponent_.top) * exponent_.scale < 1e6 &&
                                              std::abs(top) * scale < 1e6);
    if (!(fits_float(scale) && offset <= 0 && faithful)) return false;
    raw_exponent_ = {top, static_cast<float>(scale)};
    raw_factor_ = offset == 0 ? 1 : std::exp2(offset);
    penalized_.reset();
    if (!pool_.view().has_dense_penalty()) return true;
    return penalized_.emplace(pool_.kernels().rows, pool_.view()).aim(raw_exponent_);
  }

  /// A pass's error, with what dense penalties add to it.
  [[nodiscard]] double with_penalties(double error) const {
    return penalized_ ? error + penalized_->error() : error;
  }

  /// Whether each weight in the block is below the least float64, 2^-1074.
  [[nodiscard]] bool is_weightless(std::size_t block) const {
    return pool_.is_lazy() &&
           (pool_.view().ceiling(block) - exponent_.top) * exponent_.scale < -1100;
  }

  void take_crude_sums(double factor) {
    lists().multiply(sums_, factor, sums_);
    // The kernels see an edited token as masked.
    pool_.view().edits().for_each(
        [&](Token id, double value) { sums_[block_of(id)] += weight_of(value); });
    lists().multiply(sums_, with_penalties(crude_sum_error), errors_);
    if (pool_.view().pending().lowers()) doubt_lowered();
  }

  /// Adds each lowered token's raw weight to the error of its block.
  void doubt_lowered() {
    const View& view = pool_.view();
    const Exponent<double> raw{raw_exponent_.top, raw_exponent_.scale};
    view.for_each_lowered_list([&view, raw, errors = errors_](std::span<const Token> ids) {
      for (const Token id : ids) {
        if (!view.is_plain(id)) continue;
        const double power = (view.raw(id) - raw.top) * raw.scale;
        double& error = errors[block_of(id)];
        error = power > 0 ? infinity : error + exp2_from_above(power);
      }
    });
    // No bound covers a raw logit above the top.
    for_each_reaching(lists(), errors_, infinity, [&](std::size_t block) { weigh_exactly(block); });
  }

  void weigh_finely(std::size_t first, std::size_t count) {
    pool_.settle(first, count);
    const std::span<double> sums = sums_.subspan(first, count);
    if (penalized_) {
      penalized_->fine_sums(first, sums);
    } else {
      pool_.kernels().rows.fine_sums(pool_.view().row(), raw_exponent_, first, sums, {});
    }
    if (raw_factor_ != 1) lists().multiply(sums, raw_factor_, sums);
    pool_.view().edits().for_each_in(
        first, count, [&](Token id, double value) { sums_[block_of(id)] += weight_of(value); });
    const double error = with_penalties(fine_sum_error);
    for (std::size_t at = 0; at < count; ++at) errors_[first + at] = sums[at] * error;
  }

  SplitWeight split_by_blocks(double floor) {
    double all = 0;
    BlockValues values;
    for (std::size_t block = 0; block < sums_.size(); ++block) {
      pool_.block_values(block, values);
      const SplitWeight part = lists().weigh_split(values, exponent_, floor);
      sums_[block] = part.reaching;
      all += part.all;
    }
    return {lists().sum(sums_), all};
  }

  void weigh_exactly(std::size_t block) {
    BlockValues weights;
    sums_[block] = is_weightless(block) ? 0 : exact_weights(block, weights).mass;
    errors_[block] = 0;
    ++exact_blocks_;
  }

  [[nodiscard]] double weight_of(double value) const {
    return std::exp2((value - exponent_.top) * exponent_.scale);
  }

  Pool& pool_;
  Scratch& scratch_;
  std::size_t version_ = 0;  ///< Of the pool, when it was weighed.
  Exponent<double> exponent_{};
  Exponent<float> raw_exponent_{};  ///< For the kernels, which read the row without its edits.
  double raw_factor_ = 1;           ///< The weight of the raw logit `raw_exponent_.top`.
  std::optional<PenalizedSums> penalized_;  ///< In place of the plain kernels, if need be.
  std::span<double> sums_;
  std::span<double> errors_;
  std::size_t exact_blocks_ = 0;
  double tolerance_ = 0;  ///< The least that `refine` has met.
  double total_ = 1;
  double error_ = 0;
};

}  // namespace tokendraw::detail
