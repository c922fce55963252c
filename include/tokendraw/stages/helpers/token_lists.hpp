#pragma once

// What the stages that take lists of tokens share.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/shared_table.hpp"

namespace tokendraw::detail {

inline Status check_ids(std::string_view stage, std::span<const Token> ids) {
  for (const Token id : ids) {
    if (id >= 0 && id < max_logits) continue;
    return bad_parameter(concat("a token of ", stage), id, concat("from 0 to ", max_logits - 1));
  }
  return {};
}

/// As `check_ids`, for a list that means nothing when empty.
inline Status check_some_ids(std::string_view stage, std::span<const Token> ids) {
  if (ids.empty()) return bad_parameter(concat("the length of a list of ", stage), 0, "at least 1");
  return check_ids(stage, ids);
}

inline Status check_sequences(std::string_view stage, std::span<const std::vector<Token>> all) {
  for (const std::vector<Token>& sequence : all) {
    if (Status valid = check_some_ids(stage, sequence); !valid) return valid;
  }
  return {};
}

inline Status check_bias(std::string_view stage, double bias) {
  if (bias < infinity) return {};
  return bad_parameter(concat("a bias of ", stage), bias, "finite, or -inf to ban");
}

inline std::string spell(std::span<const Token> sequence) {
  std::string text;
  for (const Token id : sequence) text += concat(text.empty() ? "" : ",", id);
  return text;
}

/// The number of tokens so far, with or without the prompt.
inline Count length_of(const History& history, Prompt prompt) {
  return prompt == Prompt::included ? history.size() : history.output_size();
}

inline void describe_prompt(Description& out, Prompt prompt) {
  out.add("prompt", prompt == Prompt::included ? "included" : "excluded");
}

/// Ids that a user has named, each once and in order.
class TokenSet {
 public:
  explicit TokenSet(std::vector<Token> ids) : ids_{distinct(std::move(ids))} {}

  [[nodiscard]] std::span<const Token> ids() const { return *ids_; }

  /// The ids, having failed the step if one is past the vocabulary.
  std::span<const Token> within(Candidates& candidates) const {
    if (!ids_->empty()) candidates.require_ids(ids().last(1));
    return ids();
  }

 private:
  static std::vector<Token> distinct(std::vector<Token> ids) {
    std::sort(ids.begin(), ids.end());
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    return ids;
  }

  SharedTable<std::vector<Token>> ids_;
};

/// The ids as a mask. It throws what `check_some_ids` finds.
inline std::vector<std::uint32_t> mask_of(std::string_view stage, std::span<const Token> ids) {
  check_some_ids(stage, ids).value();
  const Token largest = *std::max_element(ids.begin(), ids.end());
  std::vector<std::uint32_t> words(static_cast<std::size_t>(largest) / 32 + 1);
  for (const Token id : ids) put_bit(words, id, true);
  return words;
}

/// Bans the ids that `produce` hands to its argument: many to a call, yet with no allocation.
void ban_each(Candidates& candidates, const auto& produce) {
  std::array<Token, 128> ids;
  std::size_t size = 0;
  produce([&](Token id) {
    ids[size++] = id;
    if (size == ids.size())
      candidates.ban(std::span<const Token>{ids}.first(std::exchange(size, 0)));
  });
  candidates.ban(std::span<const Token>{ids}.first(size));
}

}  // namespace tokendraw::detail
