#include <catch2/catch_test_macros.hpp>

#include "composition.hpp"
#include "support/allocations.hpp"
#include "support/matcher_walk.hpp"
#include "tokendraw/tokendraw.hpp"

namespace compose_test {
namespace {

using td::ErrorCode;

G answer() {
  const G value = G::one_of({G::json_schema(R"({"type": "object"})"), G::regex("[0-9]+")});
  return G::sequence({G::capture("prose", G::text({.excludes = {"<a>"}, .max_tokens = 500})),
                      G::literal("<a>"), G::capture("value", value), G::literal("</a>")});
}

std::string captures_after(const G& grammar, std::string_view text) {
  td::Matcher matcher{grammar, byte_vocabulary()};
  REQUIRE(feed(matcher, text));
  return listing_of(matcher.captures());
}

}  // namespace

TEST_CASE("captures can be read while open, and follow a rollback") {
  td::Matcher matcher{answer(), byte_vocabulary({">1", "2</"})};
  REQUIRE(feed(matcher, "hm <a"));
  CHECK(listing_of(matcher.captures()) == "prose=hm <a...");
  matcher.advance(257);
  CHECK(listing_of(matcher.captures()) == "prose=hm ;value=1...");
  matcher.advance(258);
  CHECK(listing_of(matcher.captures()) == "prose=hm ;value=12;");
  matcher.rollback(2);
  CHECK(listing_of(matcher.captures()) == "prose=hm <a...");
}

TEST_CASE("among competing parses, earlier parts take the most and earlier choices win") {
  const G word = G::regex("[a-z]*");
  const G split = G::sequence({G::capture("x", word), G::literal("b"), G::capture("y", word)});
  CHECK(captures_after(split, "abab") == "x=aba;y=...");
  CHECK(captures_after(G::sequence({split, G::literal("!")}), "ababc!") == "x=aba;y=c;");
  CHECK(captures_after(G::one_of({G::capture("x", word), G::capture("y", word)}), "a") == "x=a...");
  CHECK(captures_after(G::repeat(G::capture("x", G::regex("a|b"))), "ab") == "x=a;x=b;");
}

TEST_CASE("captures are seen through phases and a budget") {
  td::Matcher matcher{
      answer(), byte_vocabulary(), {.reasoning = td::Reasoning{}}, td::FinishWithin{99}};
  REQUIRE(feed(matcher, "<think>x"));
  CHECK(matcher.captures().empty());
  REQUIRE(feed(matcher, "</think>so<a>7</a>"));
  CHECK(listing_of(matcher.captures()) == "prose=so;value=7;");
}

TEST_CASE("in a literal the longest special name is a token, and free text has none") {
  const td::Vocabulary vocabulary = byte_vocabulary({}, {"<a>", "<a>>", "</a>"});
  td::Matcher matcher{G::literal("x<a>><a>"), vocabulary};
  CHECK(matcher.forced_bytes() == "x");
  CHECK(matcher.accept_draft(Tokens{'x', 258, 257, stop_id}) == 4);

  td::Matcher tagged{answer(), vocabulary};
  CHECK((allows(tagged, 257) && !allows(tagged, 258) && !allows(tagged, 259)));
  CHECK_FALSE(feed(tagged, "<a>"));

  const td::Vocabulary stops{{"a", ""}, {1}, {{1, "</a>"}}};
  CHECK(fails(td::Matcher::try_make(G::literal("a</a>"), stops), ErrorCode::bad_parameter, "</a>"));
  CHECK(fails(td::Matcher::try_make(G::token(1), stops), ErrorCode::unsupported, "stop id"));
  CHECK(fails(td::Matcher::try_make(G::token(2), stops), ErrorCode::bad_vocabulary, "no token"));
}

TEST_CASE("forced text runs through the ends of parts") {
  const G call =
      G::sequence({G::literal("go("),
                   G::json_schema(R"({"const": 1})", {.whitespace = td::JsonWhitespace::compact}),
                   G::literal(")")});
  const G fixed = G::sequence({G::literal("a"), G::regex("b{2}"), G::choice({"cd", "ce"})});
  CHECK(td::Matcher{fixed, byte_vocabulary()}.forced_bytes() == "abbc");
  CHECK(td::Matcher{fixed, byte_vocabulary({"ab"})}.forced_tokens() == Tokens{257, 'b', 'c'});
  CHECK(matches(call, "go(1)"));
}

TEST_CASE("optional tool calls can be a part, with text after them") {
  const G calls =
      G::tool_calls({td::Tool{"f", "{}"}}, {.choice = td::ToolChoice::automatic, .before = "<c>"});
  const G reply = G::sequence({G::literal("A:"), calls, G::literal("!")});
  CHECK(matches(reply, "A:hello!"));
  CHECK(matches(reply, R"(A:so <c>{"name":"f","arguments":{}}!)"));
  CHECK_FALSE(matches(reply, "A:so <c>!"));
}

TEST_CASE("accept_text takes all or nothing, as one step and as no token") {
  const std::string begun = times("long \u20ac ", 300) + "<a>{\"k\":";
  for (const G& grammar : {answer(), G::regex("[^!]*1[}]</a>")}) {
    const td::Count budget = td::Matcher{grammar, byte_vocabulary()}.min_tokens() + 1;
    td::Matcher matcher{grammar, byte_vocabulary(), td::FinishWithin{budget}};
    const Tokens first = allowed(matcher);
    CHECK_FALSE(matcher.accept_text(begun + "!"));
    CHECK(allowed(matcher) == first);
    REQUIRE((matcher.accept_text(begun) && matcher.accept_text("") && matcher.accept('1')));
    td::Matcher restored{grammar, byte_vocabulary(), td::FinishWithin{budget}};
    restored.restore(matcher.save());
    CHECK((feed(restored, "}</a>") && restored.accept(stop_id)));
    CHECK_FALSE(restored.accept_text(""));
    matcher.rollback(3);
    CHECK(allowed(matcher) == first);
    CHECK(fails(matcher.try_rollback(1), ErrorCode::bad_rollback));
  }
  td::Matcher tight{G::json(), byte_vocabulary(), td::FinishWithin{2}};
  CHECK_FALSE(tight.accept_text("[[["));
  CHECK((tight.accept_text("[[") && allowed(tight) == Tokens{']'}));
}

TEST_CASE("with a rollback depth, memory stops growing and the state still saves") {
  const G item =
      G::repeat(G::one_of({G::json_schema(R"({"type": "array"})"), G::regex("a+")}), 2, 3);
  const G grammar = G::repeat(G::sequence({item, G::literal(";")}));
  td::Matcher matcher{grammar, byte_vocabulary()};
  matcher.limit_rollback(4);
  const auto copy_size = [&] {
    for (int round = 0; round < 2000; ++round)
      REQUIRE((matcher.accept_text("aa") && feed(matcher, "[1];")));
    return support::bytes_allocated_by([&] {
      // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the copy is measured.
      const td::Matcher copy = matcher;
      (void)copy;
    });
  };
  const auto early = copy_size();
  copy_size();
  CHECK(copy_size() < 3 * early);
  REQUIRE(feed(matcher, "aa[[" + times("1,", 300)));
  td::Matcher restored{grammar, byte_vocabulary()};
  restored.restore(matcher.save());
  CHECK(allowed(restored) == allowed(matcher));
  CHECK((feed(restored, "1]];") && restored.is_complete()));
}

TEST_CASE("a damaged place is refused, or is safe to go on from") {
  const G grammar = G::lark(R"~(start: item+
item[capture]: "(" item* ")" | %json {"type": "array"} | word
word[max_tokens=3]: /[a-z]+/)~");
  const td::Vocabulary vocabulary = byte_vocabulary();
  const auto& language = *td::detail::GrammarAccess::language(grammar);
  const auto parser = language.start(vocabulary).value();
  for (const char& byte : std::string{"([1](ab"}) REQUIRE(*parser->push(byte, {&byte, 1}));
  parser->forget(7);
  const std::string place = parser->oldest_place().value();
  int opened = 0;
  std::vector<std::uint32_t> mask(9);
  for (std::size_t at = 1; at < place.size(); at += at % 8 == 1 ? 7 : 1) {
    for (const int change : {1, 2, 3, 4, 255}) {
      std::string damaged = place;
      damaged[at] = static_cast<char>(damaged[at] + change);
      const auto resumed = language.start(vocabulary).value();
      if (!resumed->resume(damaged)) continue;
      td::detail::Completion completion;
      CHECK(
          (resumed->fill_mask(mask) && resumed->complete(completion) && resumed->captures(false)));
      ++opened;
    }
  }
  CHECK(opened > 0);
}

TEST_CASE("healed bytes come first, before the phases and the grammar") {
  const td::Vocabulary vocabulary = byte_vocabulary({": 1", ": x", " 12", ":  "});
  td::Matcher matcher{G::regex("[0-9]+"), vocabulary, {.healed_bytes = ": "}};
  CHECK(allowed(matcher) == Tokens{':', 257});
  matcher.advance(':');
  CHECK(allowed(matcher) == Tokens{' ', 259});
  CHECK(matcher.min_tokens() == 2);
  td::Matcher other{G::regex("[0-9]+"), vocabulary};
  CHECK(fails(other.try_restore(matcher.save()), ErrorCode::bad_state));

  const td::Phases phases{.reasoning = td::Reasoning{}};
  td::Matcher phased{G::regex("1"), vocabulary, {.healed_bytes = "\xA9", .phases = phases}};
  CHECK((feed(phased, "\xA9<think>x</think>1") && phased.is_complete()));
}

TEST_CASE("without a grammar, a stage heals the prompt's end") {
  const td::Vocabulary vocabulary{{"a", "ab", "abc", "abcd", "c", "cx", "x", ""}, {7}};
  td::Sampler sampler{td::Pipeline{td::TokenHealing{vocabulary, "abc"}}, td::Philox{1}};
  const auto kept = [&] {
    Tokens tokens;
    for (const auto& entry : sampler.distribution(std::vector<float>(8)))
      tokens.push_back(entry.id);
    std::sort(tokens.begin(), tokens.end());
    return tokens;
  };
  sampler.prompt(Tokens{6, 0});
  CHECK(kept() == Tokens{1, 2, 3});  // After "a", no token could spell the "b".
  sampler.accept(1);
  CHECK(kept() == Tokens{4, 5});
  sampler.accept(5);
  CHECK(kept().size() == 8);
  sampler.rollback(1);
  CHECK(kept() == Tokens{4, 5});
  CHECK_FALSE(td::TokenHealing::check(vocabulary, times("a", 4097)));
}

TEST_CASE("a complete text needs no tokens, though one last part may follow") {
  td::Matcher matcher{G::sequence({G::literal("a"), G::optional(G::regex("bc"))}),
                      byte_vocabulary()};
  matcher.advance('a');
  CHECK(matcher.min_tokens() == 0);
}

TEST_CASE("a matcher's own stop ids take the place of the vocabulary's") {
  const td::Vocabulary vocabulary = byte_vocabulary({"ab"}, {"<end>"});
  const G grammar = G::regex("ab(ab)?");
  td::Matcher special{grammar, vocabulary, {.stop_ids = Tokens{258}}};
  REQUIRE(special.accept(257));
  CHECK(allowed(special) == Tokens{'a', 257, 258});
  CHECK((special.accept(258) && special.has_stopped()));
  CHECK(fails(td::Matcher{grammar, vocabulary}.try_restore(special.save()), ErrorCode::bad_state));

  // A stop id with bytes is no longer text, so a budget cannot count on it.
  td::Matcher spelled{grammar, vocabulary, {.stop_ids = Tokens{257, stop_id}}};
  CHECK((allowed(spelled) == Tokens{'a'} && spelled.min_tokens() == 2));
  CHECK(fails(td::Matcher::try_make(grammar, vocabulary, {.stop_ids = Tokens{999}}),
              ErrorCode::bad_vocabulary, "999"));
  CHECK(fails(td::Matcher::try_make(G::literal("<end>"), vocabulary, {.stop_ids = Tokens{258}}),
              ErrorCode::bad_parameter, "stop token"));
}

TEST_CASE("bad and oversized compositions are refused") {
  CHECK(fails(G::try_literal("\xFF"), ErrorCode::syntax, "UTF-8"));
  CHECK(fails(G::try_token(-1), ErrorCode::bad_parameter, "-1"));
  CHECK(fails(G::try_text({.excludes = {""}}), ErrorCode::bad_parameter, "empty"));
  CHECK(fails(G::try_text({.max_tokens = -1}), ErrorCode::bad_parameter, "max_tokens"));
  CHECK(fails(G::try_one_of({}), ErrorCode::unsatisfiable));
  CHECK(fails(G::try_repeat(G::json(), 2, 1), ErrorCode::bad_parameter, "min is 2"));
  CHECK(fails(G::try_repeat(G::json(), 0, 2'000'000'000), ErrorCode::limit_exceeded));

  G deep = G::json();
  for (int depth = 1; depth < td::GrammarLimits::max_depth; ++depth) deep = G::capture("c", deep);
  CHECK(matches(deep, "[1]"));
  CHECK(fails(G::try_optional(deep), ErrorCode::limit_exceeded, "1000 levels"));
  G wide = G::literal("a");
  for (int doubling = 0; doubling < 19; ++doubling) wide = G::sequence({wide, wide});
  CHECK(fails(G::try_sequence({wide, wide}), ErrorCode::limit_exceeded, "parts"));
}

TEST_CASE("ambiguous parts do not pile up, and counts are not unrolled") {
  const G word = G::capture("w", G::regex("[a-z]+"));
  const G grammar =
      G::sequence({G::text(), G::repeat(word, 2, 5), G::repeat(G::text(), 7, 1'000'000'000)});
  td::Matcher matcher{G::sequence({grammar, G::regex("!", {.step_work = 200'000})}),
                      byte_vocabulary()};
  CHECK(feed(matcher, times("ab", 2000) + "!"));
  CHECK(matcher.is_complete());
}

TEST_CASE("a composed matcher survives a failure at each allocation") {
  const auto make = [] {
    const td::Vocabulary vocabulary{{"a", "<", ">", "[", "]", "1", "a<", ">[", "]a", ""}, {9}};
    const G item = G::one_of({G::json_schema(R"({"type": "array"})"), G::regex("a+")});
    const G grammar = G::sequence({G::text({.excludes = {"<>"}}), G::literal("<>"),
                                   G::repeat(G::capture("item", item), 2, 3)});
    return [=] { return td::Matcher{grammar, vocabulary, td::FinishWithin{7}}; };
  };
  const Tokens text{0, 6, 7, 5, 8, 0};
  const std::vector<td::Count> wanted = failure_test::MatcherWalk{make(), text}.go_on();
  REQUIRE(wanted.back() == 1);
  for (std::size_t index = 0;; index += 1 + index / 300) {
    failure_test::MatcherWalk walk{make(), text};
    if (!support::fails_at_allocation(index, [&] { walk.go_on(); })) break;
    CAPTURE(index);
    REQUIRE(walk.go_on() == wanted);
  }
}

}  // namespace compose_test
