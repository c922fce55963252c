#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/text/string_finder.hpp"
#include "tokendraw/text/utf8.hpp"

namespace tokendraw {

namespace detail {
class Ending;
}

/// Whether the stop string that ends a text is part of it.
enum class StopText { dropped, kept };

/// Turns tokens' bytes into text that is safe to stream: whole UTF-8 characters, and nothing that
/// may yet prove to be a stop string. Bytes that are not UTF-8 become U+FFFD.
///
/// The text ends at the stop string that is complete first; of several at once, the longest. So the
/// result does not depend on how the bytes are split into pieces. The cost of a byte does not
/// grow with the number of stop strings, and copies of a scanner share them.
class StopScanner {
 public:
  /// What the constructor would refuse: a stop string that is empty or not UTF-8.
  static Status check(const std::vector<std::string>& stops, StopText = StopText::dropped) {
    std::uint64_t bytes = 0;
    for (std::size_t at = 0; at < stops.size(); ++at) {
      bytes += stops[at].size();
      if (!stops[at].empty() && detail::is_valid_utf8(stops[at])) continue;
      return detail::make_error(ErrorCode::bad_parameter, "the stop string at index ", at, " is ",
                                stops[at].empty() ? "empty" : "not valid UTF-8");
    }
    if (bytes <= Finder::max_total_bytes) return {};
    return detail::make_error(ErrorCode::limit_exceeded, "the stop strings have more than ",
                              Finder::max_total_bytes, " bytes");
  }

  /// With no stop strings: it only holds back unfinished characters.
  StopScanner() = default;

  explicit StopScanner(const std::vector<std::string>& stops, StopText text = StopText::dropped)
      : text_{text} {
    check(stops).value();
    if (!stops.empty()) finder_ = std::make_shared<const Finder>(stops);
  }

  /// Takes the next bytes, and gives the text that they release. After a stop it gives nothing.
  [[nodiscard]] std::string push(std::string_view bytes) { return advance(bytes, false); }

  /// Ends the text, and gives what was held back.
  [[nodiscard]] std::string flush() { return advance({}, true); }

  /// Whether a stop string has been found.
  [[nodiscard]] bool stopped() const { return match_.has_value(); }

  /// The index of that stop string.
  [[nodiscard]] std::optional<Count> match() const { return match_; }

  /// Starts on a new text.
  void reset() {
    state_ = Finder::start;
    unread_.clear();
    held_.clear();
    match_.reset();
  }

 private:
  friend class detail::Ending;

  using Finder = detail::StringFinder;

  /// What some bytes come to, up to the first stop string.
  struct Reading {
    Finder::State state;
    std::string unread;
    std::string characters{};
    std::optional<Finder::Found> found{};
  };

  [[nodiscard]] Reading read(std::string_view bytes, bool at_end) const {
    Reading reading{state_, unread_};
    std::string_view rest = reading.unread.append(bytes);
    while (!rest.empty() && !reading.found) {
      const detail::Utf8Char next = detail::read_utf8(rest);
      if (next.kind == detail::Utf8Char::unfinished && !at_end) break;
      const auto size = static_cast<std::size_t>(next.size);
      take(next.kind == detail::Utf8Char::whole ? rest.substr(0, size) : "\xEF\xBF\xBD", reading);
      rest.remove_prefix(size);
    }
    reading.unread.erase(0, reading.unread.size() - (reading.found ? 0 : rest.size()));
    return reading;
  }

  /// Both sides are valid UTF-8, so a stop string begins and ends where a character does.
  void take(std::string_view character, Reading& reading) const {
    reading.characters += character;
    if (!finder_) return;
    for (const char byte : character) reading.state = finder_->after(reading.state, byte);
    if (may_stop_) reading.found = finder_->found(reading.state);
  }

  std::string advance(std::string_view bytes, bool at_end) {
    if (stopped()) return {};
    Reading reading = read(bytes, at_end);
    // A stop string that is complete, or may still become so, is the end of what is not released.
    std::size_t withheld = 0;
    if (text_ == StopText::dropped && reading.found) {
      withheld = reading.found->size;
    } else if (text_ == StopText::dropped && finder_ && !at_end) {
      withheld = finder_->matched(reading.state);
    }
    const std::size_t released = held_.size() + reading.characters.size() - withheld;
    std::string text = held_.substr(0, released);
    text.append(reading.characters, 0, released - text.size());

    // This is the last allocation and the first change, so a failure leaves the scanner as it was.
    held_ += reading.characters;
    held_.erase(0, released);
    unread_ = std::move(reading.unread);
    state_ = at_end ? Finder::start : reading.state;
    if (reading.found) match_ = static_cast<Count>(reading.found->index);
    return text;
  }

  std::shared_ptr<const Finder> finder_;  ///< Null without stop strings.
  Finder::State state_ = Finder::start;
  StopText text_ = StopText::dropped;
  std::string unread_;  ///< The start of a character.
  std::string held_;    ///< Whole characters that may begin a stop string.
  std::optional<Count> match_;
  bool may_stop_ = true;  ///< While it is false, a stop string that ends is plain text.
};

}  // namespace tokendraw
