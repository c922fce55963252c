#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tokendraw/grammar/schema/mask/pattern_mask.hpp"
#include "tokendraw/grammar/schema/mask/string_tokens.hpp"
#include "tokendraw/grammar/schema/mask/walker.hpp"

namespace tokendraw::detail::schema {

/// `at` with only these threads.
inline Cursor with_threads(Stacks& stacks, Cursor at, std::span<const ScalarThread> threads) {
  at.threads_begin = at.threads_end;
  for (const ScalarThread& thread : threads) stacks.add_thread(at, thread);
  return at;
}

/// Whether two text threads will take the same characters, used strings aside.
inline bool are_alike(const ScalarThread& a, const ScalarThread& b) {
  return a.first == b.first && static_cast<const StringShape&>(a.string_rule()) == b.string_rule();
}

/// Fills masks between the characters of a string. The legal tokens are those of any one thread,
/// so each kind of thread can go its own fastest way.
class StringMasker {
 public:
  StringMasker(JsonMachine& machine, const Vocabulary& vocabulary,
               std::shared_ptr<MaskCache> patterns)
      : machine_{machine},
        vocabulary_{vocabulary},
        trie_{TokenIndex::of(vocabulary).trie()},
        tokens_{TokenIndex::table<StringTokens>(vocabulary)},
        patterns_{std::move(patterns)} {}

  [[nodiscard]] const StringTokens& tokens() const { return tokens_; }

  void fill(const Cursor& at, std::span<std::uint32_t> words) {
    words_.clear();
    texts_.clear();
    for (const ScalarThread& thread : machine_.stacks.threads_of(at)) {
      (thread.kind == ScalarThread::words ? words_ : texts_).push_back(thread);
    }
    const bool is_free = takes_any_text(machine_, at, tokens_.longest);
    if (is_free) {
      std::copy_n(tokens_.within(infinite).begin(), words.size(), words.begin());
    } else {
      fill_inside(at, words);
    }
    add_closers(at, words);
    if (words_.empty()) return;
    // Beside a free thread, a word adds only the tokens that close it.
    Walker{machine_, is_free ? tokens_.quoted : trie_, words}.walk(
        with_threads(machine_.stacks, at, words_));
  }

  /// Overwrites `words` with the tokens that one text thread takes and that stay in the string.
  void fill_inside(const Cursor& at, const ScalarThread& thread, std::span<std::uint32_t> words) {
    const StringRule& rule = thread.string_rule();
    machine_.work.spend(words.size() / 32);
    const Cursor alone = with_threads(machine_.stacks, at, {&thread, 1});
    if (rule.dfa->takes_all() || rule.takes_any(thread.first, at.length, tokens_.longest)) {
      std::copy_n(tokens_.within(rule.max - at.length).begin(), words.size(), words.begin());
      tokens_.drop_longer(rule.max - at.length, words);
    } else {
      const SharedMask mask = plain_tokens(rule, {thread.first, at.length});
      machine_.work.spend(mask->work);
      std::copy_n(mask->words.begin(), words.size(), words.begin());
      Walker{machine_, tokens_.escaped, words}.walk(alone);
    }
    if (can_run_out(at, thread)) drop_used(alone, thread, TokenTrie::root, words);
  }

 private:
  static bool can_run_out(const Cursor& at, const ScalarThread& thread) {
    return avoids_used(at, thread) && !thread.string_rule().is_endless();
  }

  void fill_inside(const Cursor& at, std::span<std::uint32_t> words) {
    if (texts_.empty()) return std::fill(words.begin(), words.end(), 0);
    fill_inside(at, texts_[0], words);
    for (auto thread = texts_.begin() + 1; thread != texts_.end(); ++thread) {
      if (!machine_.work.spend(1 + (thread - texts_.begin()) / 4)) return;
      const auto has_done_it = [&](const ScalarThread& earlier) {
        return are_alike(earlier, *thread) && !can_run_out(at, earlier);
      };
      if (std::any_of(texts_.begin(), thread, has_done_it)) continue;
      spare_.resize(words.size());
      fill_inside(at, *thread, spare_);
      unite_masks(words, spare_);
    }
  }

  SharedMask plain_tokens(const StringRule& rule, TextPlace place) {
    const Count owed = std::max<Count>(rule.min - place.length, 0);
    Count room = rule.max - place.length;
    if (rule.max == infinite || (owed == 0 && room > tokens_.longest + rule.dfa->farthest()))
      room = infinite;
    const MaskCache::MaskKey key{reinterpret_cast<std::uintptr_t>(rule.dfa), place.state,
                                 static_cast<std::uint64_t>(owed),
                                 static_cast<std::uint64_t>(room)};
    MaskCache& cache = rule.dfa->is_permanent ? tokens_.cache : *patterns_;
    return cache.get(key, [&] { return PatternMask{vocabulary_, tokens_, rule, place}.make(); });
  }

