#pragma once

#include "tokendraw/core/token.hpp"

namespace tokendraw {

/// How a responder's cache of grammars has done.
struct CacheCounts {
  Count hits = 0;      ///< Requests whose grammar was there.
  Count misses = 0;    ///< Those for which it was built.
  Count grammars = 0;  ///< How many it holds.
  Count bytes = 0;     ///< What they count against `ResponderOptions::cache_bytes`.
};

}  // namespace tokendraw
