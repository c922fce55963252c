#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/core/token.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// An array that is never initialised, so the pages that a step does not need stay untouched.
/// It holds a plain pointer, as a `std::unique_ptr` for each item type takes long to compile.
template <std::semiregular T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept : data_{std::exchange(other.data_, nullptr)} {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    return *this;
  }
  ~Buffer() { delete[] data_; }

  /// Forgets the contents. If memory runs out, it keeps the old array.
  void allocate(std::size_t size) { delete[] std::exchange(data_, new T[size]); }

  [[nodiscard]] std::span<T> first(std::size_t size) const { return {data_, size}; }

 private:
  T* data_ = nullptr;
};

/// Room for a list of tokens with their values.
struct EntryBuffer {
  void allocate(std::size_t size) {
    ids.allocate(size);
    values.allocate(size);
  }

  [[nodiscard]] Entries first(std::size_t size) const {
    return {ids.first(size), values.first(size)};
  }

  Buffer<Token> ids;
  Buffer<double> values;
};

/// A step's memory: about 15 bytes for each logit, and 12 more with `prior`.
struct Scratch {
  /// Room for the leading tokens of a row, found without giving up the lazy view.
  static std::size_t head_size(std::size_t logits) {
    return (std::max)(logits / 6, 4 * block_size);
  }

  /// The block maxima are searched as a row themselves, so they come in whole blocks too.
  static std::size_t maxima_size(std::size_t logits) {
    return blocks_for(blocks_for(logits)) * block_size;
  }

  void reserve(std::size_t logits) {
    if (logits > capacity) grow((std::max)(logits, capacity + capacity / 16));
  }

  /// Apart from `reserve`, because few pipelines need it.
  void reserve_prior() {
    if (prior_capacity == capacity) return;
    prior.allocate(capacity);
    prior_capacity = capacity;
  }

  std::size_t capacity = 0;      ///< In logits.
  EntryBuffer list;              ///< The survivors. Before that, it holds the view's edits.
  EntryBuffer head;              ///< The view's leaders.
  Buffer<std::uint32_t> plain;   ///< A bit for each token of the view that is read from the row.
  Buffer<std::uint32_t> edited;  ///< A bit for each token of the view whose value is stored.
  Buffer<std::uint32_t> listed;  ///< A bit for each token that a pending lowering lists.
  Buffer<std::uint32_t> marks;   ///< Two sets of bits, for a wide cut.
  Buffer<float> maxima;          ///< Of each block of the row.
  Buffer<double> sums;           ///< The weight of each block.
  Buffer<double> errors;         ///< A bound on the error of each sum.
  Buffer<double> race_bounds;    ///< A bound on the scores in each block.
  std::vector<Candidate> ranked;
  std::vector<Token> avoided;
  std::size_t prior_capacity = 0;
  EntryBuffer prior;  ///< The list as it was before a `reweigh`, for a stage that learns.

 private:
  /// Should an allocation fail, each buffer still has its old size or a larger one.
  void grow(std::size_t logits) {
    const std::size_t blocks = blocks_for(logits);
    list.allocate(logits);
    head.allocate(head_size(logits));
    plain.allocate(blocks * block_words);
    edited.allocate(blocks * block_words);
    listed.allocate(blocks * block_words);
    marks.allocate(2 * blocks * block_words);
    maxima.allocate(maxima_size(logits));
    sums.allocate(in_groups(blocks));
    errors.allocate(blocks);
    race_bounds.allocate(in_groups(blocks));
    ranked.reserve(block_size);
    avoided.reserve(block_size);
    capacity = logits;
  }
};

}  // namespace tokendraw::detail
