#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fstream>

#include "support/data.hpp"
#include "support/grammars.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"
#include "tokendraw/tokendraw.hpp"

namespace grammar_test {
namespace {

using td::detail::Json;

std::vector<std::string> strings_in(const Json& list) {
  std::vector<std::string> strings;
  for (const Json& item : list.items()) strings.push_back(item.text());
  return strings;
}

/// Every piece of two to four bytes of the texts, so that tokens straddle every boundary.
td::Vocabulary vocabulary_of_pieces(const Json& test) {
  std::vector<std::string> pieces;
  for (const char* verdict : {"accept", "refuse"}) {
    for (const std::string& text : strings_in(*test.find(verdict))) {
      for (std::size_t at = 0; at < 3 * text.size(); ++at)
        pieces.push_back(text.substr(at / 3, 2 + at % 3));
    }
  }
  return byte_vocabulary(pieces);
}

/// A case that names token ids means those of o200k, which begins with printable ASCII.
std::vector<td::Vocabulary> vocabularies_for(const Json& test) {
  if (test.find("grammar")->text().find("<[") == std::string::npos)
    return {byte_vocabulary(), vocabulary_of_pieces(test)};
  std::vector<std::string> tokens(stop_id + 1);
  for (std::size_t id = 0; id < stop_id; ++id) tokens[id] += static_cast<char>(id + '!');
  return {{tokens, {stop_id}}};
}

td::Grammar grammar_of(std::string_view type, const Json& source) {
  if (type == "choice") return td::Grammar::choice(strings_in(source));
  if (type == "regex") return td::Grammar::regex(source.text());
  if (type == "ebnf") return td::Grammar::ebnf(source.text());
  if (type == "lark") return td::Grammar::lark(source.text());
  if (type == "structural_tag") return td::Grammar::structural_tag(td::detail::write_json(source));
  return td::Grammar::gbnf(source.text());
}

bool passes_masks(td::Matcher matcher, const std::string& text) {
  for (const td::Token token : longest_match(matcher.vocabulary(), text)) {
    if (!allows(matcher, token)) return false;
    REQUIRE(matcher.accept(token));
  }
  return allows(matcher, stop_id);
}

constexpr std::string_view quoted_text = R"("[^"]*")";

}  // namespace

TEST_CASE("the shared cases of every kind of grammar but schemas") {
  const char* name = GENERATE("grammar.jsonl", "refused-grammars.jsonl");
  std::ifstream file{support::shared_folder() / "cases" / name};
  if (!file) SKIP_OUTSIDE_CI("the shared cases are missing");
  int cases = 0;
  for (std::string line; std::getline(file, line);) {
    const Json test = td::detail::parse_json(line).value();
    const std::string type = test.find("type")->text();
    if (type == "json_schema") continue;
    const td::Grammar grammar = grammar_of(type, *test.find("grammar"));
    for (const td::Vocabulary& vocabulary : vocabularies_for(test)) {
      for (const bool wanted : {true, false}) {
        for (const std::string& text : strings_in(*test.find(wanted ? "accept" : "refuse"))) {
          CAPTURE(test.find("kind")->text(), text);
          CHECK(passes_masks({grammar, vocabulary}, text) == wanted);
        }
      }
    }
    ++cases;
  }
  CHECK(cases >= 5);
}

TEST_CASE("no stop id comes early, and no special token as text") {
  const td::Vocabulary vocabulary{
      {"\"", "ab", "END", "", "<pad>", "<", "pad", ">"}, {2, 3}, {{4, "<pad>"}}};
  td::Matcher matcher{td::Grammar::regex(quoted_text), vocabulary};
  REQUIRE(matcher.accept_draft(Tokens{0, 1}) == 2);
  CHECK(allowed(matcher) == Tokens{0, 1, 5, 6, 7});
  CHECK(acceptable(matcher) == allowed(matcher));
  REQUIRE(matcher.accept_draft(Tokens{5, 6, 7, 0}) == 4);
  CHECK(allowed(matcher) == Tokens{2, 3});
}

TEST_CASE("rollback over the stop id, and tokens after it") {
  const td::Vocabulary vocabulary{{"no", "ne", ""}, {2}};
  td::Matcher matcher{td::Grammar::choice({"no", "none"}), vocabulary};
  td::Matcher batch = matcher;
  CHECK(batch.count_legal(Tokens{0, 2, 1}) == 2);
  CHECK(batch.accept_draft(Tokens{0, 2, 1}) == 2);
  CHECK((matcher.accept(0) && matcher.accept(2) && !matcher.accept(1)));
  CHECK((matcher.has_stopped() && matcher.is_complete()));
  CHECK(allowed(matcher) == Tokens{2});
  CHECK(allowed(batch) == Tokens{2});
  matcher.rollback(1);
  CHECK(allowed(matcher) == Tokens{1, 2});
  CHECK(matcher.accept(1));
}

TEST_CASE("byte-fallback tokens stand for one byte each") {
  const td::Vocabulary vocabulary = td::parse_tokenizer_json(
      R"({"model": {"type": "BPE", "byte_fallback": true, "vocab": {"<0xC3>": 0, "<0xB1>": 1, "n": 2}},
          "decoder": {"type": "ByteFallback"},
          "added_tokens": [{"id": 3, "content": "</s>", "special": true}]})",
      {.stop_tokens = {"</s>"}});
  td::Matcher matcher{td::Grammar::regex("\u00f1+"), vocabulary};
  REQUIRE(matcher.accept(0));
  CHECK(allowed(matcher) == Tokens{1});
  REQUIRE(matcher.accept(1));
  CHECK(allowed(matcher) == Tokens{0, 3});
}

