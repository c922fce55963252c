#pragma once

#include <utility>

#include "tokendraw/core/candidates/scratch.hpp"
#include "tokendraw/core/error.hpp"   // IWYU pragma: export
#include "tokendraw/core/logits.hpp"  // IWYU pragma: export
#include "tokendraw/core/token.hpp"   // This header has always provided `Candidate`.

namespace tokendraw {

/// The scratch memory of a step. Each sampler has its own, made on first use; a host with many
/// samplers can instead lend them one for each thread, through `StepInputs`. A copy is empty.
class Workspace {
 public:
  Workspace() = default;
  Workspace(const Workspace& /*other*/) {}
  Workspace(Workspace&& other) noexcept { std::swap(scratch_, other.scratch_); }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies nothing.
  Workspace& operator=(const Workspace& /*other*/) { return *this; }
  Workspace& operator=(Workspace&& other) noexcept {
    std::swap(scratch_, other.scratch_);
    return *this;
  }

  friend detail::Scratch& scratch_of(Workspace& workspace) { return workspace.scratch_; }

 private:
  detail::Scratch scratch_;
};

}  // namespace tokendraw
