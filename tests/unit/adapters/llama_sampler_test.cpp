#include <algorithm>
#include <catch2/catch_approx.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <new>
#include <stdexcept>
#include <string>

#include "support/rows.hpp"
#include "support/toy_model.hpp"
#include "tokendraw/testing.hpp"
#include "unit/adapters/common.hpp"

namespace {

using Row = std::vector<float>;

/// A row as llama.cpp hands it to a sampler, after that sampler's `apply`.
struct Applied {
  Applied(const llama_sampler_ptr& sampler, const Row& row) {
    for (const float logit : row)
      records.push_back({static_cast<td::Token>(records.size()), logit, 0.5F});
    array = {records.data(), records.size(), -1, false};
    llama_sampler_apply(sampler.get(), &array);
    REQUIRE(static_cast<std::size_t>(array.selected) < array.size);
    token = array.data[array.selected].id;
  }

  std::vector<llama_token_data> records;
  llama_token_data_array array{};
  td::Token token = 0;
};

Tokens run(const llama_sampler_ptr& sampler, const Row& row, int count) {
  Tokens tokens;
  for (int at = 0; at < count; ++at)
    llama_sampler_accept(sampler.get(), tokens.emplace_back(Applied{sampler, row}.token));
  return tokens;
}

Tokens run(td::AnySampler sampler, const Row& row, int count) {
  Tokens tokens;
  for (int at = 0; at < count; ++at) tokens.push_back(sampler.sample(row));
  return tokens;
}

/// Throws from the hook that `*where` names.
struct Thrower {
  explicit Thrower(const std::string* hook) : where{hook} {}
  Thrower(const Thrower& other) : where{other.where} { maybe_throw("copy"); }
  Thrower& operator=(const Thrower&) = delete;

  void apply(td::Candidates& /*candidates*/) const { maybe_throw("apply"); }
  void accept(td::Token /*token*/) const { maybe_throw("accept"); }
  void reset() const { maybe_throw("reset"); }

  void maybe_throw(const std::string& hook) const {
    if (*where == hook) throw std::logic_error{hook};
    if (*where == "memory in " + hook) throw std::bad_alloc{};
  }

  const std::string* where;
};

}  // namespace

TEST_CASE("the adapter gives the sampler's tokens, after a clone and a reset too") {
  auto fresh = stateful_sampler();
  fresh.set_draw_rule(GENERATE(td::DrawRule::cumulative, td::DrawRule::race));
  const Row row = support::ToyModel{GENERATE(8U, 1000U)}({});
  const Tokens prompt{td::argmax(row), 1, 1, 2};
  auto direct = fresh;
  direct.prompt(prompt);
  const Tokens expected = run(direct, row, 40);

  const llama_sampler_ptr adapter{td::to_llama_sampler(fresh)};
  CHECK(llama_sampler_name(adapter.get()) == std::string{"tokendraw"});
  for (int round = 0; round < 2; ++round) {
    for (const td::Token token : prompt) llama_sampler_accept(adapter.get(), token);
    const llama_sampler_ptr early{llama_sampler_clone(adapter.get())};
    CHECK(run(adapter, row, 15) == Tokens(expected.begin(), expected.begin() + 15));
    const llama_sampler_ptr late{llama_sampler_clone(adapter.get())};
    CHECK(run(adapter, row, 25) == Tokens(expected.begin() + 15, expected.end()));
    CHECK(run(late, row, 25) == Tokens(expected.begin() + 15, expected.end()));
    CHECK(run(early, row, 40) == expected);
    CHECK_FALSE(td::take_error(adapter.get()));
    llama_sampler_reset(adapter.get());
  }
}

TEST_CASE("records give the tokens and the probabilities of their row, whatever reads them") {
  const td::Temperature cooler{0.8};
  const std::vector<std::vector<td::AnyStage>> pipelines{
      {td::TopK{40}, td::TopP{0.95}, td::MinP{0.05}, cooler},
      {cooler, td::TopP{0.95}},
      {td::TopK{1000}},
      {td::LogitBias{{{77, 9.0}}}, td::TopK{5}},
      {td::AllowedTokens{{3, 2500, 5002}}, td::TopK{2}},
      {td::FrequencyPenalty{2}, td::TopK{5}},
      {td::Typical{0.9}}};
  Row row = support::zipf_row(5003, GENERATE(support::peaked, support::flat), 1);
  row.back() = 0.5F;  // The top token is in the last, partial block.
  row[130] = -HUGE_VALF;
  for (const std::vector<td::AnyStage>& stages : pipelines) {
    const td::AnySampler direct{stages, td::Philox{7}};
    const llama_sampler_ptr adapter{td::to_llama_sampler(direct)};
    const Applied applied{llama_sampler_ptr{td::to_llama_sampler(direct)}, row};
    for (const auto [id, probability] : direct.distribution(row))
      REQUIRE(applied.records[static_cast<std::size_t>(id)].p == static_cast<float>(probability));
    CHECK(run(adapter, row, 10) == run(direct, row, 10));
  }
}

