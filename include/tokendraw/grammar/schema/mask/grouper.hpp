#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/schema/mask/place_groups.hpp"
#include "tokendraw/grammar/schema/mask/string_masker.hpp"
#include "tokendraw/grammar/schema/run/completer.hpp"

namespace tokendraw::detail::schema {

/// For a budget: groups the tokens that stay inside a string by the place that they lead to, so
/// that one completion serves a whole group.
class Grouper {
 public:
  Grouper(JsonMachine& machine, StringMasker& strings, PlaceGroups& places,
          const Vocabulary& vocabulary, TokenGroups& out)
      : machine_{machine},
        strings_{strings},
        tokens_{strings.tokens()},
        places_{places},
        vocabulary_{vocabulary},
        out_{out} {}

  /// Takes the tokens that it has grouped out of `left`.
  void run(const Cursor& at, MaskWords& left) {
    left_ = &left;
    if (!at.is_in_quotes()) return;
    if (!at.decoder.is_between_chars()) return group_after_backslash(at);
    const auto open = machine_.stacks.threads_of(at);
    std::vector<ScalarThread> threads(open.begin(), open.end());
    std::erase_if(threads,
                  [](const ScalarThread& thread) { return thread.kind != ScalarThread::text; });
    while (!threads.empty() && machine_.work.spend(threads.size())) {
      const auto is_alike = [model = threads[0]](const ScalarThread& other) {
        return are_alike(other, model);
      };
      std::vector<ScalarThread> alike;
      for (const ScalarThread& thread : threads) {
        if (is_alike(thread)) alike.push_back(thread);
      }
      std::erase_if(threads, is_alike);
      group(with_threads(machine_.stacks, at, alike), alike);
    }
  }

 private:
  void group(const Cursor& at, const std::vector<ScalarThread>& alike) {
    MaskWords words(tokens_.plain.size());
    strings_.fill_inside(at, alike[0], words);
    text_ = machine_.stacks.text_of(at);
    for (const ScalarThread& thread : alike)
      drop_used(used_strings(at, thread, machine_.work), words);
    for (const Frame* frame = at.frame; frame->keeps_values; frame = frame->parent.get()) {
      std::string earlier;
      frame->seen.write(earlier);
      if (!machine_.work.spend(earlier.size())) return;
      drop_quoted_in(earlier, text_, words);
    }
    const StringRule& rule = alike[0].string_rule();
    const Count owed = std::clamp<Count>(rule.min - at.length, 0, tokens_.longest);
    if (rule.dfa->takes_all()) return group_by_length(at, owed, words);
    intersect_masks(words, tokens_.whole_plain);
    // Charged also where the answer is kept.
    for (const std::uint32_t bits : words) machine_.work.spend(1 + 3 * std::popcount(bits));
    machine_.work.spend(owed * rule.dfa->size() / 16);
    for (const std::vector<Token>& tokens : places_.of(*rule.dfa, alike[0].first, owed, words))
      report_list(at, tokens, words);
  }

  /// Past the minimum, a shortest ending does not depend on the length.
  void group_by_length(const Cursor& at, Count owed, MaskWords& words) {
    for (Count chars = 1; chars < owed; ++chars) {
      if (chars > StringTokens::max_ready_chars) return;
      MaskWords as_long = words;
      intersect_masks(as_long, tokens_.within(chars));
      subtract_mask(words, as_long);
      group_by_ending(at, as_long);
    }
    group_by_ending(at, words);
  }

  void group_by_ending(const Cursor& at, MaskWords& words) {
    for (const std::vector<Token>& tokens : tokens_.unfinished) report_list(at, tokens, words);
    intersect_masks(words, tokens_.whole_plain);
    report_mask(at, words);
  }

