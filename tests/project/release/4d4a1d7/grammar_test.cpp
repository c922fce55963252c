// Vocabularies, grammars, matchers and their stage.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tokendraw/grammar.hpp>

#include "checks.hpp"

namespace pinned::grammars {

using td::ErrorCode;
using td::Grammar;

static_assert(std::copyable<Grammar> && std::copyable<td::Matcher>);

inline bool completes(td::Matcher matcher, std::string_view text) {
  const Tokens tokens = encode(text);
  return matcher.accept_draft(tokens) == std::ssize(tokens) && matcher.is_complete();
}

/// The grammar has the first text and not the second.
inline void check_tells(const Grammar& grammar, std::string_view in, std::string_view out) {
  INFO(in << " and " << out);
  CHECK(completes({grammar, vocabulary()}, in));
  CHECK_FALSE(completes({grammar, vocabulary()}, out));
}

TEST_CASE("4d4a1d7: vocabularies") {
  static_assert(td::Vocabulary::max_size >= 1 << 24 && td::Vocabulary::max_token_bytes >= 1 << 12 &&
                td::Vocabulary::max_total_bytes >= 1 << 28);
  const td::Vocabulary tiny{{"a", "", "x"}, {1}, {td::SpecialToken{.id = 2, .name = "<x>"}}};
  CHECK(tiny.size() == 3);
  CHECK(tiny.mask_words() == 1);
  CHECK_FALSE(tiny.contains(3));
  CHECK(tiny.bytes(0) == "a");
  CHECK(tiny.is_special(2));
  CHECK(tiny.is_stop(1));
  CHECK(tokens_in(tiny.stop_ids()) == Tokens{1});
  CHECK(tiny.special_tokens()[0].name == "<x>");
  CHECK(tiny.find_special("<x>") == 2);
  CHECK(td::index_vocabulary(tiny) > 0);
  CHECK(td::index_vocabulary(tiny, 0) > 0);
  CHECK(td::Vocabulary::try_make({"a", ""}, {1}, {{1, "<e>"}}).value().find_special("<e>") == 1);
  CHECK(code_of(td::Vocabulary::try_make({"a"}, {5})) == ErrorCode::bad_vocabulary);

  const td::Vocabulary ranked =
      td::parse_tiktoken("YQ== 0\nYmM= 1\n",
                         {.stop_ids = {3}, .stop_tokens = {"<e>"}, .special_tokens = {{2, "<e>"}}});
  CHECK(ranked.bytes(1) == "bc");
  CHECK(tokens_in(ranked.stop_ids()) == Tokens{2, 3});
  CHECK_FALSE(td::try_parse_tiktoken("!", td::VocabularyOptions{}).has_value());

  const std::string_view file = R"({"decoder":{"type":"ByteLevel"},
      "model":{"type":"BPE","vocab":{"a":0,"\u0120b":1},"merges":[]},
      "added_tokens":[{"id":2,"content":"<e>","special":true}]})";
  CHECK(td::parse_tokenizer_json(file, {.stop_tokens = {"<e>"}}).bytes(1) == " b");
  CHECK(td::try_parse_tokenizer_json(file, {.stop_ids = {2}}).value().find_special("<e>") == 2);
}

