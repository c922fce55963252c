#pragma once

// A draw from given probabilities, by the same rule as a sampler's.

#include <cmath>
#include <concepts>
#include <cstddef>
#include <random>
#include <span>
#include <type_traits>

#include "tokendraw/core/candidates/blocked_row.hpp"
#include "tokendraw/core/parameters.hpp"
#include "tokendraw/core/workspace.hpp"  // IWYU pragma: export
#include "tokendraw/random/uniform.hpp"
#include "tokendraw/sampler/draw.hpp"
#include "tokendraw/simd/float_mode.hpp"

namespace tokendraw {

/// A contiguous range of `float` or `double`.
template <class Range>
concept Probabilities = std::convertible_to<const Range&, std::span<const float>> ||
    std::convertible_to<const Range&, std::span<const double>>;

namespace detail {

/// How far from 1 given probabilities may sum: room for a float32 softmax of a large vocabulary.
inline constexpr double sum_tolerance = 1e-4;

template <std::floating_point Real>
Result<double> checked_sum(std::span<const Real> probabilities) {
  if (probabilities.empty())
    return make_error(ErrorCode::bad_probabilities, "the list of probabilities is empty");
  if (std::ssize(probabilities) > max_logits) {
    return make_error(ErrorCode::limit_exceeded, probabilities.size(),
                      " probabilities are past the limit of ", max_logits);
  }
  double sum = 0;
  for (std::size_t at = 0; at < probabilities.size(); ++at) {
    if (!(probabilities[at] >= 0 && probabilities[at] < infinity)) {
      return make_error(ErrorCode::bad_probabilities, "the probability at index ", at, " is ",
                        probabilities[at], "; it must be finite and not negative");
    }
    sum += probabilities[at];
  }
  if (std::abs(sum - 1) <= sum_tolerance) return sum;
  return make_error(ErrorCode::bad_probabilities, "the probabilities sum to ",
                    static_cast<float>(std::round(sum * 1e6) / 1e6), ", not 1");
}

/// Asks for its uniform number only once the probabilities are known to be good.
template <Probabilities Range, std::invocable Uniform>
Result<Token> categorical(const Range& range, const Uniform& next_uniform) {
  const DefaultFloatMode mode;
  const std::span<const std::remove_cvref_t<decltype(*std::data(range))>> probabilities{range};
  const Result<double> sum = checked_sum(probabilities);
  if (!sum) return sum.error();
  return static_cast<Token>(place_of(probabilities, next_uniform() * *sum).index);
}

}  // namespace detail

/// The first token whose cumulative probability exceeds `u`, which is in [0, 1). The probabilities
/// must sum to 1 within 1e-4. A token of probability 0 is never drawn.
template <Probabilities Range>
Result<Token> try_categorical(const Range& probabilities, double u) {
  const detail::DefaultFloatMode mode{u};
  if (!(u >= 0 && u < 1)) return detail::bad_parameter("u", u, "at least 0 and below 1");
  return detail::categorical(probabilities, [u] { return u; });
}

template <Probabilities Range>
Token categorical(const Range& probabilities, double u) {
  return try_categorical(probabilities, u).value();
}

/// As above, with one uniform number from `generator`.
template <Probabilities Range, std::uniform_random_bit_generator Generator>
Result<Token> try_categorical(const Range& probabilities, Generator& generator) {
  return detail::categorical(probabilities, [&generator] { return uniform(generator); });
}

template <Probabilities Range, std::uniform_random_bit_generator Generator>
Token categorical(const Range& probabilities, Generator& generator) {
  return try_categorical(probabilities, generator).value();
}

}  // namespace tokendraw
