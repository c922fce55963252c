#pragma once

#include <cstddef>
#include <vector>

#include "tokendraw/core/state.hpp"
#include "tokendraw/core/state_frame.hpp"

namespace support {

/// Ends a forged state in the right checksum, so that the readers behind that are reached.
inline void append_checksum(std::vector<std::byte>& bytes) {
  tokendraw::StateWriter checksum;
  checksum.write_bits(tokendraw::detail::digest_of(bytes));
  bytes.insert(bytes.end(), checksum.bytes().begin(), checksum.bytes().end());
}

}  // namespace support
