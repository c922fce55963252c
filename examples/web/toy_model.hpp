#pragma once

// Stands in for a language model. Its logits are the same at every step, so all that changes on the
// page is the work of the mask.

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/token.hpp"
#include "tokendraw/json/value.hpp"
#include "tokendraw/json/write.hpp"

namespace web {

/// Its tokens are the end, some words, the schema's own words, and each printable ASCII character.
class ToyModel {
 public:
  static constexpr tokendraw::Token end = 0;

  explicit ToyModel(const tokendraw::detail::Json& schema) {
    for (const auto& [word, logit] : favourites) add(std::string{word}, logit);
    add_words_of(schema);
    for (char letter = ' '; letter <= '~'; ++letter) add({letter}, letter_logit);
  }

  [[nodiscard]] const std::vector<std::string>& tokens() const { return tokens_; }
  [[nodiscard]] const std::vector<float>& logits() const { return logits_; }

 private:
  using Json = tokendraw::detail::Json;

  struct Favourite {
    std::string_view word;
    float logit;
  };

  /// It would rather chat than write JSON.
  static constexpr auto favourites = std::to_array<Favourite>({{"<end>", 1.0F},
                                                               {"Sure", 4.0F},
                                                               {"```", 3.2F},
                                                               {"Ada", 3.6F},
                                                               {" Lovelace", 2.6F},
                                                               {" 36", 2.4F},
                                                               {" thirty", 2.8F},
                                                               {" years", 2.2F},
                                                               {"{\"", 2.6F},
                                                               {"\":", 2.2F},
                                                               {" \"", 2.0F},
                                                               {"\",", 3.0F},
                                                               {"\"}", 2.6F},
                                                               {" true", 1.0F},
                                                               {" false", 1.0F},
                                                               {" null", 0.5F}});
  static constexpr float schema_word_logit = 2;
  static constexpr float letter_logit = -2;
  static constexpr std::size_t most_words = 48;
  static constexpr std::size_t longest_word = 32;

  void add(const std::string& token, float logit) {
    if (std::find(tokens_.begin(), tokens_.end(), token) != tokens_.end()) return;
    tokens_.push_back(token);
    logits_.push_back(logit);
  }

  /// As it stands between the quotes of a JSON string.
  void add_word(std::string_view word) {
    if (word.size() < 2 || word.size() > longest_word || tokens_.size() >= most_words) return;
    std::string quoted;
    tokendraw::detail::write_json_string(quoted, word);
    add(quoted.substr(1, quoted.size() - 2), schema_word_logit);
  }

  /// The names of properties, and the strings in `enum` and `const`.
  void add_words_of(const Json& schema) {
    for (const auto& [keyword, value] : schema.members()) {
      if (keyword == "const" && value.is_string()) add_word(value.text());
      for (const Json& item : value.items()) {
        if (keyword == "enum" && item.is_string()) add_word(item.text());
      }
      for (const auto& property : value.members()) {
        if (keyword == "properties") add_word(property.key);
      }
    }
    for (std::size_t at = 0; at < schema.size(); ++at) add_words_of(schema.child(at));
  }

  std::vector<std::string> tokens_;
  std::vector<float> logits_;
};

}  // namespace web
