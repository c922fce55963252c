#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/text/stop_scanner.hpp"

namespace tokendraw::detail {

/// Streams a text up to its first stop string. Stop strings see the names of special tokens, but
/// those are left out of what is streamed.
class Ending {
 public:
  Ending() = default;

  Ending(const std::vector<std::string>& stops, StopText text)
      : stops_{stops, text}, has_stops_{!stops.empty()} {
    if (text == StopText::dropped) return;
    for (const std::string& stop : stops) kept_sizes_.push_back(stop.size());
  }

  /// Each of these three gives the text that is now safe to stream.
  [[nodiscard]] std::string show(std::string_view bytes) {
    return scan(characters_.push(bytes), true);
  }

  [[nodiscard]] std::string pass(std::string_view name) {
    return scan(StopScanner{}.push(name), false);
  }

  [[nodiscard]] std::string flush() {
    const std::string text = scan(characters_.flush(), true);
    return text + shown_of(stops_.flush());
  }

  /// Until it is on again, a stop string that ends is plain text.
  void allow_stops(bool is_on) { stops_.may_stop_ = is_on; }

  /// The index of the one that ended the text.
  [[nodiscard]] std::optional<Count> stop_string() const { return stops_.match(); }

 private:
  std::string scan(std::string characters, bool is_shown) {
    if (!has_stops_) return is_shown ? std::move(characters) : std::string{};
    if (stops_.stopped()) return {};
    is_shown_.insert(is_shown_.end(), characters.size(), is_shown);
    return shown_of(stops_.push(characters));
  }

  /// A stop string that is kept is shown, names and all.
  std::string shown_of(std::string_view released) {
    const std::optional<Count> match = stops_.match();
    const std::size_t kept =
        match && !kept_sizes_.empty() ? kept_sizes_[static_cast<std::size_t>(*match)] : 0;
    std::string text;
    for (std::size_t at = 0; at < released.size(); ++at) {
      if (is_shown_[at] || at + kept >= released.size()) text += released[at];
    }
    is_shown_.erase(is_shown_.begin(),
                    is_shown_.begin() + static_cast<std::ptrdiff_t>(released.size()));
    return text;
  }

  StopScanner characters_;  // makes whole characters, so that `stops_` changes no byte
  StopScanner stops_;
  bool has_stops_ = false;
  std::vector<std::size_t> kept_sizes_;  // of the stop strings, if they stay in the text
  std::vector<bool> is_shown_;           // for each byte that `stops_` holds back
};

}  // namespace tokendraw::detail
