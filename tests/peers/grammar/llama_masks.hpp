#pragma once

#include <llama.h>

#include <cmath>
#include <iostream>
#include <memory>

#include "support/grammars.hpp"
#include "tokendraw/text/utf8.hpp"

namespace grammar_test {

inline td::Vocabulary vocabulary_of(const llama_vocab* vocab) {
  std::vector<std::string> tokens(static_cast<std::size_t>(llama_vocab_n_tokens(vocab)),
                                  std::string(256, ' '));
  Tokens stops;
  for (td::Token id = 0; id < std::ssize(tokens); ++id) {
    std::string& piece = tokens[static_cast<std::size_t>(id)];
    piece.resize(
        static_cast<std::size_t>(llama_token_to_piece(vocab, id, piece.data(), 256, 0, false)));
    if (llama_vocab_is_eog(vocab, id)) stops.push_back(id);
  }
  return {tokens, stops};
}

inline Tokens llama_mask(llama_sampler* sampler, td::Count size) {
  std::vector<llama_token_data> all(static_cast<std::size_t>(size));
  for (std::size_t id = 0; id < all.size(); ++id) all[id].id = static_cast<td::Token>(id);
  llama_token_data_array array{all.data(), all.size(), -1, false};
  llama_sampler_apply(sampler, &array);
  Tokens tokens;
  for (const llama_token_data& token : all) {
    if (std::isfinite(token.logit)) tokens.push_back(token.id);
  }
  return tokens;
}

/// llama.cpp only estimates whether a part of a character is legal, and reads a NUL byte as the end
/// of a token. Those tokens are left to the oracle.
inline Tokens comparable(Tokens tokens, const td::Vocabulary& vocabulary) {
  std::erase_if(tokens, [&](td::Token token) {
    const std::string_view bytes = vocabulary.bytes(token);
    return !td::detail::is_valid_utf8(bytes) || bytes.find('\0') != std::string_view::npos;
  });
  return tokens;
}

/// The number of masks compared; -1 if two differ, and 0 if llama.cpp refuses the grammar.
inline int compare_walk(Dice& dice, const std::string& text, int steps, const llama_vocab* vocab,
                        const td::Vocabulary& vocabulary) {
  const std::unique_ptr<llama_sampler, void (*)(llama_sampler*)> sampler{
      llama_sampler_init_grammar(vocab, text.c_str(), "root"), llama_sampler_free};
  if (!sampler) return 0;
  td::Matcher matcher{td::Grammar::gbnf(text), vocabulary};
  Tokens taken;
  while (std::ssize(taken) < steps) {
    Tokens ours = comparable(allowed(matcher), vocabulary);
    if (ours != comparable(llama_mask(sampler.get(), vocabulary.size()), vocabulary)) {
      std::cerr << "masks differ after '" << text_of(vocabulary, taken) << "' in\n" << text;
      return -1;
    }
    std::erase_if(ours, [&](td::Token token) { return vocabulary.is_stop(token); });
    if (ours.empty()) return static_cast<int>(taken.size()) + 1;
    // The first ids are punctuation, which leaves strings and names sooner.
    taken.push_back(dice.one_in(2)
                        ? dice.pick(ours)
                        : dice.pick(std::span{ours}.first(std::min<std::size_t>(ours.size(), 12))));
    matcher.accept(taken.back());
    llama_sampler_accept(sampler.get(), taken.back());
  }
  return steps;
}

/// Each rule can end, and otherwise reads a character before it calls any other: llama.cpp takes no
/// left recursion, and lets a text enter a rule that never ends. The rules are shallow, since it
/// keeps a stack for each way to read a text.
inline std::string random_llama_grammar(Dice& dice) {
  std::vector<Tree> rules(1 + static_cast<std::size_t>(dice.below(4)));
  const auto any_part = [&] { return random_tree(dice, 1, 0, static_cast<int>(rules.size())); };
  for (Tree& rule : rules) {
    rule = {.kind = Tree::choice, .parts = {random_tree(dice, 1, 0, 0)}};
    for (int more = dice.below(2); more >= 0; --more) {
      const char32_t first = dice.pick(letters);
      Tree called = any_part();
      if (called.kind == Tree::repeat)
        called.parts[0] = {
            .parts = {{.kind = Tree::chars, .low = ',', .high = ','}, called.parts[0]}};
      rule.parts.push_back({.parts = {{.kind = Tree::chars, .low = first, .high = first},
                                      called,
                                      random_tree(dice, 0, 0, 0)}});
    }
  }
  return print_gbnf(rules);
}

inline bool compare_with_llama(const std::string& path, int random_count,
                               const std::vector<std::string>& written) {
  llama_log_set([](ggml_log_level, const char*, void*) {}, nullptr);
  llama_model_params options = llama_model_default_params();
  options.vocab_only = true;
  const std::unique_ptr<llama_model, void (*)(llama_model*)> model{
      llama_model_load_from_file(path.c_str(), options), llama_model_free};
  if (!model) return false;
  const llama_vocab* vocab = llama_model_get_vocab(model.get());
  const td::Vocabulary vocabulary = vocabulary_of(vocab);
  Dice dice{1};
  int masks = 0;
  int grammars = 0;
  for (const std::string& text : written) {
    for (int walk = 0; walk < 5; ++walk) {
      const int compared = compare_walk(dice, text, 60, vocab, vocabulary);
      if (compared <= 0) return false;
      masks += compared;
    }
  }
  while (grammars < random_count) {
    const int compared = compare_walk(dice, random_llama_grammar(dice), 8, vocab, vocabulary);
    if (compared < 0) return false;
    masks += compared;
    grammars += compared > 0 ? 1 : 0;
  }
  std::cout << "llama.cpp: " << masks << " masks agree, over " << written.size() << " written and "
            << grammars << " random grammars\n";
  return true;
}

}  // namespace grammar_test
