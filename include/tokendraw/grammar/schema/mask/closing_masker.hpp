#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/mask/string_tokens.hpp"
#include "tokendraw/grammar/schema/mask/walker.hpp"
#include "tokendraw/grammar/schema/run/lookahead.hpp"

// Finds the tokens that close an open string and that a thread of text takes.
//
// Such a token has a *head* before the quote and a *tail* after it: `."},` has `.` and `},`. The
// head must finish the string, and the tail must fit the container. The two hardly depend on each
// other, so each head is run through the automaton alone, and the tails are walked once for all
// heads. That makes one new frame, where a plain walk would make one for each head.

namespace tokendraw::detail::schema {

/// A vocabulary's tokens with a quote. Built once, and shared by all schemas.
struct QuoteTokens {
  struct Head {
    std::string text;  ///< Decoded.
    Count chars = 0;
  };

  /// A token that closes the string in which it begins.
  struct Closer {
    Token token = 0;
    std::uint32_t head = 0;  ///< Its place in `heads`.
    /// Its tail reaches into a later string of the container, as in `a","b`, and that string may
    /// have to differ from the one that it closes.
    bool reaches_sibling = false;
  };

  explicit QuoteTokens(const Vocabulary& vocabulary) {
    std::vector<TrieEntry> entries;
    std::vector<TrieEntry> tail_entries;
    std::map<std::string, std::size_t> chars_by_head;
    for_each_bit(TokenIndex::of(vocabulary).text_tokens(), [&](Token token) {
      const std::string_view bytes = vocabulary.bytes(token);
      longest = std::max<Count>(longest, std::ssize(bytes));
      if (bytes.find('"') == std::string_view::npos) return;
      entries.push_back({bytes, token});
      const StringToken read{bytes};
      if (read.outcome != StringDecoder::closed) return;
      const std::string_view tail = bytes.substr(read.size + 1);
      const std::size_t sibling = tail.find('"', tail.find(','));
      const bool reaches_sibling = sibling != std::string_view::npos && sibling + 1 < tail.size();
      tail_entries.push_back({tail, static_cast<Token>(closers.size())});
      closers.push_back({.token = token, .reaches_sibling = reaches_sibling});
      chars_by_head.try_emplace(read.text, index(read.chars));
    });
    all = TokenTrie{std::move(entries)};
    tails = TokenTrie{std::move(tail_entries)};
    for (const auto& [text, chars] : chars_by_head)
      heads.push_back({text, static_cast<Count>(chars)});
    for (Closer& closer : closers) {
      closer.head = first_head_from(StringToken{vocabulary.bytes(closer.token)}.text);
    }
  }

  /// The place of the first head that is not below `text`.
  [[nodiscard]] std::uint32_t first_head_from(std::string_view text) const {
    const auto is_below = [text](const Head& head) { return head.text < text; };
    const auto found = std::partition_point(heads.begin(), heads.end(), is_below);
    return static_cast<std::uint32_t>(found - heads.begin());
  }

  Count longest = 0;  ///< Bytes of the vocabulary's longest token.
  TokenTrie all;
  std::vector<Closer> closers;
  std::vector<Head> heads;  ///< Sorted, each once.
  TokenTrie tails;          ///< Its "tokens" are places in `closers`.
};

class ClosingMasker {
 public:
  ClosingMasker(JsonMachine& machine, const Vocabulary& vocabulary)
      : tokens{TokenIndex::table<QuoteTokens>(vocabulary)},
        machine_{machine},
        vocabulary_{vocabulary} {}

  /// Adds the tokens of any of the threads to `mask`.
  void add(const Cursor& at, std::span<const ScalarThread> threads, std::span<std::uint32_t> mask) {
    groups_.clear();
    for (const ScalarThread& thread : threads) {
      if (!machine_.work.spend(4 + groups_.size() / 4)) return;
      if (at.frame->is_compared || can_run_out(at, thread)) {
        // Here the very text of the head decides what may follow.
        const Cursor alone = machine_.stacks.with_threads(at, {&thread, 1});
        Walker{machine_, tokens.all, mask}.walk(alone);
      } else {
        join_group(thread, used_heads(at, thread));
      }
    }
    for (const CloserGroup& group : groups_) {
      if (!machine_.work.spend(tokens.heads.size() + tokens.closers.size() / 4)) return;
      if (!find_legal_heads(at, group)) continue;
      find_legal_tails(at, group);
      add_legal_closers(at, mask);
    }
  }

