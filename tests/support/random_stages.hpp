#pragma once

// Random stages and rows, from a seed in a property test or from a fuzzer's bytes.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <span>
#include <vector>

#include "support/rows.hpp"
#include "support/stage_spec.hpp"

namespace support {

/// Choices that follow the given bytes while they last, and then a seeded generator.
class Choices {
 public:
  explicit Choices(std::uint64_t seed, std::span<const std::uint8_t> bytes = {})
      : bits_{seed}, bytes_{bytes} {}

  /// From 0 to `bound` - 1, for a bound up to 65,536.
  int below(int bound) { return (bound > 256 ? byte() * 256 + byte() : byte()) % bound; }
  bool one_in(int n) { return below(n) == 0; }

  /// Never a round number, so that two edits do not cancel exactly.
  double real(double low, double high) {
    return low + (high - low) * (byte() + static_cast<double>(bits_() >> 11) * 0x1p-53) / 256;
  }

  double among(std::initializer_list<double> values) {
    return values.begin()[below(static_cast<int>(values.size()))];
  }

 private:
  int byte() {
    if (bytes_.empty()) return static_cast<int>(bits_() >> 56);
    const int first = bytes_[0];
    bytes_ = bytes_.subspan(1);
    return first;
  }

  std::mt19937_64 bits_;
  std::span<const std::uint8_t> bytes_;
};

/// Mostly one of a few ids, so that histories repeat and stages meet on the same tokens.
inline tokendraw::Token random_token(Choices& c, int size) {
  return c.one_in(6) ? c.below(size) : c.below(4) * 67 % size;
}

inline std::vector<tokendraw::Token> random_tokens(Choices& c, int size, int count) {
  std::vector<tokendraw::Token> tokens(static_cast<std::size_t>(count));
  const int period = c.one_in(3) ? 1 + c.below(9) : count;
  for (auto at = tokens.begin(); at != tokens.end(); ++at) {
    *at = at - tokens.begin() >= period && !c.one_in(60) ? at[-period] : random_token(c, size);
  }
  return tokens;
}

inline StageSpec random_stage(Choices& c, int size) {
  const auto keep = [&] { return c.among({1, 1, 1, 2, 5, 200}); };
  const auto flag = [&] { return c.among({0, 1}); };
  const auto window = [&] { return c.among({0, 1, 3, 8, 30, 1e9, 1e9}); };
  const auto small = [&] { return std::pow(10, c.real(-5, 0)); };
  const auto share = [&] { return c.one_in(8) ? c.among({0, 0.9999, 1}) : c.real(0, 1); };
  const auto bias = [&] { return c.one_in(5) ? -HUGE_VAL : c.real(-6, 6); };
  const auto length = [&] { return static_cast<double>(c.below(6)); };
  const auto ids = [&] { return random_tokens(c, size, 1 + c.below(3)); };
  // Inside braces the calls are made in the order written.
  switch (c.below(35)) {
    case 0: return {"top_k", {std::floor(std::pow(10, c.real(0, 3.5))), flag()}};
    case 1: return {"min_p", {small(), keep()}};
    case 2: return {"typical", {share(), keep(), flag()}};
    case 3: return {"epsilon", {small(), keep()}};
    case 4: return {"eta", {small(), keep()}};
    case 5: return {"top_n_sigma", {c.real(0.01, 4), keep()}};
    case 6: return {"top_h", {share(), keep()}};
    case 7: return {"xtc", {c.among({0.5, 1}), small(), length(), keep()}};
    case 8: return {"dynamic_temperature", {c.real(0.2, 2), c.real(0, 1), c.real(0, 2)}};
    case 9: return {"mirostat1", {c.real(0, 6), c.real(0, 1)}};
    case 10: return {"mirostat2", {c.real(0, 6), c.real(0, 1)}};
    case 11: return {"adaptive_p", {c.real(0, 1), c.real(0, 0.99)}};
    case 12: return {"repetition", {c.real(0.6, 2), window(), flag()}};
    case 13: return {"frequency", {c.real(-0.3, 1), window(), flag()}};
    case 14: return {"presence", {c.real(-1, 2), window(), flag()}};
    case 15:
      return {
          "dry",
          {c.real(0, 2), c.among({1, 1.01, 1.75, 1e5}), c.among({0, 1, 2, 2, 3, 10}), window()}};
    case 16: return {"dry", {c.real(0, 2), c.real(1, 2), length(), window()}, {ids(), ids()}};
    case 17: return {"no_repeat_ngram", {c.among({1, 2, 3, 4, 11}), window()}};
    case 18: return {"logit_bias", {bias(), bias(), bias()}, {random_tokens(c, size, 3)}};
    case 19: return {"sequence_bias", {bias(), bias(), bias()}, {ids(), ids(), ids()}};
    case 20: return {"banned_sequences", {flag()}, {ids(), ids()}};
    case 21: return {"allowed", {}, {random_tokens(c, size, 1 + c.below(60))}};
    case 22: return {"banned", {}, {ids()}};
    case 23: return {"banned_first", {}, {ids()}};
    case 24: return {"min_length", {length(), flag()}, {ids()}};
    case 25: return {"forced", {length(), flag()}, {ids()}};
    case 26: return {"stop_boost", {length(), c.real(0.8, 1.3)}, {ids()}};
    case 27: return {"guidance", {c.one_in(8) ? 1 : c.real(0, 3)}};
    case 28: return {"repair"};
    case 29: return {"bitmask"};
    case 30:
    case 31: return {"top_p", {share(), keep()}};
    default: return {"temperature", {c.one_in(8) ? c.among({0, 1, 1e-3, 1e3}) : c.real(0.2, 2.5)}};
  }
}

/// Zipf, shifted; perhaps tied, partly masked, or with a bad or an extreme logit.
inline std::vector<float> random_row(Choices& c, int size, bool hostile) {
  const auto seed = static_cast<std::uint64_t>(c.below(65'536));
  std::vector<float> row = zipf_row(static_cast<std::size_t>(size), c.real(0, 2.5), seed);
  const auto shift = static_cast<float>(c.real(-10, 20));
  const bool tied = c.one_in(4);
  const auto masked_in_64 = static_cast<std::uint64_t>(hostile ? c.among({0, 0, 0, 8, 63}) : 0);
  std::mt19937_64 bits{seed};
  for (float& logit : row) {
    logit = tied ? std::round(logit + shift) : logit + shift;
    if (bits() % 64 < masked_in_64) logit = -HUGE_VALF;
  }
  for (int count = c.below(5); count > 0; --count) {
    const bool extreme = hostile && c.one_in(24);
    const double logit = extreme ? c.among({std::nan(""), HUGE_VAL, 3e38, -3e38, -0.0, 1e-42})
                                 : shift - c.real(-1, 3);
    row.begin()[random_token(c, size)] = static_cast<float>(logit);
  }
  return row;
}

}  // namespace support
