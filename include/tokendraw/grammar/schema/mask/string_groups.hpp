#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/base/masks.hpp"
#include "tokendraw/grammar/schema/mask/inside_masker.hpp"
#include "tokendraw/grammar/schema/mask/place_groups.hpp"
#include "tokendraw/grammar/schema/run/completer.hpp"
#include "tokendraw/grammar/schema/text/spelling.hpp"
#include "tokendraw/text/vocabulary.hpp"

// A budget must know a completion after each legal token. Inside a string nearly all tokens are
// legal, but few completions differ: after any token of a free string, `"}` may do.
//
// So this groups the tokens that stay inside, by length or by the state of a pattern, and completes
// the text after one sample of each group. A token after which the string might come to equal
// another is left out, since the sample's completion could then make a duplicate. The cost is a
// completion and a few passes over a mask for each group.

namespace tokendraw::detail::schema {

class StringGroups {
 public:
  /// `ungrouped` starts as the legal tokens, and loses those that are reported to `out`.
  StringGroups(JsonMachine& machine, InsideMasker& inside, const Vocabulary& vocabulary,
               MaskWords& ungrouped, TokenGroups& out)
      : machine_{machine},
        inside_{inside},
        vocabulary_{vocabulary},
        ungrouped_{ungrouped},
        out_{out} {}

  void report(const Cursor& at) {
    if (!at.is_in_quotes()) return;
    std::vector<ScalarThread> threads;
    for (const ScalarThread& thread : machine_.stacks.threads_of(at)) {
      if (thread.is_text()) threads.push_back(thread);
    }
    if (!at.is_between_chars()) return group_after_backslash(at, threads);
    while (!threads.empty() && machine_.work.spend(threads.size())) {
      std::vector<ScalarThread> alike;
      std::vector<ScalarThread> others;
      for (const ScalarThread& thread : threads) {
        (are_alike(thread, threads[0]) ? alike : others).push_back(thread);
      }
      group(machine_.stacks.with_threads(at, alike), alike);
      threads = std::move(others);
    }
  }

 private:
  void group(const Cursor& at, std::span<const ScalarThread> alike) {
    MaskWords mask(tokens_.plain.size());
    inside_.fill(at, alike[0], mask);
    for (const ScalarThread& thread : alike) drop_used(at, thread, mask);
    // An item that holds this string must not come to equal an earlier one either.
    for (const Frame* frame = at.frame; frame->keeps_values; frame = frame->parent.get()) {
      std::string earlier;
      frame->seen.write(earlier);
      if (!machine_.work.spend(earlier.size())) return;
      drop_what_follows(machine_.stacks.text_of(at), earlier, mask);
    }
    const StringRule& rule = *alike[0].text.rule;
    const Count owed = std::clamp<Count>(rule.min - at.chars, 0, tokens_.longest);
    if (rule.dfa->takes_all()) return group_by_length(at, owed, mask);
    intersect_masks(mask, tokens_.whole_plain);
    PlaceGroups places{inside_.tokens, *rule.dfa, alike[0].text.state, owed, machine_.work};
    for (PlaceGroup& place : std::move(places).divide(vocabulary_, mask)) {
      if (place.mask.empty()) {
        report_list(at, std::move(place.list), mask);
      } else {
        report_part(at, place.mask, mask);
      }
    }
  }

  /// Each length below `owed` needs its own padding. From there on, all lengths end alike.
  void group_by_length(const Cursor& at, Count owed, MaskWords& mask) {
    for (Count chars = 1; chars < owed; ++chars) {
      if (chars > StringTokens::max_ready_chars) return;
      MaskWords of_this_length = mask;
      intersect_masks(of_this_length, tokens_.within(chars));
      subtract_mask(mask, of_this_length);
      group_by_last_char(at, of_this_length);
    }
    group_by_last_char(at, mask);
  }

  void group_by_last_char(const Cursor& at, MaskWords& mask) {
    for (const std::vector<Token>& tokens : tokens_.unfinished) report_list(at, tokens, mask);
    intersect_masks(mask, tokens_.whole_plain);
    report_mask(at, mask);
  }

