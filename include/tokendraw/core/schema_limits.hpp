#pragma once

#include <limits>

#include "tokendraw/core/token.hpp"

namespace tokendraw {

/// What a JSON Schema or a list of tools may cost. Past a limit comes a `limit_exceeded` error.
struct SchemaLimits {
  /// Bytes of the schema, or of all tools' schemas together. From 1 to 2^24.
  Count source_bytes = 1 << 24;

  /// Work to build the grammar, from 1 to 2^30. A unit is at most about 100 ns and 32 bytes.
  /// Before a schema is refused, a second try may take a quarter as much again.
  Count build_work = 6'000'000;

  /// Work for any one mask, token or `min_tokens`, or to make a matcher, with a budget too. At
  /// least 1. A unit is at most about 30 ns and 10 bytes, and most masks take a few thousand.
  Count step_work = (std::numeric_limits<Count>::max)();

  /// Masks for patterns that a grammar keeps for each vocabulary, from 0 to 2^32; the last one
  /// always stays. Past it they are dropped, and made again as needed: results never change.
  Count cache_bytes = 1 << 20;
};

namespace detail {

/// The default of `RequestLimits::schema`.
inline constexpr SchemaLimits server_schema_limits{
    .source_bytes = 1 << 20, .build_work = 3'000'000, .step_work = 16'000'000};

}  // namespace detail

}  // namespace tokendraw
