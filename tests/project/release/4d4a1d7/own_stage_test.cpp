// What a user's stage can do, and the hooks that it may have.

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <tokendraw/core/candidates.hpp>
#include <tokendraw/core/history.hpp>
#include <tokendraw/core/parameters.hpp>
#include <tokendraw/core/stage.hpp>
#include <tokendraw/decode/forced.hpp>

#include "checks.hpp"

namespace pinned::own_stage {

using td::Candidates;
using Action = std::function<void(Candidates&)>;

struct OnApply {
  void apply(Candidates& candidates) const { action(candidates); }
  Action action;
};

struct OnMask {
  void mask(Candidates& candidates) const { action(candidates); }
  Action action;
};

static_assert(td::Stage<OnApply> && td::Stage<OnMask> && !td::Stage<int>);
static_assert(td::LogitFunction<double (*)(double)> && !td::LogitFunction<void (*)()>);

inline Tokens masked(const Action& action, const Row& row = tenths) {
  return ids_of(sampler_with(OnMask{action}).distribution(row));
}

inline Tokens kept(const Action& action, const Row& row = tenths) {
  return ids_of(sampler_with(OnApply{action}).distribution(row));
}

inline double chance_of_first(const Action& action) {
  return sampler_with(OnApply{action}).distribution(tenths).at(0).probability;
}

TEST_CASE("4d4a1d7: a stage masks and cuts") {
  static const std::array<std::uint32_t, 1> words{0b0101};
  const td::Cut three{.min_keep = 3};
  CHECK(masked([](Candidates& c) { c.allow(words); }) == Tokens{0, 2});
  CHECK(masked([](Candidates& c) { c.ban(Tokens{1}); }) == Tokens{0, 2, 3});
  static const Tokens last{3};
  CHECK(masked([](Candidates& c) { c.avoid(last); }) == Tokens{0, 1, 2});
  CHECK(masked([](Candidates& c) { c.repair(); }, {std::nanf(""), 0}) == Tokens{0, 1});
  CHECK(kept([](Candidates& c) { c.keep_top(2); }) == Tokens{1, 3});
  CHECK(kept([](Candidates& c) { c.keep_top(1, td::Ties::keep_all); }, {1, 0, 1}) == Tokens{0, 2});
  CHECK(kept([](Candidates& c) { c.keep_mass(0.6); }) == Tokens{1, 3});
  CHECK(kept([&](Candidates& c) { c.keep_mass(0.05, 0, three); }) == Tokens{0, 2, 3});
  CHECK(kept([](Candidates& c) { c.keep_between(0.5, 1.2); }) == Tokens{2, 3});
  CHECK(kept([&](Candidates& c) { c.keep_between(5, 6, three); }) == Tokens{1, 2, 3});
  CHECK(kept([](Candidates& c) { c.keep_within(0.5); }) == Tokens{1, 3});
  CHECK(kept([&](Candidates& c) { c.keep_within(0, three); }) == Tokens{1, 2, 3});
}

TEST_CASE("4d4a1d7: a stage changes logits") {
  static const Tokens second{1};
  const auto to_zero = [](double /*logit*/) { return 0.0; };
  const auto second_to_zero = [](td::Token id, double logit) { return id == 1 ? 0 : logit; };
  CHECK(is_close(chance_of_first([](Candidates& c) { c.temper(0.5); }), 1.0 / 30));
  CHECK(is_close(chance_of_first([&](Candidates& c) { c.edit(second, to_zero); }), 1.0 / 7));
  CHECK(is_close(chance_of_first([&](Candidates& c) { c.edit(second, second_to_zero); }), 1.0 / 7));
  CHECK(
      is_close(chance_of_first([&](Candidates& c) { c.lower(second, second_to_zero); }), 1.0 / 7));
  CHECK(is_close(chance_of_first([&](Candidates& c) { c.transform(to_zero); }), 0.25));
  CHECK(is_close(chance_of_first([&](Candidates& c) { c.transform(second_to_zero); }), 1.0 / 7));
  const auto inverse = [](double probability) { return -std::log(probability); };
  CHECK(is_close(chance_of_first([&](Candidates& c) { c.reweigh(inverse); }), 12.0 / 25));
}

TEST_CASE("4d4a1d7: a stage reads its step") {
  bool ran = false;
  const auto read = [&](Candidates& c) {
    ran = true;
    CHECK(c.history().size() == 1);
    CHECK(c.inputs().guidance.size() == 4);
    const td::DrawIndex index = c.draw_index();
    CHECK(index.stream == 3);
    CHECK(index.position == 0);
    CHECK(c.vocabulary_size() == 4);
    CHECK(c.kernels().name == td::default_kernels().name);
    c.shift(1);
    const td::Candidate best = c.top(2)[0];
    CHECK(best.id == 1);
    CHECK(is_close(best.logit, std::log(4.0) + 1));
    CHECK(c.count() == 4);
    CHECK(c.count(2) == 2);
    CHECK(is_close(c.logit(0), 1));
    const td::Moments moments = c.moments();
    CHECK(moments.count == 4);
    CHECK(is_close(moments.mean, std::log(24.0) / 4 + 1));
    CHECK(is_close(moments.deviation, 0.5206264));
    const td::SoftmaxSummary summary = c.softmax();
    CHECK(is_close(summary.log_total, std::log(10.0) + 1));
    CHECK(is_close(summary.top_logprob, std::log(0.4)));
    CHECK(is_close(summary.entropy, entropy_of_tenths));
    CHECK(is_close(c.top_logprob(), std::log(0.4)));
    CHECK(c.ok());
  };
  td::AnySampler sampler{OnApply{read}, td::Philox{1, 3}};
  sampler.prompt({2});
  sampler.sample(tenths, {.guidance = tenths});
  CHECK(ran);
}

TEST_CASE("4d4a1d7: a stage fails its step") {
  const auto failure = [](const Action& action) {
    return code_of(sampler_with(OnApply{action}).try_sample(tenths));
  };
  const td::Error own{td::ErrorCode::unsupported, "no"};
  const auto overflow = [](double /*logit*/) { return -banned; };
  CHECK(failure([&](Candidates& c) { c.fail(own); }) == td::ErrorCode::unsupported);
  CHECK(failure([](Candidates& c) { c.require_ids(Tokens{4}); }) == td::ErrorCode::bad_token);
  CHECK(failure([&](Candidates& c) { c.transform(overflow); }) == td::ErrorCode::overflow);
  CHECK(failure([](Candidates& c) { c.ban(Tokens{0, 1, 2, 3}); }) == td::ErrorCode::no_candidates);
}

/// Has every hook, and notes what each is given.
struct Witness {
  static constexpr std::string_view name = "witness";

