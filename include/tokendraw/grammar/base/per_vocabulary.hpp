#pragma once

#include <concepts>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/grammar/base/short_wait.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail {

/// What a grammar keeps for each living vocabulary. A value must not hold its `Vocabulary`.
template <std::destructible Value>
class PerVocabulary {
 public:
  template <std::invocable Make>
  Result<std::shared_ptr<Value>> get(const Vocabulary& vocabulary, Make make) {
    const std::weak_ptr<const void> identity = VocabularyAccess::identity(vocabulary);
    const std::unique_lock lock = lock_briefly(mutex_);
    std::erase_if(entries_, [](const auto& entry) { return entry.first.expired(); });
    for (const auto& [owner, value] : entries_) {
      if (!owner.owner_before(identity) && !identity.owner_before(owner)) return value;
    }
    Result<std::shared_ptr<Value>> made = make();
    if (made) entries_.emplace_back(identity, *made);
    return made;
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<std::weak_ptr<const void>, std::shared_ptr<Value>>> entries_;
};

}  // namespace tokendraw::detail
