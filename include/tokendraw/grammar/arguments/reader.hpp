#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tokendraw/grammar/grammar.hpp"

namespace tokendraw::detail {

class ArgumentReader {
 public:
  explicit ArgumentReader(const Grammar& /*grammar*/) {}

  std::size_t push(std::string_view bytes, std::string& json) {
    std::size_t taken = 0;
    while (taken < bytes.size() && !is_done_) {
      const char byte = bytes[taken++];
      json += byte;
      if (std::exchange(is_escaped_, false)) continue;
      if (is_quoted_ && byte == '\\') is_escaped_ = true;
      if (byte == '"') is_quoted_ = !is_quoted_;
      if (!is_quoted_ && byte == '{') ++depth_;
      if (!is_quoted_ && byte == '}') is_done_ = --depth_ <= 0;
    }
    return taken;
  }

  [[nodiscard]] bool is_done() const { return is_done_; }
  [[nodiscard]] std::string_view unused() const { return {}; }

 private:
  Count depth_ = 0;
  bool is_quoted_ = false;
  bool is_escaped_ = false;
  bool is_done_ = false;
};

}  // namespace tokendraw::detail
