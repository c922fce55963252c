#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <vector>

#include "support/allocations.hpp"
#include "support/rows.hpp"
#include "tokendraw/tokendraw.hpp"

namespace learning_test {

namespace td = tokendraw;
using Stages = std::vector<td::AnyStage>;

/// Makes all tokens equally likely, and notes its runs and what it is told.
struct Flatten {
  void apply(td::Candidates& candidates) const {
    ++runs;
    candidates.reweigh([](double) { return 0.0; });
  }
  void drawn(const td::Drawn& draw) { last = draw; }

  mutable int runs = 0;
  td::Drawn last{};
};

TEST_CASE("A stage learns the probability before a reweigh from one run of the pipeline") {
  const std::vector<float> row = support::zipf_row(3000, support::flat, 1);
  const td::Temperature warm{1.5};
  // The reweigh meets a plain view, one with pending or stored edits, a short list and a long one.
  for (const Stages& before : {Stages{warm}, Stages{td::RepetitionPenalty{2}, warm},
                               Stages{td::LogitBias{{{7, 3.0}}}, warm}, Stages{warm, td::TopK{20}},
                               Stages{td::TopK{2900}, warm}}) {
    td::AnySampler judge{before, td::Philox{1}};
    td::AnySampler sampler{Stages{before, Flatten{}, td::TopK{10}}, td::Philox{1}};
    sampler.reserve(3000, 40);
    for (int step = 1; step <= 40; ++step) {
      td::Logprobs out{.kind = td::LogprobKind::final};
      td::Token token = 0;
      CHECK(support::bytes_allocated_by([&] { token = sampler.sample(row, out); }) == 0);
      const Flatten& stage = *sampler.find<Flatten>();
      REQUIRE(stage.runs == step);
      CHECK(std::abs(stage.last.probability - 0.1) < 1e-12);
      const double prior = judge.logprob(row, token, td::LogprobKind::final);
      CHECK(std::abs(std::log(stage.last.prior_probability) - prior) < 1e-5);
      judge.accept(token);
    }
  }
}

}  // namespace learning_test
