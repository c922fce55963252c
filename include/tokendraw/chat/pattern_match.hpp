#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tokendraw/chat/pattern.hpp"

namespace tokendraw::detail::chat {

struct PatternMatch {
  std::size_t size = 0;
  std::size_t tool = 0;  ///< The index of the name, if the pattern has one.
  std::size_t id_begin = 0;
  std::size_t id_end = 0;
};

/// Finds the longest match of any of some patterns at the start of a text that may go on.
class PatternMatcher {
 public:
  PatternMatcher(std::string_view text, std::span<const std::string> names)
      : text_{text}, names_{names} {}

  /// Whether the pattern has the longest match so far.
  bool improves(const Pattern& pattern) {
    has_improved_ = false;
    follow(pattern, {});
    return has_improved_;
  }

  std::optional<PatternMatch> longest;
  bool may_grow = false;  ///< More text could give a longer match, or a first one.

 private:
  /// It backtracks, which is cheap: patterns have a few pieces, and runs are short.
  void follow(std::span<const Piece> pieces, PatternMatch so_far) {
    if (pieces.empty()) {
      if (longest && longest->size >= so_far.size) return;
      longest = so_far;
      has_improved_ = true;
      return;
    }
    const Piece& piece = pieces[0];
    const std::string_view rest = text_.substr(so_far.size);
    const auto go_on = [&](std::size_t size) {
      PatternMatch next = so_far;
      next.size += size;
      follow(pieces.subspan(1), next);
    };
    const auto read = [&](std::string_view word) {
      if (rest.starts_with(word)) return go_on(word.size());
      may_grow = may_grow || word.starts_with(rest);
    };
    switch (piece.kind) {
      case Piece::word: return read(piece.text);
      case Piece::name:
        for (so_far.tool = 0; so_far.tool < names_.size(); ++so_far.tool) read(names_[so_far.tool]);
        return;
      case Piece::id_begin: so_far.id_begin = so_far.id_end = so_far.size; return go_on(0);
      case Piece::id_end: so_far.id_end = so_far.size; return go_on(0);
      default: break;
    }
    const std::string_view window = rest.substr(0, piece.max);
    const std::size_t most = (std::min)(window.find_first_not_of(piece.text), window.size());
    may_grow = may_grow || (most == rest.size() && most < piece.max);
    for (std::size_t size = piece.min; size <= most; ++size) go_on(size);
  }

  std::string_view text_;
  std::span<const std::string> names_;
  bool has_improved_ = false;
};

}  // namespace tokendraw::detail::chat
