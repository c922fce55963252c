// The sampler, its reports, and batches.

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <tokendraw/sampler/any_sampler.hpp>
#include <tokendraw/sampler/batch.hpp>
#include <tokendraw/sampler/pipeline.hpp>
#include <tokendraw/sampler/sampler.hpp>
#include <utility>

#include "checks.hpp"

namespace pinned::sampling {

/// Leaves 4/13 for token 2 and 9/13 for token 3 of `tenths`.
inline auto chain() {
  return td::Sampler{td::Pipeline{td::Temperature{0.5}, td::TopK{2}, td::BannedTokens{{1}}},
                     td::Philox{42}};
}

TEST_CASE("4d4a1d7: each way to draw takes one uniform number") {
  auto sampler = chain();
  td::Philox twin{42};
  const auto expected = [&] { return td::uniform(twin) < 4.0 / 13 ? 2 : 3; };
  td::Workspace workspace;
  const td::StepInputs inputs{.mask = {}, .guidance = {}, .workspace = &workspace};
  td::Logprobs out;
  sampler.reserve(4, 20);
  sampler.reserve(4, 20, &workspace);
  CHECK(sampler.try_reserve(4, 20, &workspace).has_value());
  CHECK(code_of(sampler.try_reserve(-1, 20)) == td::ErrorCode::bad_parameter);

  CHECK(sampler.sample(tenths) == expected());
  CHECK(sampler.sample(tenths, inputs) == expected());
  CHECK(sampler.sample(tenths, out) == expected());
  CHECK(sampler.sample(tenths, out, inputs) == expected());
  CHECK(sampler.try_sample(tenths).value() == expected());
  CHECK(sampler.try_sample(tenths, inputs).value() == expected());
  CHECK(sampler.try_sample(tenths, out).value() == expected());
  CHECK(sampler.try_sample(tenths, out, inputs).value() == expected());
  CHECK(sampler.draw(tenths) == expected());
  CHECK(sampler.draw(tenths, inputs) == expected());
  CHECK(sampler.draw(tenths, out) == expected());
  CHECK(sampler.draw(tenths, out, inputs) == expected());
  CHECK(sampler.try_draw(tenths).value() == expected());
  CHECK(sampler.try_draw(tenths, inputs).value() == expected());
  CHECK(sampler.try_draw(tenths, out).value() == expected());
  CHECK(sampler.try_draw(tenths, out, inputs).value() == expected());
  CHECK(sampler.history().size() == 8);
  CHECK(std::as_const(sampler).generator() == twin);

  const td::DrawCounts counts = sampler.draw_counts();
  CHECK(counts.draws == 16);
  CHECK(counts.float64 <= counts.refined);

  td::AnySampler erased = sampler;
  CHECK(erased.sample(tenths) == expected());
  CHECK(sampler.describe() == erased.describe());
  sampler.generator().seek(0);
  CHECK(sampler.sample(tenths) == chain().sample(tenths));
}

TEST_CASE("4d4a1d7: history, rollback, forks and states") {
  auto sampler = chain();
  sampler.limit({.rollback_depth = 2, .history = 9});
  CHECK(sampler.try_limit({.rollback_depth = 2, .history = td::unlimited}).has_value());
  sampler.prompt({3});
  sampler.prompt(Tokens{0});
  CHECK(sampler.try_prompt(Tokens{1}).has_value());
  for (const td::Token token : {2, 3, 0}) sampler.accept(token);
  CHECK(code_of(sampler.try_accept(-1)) == td::ErrorCode::bad_token);
  CHECK(code_of(sampler.try_rollback(3)) == td::ErrorCode::bad_rollback);
  sampler.rollback(1);

  const td::History& history = sampler.history();
  CHECK(history.prompt_size() == 3);
  CHECK(history.output_size() == 2);
  CHECK(history.undoable() == 1);
  CHECK(history.limits().rollback_depth == 2);
  CHECK(tokens_in(history.tokens()) == Tokens{3, 0, 1, 2, 3});
  CHECK(tokens_in(history.output()) == Tokens{2, 3});
  CHECK(tokens_in(history.last(3)) == Tokens{1, 2, 3});
  CHECK(tokens_in(history.last(3, td::Prompt::excluded)) == Tokens{2, 3});
  CHECK(history.counts(5, td::Prompt::included)[3] == 2);
  CHECK(history.counts(5, td::Prompt::included).ids().size() >= 4);

  CHECK(sampler.fork(4).generator() == td::Philox{42, 4});
  CHECK(sampler.try_fork(4).value().history().size() == 5);
  CHECK(std::as_const(sampler).find<td::TopK>() == sampler.find<td::TopK>());
  CHECK(sampler.find<td::TopP>() == nullptr);

  const std::vector<std::byte> state = sampler.save();
  CHECK(sampler.try_save().value() == state);
  sampler.reset();
  CHECK(sampler.history().size() == 0);
  sampler.restore(state);
  CHECK(sampler.history().size() == 5);
  CHECK(code_of(sampler_with(td::Greedy{}).try_restore(state)) == td::ErrorCode::bad_state);
}

TEST_CASE("4d4a1d7: logprobs, uncertainty and explanations") {
  using td::LogprobKind;
  auto sampler = chain();
  const td::StepInputs none;
  CHECK(ids_of(sampler.distribution(tenths)) == Tokens{2, 3});
  CHECK(is_close(sampler.try_distribution(tenths, none).value()[1].probability, 9.0 / 13));
  CHECK(is_close(sampler.logprob(tenths, 2), std::log(0.2)));
  CHECK(is_close(sampler.logprob(tenths, 2, LogprobKind::tempered, none), std::log(4.0 / 30)));
  CHECK(sampler.try_logprob(tenths, 0, LogprobKind::final, none).value() == banned);
  CHECK(code_of(sampler.try_logprob(tenths, 4)) == td::ErrorCode::bad_token);

  const td::Uncertainty raw = sampler.uncertainty(tenths);
  CHECK(is_close(raw.entropy, entropy_of_tenths));
  CHECK(is_close(std::log(raw.effective_choices), entropy_of_tenths));
  CHECK(sampler.try_uncertainty(tenths).value().entropy == raw.entropy);
  CHECK(sampler.try_uncertainty(tenths, LogprobKind::final, none).value().entropy < std::log(2.0));
  CHECK(sampler.uncertainty(tenths, LogprobKind::tempered, none).entropy < raw.entropy);

  td::Logprobs out{.top = 2, .kind = LogprobKind::raw};
  REQUIRE(sampler.sample(tenths, out) == 3);
  CHECK(is_close(out.chosen, std::log(0.3)));
  CHECK(out.rank == 2);
  const td::TokenLogprob best = out.alternatives.at(0);
  CHECK(best.id == 1);
  CHECK(is_close(best.logprob, std::log(0.4)));

  const td::Explanation explanation = sampler.explain(tenths);
  const td::StageEffect& last = explanation.stages.back();
  CHECK(explanation.removed_by(0) == &last);
  CHECK(explanation.removed_by(3) == nullptr);
  CHECK(last.stage == "top_k(k=2)");
  CHECK(ids_of(last.kept) == Tokens{2, 3});
  CHECK(is_close(last.mass, 13.0 / 14));
  CHECK(is_close(last.raw_mass, 0.5));
  CHECK(is_close(last.entropy, 0.6172418));
  CHECK(is_close(last.probability(2).value_or(0), 4.0 / 13));
  CHECK(sampler.explain(tenths, none).stages.at(0).stage == "logits");
  CHECK(sampler.try_explain(tenths, none).value().stages.size() == 4);
}

TEST_CASE("4d4a1d7: a list of stages, on chosen kernels") {
  const td::Kernels& kernels = *td::supported_kernels().front();
  const std::vector<td::AnyStage> stages{td::AnyStage{}, td::Pipeline{td::Guidance{2}}};
  td::AnySampler sampler{stages, td::Philox{1}, kernels};
  CHECK(sampler.kernels().name == kernels.name);
  CHECK(code_of(sampler.try_sample(tenths)) == td::ErrorCode::bad_input);
}

/// Each can be copied and moved, so that a host can keep it in a container.
template <class... T>
constexpr bool all_copyable = (std::copyable<T> && ...);
static_assert(all_copyable<td::AnyGenerator, td::AnySampler, td::AnyStage, td::Logits, td::Philox,
                           td::Vocabulary, td::Workspace, decltype(chain())>);

TEST_CASE("4d4a1d7: batches") {
  const td::AnySampler greedy = sampler_with(td::Pipeline{td::Bitmask{}, td::Greedy{}});
  std::vector<td::AnySampler> samplers = td::fork_samples(greedy, 2);
  CHECK(samplers.at(1).generator().philox()->stream() == 1);
  CHECK_FALSE(td::try_fork_samples(greedy, td::max_samples + 1).has_value());

  const auto in_turn = [](td::Count rows, const td::RowTask& task) {
    for (td::Count row = 0; row < rows; ++row) task(row);
  };
  const auto on_one_worker = [](td::Count rows, const td::RowTask& task) {
    for (td::Count row = 0; row < rows; ++row) task(row, 0);
  };
  static_assert(td::ParallelFor<decltype(in_turn)> && td::SamplerRange<decltype(samplers)>);
  const Row values{0, 1, 9, 3, 2, 0};
  std::vector<td::Result<td::Token>> tokens;
  td::sample_batch(samplers, td::LogitMatrix{.values = values, .columns = 3}, tokens, in_turn);
  CHECK(tokens.at(0).value() == 2);
  CHECK(tokens.at(1).value() == 0);
  CHECK_FALSE(td::try_sample_batch(samplers, {values, 4}, tokens, in_turn).has_value());

  const std::array<std::uint32_t, 1> second_only{0b10};
  const std::array<td::StepInputs, 2> rows{td::StepInputs{}, td::StepInputs{.mask = second_only}};
  std::array<td::Logprobs, 2> logprobs;
  std::array<td::Workspace, 1> workspaces;
  const td::BatchInputs inputs{.rows = rows, .logprobs = logprobs, .workspaces = workspaces};
  const td::LogitMatrix padded{.values = values, .columns = 2, .stride = 3};
  const std::array pointers{&samplers.front(), &samplers.back()};
  td::sample_batch(pointers, padded, tokens, on_one_worker, inputs);
  CHECK(td::try_sample_batch(pointers, padded, tokens, on_one_worker, inputs).has_value());
  CHECK(tokens.at(0).value() == 1);
  CHECK(tokens.at(1).value() == 1);
  CHECK(logprobs[1].rank == 2);
}

}  // namespace pinned::sampling
