#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

#include "tokendraw/grammar/index/bits.hpp"
#include "tokendraw/grammar/schema/base/table.hpp"

namespace tokendraw::detail::schema {

using SharedMask = std::shared_ptr<const MaskWords>;

/// Masks by key, for any thread. When it is full it starts again.
class MaskCache {
 public:
  using Key = std::array<std::uint64_t, 4>;

  explicit MaskCache(std::size_t capacity) : capacity_{capacity} {}

  /// `make` runs outside the lock, and may use the cache.
  template <std::invocable Make>
  SharedMask get(const Key& key, const Make& make) {
    if (SharedMask known = find(key)) return known;
    return keep(key, make());
  }

 private:
  SharedMask find(const Key& key) {
    const std::lock_guard lock{mutex_};
    const SharedMask* found = masks_.find(key_of(key));
    return found == nullptr ? nullptr : *found;
  }

  SharedMask keep(const Key& key, MaskWords words) {
    auto mask = std::make_shared<const MaskWords>(std::move(words));
    const std::lock_guard lock{mutex_};
    if (masks_.size() >= capacity_) masks_ = {};
    return masks_[key_of(key)] = std::move(mask);
  }

  std::size_t capacity_;
  std::mutex mutex_;
  Table<SharedMask> masks_;
};

}  // namespace tokendraw::detail::schema
