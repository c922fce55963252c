#pragma once

// The weight of each block of a pool, with a proven bound on its error.
//
// A row's mass sits in few blocks. So every block starts with the crudest exponential, in one pass
// over the row, and only those whose error could matter are weighed again, in float32 or in
// float64. A caller asks for ever smaller tolerances until its decision is beyond doubt; as a rule
// the first is enough. A list is short, and is weighed in float64 at once.
//
// The crude pass sees no lowering, such as a penalty on a thousand tokens. Each of those weighs
// anything from nothing to what the pass gave it, so that weight counts as error. The penalty
// itself runs only on the heavy ones, and in the blocks that are weighed again.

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
#include "tokendraw/core/candidates/raw_exponent.hpp"
#include "tokendraw/core/candidates/scratch.hpp"
#include "tokendraw/simd/error_bounds.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// The tolerances that a decision tries in turn, until it is certain. The last is float64
/// throughout.
inline constexpr std::array<double, 8> tolerances{1e-4, 2e-5, 4e-6, 8e-7, 1.5e-7, 1e-8, 1e-10, 0};

/// Before those, a draw tries its luck with hardly a block weighed again.
inline constexpr double glance_tolerance = 2e-3;

/// Below this, nearly every block would be weighed again, and a crude pass would only cost time.
inline constexpr double crude_tolerance = 3e-6;

/// The top token weighs 1. It starts over by itself when the pool has changed.
class Mass {
 public:
  Mass(Pool& pool, Scratch& scratch) : pool_{pool}, scratch_{scratch} {}

