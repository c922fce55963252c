#include <algorithm>
#include <functional>

#include "support/rows.hpp"
#include "unit/decode/common.hpp"

namespace {

using Search = td::BeamSearch<td::AnyStage>;
using Links = std::vector<td::BeamLink>;

/// Runs a search as an engine does: it follows the beams by their links alone.
std::vector<td::BeamResult> run_search(Search search, const support::ToyModel& model,
                                       const Tokens& prompt) {
  search.prompt(prompt);
  std::vector<Tokens> beams{prompt};
  while (!search.done()) {
    Rows rows;
    for (const Tokens& beam : beams) rows.push_back(model(beam));
    std::vector<Tokens> next;
    for (const auto [parent, token] : search.step(rows))
      next.push_back(joined(beams[static_cast<std::size_t>(parent)], {&token, 1}));
    beams = next;
    REQUIRE(search.live() == std::ssize(beams));
  }
  return search.results();
}

/// Every sequence with its score, best first. `row_after` gives the edited logprobs.
std::vector<td::BeamResult> exhaust(
    const std::function<td::testing::ReferenceRow(const Tokens&)>& row_after,
    const td::BeamOptions& options) {
  std::vector<td::BeamResult> all;
  const std::function<void(const Tokens&, double)> extend = [&](const Tokens& output, double sum) {
    const td::testing::ReferenceRow row = row_after(output);
    for (const td::Token token : row.kept()) {
      const Tokens longer = joined(output, {&token, 1});
      const double total = sum + row[token];
      const bool stops = std::count(options.stop_ids.begin(), options.stop_ids.end(), token) != 0;
      if (stops || std::ssize(longer) == options.max_tokens) {
        all.push_back({longer, total / std::pow(longer.size(), options.length_penalty), total,
                       stops ? td::StopReason::stop_id : td::StopReason::length});
      } else {
        extend(longer, total);
      }
    }
  };
  extend({}, 0);
  std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.score > b.score; });
  return all;
}

Row logs(std::initializer_list<double> probabilities) {
  Row row;
  for (const double probability : probabilities)
    row.push_back(static_cast<float>(std::log(probability)));
  return row;
}

}  // namespace

TEST_CASE("a beam wide enough equals exhaustive search") {
  const bool grammar = GENERATE(false, true);
  const double penalty = GENERATE(1.0, 1.4);
  const double alpha = GENERATE(-1.0, 0.0, 0.7, 2.0);
  CAPTURE(grammar, penalty, alpha);
  const support::ToyModel model{5, static_cast<std::uint64_t>(10 * (alpha + 1))};
  const Tokens prompt{2, 0};
  const td::BeamOptions options{.width = 625,
                                .max_tokens = 4,
                                .length_penalty = alpha,
                                .stop_ids = grammar ? Tokens{4} : Tokens{4, 1}};
  Stages stages{td::RepetitionPenalty{penalty}};
  if (grammar) stages.emplace_back(regex_mask(PairsLanguage::pattern, PairsLanguage::vocabulary()));

  const auto row_after = [&](const Tokens& output) {
    const Tokens all = joined(prompt, output);
    td::testing::ReferenceRow row = td::testing::ReferenceRow{model(all)}.logprobs();
    if (grammar) row.keep_only(PairsLanguage::allowed_after(output));
    td::testing::repetition_penalty(row, all, penalty);
    return row;
  };
  const std::vector<td::BeamResult> expected = exhaust(row_after, options);
  const std::vector<td::BeamResult> found = run_search({stages, options}, model, prompt);
  REQUIRE(found.size() == expected.size());
  for (std::size_t at = 0; at < found.size(); ++at) {
    REQUIRE(found[at].tokens == expected[at].tokens);
    REQUIRE(found[at].score == near(expected[at].score));
    REQUIRE(found[at].logprob == near(expected[at].logprob));
    REQUIRE(found[at].reason == expected[at].reason);
  }
}