  void describe(td::Description& out) const {
    out.add("level", 2);
    out.add_list("ids", std::span<const td::Token>{taken});
  }
  void apply(Candidates& /*candidates*/) const {}
  void drawn(const td::Drawn& draw) { last_draw = draw; }
  [[nodiscard]] bool allows(td::Token token) const { return token != 99; }
  void accept(td::Token /*token*/, const td::History& history) { rebuild(history); }
  void rollback(td::Count count) { undone += count; }
  [[nodiscard]] bool is_finished() const { return undone > 0; }
  [[nodiscard]] Tokens forced_tokens() const { return {3}; }
  void reset() { undone = 0; }
  void rebuild(const td::History& history) { taken = tokens_in(history.tokens()); }
  void reserve(const td::Capacity& capacity) {
    room = capacity.vocabulary * capacity.tokens + capacity.history.size();
  }
  void limit(const td::Limits& limits) { depth = limits.rollback_depth; }
  void save(td::StateWriter& out) const { out.write_count(undone); }
  void restore(td::StateReader& in) { undone = in.read_count(); }

  td::Drawn last_draw{.token = -1, .probability = 0, .prior_probability = 0};
  Tokens taken{};
  td::Count undone = 0;
  td::Count room = 0;
  td::Count depth = 0;
};

TEST_CASE("4d4a1d7: the hooks of a stage") {
  td::AnySampler sampler = sampler_with(Witness{});
  const auto witness = [&] { return *sampler.find<Witness>(); };
  sampler.limit({.rollback_depth = 8});
  sampler.reserve(4, 10);
  sampler.prompt({2});
  CHECK(witness().depth == 8);
  CHECK(witness().room == 40);
  CHECK(witness().taken == Tokens{2});
  CHECK(sampler.describe().starts_with("witness(level=2, ids=[2])"));

  const td::Token token = sampler.sample(tenths);
  CHECK(witness().taken == Tokens{2, token});
  CHECK(witness().last_draw.token == token);
  CHECK(is_close(witness().last_draw.probability, std::exp(sampler.logprob(tenths, token))));
  CHECK(code_of(sampler.try_accept(99)) == td::ErrorCode::forbidden_token);
  CHECK(td::forced_tokens(sampler) == Tokens{3});

  sampler.rollback(1);
  CHECK(td::is_finished(sampler));
  sampler.reset();
  CHECK_FALSE(td::is_finished(sampler));
}

}  // namespace pinned::own_stage
