#include <catch2/catch_test_macros.hpp>

#include "support/caps.hpp"
#include "support/checksum.hpp"
#include "support/grammars.hpp"
#include "tokendraw/core/state_frame.hpp"
#include "tokendraw/grammar/regex/regexes.hpp"
#include "tokendraw/grammar/rules/rule_set.hpp"
#include "tokendraw/grammar/rules/term_transfer.hpp"
#include "tokendraw/tokendraw.hpp"

namespace grammar_test {
namespace {

using Bytes = std::vector<std::byte>;

/// With no rollback, a matcher forgets its tokens at this one, and saves its state in their place.
constexpr td::Count forgetting_token = 256;

/// The stage's state after `tokens`, with so many '#' before them that all are forgotten.
Bytes saved_after(const td::Matcher& start, const Tokens& tokens) {
  td::GrammarMask stage{start};
  stage.limit(td::Limits{.rollback_depth = 0});
  for (td::Count at = std::ssize(tokens); at < forgetting_token; ++at) stage.accept('#');
  for (const td::Token token : tokens) stage.accept(token);
  td::StateWriter out;
  stage.save(out);
  return out.bytes();
}

Bytes saved_after(const td::Matcher& start, std::string_view text) {
  return saved_after(start, longest_match(byte_vocabulary(), text));
}

std::optional<td::Matcher> restored(const td::Matcher& start, const Bytes& bytes) {
  td::GrammarMask stage{start};
  td::StateReader in{bytes};
  stage.restore(in);
  return in.ok() ? std::optional{stage.matcher()} : std::nullopt;
}

/// The grammar begins with any number of '#', and then a ';'.
void check_round_trips(Dice& dice, const td::Grammar& grammar, const td::Vocabulary& vocabulary) {
  const td::Matcher start{grammar, vocabulary};
  td::Matcher matcher = start;
  for (Tokens taken{';'}; taken.size() < 8 && taken.back() != stop_id;) {
    REQUIRE(matcher.accept(taken.back()));
    const Tokens legal = allowed(matcher);
    const std::optional<td::Matcher> twin = restored(start, saved_after(start, taken));
    REQUIRE((twin && allowed(*twin) == legal));
    taken.push_back(std::max(dice.pick(legal), dice.pick(legal)));
  }
}

/// Most bytes are the high ones of small numbers, so it aims at whole words from one that is not 0.
void tamper(Dice& dice, Bytes& bytes) {
  const auto any_offset = [&] { return static_cast<std::size_t>(dice.below(bytes.size())); };
  std::size_t at = any_offset();
  for (int tries = 0; tries < 20 && bytes[at] == std::byte{0}; ++tries) at = any_offset();
  at = std::min(at + 8 * static_cast<std::size_t>(dice.below(3)), bytes.size() - 1);
  const int near = std::to_integer<int>(bytes[at]) + dice.below(5) - 2;
  bytes[at] = static_cast<std::byte>(dice.one_in(2) ? near : dice.below(dice.one_in(4) ? 256 : 24));
}

/// A forged count can make a text too long to know, or too hard to find; nothing else may fail.
void walk_on(Dice& dice, td::Matcher& matcher) {
  std::vector<std::uint32_t> words(9);
  for (int step = 0; step < 4; ++step) {
    const td::Result<td::Count> left = matcher.try_min_tokens();
    REQUIRE((left || fails(left, td::ErrorCode::unsatisfiable, "no completion is known") ||
             fails(left, td::ErrorCode::limit_exceeded)));
    if (fails(matcher.try_fill_mask(words), td::ErrorCode::limit_exceeded)) return;
    const td::Result<bool> taken = matcher.try_accept(dice.pick(allowed(matcher)));
    if (fails(taken, td::ErrorCode::limit_exceeded)) return;
    REQUIRE(*taken);
  }
}

struct SavedCase {
  td::Matcher start;
  std::string_view text;
};

/// One for each kind of term, phase and layer that a state can hold.
std::vector<SavedCase> saved_cases() {
  const td::Vocabulary vocabulary = byte_vocabulary({"ab", "a)", "))", "\xA9!"}, {"<s>"});
  const td::Grammar rules = td::Grammar::gbnf(R"g(
      root ::= "#"* item tail
      item ::= item "+" item | "(" item tail ")" | [ab\u00e9]{1,3} | <s> !<s>
      tail ::= | "!" tail "?")g");
  const td::Phases phases{.reasoning = td::Reasoning{.end = "<\u00e9>", .already_open = true},
                          .triggers = {"##;"}};
  const td::Grammar looking =
      td::Grammar::regex(R"(#*(?=.*\d)(?!.*aa)(\w+\b ?|\u00e9){2,9})", {.work = 200'000});
  const td::Grammar composed = td::Grammar::sequence(
      {td::Grammar::text({.excludes = {"<"}}), td::Grammar::literal("<"),
       td::Grammar::repeat(td::Grammar::ebnf(R"g(root[capture] ::= "(" root* ")" | [ab]+)g"), 2,
                           3)});
  const std::string padding = times("#", forgetting_token - 1);
  return {{{rules, vocabulary}, "(a+(b+\xC3"},
          {{rules, vocabulary, td::FinishWithin{300}}, "((ab!"},
          {{rules, vocabulary, phases, td::FinishWithin{300}}, "<\xC3"},
          {{composed, vocabulary, td::FinishWithin{300}}, "<(a(b"},
          {{looking, vocabulary}, "ab"},
          {{td::Grammar::choice({"a", padding + "ab", padding + "ac", padding + "b"}), vocabulary},
           "a"}};
}

/// A state of one thread, which has the regex that `make` builds left of the whole text.
template <std::invocable<td::detail::Regexes&> Make>
std::optional<td::Matcher> forged_with(const td::Matcher& start, Make make) {
  td::detail::Regexes regexes;
  const td::detail::Term state = regexes.make(td::detail::TermKind::items, {make(regexes), 0},
                                              {0, td::detail::RuleSet::first_token - 1});
  td::StateWriter place;
  for (const std::uint32_t word : td::detail::export_terms(regexes, {&state, 1}, 0))
    place.write_count(word);
  td::StateWriter out;
  out.write_bits(td::StateReader{saved_after(start, "")}.read_bits());  // The fingerprint.
  out.write_count(forgetting_token);
  out.write_bytes(place.bytes());
  for (int empty = 0; empty < 3; ++empty) out.write_count(0);  // Tokens, stops, undoable.
  return restored(start, out.bytes());
}

}  // namespace

TEST_CASE("every state of a grammar is restored once its tokens are forgotten") {
  Dice dice{12};
  const td::Vocabulary vocabulary = random_vocabulary(dice, 60);
  for (unsigned seed = 0; seed < rounds(25); ++seed) {
    std::string text = print_gbnf(random_rules(dice));
    for (std::size_t at = 0; (at = text.find("root", at)) != std::string::npos;) text[at] = 'b';
    const std::string pattern = td::detail::concat(
        "#*;((?", dice.one_in(2) ? "=" : "!", print(random_tree(dice, 2, 0, 0), false), ")",
        print(random_tree(dice, 2, 0, 0), false), dice.one_in(2) ? "\\b" : "", "|c){1,3}");
    CAPTURE(text, pattern);
    check_round_trips(dice, td::Grammar::regex(pattern), vocabulary);
    if (const auto grammar = td::Grammar::try_gbnf(text + R"(root ::= "#"* ";" boot)"))
      check_round_trips(dice, *grammar, vocabulary);
  }
}

TEST_CASE("a deep text is restored under a small work limit", "[heavy]") {
  const td::Matcher start{td::Grammar::gbnf(R"g(root ::= "(" root ")" | "#"*)g", {.work = 1}),
                          byte_vocabulary()};
  std::optional<td::Matcher> deep = restored(start, saved_after(start, times("(", 10'240)));
  CHECK((deep && feed(*deep, times(")", 10'239)) && allowed(*deep) == Tokens{')'}));
}

TEST_CASE("the bytes of a saved state stay as they are, for later releases to read") {
  std::vector<std::uint64_t> digests;
  for (const SavedCase& test : saved_cases())
    digests.push_back(td::detail::digest_of(saved_after(test.start, test.text)));
  CHECK(digests == std::vector<std::uint64_t>{0xd75b94a693b74803, 0x3f0e9033f2f9c6d9,
                                              0x1c5594423ef24ca8, 0x27af6c2061df5bac,
                                              0x39b54eb51b6e4fd0, 0x03afab87b9912290});
}

TEST_CASE("a forged state is refused, or runs without a dead end and harms no other matcher") {
  const support::Caps caps{64, rlim_t{60} * rounds(1)};
  Dice dice{13};
  for (const SavedCase& test : saved_cases()) {
    const Bytes good = saved_after(test.start, test.text);
    const auto mask_of = [&](const Bytes& bytes) {
      const std::optional<td::Matcher> matcher = restored(test.start, bytes);
      return matcher ? allowed(*matcher) : Tokens{};
    };
    const Tokens before = mask_of(good);
    REQUIRE_FALSE(before.empty());
    for (unsigned round = 0; round < rounds(400); ++round) {
      CAPTURE(test.text, round);
      Bytes bytes = good;
      for (int edits = dice.below(2); edits >= 0; --edits) tamper(dice, bytes);
      std::optional<td::Matcher> forged = restored(test.start, bytes);
      if (forged) walk_on(dice, *forged);
    }
    CHECK(mask_of(good) == before);
  }
}

TEST_CASE("a forged state cannot nest deeper than its grammar could") {
  const support::Caps caps{128, 20};
  const td::Matcher start{td::Grammar::regex("#*"), byte_vocabulary()};
  const auto nested = [&](int depth) {
    return forged_with(start, [&](td::detail::Regexes& regexes) {
      td::detail::Regex regex = regexes.one_char('a');
      for (int level = 0; level < depth; ++level) regex = regexes.repeat(regex, 2, 2);
      return regex;
    });
  };
  const std::optional<td::Matcher> shallow = nested(3);
  CHECK((shallow && shallow->forced_bytes() == "aaaaaaaa"));
  CHECK_FALSE(nested(100'000));
}

TEST_CASE("a forged state of countless empty rules is no endless task") {
  const support::Caps caps{64, 10};
  const td::Matcher start{td::Grammar::gbnf(R"g(root ::= "#"* | "(" root ")")g"),
                          byte_vocabulary()};
  const auto forged = forged_with(start, [](td::detail::Regexes& regexes) {
    return regexes.concat(regexes.one_char('a'),
                          regexes.repeat(regexes.symbol(0), 4'000'000'000, 4'000'000'000));
  });
  CHECK((forged && forged->min_tokens() == 1));
}

TEST_CASE("a restored matcher can undo all that its sampler can") {
  const td::Matcher start{td::Grammar::regex("a*"), byte_vocabulary()};
  td::Sampler sampler{td::Pipeline{td::GrammarMask{start}}, td::Philox{1}};
  sampler.accept('a');
  const Bytes good = sampler.save();
  // The state ends in the matcher's count of tokens to undo, and the checksum.
  const auto with_undoable = [&](td::Count undoable) {
    td::StateWriter last;
    last.write_count(undoable);
    Bytes bytes{good.begin(), good.end() - 16};
    bytes.insert(bytes.end(), last.bytes().begin(), last.bytes().end());
    support::append_checksum(bytes);
    return bytes;
  };
  CHECK(sampler.try_restore(with_undoable(1)));
  CHECK(fails(sampler.try_restore(with_undoable(0)), td::ErrorCode::bad_state));
  CHECK(sampler.try_rollback(1));
}

}  // namespace grammar_test
