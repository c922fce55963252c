#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/core/candidates/blocked_row.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw {

/// A token and its logit, as the stages so far have left it.
struct Candidate {
  Token id;      ///< Its index in the row.
  double logit;  ///< After the temperature too.
};

namespace detail {

/// An array that is never initialised, so the pages that a step does not need stay untouched.
template <std::semiregular T>
class Buffer {
 public:
  void allocate(std::size_t size) { data_.reset(new T[size]); }
  [[nodiscard]] std::span<T> first(std::size_t size) const { return {data_.get(), size}; }

 private:
  std::unique_ptr<T[]> data_;
};

/// A step's memory: about 14.5 bytes for each logit. Nothing in it outlives the step.
struct Scratch {
  /// Room for the leading tokens of a row, found without giving up the lazy view.
  static std::size_t head_size(std::size_t logits) { return std::max(logits / 6, 4 * block_size); }

  /// The block maxima are searched as a row themselves, so they come in whole blocks too.
  static std::size_t maxima_size(std::size_t logits) {
    return blocks_for(blocks_for(logits)) * block_size;
  }

  void reserve(std::size_t logits) {
    if (logits <= capacity) return;
    if (capacity != 0) logits = std::max(logits, capacity + capacity / 16);
    // Should an allocation fail, each buffer still has its old size or a larger one.
    const std::size_t blocks = blocks_for(logits);
    ids.allocate(logits);
    values.allocate(logits);
    head_ids.allocate(head_size(logits));
    head_values.allocate(head_size(logits));
    plain.allocate(blocks * block_words);
    edited.allocate(blocks * block_words);
    maxima.allocate(maxima_size(logits));
    sums.allocate(in_groups(blocks));
    errors.allocate(blocks);
    ranked.reserve(block_size);
    avoided.reserve(block_size);
    capacity = logits;
  }

  std::size_t capacity = 0;
  Buffer<Token> ids;
  Buffer<double> values;  ///< The survivors' logits; before that, the view's edits by id.
  Buffer<Token> head_ids;
  Buffer<double> head_values;
  Buffer<std::uint32_t> plain;
  Buffer<std::uint32_t> edited;
  Buffer<float> maxima;
  Buffer<double> sums;
  Buffer<double> errors;
  std::vector<Candidate> ranked;
  std::vector<Token> avoided;
};

}  // namespace detail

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
  ~Workspace() = default;

  friend detail::Scratch& scratch_of(Workspace& workspace) { return workspace.scratch_; }

 private:
  detail::Scratch scratch_;
};

}  // namespace tokendraw
