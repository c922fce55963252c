#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/grammar/deferred.hpp"
#include "tokendraw/grammar/language.hpp"
#include "tokendraw/grammar/schema/base/table.hpp"
#include "tokendraw/grammar/schema/mask/string_masker.hpp"
#include "tokendraw/grammar/schema/run/completer.hpp"

namespace tokendraw::detail::schema {

/// For a budget: groups the tokens that stay inside a string by the place that they lead to, so
/// that one completion serves a whole group.
template <class = Deferred>
class Grouper {
 public:
  Grouper(Machine& machine, StringMasker<>& strings, const Vocabulary& vocabulary, TokenGroups& out)
      : machine_{machine}, strings_{strings}, vocabulary_{vocabulary}, out_{out} {}

  /// Takes the tokens that it has grouped out of `left`.
  void run(const Cursor& at, MaskWords& left) {
    left_ = &left;
    if (!at.is_in_quotes()) return;
    if (!at.decoder.is_between_chars()) return group_after_backslash(at);
    const auto open = machine_.stacks.threads_of(at);
    List<Thread> threads(open.begin(), open.end());
    threads.erase_if([](const Thread& thread) { return thread.kind != Thread::text; });
    while (!threads.empty()) {
      const auto is_alike = [model = threads[0]](const Thread& other) {
        return are_alike(other, model);
      };
      List<Thread> alike;
      for (const Thread& thread : threads) {
        if (is_alike(thread)) alike.push_back(thread);
      }
      threads.erase_if(is_alike);
      group(with_threads(machine_.stacks, at, alike), alike);
    }
  }

 private:
  void group(const Cursor& at, const List<Thread>& alike) {
    MaskWords words(strings_.tokens().plain.size());
    strings_.fill_inside(at, alike[0], words);
    intersect_masks(words, strings_.tokens().whole_plain);
    text_ = machine_.stacks.text_of(at);
    for (const Thread& thread : alike) drop_used(used_strings(at, thread), words);
    for (const Frame* frame = at.frame; frame->keeps_values; frame = frame->parent.get()) {
      std::string earlier;
      frame->seen.write(earlier);
      drop_quoted_in(earlier, text_, words);
    }
    const StringRule& rule = alike[0].string_rule();
    if (rule.dfa->takes_all() && at.length >= rule.min) return report(at, std::move(words));
    Table<List<Token>> by_place;
    for_each_bit(words, [&](Token token) {
      TextPlace place{alike[0].first, at.length};
      for (std::string_view rest = vocabulary_.bytes(token); !rest.empty(); ++place.length) {
        place.state = rule.dfa->next(place.state, take_char(rest));
      }
      // Past the minimum, a shortest ending does not depend on the length.
      const Count key = std::min(place.length, rule.min) * rule.dfa->size() + place.state;
      by_place[key_of(key)].push_back(token);
    });
    for (std::size_t place = 0; place < by_place.size(); ++place) {
      std::fill(words.begin(), words.end(), 0);
      for (const Token token : by_place.at(place)) allow_token(words, token);
      report(at, words);
    }
  }

  void group_after_backslash(const Cursor& at) {
    if (!at.decoder.is_after_backslash() || at.keeps_text()) return;
    for (const Thread thread : machine_.stacks.threads_of(at)) {
      if (thread.kind != Thread::text) continue;
      const StringRule& rule = thread.string_rule();
      if (!rule.dfa->takes_all() || at.length < rule.min ||
          rule.max - at.length < strings_.tokens().longest)
        continue;
      MaskWords words = strings_.tokens().after_backslash;
      intersect_masks(words, strings_.tokens().whole_plain);
      const TokenTrie& trie = TokenIndex::of(vocabulary_).trie();
      if (const auto hex = trie.find("u"); hex != TokenTrie::none) {
        for (const Token token : trie.tokens_under(hex)) forbid_token(words, token);
      }
      return report(with_threads(machine_.stacks, at, {&thread, &thread + 1}), std::move(words));
    }
  }

  void report(Cursor at, MaskWords words) {
    const std::uint32_t* word = first_that(words, [](std::uint32_t bits) { return bits != 0; });
    if (word == nullptr) return;
    const auto sample = static_cast<Token>((word - words.data()) * 32 + std::countr_zero(*word));
    const bool keeps_text = at.keeps_text();
    Completion completion;
    if (!machine_.step(at, vocabulary_.bytes(sample)) ||
        !Completer<>{machine_, at, completion}.run())
      return;
    if (keeps_text) {
      std::string quoted;
      write_json_string(quoted, std::string_view{text_}.substr(1));
      quoted.pop_back();
      drop_quoted_in(completion.bytes, quoted, words);
    }
    out_.add_mask(words, completion);
    subtract_mask(*left_, words);
  }

  // A token after which the string might come to equal another needs a completion of its own.

  void drop_used(const UsedStrings& used, MaskWords& words) const {
    std::string from = text_;
    while (const auto next = used.first_from(from)) {
      if (!next->starts_with(std::string_view{text_}.substr(1))) return;
      drop_prefixes(next->substr(text_.size() - 1), words);
      from = join({'"', *next, '\0'});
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

  Machine& machine_;
  StringMasker<>& strings_;
  const Vocabulary& vocabulary_;
  TokenGroups& out_;
  MaskWords* left_ = nullptr;
  std::string text_;
};

}  // namespace tokendraw::detail::schema
