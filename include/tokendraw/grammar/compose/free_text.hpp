#pragma once

// Free text: any UTF-8, watched for a few patterns. An exclude may not be finished, and a trigger
// ends the text. All that matters at a place is how much of a pattern and of a character it ends
// in.
//
// Nearly every token is legal here, so a mask is the vocabulary's ready mask of valid UTF-8. Only
// the few tokens that touch a pattern have to be looked at.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/compose/token_lists.hpp"
#include "tokendraw/text/string_finder.hpp"

namespace tokendraw::detail::compose {

/// What an unfinished character still needs.
struct CharRest {
  std::uint8_t bytes = 0;
  std::uint8_t low = 0x80;  ///< Of the next byte.
  std::uint8_t high = 0xBF;

  bool operator==(const CharRest&) const = default;

  /// False if UTF-8 cannot go on so.
  bool take(std::uint8_t byte) {
    if (bytes > 0) {
      if (byte < low || byte > high) return false;
      *this = {static_cast<std::uint8_t>(bytes - 1)};
      return true;
    }
    if (byte < 0x80) return true;
    if (byte < 0xC2 || byte > 0xF4) return false;
    bytes = static_cast<std::uint8_t>(utf8_size_from_lead(byte) - 1);
    // These lead bytes could otherwise give an overlong form, a surrogate or too high a code.
    if (byte == 0xE0) low = 0xA0;
    if (byte == 0xED) high = 0x9F;
    if (byte == 0xF0) low = 0x90;
    if (byte == 0xF4) high = 0x8F;
    return true;
  }
};

struct TextPlace {
  StringFinder::State begun = StringFinder::start;
  CharRest rest{};
};

class FreeText {
 public:
  /// What `step` gives if no trigger has come. Otherwise it gives the trigger's number.
  static constexpr std::size_t goes_on = ~std::size_t{0};
  static constexpr std::size_t refused = goes_on - 1;

  /// The patterns are UTF-8, and none is empty. The first `triggers` of them are triggers.
  FreeText(std::vector<std::string> patterns, std::size_t triggers, const Vocabulary& vocabulary,
           Work& work)
      : patterns_{std::move(patterns)}, triggers_{triggers}, finder_{patterns_} {
    ByteSet first_bytes;
    for (const std::string& pattern : patterns_)
      first_bytes.add(static_cast<std::uint8_t>(pattern[0]));
    const TokenLists& lists = TokenIndex::table<TokenLists>(vocabulary);
    first_bytes.for_each([&](std::uint8_t byte) {
      work.spend(lists.holding(byte).size() / 4);
      for (const Token token : lists.holding(byte)) file_token(token, vocabulary.bytes(token));
    });
    for (std::vector<Token>* list : {&holding_, &beginning_}) {
      std::sort(list->begin(), list->end());
      list->erase(std::unique(list->begin(), list->end()), list->end());
    }
  }

  std::size_t step(TextPlace& place, std::uint8_t byte) const {
    if (!place.rest.take(byte)) return refused;
    place.begun = finder_.after(place.begun, static_cast<char>(byte));
    if (const std::optional<StringFinder::Found> found = finder_.found(place.begun))
      return found->index < triggers_ ? found->index : refused;
    const bool is_safe = place.rest.bytes == 0 || place.begun == StringFinder::start;
    return is_safe || rest_of_char(place) ? goes_on : refused;
  }

  /// The lowest bytes that finish the character and no exclude, if there are any.
  [[nodiscard]] std::optional<std::string> rest_of_char(const TextPlace& place) const {
    if (place.rest.bytes == 0) return "";
    for (std::uint8_t byte = place.rest.low; byte <= place.rest.high; ++byte) {
      TextPlace next = place;
      if (step(next, byte) != refused) return static_cast<char>(byte) + *rest_of_char(next);
    }
    return std::nullopt;
  }

  [[nodiscard]] const std::string& trigger(std::size_t number) const { return patterns_[number]; }

  /// How many of the last bytes begin a pattern.
  [[nodiscard]] std::size_t begun_bytes(const TextPlace& place) const {
    return finder_.matched(place.begun);
  }

  /// Whether those bytes begin this trigger.
  [[nodiscard]] bool is_on_way_to(std::size_t number, const TextPlace& place) const {
    StringFinder::State state = StringFinder::start;
    for (const char byte : std::string_view{patterns_[number]}.substr(0, begun_bytes(place)))
      state = finder_.after(state, byte);
    return state == place.begun;
  }

  /// Whether a place from outside is one that the text can go on from.
  [[nodiscard]] bool is_sound(const TextPlace& place) const {
    const CharRest& rest = place.rest;
    const bool is_utf8 = rest.bytes <= 3 && rest.low >= 0x80 && rest.high <= 0xBF;
    return is_utf8 && place.begun < finder_.size() && !finder_.found(place.begun) &&
           rest_of_char(place);
  }

  /// The tokens that finish a pattern on their own, by id.
  [[nodiscard]] const std::vector<Token>& holding() const { return holding_; }

  /// The others that end in the start of one.
  [[nodiscard]] const std::vector<Token>& beginning() const { return beginning_; }

  /// Adds the tokens that finish a pattern that the text has begun, or that end inside it.
  void add_continuing(const TokenTrie& trie, StringFinder::State begun,
                      std::vector<Token>& tokens) const {
    struct Visit {
      TokenTrie::Node node;
      StringFinder::State state;
      std::size_t depth;
    };
    if (begun == StringFinder::start) return;
    for (std::vector<Visit> pending{{TokenTrie::root, begun, 0}}; !pending.empty();) {
      const Visit visit = pending.back();
      pending.pop_back();
      for (auto at = trie.first_child(visit.node); at != trie.end_child(visit.node); ++at) {
        const auto state = finder_.after(visit.state, static_cast<char>(trie.label(at)));
        if (finder_.matched(state) <= visit.depth + 1) continue;
        const auto found = finder_.found(state) ? trie.tokens_under(at) : trie.tokens_at(at);
        tokens.insert(tokens.end(), found.begin(), found.end());
        if (!finder_.found(state)) pending.push_back({at, state, visit.depth + 1});
      }
    }
  }

 private:
  void file_token(Token token, std::string_view bytes) {
    TextPlace place;
    for (const char byte : bytes) {
      if (step(place, static_cast<std::uint8_t>(byte)) != goes_on) return holding_.push_back(token);
    }
    if (place.begun != StringFinder::start) beginning_.push_back(token);
  }

  std::vector<std::string> patterns_;
  std::size_t triggers_;
  StringFinder finder_;
  std::vector<Token> holding_;
  std::vector<Token> beginning_;
};

}  // namespace tokendraw::detail::compose