  const QuoteTokens& tokens;

 private:
  /// Threads that end on the same heads, and so can be closed together.
  struct CloserGroup {
    std::vector<ScalarThread> threads;
    std::vector<std::uint32_t> used_heads;
  };

  void join_group(const ScalarThread& thread, std::vector<std::uint32_t> used_heads) {
    for (CloserGroup& group : groups_) {
      if (are_alike(group.threads[0], thread) && group.used_heads == used_heads)
        return group.threads.push_back(thread);
    }
    groups_.push_back({{thread}, std::move(used_heads)});
  }

  /// The heads that would make the open string a used one. Both are sorted, so each in turn leaps
  /// ahead to the other.
  std::vector<std::uint32_t> used_heads(const Cursor& at, const ScalarThread& thread) {
    std::vector<std::uint32_t> found;
    if (!avoids_used(at, thread)) return found;
    UsedRests rests{machine_, at, thread};
    for (std::uint32_t head = 0; head < tokens.heads.size();) {
      const auto rest = rests.first_from(tokens.heads[head].text);
      if (!rest) break;
      head = tokens.first_head_from(*rest);
      if (head < tokens.heads.size() && tokens.heads[head].text == *rest) found.push_back(head++);
    }
    return found;
  }

  /// False if the group's rule ends on no head.
  bool find_legal_heads(const Cursor& at, const CloserGroup& group) {
    const TextProgress& from = group.threads[0].text;
    const StringRule& rule = *from.rule;
    const bool ends_on_all = may_end_after_any(rule, at.chars, tokens.longest);
    legal_heads_.assign(tokens.heads.size(), 1);
    bool ends_on_any = ends_on_all;
    for (std::size_t place = 0; !ends_on_all && place < tokens.heads.size(); ++place) {
      const QuoteTokens::Head& head = tokens.heads[place];
      const Count length = at.chars + head.chars;
      const bool ends = length >= rule.min && length <= rule.max &&
                        (rule.dfa->takes_all() || rule.dfa->matches_from(from.state, head.text));
      legal_heads_[place] = ends ? 1 : 0;
      ends_on_any = ends_on_any || ends;
    }
    for (const std::uint32_t head : group.used_heads) legal_heads_[head] = 0;
    return ends_on_any;
  }

  void find_legal_tails(const Cursor& at, const CloserGroup& group) {
    Cursor closed = machine_.stacks.with_threads(at, group.threads);
    machine_.assume_closed(closed);
    legal_tails_.assign(tokens.closers.size() / 32 + 1, 0);
    allow_tokens(legal_tails_, tokens.tails.tokens_at(TokenTrie::root));  // the empty tail
    Walker{machine_, tokens.tails, legal_tails_}.walk(closed);
  }

  void add_legal_closers(const Cursor& at, std::span<std::uint32_t> mask) {
    const bool keeps_text = at.keeps_text();
    for_each_bit(legal_tails_, [&](Token place) {
      const QuoteTokens::Closer& closer = tokens.closers[index(place)];
      if (legal_heads_[closer.head] == 0) return;
      if (keeps_text && closer.reaches_sibling) {
        if (Cursor exact = at; !machine_.step(exact, vocabulary_.bytes(closer.token))) return;
      }
      allow_token(mask, closer.token);
    });
  }

  JsonMachine& machine_;
  const Vocabulary& vocabulary_;
  // Scratch.
  std::vector<CloserGroup> groups_;
  std::vector<std::uint8_t> legal_heads_;  // 0 or 1 for each head
  MaskWords legal_tails_;                  // a bit for each closer
};

}  // namespace tokendraw::detail::schema
