#pragma once

#include <string>
#include <string_view>

namespace tokendraw::detail {

/// The regex that matches just this text.
inline std::string regex_of_word(std::string_view word) {
  std::string regex;
  for (const char byte : word) {
    if (std::string_view{R"(\^$.|?*+()[]{})"}.find(byte) != std::string_view::npos) regex += '\\';
    regex += byte;
  }
  return regex;
}

}  // namespace tokendraw::detail