TEST_CASE("4d4a1d7: regexes, GBNF and labels") {
  using td::GrammarLimits;
  static_assert(GrammarLimits::max_source_bytes >= 1 << 22 && GrammarLimits::max_nesting >= 200 &&
                GrammarLimits::max_label_bytes >= 1 << 28 &&
                GrammarLimits::max_repeat >= 1'000'000'000);
  const GrammarLimits limits{.work = 1'000'000, .cache_bytes = 0};
  const char* rules = R"~(root ::= "(" root ")" | "x")~";
  check_tells(Grammar::regex("x+y"), "xxy", "y");
  check_tells(Grammar::regex("x+y", limits), "xxy", "xx");
  check_tells(Grammar::try_regex("x+y", limits).value(), "xy", "xyy");
  CHECK(code_of(Grammar::try_regex("(")) == ErrorCode::syntax);
  CHECK(code_of(Grammar::try_regex(R"((a)\1)")) == ErrorCode::unsupported);
  CHECK(code_of(Grammar::try_regex("x", {.work = 0})) == ErrorCode::bad_parameter);
  check_tells(Grammar::gbnf(rules), "((x))", "((x)");
  check_tells(Grammar::gbnf(rules, limits), "x", "()");
  check_tells(Grammar::try_gbnf(rules, limits).value(), "(x)", "x)");
  CHECK(code_of(Grammar::try_gbnf("root ::= (")) == ErrorCode::syntax);
  check_tells(Grammar::choice({"on", "off", "both"}), "off", "o");
  check_tells(Grammar::choice({"on"}, limits), "on", "off");
  check_tells(Grammar::try_choice({"on"}, limits).value(), "on", "o");
  CHECK_FALSE(Grammar::try_choice({}).has_value());
}

TEST_CASE("4d4a1d7: JSON and its options") {
  using td::JsonWhitespace;
  using td::SchemaDraft;
  check_tells(Grammar::json(), "[1,  2]", "[1,]");
  check_tells(Grammar::try_json().value(), "null", "nil");
  check_tells(Grammar::json({.whitespace = JsonWhitespace::compact}), "[1,2]", "[1, 2]");
  check_tells(Grammar::try_json({.whitespace = JsonWhitespace::fixed}).value(), "[1, 2]", "[1,2]");
  check_tells(Grammar::json({.whitespace = JsonWhitespace::flexible, .max_whitespace = 1}), "[ 1]",
              "[  1]");

  const char* pair = R"({"properties":{"x":{"type":"integer"},"y":{}},"required":["x","y"]})";
  check_tells(Grammar::json_schema(pair), R"({"y":0,"x":1})", R"({"x":"1","y":0})");
  check_tells(Grammar::json_schema(pair, {.key_order = td::KeyOrder::any}), R"({"y":0,"x":1})",
              "{}");
  check_tells(Grammar::json_schema(pair, {.key_order = td::KeyOrder::schema}), R"({"x":1,"y":0})",
              R"({"y":0,"x":1})");
  const char* date = R"({"type":"string","format":"date"})";
  check_tells(Grammar::try_json_schema(date).value(), R"("2020-02-29")", R"("soon")");
  check_tells(Grammar::try_json_schema(date, {.formats = false}).value(), R"("soon")", "1");

  const char* constant = R"({"type":"integer","const":1})";
  check_tells(Grammar::json_schema(constant, {.draft = SchemaDraft::draft4}), "2", "[]");
  for (const SchemaDraft draft : {SchemaDraft::detect, SchemaDraft::draft6, SchemaDraft::draft7,
                                  SchemaDraft::draft2019_09, SchemaDraft::draft2020_12})
    check_tells(Grammar::json_schema(constant, {.draft = draft}), "1", "2");

  const char* repeating = R"({"type":"string","pattern":"(a+)\\1"})";
  CHECK(code_of(Grammar::try_json_schema(repeating)) == ErrorCode::unsupported);
  CHECK_FALSE(Grammar::json_schema(repeating, td::JsonOptions{.lenient = true}).notes().empty());
  CHECK(code_of(Grammar::try_json_schema("false")) == ErrorCode::unsatisfiable);
}

TEST_CASE("4d4a1d7: tool calls") {
  const std::string empty = R"({"type":"object","additionalProperties":false})";
  const std::vector<td::Tool> tools{{.name = "go", .schema = empty}, {"halt", empty}};
  const std::string text =
      R"([{"type":"function","function":{"name":"go","parameters":)" + empty + "}}]";
  const std::string go = R"({"name":"go","arguments":{}})";
  const std::string halt = R"({"name":"halt","arguments":{}})";
  check_tells(Grammar::tool_calls(tools), halt, "text");
  check_tells(Grammar::try_tool_calls(tools).value(), go, go + "\n" + go);
  check_tells(Grammar::tool_calls(text), go, halt);
  check_tells(Grammar::try_tool_calls(text).value(), go, halt);
  check_tells(Grammar::tool_calls(text, {.max_calls = 2}), go + "\n" + go, go + "\n{");
  CHECK_FALSE(Grammar::try_tool_calls(text, {.choice = td::ToolChoice::none}).has_value());
  check_tells(Grammar::tool_calls(tools, {.choice = td::ToolChoice::automatic, .before = "<call>"}),
              "text", "<call>text");

  const td::ToolCallOptions options{.choice = td::ToolChoice::required,
                                    .only = "go",
                                    .max_calls = 2,
                                    .before = "<",
                                    .after = ">",
                                    .separator = "&",
                                    .name_key = "f",
                                    .arguments_key = "x",
                                    .json = {.whitespace = td::JsonWhitespace::compact}};
  check_tells(Grammar::try_tool_calls(tools, options).value(),
              R"(<{"f":"go","x":{}}>&<{"f":"go","x":{}}>)", R"(<{"f":"halt","x":{}}>)");
}

TEST_CASE("4d4a1d7: a matcher") {
  const Grammar grammar = Grammar::regex("wx[01]+");
  td::Matcher matcher = td::Matcher::try_make(grammar, vocabulary()).value();
  std::vector<std::uint32_t> words(static_cast<std::size_t>(matcher.vocabulary().mask_words()));
  const auto w = static_cast<std::size_t>(token_of("w"));
  matcher.fill_mask(words);
  CHECK(words.at(w / 32) == 1U << w % 32);
  CHECK_FALSE(matcher.try_fill_mask({}).has_value());
  CHECK(matcher.forced_bytes() == "wx");
  CHECK(matcher.try_forced_bytes().value() == "wx");
  CHECK(matcher.forced_tokens() == encode("wx"));
  CHECK(matcher.try_forced_tokens().value() == encode("wx"));
  CHECK(matcher.min_tokens() == 3);
  CHECK(matcher.try_min_tokens().value() == 3);
  CHECK(matcher.count_legal(encode("wx2")) == 2);
  CHECK(matcher.try_count_legal(encode("x")).value() == 0);

  matcher.limit_rollback(9);
  CHECK(matcher.try_limit_rollback(2).has_value());
  CHECK_FALSE(matcher.try_accept(end_of_text).value());
  CHECK(matcher.try_accept_draft(encode("wx1x")).value() == 3);
  CHECK(matcher.accept(end_of_text));
  CHECK(matcher.has_stopped());
  CHECK(code_of(matcher.try_rollback(3)) == ErrorCode::bad_rollback);
  matcher.rollback(2);
  CHECK_FALSE(matcher.is_complete());
  matcher.reset();
  CHECK(completes(matcher, "wx0"));

  const td::FinishWithin four{.tokens = 4};
  CHECK(completes({grammar, vocabulary(), four}, "wx01"));
  CHECK_FALSE(completes({grammar, vocabulary(), four}, "wx010"));
  CHECK(completes({grammar, vocabulary(), std::nullopt}, "wx010"));
  CHECK(code_of(td::Matcher::try_make(grammar, vocabulary(), td::FinishWithin{2})) ==
        ErrorCode::unsatisfiable);
}

TEST_CASE("4d4a1d7: phases") {
  const Grammar digit = Grammar::regex("=?[0-9]");
  CHECK(td::Marker{std::string{"go"}}.text == "go");
  CHECK(td::Marker{td::Token{3}}.token == 3);
  CHECK(completes({digit, vocabulary(), td::Phases{.reasoning = td::Reasoning{}}},
                  "<think>hm</think>1"));

  const td::Reasoning open{.begin = "<muse>", .end = 2, .already_open = true, .max_tokens = 2};
  const td::Phases thinking{.reasoning = open};
  CHECK(completes(td::Matcher::try_make(digit, vocabulary(), thinking).value(), "hm</muse>1"));
  CHECK_FALSE(completes({digit, vocabulary(), thinking}, "hmm</muse>1"));
  CHECK_FALSE(completes({digit, vocabulary(), thinking, td::FinishWithin{3}}, "hm</muse>1"));
  CHECK(td::Matcher::try_make(digit, vocabulary(), thinking, td::FinishWithin{3}).has_value());

  const td::Phases after{.triggers = {"="}};
  const td::Phases with{
      .triggers = {"="}, .grammar_reads_trigger = true, .may_stop_before_trigger = true};
  CHECK(completes({digit, vocabulary(), after}, "so ==1"));
  CHECK_FALSE(completes({digit, vocabulary(), after}, "so"));
  CHECK_FALSE(completes({digit, vocabulary(), with}, "so ==1"));
  CHECK(completes({digit, vocabulary(), with}, "so"));
}

/// A user's stage that passes every hook on to a `GrammarMask`.
struct Wrapped {
  static constexpr std::string_view name = td::GrammarMask::name;

  void describe(td::Description& out) const { inner.describe(out); }
  void mask(td::Candidates& candidates) const { inner.mask(candidates); }
  [[nodiscard]] bool allows(td::Token token) const { return inner.allows(token); }
  void accept(td::Token token) { inner.accept(token); }
  void rollback(td::Count count) { inner.rollback(count); }
  void reset() { inner.reset(); }
  void rebuild(const td::History& history) { inner.rebuild(history); }
  void reserve(const td::Capacity& capacity) { inner.reserve(capacity); }
  void limit(const td::Limits& limits) { inner.limit(limits); }
  void save(td::StateWriter& out) const { inner.save(out); }
  void restore(td::StateReader& in) { inner.restore(in); }

  td::GrammarMask inner;
};

TEST_CASE("4d4a1d7: a grammar's mask inside a user's stage") {
  const td::GrammarMask mask{td::Matcher{Grammar::regex("wx"), vocabulary()}};
  td::AnySampler sampler = sampler_with(Wrapped{mask});
  const auto inner = [&] { return sampler.find<Wrapped>()->inner; };
  CHECK(sampler.describe() == sampler_with(mask).describe());
  sampler.limit({.rollback_depth = 2});
  sampler.reserve(vocabulary().size(), 4);
  CHECK(code_of(sampler.try_accept(token_of("x"))) == ErrorCode::forbidden_token);
  CHECK(sampler.sample(row_after(0)) == token_of("w"));
  CHECK(sampler.sample(row_after(0)) == token_of("x"));
  CHECK(inner().is_finished());

  const std::vector<std::byte> state = sampler.save();
  sampler.reset();
  CHECK(inner().forced_tokens() == encode("wx"));
  sampler.restore(state);
  sampler.rollback(1);
  CHECK(inner().matcher().forced_bytes() == "x");
}

}  // namespace pinned::grammars
