#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/stages/helpers/shared_table.hpp"
#include "tokendraw/stages/helpers/stable_order.hpp"
#include "tokendraw/stages/helpers/token_lists.hpp"
#include "tokendraw/stages/sequence_table.hpp"

namespace tokendraw::detail {

/// Sequences filed by their last token but one, so that a step looks only at those that can apply.
class SequenceIndex {
 public:
  SequenceIndex(const std::vector<BiasedSequence>& sequences, Prompt prompt)
      : table_{tabulate(sequences)}, prompt_{prompt} {}

  /// Each of the sequences is a ban.
  SequenceIndex(const std::vector<std::vector<Token>>& sequences, Prompt prompt)
      : table_{tabulate(sequences)}, prompt_{prompt} {}

  /// Calls `visit(token, bias)` for each sequence that one more token would complete.
  template <std::invocable<Token, double> Visit>
  void for_each_completion(Candidates& candidates, const Visit& visit) const {
    const FiledSequences& table = *table_;
    candidates.require_ids({&table.largest_id, 1});
    const std::span<const Token> recent = candidates.history().last(table.reach, prompt_);
    const auto visit_filed_under = [&](Token wanted) {
      auto at =
          std::partition_point(table.entries.begin(), table.entries.end(),
                               [&](const FiledSequence& entry) { return entry.key < wanted; });
      for (; at != table.entries.end() && at->key == wanted; ++at) {
        const std::span<const Token> tokens = table.tokens_of(*at);
        const std::span<const Token> start = tokens.first(tokens.size() - 1);
        if (start.size() > recent.size()) continue;
        if (std::equal(start.begin(), start.end(), recent.last(start.size()).begin()))
          visit(tokens.back(), at->bias);
      }
    };
    visit_filed_under(single);
    if (!recent.empty()) visit_filed_under(recent.back());
  }

  /// Bans the completions whose bias is -inf.
  void mask(Candidates& candidates) const {
    ban_each(candidates, [&](const auto& ban) {
      for_each_completion(candidates, [&](Token id, double bias) {
        if (bias == -infinity) ban(id);
      });
    });
  }

  void describe(Description& out) const {
    std::vector<std::string> items;
    items.reserve(table_->entries.size());
    for (const FiledSequence& entry : table_->entries) {
      std::string& item = items.emplace_back(spell(table_->tokens_of(entry)));
      if (entry.bias != -infinity) item += concat(":", entry.bias);
    }
    out.add_list<std::string>("sequences", items);
    describe_prompt(out, prompt_);
  }

 private:
  static constexpr Token single = -1;

  struct FiledSequence {
    Token key;  ///< The last token but one, or `single`.
    std::size_t first;
    std::size_t size;
    double bias;
  };

  /// Flat, so that a million sequences take a few allocations and sort without chasing pointers.
  struct FiledSequences {
    void add(const BiasedSequence& sequence) { add(sequence.tokens, sequence.bias); }

    void add(const std::vector<Token>& sequence, double bias = -infinity) {
      const Token key = sequence.size() > 1 ? sequence.end()[-2] : single;
      entries.push_back({key, tokens.size(), sequence.size(), bias});
      tokens.insert(tokens.end(), sequence.begin(), sequence.end());
      reach = std::max<Count>(reach, std::ssize(sequence) - 1);
      for (const Token id : sequence) largest_id = (std::max)(largest_id, id);
    }

    [[nodiscard]] std::span<const Token> tokens_of(const FiledSequence& entry) const {
      return std::span<const Token>{tokens}.subspan(entry.first, entry.size);
    }

    std::vector<FiledSequence> entries;  ///< By key, then as they were given.
    std::vector<Token> tokens;
    Count reach = 0;
    Token largest_id = 0;
  };

  template <class Sequence>
  static FiledSequences tabulate(const std::vector<Sequence>& sequences) {
    FiledSequences table;
    table.entries.reserve(sequences.size());
    for (const Sequence& sequence : sequences) table.add(sequence);
    StableOrder order;
    for (const FiledSequence& entry : table.entries) order.add(entry.key);
    order.sort();
    const std::vector<FiledSequence> as_given = table.entries;
    for (std::size_t at = 0; at < as_given.size(); ++at) table.entries[at] = as_given[order[at]];
    return table;
  }

  SharedTable<FiledSequences> table_;
  Prompt prompt_;
};

}  // namespace tokendraw::detail
