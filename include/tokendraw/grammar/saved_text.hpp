#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/state.hpp"

namespace tokendraw::detail {

inline void write_text(StateWriter& out, std::string_view text) {
  out.write_bytes(std::as_bytes(std::span{text}));
}

inline std::string text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Error damaged_matcher() {
  return {ErrorCode::bad_state, "the saved matcher is damaged, or has another grammar"};
}

}  // namespace tokendraw::detail
