// Our stages against llama.cpp's library. docs/stages.md lists the deliberate differences.

#include <catch2/catch_test_macros.hpp>

#ifndef TOKENDRAW_HAS_LLAMA_CPP

#include "support/data.hpp"

TEST_CASE("The stages agree with llama.cpp") {
  SKIP_OUTSIDE_CI("llama.cpp was not found: run .ci/setup");
}

#else

#include <algorithm>
#include <cmath>
#include <iterator>

#include "support/llama_chain.hpp"
#include "support/random_stages.hpp"
#include "support/real_rows.hpp"
#include "support/sampling.hpp"
#include "tokendraw/testing.hpp"

namespace td = tokendraw;
using namespace support;

namespace {

llama_sampler* llama_twin(const StageSpec& s, int size) {
  const auto f = [&](std::size_t at) { return static_cast<float>(s[at]); };
  const auto n = [&](std::size_t at) { return static_cast<int>(s[at]); };
  if (s.name == "temperature") return llama_sampler_init_temp(f(0));
  if (s.name == "dynamic_temperature") return llama_sampler_init_temp_ext(f(0), f(1), f(2));
  if (s.name == "top_k") return llama_sampler_init_top_k(n(0));
  if (s.name == "top_p") return llama_sampler_init_top_p(f(0), n(1));
  if (s.name == "min_p") return llama_sampler_init_min_p(f(0), n(1));
  if (s.name == "typical") return llama_sampler_init_typical(f(0), n(1));
  if (s.name == "top_n_sigma") return llama_sampler_init_top_n_sigma(f(0));
  if (s.name == "xtc") return llama_sampler_init_xtc(f(0), f(1), n(3), 1);
  if (s.name == "repetition") return support::llama_penalties(n(1), f(0), 0, 0);
  if (s.name == "frequency") return support::llama_penalties(n(1), 1, f(0), 0);
  if (s.name == "presence") return support::llama_penalties(n(1), 1, 0, f(0));
  if (s.name == "dry") return support::llama_dry(n(3), f(0), f(1), n(2), n(3), s.lists);
  if (s.name == "mirostat1") return llama_sampler_init_mirostat(size, 1, f(0), f(1), 100);
  if (s.name == "mirostat2") return llama_sampler_init_mirostat_v2(1, f(0), f(1));
  if (s.name == "adaptive_p") return llama_sampler_init_adaptive_p(f(0), f(1), 1);
  std::vector<llama_logit_bias> biases;
  for (const td::Token id : s.ids()) biases.push_back({id, f(biases.size())});
  return llama_sampler_init_logit_bias(size, static_cast<int>(biases.size()), biases.data());
}

td::testing::ReferenceRow row_from(const llama_token_data_array& array, std::size_t size) {
  td::testing::ReferenceRow row{std::vector(size, td::testing::cut)};
  for (const llama_token_data& record : std::span{array.data, array.size})
    row[record.id] = record.logit;
  return row;
}

td::testing::ReferenceRow llama_result(const StageSpec& spec, std::span<const float> row,
                                       const Tokens& history = {}) {
  LlamaChain chain{{llama_twin(spec, static_cast<int>(row.size()))}};
  for (const td::Token token : history) chain.accept(token);
  return row_from(chain.apply(row), row.size());
}

td::AnySampler our_twin(const StageSpec& spec, const Tokens& history = {}) {
  td::AnySampler sampler = make_sampler({spec}, td::Philox{1});
  sampler.prompt(history);
  return sampler;
}

std::size_t in_one_only(const Tokens& a, const Tokens& b) {
  Tokens differing;
  std::set_symmetric_difference(a.begin(), a.end(), b.begin(), b.end(),
                                std::back_inserter(differing));
  return differing.size();
}

double total_variation(const td::AnySampler& ours, std::span<const float> row,
                       const td::testing::ReferenceRow& theirs) {
  const std::vector<double> p = theirs.probabilities();
  double sum = 0;
  for (const auto [id, probability] : ours.distribution(row))
    sum += std::max(probability - p[id], 0.0);
  return sum;
}

std::vector<StageSpec> stateless_specs(Choices& c, const Tokens& likely) {
  const double keep = c.among({1, 1, 3, 20});
  const double window = c.among({4, 64, 1000});
  return {{"temperature", {c.one_in(8) ? 0 : c.real(0.2, 2.5)}},
          {"dynamic_temperature", {c.real(0.5, 1.5), c.real(0.1, 1), c.real(0.5, 2)}},
          {"top_k", {std::floor(std::pow(10, c.real(0, 3.5)))}},
          {"top_p", {c.real(0.05, 0.98), keep}},
          {"min_p", {std::pow(10, c.real(-4, -0.1)), keep}},
          {"typical", {c.real(0.05, 0.98), keep}},
          {"top_n_sigma", {c.real(0.2, 3), 1}},
          {"xtc", {1, c.real(0.01, 0.3), 0, keep}},
          {"repetition", {c.real(0.7, 2), window, 1}},
          {"frequency", {c.real(-0.1, 1), window, 1}},
          {"presence", {c.real(-1, 2), window, 1}},
          {"dry",
           {c.real(0.1, 2), c.real(1, 2), c.among({0, 1, 2, 2, 3}), window},
           {{likely[5]}, {likely[0], likely[4]}}},
          {"logit_bias",
           {c.real(-5, 5), c.real(-5, 5), -HUGE_VAL},
           {{likely[2], likely[2], likely[0]}}}};
}

/// Its float32 entropy can also swap a token at one end of the typical band for one at the other.
bool typical_is_close(const StageSpec& spec, std::span<const float> logits, double drift) {
  if (spec.name != "typical") return false;
  td::testing::ReferenceRow row{logits};
  td::testing::typical(row, spec[0], spec.count(1));
  return row.margin() < 10 * drift;
}

/// llama.cpp works in float32, so its cut may differ from ours by as many tokens as ours moves when
/// the setting changes by `drift`. Gives the number of stages that kept the very same set.
int compare_stateless(Choices& c, std::span<const float> row, double drift) {
  const Tokens likely = td::testing::ReferenceRow{row}.ranked();
  Tokens history = random_tokens(c, 7, 200);
  for (td::Token& token : history) token = likely[token];

  int same = 0;
  for (const StageSpec& spec : stateless_specs(c, likely)) {
    const td::AnySampler ours = our_twin(spec, history);
    const td::testing::ReferenceRow theirs = llama_result(spec, row, history);
    CAPTURE(row.size(), ours.describe());
    const std::size_t differing = in_one_only(kept_by(ours, row), theirs.kept());
    if (differing == 0) {
      CHECK(total_variation(ours, row, theirs) <
            (spec.name == "dynamic_temperature" ? drift : 1e-5));
      ++same;
      continue;
    }
    StageSpec lower = spec;
    StageSpec higher = spec;
    lower.numbers[spec.name == "xtc" ? 1 : 0] *= 1 - drift;
    higher.numbers[spec.name == "xtc" ? 1 : 0] *= 1 + drift;
    const std::size_t moved =
        in_one_only(kept_by(our_twin(lower), row), kept_by(our_twin(higher), row));
    CHECK(differing <= moved + (typical_is_close(spec, row, drift) ? 2 : 0));
  }
  return same;
}

/// llama.cpp draws, and we are led to the same token, so that both learn from it.
void compare_learner(const StageSpec& spec, const std::vector<std::span<const float>>& rows,
                     double drift) {
  td::AnySampler ours = our_twin(spec);
  LlamaChain chain{{llama_twin(spec, static_cast<int>(rows[0].size()))}};
  for (const std::span<const float> row : rows) {
    CAPTURE(row.size(), ours.describe(), ours.history().size());
    const llama_token_data_array array = chain.apply(row);
    const td::Token token = array.data[array.selected].id;
    const td::testing::ReferenceRow theirs = row_from(array, row.size());
    const auto differing = static_cast<double>(in_one_only(kept_by(ours, row), theirs.kept()));
    REQUIRE(differing <= 10 * drift * static_cast<double>(array.size));
    REQUIRE(total_variation(ours, row, theirs) < 10 * drift);

    double u = 0;
    for (const auto [id, p] : ours.distribution(row)) u += id < token ? p : id == token ? p / 2 : 0;
    ours.generator() = FixedUniform{u};
    REQUIRE(ours.sample(row) == token);
    chain.accept(token);
  }
}

void compare_learners(Choices& c, const std::vector<std::span<const float>>& rows, double drift) {
  compare_learner({"mirostat1", {c.real(1, 5), c.real(0.05, 0.5)}}, rows, drift);
  compare_learner({"mirostat2", {c.real(1, 5), c.real(0.05, 0.5)}}, rows, drift);
  compare_learner({"adaptive_p", {c.real(0.1, 0.9), c.real(0.5, 0.99)}}, rows, drift);
}

}  // namespace

