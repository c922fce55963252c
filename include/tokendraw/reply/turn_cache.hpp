#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "tokendraw/reply/cache_counts.hpp"
#include "tokendraw/reply/compiled_turn.hpp"

namespace tokendraw::detail::replies {

/// Compiled turns by key, for any thread. Past its cap, those that were used longest ago go first;
/// a reply keeps its own alive.
class TurnCache {
 public:
  explicit TurnCache(Count cap) : cap_{cap} {}

  std::shared_ptr<const CompiledTurn> find(std::string_view key) {
    const std::lock_guard lock{mutex_};
    const auto found = by_key_.find(key);
    ++(found == by_key_.end() ? counts_.misses : counts_.hits);
    if (found == by_key_.end()) return nullptr;
    by_use_.splice(by_use_.begin(), by_use_, found->second);
    return found->second->turn;
  }

  void add(std::string key, std::shared_ptr<const CompiledTurn> turn) {
    const Count bytes = turn->bytes + std::ssize(key);
    if (bytes > cap_) return;
    // Made before the lock is taken, and freed after it is let go.
    std::list<Entry> outside{{std::move(key), std::move(turn), bytes}};
    const std::lock_guard lock{mutex_};
    if (!by_key_.emplace(outside.front().key, outside.begin()).second) return;
    by_use_.splice(by_use_.begin(), outside);
    for (counts_.bytes += bytes; counts_.bytes > cap_;) {
      counts_.bytes -= by_use_.back().bytes;
      by_key_.erase(by_use_.back().key);
      outside.splice(outside.end(), by_use_, std::prev(by_use_.end()));
    }
    counts_.grammars = std::ssize(by_use_);
  }

  [[nodiscard]] CacheCounts counts() const {
    const std::lock_guard lock{mutex_};
    return counts_;
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const CompiledTurn> turn;
    Count bytes;
  };

  Count cap_;
  mutable std::mutex mutex_;
  std::list<Entry> by_use_;  // the newest first
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_key_;
  CacheCounts counts_;
};

}  // namespace tokendraw::detail::replies
