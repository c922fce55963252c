#pragma once

// What the lab and the chat example add to CLI11.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/number.hpp"

namespace common {

/// A transform for whole numbers. Without it CLI11 reads "010" as octal, and refuses "1e3".
inline std::string in_plain_digits(const std::string& text) {
  if (!text.empty() && text.find_first_not_of("0123456789") == std::string::npos)
    return text.substr(std::min(text.find_first_not_of('0'), text.size() - 1));
  const std::optional<double> number = read_double(text);
  if (!number || *number != std::floor(*number) || std::abs(*number) > 0x1p53)
    throw CLI::ValidationError{'"' + text + "\" is no whole number"};
  return std::to_string(static_cast<std::int64_t>(*number));
}

/// Parses so that flags take effect in the order given, and values arrive as they were typed.
///
/// CLI11 takes "[1,2]" for a list, "[[11]]" for an escape and "-inf" for a flag, where our programs
/// mean JSON, a regex or a logit. So each value passes through it behind a mark.
inline void parse_verbatim(CLI::App& app, std::vector<std::string> words) {
  static constexpr char mark = '\0';
  for (std::string& word : words) {
    if (word.starts_with("--")) {
      if (const std::size_t at = word.find('='); at != std::string::npos)
        word.insert(at + 1, 1, mark);
    } else if (!word.starts_with('-') || app.get_option_no_throw(word) == nullptr) {
      word.insert(0, 1, mark);
    }
  }
  const auto unmarked = [](std::string value) {
    if (const std::size_t at = value.find(mark); at != std::string::npos) value.erase(at, 1);
    return value;
  };
  for (CLI::Option* option : app.get_options())
    option->transform(unmarked)->trigger_on_parse(!option->get_positional());
  std::reverse(words.begin(), words.end());  // CLI11 takes them from the back.
  app.parse(words);
}

}  // namespace common
