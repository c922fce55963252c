#include <catch2/catch_test_macros.hpp>
#include <cstddef>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "support/group_checker.hpp"
#include "tokendraw/grammar/index/spell.hpp"
#include "tokendraw/json/parse.hpp"
#include "unit/grammar/arguments/spellings.hpp"

namespace arguments_test {

/// A special token becomes one byte that no text has.
std::string with_specials(std::string text, const td::Vocabulary& vocabulary) {
  char byte = '\xF5';
  for (const auto& [id, name] : vocabulary.special_tokens()) {
    for (std::size_t at = 0; (at = text.find(name)) != std::string::npos;)
      text.replace(at, name.size(), 1, byte);
    ++byte;
  }
  return text;
}

void walk_beside(const std::set<std::string>& texts, td::Matcher matcher, Dice& dice) {
  const td::Vocabulary& vocabulary = matcher.vocabulary();
  for (std::string text; !matcher.has_stopped();) {
    const auto after = [&](td::Token token) {
      if (!vocabulary.is_special(token)) return text + std::string{vocabulary.bytes(token)};
      return text + with_specials(spelling_of(vocabulary, token), vocabulary);
    };
    Tokens expected;
    for (td::Token token = 0; token < vocabulary.size(); ++token) {
      if (token >= 0xF5 && token < stop_id) continue;
      const std::string longer = after(token);
      const auto next = texts.lower_bound(longer);
      const bool goes_on = next != texts.end() && next->starts_with(longer);
      if (token == stop_id ? texts.contains(text) : goes_on) expected.push_back(token);
    }
    CAPTURE(text);
    REQUIRE(allowed(matcher) == expected);
    const td::Token token = dice.one_in(2) ? expected.back() : dice.pick(expected);
    matcher.advance(token);
    text = after(token);
  }
}

TEST_CASE("masks of arguments are those of a list of all their texts") {
  const std::string schema = R"({"required": ["a"], "additionalProperties": false, "properties": {
    "a": {"enum": ["", "a<", "\n", "a\n</", "null", null]},
    "ab": {"enum": [true, "'", ["b\n"], {"a": null, "b": "<"}]}}})";
  std::vector<Json> instances;
  for (const std::string a : {R"("")", R"("a<")", R"("\n")", R"("a\n</")", R"("null")", "null"}) {
    for (const char* ab :
         {"", R"(,"ab":true)", R"(,"ab":"'")", R"(,"ab":["b\n"])", R"(,"ab":{"a":null,"b":"<"})"})
      instances.push_back(*td::detail::parse_json("{\"a\":" + a + ab + "}"));
  }
  for (unsigned seed = 0; seed < rounds(24); ++seed) {
    CAPTURE(seed);
    Dice dice{seed};
    const Model& model = models[seed % models.size()];
    const td::Vocabulary vocabulary = crossing_vocabulary(dice, model, seed / 6 % 2 == 1);
    const bool is_part = seed / 12 % 2 == 1;
    std::set<std::string> texts;
    for (const Json& instance : instances) {
      for (const std::string& text : Spellings{model.style}.of_arguments(instance))
        texts.insert(with_specials(is_part ? text + model.after : text, vocabulary));
    }
    const td::Grammar grammar =
        td::Grammar::arguments(schema, model.style, {.whitespace = td::JsonWhitespace::compact});
    const td::Matcher start{is_part ? with_end(grammar, model) : grammar, vocabulary};
    for (int walk = 0; walk < 5; ++walk) walk_beside(texts, start, dice);
  }
}

TEST_CASE("a raw string has the masks of free text without the closing tag") {
  using G = td::Grammar;
  const std::string schema = json(R"({'required': ['a'], 'additionalProperties': false,
                                      'properties': {'a': {'type': 'string'}}})");
  for (unsigned seed = 0; seed < rounds(12); ++seed) {
    CAPTURE(seed);
    Dice dice{seed};
    const Model& model = seed % 2 == 0 ? minimax : gemma;
    const std::string tag = seed % 2 == 0 ? "</parameter>" : "<|\"|>";
    const td::Vocabulary vocabulary = crossing_vocabulary(dice, model, seed % 4 == 1);
    const G parts =
        G::sequence({G::literal(seed % 2 == 0 ? "<parameter name=\"a\">" : "{a:" + tag),
                     G::text({.excludes = {tag}}), G::literal(seed % 2 == 0 ? tag : tag + "}")});
    td::Matcher ours{G::arguments(schema, model.style), vocabulary};
    td::Matcher theirs{parts, vocabulary};
    for (int step = 0; step < 60 && !ours.has_stopped(); ++step) {
      const Tokens expected = allowed(theirs);
      REQUIRE(allowed(ours) == expected);
      const td::Token token = dice.one_in(4) && allows(ours, '<') ? '<' : dice.pick(expected);
      ours.advance(token);
      theirs.advance(token);
    }
  }
}

