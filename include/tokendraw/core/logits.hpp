#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "tokendraw/core/token.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw {
namespace detail {

inline float from_f16(std::uint16_t half) {
  const std::uint32_t magnitude = (half & 0x7fffU) << 13U;
  float value = std::bit_cast<float>(magnitude + (112U << 23U));  // The bias goes from 15 to 127.
  if (value < 0x1p-14F) value = static_cast<float>(half & 0x3ff) * 0x1p-24F;    // Subnormal.
  if (value >= 0x1p16F) value = std::bit_cast<float>(magnitude | 0x7f800000U);  // Infinite, or NaN.
  return (half & 0x8000) != 0 ? -value : value;
}

/// A scan of a whole row that its maker has run.
struct FinishedScan {
  Scan found;
  std::span<const float> maxima;
};

/// What a `Logits` borrows.
struct LogitData {
  std::span<const std::byte> bytes{};
  Format format = Format::f32;
  bool sparse = false;
  std::span<const Token> ids{};
  std::optional<double> log_sum_exp{};
  std::optional<Count> vocabulary{};
  const FinishedScan* scan = nullptr;

  /// The number of values given, padding included.
  [[nodiscard]] std::size_t size() const { return bytes.size() / bytes_per_logit(format); }

  TOKENDRAW_INLINE float operator[](std::size_t index) const {
    return format == Format::f32 ? read<float>(index) : converted(index);
  }

 private:
  [[nodiscard]] float converted(std::size_t index) const {
    if (format == Format::record) return read<Record>(index).logit;
    const auto half = read<std::uint16_t>(index);
    return format == Format::f16 ? from_f16(half)
                                 : std::bit_cast<float>(std::uint32_t{half} << 16U);
  }

  template <std::semiregular T>
  [[nodiscard]] T read(std::size_t index) const {
    T value;
    std::memcpy(&value, bytes.subspan(index * sizeof(T), sizeof(T)).data(), sizeof(T));
    return value;
  }
};

}  // namespace detail

/// One step's logits: borrowed, at any alignment, and never written. -inf is a masked token.
class Logits {
 public:
  /// No logits.
  Logits() = default;

  /// Any contiguous range of `float`.
  template <class Range>
  requires std::convertible_to<const Range&, std::span<const float>>  //
  Logits(const Range& row) : data_{std::as_bytes(std::span<const float>{row})} {}

  /// The bit patterns of IEEE half-precision numbers.
  static Logits f16(std::span<const std::uint16_t> bits) {
    return Logits{detail::LogitData{std::as_bytes(bits), detail::Format::f16}};
  }

  /// The bit patterns of bfloat16 numbers.
  static Logits bf16(std::span<const std::uint16_t> bits) {
    return Logits{detail::LogitData{std::as_bytes(bits), detail::Format::bf16}};
  }

  /// The logits of some tokens, in any order; the others count as masked. With the `log_sum_exp`
  /// of the full row, of which the list must be the top, masses and raw logprobs are the full
  /// row's, and a stage whose result depends on an unlisted token fails with `truncated_list`.
  static Logits sparse(std::span<const Token> ids, Logits logits,
                       std::optional<double> log_sum_exp = std::nullopt) {
    logits.data_.sparse = true;
    logits.data_.ids = ids;
    logits.data_.log_sum_exp = log_sum_exp;
    return logits;
  }

  /// Only the ids below `vocabulary`: the rest of a padded row is never read.
  [[nodiscard]] Logits first(Count vocabulary) const {
    Logits narrowed = *this;
    narrowed.data_.vocabulary = vocabulary;
    return narrowed;
  }

  /// The number of logits, without a row's padding.
  [[nodiscard]] Count size() const {
    const auto given = static_cast<Count>(data_.size());
    return data_.sparse ? given : std::clamp<Count>(data_.vocabulary.value_or(given), 0, given);
  }

  /// The logit at a position below `size()`.
  float operator[](Count index) const { return data_[static_cast<std::size_t>(index)]; }

  /// Whether it is a list from `sparse`, not a row.
  [[nodiscard]] bool is_sparse() const { return data_.sparse; }

  friend const detail::LogitData& data_of(const Logits& logits) { return logits.data_; }
  friend detail::LogitData& data_of(Logits& logits) { return logits.data_; }

 private:
  explicit Logits(const detail::LogitData& data) : data_{data} {}

  detail::LogitData data_;
};

}  // namespace tokendraw
