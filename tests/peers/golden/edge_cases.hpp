#pragma once

// Rows on which a compiler's flags or the floating-point mode would show, with results that need no
// reference.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "tokendraw/tokendraw.hpp"

namespace golden {

namespace td = tokendraw;

using Row = std::vector<float>;
using Stages = std::vector<td::AnyStage>;
using Tokens = std::vector<td::Token>;

inline td::AnySampler sampler_of(const Stages& stages) { return {stages, td::Philox{42}}; }

inline Tokens kept(const td::AnySampler& sampler, const td::Logits& row) {
  Tokens ids;
  for (const auto [id, probability] : sampler.distribution(row)) ids.push_back(id);
  return ids;
}

/// The exponentials round by adding a large number and taking it away, which must not be folded.
inline bool weighs_four_logits() {
  const Row row{0, -0.3F, -0.4F, -1};
  const std::vector<double> expected{0.35984, 0.26658, 0.24121, 0.13238};
  const auto exact = sampler_of({}).distribution(row);
  Row fine(4);
  td::softmax(row, fine);
  for (std::size_t id = 0; id < 4; ++id) {
    if (!(std::abs(exact.at(id).probability - expected[id]) < 2e-5)) return false;
    if (!(std::abs(fine[id] - expected[id]) < 2e-5)) return false;
  }
  return true;
}

/// Philox{42} begins with 0.8202, and 0.8202 * 40 is 32.8.
inline bool cuts_a_row_of_zeros() { return sampler_of({td::TopK{40}}).sample(Row(32000)) == 32; }

inline bool ranks_subnormal_logits() {
  Row row(1000);
  row[700] = std::numeric_limits<float>::denorm_min();
  return td::argmax(row) == 700 && kept(sampler_of({td::TopK{2}}), row) == Tokens{0, 700};
}

/// The temperature's reciprocal overflows.
inline bool takes_a_subnormal_temperature() {
  const Row row{1, 2, 2, 0};
  const double logprob =
      sampler_of({td::Temperature{1e-310}}).logprob(row, 1, td::LogprobKind::final);
  return std::abs(logprob + 0.693147) < 1e-5;
}

/// 49 / 49 is 1, where 49 * (1 / 49) is less.
inline bool keeps_a_tie_after_a_penalty() {
  td::AnySampler sampler = sampler_of({td::RepetitionPenalty{49}, td::TopK{2}});
  sampler.prompt({0, 1});
  return kept(sampler, Row{49, 49, 1, 1}) == Tokens{0, 1};
}

inline bool keeps_a_tie_after_a_temperature() {
  const td::AnySampler sampler =
      sampler_of({td::Temperature{49}, td::LogitBias{{{3, 1.0}}}, td::TopK{2}});
  return kept(sampler, Row{49, 49, 0, 0}) == Tokens{0, 1};
}

/// The histogram's two scales must not be multiplied first: their product overflows.
inline bool cuts_among_tiny_differences() {
  Row row(600);
  for (std::size_t id = 0; id < row.size(); ++id) row[id] = static_cast<float>(id) / 1024;
  const Stages stages{td::Temperature{1e308}, td::LogitBias{{{0, 1e-312}}}, td::TopK{300}};
  const Tokens ids = kept(sampler_of(stages), row);
  return ids.size() == 300 && ids[0] == 300;
}

inline bool reads_negative_halves() {
  const std::vector<std::uint16_t> minus_two_and_one{0xc000, 0x3c00};
  return kept(sampler_of({td::MinP{0.1}}), td::Logits::f16(minus_two_and_one)) == Tokens{1};
}

inline bool refuses_nan_and_infinity() {
  for (const float bad : {std::numeric_limits<float>::quiet_NaN(), HUGE_VALF}) {
    Row row(5000);
    row[4321] = bad;
    for (const Stages& stages : {Stages{}, Stages{td::TopK{5}}}) {
      const td::Result<td::Token> token = sampler_of(stages).try_sample(row);
      if (token || token.error().code() != td::ErrorCode::bad_logit) return false;
    }
  }
  return true;
}

/// XTC turns all logits but the last into -inf, which must be noticed.
inline bool drops_rewritten_logits() {
  return kept(sampler_of({td::Xtc{1, 1e-5}}), Row(300)) == Tokens{299};
}

/// A count that a 32-bit `std::size_t` would take for 1.
inline bool keeps_all_under_a_huge_count() {
  return kept(sampler_of({td::TopK{(td::Count{1} << 32) + 1}}), Row(3)) == Tokens{0, 1, 2};
}

struct EdgeCase {
  std::string_view name;
  bool (*holds)();
};

inline std::vector<EdgeCase> edge_cases() {
  return {{"four logits", weighs_four_logits},
          {"a row of zeros", cuts_a_row_of_zeros},
          {"subnormal logits", ranks_subnormal_logits},
          {"a subnormal temperature", takes_a_subnormal_temperature},
          {"a tie after a penalty", keeps_a_tie_after_a_penalty},
          {"a tie after a temperature", keeps_a_tie_after_a_temperature},
          {"tiny differences", cuts_among_tiny_differences},
          {"negative halves", reads_negative_halves},
          {"NaN and infinity", refuses_nan_and_infinity},
          {"rewritten logits", drops_rewritten_logits},
          {"a huge count", keeps_all_under_a_huge_count}};
}

}  // namespace golden
