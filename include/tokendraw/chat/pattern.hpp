#pragma once

// The patterns of a `ChatFormat`, in pieces.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"

namespace tokendraw::detail::chat {

struct Piece {
  enum Kind : std::uint8_t {
    word,      ///< Exactly `text`.
    padding,   ///< Up to `max` of the one byte in `text`.
    run,       ///< From `min` to `max` bytes, each one of those in `text`.
    name,      ///< A tool's name.
    id_begin,  ///< These two take no text.
    id_end,
  };

  Kind kind = word;
  std::string text{};
  std::size_t min = 0;
  std::size_t max = 0;
};

using Pattern = std::vector<Piece>;

inline constexpr std::string_view letters_and_digits =
    "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
inline constexpr std::size_t short_id_size = 9;

inline Pattern joined(Pattern first, const Pattern& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline std::size_t count_of(const Pattern& pattern, Piece::Kind kind) {
  return static_cast<std::size_t>(std::count_if(
      pattern.begin(), pattern.end(), [kind](const Piece& piece) { return piece.kind == kind; }));
}

inline Result<Pattern> parse_pattern(std::string_view text) {
  const auto slots = std::to_array<std::pair<std::string_view, Pattern>>({
      {"$name", {{Piece::name}}},
      {"$_", {{Piece::run, " \n\t", 0, 16}}},
      {"$digits", {{Piece::run, "0123456789", 1, 6}}},
      {"$id",
       {{Piece::id_begin},
        {Piece::run, std::string{letters_and_digits}, short_id_size, short_id_size},
        {Piece::id_end}}},
      {"$(", {{Piece::id_begin}}},
      {"$)", {{Piece::id_end}}},
      {"$$", {{Piece::word, "$"}}},
  });
  Pattern pattern;
  for (std::string_view rest = text; !rest.empty();) {
    std::size_t size = 0;
    if (rest[0] == '\n') {
      size = (std::min)(rest.find_first_not_of('\n'), rest.size());
      pattern.push_back({Piece::padding, "\n", 0, size});
    } else if (rest[0] != '$') {
      size = (std::min)(rest.find_first_of("\n$"), rest.size());
      pattern.push_back({Piece::word, std::string{rest.substr(0, size)}});
    } else {
      const auto* slot = std::find_if(slots.data(), slots.data() + slots.size(),
                                      [&](const auto& one) { return rest.starts_with(one.first); });
      if (slot == slots.data() + slots.size()) {
        return make_error(ErrorCode::bad_parameter, "\"", text, "\" has an unknown slot at byte ",
                          text.size() - rest.size(), "; write $$ for a dollar sign");
      }
      size = slot->first.size();
      pattern = joined(std::move(pattern), slot->second);
    }
    rest.remove_prefix(size);
  }
  return pattern;
}

/// Takes the padding off a pattern's end, and gives it.
inline Pattern split_padding(Pattern& pattern) {
  if (pattern.empty() || pattern.back().kind != Piece::padding) return {};
  Pattern padding{std::move(pattern.back())};
  pattern.pop_back();
  return padding;
}

/// The tag that tells a pattern from free text: its first word, up to the first closing bracket.
/// Empty if it begins with a slot.
inline std::string marker_of(const Pattern& pattern) {
  const auto first = std::find_if(pattern.begin(), pattern.end(),
                                  [](const Piece& piece) { return piece.kind != Piece::padding; });
  if (first == pattern.end() || first->kind != Piece::word) return {};
  return first->text.substr(0, (std::min)(first->text.find_first_of(">]"), first->text.size()) + 1);
}

/// The words of a pattern, end to end.
inline std::string words_of(const Pattern& pattern) {
  std::string words;
  for (const Piece& piece : pattern) {
    if (piece.kind == Piece::word) words += piece.text;
  }
  return words;
}

}  // namespace tokendraw::detail::chat
