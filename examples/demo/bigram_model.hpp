#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/token.hpp"

namespace demo {

/// The smallest language model: how often each word follows each other word in a text.
class BigramModel {
 public:
  explicit BigramModel(std::string_view text) {
    std::vector<std::size_t> ids;
    std::istringstream stream{std::string{text}};
    for (std::string word; stream >> word;) {
      ids.push_back(static_cast<std::size_t>(token(word)));
      if (ids.back() == words_.size()) words_.push_back(word);
    }
    // A pair that the text lacks keeps a small count, which a high temperature brings out.
    rows_.assign(words_.size(), std::vector<float>(words_.size(), 0.001F));
    for (std::size_t i = 1; i < ids.size(); ++i) rows_[ids[i - 1]][ids[i]] += 1;
    for (auto& row : rows_) {
      for (float& count : row) count = std::log(10 * count);
    }
  }

  /// The logit of each word that could come after `last`.
  [[nodiscard]] std::span<const float> logits(tokendraw::Token last) const {
    return rows_[static_cast<std::size_t>(last)];
  }

  [[nodiscard]] const std::string& word(tokendraw::Token id) const {
    return words_[static_cast<std::size_t>(id)];
  }

  /// The id of `word`; for an unknown word, the size of the vocabulary.
  [[nodiscard]] tokendraw::Token token(std::string_view word) const {
    return static_cast<tokendraw::Token>(std::find(words_.begin(), words_.end(), word) -
                                         words_.begin());
  }

 private:
  std::vector<std::string> words_;
  std::vector<std::vector<float>> rows_;
};

}  // namespace demo
