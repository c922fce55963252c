#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace common {

/// What the Python dictionary at the start of a .npy file says.
struct NpyHeader {
  std::string_view type;
  bool column_major = false;
  std::vector<std::size_t> shape;
};

/// Reads `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`, in any order and spacing.
class NpyHeaderParser {
 public:
  explicit NpyHeaderParser(std::string_view text) : rest_{text} {}

  /// Nothing if the text is not such a dictionary, with each of the three keys once.
  std::optional<NpyHeader> parse() {
    std::optional<std::string_view> type;
    std::optional<bool> column_major;
    std::optional<std::vector<std::size_t>> shape;
    const auto read_entry = [&] {
      const auto key = quoted();
      if (!key || !take(":")) return false;
      if (key == "descr" && !type) return (type = quoted()).has_value();
      if (key == "fortran_order" && !column_major) return (column_major = boolean()).has_value();
      if (key == "shape" && !shape) return (shape = tuple()).has_value();
      return false;
    };
    if (!take("{") || !items_until("}", read_entry)) return {};
    skip_space();
    if (!rest_.empty() || !type || !column_major || !shape) return {};
    return NpyHeader{*type, *column_major, *shape};
  }

 private:
  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool take(std::string_view word) {
    skip_space();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool items_until(std::string_view closer, const auto& read_item) {
    while (!take(closer)) {
      if (!read_item()) return false;
      if (!take(",")) return take(closer);
    }
    return true;
  }

  std::optional<std::string_view> quoted() {
    for (const std::string_view quote : {"'", "\""}) {
      if (!take(quote)) continue;
      const std::size_t length = rest_.find(quote);
      if (length == std::string_view::npos) return {};
      const std::string_view text = rest_.substr(0, length);
      rest_.remove_prefix(length + 1);
      return text;
    }
    return {};
  }

  std::optional<bool> boolean() {
    if (take("True")) return true;
    if (take("False")) return false;
    return {};
  }

  std::optional<std::vector<std::size_t>> tuple() {
    std::vector<std::size_t> sizes;
    const auto read_size = [&] {
      const auto [end, fault] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), sizes.emplace_back());
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      take("L");  // Python 2 wrote its long integers so.
      return fault == std::errc{};
    };
    if (!take("(") || !items_until(")", read_size)) return {};
    return sizes;
  }

  std::string_view rest_;
};

}  // namespace common