TEST_CASE("a remembered mask does not let a token repeat the key that it closes") {
  const td::Vocabulary vocabulary = byte_vocabulary({":1,ab:"});
  const td::Grammar grammar = arguments("{}", gemma);
  for (const std::string key : {"ba", "ab", "abcdefgh", "ab"}) {
    td::Matcher matcher{grammar, vocabulary};
    REQUIRE(feed(matcher, "{" + key));
    CHECK(allows(matcher, stop_id + 1) == (key != "ab"));
  }
}

/// Tries each group's ending after each of its tokens.
class EndingChecker final : public td::detail::TokenGroups {
 public:
  EndingChecker(const td::detail::Parser& parser, const td::Vocabulary& vocabulary)
      : parser_{parser.clone()}, vocabulary_{vocabulary}, bound_{*parser_->completion_bound()} {}

  void add_mask(std::span<const std::uint32_t> words, const td::detail::Completion& end) override {
    td::detail::for_each_bit(words, [&](td::Token token) { add_list({&token, 1}, end); });
  }

  void add_list(std::span<const td::Token> tokens, const td::detail::Completion& end) override {
    td::detail::Work work;
    const auto& index = td::detail::TokenIndex::of(vocabulary_);
    const Tokens ending = td::detail::spell(index, end, td::detail::unknown_size, work).value();
    for (const td::Token token : tokens) {
      td::Count steps = 0;
      const auto push = [&](td::Token next) {
        return *parser_->push(next, vocabulary_.bytes(next)) && ++steps > 0;
      };
      if (!push(token)) continue;  // A group may hold illegal tokens.
      const bool ends = std::ranges::all_of(ending, push) && parser_->is_complete();
      if (!ends || std::ssize(ending) > bound_)
        FAIL(vocabulary_.bytes(token) << " and then " << end.bytes << ", within " << bound_);
      parser_->pop(steps);
    }
  }

 private:
  std::unique_ptr<td::detail::Parser> parser_;
  const td::Vocabulary& vocabulary_;
  td::Count bound_;
};

const Strings rich_schemas{
    "{}",
    R"({'required': ['a', 'ab'], 'properties': {
        'a': {'type': 'string', 'minLength': 2, 'maxLength': 5}, 'ab': {'maximum': 120}}})",
    R"({'required': ['a', 'b'], 'additionalProperties': false, 'properties': {
        'a': {'pattern': '^<.*>$', 'maxLength': 14}, 'b': {'pattern': '^\\n+$'},
        'ab': {'pattern': '^.{2,20}$'}}})",
    R"({'minProperties': 2, 'additionalProperties': {'type': 'array', 'uniqueItems': true,
        'minItems': 2, 'items': {'type': 'string', 'maxLength': 2}}})",
    R"({'oneOf': [
        {'required': ['a', 'b'], 'properties': {'a': {'type': 'string'}, 'b': {'const': '1'}}},
        {'required': ['a', 'ab'],
         'properties': {'a': {'type': ['integer', 'null']}, 'b': {'const': 1}}}]})",
    R"({'type': 'object', 'required': ['b'], 'patternProperties': {'^a': {'$ref': '#'}},
        'additionalProperties': {'enum': ['a', 12, [1]]}})"};

td::JsonOptions some_options(Dice& dice) {
  td::JsonOptions options{.whitespace = static_cast<td::JsonWhitespace>(dice.below(3)),
                          .max_whitespace = 2};
  if (dice.one_in(8)) options.whitespace_pattern = "[ \\n]{1,2}";
  return options;
}