TEST_CASE("logits wider than the vocabulary are never drawn") {
  const td::Vocabulary vocabulary{std::vector<std::string>(70, "a"), {69}};
  const td::Matcher matcher{td::Grammar::regex("a*"), vocabulary};
  std::vector<std::uint32_t> words(4, ~0U);
  matcher.fill_mask(words);
  CHECK(words == std::vector<std::uint32_t>{~0U, ~0U, 0x3F, 0});
  std::vector<float> logits(128);
  logits[100] = 50;
  td::Sampler sampler{td::Pipeline{td::GrammarMask{matcher}}, td::Philox{1}};
  CHECK(sampler.distribution(logits).size() == 70);
  for (int draw = 0; draw < 200; ++draw) REQUIRE(sampler.draw(logits) < 70);
}

TEST_CASE("bounded whitespace leaves the mask however it is cut") {
  const td::Vocabulary vocabulary = byte_vocabulary({"   ", "\n\n"});
  td::Matcher matcher{td::Grammar::gbnf(json_gbnf), vocabulary};
  REQUIRE(matcher.accept('{'));
  CHECK(matcher.accept_draft(Tokens(7, 257)) == 6);
  CHECK(matcher.accept(258));
  CHECK(allowed(matcher) == Tokens{'"', '}'});
}

TEST_CASE("a text that is cut off can be told from a complete one") {
  std::vector<float> logits(257);
  logits['x'] = 5;
  const td::Grammar grammar = td::Grammar::regex(quoted_text);
  for (const bool timely : {false, true}) {
    const auto budget = timely ? std::optional{td::FinishWithin{12}} : std::nullopt;
    td::Sampler sampler{
        td::Pipeline{td::Greedy{}, td::GrammarMask{{grammar, byte_vocabulary(), budget}}},
        td::Philox{1}};
    std::string text;
    for (int step = 0; step < 12; ++step) text += static_cast<char>(sampler.sample(logits));
    CHECK(text == (timely ? "\"xxxxxxxxxx\"" : "\"xxxxxxxxxxx"));
    CHECK(sampler.find<td::GrammarMask>()->matcher().is_complete() == timely);
  }
}

}  // namespace grammar_test