  /// Follows the used strings through the trie, and takes out the tokens that lead only to them.
  void drop_used(const Cursor& at, const ScalarThread& thread, TokenTrie::Node node,
                 std::span<std::uint32_t> words) {
    std::string text{machine_.stacks.text_of(at)};
    const UsedStrings used = used_strings(at, thread, machine_.work);
    if (!used.has_prefix(text)) return;
    ByteSet bytes;
    if (at.decoder.is_between_chars()) {
      bytes.add('\\');
      text += '\0';
      while (const auto next = used.first_from(text)) {
        if (!next->starts_with(std::string_view{text}.substr(1, text.size() - 2))) break;
        const char byte = (*next)[text.size() - 2];
        if (byte != '"') bytes.add(static_cast<std::uint8_t>(byte));
        text.back() = static_cast<char>(byte + 1);
      }
    } else {
      bytes = *few_bytes(machine_, at);
    }
    bytes.for_each([&](std::uint8_t byte) {
      const TokenTrie::Node child = trie_.child(node, byte);
      if (child == TokenTrie::none) return;
      Cursor next = at;
      machine_.strings.met_used = false;
      if (machine_.step(next, byte)) return drop_used(next, thread, child, words);
      if (!machine_.strings.met_used) return;
      for (const Token token : trie_.tokens_under(child)) forbid_token(words, token);
    });
  }

  /// The heads that would make the open string a used one, ascending.
  std::vector<std::uint32_t> used_heads(const Cursor& at, const ScalarThread& thread) const {
    std::vector<std::uint32_t> found;
    if (!avoids_used(at, thread)) return found;
    const UsedStrings used = used_strings(at, thread, machine_.work);
    std::string text{machine_.stacks.text_of(at)};
    const std::size_t typed = text.size();
    const auto& heads = tokens_.heads;
    for (auto head = heads.begin(); head != heads.end();) {
      const auto next = used.first_from(text.replace(typed, text.size(), head->text));
      if (!next || !next->starts_with(std::string_view{text}.substr(1, typed - 1))) break;
      const std::string_view rest = next->substr(typed - 1);
      head =
          std::partition_point(head, heads.end(), [rest](const auto& h) { return h.text < rest; });
      if (head != heads.end() && head->text == rest)
        found.push_back(static_cast<std::uint32_t>(head++ - heads.begin()));
    }
    return found;
  }

  /// Threads that end on the same heads close together, once, whatever the head.
  void add_closers(const Cursor& at, std::span<std::uint32_t> words) {
    groups_.clear();
    for (const ScalarThread& thread : texts_) {
      if (!machine_.work.spend(4 + groups_.size() / 4)) return;
      if (at.frame->is_compared || can_run_out(at, thread)) {
        Walker{machine_, tokens_.quoted, words}.walk(
            with_threads(machine_.stacks, at, {&thread, 1}));
        continue;
      }
      std::vector<std::uint32_t> barred = used_heads(at, thread);
      const auto group =
          std::find_if(groups_.begin(), groups_.end(), [&](const CloserGroup& other) {
            return are_alike(other.threads[0], thread) && other.barred_heads == barred;
          });
      if (group != groups_.end()) {
        group->threads.push_back(thread);
      } else {
        groups_.push_back({{thread}, std::move(barred)});
      }
    }
    for (const CloserGroup& group : groups_) {
      if (!machine_.work.spend(tokens_.heads.size() + tokens_.closers.size() / 4)) return;
      if (!choose_heads(at, group)) continue;
      Cursor closed = with_threads(machine_.stacks, at, group.threads);
      machine_.close_string(closed, true);
      legal_tails_.assign(tokens_.closers.size() / 32 + 1, 0);
      allow_tokens(legal_tails_, tokens_.tails.tokens_at(TokenTrie::root));
      Walker{machine_, tokens_.tails, legal_tails_}.walk(closed);
      for_each_bit(legal_tails_, [&](Token place) {
        const StringTokens::Closer& closer = tokens_.closers[index(place)];
        if (legal_heads_[closer.head] == 0) return;
        if (closer.reaches_sibling && at.keeps_text()) {
          if (Cursor exact = at; !machine_.step(exact, vocabulary_.bytes(closer.token))) return;
        }
        allow_token(words, closer.token);
      });
    }
  }

  struct CloserGroup {
    std::vector<ScalarThread> threads;
    std::vector<std::uint32_t> barred_heads;
  };

  /// Whether there is any.
  bool choose_heads(const Cursor& at, const CloserGroup& group) {
    const StringRule& rule = group.threads[0].string_rule();
    const bool is_free =
        rule.dfa->takes_all() && at.length >= rule.min && rule.max - at.length >= tokens_.longest;
    legal_heads_.assign(tokens_.heads.size(), 1);
    bool any = is_free;
    for (std::size_t head = 0; !is_free && head < tokens_.heads.size(); ++head) {
      DfaState state = group.threads[0].first;
      std::string_view text = rule.dfa->takes_all() ? std::string_view{} : tokens_.heads[head].text;
      while (!text.empty() && state != Dfa::dead) state = rule.dfa->next(state, take_char(text));
      const Count length = at.length + tokens_.heads[head].chars;
      const bool ends = rule.dfa->accepts(state) && length >= rule.min && length <= rule.max;
      legal_heads_[head] = ends ? 1 : 0;
      any = any || ends;
    }
    for (const std::uint32_t head : group.barred_heads) legal_heads_[head] = 0;
    return any;
  }

  JsonMachine& machine_;
  const Vocabulary& vocabulary_;
  const TokenTrie& trie_;
  StringTokens& tokens_;
  std::shared_ptr<MaskCache> patterns_;
  // Scratch.
  std::vector<ScalarThread> words_;
  std::vector<ScalarThread> texts_;
  std::vector<CloserGroup> groups_;
  std::vector<std::uint8_t> legal_heads_;
  MaskWords legal_tails_;
  MaskWords spare_;
};

}  // namespace tokendraw::detail::schema
