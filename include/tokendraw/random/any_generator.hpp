#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <memory>
#include <random>
#include <utility>

#include "tokendraw/core/state.hpp"
#include "tokendraw/random/generator.hpp"
#include "tokendraw/random/philox.hpp"
#include "tokendraw/random/uniform.hpp"

namespace tokendraw {

/// The generator of an `AnySampler`: any other, as one of 64 bits that gives the same uniform
/// numbers.
class AnyGenerator : public detail::GeneratorBox {
 public:
  /// Each call gives 64 random bits.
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

  /// The lowest output.
  static constexpr result_type(min)() { return 0; }
  /// The highest output.
  static constexpr result_type(max)() { return (std::numeric_limits<result_type>::max)(); }
  result_type operator()() { return other_ ? other_->next() : philox_(); }

  /// The `Philox` inside, to tell or seek its position. Null for another kind of generator.
  [[nodiscard]] const Philox* philox() const { return other_ ? nullptr : &philox_; }
  Philox* philox() { return other_ ? nullptr : &philox_; }

  friend bool save_held(const AnyGenerator& any, StateWriter& out) {
    return any.other_ ? any.other_->save(out) : detail::save_generator(any.philox_, out);
  }
  friend void restore_held(AnyGenerator& any, StateReader& in) {
    any.other_ ? any.other_->restore(in) : detail::restore_generator(any.philox_, in);
  }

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
    result_type next() override { return detail::random_bits(generator); }
    bool save(StateWriter& out) const override { return detail::save_generator(generator, out); }
    void restore(StateReader& in) override { detail::restore_generator(generator, in); }

    Generator generator;
  };

  Philox philox_{0};
  std::unique_ptr<Erased> other_;
};

}  // namespace tokendraw
