#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

#include "tokendraw/grammar/schema/mask/string_masker.hpp"
#include "tokendraw/grammar/schema/mask/structure_tokens.hpp"
#include "tokendraw/grammar/schema/mask/walker.hpp"

namespace tokendraw::detail::schema {

/// Finds the tokens that a machine takes at a cursor.
class Masker {
 public:
  /// `patterns` may be shared with any masker of the same plan and vocabulary.
  Masker(JsonMachine& machine, const Vocabulary& vocabulary, std::shared_ptr<MaskCache> patterns)
      : strings{machine, vocabulary, std::move(patterns)},
        structure{TokenIndex::table<StructureTokens>(vocabulary)},
        machine_{machine},
        trie_{TokenIndex::of(vocabulary).trie()} {}

  void fill(const Cursor& at, std::span<std::uint32_t> words) {
    if (at.is_in_quotes() && at.decoder.is_between_chars()) return strings.fill(at, words);
    const StringTokens& tokens = strings.tokens();
    if (at.is_in_quotes() && at.decoder.is_after_backslash() &&
        takes_any_text(machine_, at, tokens.longest)) {
      std::copy_n(tokens.after_backslash.begin(), words.size(), words.begin());
      return Walker{machine_, tokens.quoted, words}.walk(at);
    }
    std::fill(words.begin(), words.end(), 0);
    if (at.phase <= JsonPhase::after_value || at.phase == JsonPhase::in_number) {
      add_spaces(at, words);
      if (at.phase <= JsonPhase::first_item || at.phase == JsonPhase::in_number) {
        add_digits(at, TokenTrie::root, structure.most_digits, words);
      }
      return Walker{machine_, structure.mixed, words, StructureTokens::opens_string, tokens.longest}
          .walk(at);
    }
    Walker{machine_, trie_, words}.walk(at);
    if (const EnvelopeSymbol symbol = machine_.next_symbol(at); symbol >= first_token_symbol) {
      allow_token(words, static_cast<Token>(symbol - first_token_symbol));
    }
  }

  StringMasker strings;
  const StructureTokens& structure;

 private:
  void add_spaces(Cursor at, std::span<std::uint32_t> words) {
    if (!machine_.step(at, ' ')) return;
    if (machine_.plan.options.whitespace == JsonWhitespace::fixed) {
      if (const auto space = trie_.find(" "); space != TokenTrie::none)
        allow_tokens(words, trie_.tokens_at(space));
      return;
    }
    const Count most = machine_.spaces_left(at) + 1;
    for (const auto& [size, token] : structure.spaces) {
      if (size > most) break;
      allow_token(words, token);
    }
  }

  /// No token has more than `left` digits after `node`.
  void add_digits(const Cursor& at, TokenTrie::Node node, Count left,
                  std::span<std::uint32_t> words) {
    const TokenTrie& digits = structure.digits;
    for (auto child = digits.first_child(node); child != digits.end_child(node); ++child) {
      Cursor next = at;
      if (!machine_.step(next, digits.label(child))) continue;
      DigitRun run{0, 0};
      for (const ScalarThread& thread : machine_.stacks.threads_of(next)) {
        run = {std::max<Count>(run.sure, thread.first), std::max<Count>(run.most, thread.second)};
      }
      const bool takes_all = std::min(run.sure, next.number.room()) >= left - 1;
      allow_tokens(words, takes_all ? digits.tokens_under(child) : digits.tokens_at(child));
      if (!takes_all && run.most > 0 && next.number.room() > 0)
        add_digits(next, child, left - 1, words);
    }
  }

  JsonMachine& machine_;
  const TokenTrie& trie_;
};

}  // namespace tokendraw::detail::schema