TEST_CASE(
    "on walks through arguments, masks, groups, bounds and saved states agree with the steps") {
  for (unsigned seed = 0; seed < rounds(36); ++seed) {
    Dice dice{seed};
    const Model& model = models[seed % models.size()];
    const td::Vocabulary vocabulary = crossing_vocabulary(dice, model, dice.one_in(2));
    const td::Grammar grammar = arguments(rich_schemas[seed / 6 % 6], model, some_options(dice));
    const auto parser = support::parser_for(grammar, vocabulary);
    const td::Grammar whole = dice.one_in(2) ? grammar : with_end(grammar, model);
    td::Matcher matcher{whole, vocabulary};
    matcher.limit_rollback(1);
    std::string text;
    for (int step = 0; step < 40; ++step) {
      CAPTURE(seed, text);
      const Tokens legal = allowed(matcher);
      REQUIRE(legal == acceptable(matcher));
      if (dice.one_in(4)) {
        EndingChecker checker{*parser, vocabulary};
        REQUIRE(parser->group_tokens(checker));
      }
      const td::Token token = dice.one_in(3) ? legal.back() : dice.pick(legal);
      if (token == stop_id || !*parser->push(token, vocabulary.bytes(token))) break;
      matcher.advance(token);
      text += spelling_of(vocabulary, token);
      if (!dice.one_in(8)) continue;
      td::Matcher restored{whole, vocabulary};
      restored.restore(matcher.save());
      REQUIRE(allowed(restored) == allowed(matcher));
      matcher = restored;
    }
  }
}

TEST_CASE("walks under a budget end in arguments that read back as instances") {
  for (unsigned seed = 0; seed < rounds(72); ++seed) {
    Dice dice{seed};
    const Model& model = models[seed % models.size()];
    const std::string& schema = rich_schemas[seed / 6 % 6];
    const td::Vocabulary vocabulary = crossing_vocabulary(dice, model, dice.one_in(2));
    const td::Grammar grammar = arguments(schema, model, some_options(dice));
    const bool is_part = dice.one_in(2);
    const td::Grammar whole = is_part ? with_end(grammar, model) : grammar;
    td::Count left = td::Matcher{whole, vocabulary}.min_tokens() + dice.below(30);
    td::Matcher matcher{whole, vocabulary, td::FinishWithin{left}};
    std::string text;
    for (; left > 0 && !matcher.has_stopped(); --left) {
      CAPTURE(seed, text);
      const Tokens legal = allowed(matcher);
      const td::Token token = dice.one_in(3) ? legal.back() : dice.pick(legal);
      matcher.advance(token);
      text += spelling_of(vocabulary, token);
    }
    CAPTURE(seed, text);
    REQUIRE(matcher.is_complete());
    if (is_part) text.resize(text.size() - model.after.size());
    const std::string read = read_back(grammar, model, text);
    CAPTURE(read);
    CHECK(matches(*schema_test::build(schema), read));
    CHECK(read_back(grammar, model, text, 1000) == read);
  }
}

TEST_CASE("threads share a grammar of arguments", "[threads]") {
  Dice dice{1};
  const td::Vocabulary vocabulary = crossing_vocabulary(dice, glm, true);
  const td::Grammar grammar = arguments(rich_schemas[1], glm, {.limits = {.cache_bytes = 4000}});
  const auto walk = [&](unsigned seed) {
    Dice own{seed};
    td::Matcher matcher{grammar, vocabulary, td::FinishWithin{40}};
    Tokens tokens;
    while (!matcher.has_stopped()) matcher.advance(tokens.emplace_back(own.pick(allowed(matcher))));
    return tokens;
  };
  std::vector<Tokens> walks(4);
  std::vector<std::thread> threads;
  threads.reserve(walks.size());
  for (unsigned seed = 0; seed < walks.size(); ++seed)
    threads.emplace_back([&, seed] { walks[seed] = walk(seed); });
  for (std::thread& thread : threads) thread.join();
  for (unsigned seed = 0; seed < walks.size(); ++seed) CHECK(walks[seed] == walk(seed));
}

}  // namespace arguments_test
