#pragma once

// The float32 weights of a row under penalties on a long history.
//
// Such a history holds every fifth id or so, which is too many to visit one by one. So the counts
// are a row themselves, which the crude pass reads beside the logits. For a finer pass, or for
// several rows of counts, a few blocks at a time are penalised on the stack and weighed there.
// docs/exactness.md derives the error that this adds.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tokendraw/core/candidates/pending_edits.hpp"
#include "tokendraw/core/candidates/view.hpp"
#include "tokendraw/core/function_ref.hpp"
#include "tokendraw/simd/error_bounds.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

class PenalizedSums {
 public:
  PenalizedSums(const RowKernels& kernels, const View& view) : kernels_{kernels}, view_{view} {}

  /// Takes on the view's penalties as they are now. False if float32 cannot do them justice.
  bool aim(Exponent<float> exponent) {
    exponent_ = exponent;
    const double highest = (std::max)(std::abs(view_.raw_ceiling()), std::abs(exponent.top));
    error_ = penalty_error(highest * exponent.scale);
    return fits_crude(highest, exponent.scale) && find_layers();
  }

  /// What the penalties add to the error of a sum, as a share of it.
  [[nodiscard]] double error() const { return error_; }

  /// Of the plain tokens in every block. `sums` is whole groups.
  void crude_sums(std::span<double> sums) const {
    if (size_ == 1) return kernels_.penalized_sums(view_.row(), layers_[0], exponent_, sums);
    for_each_stretch(0, view_.blocks(), [&](const Row& part, std::size_t first) {
      kernels_.crude_sums(part, exponent_, sums.subspan(first, in_groups(part.blocks)), {});
    });
  }

  /// Of the plain tokens in `sums.size()` blocks from `start` on.
  void fine_sums(std::size_t start, std::span<double> sums) const {
    for_each_stretch(start, start + sums.size(), [&](const Row& part, std::size_t first) {
      kernels_.fine_sums(part, exponent_, 0, sums.subspan(first - start, part.blocks), {});
    });
  }

 private:
  static constexpr std::size_t stretch = group_size;  ///< Blocks that stay in the nearest cache.

  /// Visits the penalised blocks, a few at a time, with the number of the first.
  void for_each_stretch(std::size_t first, std::size_t end,
                        FunctionRef<void(const Row&, std::size_t)> visit) const {
    alignas(64) std::array<float, stretch * block_size> buffer;
    const Row& row = view_.row();
    for (; first < end; first += stretch) {
      const std::size_t blocks = (std::min)(stretch, end - first);
      const std::span<float> logits = std::span{buffer}.first(blocks * block_size);
      const Row part{std::as_bytes(logits), {}, {}, blocks};
      for (std::size_t at = 0; at < size_; ++at) {
        const DensePenalty layer{layers_[at].counts.subspan(first * block_size),
                                 layers_[at].penalty};
        kernels_.penalize_roughly(at == 0 ? row : part, at == 0 ? first : 0, layer, logits);
      }
      visit(part, first);
    }
  }

  /// Penalties on the same counts share a layer.
  bool find_layers() {
    size_ = 0;
    double divisor = 1;
    bool shifted = false;
    for (const PendingEdit& edit : view_.pending().all()) {
      divisor *= edit.divisor;
      shifted = shifted || edit.shift != 0;
      const std::span<const std::int32_t> counts = view_.dense_counts(edit);
      if (counts.empty()) continue;
      const auto [ratio, per_count, once] = edit.penalty;
      // A ratio would magnify earlier roundings, and needs the logit's true sign.
      if (ratio != 1 && (size_ != 0 || shifted)) return false;
      if (!fits_float(divisor) || (per_count + once) * divisor > max_float_scale) return false;
      if (size_ == 0 || layers_[size_ - 1].counts.data() != counts.data())
        layers_[size_++] = {counts, {.ratio = ratio}};
      layers_[size_ - 1].penalty.per_count += per_count * divisor;
      layers_[size_ - 1].penalty.once += once * divisor;
    }
    return true;
  }

  const RowKernels& kernels_;
  const View& view_;
  std::array<DensePenalty, PendingEdits::capacity> layers_;  ///< In raw units.
  std::size_t size_ = 0;
  Exponent<float> exponent_{};
  double error_ = 0;
};

}  // namespace tokendraw::detail
