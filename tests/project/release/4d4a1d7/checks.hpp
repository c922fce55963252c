#pragma once

// What the programs of this folder share.

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <limits>
#include <optional>
#include <tokendraw/tokendraw.hpp>
#include <vector>

#include "toy_model.hpp"

namespace pinned {

using Row = std::vector<float>;

inline constexpr double banned = -std::numeric_limits<double>::infinity();

/// Probabilities of 0.1, 0.4, 0.2 and 0.3. Their logits sum to 10 after the exponential.
inline const Row tenths{0, std::log(4.0F), std::log(2.0F), std::log(3.0F)};
inline constexpr double entropy_of_tenths = 1.2798542;

/// Within the accuracy that the library promises for the numbers that it reports.
inline bool is_close(double found, double expected) { return std::abs(found - expected) < 1e-5; }

template <class T>
std::optional<td::ErrorCode> code_of(const td::Result<T>& result) {
  if (result.has_value()) return std::nullopt;
  return result.error().code();
}

inline Tokens ids_of(const std::vector<td::TokenProbability>& distribution) {
  Tokens ids;
  ids.reserve(distribution.size());
  for (const td::TokenProbability& entry : distribution) ids.push_back(entry.id);
  return ids;
}

inline td::AnySampler sampler_with(const td::AnyStage& stage) { return {stage, td::Philox{42}}; }

/// A row over the toy vocabulary in which one token is all but certain.
inline Row certain(td::Token token) {
  Row row(spellings().size());
  row.at(static_cast<std::size_t>(token)) = 50;
  return row;
}

}  // namespace pinned
