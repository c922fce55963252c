#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/candidates/pool.hpp"
#include "tokendraw/core/candidates/selection.hpp"
#include "tokendraw/core/candidates/survivors.hpp"

namespace tokendraw::detail {

/// Candidates from evenly spread places in a view. Each stands for `stride()` tokens.
class RowSample {
 public:
  explicit RowSample(const Pool& pool)
      : lists_{pool.lists()}, stride_{(std::max)(block_size, pool.size() / most + 1)} {
    const std::size_t places = pool.size() / stride_;
    std::size_t size = 0;
    for (std::size_t at = 0; at < places; ++at) {
      // The offset varies, so that no period in the row can match the stride.
      ids_[size] = static_cast<Token>(at * stride_ + at * 37 % block_size);
      size += pool.view().is_allowed(ids_[size]) ? 1 : 0;
    }
    tokens_.resize(size);
    pool.view().read_values(tokens_.entries());
    tokens_.keep_between(lists_, lowest_double);
  }
  RowSample(const RowSample&) = delete;
  RowSample& operator=(const RowSample&) = delete;

  [[nodiscard]] std::size_t size() const { return tokens_.size(); }
  [[nodiscard]] double stride() const { return static_cast<double>(stride_); }

  /// The value at a rank, from 1. Before the first it is above all, and after the last below all.
  [[nodiscard]] double value_at(double rank) const {
    if (rank < 1) return infinity;
    if (rank > static_cast<double>(size())) return lowest_double;
    return tokens_.boundary(lists_, {.count = static_cast<std::size_t>(rank)}).key;
  }

  /// A value below which the row's tokens weigh about `tail`. A few tokens hold most of the weight,
  /// and a sample misses them; but it does know the many light ones.
  [[nodiscard]] double value_above_tail(double tail, Exponent<double> exponent) const {
    const double head = weight_of(lists_, tokens_.values(), exponent) - tail / stride();
    return tokens_.boundary(lists_, {.mass = (std::max)(head, 0.0), .exponent = exponent}).key;
  }

  [[nodiscard]] double count_reaching(double floor) const {
    return static_cast<double>(detail::count_reaching(lists_, tokens_.values(), floor));
  }

 private:
  static constexpr std::size_t most = 1024;

  const ListKernels& lists_;
  std::size_t stride_;
  std::array<Token, most> ids_;
  std::array<double, most> values_;
  Survivors tokens_{{ids_, values_}};
};

}  // namespace tokendraw::detail
