#include "unit/grammar/oracle.hpp"

#include <catch2/catch_test_macros.hpp>

#include "composition.hpp"

namespace compose_test {
namespace {

/// Sanitizers make each round some twenty times slower.
#ifdef TOKENDRAW_SANITIZED
constexpr unsigned share = 10;
#else
constexpr unsigned share = 1;
#endif

/// The longer tokens, and the bytes that they are made of. The byte 0xFF is the judge's own.
Tokens tokens_of_note(const td::Vocabulary& vocabulary) {
  Tokens tokens;
  for (const char byte : std::string{"ab</>12[]\",{}z \xE2\x82\xAC\xF0"})
    tokens.push_back(static_cast<unsigned char>(byte));
  for (td::Token token = stop_id + 1; token < vocabulary.size(); ++token) tokens.push_back(token);
  return tokens;
}

Tokens with(Tokens tokens, td::Token token) {
  tokens.push_back(token);
  return tokens;
}

/// Checks the mask, and gives the tokens of note in it.
Tokens checked_mask(const td::Matcher& matcher, const Part& root, const Tokens& taken) {
  const td::Vocabulary& vocabulary = matcher.vocabulary();
  const Tokens mask = allowed(matcher);
  REQUIRE(acceptable(matcher) == mask);
  Tokens legal;
  for (const td::Token token : tokens_of_note(vocabulary)) {
    const bool is_legal = Judge{root, vocabulary, with(taken, token)}.is_prefix();
    if (is_legal) legal.push_back(token);
    if (std::binary_search(mask.begin(), mask.end(), token) == is_legal) continue;
    FAIL("the mask is wrong about token " << token << ", " << vocabulary.bytes(token));
  }
  return legal;
}

void check_end(td::Matcher matcher, const Part& root, const Tokens& taken) {
  Judge judge{root, matcher.vocabulary(), taken};
  const std::optional<std::string> captures = judge.captures();
  REQUIRE(matcher.accept(stop_id) == captures.has_value());
  if (captures && !judge.has_empty_rounds) REQUIRE(listing_of(matcher.captures()) == *captures);
}

/// The parser alone, moved to where `taken` leads by way of its saved place.
void check_saved_place(const G& grammar, const td::Matcher& matcher, const Tokens& taken) {
  const td::Vocabulary& vocabulary = matcher.vocabulary();
  const auto& language = *td::detail::GrammarAccess::language(grammar);
  const auto parser = language.start(vocabulary).value();
  for (const td::Token token : taken) REQUIRE(*parser->push(token, vocabulary.bytes(token)));
  parser->forget(std::ssize(taken));
  const auto resumed = language.start(vocabulary).value();
  resumed->resume(parser->oldest_place().value()).value();
  std::vector<std::uint32_t> mask(static_cast<std::size_t>(vocabulary.mask_words()));
  std::vector<std::uint32_t> wanted = mask;
  resumed->fill_mask(mask).value();
  td::detail::put_bit(mask, stop_id, resumed->is_complete());
  matcher.fill_mask(wanted);
  REQUIRE(mask == wanted);
  REQUIRE(listing_of(*resumed->captures(false)) == listing_of(matcher.captures()));
}

}  // namespace

TEST_CASE("a composition's masks and captures are those of trying every cut") {
  for (unsigned seed = 0; seed < rounds(150 / share); ++seed) {
    Dice dice{seed};
    const td::Vocabulary vocabulary = random_vocabulary(dice, 40, words, {special_name});
    const Part root = random_part(dice, 3, vocabulary);
    const G grammar = grammar_of(root);
    td::Matcher matcher{grammar, vocabulary};
    Tokens taken;
    for (int step = 0; step < 8; ++step) {
      CAPTURE(seed, taken, text_of(vocabulary, taken));
      const Tokens legal = checked_mask(matcher, root, taken);
      check_end(matcher, root, taken);
      check_saved_place(grammar, matcher, taken);
      if (dice.one_in(3)) matcher = td::Matcher{matcher};
      if (dice.one_in(4)) {
        td::Matcher fresh{grammar, vocabulary};
        fresh.restore(matcher.save());
        matcher = fresh;
      }
      if (legal.empty() || dice.one_in(6)) {
        const int count = dice.below(taken.size() + 1);
        matcher.rollback(count);
        taken.resize(taken.size() - static_cast<std::size_t>(count));
      } else {
        REQUIRE(matcher.accept(taken.emplace_back(dice.pick(legal))));
      }
    }
  }
}

TEST_CASE("recursive rules with captures have the masks of Earley's recogniser") {
  for (unsigned seed = 0; seed < rounds(60 / share); ++seed) {
    Dice dice{seed};
    const std::vector<Tree> rules = random_rules(dice);
    std::string source = print_gbnf(rules);
    for (std::size_t at = 0; (at = source.find(" ::=", at)) != std::string::npos; at += 12) {
      if (at < 8 || dice.one_in(2)) source.insert(at, "[capture]");
    }
    CAPTURE(seed, source);
    Oracle oracle{rules};
    const td::Result<G> grammar = G::try_ebnf(source);
    if (!oracle.is_prefix("")) {
      REQUIRE(fails(grammar, td::ErrorCode::unsatisfiable));
      continue;
    }
    const td::Vocabulary vocabulary = random_vocabulary(dice, 40);
    td::Matcher matcher{grammar.value(), vocabulary};
    td::Matcher tight{*grammar, vocabulary, td::FinishWithin{matcher.min_tokens() + 2}};
    Tokens taken;
    while (!tight.has_stopped()) tight.advance(taken.emplace_back(dice.pick(allowed(tight))));
    REQUIRE(oracle.is_member(text_of(vocabulary, std::exchange(taken, {}))));
    for (int step = 0; step < 6; ++step) {
      const std::string text = text_of(vocabulary, taken);
      CAPTURE(text);
      Tokens legal;
      for (td::Token token = 0; token < vocabulary.size(); ++token) {
        const std::string bytes{vocabulary.bytes(token)};
        if (bytes.empty() ? token == stop_id && oracle.is_member(text)
                          : oracle.is_prefix(text + bytes))
          legal.push_back(token);
      }
      REQUIRE(allowed(matcher) == legal);
      check_saved_place(*grammar, matcher, taken);
      std::erase(legal, stop_id);
      if (legal.empty()) break;
      matcher.advance(taken.emplace_back(std::max(dice.pick(legal), dice.pick(legal))));
    }
  }
}

TEST_CASE("under a budget, 10,000 of 10,000 walks through compositions end complete", "[heavy]") {
  for (unsigned seed = 0; seed < rounds(500); ++seed) {
    Dice dice{seed};
    const td::Vocabulary vocabulary = random_vocabulary(dice, 40, words, {special_name});
    const Part root = random_part(dice, 3, vocabulary);
    const td::Matcher plain{grammar_of(root), vocabulary};
    const td::Count budget = plain.min_tokens() + dice.below(5);
    const td::Matcher fresh{grammar_of(root), vocabulary, td::FinishWithin{budget}};
    CAPTURE(seed);
    REQUIRE(allowed({grammar_of(root), vocabulary, td::FinishWithin{5000}}) == allowed(plain));
    for (int walk = 0; walk < 20; ++walk) {
      td::Matcher tight = fresh;
      Tokens taken;
      for (Tokens legal = allowed(tight); legal != Tokens{stop_id}; legal = allowed(tight)) {
        if (walk == 0 && seed % 8 == 0) REQUIRE(acceptable(tight) == legal);
        std::erase(legal, stop_id);
        tight.advance(taken.emplace_back(std::max(dice.pick(legal), dice.pick(legal))));
      }
      CAPTURE(taken);
      REQUIRE(std::ssize(taken) <= budget);
      REQUIRE(Judge{root, vocabulary, taken}.captures());
    }
  }
}

}  // namespace compose_test
