#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <vector>

#include "tokendraw/grammar/base/masks.hpp"

namespace tokendraw::detail {

/// A mask as the union of ready masks and listed tokens.
struct Recipe {
  /// A mask that lives elsewhere, less a few tokens.
  struct Ready {
    const MaskWords* words;
    std::span<const Token> barred;  ///< Ascending.

    [[nodiscard]] bool has(Token token) const {
      return has_bit(*words, token) && !std::binary_search(barred.begin(), barred.end(), token);
    }
  };

  std::vector<Ready> ready;
  std::vector<Token> listed;
  std::unique_ptr<MaskWords> own;  ///< The one ready mask, once it is flattened.

  void add(Ready more) {
    const auto is_same = [&](const Ready& known) {
      return known.words == more.words && known.barred.data() == more.barred.data();
    };
    if (std::none_of(ready.begin(), ready.end(), is_same)) ready.push_back(more);
  }

  void write(std::span<std::uint32_t> words) const {
    if (ready.empty()) {
      std::fill(words.begin(), words.end(), 0);
    } else {
      std::copy(ready[0].words->begin(), ready[0].words->end(), words.begin());
      for (const Token token : ready[0].barred) forbid_token(words, token);
    }
    for (std::size_t at = 1; at < ready.size(); ++at) {
      std::vector<Token> unwanted;
      std::copy_if(ready[at].barred.begin(), ready[at].barred.end(), std::back_inserter(unwanted),
                   [&](Token token) { return !has_bit(words, token); });
      unite_masks(words, *ready[at].words);
      for (const Token token : unwanted) forbid_token(words, token);
    }
    allow_tokens(words, listed);
  }

  /// Whether `write` costs little more than the copy of a mask of so many words.
  [[nodiscard]] bool is_cheap(std::size_t words) const {
    const std::size_t singles = listed.size() + (ready.empty() ? 0 : ready[0].barred.size());
    return ready.size() <= 1 && singles <= words / 16;
  }

  void flatten(std::span<const std::uint32_t> words) {
    own = std::make_unique<MaskWords>(words.begin(), words.end());
    ready = {{own.get(), {}}};
    listed = std::vector<Token>{};
  }

  [[nodiscard]] std::size_t memory() const {
    return 64 + ready.capacity() * sizeof(Ready) +
           (listed.capacity() + (own ? own->size() : 0)) * 4;
  }
};

}  // namespace tokendraw::detail