TEST_CASE("ties go to the lower parent, then the lower token") {
  td::BeamSearch search{td::Pipeline{}, td::BeamOptions{.width = 3, .max_tokens = 3, .n_best = 2}};
  const Row even{1, 1};
  CHECK(search.step({even}) == Links{{0, 0}, {0, 1}});
  CHECK(search.step({even, even}) == Links{{0, 0}, {0, 1}, {1, 0}});
  CHECK(search.step({even, even, even}).empty());
  const std::vector<td::BeamResult> results = search.results();
  REQUIRE(results.size() == 2);
  CHECK(results[0].tokens == Tokens{0, 0, 0});
  CHECK(results[1].tokens == Tokens{0, 0, 1});
}

TEST_CASE("a stop id finishes a sequence only from among the first `width` continuations") {
  Search search{{}, {.width = 2, .stop_ids = {0}}};
  CHECK(search.step({logs({0.2, 0.5, 0.3})}) == Links{{0, 1}, {0, 2}});
  CHECK(search.results().empty());
  // Sums: 0.3 (stop), 0.21, 0.15, 0.06 (stop).
  CHECK(search.step({logs({0.6, 0.3, 0.1}), logs({0.2, 0.1, 0.7})}) == Links{{1, 2}, {0, 1}});
  REQUIRE(search.results().size() == 1);
  CHECK(search.results()[0].tokens == Tokens{1, 0});
  CHECK(search.results()[0].score == near(std::log(0.3) / 2));
}

TEST_CASE("each kind of early stopping ends the search at its own step") {
  const auto steps = [](td::EarlyStopping early) {
    Search search{{}, {.width = 1, .max_tokens = 8, .stop_ids = {0}, .early_stopping = early}};
    int count = 0;
    for (; !search.done(); ++count) search.step({logs({0.6, 0.4})});
    return count;
  };
  // The stop id scores ln 0.6 = -0.51. After n steps the live beam could reach n ln 0.4 / 8.
  CHECK(steps(td::EarlyStopping::when_full) == 1);
  CHECK(steps(td::EarlyStopping::heuristic) == 1);
  CHECK(steps(td::EarlyStopping::never) == 5);

  // Two have finished, at -1.20 and -1.13; the live beam stands at -0.36.
  const auto early = GENERATE(td::EarlyStopping::when_full, td::EarlyStopping::heuristic);
  Search search{{}, {.width = 2, .stop_ids = {0}, .early_stopping = early}};
  search.step({logs({0.3, 0.7})});
  search.step({logs({0.15, 0.7, 0.15})});
  CHECK(search.done() == (early == td::EarlyStopping::when_full));
}

