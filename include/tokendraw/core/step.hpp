#pragma once

#include <cstdint>
#include <span>

#include "tokendraw/core/history.hpp"  // IWYU pragma: export
#include "tokendraw/core/logits.hpp"
#include "tokendraw/core/state.hpp"  // IWYU pragma: export
#include "tokendraw/core/workspace.hpp"

namespace tokendraw {

/// What a step takes beside the logits. All of it is borrowed for that one call.
struct StepInputs {
  std::span<const std::uint32_t> mask{};  ///< For `Bitmask`: token i is bit i % 32 of word i / 32.
  Logits guidance{};                      ///< For `Guidance`: the unconditional row.
  Workspace* workspace = nullptr;         ///< Scratch to use instead of the sampler's own.
};

/// Which draw a step is for: its generator's stream, and the draws that came before on it. Under
/// `DrawRule::race` the tokens of output count in place of the draws.
struct DrawIndex {
  std::uint64_t stream = 0;    ///< 0 for a generator other than `Philox`.
  std::uint64_t position = 0;  ///< 0 for the first draw.
};

}  // namespace tokendraw
