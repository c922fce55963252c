#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/rules/lexeme_tokens.hpp"

namespace tokendraw::detail {

/// A mask as the union of ready masks and listed tokens.
struct Recipe {
  /// A mask that lives elsewhere, less a few tokens.
  struct Ready {
    const MaskWords* words;
    std::span<const Token> barred;  ///< Ascending.

    void copy_to(std::span<std::uint32_t> mask) const {
      std::copy(words->begin(), words->end(), mask.begin());
      for (const Token token : barred) forbid_token(mask, token);
    }

    void add_to(std::span<std::uint32_t> mask) const {
      std::vector<Token> unwanted;
      std::copy_if(barred.begin(), barred.end(), std::back_inserter(unwanted),
                   [&](Token token) { return !has_bit(mask, token); });
      unite_masks(mask, *words);
      for (const Token token : unwanted) forbid_token(mask, token);
    }
  };

  std::vector<Ready> ready;
  std::vector<Token> listed;
  std::shared_ptr<const MaskWords> own;  ///< The one ready mask, if the recipe keeps it.

  static Recipe of(std::shared_ptr<const MaskWords> mask) {
    return {{{mask.get(), {}}}, {}, std::move(mask)};
  }

  void write(std::span<std::uint32_t> words) const {
    if (ready.empty()) {
      std::fill(words.begin(), words.end(), 0);
    } else {
      ready[0].copy_to(words);
    }
    for (std::size_t at = 1; at < ready.size(); ++at) ready[at].add_to(words);
    allow_tokens(words, listed);
  }

  /// Whether `write` costs little more than the copy of a mask of so many words.
  [[nodiscard]] bool is_cheap(std::size_t words) const {
    const std::size_t singles = listed.size() + (ready.empty() ? 0 : ready[0].barred.size());
    return ready.size() <= 1 && singles <= words / 16;
  }

  [[nodiscard]] std::size_t memory() const {
    return 64 + ready.capacity() * sizeof(Ready) +
           (listed.capacity() + (own ? own->size() : 0)) * 4;
  }
};

/// A recipe in the making. Its mask is kept up to date, so that a walk can tell what is new.
class Draft {
 public:
  void start(std::span<std::uint32_t> words) {
    ready.clear();
    listed.clear();
    words_ = words;
    std::fill(words.begin(), words.end(), 0);
  }

  /// `tokens` must outlive the recipe, and `barred` too.
  void add(const PackedTokens& tokens, std::span<const Token> barred) {
    const auto first = listed.insert(listed.end(), tokens.list.begin(), tokens.list.end());
    const auto is_barred = [&](Token token) {
      return std::binary_search(barred.begin(), barred.end(), token);
    };
    const auto end = barred.empty() ? listed.end() : std::remove_if(first, listed.end(), is_barred);
    std::for_each(first, end, [&](Token token) { allow_token(words_, token); });
    listed.erase(end, listed.end());
    const auto is_same = [&](const Recipe::Ready& known) {
      return known.words == &tokens.words && known.barred.data() == barred.data();
    };
    if (tokens.words.empty() || std::any_of(ready.begin(), ready.end(), is_same)) return;
    ready.push_back({&tokens.words, barred});
    if (ready.size() == 1 && listed.empty()) return ready.back().copy_to(words_);
    ready.back().add_to(words_);
  }

  void add(std::span<const Token> tokens) {
    for (const Token token : tokens) {
      if (has_bit(words_, token)) continue;
      listed.push_back(token);
      allow_token(words_, token);
    }
  }

  [[nodiscard]] bool has_all(std::span<const Token> tokens) const {
    return std::all_of(tokens.begin(), tokens.end(),
                       [&](Token token) { return has_bit(words_, token); });
  }

  std::vector<Recipe::Ready> ready;
  std::vector<Token> listed;

 private:
  std::span<std::uint32_t> words_;
};

}  // namespace tokendraw::detail
