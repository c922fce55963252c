#pragma once

// What the lab is asked for, by a command line or by the web page.

#include <optional>
#include <string>
#include <vector>

#include "tokendraw/config/config.hpp"

namespace lab {

namespace td = tokendraw;

inline constexpr td::Count most_draws = 10'000'000;

/// A field of a native config, with its value as it was typed.
struct Setting {
  std::string name;
  std::string text;
};

struct Options {
  std::vector<std::string> row{};  ///< The typed logits, or one file name.
  std::optional<std::string> labels{};
  std::optional<std::string> labels_file{};
  td::Count row_index = 0;
  std::vector<td::Token> prompt{};
  std::vector<td::Token> output{};
  std::vector<Setting> settings{};  ///< In the order of their flags.
  std::optional<std::string> config{};
  std::optional<td::Dialect> dialect{};
  td::Count draws = 1000;
  td::Count show = 20;
  std::vector<std::string> tokens{};
  std::optional<bool> color{};
  bool json = false;
  std::optional<std::string> help{};  ///< The text to print, if it was asked for.
};

}  // namespace lab
