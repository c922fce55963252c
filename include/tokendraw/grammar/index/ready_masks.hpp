#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "tokendraw/core/token.hpp"
#include "tokendraw/grammar/base/masks.hpp"

namespace tokendraw::detail {

/// Masks of a vocabulary's tokens by class and by length in characters, built once.
///
/// Where a grammar allows most tokens, trying each is too slow. Both engines instead work out which
/// classes are legal and up to what length, and combine these masks: for `[a-z]{0,5}`, the class of
/// lower-case tokens and `within(5)`. That costs a few passes over a mask. What a class means is up
/// to the owner: `TokenIndex` has one for each alphabet, and JSON strings one for each letter.
class ReadyMasks {
 public:
  /// Longer tokens are not told apart.
  static constexpr Count max_length = 32;

  ReadyMasks(std::size_t classes, std::size_t mask_words)
      : by_class_(classes, MaskWords(mask_words)),
        by_length_(max_length + 2, MaskWords(mask_words)) {}

  /// Each token is added once, and then put in any number of classes.
  void add(Token token, Count length) { allow_token(by_length_[slot(length)], token); }
  void put_in_class(Token token, std::size_t number) { allow_token(by_class_[number], token); }

  /// Call it once, after the last token.
  void finish() {
    for (std::size_t at = 1; at < by_length_.size(); ++at) {
      unite_masks(by_length_[at], by_length_[at - 1]);
    }
  }

  [[nodiscard]] const MaskWords& of_class(std::size_t number) const { return by_class_[number]; }

  /// The tokens of at most `length` characters. Past `max_length`, all tokens.
  [[nodiscard]] const MaskWords& within(Count length) const { return by_length_[slot(length)]; }
  [[nodiscard]] const MaskWords& all() const { return by_length_.back(); }

  [[nodiscard]] std::size_t memory() const {
    return (by_class_.size() + by_length_.size()) * all().size() * 4;
  }

 private:
  static std::size_t slot(Count length) {
    return static_cast<std::size_t>((std::min)(length, max_length + 1));
  }

  std::vector<MaskWords> by_class_;
  std::vector<MaskWords> by_length_;
};

}  // namespace tokendraw::detail
