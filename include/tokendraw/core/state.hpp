#pragma once

// What a stage needs to save and restore its state. The bytes are the same on every machine.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tokendraw/core/token.hpp"

namespace tokendraw {
namespace detail {

/// The hash FNV-1a. Saved states hold its values, so it never changes.
struct Fnv {
  std::uint64_t value = 0xcbf29ce484222325U;

  void mix(std::uint64_t bits) { value = (value ^ bits) * 0x100000001b3U; }

  void add(std::span<const std::byte> bytes) {
    for (const std::byte byte : bytes) mix(static_cast<std::uint64_t>(byte));
  }
};

}  // namespace detail

/// Collects a sampler's state.
class StateWriter {
 public:
  /// Any 64 bits.
  void write_bits(std::uint64_t bits) { put(bits, 8); }
  /// A count that is not negative.
  void write_count(Count count) { write_bits(static_cast<std::uint64_t>(count)); }
  /// A number, bit for bit.
  void write_real(double value) { write_bits(std::bit_cast<std::uint64_t>(value)); }

  /// A list of tokens, with its length.
  void write_tokens(std::span<const Token> tokens) {
    write_bits(tokens.size());
    for (const Token token : tokens) put(static_cast<std::uint32_t>(token), 4);
  }

  /// A list of bytes, with its length.
  void write_bytes(std::span<const std::byte> bytes) {
    write_bits(bytes.size());
    for (const std::byte byte : bytes) bytes_.push_back(byte);
  }

  /// All that was written.
  [[nodiscard]] const std::vector<std::byte>& bytes() const { return bytes_; }

 private:
  void put(std::uint64_t bits, unsigned width) {
    for (unsigned at = 0; at < width; ++at)
      bytes_.push_back(static_cast<std::byte>(bits >> (8 * at)));
  }

  std::vector<std::byte> bytes_;
};

/// Reads what a `StateWriter` wrote. After the first fault every read gives zero or nothing, and
/// the sampler refuses the state; so a stage's `restore` need not check as it goes.
class StateReader {
 public:
  explicit StateReader(std::span<const std::byte> bytes) : rest_{bytes} {}

  /// Any 64 bits.
  std::uint64_t read_bits() { return take(8); }
  /// Any number, NaN included.
  double read_real() { return std::bit_cast<double>(read_bits()); }

  /// A count from 0 to `most`.
  Count read_count(Count most = Count{1} << 60) {
    const auto count = static_cast<Count>(read_bits());
    return require(count >= 0 && count <= most) ? count : 0;
  }

  /// The length of a list whose items take `item_bytes` each: never more than the bytes left hold.
  std::size_t read_length(std::size_t item_bytes) {
    const std::uint64_t length = read_bits();
    return require(length <= rest_.size() / item_bytes) ? static_cast<std::size_t>(length) : 0;
  }

  /// Tokens, none negative.
  std::vector<Token> read_tokens() {
    std::vector<Token> tokens(read_length(4));
    for (Token& token : tokens) {
      token = static_cast<Token>(take(4));
      if (!require(token >= 0)) return {};
    }
    return tokens;
  }

  /// They are borrowed from the reader's input.
  std::span<const std::byte> read_bytes() { return advance(read_length(1)); }

  /// Marks the state as damaged unless `condition` holds. Gives `ok()`.
  bool require(bool condition) { return ok_ = ok_ && condition; }

  /// False after the first fault.
  [[nodiscard]] bool ok() const { return ok_; }
  /// Whether every byte has been read.
  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  std::span<const std::byte> advance(std::size_t size) {
    if (!require(size <= rest_.size())) return {};
    const std::span<const std::byte> bytes = rest_.first(size);
    rest_ = rest_.subspan(size);
    return bytes;
  }

  std::uint64_t take(unsigned width) {
    std::uint64_t bits = 0;
    unsigned shift = 0;
    for (const std::byte byte : advance(width)) {
      bits |= static_cast<std::uint64_t>(byte) << shift;
      shift += 8;
    }
    return bits;
  }

  std::span<const std::byte> rest_;
  bool ok_ = true;
};

}  // namespace tokendraw
