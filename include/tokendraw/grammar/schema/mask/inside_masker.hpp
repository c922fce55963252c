#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "tokendraw/grammar/schema/mask/pattern_mask.hpp"
#include "tokendraw/grammar/schema/mask/walker.hpp"
#include "tokendraw/grammar/schema/run/lookahead.hpp"

// Finds the tokens that stay inside an open string and that a thread of text takes.
//
// A rule with only lengths copies a ready mask. A pattern copies a cached mask of the plain tokens,
// made once for each of its states, and walks the few tokens with a backslash. Neither knows of
// used strings, so the tokens that lead only to those are taken out afterwards.

namespace tokendraw::detail::schema {

class InsideMasker {
 public:
  /// `patterns` may be shared with any masker of the same plan and vocabulary.
  InsideMasker(JsonMachine& machine, const Vocabulary& vocabulary,
               std::shared_ptr<MaskCache> patterns)
      : tokens{TokenIndex::table<StringTokens>(vocabulary)},
        machine_{machine},
        vocabulary_{vocabulary},
        patterns_{std::move(patterns)} {}

  /// Overwrites `mask` with the tokens of one thread.
  void fill(const Cursor& at, const ScalarThread& thread, std::span<std::uint32_t> mask) {
    const StringRule& rule = *thread.text.rule;
    machine_.work.spend(mask.size() / 32);
    const Cursor alone = machine_.stacks.with_threads(at, {&thread, 1});
    if (rule.dfa->takes_all() || rule.takes_any(thread.text.state, at.chars, tokens.longest)) {
      tokens.fill_within(rule.max - at.chars, mask);
    } else {
      const SharedMask plain = plain_tokens(rule, {thread.text.state, at.chars});
      machine_.work.spend(plain->work);
      std::copy_n(plain->words.begin(), mask.size(), mask.begin());
      Walker{machine_, tokens.escaped, mask}.walk(alone);
    }
    if (can_run_out(at, thread)) drop_used(alone, thread, TokenTrie::root, mask);
  }

  /// Overwrites `mask` with the tokens of any of the threads.
  void fill(const Cursor& at, std::span<const ScalarThread> threads,
            std::span<std::uint32_t> mask) {
    if (threads.empty()) return std::fill(mask.begin(), mask.end(), 0);
    fill(at, threads[0], mask);
    for (std::size_t next = 1; next < threads.size(); ++next) {
      if (!machine_.work.spend(1 + next / 4)) return;
      if (is_covered(at, threads[next], threads.first(next))) continue;
      spare_.resize(mask.size());
      fill(at, threads[next], spare_);
      unite_masks(mask, spare_);
    }
  }

  StringTokens& tokens;

 private:
  /// Whether one of the others takes every token that `thread` does.
  static bool is_covered(const Cursor& at, const ScalarThread& thread,
                         std::span<const ScalarThread> others) {
    for (const ScalarThread& other : others) {
      if (are_alike(other, thread) && !can_run_out(at, other)) return true;
    }
    return false;
  }

  SharedMask plain_tokens(const StringRule& rule, TextPlace place) {
    const Count owed = std::max<Count>(rule.min - place.length, 0);
    Count room = rule.max - place.length;
    // All places that are far from both limits share one mask.
    if (rule.max == infinite || (owed == 0 && room > tokens.longest + rule.dfa->farthest()))
      room = infinite;
    const MaskKey key{reinterpret_cast<std::uintptr_t>(rule.dfa), place.state,
                      static_cast<std::uint64_t>(owed), static_cast<std::uint64_t>(room)};
    MaskCache& cache = rule.dfa->is_permanent ? tokens.cache : *patterns_;
    return cache.get(key, [&] { return PatternMask{vocabulary_, tokens, rule, place}.make(); });
  }

  /// Takes out the tokens below `node` that lead only to used strings. Such a token spells the
  /// start of one, so only those paths of the trie are followed.
  void drop_used(const Cursor& at, const ScalarThread& thread, TokenTrie::Node node,
                 std::span<std::uint32_t> mask) {
    bytes_towards_used(at, thread).for_each([&](std::uint8_t byte) {
      const TokenTrie::Node child = trie_.child(node, byte);
      if (child == TokenTrie::none) return;
      Cursor next = at;
      if (machine_.step(next, byte)) return drop_used(next, thread, child, mask);
      // If the rule itself bars a token, it bars the longer ones too, which may be thousands.
      const std::span<const Token> shortest = trie_.tokens_at(child);
      if (!shortest.empty() && !has_bit(mask, shortest[0])) return;
      for (const Token token : trie_.tokens_under(child)) forbid_token(mask, token);
    });
  }

  /// The bytes after which the open string may still be the start of a used one, and stay open.
  ByteSet bytes_towards_used(const Cursor& at, const ScalarThread& thread) {
    UsedRests rests{machine_, at, thread};
    if (!rests.first_from("")) return {};
    if (!at.is_between_chars()) return *few_bytes(machine_, at);
    ByteSet bytes;
    bytes.add('\\');
    char least = 0;
    while (const auto rest = rests.first_from({&least, 1})) {
      if (rest->front() != '"') bytes.add(static_cast<std::uint8_t>(rest->front()));
      least = static_cast<char>(rest->front() + 1);
    }
    return bytes;
  }

  JsonMachine& machine_;
  const Vocabulary& vocabulary_;
  const TokenTrie& trie_ = TokenIndex::of(vocabulary_).trie();
  std::shared_ptr<MaskCache> patterns_;
  MaskWords spare_;
};

}  // namespace tokendraw::detail::schema
