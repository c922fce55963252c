#include <catch2/generators/catch_generators.hpp>
#include <fstream>
#include <string>

#include "support/data.hpp"
#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/json/parse.hpp"
#include "tokendraw/json/write.hpp"
#include "unit/grammar/schema/helpers.hpp"

using namespace schema_test;

TEST_CASE("the shared schema cases hold, however their texts are cut") {
  const char* name = GENERATE("grammar.jsonl", "refused-grammars.jsonl");
  std::ifstream file{support::shared_folder() / "cases" / name};
  if (!file) SKIP_OUTSIDE_CI("no shared cases");
  int cases = 0;
  for (std::string line; std::getline(file, line);) {
    const td::detail::Json entry = *td::detail::parse_json(line);
    if (entry.find("type")->text() != "json_schema") continue;
    ++cases;
    const td::Grammar grammar = td::Grammar::json_schema(write_json(*entry.find("grammar")));
    for (const std::string_view verdict : {"accept", "refuse"}) {
      for (const auto& item : entry.find(verdict)->items()) {
        const std::string& text = item.text();
        for (const std::size_t size : {1U, 7U}) {
          std::vector<std::string> pieces;
          for (std::size_t at = 0; at < text.size(); at += size)
            pieces.push_back(text.substr(at, size));
          const auto count = static_cast<td::Token>(pieces.size());
          pieces.emplace_back();
          td::Matcher matcher{grammar, size == 1 ? bytes() : td::Vocabulary{pieces, {count}}};
          std::vector<std::uint32_t> mask(pieces.size() / 32 + 9);
          const auto takes = [&](td::Token token) {
            return matcher.try_fill_mask(mask) && td::detail::has_bit(mask, token) &&
                   matcher.accept(token);
          };
          td::Token at = 0;
          while (at < count &&
                 takes(size == 1 ? static_cast<unsigned char>(text[td::detail::schema::index(at)])
                                 : at))
            ++at;
          CAPTURE(entry.find("kind")->text(), text.substr(0, 80), size);
          CHECK((at == count && takes(size == 1 ? stop_id : count)) == (verdict == "accept"));
        }
      }
    }
  }
  CHECK(cases > 0);
}

TEST_CASE("stop ids and special tokens are not text inside a string") {
  std::vector<std::string> tokens{"\"", "ab", "END", "", "<pad>"};
  const td::Vocabulary vocabulary{tokens, {2, 3}, {{4, "<pad>"}}};
  td::Matcher matcher{*build("{'type':'string'}"), vocabulary};
  REQUIRE(matcher.accept_draft(Tokens{0, 1}) == 2);
  CHECK(allowed(matcher) == Tokens{0, 1});
  REQUIRE(matcher.accept(0));
  CHECK(allowed(matcher) == Tokens{2, 3});
}

TEST_CASE("whitespace ends at its bound, however it is cut") {
  td::Matcher matcher{*build("{'type':'array','minItems':1}"), byte_vocabulary({times(" ", 7)})};
  REQUIRE(matcher.accept('['));
  int spaces = 0;
  while (spaces < 100 && allows(matcher, 257) && matcher.accept(257)) spaces += 7;
  while (spaces < 100 && allows(matcher, '\n') && matcher.accept('\n')) ++spaces;
  CHECK(spaces == 40);
}

TEST_CASE("a key out of order may close") {
  CHECK(next_after("{'properties':{'a':{},'b':{}}}", "{'b': 1, 'a").find('\'') == 1);
}
