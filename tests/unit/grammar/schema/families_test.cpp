#include <string>
#include <vector>

#include "support/group_checker.hpp"
#include "unit/grammar/schema/helpers.hpp"

// Many object rules with the same keys are followed as one. That must change no mask and no ending.

using namespace schema_test;

namespace {

using td::detail::concat;

std::string random_words(Dice& dice) {
  const std::vector<std::string> words{"'a'",   "'b'",  "'ab'",  "'ba'", "'bb'",
                                       "'abb'", "'aé'", "'\\n'", "''",   "'bab'"};
  return concat("{'enum':[", dice.pick(words), ",", dice.pick(words), "]}");
}

/// Twelve closed objects, and perhaps an odd one. Kept `apart`, they differ in a `maxProperties`
/// that none can reach, and so form no family.
std::string random_union(Dice dice, bool apart) {
  const std::vector<std::string> others{"{'const':1}", "{'const':25}", "{'const':[1,'a']}",
                                        "{'type':'string','minLength':2}", "{'$ref':'#'}"};
  const bool has_second_name = dice.one_in(2);
  std::string branches = dice.one_in(3) ? "{'required':['b'],'type':'object'}," : "";
  for (int branch = 0; branch < 12; ++branch) {
    const std::string name = random_words(dice);
    const std::string other = has_second_name ? random_words(dice) : dice.pick(others);
    branches +=
        concat(branch == 0 ? "" : ",", "{'type':'object','required':['a','b','ab'],",
               "'additionalProperties':false,'maxProperties':", apart ? 5 + branch : 5,
               ",'properties':{'ab':{'$ref':'#/$defs/all'},'b':", name, ",'a':", other, "}}");
  }
  return concat("{'$defs':{'all':{'enum':['a',[1]]}},'type':'array','minItems':",
                dice.one_in(2) ? 0 : 2, ",'items':{'anyOf':[", branches, "]}}");
}

std::string ending_of(td::detail::Parser& parser) {
  td::detail::Completion ending;
  return *parser.complete(ending) ? ending.bytes : "unknown";
}

}  // namespace

TEST_CASE("a family of objects has the masks and the endings of its rules one by one") {
  std::vector<std::string> pieces{"a", "b", "é", "1", "[", "]", "{", "}", ",", ":", "\\n"};
  for (const char* piece : {"'", "'", "','", "':", "{'", "':'"}) pieces.push_back(json(piece));
  for (unsigned seed = 0; seed < rounds(40); ++seed) {
    Dice dice{seed};
    const td::Vocabulary vocabulary = random_vocabulary(dice, 300, pieces);
    const td::JsonOptions options{.key_order = static_cast<td::KeyOrder>(seed % 2),
                                  .whitespace = td::JsonWhitespace::compact};
    const td::Grammar joined = *build(random_union(dice, false), options);
    const td::Grammar apart = *build(random_union(dice, true), options);
    const td::Count least = td::Matcher{apart, vocabulary}.min_tokens();
    const td::FinishWithin budget{least + (seed % 3 == 0 ? 5000 : 30)};
    td::Matcher matcher{joined, vocabulary, budget};
    td::Matcher expected{apart, vocabulary, budget};
    const auto parser = support::parser_for(joined, vocabulary);
    const auto expected_parser = support::parser_for(apart, vocabulary);
    for (Tokens taken; taken.size() < 60 && !expected.is_complete();) {
      CAPTURE(seed, text_of(vocabulary, taken));
      const Tokens legal = allowed(expected);
      REQUIRE(allowed(matcher) == legal);
      REQUIRE(matcher.min_tokens() == expected.min_tokens());
      REQUIRE(ending_of(*parser) == ending_of(*expected_parser));
      // The empty array is the likeliest text, and tells nothing.
      const td::Token token = taken.size() < 2 ? "[{"[taken.size()] : dice.pick(legal);
      taken.push_back(token);
      if (!expected.accept(token)) break;
      REQUIRE(matcher.accept(token));
      REQUIRE(*parser->push(token, vocabulary.bytes(token)));
      REQUIRE(*expected_parser->push(token, vocabulary.bytes(token)));
    }
  }
}