TEST_CASE("The stages agree with llama.cpp on random rows", "[heavy]") {
  int same = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Choices c{seed};
    const auto size = static_cast<std::size_t>(std::pow(10, c.real(1, 3.5)));
    std::vector<Row> rows(8);
    for (Row& row : rows) {
      row = zipf_row(size, c.real(0.9, 2.2), c.below(60'000));
      for (float& logit : row) logit += 3;
    }
    same += compare_stateless(c, rows[0], 1e-4);
    compare_learners(c, {rows.begin(), rows.end()}, 1e-4);
  }
  CAPTURE(same);
  CHECK(same >= 200 * 13 - 10);
}

TEST_CASE("The stages agree with llama.cpp on real rows", "[heavy]") {
  if (real_rows().empty()) SKIP_OUTSIDE_CI("no recorded logits: run .ci/setup");
  Choices c{1};
  for (const RealRows& recorded : real_rows()) {
    std::vector<std::span<const float>> rows;
    int same = 0;
    for (std::size_t at = 0; at < recorded.logits.rows; at += 4) {
      same += compare_stateless(c, rows.emplace_back(recorded.logits.row(at)), 3e-3);
    }
    CAPTURE(recorded.model, same);
    CHECK(same >= 12 * std::ssize(rows));
    compare_learners(c, rows, 3e-3);
  }
}

TEST_CASE("Where we differ from llama.cpp on purpose") {
  const auto check_kept = [](const StageSpec& spec, const Row& row, const Tokens& ours,
                             const Tokens& theirs) {
    CHECK(kept_by(our_twin(spec), row) == ours);
    CHECK(llama_result(spec, row).kept() == theirs);
  };
  SECTION("its float32 sum loses a long tail") {
    Row row(151'936, -17);
    row[0] = 0;
    CHECK(kept_by(our_twin({"top_p", {0.995, 1}}), row).size() == 30'378);
    CHECK(llama_result({"top_p", {0.995, 1}}, row).kept().size() == 1);
  }
  SECTION("our thresholds have slack") {
    check_kept({"top_p", {0.9000005, 1}}, logs_of({0.6, 0.3, 0.1}), {0, 1}, {0, 1, 2});
    check_kept({"min_p", {0.5000004, 1}}, logs_of({0.6, 0.3, 0.1}), {0, 1}, {0});
  }
  SECTION("its typical needs more than the mass") {
    CHECK(kept_by(our_twin({"typical", {0.5, 1}}), Row(4, 0)).size() == 2);
    CHECK(llama_result({"typical", {0.5, 1}}, Row(4, 0)).kept().size() == 3);
  }
  SECTION("a masked token changes its typical set") {
    check_kept({"typical", {0.2, 1}}, logs_of({0.4, 0.25, 0.2, 0.15}), {1}, {1});
    check_kept({"typical", {0.2, 1}}, logs_of({0.4, 0.25, 0.2, 0.15, 0}), {1}, {0});
  }
  SECTION("its dynamic temperature counts masked tokens") {
    const StageSpec spec{"dynamic_temperature", {1, 0.5, 1}};
    const Row masked{0, 1, -inf, -inf};
    CHECK(total_variation(our_twin(spec), masked, llama_result(spec, masked)) > 0.05);
    CHECK(total_variation(our_twin(spec), Row{0, 1}, llama_result(spec, Row{0, 1})) < 1e-6);
  }
  SECTION("its mirostat learns from a draw that is never accepted") {
    const StageSpec spec{"mirostat2", {1.25, 0.5}};
    const Row row = logs_of({0.5, 0.25, 0.15, 0.1});
    td::AnySampler ours = our_twin(spec);
    LlamaChain chain{{llama_twin(spec, 4)}};
    std::size_t their_most = 0;
    for (int step = 0; step < 8; ++step) {
      ours.draw(row);
      their_most = std::max(their_most, chain.apply(row).size);
    }
    CHECK(kept_by(ours, row).size() == 2);
    CHECK(their_most > 2);
  }
  SECTION("it takes a broken row, and a bias past the vocabulary") {
    const Row broken{1, support::nan, 2};
    CHECK(LlamaChain{{llama_sampler_init_dist(1)}}.draw(broken) == 2);
    CHECK_FALSE(sampler_of().try_draw(broken));
    const StageSpec stray{"logit_bias", {1}, {{7}}};
    CHECK(llama_result(stray, Row(2, 0)).kept() == Tokens{0, 1});
    CHECK_FALSE(our_twin(stray).try_draw(Row(2, 0)));
  }
}

#endif
