#pragma once

#include <string>

namespace tokendraw::detail {

/// Only A to Z change, whatever the locale.
inline std::string lower_case(std::string text) {
  for (char& letter : text) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter + 32);
  }
  return text;
}

}  // namespace tokendraw::detail
