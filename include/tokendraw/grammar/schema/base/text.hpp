#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

#include "tokendraw/core/message.hpp"

namespace tokendraw::detail::schema {

/// A part of a text: characters or a whole number.
struct Piece {
  Piece(std::string_view part) : text{part} {}
  Piece(const std::string& part) : text{part} {}
  Piece(const char* part) : text{part} {}
  Piece(const char& part) : text{&part, 1} {}
  Piece(std::integral auto part) : number{static_cast<long long>(part)}, is_number{true} {}

  std::string_view text;
  long long number = 0;
  bool is_number = false;
};

/// As `concat`, but one function for all lists of parts; list.hpp says why.
inline std::string join(std::initializer_list<Piece> pieces) {
  std::string text;
  for (const Piece& piece : pieces) {
    if (piece.is_number) append(text, piece.number);
    text += piece.text;
  }
  return text;
}

inline Error failure(ErrorCode code, std::initializer_list<Piece> pieces) {
  return Error{code, join(pieces)};
}

}  // namespace tokendraw::detail::schema
