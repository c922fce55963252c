#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/core/token.hpp"

namespace tokendraw::detail {

/// How often each token occurs. A list with a hash table, so that its size follows the history, not
/// the vocabulary; a flat one, so that a step allocates nothing.
class TokenCounts {
 public:
  /// Every token that occurs, once, in no order.
  [[nodiscard]] std::span<const Token> ids() const { return std::span{ids_}.first(size_); }

  [[nodiscard]] bool empty() const { return size_ == 0; }

  Count operator[](Token id) const {
    const std::uint32_t word = empty() ? vacant : slots_[slot_of(id)];
    return word == vacant ? 0 : counts_[wrap(word)];
  }

  /// The counts of the ids below `size` as a plain array, which follows them from then on. Empty if
  /// so few tokens occur that going through `ids` is quicker.
  [[nodiscard]] std::span<const std::int32_t> by_id(std::size_t size) const {
    if (size > longest_array(size_)) return {};
    if (by_id_.size() < size) {
      by_id_.resize(size);
      for (std::size_t entry = 0; entry < size_; ++entry) mirror(ids_[entry], counts_[entry]);
    }
    return std::span{by_id_}.first(size);
  }

  /// After this, nothing allocates for so many tokens, nor does `by_id(size)`.
  void reserve(std::size_t distinct, std::size_t size) {
    grow(distinct);
    by_id_.reserve((std::min)(size, longest_array(distinct)));
  }

  /// After this, `add(id)` allocates nothing.
  void make_room_for(Token id) {
    if (size_ == ids_.size() && (*this)[id] == 0) grow(size_ + 1);
  }

  void add(Token id) {
    make_room_for(id);
    std::uint32_t& word = slots_[slot_of(id)];
    if (word == vacant) {
      word = word_of(id, size_);
      ids_[size_] = id;
      counts_[size_++] = 0;
    }
    mirror(id, ++counts_[wrap(word)]);
  }

  /// The token must occur.
  void remove(Token id) {
    const std::size_t slot = slot_of(id);
    const std::size_t entry = wrap(slots_[slot]);
    mirror(id, --counts_[entry]);
    if (counts_[entry] > 0) return;
    vacate(slot);
    if (entry == --size_) return;
    // The last entry fills the gap.
    slots_[slot_of(ids_[size_])] = word_of(ids_[size_], entry);
    ids_[entry] = ids_[size_];
    counts_[entry] = counts_[size_];
  }

  void clear() {
    std::fill(slots_.begin(), slots_.end(), vacant);
    by_id_.clear();
    size_ = 0;
  }

 private:
  static constexpr std::uint32_t vacant = ~0U;

  /// An array pays once it has a token in every 32 places; a short list is quick anyway.
  static std::size_t longest_array(std::size_t distinct) {
    return distinct < 1536 ? 0 : 32 * std::min<std::size_t>(distinct, 1U << 26U);
  }

  /// At most two thirds of the slots are ever taken.
  void grow(std::size_t distinct) {
    if (distinct <= ids_.size()) return;
    std::vector<std::uint32_t> slots(std::bit_ceil(distinct * 3 / 2 + 1), vacant);
    const std::size_t entries = (std::max)(distinct, (std::min)(2 * size_, slots.size() / 3 * 2));
    counts_.resize((std::max)(entries, counts_.size()));
    ids_.resize(entries);
    slots_.swap(slots);
    for (std::size_t entry = 0; entry < size_; ++entry)
      slots_[slot_of(ids_[entry])] = word_of(ids_[entry], entry);
  }

  void mirror(Token id, std::int32_t count) const {
    if (static_cast<std::size_t>(id) < by_id_.size()) by_id_[static_cast<std::size_t>(id)] = count;
  }

  /// Moves back each later entry that the hole would hide from its search.
  void vacate(std::size_t hole) {
    for (std::size_t slot = wrap(hole + 1); slots_[slot] != vacant; slot = wrap(slot + 1)) {
      if (wrap(slot - hash(ids_[wrap(slots_[slot])])) < wrap(slot - hole)) continue;
      slots_[hole] = slots_[slot];
      hole = slot;
    }
    slots_[hole] = vacant;
  }

  [[nodiscard]] std::size_t wrap(std::size_t slot) const { return slot & (slots_.size() - 1); }

  /// Its low bits say where the search for the token begins.
  static std::uint32_t hash(Token id) {
    return static_cast<std::uint32_t>(static_cast<std::uint64_t>(id) * 0x9e3779b97f4a7c15U >> 32U);
  }

  /// What a slot holds: a place in the lists, under the hash's other bits. Those spare most
  /// searches a look at the lists.
  [[nodiscard]] std::uint32_t word_of(Token id, std::size_t entry) const {
    return static_cast<std::uint32_t>(hash(id) - wrap(hash(id)) + entry);
  }

  /// The token's slot, or the vacant one where it would go.
  [[nodiscard]] std::size_t slot_of(Token id) const {
    const auto ends_search = [&](std::uint32_t word) {
      return word == vacant || (word == word_of(id, wrap(word)) && ids_[wrap(word)] == id);
    };
    std::size_t slot = wrap(hash(id));
    while (!ends_search(slots_[slot])) slot = wrap(slot + 1);
    return slot;
  }

  std::vector<std::uint32_t> slots_;
  std::vector<Token> ids_;
  std::vector<std::int32_t> counts_;
  std::size_t size_ = 0;  ///< How much of the lists is in use.
  mutable std::vector<std::int32_t> by_id_;
};

}  // namespace tokendraw::detail
