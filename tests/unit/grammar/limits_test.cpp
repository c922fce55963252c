#include <catch2/catch_test_macros.hpp>
#include <limits>

#include "support/caps.hpp"
#include "support/grammars.hpp"
#include "tokendraw/grammar/rules/rule_language.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace grammar_test {
namespace {

using Edge = td::GrammarLimits;
constexpr td::ErrorCode past_limit = td::ErrorCode::limit_exceeded;
constexpr td::Count largest = std::numeric_limits<td::Count>::max();

}  // namespace

TEST_CASE("nesting is taken up to its limit") {
  const support::Caps caps{64, 10};
  const auto nested = [](td::Count depth, std::string_view open, std::string_view core) {
    return times(open, depth) + std::string{core} + times(")*", depth);
  };
  CHECK(matches(td::Grammar::regex(nested(Edge::max_nesting, "(b|a", "c")), "aab"));
  CHECK(fails(td::Grammar::try_regex(nested(Edge::max_nesting + 1, "(", "c")), past_limit,
              "nesting"));
  CHECK(fails(td::Grammar::try_regex(times("(?=", 1'000'000)), past_limit, "nesting"));
  CHECK(matches(td::Grammar::gbnf("root ::= " + nested(Edge::max_nesting, "([b]|[a]", "[c]")),
                "aab"));
  CHECK(fails(td::Grammar::try_gbnf("root ::= " + nested(Edge::max_nesting + 1, "(", "[c]")),
              past_limit, "nesting"));
  CHECK(
      fails(td::Grammar::try_gbnf("root ::= [a]" + times("{2}", 100'000)), past_limit, "nesting"));
}

TEST_CASE("repeat counts are taken up to their limit") {
  const support::Caps caps{16, 5};
  CHECK(matches(td::Grammar::regex("(a{0,1000000000}){1000000000}"), "aaa"));
  CHECK(fails(td::Grammar::try_regex("a{1000000001}"), past_limit, "repeat count"));
  CHECK(fails(td::Grammar::try_regex("a{1,99999999999999999999999}"), past_limit, "repeat count"));
  CHECK(td::Grammar::try_gbnf("root ::= [a]{1000000000}"));
  CHECK(fails(td::Grammar::try_gbnf("root ::= [a]{1000000001}"), past_limit, "repeat count"));
}

TEST_CASE("a source is taken up to its size") {
  const support::Caps caps{256, 10};
  const auto padded = [](std::string source, td::Count size) {
    source.resize(static_cast<std::size_t>(size), 'x');
    return source;
  };
  CHECK(matches(td::Grammar::gbnf(padded("root ::= [a] #", Edge::max_source_bytes)), "a"));
  CHECK(matches(td::Grammar::regex(padded("(?x)a#", Edge::max_source_bytes)), "a"));
  for (const td::Count size : {Edge::max_source_bytes + 1, 16 * Edge::max_source_bytes}) {
    const std::string source = padded("", size);
    CHECK(fails(td::Grammar::try_gbnf(source), past_limit, td::detail::concat(size, " bytes")));
    CHECK(fails(td::Grammar::try_regex(source), past_limit, td::detail::concat(size, " bytes")));
  }
}

TEST_CASE("a class costs no more than its size, in any order", "[heavy]") {
  const support::Caps caps{256, 30};
  std::string members;
  for (char32_t code = 0x10FFFE; code >= 0x10000; code -= 2) members += encode(code);
  CHECK(td::Grammar::try_regex("[" + members + "]"));
  CHECK(td::Grammar::try_gbnf("root ::= [" + members + "]"));
  CHECK(fails(td::Grammar::try_regex("[" + times("\\pL", 10'000) + "]", {.work = 1}), past_limit,
              "work limit"));
}

TEST_CASE("labels are taken up to their size", "[heavy]") {
  const support::Caps caps{512, 60};
  const auto choice = [](std::string_view last) {
    std::vector<std::string> labels(1);
    labels[0].resize(Edge::max_label_bytes - 1, 'a');
    labels.emplace_back(last);
    return td::Grammar::try_choice(std::move(labels));
  };
  CHECK(matches(choice("b").value(), "b"));
  CHECK(fails(choice("bb"), past_limit, "268435457 bytes"));
}

TEST_CASE("a vocabulary is taken up to its sizes", "[heavy]") {
  const support::Caps caps{1536, 60};
  std::vector<std::string> tokens(td::Vocabulary::max_size + 1);
  CHECK(fails(td::Vocabulary::try_make(tokens, {}), past_limit, "16777217 tokens"));
  tokens.pop_back();
  CHECK(td::Vocabulary{tokens, {}}.size() == td::Vocabulary::max_size);

  tokens = std::vector{std::string(td::Vocabulary::max_token_bytes, 'a')};
  CHECK(allowed({td::Grammar::regex("a*"), td::Vocabulary{tokens, {}}}) == Tokens{0});
  CHECK(fails(td::Vocabulary::try_make({tokens[0] + "a"}, {}), past_limit, "bytes in token 0"));

  tokens.resize(td::Vocabulary::max_total_bytes / td::Vocabulary::max_token_bytes, tokens[0]);
  CHECK(td::Vocabulary{tokens, {}}.bytes(65'535) == tokens[0]);
  tokens.emplace_back("a");
  CHECK(fails(td::Vocabulary::try_make(tokens, {}), past_limit, "268435457 bytes in all"));
}

TEST_CASE("work and cache_bytes are taken within their ranges") {
  const support::Caps caps{16, 5};
  constexpr td::Count most_work = td::Count{1} << 30;
  constexpr td::Count most_bytes = td::Count{1} << 32;
  const auto make_all = [](const td::GrammarLimits& limits) {
    return std::vector{td::Grammar::try_regex("a", limits), td::Grammar::try_choice({"a"}, limits),
                       td::Grammar::try_gbnf("root ::= [a]", limits)};
  };
  for (const td::GrammarLimits limits : {td::GrammarLimits{1000, 0}, {most_work, most_bytes}}) {
    for (const auto& grammar : make_all(limits)) CHECK(matches(*grammar, "a"));
  }
  for (const auto& grammar : make_all({.work = 1})) CHECK(grammar);
  for (const td::Count work : {td::Count{0}, most_work + 1, largest}) {
    for (const auto& grammar : make_all({.work = work}))
      CHECK(fails(grammar, td::ErrorCode::bad_parameter, "it must be 1 to 1073741824"));
  }
  for (const td::Count bytes : {td::Count{-1}, most_bytes + 1, largest}) {
    for (const auto& grammar : make_all({.cache_bytes = bytes}))
      CHECK(fails(grammar, td::ErrorCode::bad_parameter, "it must be 0 to 4294967296"));
  }
}

TEST_CASE("the limits for a stranger's grammar are kept at their edges") {
  using td::Grammar;
  CHECK(Grammar::try_regex("abc", {.source_bytes = 3}));
  CHECK(fails(Grammar::try_regex("abcd", {.source_bytes = 3}), past_limit, "4 bytes"));
  CHECK(fails(Grammar::try_gbnf("root ::= [a]", {.source_bytes = 11}), past_limit, "12 bytes"));
  CHECK(Grammar::try_choice({"a", "bc"}, {.source_bytes = 3, .labels = 2}));
  CHECK(fails(Grammar::try_choice({"a", "bc"}, {.source_bytes = 2}), past_limit, "3 bytes"));
  CHECK(fails(Grammar::try_choice({"a", "bc"}, {.labels = 1}), past_limit, "2 labels"));

  const std::string padded = "(?#" + times("x", 10'000) + ")(?=[ab]*a[ab]{4}$)[ab]*b[ab]{5}";
  CHECK(Grammar::try_regex(padded, {.work = 100}));
  CHECK(fails(Grammar::try_regex(padded, {.work = 100, .work_per_byte = 0}), past_limit, "work"));

  for (const td::GrammarLimits limits : {td::GrammarLimits{.source_bytes = -1},
                                         {.source_bytes = Edge::max_label_bytes + 1},
                                         {.labels = -1},
                                         {.work_per_byte = -1},
                                         {.work_per_byte = 65},
                                         {.step_work = 0}}) {
    CHECK(fails(Grammar::try_regex("a", limits), td::ErrorCode::bad_parameter));
    CHECK(fails(Grammar::try_choice({"a"}, limits), td::ErrorCode::bad_parameter));
  }
}

TEST_CASE("step_work bounds a whole step, and begins anew for each") {
  const td::Grammar grammar = td::Grammar::regex("a{3000}", {.step_work = 2000});
  td::Matcher matcher{grammar, byte_vocabulary()};
  CHECK(fails(matcher.try_forced_bytes(), past_limit, "2000 for a whole step"));
  CHECK(feed(matcher, times("a", 2990)));
  CHECK(matcher.forced_bytes() == times("a", 10));
}

TEST_CASE("what a task's callbacks spend counts toward the step") {
  td::detail::RuleLanguage language;
  language.rules.starts = {td::detail::Regexes::any_text};
  const td::Vocabulary vocabulary = byte_vocabulary();
  td::detail::Team team{1 << 20};
  const auto engine = td::detail::Engine::make(language, vocabulary, team).value();
  td::detail::Work step{100};
  const auto spend_60 = [&](td::detail::Automaton& /*automaton*/) { step.spend(60); };
  CHECK(engine->run(vocabulary, 1000, step, spend_60));
  CHECK(step.left() == 40);
  CHECK(fails(engine->run(vocabulary, 1000, step, spend_60), past_limit, "100 for a whole step"));
}

TEST_CASE("a server's limits serve or refuse long alternations and chains quickly", "[heavy]") {
  const auto joined = [](int count, const auto& part) {
    std::string text;
    for (int at = 0; at < count; ++at) text += part(at);
    return text;
  };
  const auto words = [&](int count) {
    return "w" + joined(count, [](int at) { return td::detail::concat("|w", at); });
  };
  const auto chain = [&](int count, std::string_view before, std::string_view after) {
    const auto rule = [&](int at) {
      return td::detail::concat("r", at, " ::= ", before, "r", at + 1, after, "\n");
    };
    return td::detail::concat("root ::= r0\n", joined(count, rule), "r", count, " ::= [b]");
  };
  const auto commented = [](td::Count size) {
    return "(?#" + times("x", size) + ")(?=[ab]*a[ab]{30}$)[ab]*b[ab]{30}";
  };
  const td::Vocabulary vocabulary = byte_vocabulary({"aaaa", "baaa", "w123"});
  const auto first_mask = [&](std::string_view source) -> td::Result<bool> {
    const support::Caps caps{256, 1};
    const td::GrammarLimits& limits = td::detail::server_grammar_limits;
    const auto grammar = source.starts_with("root") ? td::Grammar::try_gbnf(source, limits)
                                                    : td::Grammar::try_regex(source, limits);
    if (!grammar) return grammar.error();
    const auto matcher = td::Matcher::try_make(*grammar, vocabulary);
    if (!matcher) return matcher.error();
    std::vector<std::uint32_t> mask(9);
    if (const td::Status status = matcher->try_fill_mask(mask); !status) return status.error();
    return true;
  };
  CHECK(fails(first_mask(words(400'000)), past_limit, "the source has"));
  CHECK(fails(first_mask(chain(90'000, "", " [a]?")), past_limit, "the source has"));
  CHECK(fails(first_mask(commented(4'000'000)), past_limit, "the source has"));

  CHECK(fails(first_mask(words(70'000)), past_limit, "work limit"));
  CHECK(fails(first_mask(chain(20'000, "[a]? ", "")), past_limit, "work limit"));
  CHECK(fails(first_mask(commented(500'000)), past_limit, "work limit of 5000000"));

  CHECK(first_mask(words(20'000)));
  CHECK(first_mask(chain(20'000, "[a] ", "")));
  CHECK(first_mask(chain(20'000, "", " [a]?")));
}

TEST_CASE("an alternation costs its size, however many first characters it has") {
  constexpr char32_t first = 0x4E00;
  std::string pattern = "[ab]c|(?!x)\\w|";
  for (char32_t code = first; code < first + 3000; ++code) pattern += "|" + encode(code) + "z";
  const td::Grammar grammar =
      td::Grammar::regex(pattern + "|ad|xy", {.work = 1'000'000, .work_per_byte = 0});
  for (const char* text : {"", "ac", "ad", "a", "xy", "一z", "丁z"}) CHECK(matches(grammar, text));
  for (const char* text : {"bd", "x", "一", "一c", "龍z"}) CHECK(!matches(grammar, text));
}

TEST_CASE("work that another matcher has done does not count, and the error is the limit's") {
  const td::Grammar grammar =
      td::Grammar::gbnf("root ::= s\ns ::= s s s | s s | \"a\"", {.work = 2000});
  const td::Vocabulary vocabulary = byte_vocabulary({times("a", 60)});
  constexpr td::Token long_token = stop_id + 1;
  td::Matcher matcher{grammar, vocabulary};
  CHECK(fails(matcher.try_accept(long_token), past_limit, "work limit"));
  CHECK(fails(matcher.try_count_legal({&long_token, 1}), past_limit, "work limit"));
  CHECK(!matcher.is_complete());

  td::Matcher other{grammar, vocabulary};
  REQUIRE(feed(other, times("a", 60)));
  CHECK(matcher.accept(long_token));
}

TEST_CASE("the masks that grammars share stay within their cap") {
  const support::Caps caps{32, 10};
  const td::Vocabulary vocabulary = byte_vocabulary({"aaaaaaaa"});
  const td::Count index_alone = td::index_vocabulary(vocabulary);
  const auto shared_after_masks = [&](td::Count cap, std::string_view wanted) {
    td::index_vocabulary(vocabulary, cap);
    for (const char letter : wanted)
      CHECK(allowed({td::Grammar::regex({&letter, 1}), vocabulary}) == Tokens{letter});
    return td::index_vocabulary(vocabulary, largest) - index_alone;
  };
  const td::Count one = shared_after_masks(1 << 20, "b");
  REQUIRE(one > 0);
  CHECK(shared_after_masks(3 * one, "bcd") == 3 * one);
  CHECK(shared_after_masks(3 * one - 1, "bcd") == one);
  CHECK(shared_after_masks(0, "bcd") == 0);
}

TEST_CASE("forced bytes are given up to their size") {
  const support::Caps caps{32, 10};
  for (const td::Count size : {4095, 4096, 4097, 1'000'000'000}) {
    const td::Matcher matcher{td::Grammar::regex(td::detail::concat("a{", size, "}")),
                              byte_vocabulary()};
    CHECK(matcher.forced_bytes() == times("a", std::min<td::Count>(size, 4096)));
  }
}

TEST_CASE("markers are taken up to their size and number") {
  const support::Caps caps{128, 10};
  const auto make = [](std::vector<td::Marker> triggers) {
    return td::Matcher::try_make(td::Grammar::regex("a"), byte_vocabulary(),
                                 td::Phases{.triggers = std::move(triggers)});
  };
  CHECK(make({times("x", 256)})->min_tokens() == 257);
  CHECK(fails(make({times("x", 257)}), past_limit, "257 bytes"));
  CHECK(fails(make({times("x", 1'000'000)}), past_limit, "1000000 bytes"));
  CHECK(make(std::vector<td::Marker>(64, "x"))->min_tokens() == 2);
  CHECK(fails(make(std::vector<td::Marker>(65, "x")), past_limit, "65 triggers"));
  CHECK(fails(make(std::vector<td::Marker>(100'000, "x")), past_limit, "100000 triggers"));
}

TEST_CASE("a completion is known up to its size", "[heavy]") {
  const support::Caps caps{128, 20};
  CHECK(td::Matcher{td::Grammar::regex("a{262144}"), byte_vocabulary({"aa"})}.min_tokens() ==
        131'072);
  CHECK(fails(td::Matcher{td::Grammar::regex("a{262145}"), byte_vocabulary()}.try_min_tokens(),
              td::ErrorCode::unsatisfiable, "over 262144 bytes"));
  CHECK(fails(td::Matcher::try_make(td::Grammar::regex("a{1000000000}"), byte_vocabulary(),
                                    td::FinishWithin{largest}),
              td::ErrorCode::unsatisfiable, "over 262144 bytes"));
}

TEST_CASE("long chains of rules, and deep texts, need no deep stack", "[heavy]") {
  const support::Caps caps{256, 120};
  std::string chain = "root ::= r0\n";
  std::string doubling = chain;
  for (int rule = 0; rule < 20'000; ++rule) {
    chain += td::detail::concat("r", rule, " ::= r", rule + 1, " [a]?\n");
    doubling += td::detail::concat("r", rule, " ::= r", rule + 1, " r", rule + 1, "\n");
  }
  CHECK(matches(td::Grammar::gbnf(chain + "r20000 ::= [b]"), "b"));
  td::Matcher endless{td::Grammar::gbnf(doubling + "r20000 ::= [b]"), byte_vocabulary()};
  CHECK((feed(endless, "bbb") && !endless.try_min_tokens()));

  td::Matcher deep{td::Grammar::gbnf(json_gbnf, {.cache_bytes = 1 << 20}), byte_vocabulary()};
  REQUIRE(feed(deep, "{\"\":" + times("[", 50'000)));
  CHECK(deep.min_tokens() == 50'001);
  CHECK((feed(deep, times("]", 50'000) + "}") && deep.is_complete()));
}

TEST_CASE("recursion and ambiguity take no more work as the text grows") {
  for (const auto& [text, round] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"g(root ::= root "+" root | "(" root ")" | "1")g", "+(1+1)"},
           {"root ::= item (\",\" rest)?\nrest ::= root\nitem ::= \"1\" | \"[\" root \"]\"",
            ",[1]"},
           {R"g(root ::= root root | "(" root ")" | "1" |)g", "(1)1"},
           {R"g(root ::= "1" root " "? | "(" root ")" |)g", "1"}}) {
    CAPTURE(text);
    td::Matcher matcher{td::Grammar::gbnf(text, {.work = 1}), byte_vocabulary()};
    CHECK(feed(matcher, "1" + times(round, 2000)));
    CHECK(allows(matcher, stop_id));
  }
}

#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
TEST_CASE("with a bounded rollback depth, memory is flat although every state is new", "[heavy]") {
  const auto in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  td::Matcher matcher{td::Grammar::regex("a{0,1000000000}", {.cache_bytes = 1 << 17}),
                      byte_vocabulary()};
  matcher.limit_rollback(16);
  std::vector<std::uint32_t> words(9);
  const std::size_t before = in_use();
  for (unsigned round = 0; round < rounds(100); ++round) {
    for (int step = 0; step < 2000; ++step) {
      matcher.fill_mask(words);
      matcher.accept('a');
    }
    REQUIRE(in_use() < before + (1 << 19));
  }
  CHECK(allowed(matcher) == Tokens{'a', stop_id});
}
#endif

TEST_CASE("past the work limit comes an error, and the matcher goes on as it was") {
  const support::Caps caps{32, 10};
  const std::string_view hard = "(?=[ab]*a[ab]{30}$)[ab]*b[ab]{30}";
  CHECK(fails(td::Grammar::try_regex(hard, {.work = 100'000}), past_limit, "work limit"));
  const std::string pattern = td::detail::concat("x(w|yz|y", hard, ")");
  td::Matcher matcher{td::Grammar::regex(pattern, {.work = 100'000}), byte_vocabulary({"ya"})};
  REQUIRE(matcher.accept('x'));
  std::vector<std::uint32_t> words(9);
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK(fails(matcher.try_fill_mask(words), past_limit, "work limit"));
    CHECK(fails(matcher.try_accept('y'), past_limit, "work limit"));
  }
  CHECK((matcher.accept('w') && matcher.is_complete()));
  matcher.rollback(2);
  CHECK(allowed(matcher) == Tokens{'x'});
}

}  // namespace grammar_test
