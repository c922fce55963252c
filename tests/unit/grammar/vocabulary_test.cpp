#include <catch2/catch_test_macros.hpp>
#include <fstream>
#include <sstream>

#include "support/caps.hpp"
#include "support/data.hpp"
#include "support/grammars.hpp"

namespace grammar_test {
namespace {

using Strings = std::vector<std::string>;

Strings all_bytes(const td::Vocabulary& vocabulary) {
  Strings tokens;
  for (td::Token token = 0; token < vocabulary.size(); ++token)
    tokens.emplace_back(vocabulary.bytes(token));
  return tokens;
}

std::string replacing(std::string_view from, std::string_view to) {
  return td::detail::concat(R"({"type": "Replace", "pattern": {"String": ")", from,
                            R"("}, "content": ")", to, R"("})");
}

/// A Unigram file of one piece `count` times, with a sequence of decoders.
td::Result<td::Vocabulary> decoded_by(std::string_view steps, std::string_view piece,
                                      td::Count count = 1) {
  const std::string entry = td::detail::concat("[\"", piece, "\", 0]");
  return td::try_parse_tokenizer_json(
      td::detail::concat(R"({"model": {"vocab": [)", times(entry + ",", count - 1), entry,
                         R"(]}, "decoder": {"type": "Sequence", "decoders": [)", steps, "]}}"),
      {});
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
  CHECK((repeated.contains(3) && !repeated.contains(4) && !repeated.contains(-1)));
  CHECK((repeated.is_special(3) && !repeated.is_special(2) && !repeated.is_special(4)));
  CHECK((repeated.stop_ids().size() == 1 && repeated.special_tokens().empty()));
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
  CHECK((vocabulary.special_tokens().size() == 1 && vocabulary.special_tokens()[0].id == 3));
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

TEST_CASE("a vocabulary knows whether its decoder drops the first space") {
  const auto drops = [](const std::string& steps) {
    return decoded_by(steps, "_a").value().drops_first_space();
  };
  const std::string fused = replacing("_", " ") + R"(, {"type": "Fuse"})";
  CHECK(drops(fused + R"(, {"type": "Strip", "content": " ", "start": 1})"));
  CHECK_FALSE(drops(fused + R"(, {"type": "Strip", "content": " ", "start": 0})"));
  CHECK_FALSE(drops(fused));
  CHECK(drops(R"({"type": "Metaspace", "replacement": "_", "prepend_scheme": "first"})"));
  CHECK_FALSE(drops(R"({"type": "Metaspace", "replacement": "_", "prepend_scheme": "never"})"));
  CHECK_FALSE(drops(R"({"type": "Metaspace", "replacement": "_", "add_prefix_space": false})"));
  CHECK_FALSE(drops(R"({"type": "ByteLevel", "add_prefix_space": true})"));
  const td::Vocabulary dropping = td::Vocabulary{{" a", "a"}, {}}.with_first_space_dropped();
  CHECK(allowed({td::Grammar::regex("a"), dropping}) == Tokens{1});
}

TEST_CASE("Mistral's tekken.json is read, and other formats are refused by name") {
  const std::string head =
      R"({"config": {"default_vocab_size": 5, "default_num_special_tokens": 3}, "vocab": [)";
  const std::string tekken =
      head + R"({"rank": 0, "token_bytes": "YQ=="}, {"rank": 1, "token_bytes": "/w=="},
      {"rank": 2, "token_bytes": "Yg=="}])";
  const td::Vocabulary early = td::parse_tokenizer_json(tekken + "}", {.stop_tokens = {"</s>"}});
  CHECK(all_bytes(early) == Strings{"", "", "", "a", "\xFF"});
  CHECK(early.is_stop(2));
  const td::Vocabulary named = td::parse_tokenizer_json(
      tekken + R"(, "special_tokens": [{"rank": 1, "token_str": "[THINK]"}]})", {});
  CHECK((named.find_special("[THINK]") == 1 && !named.find_special("</s>")));

  const auto bad = td::ErrorCode::bad_vocabulary;
  CHECK(fails(td::try_parse_tokenizer_json(head + "]}", {}), bad, "tekken.json: vocab must list"));
  CHECK(fails(td::try_parse_tokenizer_json(head + R"({"rank": 0}, 1]})", {}), bad,
              "vocab[0].token_bytes"));
  CHECK(fails(td::try_parse_tiktoken(tekken + "}", {}), bad, "parse_tokenizer_json"));
  const std::string_view model = "\x0A\x0E\x0A\x05<unk>\x15....\x18\x02";
  CHECK(
      fails(td::try_parse_tokenizer_json(model, {}), td::ErrorCode::unsupported, "SentencePiece"));
  CHECK(fails(td::try_parse_tiktoken(model, {}), td::ErrorCode::unsupported, "SentencePiece"));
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
  for (const char* key : {"byte_fallback", "unk_id", "unk_token", "type", "end_of_word_suffix"}) {
    CHECK(fails(parse(td::detail::concat("{\"", key, R"(": [], "vocab": {"a": 0}})")),
                td::ErrorCode::bad_vocabulary, td::detail::concat("model.", key, " must be")));
  }
  CHECK(fails(parse(R"({"vocab": {"a": 0}})", "Replace"), td::ErrorCode::unsupported, "content"));
  CHECK(fails(parse("{}"), td::ErrorCode::bad_vocabulary, "model.vocab"));
  CHECK(fails(parse("{"), td::ErrorCode::syntax));
}