  /// Leaves no block with an error above `tolerance` times the total. The pool must be ready.
  void refine(double tolerance) {
    if (version_ != pool_.version()) start(tolerance);
    if (tolerance >= tolerance_ || !pool_.ok()) return;
    tolerance_ = tolerance;
    if (unplaced_ > 0 && tolerance < 1e-5) place_light_tokens();
    // Lowered tokens can make the first total far too high.
    for (double assumed = infinity; total_ < 0.75 * assumed;) {
      assumed = total_;
      weigh_again(tolerance * assumed);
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

  /// The total for a logprob: within `total_error`, which is under the promised 1e-5.
  double reported_total() {
    const View& view = pool_.view();
    if (version_ != pool_.version() && pool_.is_lazy() && view.is_raw()) {
      if (const std::optional<RawExponent> raw = raw_exponent(view.pending(), pool_.exponent()))
        return pool_.kernels().rows.quick_total(view.row(), *raw);
    }
    return total_within(total_error);
  }

  double exact_total() { return total_within(1e-12); }

  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] double error() const { return error_ + unplaced_error(); }
  [[nodiscard]] bool is_exact() const { return tolerance_ == 0; }
  [[nodiscard]] std::span<const double> sums() const { return sums_; }

  /// The bound for each block, without its part of `unplaced_error`.
  [[nodiscard]] std::span<const double> errors() const { return errors_; }

  [[nodiscard]] bool is_mostly_exact() const { return 2 * exact_blocks_ > sums_.size(); }

  /// The part of the error that may lie in any block, such as the weight of the tokens so far down
  /// that float32 cannot weigh them.
  [[nodiscard]] double unplaced_error() const {
    return is_exact()
               ? 0
               : unplaced_ + deep_token_error * static_cast<double>(sums_.size() * block_size);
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

  /// The scratch holds sums that are not the pool's.
  void forget() { version_ = 0; }

  /// Takes on the sums and errors that a cut has left in the scratch: fine or exact ones.
  void adopt(bool are_exact) {
    exponent_ = pool_.exponent();
    bind();
    if (!are_exact) aim_float_kernels();
    total_ = lists().sum(sums_);
    error_ = lists().sum(errors_);
    tolerance_ = are_exact ? 0 : fine_sum_error;
    exact_blocks_ = are_exact ? sums_.size() : 0;
  }

 private:
  static constexpr double light_power = -22;

  [[nodiscard]] const ListKernels& lists() const { return pool_.lists(); }

  /// Takes room for the pool's blocks as they are now.
  void bind() {
    version_ = pool_.version();
    sums_ = scratch_.sums.first(pool_.blocks());
    errors_ = scratch_.errors.first(pool_.blocks());
    exact_blocks_ = 0;
    unplaced_ = 0;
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
    if (pool_.view().pending().lowers()) weigh_unbounded();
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
    take_crude_sums(raw_exponent_.factor);
    return true;
  }

  /// Expresses the exponent in raw logits. False if float32 cannot hold it within the bounds.
  bool aim_float_kernels() {
    const std::optional<RawExponent> raw = raw_exponent(pool_.view().pending(), exponent_);
    if (!raw) return false;
    raw_exponent_ = *raw;
    if (pool_.view().pending().lowers()) light_ = raw_logit_at(light_power);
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
        [&](Token id, double value) { sums_[block_of(id)] += weight_at(value, exponent_); });
    lists().multiply(sums_, with_penalties(crude_sum_error), errors_);
    if (pool_.view().pending().lowers()) doubt_lowered();
  }

  /// A raw logit that weighs 2^`power` at most, and lies just under that.
  [[nodiscard]] float raw_logit_at(double power) const {
    return next_below(static_cast<float>(raw_exponent_.top + power / raw_exponent_.scale));
  }

  /// The heavy lowered tokens get their true weights. The light ones are many, and only counted.
  void doubt_lowered() {
    // A dense penalty has changed the weight, so that only a bound on it is known.
    const float heavy = penalized_ ? raw_exponent_.top : raw_logit_at(-15);
    const std::size_t light = pool_.for_each_lowered(light_, [&](Token id, float logit) {
      logit > heavy ? correct_lowered(id, logit) : doubt(id, logit);
    });
    unplaced_ = static_cast<double>(light) * exp2_from_above(light_power);
  }

  void place_light_tokens() {
    pool_.for_each_lowered(-largest_float, [&](Token id, float logit) {
      if (logit < light_) doubt(id, logit);
    });
    unplaced_ = 0;
  }

  void doubt(Token id, float logit) {
    errors_[block_of(id)] +=
        exp2_from_above((double{logit} - raw_exponent_.top) * raw_exponent_.scale);
  }

  /// Its block's error stays that of the sum with the raw logit in it.
  void correct_lowered(Token id, float logit) {
    if (logit > raw_exponent_.top) {
      errors_[block_of(id)] = infinity;  // No bound covers a logit above the top.
      return;
    }
    const PendingEdits& pending = pool_.view().pending();
    const double lost = weight_at(pending.ceiling(logit), exponent_) -
                        weight_at(pending.value(id, logit), exponent_);
    sums_[block_of(id)] = (std::max)(sums_[block_of(id)] - lost, 0.0);
  }

  void weigh_unbounded() {
    for_each_reaching(lists(), errors_, infinity, [&](std::size_t block) { weigh_exactly(block); });
  }

  /// Brings every block's error under `limit`, or to 0.
  void weigh_again(double limit) {
    const double fine_error = with_penalties(fine_sum_error);
    // Neighbours are weighed in one call, which on a flat row saves a fifth of the time.
    std::size_t first = 0;
    std::size_t end = 0;
    const auto weigh_run = [&] {
      if (first < end) weigh_finely(first, end - first);
      for (; first < end; ++first) {
        if (errors_[first] >= limit) weigh_exactly(first);
      }
    };
    for_each_reaching(lists(), errors_, limit, [&](std::size_t block) {
      if (!(sums_[block] * fine_error < limit)) return weigh_exactly(block);
      if (block != end) {
        weigh_run();
        first = block;
      }
      end = block + 1;
    });
    weigh_run();
  }

  void weigh_finely(std::size_t first, std::size_t count) {
    const std::span<double> sums = sums_.subspan(first, count);
    if (penalized_) {
      pool_.settle(first, count);
      penalized_->fine_sums(first, sums);
    } else {
      pool_.kernels().rows.fine_sums(pool_.view().row(), raw_exponent_, first, sums, {});
    }
    if (raw_exponent_.factor != 1) lists().multiply(sums, raw_exponent_.factor, sums);
    pool_.view().edits().for_each_in(first, count, [&](Token id, double value) {
      sums_[block_of(id)] += weight_at(value, exponent_);
    });
    const double error = with_penalties(fine_sum_error);
    for (std::size_t at = 0; at < count; ++at) errors_[first + at] = sums[at] * error;
    pool_.for_each_lowered_in(first, count, [this](Token id, float logit) {
      logit < light_ ? doubt(id, logit) : correct_lowered(id, logit);
    });
  }

  void weigh_exactly(std::size_t block) {
    BlockValues weights;
    sums_[block] = is_weightless(block) ? 0 : exact_weights(block, weights).mass;
    errors_[block] = 0;
    ++exact_blocks_;
  }

  Pool& pool_;
  Scratch& scratch_;
  std::size_t version_ = 0;  ///< Of the pool, when it was weighed.
  Exponent<double> exponent_{};
  RawExponent raw_exponent_{};
  float light_ = 0;  ///< A lowered token with a raw logit under this weighs next to nothing.
  std::optional<PenalizedSums> penalized_;  ///< In place of the plain kernels, if need be.
  std::span<double> sums_;
  std::span<double> errors_;
  std::size_t exact_blocks_ = 0;
  double tolerance_ = 0;  ///< The least that `refine` has met.
  double total_ = 1;
  double error_ = 0;
  double unplaced_ =
      0;  ///< What the light lowered tokens may weigh, until each is in its block's error.
};

}  // namespace tokendraw::detail
