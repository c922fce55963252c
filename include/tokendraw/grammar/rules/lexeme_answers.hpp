#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/token_index.hpp"
#include "tokendraw/grammar/rules/leading_loop.hpp"
#include "tokendraw/grammar/rules/lexeme_tokens.hpp"
#include "tokendraw/grammar/rules/lexeme_walk.hpp"
#include "tokendraw/grammar/rules/widening.hpp"

namespace tokendraw::detail {

/// As `JointCache::get`, on the meters of `terms`. If some share failed or is late, this thread
/// does it all again, and is not charged twice.
template <class Value, std::invocable<Share> Find, std::invocable<Value&, Value> Join>
std::shared_ptr<const Value> find_jointly(Terms& terms, JointCache<Value>& cache,
                                          const TermHash& key, Find find, Join join) {
  const Work before = terms.step_work();
  const auto find_share = [&](Share share) {
    std::optional<Value> found = find(share);
    if (terms.exhausted()) found.reset();
    return found;
  };
  if (std::shared_ptr<const Value> found = cache.get(key, find_share, join)) return found;
  if (!terms.exhausted()) terms.step_work() = before;
  return std::make_shared<const Value>(find(Share{}));
}

/// One engine's `LexemeTokens`: from its own list, or else the vocabulary's cache, or else a walk.
class LexemeAnswers {
 public:
  /// Good as long as the list is.
  struct Answer {
    const LexemeTokens* tokens;
    const LexemeTokens* wider;  ///< Whose `inside` holds, less `barred`. Mostly `tokens` again.
  };

  LexemeAnswers(Lexemes& terms, const Vocabulary& vocabulary)
      : terms_{terms},
        index_{TokenIndex::of(vocabulary)},
        shared_{TokenIndex::table<LexemeCache>(vocabulary)} {}

  Answer answer(LexemeQuery query) {
    const auto reach = static_cast<std::uint32_t>(index_.longest_token());
    query.lexeme = terms_.relax(query.lexeme, reach, !query.by_completion);
    return answer_relaxed(query);
  }

  [[nodiscard]] std::size_t memory() const {
    return bytes_ + numbers_.memory() + steps_.memory() + skips_.memory();
  }

 private:
  static std::uint32_t question_of(const LexemeQuery& query) {
    return query.node * 8 + (query.is_short_only ? 4 : 0) + (query.wants_exits ? 2 : 0) +
           (query.by_completion ? 1 : 0);
  }

  Answer answer_relaxed(const LexemeQuery& query) {
    const std::uint64_t key = Memo::key(query.lexeme, question_of(query));
    if (const std::uint32_t number = numbers_.find(key); number != Memo::missing)
      return answers_[number];
    const Answer found = find_answer(query);
    numbers_[key] = static_cast<std::uint32_t>(answers_.size());
    return answers_.emplace_back(found);
  }

  Answer find_answer(const LexemeQuery& query) {
    if (!query.wants_exits && !query.by_completion) {
      const Lexeme loop = leading_loop(terms_, query.lexeme);
      if (loop != query.lexeme) return answer_relaxed({loop, query.node});
    }
    const auto walk = [&] { return LexemeWalk{terms_, index_, steps_, skips_, query}; };
    if (query.node == TokenTrie::root && !query.by_completion) {
      if (const Widening widening{terms_, query.lexeme}; widening.wider != query.lexeme) {
        const LexemeTokens* wider =
            answer_relaxed({widening.wider, query.node, query.wants_exits}).wider;
        const auto narrow = [&](Share share) {
          return walk().narrow(*wider, widening.same_length, share);
        };
        return {fetch(query, true, narrow), wider};
      }
    }
    const LexemeTokens* tokens = fetch(query, false, [&](Share share) {
      if (!query.by_completion) return walk().run(share);
      const LexemeTokens* of_short = short_groups(query);
      // The order of groups matters, so this walk is one slice.
      return share.takes(0) ? walk().group(of_short) : LexemeTokens{};
    });
    return {tokens, tokens};
  }

  /// Those of a stand-in, or null. Exits keep the order of one walk, so they rule it out.
  const LexemeTokens* short_groups(LexemeQuery query) {
    if (query.wants_exits || query.is_short_only) return nullptr;
    const Lexeme stand_in = stand_in_for(terms_, query.lexeme);
    if (stand_in == query.lexeme) return nullptr;
    query.lexeme = stand_in;
    query.is_short_only = true;
    return answer_relaxed(query).tokens;
  }

  template <std::invocable<Share> Find>
  const LexemeTokens* fetch(const LexemeQuery& query, bool is_narrow, Find find) {
    TermHash key = terms_.hash(query.lexeme);
    key.mix(Memo::key(question_of(query), is_narrow ? 1 : 0));
    const auto join = [&](LexemeTokens& sum, LexemeTokens more) {
      sum.join(std::move(more), index_);
    };
    const LexemeTokens& tokens =
        *kept_.emplace_back(find_jointly(terms_, shared_, key, find, join));
    terms_.spend(tokens.memory() / 64);
    bytes_ += tokens.memory();
    return &tokens;
  }

  Lexemes& terms_;
  const TokenIndex& index_;
  LexemeCache& shared_;
  QuickSteps steps_{terms_};
  SkipFinder skips_{terms_, index_};
  Memo numbers_;
  std::vector<Answer> answers_;  // by the number of the query
  std::vector<std::shared_ptr<const LexemeTokens>> kept_;
  std::size_t bytes_ = 0;  // of what is kept
};

}  // namespace tokendraw::detail
