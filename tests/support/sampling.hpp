#pragma once

// Small tools for tests of samplers.

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/tokendraw.hpp"

namespace support {

using Row = std::vector<float>;
using Tokens = std::vector<tokendraw::Token>;

inline constexpr float inf = std::numeric_limits<float>::infinity();
inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();

/// A generator whose uniform number is always `u`, rounded down to 53 bits.
struct FixedUniform {
  using result_type = std::uint64_t;
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }
  result_type operator()() const { return static_cast<result_type>(u * 0x1p53) << 11U; }

  double u;
};

/// A stage made of a function.
struct Apply {
  void apply(tokendraw::Candidates& candidates) const { function(candidates); }

  std::function<void(tokendraw::Candidates&)> function;
};

/// One sampler type for all tests, so that it is compiled once.
template <tokendraw::Stage... Stages>
tokendraw::AnySampler sampler_of(const Stages&... stages) {
  return {std::vector<tokendraw::AnyStage>{stages...}, tokendraw::Philox{1}};
}

inline tokendraw::Token draw_at(tokendraw::AnySampler sampler, const tokendraw::Logits& row,
                                double u) {
  sampler.generator() = FixedUniform{u};
  return sampler.draw(row);
}

inline Row logs_of(const std::vector<double>& probabilities) {
  Row row;
  row.reserve(probabilities.size());
  for (const double probability : probabilities)
    row.push_back(static_cast<float>(std::log(probability)));
  return row;
}

inline Tokens kept_by(const tokendraw::AnySampler& sampler, const tokendraw::Logits& row,
                      const tokendraw::StepInputs& inputs = {}) {
  Tokens ids;
  for (const auto [id, probability] : sampler.distribution(row, inputs)) ids.push_back(id);
  return ids;
}

inline void check_probabilities(const tokendraw::AnySampler& sampler, const tokendraw::Logits& row,
                                const std::vector<double>& expected, double tolerance = 1e-5) {
  std::vector<double> found(expected.size());
  for (const auto [id, probability] : sampler.distribution(row)) found.at(id) = probability;
  for (std::size_t id = 0; id < expected.size(); ++id) {
    CAPTURE(id, found[id], expected[id]);
    CHECK(std::abs(found[id] - expected[id]) <= tolerance);
  }
}

template <class T>
void check_error(const tokendraw::Result<T>& result, tokendraw::ErrorCode code,
                 std::string_view words) {
  CAPTURE(words);
  REQUIRE_FALSE(result.has_value());
  const std::string message = result.error().what();
  CAPTURE(message);
  CHECK(result.error().code() == code);
  CHECK(message.find(words) != std::string::npos);
}

}  // namespace support
