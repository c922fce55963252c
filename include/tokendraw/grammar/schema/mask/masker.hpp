#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/schema/mask/closing_masker.hpp"
#include "tokendraw/grammar/schema/mask/inside_masker.hpp"
#include "tokendraw/grammar/schema/mask/structure_tokens.hpp"

// Finds the tokens that the machine takes at a cursor.
//
// A walk over the whole vocabulary would always be right, but far too slow where most tokens are
// legal. So each kind of place has its own way:
//
// - In a string: a ready or cached mask of the tokens that stay inside, plus those that close it.
// - In a gap or a number: whitespace by size, digits by count, and a walk over JSON's punctuation.
// - Among words, and anywhere else: few bytes are legal, so the full walk is short.
//
// A typical mask costs one pass over its words, and a walk over a small part of the vocabulary.

namespace tokendraw::detail::schema {

class Masker {
 public:
  /// `patterns` may be shared with any masker of the same plan and vocabulary.
  Masker(JsonMachine& machine, const Vocabulary& vocabulary, std::shared_ptr<MaskCache> patterns)
      : inside{machine, vocabulary, patterns},
        structure{TokenIndex::table<StructureTokens>(vocabulary)},
        closing_{machine, vocabulary},
        machine_{machine},
        vocabulary_{vocabulary},
        cache_{std::move(patterns)},
        trie_{TokenIndex::of(vocabulary).trie()} {}

  /// Overwrites `mask`.
  void fill(const Cursor& at, std::span<std::uint32_t> mask) {
    if (at.is_between_chars()) return fill_in_string(at, mask);
    if (at.is_in_quotes() && at.decoder.is_after_backslash() && is_free_text(at)) {
      std::copy_n(inside.tokens.after_backslash.begin(), mask.size(), mask.begin());
      return Walker{machine_, closing_.tokens.all, mask}.walk(at);
    }
    std::fill(mask.begin(), mask.end(), 0);
    if (at.is_in_gap() || at.phase == JsonPhase::in_number) return add_structure(at, mask);
    Walker{machine_, trie_, mask}.walk(at);
  }

  /// For a gap or a number: adds the legal tokens that have only digits.
  void add_digit_tokens(const Cursor& at, std::span<std::uint32_t> mask) {
    const bool may_take_digit = at.phase == JsonPhase::value || at.phase == JsonPhase::first_item ||
                                at.phase == JsonPhase::in_number;
    if (may_take_digit && !add_first_digits(at, mask))
      add_digits(at, TokenTrie::root, structure.most_digits, mask);
  }

  InsideMasker inside;
  const StructureTokens& structure;

 private:
  /// Whether every token that stays inside the open string is legal.
  [[nodiscard]] bool is_free_text(const Cursor& at) const {
    return takes_any_text(machine_, at, inside.tokens.longest);
  }

  /// A token is legal if any one thread takes it, so each kind of thread goes its fastest way.
  void fill_in_string(const Cursor& at, std::span<std::uint32_t> mask) {
    word_threads_.clear();
    text_threads_.clear();
    for (const ScalarThread& thread : machine_.stacks.threads_of(at)) {
      (thread.is_text() ? text_threads_ : word_threads_).push_back(thread);
    }
    const bool is_free = is_free_text(at);
    if (is_free) {
      inside.tokens.fill_within(infinite, mask);
    } else {
      inside.fill(at, text_threads_, mask);
    }
    closing_.add(at, text_threads_, mask);
    if (word_threads_.empty()) return;
    // Beside free text, words can add only tokens that close the string.
    const TokenTrie& candidates = is_free ? closing_.tokens.all : trie_;
    Walker{machine_, candidates, mask}.walk(machine_.stacks.with_threads(at, word_threads_));
  }

  void add_structure(const Cursor& at, std::span<std::uint32_t> mask) {
    add_spaces(at, mask);
    add_digit_tokens(at, mask);
    Walker{machine_, structure.mixed, mask, StructureTokens::stay_in_string, inside.tokens.longest}
        .walk(at);
  }

