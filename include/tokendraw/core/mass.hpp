#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>

#include "tokendraw/core/pool.hpp"
#include "tokendraw/core/workspace.hpp"
#include "tokendraw/simd/error_bounds.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// The tolerances that a decision tries in turn, until it is certain. The last is float64
/// throughout.
inline constexpr std::array<double, 6> tolerances{4e-5, 3e-6, 2e-7, 1e-8, 1e-10, 0};

/// The error that a logprob's total may have: under the promised 1e-5, within float32's reach.
inline constexpr double logprob_error = 9e-6;

/// The weight of each block of a pool, with a proven bound on its error.
///
/// A row's mass sits in few blocks. So every block starts with the crudest exponential, and only
/// those whose error could matter are weighed again, in float32 or in float64.
class Mass {
 public:
  explicit Mass(Pool& pool) : pool_{pool} {}

  /// Leaves no block with an error above `tolerance` times the total. The pool must be ready.
  void refine(double tolerance) {
    if (version_ != pool_.version) start(tolerance);
    if (tolerance >= tolerance_ || !pool_.ok()) return;
    tolerance_ = tolerance;
    const double limit = tolerance * total_;
    double total = 0;
    double error = 0;
    for (std::size_t block = 0; block < sums_.size(); ++block) {
      if (block_error(block) >= limit && precisions_[block] != Precision::exact) {
        weigh(block, 1, sums_[block] * fine_sum_error < limit ? Precision::fine : Precision::exact);
      }
      total += sums_[block];
      error += block_error(block);
    }
    total_ = total;
    error_ = error;
  }

  /// The total, within `relative_error`.
  double total_within(double relative_error) {
    double tolerance = relative_error / 4;
    for (refine(tolerance); pool_.ok() && tolerance_ > 0 && error() > relative_error * total_;
         refine(tolerance)) {
      tolerance = tolerance > 1e-17 ? tolerance / 32 : 0;
    }
    return total_;
  }

  double exact_total() { return total_within(1e-12); }

  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] double error() const { return error_ + deep_error(); }
  [[nodiscard]] bool is_exact() const { return tolerance_ == 0; }
  [[nodiscard]] std::span<const double> sums() const { return sums_; }

  [[nodiscard]] bool is_mostly_exact() const {
    return 2 * std::count(precisions_.begin(), precisions_.end(), Precision::exact) >
           std::ssize(precisions_);
  }

  /// Without the block's part of `deep_error`.
  [[nodiscard]] double block_error(std::size_t block) const {
    static constexpr std::array<double, 3> shares{crude_sum_error, fine_sum_error, 0};
    return sums_[block] * shares[static_cast<std::size_t>(precisions_[block])];
  }

  [[nodiscard]] double deep_error() const {
    return is_exact() ? 0 : deep_token_error * static_cast<double>(sums_.size() * block_size);
  }

  /// A block's float64 weights, at the front of `weights`, and their sums.
  WeightSums exact_weights(std::size_t block, BlockValues& weights) {
    return pool_.kernels.lists.weigh(pool_.block_values(block, weights), exponent_, weights);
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
      precisions_[block] = Precision::exact;
      all.mass += sums.mass;
      all.exponent += sums.exponent;
    }
    total_ = all.mass;
    error_ = tolerance_ = 0;
    return all;
  }

 private:
  void bind() {
    version_ = pool_.version;
    sums_ = pool_.scratch.sums.first(pool_.blocks());
    precisions_ = pool_.scratch.precisions.first(pool_.blocks());
  }

  void start(double tolerance) {
    exponent_ = pool_.exponent();
    if (!pool_.ok()) return;
    if (!pool_.lazy || tolerance < 1e-12 || !aim_float_kernels()) {
      exact_sums();
      return;
    }
    pool_.view.settle();
    bind();
    // Where nearly every block would be weighed again, the crude pass only costs time.
    const bool crude =
        tolerance >= tolerances[1] &&
        std::abs(double{raw_exponent_.top} * raw_exponent_.scale) <= max_crude_offset;
    weigh(0, sums_.size(), crude ? Precision::crude : Precision::fine);
    total_ = pool_.kernels.lists.power_sums(sums_, 0).first;
    tolerance_ = infinity;
  }

  /// Expresses the exponent in raw logits. False if float32 cannot hold it within the bounds.
  bool aim_float_kernels() {
    const PendingEdits& pending = pool_.view.pending();
    const double scale = exponent_.scale / pending.divisor();
    float top = pending.lowest_raw_reaching(exponent_.top);
    if (pending.ceiling(top) > exponent_.top) top = std::nextafter(top, -largest_float);
    const double offset = (pending.ceiling(top) - exponent_.top) * exponent_.scale;
    // The kernels skip the pending maps, so those must round away nothing that counts.
    const bool faithful = !pending.maps() || (std::abs(exponent_.top) * exponent_.scale < 1e6 &&
                                              std::abs(top) * scale < 1e6);
    if (!(scale >= min_float_scale && scale <= max_float_scale && offset <= 0 && faithful))
      return false;
    raw_exponent_ = {top, static_cast<float>(scale)};
    raw_factor_ = offset == 0 ? 1 : std::exp2(offset);
    return true;
  }

  [[nodiscard]] bool is_weightless(std::size_t block) const {
    return pool_.lazy && (pool_.view.ceiling(block) - exponent_.top) * exponent_.scale < -1100;
  }

  void weigh(std::size_t first, std::size_t count, Precision precision) {
    std::fill_n(precisions_.subspan(first).begin(), count, precision);
    const std::span<double> sums = sums_.subspan(first, count);
    if (precision == Precision::exact) {
      BlockValues weights;
      sums[0] = is_weightless(first) ? 0 : exact_weights(first, weights).mass;
      return;
    }
    const View& view = pool_.view;
    if (precision == Precision::crude) {
      pool_.kernels.rows.crude_sums(view.row(), raw_exponent_, first, sums);
    } else {
      pool_.kernels.rows.fine_sums(view.row(), raw_exponent_, first, sums, {});
    }
    if (raw_factor_ == 1 && !view.has_edits()) return;
    for (std::size_t at = 0; at < count; ++at) {
      sums[at] *= raw_factor_;
      view.for_each_edit(first + at, [&](std::size_t, double value) {
        sums[at] += std::exp2((value - exponent_.top) * exponent_.scale);
      });
    }
  }

  Pool& pool_;
  std::size_t version_ = 0;
  Exponent<double> exponent_{};
  Exponent<float> raw_exponent_{};
  double raw_factor_ = 1;  ///< The weight of the raw logit `raw_exponent_.top`.
  std::span<double> sums_;
  std::span<Precision> precisions_;
  double tolerance_ = 0;
  double total_ = 1;
  double error_ = 0;
};

}  // namespace tokendraw::detail
