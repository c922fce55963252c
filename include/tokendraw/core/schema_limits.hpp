#pragma once

#include "tokendraw/core/token.hpp"

namespace tokendraw {

/// What a JSON Schema or a list of tools may cost. Past a limit comes a `limit_exceeded` error.
struct SchemaLimits {};

namespace detail {

/// The default of `RequestLimits::schema`.
inline constexpr SchemaLimits server_schema_limits{};

}  // namespace detail

}  // namespace tokendraw
