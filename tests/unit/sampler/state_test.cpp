// Copies, forks, rollbacks, type erasure and saved states.

#include <catch2/catch_test_macros.hpp>
#include <random>

#include "support/rows.hpp"
#include "support/sampling.hpp"

namespace td = tokendraw;
using namespace support;

namespace {

auto stateful_stages() {
  return td::Pipeline{td::RepetitionPenalty{1.3, 6}, td::FrequencyPenalty{0.2, 4}, td::MinP{0.01},
                      td::AdaptiveP{0.2}};
}

Tokens next_tokens(auto& sampler, int count = 30) {
  const Row row = zipf_row(50, 0.8, 1);
  Tokens tokens(count);
  for (td::Token& token : tokens) token = sampler.sample(row);
  return tokens;
}

/// A user's stage with state of its own.
struct Counts {
  void apply(td::Candidates& /*candidates*/) const {}
  void accept(td::Token /*token*/) { ++seen; }
  void rollback(td::Count count) { seen -= count; }
  void reset() { seen = 0; }

  td::Count seen = 0;
};

}  // namespace

TEST_CASE("A copy and an AnySampler go on as the original does") {
  td::Sampler sampler{stateful_stages(), td::Philox{42}};
  sampler.prompt({1, 2, 3});
  next_tokens(sampler);
  auto twin = sampler;
  td::AnySampler slot = sampler;
  td::AnySampler assigned = sampler_of();
  assigned = slot;
  const Tokens expected = next_tokens(sampler);
  CHECK(next_tokens(twin) == expected);
  CHECK(next_tokens(slot) == expected);
  CHECK(next_tokens(assigned) == expected);
  CHECK(slot.describe() == sampler.describe());
}

TEST_CASE("Every draw uses one uniform number, of any generator") {
  td::Sampler sampler{td::Pipeline{}, std::minstd_rand{7}};
  td::AnySampler slot = sampler;
  std::minstd_rand plain{7};
  for (int step = 0; step < 50; ++step) {
    const Row row(step % 2 == 0 ? 1 : 8, 0);
    const auto expected =
        static_cast<td::Token>(td::uniform(plain) * static_cast<double>(row.size()));
    CHECK(sampler.sample(row) == expected);
    CHECK(slot.sample(row) == expected);
  }
  check_error(slot.try_fork(1), td::ErrorCode::unsupported, "Philox");
}

TEST_CASE("A fork has the same state on a fresh stream") {
  td::AnySampler sampler{stateful_stages(), td::Philox{42}};
  next_tokens(sampler);
  td::AnySampler sibling = sampler.fork(3);
  sampler.generator() = td::Philox{42, 3};
  CHECK(next_tokens(sibling) == next_tokens(sampler));
}

TEST_CASE("Rollback and reset undo the stages, never the generator") {
  td::Sampler sampler{td::Pipeline{stateful_stages(), td::AnyStage{Counts{}}}, td::Philox{42}};
  const Tokens first = next_tokens(sampler, 10);
  const Tokens second = next_tokens(sampler, 10);
  sampler.rollback(10);
  CHECK(sampler.generator().position() == 20);
  CHECK(sampler.find<Counts>()->seen == 10);
  CHECK(sampler.find<td::TopK>() == nullptr);
  sampler.generator().seek(10);
  CHECK(next_tokens(sampler, 10) == second);
  sampler.reset();
  CHECK(sampler.find<Counts>()->seen == 0);
  sampler.generator().seek(0);
  CHECK(next_tokens(sampler, 10) == first);
}

TEST_CASE("A restored sampler goes on, and rolls back, as the saved one") {
  for (const bool limited : {false, true}) {
    td::AnySampler sampler{stateful_stages(), td::Philox{42}};
    td::AnySampler other{stateful_stages(), td::Philox{0}};
    if (limited) {
      sampler.generator() = std::mt19937{1};
      other.generator() = std::mt19937{2};
      sampler.limit({.rollback_depth = 3, .history = 6});
    }
    sampler.prompt({4, 4, 9});
    next_tokens(sampler, 100);
    const td::Token pending = sampler.draw(zipf_row(50, 0.8, 1));
    other.restore(sampler.save());
    const auto go_on = [pending](td::AnySampler& any) {
      any.accept(pending);
      const Tokens tokens = next_tokens(any, 1);
      any.rollback(3);
      return std::pair{tokens, next_tokens(any)};
    };
    CHECK((go_on(other) == go_on(sampler)));
  }
}

TEST_CASE("Damaged or foreign bytes are refused") {
  td::AnySampler sampler{stateful_stages(), td::Philox{42}};
  next_tokens(sampler, 5);
  const std::vector<std::byte> saved = sampler.save();
  for (std::size_t at = 0; at < saved.size(); ++at) {
    std::vector<std::byte> damaged = saved;
    damaged[at] ^= std::byte{4};
    REQUIRE_FALSE(sampler.try_restore(damaged));
    REQUIRE_FALSE(sampler.try_restore(std::span{saved}.first(at)));
  }
  CHECK((sampler.save() == saved));
  check_error(sampler_of(td::TopK{3}).try_restore(sampler_of(td::TopK{4}).save()),
              td::ErrorCode::bad_state, "another pipeline");
  td::AnySampler twister{stateful_stages(), std::mt19937_64{1}};
  check_error(twister.try_restore(saved), td::ErrorCode::bad_state, "generator");
  CHECK(twister.history().size() == 0);
}
