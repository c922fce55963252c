#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

/// For one step, the longest repeat that each token would extend. Unlike `TokenCounts` it is
/// emptied at the cost of what it holds, not of its room.
class LongestRepeats {
 public:
  LongestRepeats() = default;
  /// A copy is empty.
  LongestRepeats(const LongestRepeats& /*other*/) {}
  LongestRepeats(LongestRepeats&&) noexcept = default;
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies nothing.
  LongestRepeats& operator=(const LongestRepeats& /*other*/) { return *this; }
  LongestRepeats& operator=(LongestRepeats&&) noexcept = default;

  [[nodiscard]] std::span<const Token> ids() const { return ids_; }

  /// One more than the length recorded for the token, or 0.
  [[nodiscard]] std::size_t to_beat(Token id) const {
    const std::uint32_t entry = slots_.empty() ? 0 : slots_[slot_of(id)];
    return entry == 0 ? 0 : lengths_[entry - 1] + 1;
  }

  void record(Token id, std::size_t length) {
    if (to_beat(id) == 0) {
      reserve(ids_.size() + 1);
      ids_.push_back(id);
      lengths_.push_back(0);
      link(ids_.size() - 1);
    }
    lengths_[slots_[slot_of(id)] - 1] = static_cast<std::uint32_t>(length);
  }

  void clear() {
    // Newest first, so that no search meets a slot that was emptied on its way.
    for (; !ids_.empty(); ids_.pop_back()) slots_[slot_of(ids_.back())] = 0;
    lengths_.clear();
  }

  void reserve(std::size_t count) {
    if (2 * count <= slots_.size()) return;
    std::vector<std::uint32_t> slots(std::bit_ceil(2 * count));
    ids_.reserve(slots.size() / 2);
    lengths_.reserve(slots.size() / 2);
    slots_.swap(slots);
    for (std::size_t at = 0; at < ids_.size(); ++at) link(at);
  }

 private:
  void link(std::size_t at) { slots_[slot_of(ids_[at])] = static_cast<std::uint32_t>(at + 1); }

  [[nodiscard]] std::size_t slot_of(Token id) const {
    auto slot =
        static_cast<std::size_t>(static_cast<std::uint64_t>(id) * 0x9e3779b97f4a7c15U >> 32U);
    for (;; ++slot) {
      slot &= slots_.size() - 1;
      if (slots_[slot] == 0 || ids_[slots_[slot] - 1] == id) return slot;
    }
  }

  std::vector<Token> ids_;
  std::vector<std::uint32_t> lengths_;
  std::vector<std::uint32_t> slots_;  ///< One more than a place in `ids_`; 0 is vacant.
};

}  // namespace tokendraw::detail