TEST_CASE("beam scores on long rows are good to 1e-5, from sparse lists too") {
  const Row row = support::zipf_row(20'000, GENERATE(0.88, 1.6), 5);
  const td::testing::ReferenceRow exact = td::testing::ReferenceRow{row}.logprobs();
  const Tokens ranked = exact.ranked();
  const Tokens top(ranked.begin(), ranked.begin() + 3);
  Row top_logits;
  for (const td::Token id : top) top_logits.push_back(row[static_cast<std::size_t>(id)]);
  const td::Logits sparse = td::Logits::sparse(top, top_logits, td::log_sum_exp(row));

  for (const td::Logits& logits : {td::Logits{row}, sparse}) {
    Search search{td::BannedTokens{Tokens{top[0]}}, {.width = 1, .max_tokens = 32}};
    while (!search.done()) search.step({logits});
    CHECK(search.results()[0].tokens == Tokens(32, top[1]));
    CHECK(search.results()[0].logprob == near(32 * exact[top[1]]));
  }
  check_failure(Search{{}, {.width = 4}}.try_step({sparse}), td::ErrorCode::truncated_list, "beam");
}

TEST_CASE("a beam that the stages leave nothing is dropped, or ends if its grammar has") {
  const td::Vocabulary no_stop{{"a", "b", "c"}, {}};
  const auto results = run_search({regex_mask("a|bc", no_stop), {}}, support::ToyModel{3}, {});
  REQUIRE(results.size() == 2);
  CHECK(results[0].reason == td::StopReason::grammar);
  CHECK(results[0].tokens.size() + results[1].tokens.size() == 3);

  Search search{td::NoRepeatNgram{1}, {.width = 2}};
  const Row even{0, 0};
  search.step({even});
  CHECK(search.step({even, Row{masked, 0}}) == Links{{0, 1}});
  check_failure(search.try_step({even}), td::ErrorCode::no_candidates, "no candidate");
}

TEST_CASE("each beam has its own step inputs, and a stage may repair its row") {
  Search search{Stages{td::RepairLogits{}, td::Bitmask{}}, {.width = 2}};
  const std::vector<std::uint32_t> masks{0b011, 0b100, 0b001};
  const std::vector<td::StepInputs> inputs{{std::span{masks}.subspan(0, 1)},
                                           {std::span{masks}.subspan(1, 1)},
                                           {std::span{masks}.last(1)}};
  const Row broken{-1, std::nanf(""), 1};
  CHECK(search.step({broken}, std::span{inputs}.first(1)) == Links{{0, 1}, {0, 0}});
  CHECK(search.step({broken, broken}, std::span{inputs}.last(2)) == Links{{0, 2}, {1, 0}});
}

TEST_CASE("a failed beam step changes nothing") {
  Search search{td::FrequencyPenalty{0.5}, {.width = 2, .max_tokens = 2, .stop_ids = {2}}};
  const Row row{1, 2, 0};
  search.step({row});
  Search twin = search;
  check_failure(search.try_step({row}), td::ErrorCode::bad_input, "2 are needed");
  check_failure(search.try_step({row, Row{0, std::nanf(""), 0}}), td::ErrorCode::bad_logit,
                "beam 1: the logit at index 1");
  check_failure(search.try_step({row, Row(3, masked)}), td::ErrorCode::no_candidates, "beam 1");
  check_failure(search.try_step({row, Row{0, 0}}), td::ErrorCode::bad_token, "token 2");
  check_failure(search.try_prompt(Tokens{1}), td::ErrorCode::bad_parameter, "prompt");
  search.step({row, row});
  twin.step({row, row});
  CHECK(search.results()[1].tokens == twin.results()[1].tokens);
  CHECK(search.results()[1].score == twin.results()[1].score);
  check_failure(search.try_step(Rows{}), td::ErrorCode::bad_input, "done");
}

TEST_CASE("beam options work at their edges, and are refused past them") {
  const auto make = [](const td::BeamOptions& options) {
    return td::try_make<Search>(td::AnyStage{}, options);
  };
  constexpr auto bad = td::ErrorCode::bad_parameter;
  const support::Caps caps{32, 5};
  for (const double alpha : {-16.0, 16.0}) {
    const auto results =
        run_search(make({.width = 1 << 20, .max_tokens = 3, .length_penalty = alpha}).value(),
                   support::ToyModel{3}, {});
    REQUIRE(results.size() == 27);
    CHECK(results[0].score == Catch::Approx(results[0].logprob / std::pow(3, alpha)).margin(0));
  }
  check_failure(make({.width = td::unlimited}), bad, "width");
  check_failure(make({.length_penalty = -16.001}), bad, "length_penalty");
  check_failure(make({.width = 0}), bad, "width");
  check_failure(make({.width = (1 << 20) + 1}), bad, "width");
  check_failure(make({.max_tokens = 0}), bad, "max_tokens");
  check_failure(make({.length_penalty = 16.001}), bad, "length_penalty");
  check_failure(make({.length_penalty = std::nan("")}), bad, "length_penalty");
  check_failure(make({.stop_ids = {3, -1}}), bad, "stop id");
  check_failure(make({.n_best = 0}), bad, "n_best");
}
