#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/text/utf8.hpp"

namespace tokendraw {

/// Whether the stop string that ends a text is part of it.
enum class StopText { dropped, kept };

namespace detail {

/// Follows one string through a stream at constant amortised cost a byte (Knuth, Morris, Pratt).
class StringWatch {
 public:
  explicit StringWatch(std::string wanted) : wanted_{std::move(wanted)}, borders_(wanted_.size()) {
    for (std::size_t at = 1; at < wanted_.size(); ++at)
      borders_[at] = after(borders_[at - 1], wanted_[at]);
  }

  /// The string has not been found yet.
  void push(char byte) { matched_ = after(matched_, byte); }
  void reset() { matched_ = 0; }

  /// The longest end of the stream that begins the string.
  [[nodiscard]] std::size_t matched() const { return matched_; }
  [[nodiscard]] bool found() const { return matched_ == wanted_.size(); }

 private:
  [[nodiscard]] std::size_t after(std::size_t matched, char byte) const {
    while (matched > 0 && wanted_[matched] != byte) matched = borders_[matched - 1];
    return wanted_[matched] == byte ? matched + 1 : 0;
  }

  std::string wanted_;
  std::vector<std::size_t> borders_;
  std::size_t matched_ = 0;
};

}  // namespace detail

/// Turns tokens' bytes into text that is safe to stream: whole UTF-8 characters, and nothing that
/// may yet prove to be a stop string. Bytes that are not UTF-8 become U+FFFD.
///
/// The text ends at the stop string that is complete first; of several at once, the longest. So the
/// result does not depend on how the bytes are split into pieces.
class StopScanner {
 public:
  /// What the constructor would refuse: a stop string that is empty or not UTF-8.
  static Status check(const std::vector<std::string>& stops, StopText = StopText::dropped) {
    for (std::size_t at = 0; at < stops.size(); ++at) {
      if (!stops[at].empty() && detail::is_valid_utf8(stops[at])) continue;
      return detail::make_error(ErrorCode::bad_parameter, "the stop string at index ", at, " is ",
                                stops[at].empty() ? "empty" : "not valid UTF-8");
    }
    return {};
  }

  /// With no stop strings: it only holds back unfinished characters.
  StopScanner() = default;

  explicit StopScanner(const std::vector<std::string>& stops, StopText text = StopText::dropped)
      : text_{text} {
    check(stops).value();
    for (const std::string& stop : stops) watches_.emplace_back(stop);
  }

  /// Takes the next bytes, and gives the text that they release. After a stop it gives nothing.
  [[nodiscard]] std::string push(std::string_view bytes) {
    unread_ += bytes;
    read(false);
    std::size_t doubtful = 0;
    for (const detail::StringWatch& watch : watches_)
      doubtful = std::max(doubtful, watch.matched());
    return release(stopped() || text_ == StopText::kept ? 0 : doubtful);
  }

  /// Ends the text, and gives what was held back.
  [[nodiscard]] std::string flush() {
    read(true);
    for (detail::StringWatch& watch : watches_) watch.reset();
    return release(0);
  }

  /// Whether a stop string has been found.
  [[nodiscard]] bool stopped() const { return match_.has_value(); }

  /// The index of that stop string.
  [[nodiscard]] std::optional<Count> match() const { return match_; }

  /// Starts on a new text.
  void reset() {
    static_cast<void>(flush());
    match_.reset();
  }

 private:
  void read(bool at_end) {
    std::string_view rest = unread_;
    while (!rest.empty() && !stopped()) {
      const detail::Utf8Char next = detail::read_utf8(rest);
      if (next.kind == detail::Utf8Char::unfinished && !at_end) break;
      const auto size = static_cast<std::size_t>(next.size);
      take(next.kind == detail::Utf8Char::whole ? rest.substr(0, size) : "\xEF\xBF\xBD");
      rest.remove_prefix(size);
    }
    unread_.erase(0, stopped() ? unread_.size() : unread_.size() - rest.size());
  }

  /// Both sides are valid UTF-8, so a stop string begins and ends where a character does.
  void take(std::string_view character) {
    held_ += character;
    std::size_t longest = 0;
    for (detail::StringWatch& watch : watches_) {
      for (const char byte : character) watch.push(byte);
      if (!watch.found() || watch.matched() <= longest) continue;
      longest = watch.matched();
      match_ = &watch - watches_.data();
    }
    if (text_ == StopText::dropped) held_.resize(held_.size() - longest);
  }

  std::string release(std::size_t kept) {
    std::string text = held_.substr(0, held_.size() - kept);
    held_.erase(0, text.size());
    return text;
  }

  std::vector<detail::StringWatch> watches_;
  StopText text_ = StopText::dropped;
  std::string unread_;  ///< The start of a character.
  std::string held_;    ///< Whole characters that may begin a stop string.
  std::optional<Count> match_;
};

}  // namespace tokendraw
