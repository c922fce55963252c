#include <catch2/catch_test_macros.hpp>
#include <fstream>
#include <sstream>

#include "grammar/helpers.hpp"
#include "support/data.hpp"

namespace grammar_test {
namespace {

using Strings = std::vector<std::string>;

Strings all_bytes(const td::Vocabulary& vocabulary) {
  Strings tokens;
  for (td::Token token = 0; token < vocabulary.size(); ++token)
    tokens.emplace_back(vocabulary.bytes(token));
  return tokens;
}

}  // namespace

TEST_CASE("a vocabulary checks its ids") {
  const auto bad = td::ErrorCode::bad_vocabulary;
  CHECK(fails(td::Vocabulary::try_make({}, {}), bad, "no tokens"));
  CHECK(fails(td::Vocabulary::try_make({"a"}, {1}), bad, "stop id 1"));
  CHECK(fails(td::Vocabulary::try_make({"a"}, {}, {{-1, "<s>"}}), bad, "special token -1"));
  CHECK(fails(td::Vocabulary::try_make({"a"}, {}, {{0, "<s>"}, {0, "<t>"}}), bad, "twice"));
  const td::Vocabulary repeated{{"a", "b", "a", ""}, {3, 3}};
  CHECK(allowed({td::Grammar::regex("a"), repeated}) == Tokens{0, 2});
}

TEST_CASE("byte-level BPE, with added tokens and a gap in the ids") {
  const td::Vocabulary vocabulary = td::parse_tokenizer_json(
      R"({"model": {"vocab": {"\u0120a": 1, "\u010a\u0100": 0, "\u00c3\u00a9\u0121\u0143": 2, "<|end|>": 3}},
          "decoder": {"type": "ByteLevel"},
          "added_tokens": [{"id": 3, "content": "<|end|>", "special": true},
                           {"id": 5, "content": "  <b>", "special": false}]})",
      {.stop_tokens = {"<|end|>"}});
  CHECK(all_bytes(vocabulary) == Strings{{'\n', '\0'}, " a", "\u00e9\x7F\xAD", "", "", "  <b>"});
  CHECK((vocabulary.is_stop(3) && vocabulary.find_special("<|end|>") == 3));
}

TEST_CASE("SentencePiece-style BPE and Unigram") {
  const td::Vocabulary llama = td::parse_tokenizer_json(
      R"({"model": {"type": "BPE", "unk_token": "<unk>", "vocab": {"<unk>": 0, "<0x0A>": 1, "\u2581a\u2581": 2}},
          "decoder": {"type": "Sequence", "decoders": [
            {"type": "Replace", "pattern": {"String": "\u2581"}, "content": " "},
            {"type": "ByteFallback"}, {"type": "Fuse"}, {"type": "Strip", "content": " ", "start": 1}]}})",
      {});
  CHECK(all_bytes(llama) == Strings{"", "\n", " a "});
  const td::Vocabulary unigram = td::parse_tokenizer_json(
      R"({"model": {"unk_id": 1, "vocab": [["\u2581b", -1.5], ["<unk>", 0], ["<0x41>", -2]]}, "decoder": null,
          "pre_tokenizer": {"type": "Metaspace", "replacement": "\u2581"}})",
      {});
  CHECK(all_bytes(unigram) == Strings{" b", "", "<0x41>"});
}

TEST_CASE("a tokenizer that cannot be read exactly is refused") {
  const auto parse = [](std::string_view model, std::string_view decoder = "ByteLevel") {
    return td::try_parse_tokenizer_json(
        td::detail::concat(R"({"model": )", model, R"(, "decoder": {"type": ")", decoder, "\"}}"),
        {.stop_tokens = {"a"}});
  };
  CHECK(parse(R"({"vocab": {"a": 0}})"));
  CHECK(fails(parse(R"({"type": "WordPiece", "vocab": {"a": 0}})"), td::ErrorCode::unsupported,
              "WordPiece"));
  CHECK(fails(parse(R"({"end_of_word_suffix": "</w>", "vocab": {"a": 0}})"),
              td::ErrorCode::unsupported));
  CHECK(fails(parse(R"({"vocab": {"a": 0}})", "CTC"), td::ErrorCode::unsupported, "CTC"));
  CHECK(fails(parse(R"({"vocab": {"a": 0, "b": 0}})"), td::ErrorCode::bad_vocabulary, "twice"));
  CHECK(fails(parse(R"({"vocab": {"a": 0.5}})"), td::ErrorCode::bad_vocabulary, "id of 'a'"));
  CHECK(fails(parse(R"({"vocab": {"b": 0}})"), td::ErrorCode::bad_vocabulary, "no token is a"));
  CHECK(fails(parse("{}"), td::ErrorCode::bad_vocabulary, "model.vocab"));
  CHECK(fails(parse("{"), td::ErrorCode::syntax));
}

TEST_CASE("tiktoken files") {
  const td::Vocabulary vocabulary =
      td::parse_tiktoken("\xEF\xBB\xBFYWI= 1\r\n\n/w==\t0 \rYWJj 2",
                         {.stop_ids = {5}, .special_tokens = {{4, "<x>"}}});
  CHECK(all_bytes(vocabulary) == Strings{"\xFF", "ab", "abc", "", "", ""});
  CHECK((vocabulary.is_stop(5) && vocabulary.find_special("<x>") == 4));
  for (const char* line :
       {"YQ 1", "Y?== 1", "YQ==", "YQ== -1", "YQ== 1x", "YQ== 1 2", "YQ== 0", "YQ== 16777216"}) {
    CAPTURE(line);
    CHECK(fails(td::try_parse_tiktoken(std::string{"Yg== 0\n"} + line, {}),
                td::ErrorCode::bad_vocabulary, "line 2"));
  }
  CHECK(fails(td::try_parse_tiktoken("\n", {}), td::ErrorCode::bad_vocabulary, "no tokens"));
}

TEST_CASE("on o200k, ready masks and lexeme exits give what accept takes", "[heavy]") {
  std::ifstream file{support::shared_folder() / "data" / "o200k_base.tiktoken"};
  if (!file) SKIP("the shared vocabulary is missing");
  std::ostringstream text;
  text << file.rdbuf();
  const td::Vocabulary vocabulary = td::parse_tiktoken(text.str(), {.stop_ids = {199'999}});
  REQUIRE(vocabulary.size() == 200'000);
  CHECK(td::index_vocabulary(vocabulary) < 32 << 20);
  Dice dice{11};
  for (const td::Grammar& grammar :
       {td::Grammar::gbnf(json_gbnf), td::Grammar::regex(R"(.{0,20}\d)"),
        td::Grammar::regex(R"([^e]*\.)"), td::Grammar::regex(R"((\p{L}+ ?){1,3}\S{5,}!)"),
        td::Grammar::gbnf("root ::= \" \"? [a-z]+ ([ (.] root \")\"?)* | [A-Z] root root")}) {
    td::Matcher matcher{grammar, vocabulary};
    for (int step = 0; step < 4 && !matcher.has_stopped(); ++step) {
      const Tokens legal = allowed(matcher);
      REQUIRE((legal == acceptable(matcher)));
      REQUIRE(matcher.accept(dice.pick(legal)));
    }
  }
}

}  // namespace grammar_test
