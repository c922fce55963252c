#pragma once

// The passes behind core/softmax.hpp. Unlike a step, they have no workspace: they go through the
// row a stretch of blocks at a time, with the results on the stack.

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <span>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/candidates/blocked_row.hpp"
#include "tokendraw/core/logits.hpp"
#include "tokendraw/core/parameters.hpp"
#include "tokendraw/simd/error_bounds.hpp"

namespace tokendraw::detail {

/// A dense row that has been checked, with its top token.
class WholeRow {
 public:
  WholeRow(const Logits& logits, double temperature, const Kernels& kernels)
      : logits_{logits}, temperature_{temperature}, lists_{kernels.lists}, passes_{kernels.rows} {}

  Status open() {
    Status valid = check_all({check_range("temperature", temperature_, 0), check_shape(logits_)});
    if (!valid) return valid;
    if (logits_.is_sparse())
      return make_error(ErrorCode::bad_input, "this call takes a whole row, not a sparse list");
    row_.load(logits_);
    return scan();
  }

  Status open(std::span<float> out) {
    if (std::ssize(out) == logits_.size() || logits_.size() == 0) return open();
    return make_error(ErrorCode::bad_input, "the output has ", out.size(), " entries for ",
                      logits_.size(), " logits");
  }

  [[nodiscard]] Token top_id() const { return top_id_; }
  [[nodiscard]] double top() const { return top_; }

  [[nodiscard]] WeightSums exact_sums() const {
    if (temperature_ == 0) return {1, 0};
    WeightSums all{};
    for_each_block([&](std::size_t, BlockValues& values) {
      const WeightSums sums = lists_.weigh(values, exponent(), values);
      all = {all.mass + sums.mass, all.exponent + sums.exponent};
    });
    return all;
  }

  void softmax(std::span<float> out) const {
    if (temperature_ == 0) return one_hot(out, 0, 1);
    if (!fits_float(exponent().scale)) {
      log_softmax(out);
      for (float& value : out) value = std::exp(value);
      return;
    }
    const std::size_t whole = out.size() / block_size;
    double total = fine_mass(0, whole, out);
    if (whole < row_.blocks) {
      std::array<float, block_size> tail;
      total += fine_mass(whole, whole + 1, tail);
      copy_block(tail, whole, out);
    }
    lists_.multiply_floats(out, static_cast<float>(1 / total), out);
  }

  void log_softmax(std::span<float> out) const {
    if (temperature_ == 0) return one_hot(out, -float_infinity, 0);
    const double log_mass =
        std::log(fits_float(exponent().scale) ? fine_mass(0, row_.blocks, {}) : exact_sums().mass);
    for_each_block([&](std::size_t block, const BlockValues& values) {
      std::array<float, block_size> logs;
      lists_.log_weights(values, {top_, exponent().scale * ln_2}, log_mass, logs);
      copy_block(logs, block, out);
    });
  }

 private:
  static constexpr std::size_t stretch = 256;  ///< Blocks whose results fit on the stack.

  Status scan() {
    std::array<float, stretch> buffer;
    std::size_t top_block = 0;
    bool suspect = false;
    for (std::size_t first = 0; first < row_.blocks; first += stretch) {
      const std::span<float> maxima =
          std::span{buffer}.first((std::min)(stretch, in_groups(row_.blocks) - first));
      const Scan found = passes_.block_maxima(row_, first, maxima);
      suspect = suspect || found.suspect;
      if (!(found.max > top_)) continue;
      top_ = found.max;
      top_block = first + static_cast<std::size_t>(std::find(maxima.begin(), maxima.end(), top_) -
                                                   maxima.begin());
    }
    for (Count at = 0; suspect && at < logits_.size(); ++at) {
      if (!is_legal_logit(logits_[at])) return bad_logit(logits_[at], at);
    }
    if (top_ == -float_infinity) return no_candidates();
    top_id_ = static_cast<Token>(top_block * block_size);
    while (logits_[top_id_] != top_) ++top_id_;
    return {};
  }

  [[nodiscard]] Exponent<double> exponent() const { return {top_, weight_scale(temperature_)}; }

  /// The weight of the blocks from `first` up to `last`; each token's goes to `weights`, if given.
  [[nodiscard]] double fine_mass(std::size_t first, std::size_t last,
                                 std::span<float> weights) const {
    const Exponent<float> rounded{top_, static_cast<float>(exponent().scale)};
    std::array<double, stretch> buffer;
    double total = 0;
    while (first < last) {
      const std::size_t count = (std::min)(stretch, last - first);
      total += passes_.fine_sums(row_, rounded, first, std::span{buffer}.first(count), weights);
      if (!weights.empty()) weights = weights.subspan(count * block_size);
      first += count;
    }
    return total;
  }

  template <std::invocable<std::size_t, BlockValues&> Visit>
  void for_each_block(const Visit& visit) const {
    BlockValues values;
    for (std::size_t block = 0; block < row_.blocks; ++block) {
      passes_.widen(row_, block, values);
      visit(block, values);
    }
  }

  static void copy_block(std::span<const float> values, std::size_t block, std::span<float> out) {
    out = out.subspan(block * block_size);
    std::copy_n(values.begin(), (std::min)(block_size, out.size()), out.begin());
  }

  void one_hot(std::span<float> out, float others, float top) const {
    std::fill(out.begin(), out.end(), others);
    out[static_cast<std::size_t>(top_id_)] = top;
  }

  const Logits& logits_;
  double temperature_;
  const ListKernels& lists_;
  const RowKernels& passes_;
  BlockedRow row_;
  float top_ = -float_infinity;
  Token top_id_ = 0;
};

}  // namespace tokendraw::detail
