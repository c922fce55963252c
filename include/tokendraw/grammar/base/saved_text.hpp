#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/state.hpp"

namespace tokendraw::detail {

inline std::span<const std::byte> bytes_of_text(std::string_view text) {
  return {reinterpret_cast<const std::byte*>(text.data()), text.size()};
}

inline void write_text(StateWriter& out, std::string_view text) {
  out.write_bytes(bytes_of_text(text));
}

inline std::string text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Error damaged_matcher() {
  return {ErrorCode::bad_state, "the saved matcher is damaged, or has another grammar"};
}

}  // namespace tokendraw::detail
