#pragma once

// What a sampler needs of its generator beside random bits.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <sstream>  // With std::locale, but not the facets of <locale>, which are slow to compile.
#include <string>
#include <type_traits>

#include "tokendraw/core/state.hpp"
#include "tokendraw/random/philox.hpp"

namespace tokendraw::detail {

/// The base of a generator that holds another, and passes these calls on to it.
struct GeneratorBox {};

/// The standard engines write and read their state as text.
template <class Generator>
concept Streamable = requires(Generator& generator, std::ostream& out, std::istream& in) {
  out << generator;
  in >> generator;
};

/// Null for another kind of generator.
template <class Generator,
          class Pointer = std::conditional_t<std::is_const_v<Generator>, const Philox*, Philox*>>
Pointer as_philox(Generator& generator) {
  if constexpr (std::same_as<std::remove_const_t<Generator>, Philox>) {
    return &generator;
  } else if constexpr (std::derived_from<Generator, GeneratorBox>) {
    return generator.philox();
  } else {
    return nullptr;
  }
}

/// False if the generator cannot write its state.
template <std::uniform_random_bit_generator Generator>
bool save_generator(const Generator& generator, StateWriter& out) {
  if constexpr (std::same_as<Generator, Philox>) {
    for (const std::uint64_t word :
         {std::uint64_t{0}, generator.seed(), generator.stream(), generator.position()}) {
      out.write_bits(word);
    }
  } else if constexpr (std::derived_from<Generator, GeneratorBox>) {
    return save_held(generator, out);
  } else if constexpr (Streamable<Generator>) {
    std::ostringstream stream;
    stream.imbue(std::locale::classic());
    stream.exceptions(std::ios::badbit);  // Or the stream would swallow std::bad_alloc.
    stream << generator;
    const std::string text = stream.str();
    out.write_bits((Generator::max)());  // Never 0, which marks Philox.
    out.write_bytes(std::as_bytes(std::span<const char>{text.data(), text.size()}));
  } else {
    return false;
  }
  return true;
}

template <std::uniform_random_bit_generator Generator>
void restore_generator(Generator& generator, StateReader& in) {
  if constexpr (std::same_as<Generator, Philox>) {
    in.require(in.read_bits() == 0);
    generator = Philox{in.read_bits(), in.read_bits()};  // Braces read from left to right.
    generator.seek(in.read_bits());
  } else if constexpr (std::derived_from<Generator, GeneratorBox>) {
    restore_held(generator, in);
  } else if constexpr (Streamable<Generator>) {
    in.require(in.read_bits() == (Generator::max)());
    const std::span<const std::byte> text = in.read_bytes();
    std::istringstream stream{std::string{reinterpret_cast<const char*>(text.data()), text.size()}};
    stream.imbue(std::locale::classic());
    stream.exceptions(std::ios::badbit);
    stream >> generator;
    in.require(!stream.fail() && (stream.eof() || (stream >> std::ws).eof()));
  } else {
    in.require(false);
  }
}

}  // namespace tokendraw::detail
