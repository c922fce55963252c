#pragma once

// What makes a row of logits valid, and the form in which the kernels read it.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/logits.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// The most logits in a row or a sparse list.
inline constexpr Count max_logits = Count{1} << 30;

/// A number of candidates to keep or list: at least 1, and cut short only where that is more than
/// any row has, so that sums of a few fit a 32-bit `std::size_t`.
constexpr std::size_t candidate_count(Count count) {
  return static_cast<std::size_t>(std::clamp<Count>(count, 1, max_logits + 1));
}

/// Refuses logits whose sizes do not fit together. It does not look at their values.
inline Status check_shape(const Logits& logits) {
  const LogitData& data = data_of(logits);
  const auto given = static_cast<Count>(data.size());
  if (data.sparse && data.ids.size() != data.size()) {
    return make_error(ErrorCode::bad_input, "a sparse list has ", data.ids.size(), " ids but ",
                      given, " logits");
  }
  if (data.vocabulary && (*data.vocabulary < 0 || (!data.sparse && *data.vocabulary > given))) {
    return make_error(ErrorCode::bad_input, "a vocabulary of ", *data.vocabulary,
                      " does not fit a row of ", given, " logits");
  }
  if (logits.size() == 0) return make_error(ErrorCode::empty_row, "the row of logits is empty");
  if (logits.size() > max_logits) {
    return make_error(ErrorCode::limit_exceeded, "a row of ", given,
                      " logits is past the limit of ", max_logits);
  }
  return {};
}

/// False for NaN and +inf.
inline bool is_legal_logit(double logit) { return logit < infinity; }

inline Error bad_logit(double logit, Count index) {
  return make_error(ErrorCode::bad_logit, "the logit at index ", index, " is ",
                    logit > 0 ? "+inf" : "NaN");
}

inline Error no_candidates() {
  return make_error(ErrorCode::no_candidates,
                    "no candidate is left: every token is masked or -inf");
}

/// Logits as the kernels take them. It owns the padded copy of the last block, so it stays put.
class BlockedRow : public Row {
 public:
  BlockedRow() = default;
  BlockedRow(const BlockedRow&) = delete;
  BlockedRow& operator=(const BlockedRow&) = delete;

  void load(const Logits& logits) {
    format = data_of(logits).format;
    const std::size_t width = bytes_per_logit(format);
    const auto size = static_cast<std::size_t>(logits.size());
    const auto bytes = data_of(logits).bytes.first(size * width);
    whole = bytes.first(size / block_size * block_size * width);
    tail = std::as_bytes(std::span{padded_});
    mask = {};
    blocks = blocks_for(size);
    if (whole.size() == bytes.size()) return;
    // A word of -inf in each `Format`.
    constexpr std::array<std::uint32_t, 4> minus_infinity{0xff800000, 0xfc00fc00, 0xff80ff80,
                                                          0xff800000};
    std::fill_n(padded_.begin(), block_size * width / sizeof padded_[0],
                minus_infinity[static_cast<std::size_t>(format)]);
    std::memcpy(padded_.data(), bytes.data() + whole.size(), bytes.size() - whole.size());
  }

 private:
  std::array<std::uint32_t, block_size * sizeof(Record) / sizeof(std::uint32_t)> padded_;
};

}  // namespace tokendraw::detail
