#pragma once

#include <optional>
#include <vector>

#include "tokendraw/chat/format.hpp"
#include "tokendraw/config/assembly.hpp"
#include "tokendraw/config/request_limits.hpp"

namespace tokendraw {

/// What a `Responder` takes beside the vocabulary.
struct ResponderOptions {
  Encode encode{};                        ///< For the settings that are given as text.
  std::optional<RequestLimits> limits{};  ///< For a config that has none of its own.
  /// The most that the cached grammars may take, each counted with its own caches full. 0 keeps
  /// none.
  Count cache_bytes = 1 << 30;
  std::vector<ChatFormat> formats{};  ///< Your own. One with a built-in name takes its place.
};

}  // namespace tokendraw
