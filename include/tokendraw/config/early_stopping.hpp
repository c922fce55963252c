#pragma once

namespace tokendraw {

/// When a beam search with `width` finished sequences ends: Transformers' `early_stopping`.
enum class EarlyStopping {
  heuristic,  ///< When the best live beam, ended now, would not beat the worst. Its `False`.
  when_full,  ///< At once. Its `True`.
  never,      ///< When no live beam could beat the worst at any length. Its `"never"`.
};

}  // namespace tokendraw
