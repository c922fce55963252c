#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "tokendraw/chat/pattern.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/random/philox.hpp"

namespace tokendraw::detail::replies {

/// An id for a call that the model gave none. The prompt's size tells a conversation's turns apart,
/// which often share a seed. A format with short ids needs them short in the next prompt too.
inline std::string make_call_id(const Philox& generator, Count prompt_size, Count call,
                                bool is_short) {
  constexpr std::uint64_t apart_from_draws = 0x63616c6c5f696473;  // "call_ids"
  constexpr std::size_t long_id_size = 24;
  Philox bits{generator.seed() ^ apart_from_draws, generator.stream()};
  bits.seek((static_cast<std::uint64_t>(prompt_size) << 32U) +
            static_cast<std::uint64_t>(call) * long_id_size);
  std::string id = is_short ? "" : "call_";
  for (std::size_t left = is_short ? chat::short_id_size : long_id_size; left > 0; --left)
    id += chat::letters_and_digits[static_cast<std::size_t>(bits() %
                                                            chat::letters_and_digits.size())];
  return id;
}

}  // namespace tokendraw::detail::replies
