#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/core/message.hpp"

namespace tokendraw::detail {

/// The regex of a terminal that `%import common` offers.
inline std::optional<std::string> common_terminal(std::string_view name) {
  const std::string digits = "[0-9]+";
  const std::string exponent = "[eE][-+]?[0-9]+";
  const std::string decimal = R"((?:[0-9]+\.[0-9]*|\.[0-9]+))";
  const std::string real = concat(digits, exponent, "|", decimal, "(?:", exponent, ")?");
  const std::string number = concat(digits, "|", real);
  const auto with_sign = [](const std::string& regex) { return concat("[-+]?(?:", regex, ")"); };
  const auto terminals = std::to_array<std::pair<std::string_view, std::string>>({
      {"DIGIT", "[0-9]"},
      {"HEXDIGIT", "[0-9A-Fa-f]"},
      {"INT", digits},
      {"DECIMAL", decimal},
      {"_EXP", exponent},
      {"FLOAT", real},
      {"NUMBER", number},
      {"SIGNED_INT", with_sign(digits)},
      {"SIGNED_FLOAT", with_sign(real)},
      {"SIGNED_NUMBER", with_sign(number)},
      {"ESCAPED_STRING", R"("(?:\\.|[^\\"])*")"},
      {"LCASE_LETTER", "[a-z]"},
      {"UCASE_LETTER", "[A-Z]"},
      {"LETTER", "[a-zA-Z]"},
      {"WORD", "[a-zA-Z]+"},
      {"CNAME", "[a-zA-Z_][a-zA-Z_0-9]*"},
      {"WS_INLINE", R"([\t ]+)"},
      {"WS", R"([\t\n\f\r ]+)"},
      {"CR", R"(\r)"},
      {"LF", R"(\n)"},
      {"NEWLINE", R"((?:\r\n|\n)+)"},
      {"SH_COMMENT", "#.*"},
      {"CPP_COMMENT", "//.*"},
      {"SQL_COMMENT", "--.*"},
      {"C_COMMENT", R"(/\*(?:[^*]|\*+[^*/])*\*+/)"},
  });
  for (const auto& [known, regex] : terminals) {
    if (known == name) return regex;
  }
  return std::nullopt;
}

}  // namespace tokendraw::detail