  /// In a free string, all plain tokens that finish a short escape end alike.
  void group_after_backslash(const Cursor& at, std::span<const ScalarThread> threads) {
    if (!at.decoder.is_after_backslash() || at.keeps_text()) return;
    for (const ScalarThread& thread : threads) {
      if (!may_end_after_any(*thread.text.rule, at.chars, tokens_.longest)) continue;
      MaskWords mask = tokens_.after_backslash;
      intersect_masks(mask, tokens_.whole_plain);
      if (const TokenTrie::Node hex = trie_.find("u"); hex != TokenTrie::none) {
        for (const Token token : trie_.tokens_under(hex)) forbid_token(mask, token);
      }
      return report_mask(machine_.stacks.with_threads(at, {&thread, 1}), mask);
    }
  }

  void report_mask(const Cursor& at, MaskWords& mask) { report_part(at, mask, mask); }

  /// Reports the tokens of `part` that are in `mask` as one group.
  void report_part(const Cursor& at, MaskWords& part, MaskWords& mask) {
    machine_.work.spend(mask.size() / 8);
    if (&part != &mask) intersect_masks(part, mask);
    const Token sample = first_token(part);
    Completion completion;
    if (sample == no_token || !complete_after(at, sample, completion, mask)) return;
    if (&part != &mask) intersect_masks(part, mask);
    out_.add_mask(part, completion);
    subtract_mask(ungrouped_, part);
  }

  /// Reports those of `tokens` that are in `mask` as one group.
  void report_list(const Cursor& at, std::vector<Token> tokens, MaskWords& mask) {
    machine_.work.spend(4 + tokens.size() / 4);
    const auto is_out = [&mask](Token token) { return !has_bit(mask, token); };
    std::erase_if(tokens, is_out);
    Completion completion;
    if (tokens.empty() || !complete_after(at, tokens[0], completion, mask)) return;
    if (at.keeps_text()) std::erase_if(tokens, is_out);
    out_.add_list(tokens, completion);
    for (const Token token : tokens) forbid_token(ungrouped_, token);
  }

  /// Completes the text after `sample`. The completion may make up keys or items of its own, so the
  /// tokens that might make the open string equal to one of those are taken out of `mask`.
  bool complete_after(const Cursor& at, Token sample, Completion& completion, MaskWords& mask) {
    Cursor next = at;
    if (!machine_.step(next, vocabulary_.bytes(sample))) return false;
    if (!Completer{machine_, next, completion}.finish_text()) return false;
    if (!at.keeps_text()) return true;
    std::string as_written;
    write_json_string(as_written, machine_.stacks.text_of(at).substr(1));
    as_written.pop_back();  // the closing quote
    drop_what_follows(as_written, completion.bytes, mask);
    return true;
  }

  /// Takes out the tokens after which the open string is still the start of a used one.
  void drop_used(const Cursor& at, const ScalarThread& thread, MaskWords& mask) {
    UsedRests rests{machine_, at, thread};
    std::string least;
    while (const auto rest = rests.first_from(least)) {
      if (!machine_.work.spend(8)) return;
      drop_prefixes(*rest, mask);
      least = *rest;
      least += '\0';
    }
  }

  /// Wherever `start` occurs in `text`, takes out the tokens that `text` goes on with.
  void drop_what_follows(std::string_view start, std::string_view text, MaskWords& mask) const {
    for (std::size_t at = text.find(start); at != text.npos; at = text.find(start, at + 1)) {
      drop_prefixes(text.substr(at + start.size()), mask);
    }
  }

  /// Takes out the tokens that `text` begins with.
  void drop_prefixes(std::string_view text, MaskWords& mask) const {
    TokenTrie::Node node = TokenTrie::root;
    for (const char byte : text) {
      node = trie_.child(node, static_cast<std::uint8_t>(byte));
      if (node == TokenTrie::none) return;
      for (const Token token : trie_.tokens_at(node)) forbid_token(mask, token);
    }
  }

  JsonMachine& machine_;
  InsideMasker& inside_;
  const StringTokens& tokens_ = inside_.tokens;
  const Vocabulary& vocabulary_;
  const TokenTrie& trie_ = TokenIndex::of(vocabulary_).trie();
  MaskWords& ungrouped_;
  TokenGroups& out_;
};

}  // namespace tokendraw::detail::schema