TEST_CASE("a replacement is read only where it cannot straddle tokens") {
  const std::string fuse = R"({"type": "Fuse"},)";
  const std::string byte_level = R"({"type": "ByteLevel"})";
  CHECK(decoded_by(fuse + replacing("\u2581", " "), "\u2581a")->bytes(0) == " a");
  CHECK(decoded_by(replacing("ab", "\u0120") + "," + byte_level, "abc")->bytes(0) == " c");
  CHECK(fails(decoded_by(fuse + replacing("ab", "c"), "a"), td::ErrorCode::unsupported, "joined"));
  CHECK(fails(decoded_by(byte_level + "," + replacing("\u2581", " "), "a"),
              td::ErrorCode::unsupported, "joined"));
}

TEST_CASE("without a decoder, the pre_tokenizer must say how a space is spelled") {
  const auto split_by = [](std::string_view steps) {
    return td::try_parse_tokenizer_json(
        td::detail::concat(R"({"model": {"vocab": {"\u0120a": 0}}, "pre_tokenizer": )",
                           R"({"type": "Sequence", "pretokenizers": [)", steps, "]}}"),
        {});
  };
  CHECK(split_by(R"({"type": "Digits"}, {"type": "ByteLevel"})")->bytes(0) == " a");
  CHECK(fails(split_by(R"({"type": "Whitespace"})"), td::ErrorCode::bad_vocabulary, "spelled"));
  CHECK(fails(split_by(R"({"type": "Metaspace", "replacement": "_"}, {"type": "ByteLevel"})"),
              td::ErrorCode::unsupported, "joined"));
}

TEST_CASE("a decoder is taken up to its replacements, and to the sizes of a vocabulary",
          "[heavy]") {
  const support::Caps caps{640, 30};
  const auto past_limit = td::ErrorCode::limit_exceeded;
  const auto repeated = [](const std::string& step, td::Count count) {
    return times(step + ",", count - 1) + step;
  };
  const std::string lengthen = replacing("a", "ab");
  CHECK(decoded_by(repeated(lengthen, 16), "a")->bytes(0) == "a" + times("b", 16));
  CHECK(fails(decoded_by(repeated(lengthen, 17), "a"), past_limit, "over 16 replacements"));
  CHECK(fails(decoded_by(repeated(lengthen, 10'000), "a"), past_limit, "over 16 replacements"));

  const std::string longest = replacing("a", times("a", 4096));
  CHECK(decoded_by(longest, "a")->bytes(0) == times("a", 4096));
  CHECK(fails(decoded_by(longest, "ab"), past_limit, "token 0 has more bytes"));
  CHECK(fails(decoded_by(repeated(longest, 16), "a"), past_limit, "token 0 has more bytes"));
  // These would take 1 GB.
  CHECK(fails(decoded_by(longest, "a", 250'000), past_limit, "the tokens have more bytes"));
}

TEST_CASE("a file's ids are taken up to the size of a vocabulary", "[heavy]") {
  const support::Caps caps{1536, 60};
  CHECK(td::parse_tiktoken("YQ== 16777215", {}).bytes(16'777'215) == "a");
  for (const std::string id : {"16777216", "99999999999999999999"}) {
    CHECK(fails(td::try_parse_tiktoken("YQ== " + id, {}), td::ErrorCode::bad_vocabulary,
                "0 to 16777215"));
    CHECK(fails(
        td::try_parse_tokenizer_json(
            R"({"decoder": {"type": "ByteLevel"}, "model": {"vocab": {"a": )" + id + "}}}", {}),
        td::ErrorCode::bad_vocabulary, "0 to 16777215"));
  }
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
  if (!file) SKIP_OUTSIDE_CI("the shared vocabulary is missing");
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
