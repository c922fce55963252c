#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// The values of a view's edited tokens, by id, on borrowed memory that is touched only on use.
class StoredEdits {
 public:
  StoredEdits() = default;
  /// `memory` and `words` have room for every token of the row.
  StoredEdits(Entries memory, std::span<std::uint32_t> words) : memory_{memory}, room_{words} {}

  /// False from the first `put` on.
  [[nodiscard]] bool is_unused() const { return words_.empty(); }
  /// A bit for each edited token; empty while unused.
  [[nodiscard]] std::span<std::uint32_t> words() const { return words_; }

  [[nodiscard]] bool has(Token id) const { return has_bit(words_, id); }
  double operator[](Token id) const { return memory_.values[static_cast<std::size_t>(id)]; }

  /// A token that was erased never comes back.
  void put(Token id, double value) {
    if (is_unused()) std::fill(room_.begin(), room_.end(), 0);
    words_ = room_;
    if (!has(id)) memory_.ids[size_++] = id;
    put_bit(words_, id, true);
    memory_.values[static_cast<std::size_t>(id)] = value;
  }

  void erase(Token id) {
    if (!is_unused()) put_bit(words_, id, false);
  }

  /// In no order. `visit` may change or erase its token.
  template <std::invocable<Token, double> Visit>
  void for_each(const Visit& visit) const {
    for (const Token id : memory_.ids.first(size_)) {
      if (has(id)) visit(id, (*this)[id]);
    }
  }

  /// Those in `count` blocks from `first` on, in id order.
  template <std::invocable<Token, double> Visit>
  void for_each_in(std::size_t first, std::size_t count, const Visit& visit) const {
    if (is_unused()) return;
    for_each_bit(words_.subspan(first * block_words, count * block_words), [&](Token place) {
      const Token id = static_cast<Token>(first * block_size) + place;
      visit(id, (*this)[id]);
    });
  }

 private:
  Entries memory_;        ///< The ids in the order of their first edit, and the values by id.
  std::size_t size_ = 0;  ///< Of the ids, erased ones included.
  std::span<std::uint32_t> room_;
  std::span<std::uint32_t> words_;
};

}  // namespace tokendraw::detail