  void group_after_backslash(const Cursor& at) {
    if (!at.decoder.is_after_backslash() || at.keeps_text()) return;
    for (const ScalarThread thread : machine_.stacks.threads_of(at)) {
      if (thread.kind != ScalarThread::text) continue;
      const StringRule& rule = thread.string_rule();
      if (!rule.dfa->takes_all() || at.length < rule.min || rule.max - at.length < tokens_.longest)
        continue;
      MaskWords words = tokens_.after_backslash;
      intersect_masks(words, tokens_.whole_plain);
      const TokenTrie& trie = TokenIndex::of(vocabulary_).trie();
      if (const auto hex = trie.find("u"); hex != TokenTrie::none) {
        for (const Token token : trie.tokens_under(hex)) forbid_token(words, token);
      }
      return report_mask(with_threads(machine_.stacks, at, {&thread, 1}), words);
    }
  }

  void report_mask(const Cursor& at, MaskWords& words) {
    machine_.work.spend(words.size() / 8);
    const auto word =
        std::find_if(words.begin(), words.end(), [](std::uint32_t bits) { return bits != 0; });
    if (word == words.end()) return;
    const auto sample = static_cast<Token>((word - words.begin()) * 32 + std::countr_zero(*word));
    Completion completion;
    if (!complete_after(at, sample, completion, words)) return;
    out_.add_mask(words, completion);
    subtract_mask(*left_, words);
  }

  /// Reports those of `tokens` that are in `words`.
  void report_list(const Cursor& at, std::vector<Token> tokens, MaskWords& words) {
    machine_.work.spend(4 + tokens.size() / 4);
    const auto is_out = [&words](Token token) { return !has_bit(words, token); };
    std::erase_if(tokens, is_out);
    Completion completion;
    if (tokens.empty() || !complete_after(at, tokens[0], completion, words)) return;
    if (at.keeps_text()) std::erase_if(tokens, is_out);
    out_.add_list(tokens, completion);
    for (const Token token : tokens) forbid_token(*left_, token);
  }

  /// Takes out of `words` the tokens after which the completion might repeat the string.
  bool complete_after(Cursor at, Token sample, Completion& completion, MaskWords& words) {
    const bool keeps_text = at.keeps_text();
    if (!machine_.step(at, vocabulary_.bytes(sample)) || !Completer{machine_, at, completion}.run())
      return false;
    if (keeps_text) {
      std::string quoted;
      write_json_string(quoted, std::string_view{text_}.substr(1));
      quoted.pop_back();
      drop_quoted_in(completion.bytes, quoted, words);
    }
    return true;
  }

  // A token after which the string might come to equal another needs a completion of its own.

  void drop_used(const UsedStrings& used, MaskWords& words) const {
    std::string from = text_;
    while (const auto next = used.first_from(from)) {
      if (!next->starts_with(std::string_view{text_}.substr(1)) || !machine_.work.spend(8)) return;
      drop_prefixes(next->substr(text_.size() - 1), words);
      from = concat('"', *next, '\0');
    }
  }

  void drop_quoted_in(std::string_view text, std::string_view start, MaskWords& words) const {
    for (std::size_t at = text.find(start); at != std::string_view::npos;
         at = text.find(start, at + 1)) {
      drop_prefixes(text.substr(at + start.size()), words);
    }
  }

  void drop_prefixes(std::string_view text, MaskWords& words) const {
    const TokenTrie& trie = TokenIndex::of(vocabulary_).trie();
    TokenTrie::Node node = TokenTrie::root;
    for (const char byte : text) {
      node = trie.child(node, static_cast<std::uint8_t>(byte));
      if (node == TokenTrie::none) return;
      for (const Token token : trie.tokens_at(node)) forbid_token(words, token);
    }
  }

  JsonMachine& machine_;
  StringMasker& strings_;
  const StringTokens& tokens_;
  PlaceGroups& places_;
  const Vocabulary& vocabulary_;
  TokenGroups& out_;
  MaskWords* left_ = nullptr;
  std::string text_;
};

}  // namespace tokendraw::detail::schema
