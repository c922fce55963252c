#pragma once

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "support/caps.hpp"
#include "support/toy_model.hpp"
#include "tokendraw/decode.hpp"
#include "tokendraw/grammar/grammar_mask.hpp"
#include "tokendraw/grammar/regex.hpp"
#include "tokendraw/testing.hpp"

namespace td = tokendraw;

using Row = std::vector<float>;
using Rows = std::vector<Row>;
using Stages = std::vector<td::AnyStage>;
using Tokens = std::vector<td::Token>;

inline constexpr float masked = -std::numeric_limits<float>::infinity();

inline Catch::Approx near(double value) { return Catch::Approx(value).margin(1e-5).epsilon(0); }

inline td::AnySampler sampler_of(const Stages& stages, std::uint64_t seed = 1) {
  return {stages, td::Philox{seed}};
}

inline std::uint64_t position_of(const td::AnySampler& sampler) {
  return td::detail::as_philox(sampler.generator())->position();
}

inline td::GrammarMask regex_mask(std::string_view pattern, const td::Vocabulary& vocabulary) {
  return td::GrammarMask{td::Matcher{td::Grammar::regex(pattern), vocabulary}};
}

inline Tokens joined(Tokens front, std::span<const td::Token> back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

/// The call failed with this code, and its message holds `words`.
template <class Value>
void check_failure(const td::Result<Value>& result, td::ErrorCode code, std::string_view words) {
  REQUIRE_FALSE(result.has_value());
  const std::string message = result.error().what();
  CAPTURE(message, words);
  CHECK(result.error().code() == code);
  CHECK(message.find(words) != std::string::npos);
}

/// The texts that `(ab|c)+` begins, as an oracle. The tokens are "a", "b", "c", "ab" and a stop id.
struct PairsLanguage {
  static constexpr std::string_view pattern = "(ab|c)+";
  static constexpr td::Token stop = 4;

  static td::Vocabulary vocabulary() { return {{"a", "b", "c", "ab", ""}, {stop}}; }

  static Tokens allowed_after(std::span<const td::Token> output) {
    if (output.empty()) return {0, 2, 3};
    return output.back() == 0 ? Tokens{1} : Tokens{0, 2, 3, stop};
  }
};
