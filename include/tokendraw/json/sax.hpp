#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// The whole of json.hpp instantiates its DOM in every source that includes it, so take the parser
// alone where the package has it as a file.
#if !defined(INCLUDE_NLOHMANN_JSON_HPP_) && __has_include(<nlohmann/detail/input/parser.hpp>)
#include <nlohmann/detail/input/parser.hpp>
#else
#include <nlohmann/json.hpp>
#endif

namespace tokendraw::detail {

/// Stands in for `nlohmann::json`, of which the SAX parser needs only these names.
struct SaxTypes {
  /// Takes the lexer's double but reads as 0, so that 1e999 is not refused: we keep the text.
  struct UnreadFloat {
    double value;
    constexpr UnreadFloat(double initial) : value{initial} {}
    operator double&() { return value; }
    operator double() const { return 0; }
  };
  using number_integer_t = std::int64_t;
  using number_unsigned_t = std::uint64_t;
  using number_float_t = UnreadFloat;
  using string_t = std::string;
  using binary_t = std::vector<std::uint8_t>;
  using exception = nlohmann::detail::exception;
};

/// Feeds the lexer, and lets the handler see how far it has read.
struct SaxInput {
  using char_type = char;

  std::string_view text;
  std::size_t* bytes_read;

  [[nodiscard]] int get_character() const {
    const std::size_t at = (*bytes_read)++;
    if (at >= text.size()) return std::char_traits<char>::eof();
    // The lexer would take NUL for the end. Like it, U+0001 is legal nowhere.
    return text[at] == '\0' ? 1 : static_cast<unsigned char>(text[at]);
  }
};

}  // namespace tokendraw::detail

template <>
struct nlohmann::detail::is_basic_json<tokendraw::detail::SaxTypes> : std::true_type {};

namespace tokendraw::detail {

using SaxParser = nlohmann::detail::parser<SaxTypes, SaxInput>;

}  // namespace tokendraw::detail
