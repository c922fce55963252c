#include <algorithm>
#include <string>
#include <vector>

#include "support/group_checker.hpp"
#include "tokendraw/grammar/index/spell.hpp"
#include "unit/grammar/schema/helpers.hpp"

// The quick ways to a mask, each against a slow one.

using namespace schema_test;

namespace {

using td::detail::concat;

td::Vocabulary shortcut_vocabulary(Dice& dice) {
  std::vector<std::string> words{"a", "b", "name", "é", "ж",  "€",   "🦀", " ",
                                 "0", "1", "25",   ".", "e",  "-",   "[",    "]",
                                 "{", "}", ",",    ":", "\\", "\\n", "\\u00"};
  for (const char* word : {"'", "'", "','", "':", "{'"}) words.push_back(json(word));
  return random_vocabulary(dice, 400, words);
}

std::string many_objects() {
  std::string members;
  for (int i = 0; i < 80; ++i)
    members += concat("{'a':'", i % 3 == 0 ? "a\\n" : "name", i, "','b':", i % 7, "},");
  return "{'type':'array','items':{'enum':[" + members + "{'a':'b'}]}}";
}

std::vector<std::string> shortcut_schemas() {
  return {many_objects(),
          ("{'type':'array','items':{'enum':[0,1,2,3,25,250,2.5,0.025,-1,-10.1,1e25,101]},"
           "'uniqueItems':true}"),
          "{'type':'array','items':{'type':'string','pattern':'^[a-zà-ÿа-я ]+$','maxLength':9}}",
          "{'type':'array','items':{'type':'integer','minimum':1},'uniqueItems':true,'minItems':3}",
          ("{'type':'object','required':['name'],'properties':{'name':{'minLength':5},'banana':{'"
           "type':'string','format':'date'},'':{'$ref':'#'}}}"),
          ("{'type':'object','patternProperties':{'^a':{'required':['name','b'],'type':'object'}},'"
           "minProperties':1}"),
          ("{'type':'array','uniqueItems':true,'items':{'type':'object','maxProperties':1,'"
           "properties':{'a':{'enum':[0,'b']}},'additionalProperties':false}}"),
          ("{'type':'array','contains':{'type':'string','minLength':3},'items':{'exclusiveMaximum':"
           "0.01}}"),
          ("{'type':'object','patternProperties':{'^a':{'type':'string','minLength':9},'b$':{"
           "'required':['name'],'type':'object'}}}"),
          ("{'type':'array','items':{'anyOf':[{'type':'string','pattern':'a.*b.{5}'},{'enum':["
           "'ab',2]},{'type':'string','minLength':12},{'type':'number','minimum':2500}]}}")};
}

td::Token pick_long_or_mark(Dice& dice, const Tokens& legal) {
  const td::Token mark = dice.pick(Tokens{'"', ',', '{', ':'});
  return dice.one_in(2) && std::binary_search(legal.begin(), legal.end(), mark) ? mark
                                                                                : dice.pick(legal);
}

}  // namespace

TEST_CASE("a bound on endings holds after every legal token") {
  int bounded = 0;
  for (unsigned seed = 0; seed < rounds(2); ++seed) {
    Dice dice{seed};
    const td::Vocabulary vocabulary = shortcut_vocabulary(dice);
    const auto& index = td::detail::TokenIndex::of(vocabulary);
    for (const std::string& schema : shortcut_schemas()) {
      const td::Grammar grammar = *build(
          schema,
          {.whitespace = static_cast<td::JsonWhitespace>((seed + 2) % 3), .max_whitespace = 1});
      td::Matcher matcher{grammar, vocabulary};
      const auto parser = support::parser_for(grammar, vocabulary);
      for (Tokens taken; taken.size() < 24 && !matcher.is_complete();) {
        CAPTURE(seed, schema, text_of(vocabulary, taken));
        const Tokens legal = allowed(matcher);
        REQUIRE(legal == acceptable(matcher));
        const td::Count bound = std::min(*parser->completion_bound(), *parser->group_bound());
        CHECK(support::GroupChecker{*parser, vocabulary}.most_tokens <= bound);
        bounded += bound != td::detail::unknown_size ? 1 : 0;
        for (const td::Token token : legal) {
          td::detail::Completion ending;
          td::detail::Work work;
          const bool is_known =
              *parser->push(token, vocabulary.bytes(token)) && *parser->complete(ending);
          if (!is_known || !spell(index, ending, bound, work))
            FAIL(vocabulary.bytes(token) << " then " << ending.bytes << " passes " << bound);
          parser->pop(1);
        }
        const td::Token token = taken.emplace_back(pick_long_or_mark(dice, legal));
        REQUIRE((matcher.accept(token) && *parser->push(token, vocabulary.bytes(token))));
      }
    }
  }
  CHECK(bounded > 100);
}

TEST_CASE("a budget bars the token that closes an undeclared key and opens too long a value") {
  const td::Vocabulary vocabulary = byte_vocabulary({json("':{")});
  const td::Token opener = stop_id + 1;
  const td::Grammar grammar = *build(
      concat("{'type':'object','additionalProperties':{'required':['", times("a", 100), "']}}"));
  // After `{"` and the token, the key with its marks, a value and two braces are left.
  for (const td::Count budget : {108, 109}) {
    td::Matcher matcher{grammar, vocabulary, td::FinishWithin{budget}};
    REQUIRE(feed(matcher, "{\""));
    CHECK(allows(matcher, opener) == (budget == 109));
  }
}

TEST_CASE("a plan that is put off is the one that each step would have made") {
  Dice dice{1};
  const td::Vocabulary vocabulary = shortcut_vocabulary(dice);
  const td::Grammar grammar =
      *build("{'type':'array','minItems':150,'items':{'type':'object','required':['name']}}");
  td::Matcher asked{grammar, vocabulary, td::FinishWithin{5000}};
  asked.limit_rollback(2);
  td::Matcher unasked = asked;
  for (int step = 1; step <= 400; ++step) {
    const td::Token token = pick_long_or_mark(dice, allowed(asked));
    REQUIRE((asked.accept(token) && unasked.accept(token)));
    const td::Count least = asked.min_tokens();
    if (step % 100 == 0) CHECK(td::Matcher{unasked}.min_tokens() == least);
  }
  CHECK(unasked.save() == asked.save());
}

TEST_CASE("an enum's index takes the numbers that its rules alone do") {
  const std::vector<std::string> members{"0",     "1,2,3", "25",    "250", "2.5",
                                         "0.025", "-1",    "-10.1", "1e25"};
  std::string listed;
  std::vector<td::Grammar> parts;
  for (const std::string& member : members) {
    listed += concat(listed.empty() ? "" : ",", member);
    parts.push_back(*build("{'enum':[" + member + "]}"));
  }
  const td::Grammar whole = *build("{'enum':[" + listed + "]}");
  for (unsigned seed = 0; seed < rounds(100); ++seed) {
    Dice dice{seed};
    td::Matcher matcher{whole, bytes()};
    for (std::string text; text.size() < 8 && !matcher.has_stopped();) {
      Tokens expected;
      for (const td::Grammar& part : parts) {
        td::Matcher alone{part, bytes()};
        if (!feed(alone, text)) continue;
        for (const td::Token token : allowed(alone)) expected.push_back(token);
      }
      std::sort(expected.begin(), expected.end());
      expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
      CAPTURE(text);
      REQUIRE(allowed(matcher) == expected);
      const td::Token token = dice.pick(expected);
      REQUIRE(matcher.accept(token));
      text += bytes().bytes(token);
    }
  }
}