TEST_CASE("a bad logit among many records is named, or repaired, or hidden by a mask") {
  Row row = support::ToyModel{1000}({});
  const td::Token bad = GENERATE(300, 999);
  row[static_cast<std::size_t>(bad)] = GENERATE(NAN, HUGE_VALF);
  td::Sampler plain{td::TopK{40}, td::Philox{1}};
  const llama_sampler_ptr adapter{td::to_llama_sampler(plain)};
  CHECK(Applied{adapter, row}.token == LLAMA_TOKEN_NULL);
  CHECK(td::take_error(adapter.get()).value().what() ==
        std::string{plain.try_sample(row).error().what()});

  for (const td::AnyStage& cure :
       {td::AnyStage{td::RepairLogits{}}, td::AnyStage{td::BannedTokens{{bad}}}}) {
    const td::AnySampler cured{std::vector<td::AnyStage>{cure, td::TopK{40}}, td::Philox{1}};
    CHECK(run(llama_sampler_ptr{td::to_llama_sampler(cured)}, row, 10) == run(cured, row, 10));
  }
}

TEST_CASE("a second apply is a second draw, and only the accepted one teaches") {
  const Row row = support::ToyModel{300}({});
  auto direct = stateful_sampler();
  const llama_sampler_ptr adapter{td::to_llama_sampler(direct)};
  for (int step = 0; step < 30; ++step) {
    REQUIRE(Applied{adapter, row}.token == direct.draw(row));
    REQUIRE(run(adapter, row, 1)[0] == direct.sample(row));
  }
}

TEST_CASE("after llama.cpp's filters it takes any subset in any order, and fills in p") {
  const Row row = support::ToyModel{500, 3, 12}({});
  const std::int32_t k = GENERATE(10, 500);
  const auto ours = td::Sampler{td::TopP{0.8}, td::Philox{9}};
  const llama_sampler_ptr chain =
      chain_of({llama_sampler_init_top_k(k), td::to_llama_sampler(ours)});
  const Applied applied{chain, row};

  td::testing::ReferenceRow expected{row};
  td::testing::top_k(expected, k);
  td::testing::top_p(expected, 0.8);
  const std::vector<double> p = expected.probabilities();
  for (const llama_token_data& record : std::span{applied.array.data, applied.array.size}) {
    REQUIRE(record.p == Catch::Approx(p[static_cast<std::size_t>(record.id)]));
    REQUIRE(record.logit == row[static_cast<std::size_t>(record.id)]);
  }
  td::Philox random{9};
  CHECK(applied.token == expected.draw(td::uniform(random)));
}

TEST_CASE("a failed step selects the fallback, keeps its error and changes nothing") {
  const Row row{1, 2, 3, 2};
  const Row broken{1, std::nanf(""), 3, 2};
  CHECK(Applied{llama_sampler_ptr{td::to_llama_sampler(stateful_sampler())}, broken}.token ==
        LLAMA_TOKEN_NULL);

  const llama_sampler_ptr chain = chain_of({td::to_llama_sampler(stateful_sampler(), 2)});
  CHECK(run(chain, broken, 3) == Tokens{2, 2, 2});
  const std::optional<td::Error> error = td::take_error(chain.get());
  REQUIRE(error);
  CHECK(error->what() == std::string{"the logit at index 1 is NaN"});
  CHECK_FALSE(td::take_error(chain.get()));
  CHECK(run(chain, row, 30) == run(stateful_sampler(), row, 30));

  llama_sampler_accept(chain.get(), -5);
  CHECK(td::take_error(chain.get()).value().code() == td::ErrorCode::bad_token);
  CHECK_FALSE(td::take_error(chain_of({llama_sampler_init_greedy()}).get()));
}

TEST_CASE("no exception crosses llama.cpp's interface") {
  std::string where;
  const llama_sampler_ptr adapter{
      td::to_llama_sampler(td::Sampler{Thrower{&where}, td::Philox{1}})};
  where = GENERATE("apply", "accept", "copy", "reset");
  run(adapter, Row{1, 2}, 1);
  CHECK((llama_sampler_ptr{llama_sampler_clone(adapter.get())} == nullptr) == (where == "copy"));
  if (where == "reset") llama_sampler_reset(adapter.get());
  CHECK(td::take_error(adapter.get()).value().what() == "an exception was thrown: " + where);
}

TEST_CASE("a step without memory selects the fallback and keeps an error") {
  std::string where;
  const llama_sampler_ptr adapter{
      td::to_llama_sampler(td::Sampler{Thrower{&where}, td::Philox{1}}, 7)};
  where = "memory in apply";
  CHECK(run(adapter, Row{1, 2}, 1) == Tokens{7});
  CHECK(td::take_error(adapter.get()).value().code() == td::ErrorCode::limit_exceeded);
}

TEST_CASE("a null context or vocabulary is an error") {
  CHECK(td::try_logits_of(nullptr).error().code() == td::ErrorCode::bad_input);
  CHECK(td::try_to_vocabulary(nullptr).error().code() == td::ErrorCode::bad_vocabulary);
}
