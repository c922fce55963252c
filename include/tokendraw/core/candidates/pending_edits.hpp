#pragma once

// Edits that a view puts off. A repetition penalty over 1,000 ids need only run on the few that a
// top-k looks at: since it never raises a logit, a block's maximum stays an upper bound.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/core/token_counts.hpp"
#include "tokendraw/simd/float_mode.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// A function of (id, logit) that is small and plain enough to be kept until the step ends.
template <class Function>
concept DeferrableEdit = std::is_invocable_r_v<double, const Function&, Token, double> &&
                             std::is_trivially_copyable_v<Function> && sizeof(Function) <= 48 &&
                         alignof(Function) <= 8;

/// An edit that waits until a token is looked at: an affine map of every logit, or a lowering
/// of those of `ids`, by a function or by a penalty.
struct PendingEdit {
  static PendingEdit affine(double divisor, double shift) {
    PendingEdit edit;
    edit.lower = nullptr;
    edit.counts = nullptr;
    edit.divisor = divisor;
    edit.shift = opaque(shift);
    return edit;
  }

  template <DeferrableEdit Function>
  static PendingEdit lowering(std::span<const Token> ids, const Function& function) {
    PendingEdit edit = affine(1, 0);
    edit.ids = ids;
    ::new (edit.closure.data()) Function{function};
    edit.lower = [](const void* stored, Token id, double logit) -> double {
      return (*static_cast<const Function*>(stored))(id, logit);
    };
    return edit;
  }

  /// `penalty` lowers logits.
  static PendingEdit lowering(const TokenCounts& counts, const CountPenalty& penalty) {
    PendingEdit edit = affine(1, 0);
    edit.ids = counts.ids();
    edit.counts = &counts;
    edit.penalty = penalty;
    return edit;
  }

  [[nodiscard]] bool is_map() const { return lower == nullptr && counts == nullptr; }

  /// A logit that would overflow stays as it is.
  [[nodiscard]] double penalize(double logit, Count seen) const {
    const double lowered = seen == 0 ? logit : penalized(logit, penalty, static_cast<double>(seen));
    return lowered > -infinity ? lowered : logit;
  }

  [[nodiscard]] double map(double logit) const { return opaque(quotient(logit, divisor) + shift); }

  /// As above, in a loop that compilers vectorise. They cannot see that the divisors are all one
  /// number, so they take no reciprocal.
  void map(BlockValues& logits) const {
    BlockValues divisors;
    divisors.fill(divisor);
    pin_in_memory(divisors);
    const double amount = shift;
    for (std::size_t at = 0; at < block_size; ++at) logits[at] = logits[at] / divisors[at] + amount;
  }

  double operator()(Token id, double logit) const {
    if (counts != nullptr) return penalize(logit, (*counts)[id]);
    if (lower == nullptr) return map(logit);
    // A function that breaks its promise must not break the bounds that rest on it.
    const double lowered = lower(closure.data(), id, logit);
    return lowered < logit ? lowered : logit;
  }

  double divisor;  ///< 1 for a lowering.
  double shift;    ///< 0 for a lowering.
  std::span<const Token> ids;
  double (*lower)(const void* closure, Token, double);  ///< Null unless it is a function.
  alignas(8) std::array<std::byte, 48> closure;
  const TokenCounts* counts;  ///< Null unless it is a penalty.
  CountPenalty penalty;
};

/// The edits between a row's raw logits and the candidates' values, in order.
class PendingEdits {
 public:
  static constexpr std::size_t capacity = 8;

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] bool full() const { return size_ == edits_.size(); }
  [[nodiscard]] bool maps() const { return maps_ != 0; }
  [[nodiscard]] bool lowers() const { return maps_ != size_; }
  [[nodiscard]] std::span<const PendingEdit> all() const { return {edits_.data(), size_}; }

  void clear() { size_ = maps_ = 0; }

  void push(const PendingEdit& edit) {
    edits_[size_++] = edit;
    if (edit.is_map()) ++maps_;
  }

  /// A raw logit after all edits. A masked one stays masked.
  [[nodiscard]] double value(Token id, double raw) const {
    const TokenCounts* counts = nullptr;
    Count seen = 0;  // Penalties often share their counts, and then one search serves.
    for (const PendingEdit& edit : all()) {
      if (!(raw > -infinity)) break;
      if (edit.counts != nullptr && edit.counts != std::exchange(counts, edit.counts))
        seen = (*counts)[id];
      raw = edit.counts != nullptr ? edit.penalize(raw, seen) : edit(id, raw);
    }
    return raw;
  }

  /// The value after the affine maps alone. It never falls as `raw` rises.
  [[nodiscard]] double ceiling(double raw) const {
    if (!maps()) return raw;
    for (const PendingEdit& edit : all()) raw = edit.map(raw);
    return raw;
  }

  [[nodiscard]] double divisor() const {
    double product = 1;
    for (const PendingEdit& edit : all()) product *= edit.divisor;
    return product;
  }

  /// The lowest finite float whose ceiling reaches `value`, or the largest float if none does.
  [[nodiscard]] float lowest_raw_reaching(double value) const {
    if (!maps()) {
      const auto nearest =
          static_cast<float>(std::clamp<double>(value, -largest_float, largest_float));
      return nearest < value ? (std::min)(next_above(nearest), largest_float) : nearest;
    }
    // Bisects the floats by their place in order, which is exact whatever the maps round away.
    const auto at = [](std::int64_t place) {
      const auto magnitude = std::bit_cast<float>(static_cast<std::uint32_t>(std::abs(place)));
      return place < 0 ? -magnitude : magnitude;
    };
    std::int64_t high = std::bit_cast<std::uint32_t>(largest_float);
    for (std::int64_t low = -high; low < high;) {
      const std::int64_t middle = low + (high - low) / 2;
      if (ceiling(at(middle)) >= value) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return at(high);
  }

 private:
  std::array<PendingEdit, capacity> edits_;
  std::size_t size_ = 0;
  std::size_t maps_ = 0;  ///< How many of the edits are affine maps.
};

}  // namespace tokendraw::detail