  void add_spaces(Cursor at, std::span<std::uint32_t> mask) {
    // The first space also ends an open number, if that may end.
    const GapRule& gaps = machine_.plan.gaps;
    if (!machine_.step(at, static_cast<std::uint8_t>(gaps.spaces[0]))) return;
    if (machine_.has_fixed_spaces()) {
      const TokenTrie::Node space = trie_.find(" ");
      if (space != TokenTrie::none) allow_tokens(mask, trie_.tokens_at(space));
      return;
    }
    const std::size_t most = index(1 + (std::min)(machine_.spaces_left(at), inside.tokens.longest));
    for (std::size_t size = 0; size <= most && size < structure.spaces.size(); ++size) {
      if (gaps.has_all_spaces()) {
        allow_tokens(mask, structure.spaces[size]);
        continue;
      }
      for (const Token token : structure.spaces[size]) {
        if (vocabulary_.bytes(token).find_first_not_of(gaps.spaces) == std::string_view::npos)
          allow_token(mask, token);
      }
    }
  }

  /// For an enum, each token that may begin a number is a search, so their mask is kept. False
  /// if this is no such place.
  bool add_first_digits(const Cursor& at, std::span<std::uint32_t> mask) {
    if (!at.is_in_gap() || machine_.owes_space(at) || at.frame->offers.size() != 1) return false;
    const ValueOffer& offer = at.frame->offers[0];
    if (offer.values->number_index.members.empty() || !offer.used.empty()) return false;
    const SharedMask digits = cache_->get({reinterpret_cast<std::uintptr_t>(offer.values)}, [&] {
      // It must not be cut short, and is charged afterwards. The index bounds its cost.
      const Work meter = std::exchange(machine_.work, Work{});
      const OnExit back{[&] { machine_.work = meter; }};
      MaskWords words(mask.size());
      add_digits(at, TokenTrie::root, structure.most_digits, words);
      return MadeMask{std::move(words), Work::unlimited - machine_.work.left()};
    });
    machine_.work.spend(digits->work);
    unite_masks(mask, digits->words);
    return true;
  }

  /// Adds the tokens of digits below `node`, none of which has more than `depth` further digits.
  /// Where that many are legal whichever they are, it allows a whole subtree unread.
  void add_digits(const Cursor& at, TokenTrie::Node node, Count depth,
                  std::span<std::uint32_t> mask) {
    const TokenTrie& digits = structure.digits;
    for (auto child = digits.first_child(node); child != digits.end_child(node); ++child) {
      Cursor next = at;
      if (!machine_.step(next, digits.label(child))) continue;
      const DigitRun run = digits_left(next);
      if (run.sure >= depth - 1) {
        allow_tokens(mask, digits.tokens_under(child));
        continue;
      }
      allow_tokens(mask, digits.tokens_at(child));
      if (run.most > 0) add_digits(next, child, depth - 1, mask);
    }
  }

  /// What the most generous threads allow, within the syntax of a number.
  [[nodiscard]] DigitRun digits_left(const Cursor& at) const {
    Count sure = 0;
    Count most = 0;
    for (const ScalarThread& thread : machine_.stacks.threads_of(at)) {
      if (thread.kind == ScalarKind::members) {
        most = max_digits;
        continue;
      }
      sure = std::max<Count>(sure, thread.number.sure_digits);
      most = std::max<Count>(most, thread.number.most_digits);
    }
    return {(std::min)(sure, at.number.room()), (std::min)(most, at.number.room())};
  }

  ClosingMasker closing_;
  JsonMachine& machine_;
  const Vocabulary& vocabulary_;
  std::shared_ptr<MaskCache> cache_;
  const TokenTrie& trie_;
  // Scratch.
  std::vector<ScalarThread> word_threads_;
  std::vector<ScalarThread> text_threads_;
};

}  // namespace tokendraw::detail::schema
