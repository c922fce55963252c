#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/rules/lexeme_tokens.hpp"

namespace tokendraw::detail::arguments {

inline void add_to_mask(const PackedTokens& tokens, std::span<std::uint32_t> mask) {
  allow_tokens(mask, tokens.list);
  if (!tokens.words.empty()) unite_masks(mask, tokens.words);
}

/// Tokens, and for a budget what ends the text after any of them.
struct TokenGroup {
  PackedTokens tokens;
  Completion ending{};
  bool is_inverse = false;  ///< The group is all other tokens, which would take more room.
};

/// What was found out about one place.
struct PlaceFacts {
  std::vector<TokenGroup> groups;
  Count work = 0;  ///< Each use is charged that again, so that no verdict depends on the cache.
};

/// Facts by the key of their place, for any thread. When it is full it drops them all.
class PlaceCache {
 public:
  using Shared = std::shared_ptr<const PlaceFacts>;

  explicit PlaceCache(Count capacity) : capacity_{capacity} {}

  /// Calls `find`, outside the lock, if the key is missing or not known.
  template <std::invocable Find>
  Shared get(std::optional<std::uint64_t> key, Work& work, const Find& find) {
    if (Shared known = key ? look_up(*key) : nullptr) {
      work.spend(known->work);
      return known;
    }
    const Count before = work.left();
    std::vector<TokenGroup> groups = find();
    auto facts =
        std::make_shared<const PlaceFacts>(PlaceFacts{std::move(groups), before - work.left()});
    if (key && !work.exhausted()) keep(*key, facts);
    return facts;
  }

 private:
  Shared look_up(std::uint64_t key) {
    const std::lock_guard lock{mutex_};
    const auto found = places_.find(key);
    return found == places_.end() ? nullptr : found->second;
  }

  void keep(std::uint64_t key, const Shared& facts) {
    constexpr std::size_t overhead = 128;
    std::size_t size = overhead;
    for (const TokenGroup& group : facts->groups) {
      size += overhead + group.tokens.memory() + group.ending.bytes.size() +
              sizeof(Completion::NamedToken) * group.ending.tokens.size();
    }
    const std::lock_guard lock{mutex_};
    if (bytes_ + static_cast<Count>(size) > capacity_) {
      places_.clear();
      bytes_ = 0;
    }
    if (places_.emplace(key, facts).second) bytes_ += static_cast<Count>(size);
  }

  Count capacity_;
  Count bytes_ = 0;
  std::mutex mutex_;
  std::map<std::uint64_t, Shared> places_;
};

}  // namespace tokendraw::detail::arguments
