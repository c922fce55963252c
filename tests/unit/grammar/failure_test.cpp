#include <catch2/catch_test_macros.hpp>
#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "support/allocations.hpp"
#include "support/grammars.hpp"
#include "support/matcher_walk.hpp"

namespace rules_failure {

using failure_test::MatcherWalk;
using grammar_test::allowed;
using grammar_test::longest_match;
using grammar_test::Tokens;
using support::fails_at_allocation;

using Build = std::function<td::Grammar()>;

/// Each call gives one with no index or caches yet.
td::Vocabulary small_vocabulary() {
  return {{"", "a", "b", "(", ")", "<", ">", "<>", "ab", "b)", ">(", "a)", "\xC3", "\xA9"}, {0}};
}

// Each of these has the text "(ab)", and none that is shorter than "(b)".
td::Grammar regex() { return td::Grammar::regex(R"(\((?!aa)[aé]{0,9}b\))"); }
td::Grammar gbnf() { return td::Grammar::gbnf(R"g(root ::= "(" <[1]>? (root | "ab" | "b") ")")g"); }
td::Grammar choice() { return td::Grammar::choice({"(ab)", "(b)", "(abab)", "(é)"}); }

td::Phases reasoning() {
  return {.reasoning = td::Reasoning{.begin = "<>", .end = ">", .max_tokens = 1}};
}

td::Phases reasoning_and_trigger() {
  return {.reasoning = reasoning().reasoning, .triggers = {"("}, .grammar_reads_trigger = true};
}

struct Scene {
  std::string_view text;
  td::Phases phases{};
  std::optional<td::FinishWithin> budget{};
};

MatcherWalk walk_of(const Scene& scene, const td::Grammar& grammar,
                    const td::Vocabulary& vocabulary) {
  return {[&] {
            return td::Matcher{grammar, vocabulary, scene.phases, scene.budget};
          },
          longest_match(vocabulary, scene.text)};
}

/// A grammar keeps its states for each vocabulary, so a new one makes all caches cold.
void fail_each_allocation(const td::Grammar& grammar, const Scene& scene) {
  CAPTURE(scene.text, scene.budget.has_value());
  const std::vector<td::Count> expected = walk_of(scene, grammar, small_vocabulary()).go_on();
  REQUIRE(expected.back() == 1);
  std::size_t index = 0;
  for (;; ++index) {
    CAPTURE(index);
    const td::Vocabulary vocabulary = small_vocabulary();
    td::index_vocabulary(vocabulary);
    MatcherWalk walk = walk_of(scene, grammar, vocabulary);
    if (!fails_at_allocation(index, [&] { walk.go_on(); })) break;
    // Every other time, a second matcher is the first to meet what the failure left.
    if (index % 2 == 0) REQUIRE(walk_of(scene, grammar, vocabulary).go_on() == expected);
    REQUIRE(walk.go_on() == expected);
  }
  CHECK(index > 50);
}

void fail_in_each_scene(const td::Grammar& grammar) {
  fail_each_allocation(grammar, {"(ab)"});
  fail_each_allocation(grammar, {"(ab)", {}, td::FinishWithin{3}});
  fail_each_allocation(grammar, {"<>a>(ab)", reasoning()});
  fail_each_allocation(grammar, {"<(ab)", reasoning_and_trigger(), td::FinishWithin{4}});
}

TEST_CASE("a failed allocation under a regex changes nothing") { fail_in_each_scene(regex()); }
TEST_CASE("a failed allocation under GBNF changes nothing") { fail_in_each_scene(gbnf()); }
TEST_CASE("a failed allocation under a choice changes nothing") { fail_in_each_scene(choice()); }

TEST_CASE("a failed allocation while a full cache is replaced changes nothing") {
  const td::Grammar grammar = td::Grammar::regex("[ab]{1,30}", {.cache_bytes = 0});
  fail_each_allocation(grammar, {"abba"});
}

TEST_CASE("a grammar and a token index are built after any failed allocation") {
  for (const Build& build : {Build{regex}, Build{gbnf}, Build{choice}}) {
    std::optional<td::Grammar> grammar;
    std::size_t index = 0;
    while (fails_at_allocation(index, [&] { grammar = build(); })) ++index;
    CHECK(index > 5);
    CHECK(allowed({*grammar, small_vocabulary()}) == Tokens{3});
  }
  const td::Grammar grammar = td::Grammar::regex("[abé]*");
  std::size_t index = 0;
  for (;; ++index) {
    const td::Vocabulary vocabulary = small_vocabulary();
    if (!fails_at_allocation(index, [&] { td::index_vocabulary(vocabulary); })) break;
    REQUIRE(allowed({grammar, vocabulary}) == Tokens{0, 1, 2, 8, 12});
  }
  CHECK(index > 50);
}

TEST_CASE("a matcher in the middle of its text outlives another's failed allocation") {
  const td::Grammar grammar = gbnf();
  std::size_t index = 0;
  for (;; ++index) {
    const td::Vocabulary vocabulary = small_vocabulary();
    td::Matcher older{grammar, vocabulary};
    REQUIRE(older.accept_draft(longest_match(vocabulary, "((")) == 2);
    td::Matcher fork = older;
    const auto go_on = [&] {
      allowed(fork);
      fork.reset();
    };
    if (!fails_at_allocation(index, go_on)) break;
    REQUIRE(allowed(older) == Tokens{1, 2, 3, 8, 9});
    REQUIRE(allowed(fork) == allowed(older));
  }
  CHECK(index > 50);
}

TEST_CASE("a long text is undone without allocating, and found again after a failed allocation") {
  const td::Vocabulary vocabulary = small_vocabulary();
  td::Matcher matcher{td::Grammar::regex("a{300}b|a{400}", {.cache_bytes = 0}), vocabulary};
  for (int count = 0; count < 400; ++count) REQUIRE(matcher.accept(1));
  CHECK(support::bytes_allocated_by([&] {
          matcher.limit_rollback(100);
          matcher.rollback(100);
        }) == 0);
  std::size_t index = 0;
  for (;; ++index) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): each try starts afresh.
    const td::Matcher fork = matcher;
    if (!fails_at_allocation(index, [&] { allowed(fork); })) break;
    REQUIRE(allowed(fork) == Tokens{1, 2});
  }
  CHECK(index > 20);
}

}  // namespace rules_failure
