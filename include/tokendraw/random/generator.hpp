#pragma once

// What a sampler needs of its generator beside random bits, and a generator of any type.

#include <concepts>
#include <cstdint>
#include <limits>
#include <locale>
#include <memory>
#include <random>
#include <span>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>

#include "tokendraw/core/state.hpp"
#include "tokendraw/random/philox.hpp"
#include "tokendraw/random/uniform.hpp"

namespace tokendraw::detail {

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
  } else if constexpr (requires { generator.philox(); }) {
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
  } else if constexpr (requires { generator.save(out); }) {
    return generator.save(out);
  } else if constexpr (Streamable<Generator>) {
    std::ostringstream stream;
    stream.imbue(std::locale::classic());
    stream << generator;
    const std::string text = stream.str();
    out.write_bits(Generator::max());  // Never 0, which marks Philox.
    out.write_bytes(std::as_bytes(std::span{text}));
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
  } else if constexpr (requires { generator.restore(in); }) {
    generator.restore(in);
  } else if constexpr (Streamable<Generator>) {
    in.require(in.read_bits() == Generator::max());
    const std::span<const std::byte> text = in.read_bytes();
    std::istringstream stream{std::string{reinterpret_cast<const char*>(text.data()), text.size()}};
    stream.imbue(std::locale::classic());
    stream >> generator;
    in.require(!stream.fail() && (stream.eof() || (stream >> std::ws).eof()));
  } else {
    in.require(false);
  }
}

/// Any generator, as one of 64 bits that gives the same uniform numbers.
class AnyGenerator {
 public:
  using result_type = std::uint64_t;

  AnyGenerator(Philox philox) : philox_{philox} {}

  template <class Generator>
  requires(!std::same_as<Generator, AnyGenerator>) &&
      std::uniform_random_bit_generator<Generator> AnyGenerator(Generator generator)
      : other_{std::make_unique<Holder<Generator>>(std::move(generator))} {}

  AnyGenerator(const AnyGenerator& other)
      : philox_{other.philox_}, other_{other.other_ ? other.other_->copy() : nullptr} {}
  AnyGenerator(AnyGenerator&&) noexcept = default;
  AnyGenerator& operator=(const AnyGenerator& other) { return *this = AnyGenerator{other}; }
  AnyGenerator& operator=(AnyGenerator&&) noexcept = default;
  ~AnyGenerator() = default;

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  result_type operator()() { return other_ ? other_->next() : philox_(); }

  /// Null for another kind of generator.
  [[nodiscard]] const Philox* philox() const { return other_ ? nullptr : &philox_; }
  Philox* philox() { return other_ ? nullptr : &philox_; }

  bool save(StateWriter& out) const {
    return other_ ? other_->save(out) : save_generator(philox_, out);
  }
  void restore(StateReader& in) { other_ ? other_->restore(in) : restore_generator(philox_, in); }

 private:
  struct Erased {
    virtual ~Erased() = default;
    [[nodiscard]] virtual std::unique_ptr<Erased> copy() const = 0;
    virtual result_type next() = 0;
    virtual bool save(StateWriter& out) const = 0;
    virtual void restore(StateReader& in) = 0;
  };

  template <std::uniform_random_bit_generator Generator>
  struct Holder final : Erased {
    explicit Holder(Generator held) : generator{std::move(held)} {}
    [[nodiscard]] std::unique_ptr<Erased> copy() const override {
      return std::make_unique<Holder>(generator);
    }
    result_type next() override { return random_bits(generator); }
    bool save(StateWriter& out) const override { return save_generator(generator, out); }
    void restore(StateReader& in) override { restore_generator(generator, in); }

    Generator generator;
  };

  Philox philox_{0};
  std::unique_ptr<Erased> other_;
};

}  // namespace tokendraw::detail
