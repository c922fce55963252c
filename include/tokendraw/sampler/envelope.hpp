#pragma once

// The frame around a saved state: magic, version, a digest of the pipeline, the state, a checksum.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/core/state.hpp"

namespace tokendraw::detail {

inline constexpr std::uint64_t state_magic = 0x776172646e6b6f74;  // "tokndraw"
inline constexpr std::uint64_t state_version = 1;

inline std::uint64_t digest_of(std::span<const std::byte> bytes) {
  Digest digest;
  digest.add(bytes);
  return digest.value();
}

inline StateWriter begin_state(const std::string& pipeline) {
  StateWriter out;
  out.write_bits(state_magic);
  out.write_bits(state_version);
  out.write_bits(digest_of(std::as_bytes(std::span{pipeline})));
  return out;
}

inline std::vector<std::byte> seal_state(StateWriter& out) {
  out.write_bits(digest_of(out.bytes()));
  return out.bytes();
}

/// A reader of the state inside the frame.
inline Result<StateReader> open_state(std::span<const std::byte> bytes,
                                      const std::string& pipeline) {
  const std::span<const std::byte> body = bytes.first(bytes.size() < 8 ? 0 : bytes.size() - 8);
  StateReader in{body};
  if (in.read_bits() != state_magic)
    return make_error(ErrorCode::bad_state, "these bytes are not a saved sampler");
  if (StateReader{bytes.last(8)}.read_bits() != digest_of(body)) {
    return make_error(ErrorCode::bad_state,
                      "the saved sampler is damaged or cut short: its checksum is wrong");
  }
  if (const std::uint64_t version = in.read_bits(); version != state_version) {
    return make_error(ErrorCode::bad_state, "the saved sampler has format version ", version,
                      "; this release reads version ", state_version);
  }
  if (in.read_bits() != digest_of(std::as_bytes(std::span{pipeline}))) {
    return make_error(ErrorCode::bad_state, "the state was saved from another pipeline than ",
                      pipeline);
  }
  return in;
}

}  // namespace tokendraw::detail
