#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "tokendraw/core/token.hpp"
#include "tokendraw/grammar/base/masks.hpp"

namespace tokendraw::detail::schema {

/// A mask and the work that made it. Each use is charged that again, so that whether a step is
/// within its limit does not depend on what is cached.
struct MadeMask {
  MaskWords words;
  Count work = 0;
};

using SharedMask = std::shared_ptr<const MadeMask>;

/// All that a mask depends on, as numbers.
using MaskKey = std::array<std::uint64_t, 4>;

/// Masks by key, for any thread. When it is full it drops them all and starts again.
class MaskCache {
 public:
  explicit MaskCache(std::size_t capacity) : capacity_{capacity} {}

  /// How many masks of so many words fit in `bytes`, with their keys and counts.
  static std::size_t capacity_of(Count bytes, Count words) {
    return static_cast<std::size_t>(bytes / (4 * words + 200));
  }

  /// Calls `make` if the key is not known. That runs outside the lock, and may use the cache.
  template <std::invocable Make>
  SharedMask get(const MaskKey& key, const Make& make) {
    if (SharedMask known = find(key)) return known;
    return keep(key, make());
  }

 private:
  SharedMask find(const MaskKey& key) {
    const std::lock_guard lock{mutex_};
    const auto found = masks_.find(key);
    return found == masks_.end() ? nullptr : found->second;
  }

  SharedMask keep(const MaskKey& key, MadeMask made) {
    auto mask = std::make_shared<const MadeMask>(std::move(made));
    const std::lock_guard lock{mutex_};
    if (masks_.size() >= capacity_) masks_.clear();
    masks_.emplace(key, mask);
    return mask;
  }

  std::size_t capacity_;
  std::mutex mutex_;
  std::map<MaskKey, SharedMask> masks_;
};

}  // namespace tokendraw::detail::schema
