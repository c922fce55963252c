#pragma once

// The frame around a saved sampler or matcher: magic, version, the state, a checksum.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/state.hpp"

namespace tokendraw::detail {

inline constexpr std::uint64_t state_magic = 0x776172646e6b6f74;  // "tokndraw"
inline constexpr std::uint64_t state_version = 1;

inline std::uint64_t digest_of(std::span<const std::byte> bytes) {
  Fnv digest;
  digest.add(bytes);
  return digest.value;
}

inline StateWriter begin_state() {
  StateWriter out;
  out.write_bits(state_magic);
  out.write_bits(state_version);
  return out;
}

inline std::vector<std::byte> seal_state(StateWriter& out) {
  out.write_bits(digest_of(out.bytes()));
  return out.bytes();
}

/// A reader of the state inside the frame. `owner` is what messages call the saved object.
inline Result<StateReader> open_state(std::span<const std::byte> bytes, std::string_view owner) {
  const std::span<const std::byte> body = bytes.first(bytes.size() < 8 ? 0 : bytes.size() - 8);
  StateReader in{body};
  if (in.read_bits() != state_magic)
    return make_error(ErrorCode::bad_state, "these bytes are not a saved ", owner);
  if (StateReader{bytes.last(8)}.read_bits() != digest_of(body)) {
    return make_error(ErrorCode::bad_state, "the saved ", owner,
                      " is damaged or cut short: its checksum is wrong");
  }
  if (const std::uint64_t version = in.read_bits(); version != state_version) {
    return make_error(ErrorCode::bad_state, "the saved ", owner, " has format version ", version,
                      "; this release reads version ", state_version);
  }
  return in;
}

}  // namespace tokendraw::detail
