#pragma once

#include "tokendraw/core/token.hpp"
#include "tokendraw/core/workspace.hpp"  // IWYU pragma: export

namespace tokendraw {

/// What a cut does with tokens that tie with the last one it keeps.
enum class Ties {
  lower_id,  ///< The lower ids stay, so that the cut is exact.
  keep_all,  ///< They all stay, as in Transformers.
};

/// The options that every cut has.
struct Cut {
  Count min_keep = 1;          ///< It keeps at least this many tokens, if there are as many.
  Ties ties = Ties::lower_id;  ///< Whether those that tie with the last one stay.
};

}  // namespace tokendraw
