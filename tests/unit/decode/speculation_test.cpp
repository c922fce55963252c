#include "unit/decode/common.hpp"

namespace {

using Distribution = std::vector<td::TokenProbability>;

const support::ToyModel target_model{5, 1, 2.5};
const support::ToyModel draft_model{5, 2, 2.5};
const Tokens speculation_prompt{2};

enum class Drafting { sampled, greedy, matching };

/// Ways to get it wrong, which the fit must notice.
enum class Fault { none, redraws_from_target, wrong_draft_distribution, stale_history };

/// A draft of `length` tokens, with the target's rows for it.
struct Round {
  Round(td::AnySampler& drafter, int length) {
    for (int at = 0; at < length; ++at) {
      rows.push_back(target_model(drafter.history().tokens()));
      const Row row = draft_model(drafter.history().tokens());
      distributions.push_back(drafter.distribution(row));
      draft.push_back(drafter.sample(row));
    }
    rows.push_back(target_model(drafter.history().tokens()));
    drafter.rollback(length);
  }

  Tokens draft;
  std::vector<Distribution> distributions;
  Rows rows;
};

void speculate(td::AnySampler& target, td::AnySampler& drafter, Drafting drafting, Fault fault) {
  Round round{drafter, 2};
  td::VerifyOptions options{.stop_ids = {PairsLanguage::stop}};
  if (drafting == Drafting::matching) options.acceptance = td::Acceptance::matching;
  if (fault == Fault::wrong_draft_distribution)
    round.distributions.assign(2, {{0, 0.2}, {1, 0.2}, {2, 0.2}, {3, 0.2}, {4, 0.2}});
  if (fault == Fault::stale_history) round.rows[2] = round.rows[1];
  td::Verdict verdict =
      drafting == Drafting::sampled
          ? td::verify(target, round.draft, round.distributions, round.rows, options)
          : td::verify(target, round.draft, round.rows, options);
  if (fault == Fault::redraws_from_target && verdict.accepted < std::ssize(verdict.tokens)) {
    target.rollback(1);
    verdict.tokens.back() = target.sample(round.rows[verdict.tokens.size() - 1]);
  }
  for (const td::Token token : verdict.tokens) drafter.accept(token);
}

/// The probability of each start of three tokens, as a number in base 5, by the float64 reference.
/// After a stop id the digits are 0.
void add_outcomes(bool grammar, const Tokens& output, double probability, std::size_t number,
                  std::vector<double>& outcomes) {
  if (output.size() == 3 || (!output.empty() && output.back() == PairsLanguage::stop)) {
    for (std::size_t length = output.size(); length < 3; ++length) number *= 5;
    outcomes[number] = probability;
    return;
  }
  const Tokens all = joined(speculation_prompt, output);
  td::testing::ReferenceRow row{target_model(all)};
  if (grammar) row.keep_only(PairsLanguage::allowed_after(output));
  td::testing::frequency_penalty(row, all, 0.7);
  td::testing::top_p(row, 0.85);
  for (const td::Token token : row.kept()) {
    const auto id = static_cast<std::size_t>(token);
    add_outcomes(grammar, joined(output, {&token, 1}), probability * row.probabilities()[id],
                 number * 5 + id, outcomes);
  }
}

td::testing::Fit fit_speculation(bool grammar, Drafting drafting, Fault fault, td::Count runs,
                                 td::DrawRule rule = td::DrawRule::cumulative) {
  Stages stages{td::FrequencyPenalty{0.7, td::unlimited, td::Prompt::included}, td::TopP{0.85}};
  if (grammar) stages.emplace_back(regex_mask(PairsLanguage::pattern, PairsLanguage::vocabulary()));
  td::AnySampler target = sampler_of(stages, 11);
  td::AnySampler drafter =
      sampler_of({td::Temperature{drafting == Drafting::greedy ? 0 : 0.6}},
                 rule == td::DrawRule::race ? 11 : 12);  // Racing, they share their noise.
  target.set_draw_rule(rule);
  drafter.set_draw_rule(rule);
  target.prompt(speculation_prompt);
  drafter.prompt(speculation_prompt);

  const auto one_run = [&] {
    const auto output = [&] { return target.history().output(); };
    while (output().size() < 3 && (output().empty() || output().back() != PairsLanguage::stop))
      speculate(target, drafter, drafting, fault);
    td::Token number = 0;
    for (std::size_t at = 0; at < 3; ++at)
      number = number * 5 + (at < output().size() ? output()[at] : 0);
    for (td::AnySampler* sampler : {&drafter, &target}) {
      sampler->reset();
      sampler->prompt(speculation_prompt);
    }
    return number;
  };
  std::vector<double> outcomes(125);
  add_outcomes(grammar, {}, 1, 0, outcomes);
  return td::testing::fit_draws(one_run, outcomes, runs);
}

/// Records what it is taught.
struct Pupil {
  std::vector<td::Drawn> lessons;

  void apply(td::Candidates& /*candidates*/) const {}
  void drawn(const td::Drawn& draw) { lessons.push_back(draw); }
};

}  // namespace

TEST_CASE("speculation keeps the target's distribution", "[heavy]") {
  const bool grammar = GENERATE(false, true);
  const Drafting drafting = GENERATE(Drafting::sampled, Drafting::greedy, Drafting::matching);
  const td::DrawRule rule = GENERATE(td::DrawRule::cumulative, td::DrawRule::race);
  const td::testing::Fit fit = fit_speculation(grammar, drafting, Fault::none, 20'000, rule);
  CAPTURE(grammar, drafting, rule, fit.describe());
  CHECK(fit.degrees >= 8);
  CHECK(fit.passes());
}

TEST_CASE("that fit fails when the rule is broken", "[heavy]") {
  const bool grammar = GENERATE(false, true);
  const Fault fault =
      GENERATE(Fault::redraws_from_target, Fault::wrong_draft_distribution, Fault::stale_history);
  const td::testing::Fit fit = fit_speculation(grammar, Drafting::sampled, fault, 4'000);
  CAPTURE(grammar, fault, fit.describe());
  CHECK_FALSE(fit.passes());
}

TEST_CASE("one uniform number decides both the rejection and the token, as in float64") {
  const std::size_t size = GENERATE(6, 700);
  const bool certain = GENERATE(false, true);
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Rows rows(2, support::ToyModel{size, seed, 9}({}));
    const std::vector<double> p = td::testing::ReferenceRow{rows[0]}.probabilities();
    std::vector<double> q =
        td::testing::ReferenceRow{support::ToyModel{size, seed, 3}({})}.probabilities();
    td::Philox random{seed};
    const double u = td::uniform(random);
    const Tokens draft{certain ? td::argmax(rows[0]) : td::categorical(q, random)};
    const auto x = static_cast<std::size_t>(draft[0]);
    for (std::size_t id = 0; certain && id < size; ++id) q[id] = id == x ? 1 : 0;

    td::testing::ReferenceRow residual{rows[0]};
    for (std::size_t id = 0; id < size; ++id)
      residual[static_cast<td::Token>(id)] = std::log(std::max(p[id] - q[id], 0.0));
    const double ratio = p[x] / q[x];
    const td::Token expected = u < ratio ? draft[0] : residual.draw((u - ratio) / (1 - ratio));

    td::AnySampler sampler = sampler_of({}, seed);
    const td::Verdict verdict = certain ? td::verify(sampler, draft, rows)
                                        : td::verify(sampler, draft, std::vector(1, q), rows);
    REQUIRE(verdict.tokens[0] == expected);
    REQUIRE(verdict.accepted == (u < ratio ? 1 : 0));
    REQUIRE(position_of(sampler) == verdict.tokens.size());
  }
}

TEST_CASE("matching gives the very tokens of plain sampling") {
  td::AnySampler plain = sampler_of({td::RepetitionPenalty{1.2}, td::Mirostat2{2}}, 5);
  td::AnySampler target = plain;
  td::AnySampler drafter = sampler_of({td::Greedy{}});
  td::Count accepted = 0;
  while (target.history().size() < 200) {
    Round round{drafter, 3};
    const td::Verdict verdict =
        td::verify(target, round.draft, round.rows, {.acceptance = td::Acceptance::matching});
    accepted += verdict.accepted;
    for (const td::Token token : verdict.tokens) {
      REQUIRE(token == plain.sample(target_model(plain.history().tokens())));
      drafter.accept(token);
    }
  }
  CHECK(accepted > 10);
  CHECK(target.save() == plain.save());
}

TEST_CASE("racing on one stream, matching gives plain sampling's tokens and keeps nearly all") {
  td::AnySampler plain = sampler_of({td::RepetitionPenalty{1.2, 8}}, 5);
  plain.set_draw_rule(td::DrawRule::race);
  td::AnySampler target = plain;
  td::AnySampler drafter = plain;
  double most = 0;  // The expected number that `rejection` would keep.
  td::Count accepted = 0;
  while (target.history().size() < 2000) {
    const Round round{drafter, 1};
    const Distribution p = target.distribution(round.rows[0]);
    for (std::size_t id = 0; id < p.size(); ++id)
      most += std::min(p[id].probability, round.distributions[0][id].probability);
    const td::Verdict verdict =
        td::verify(target, round.draft, round.rows, {.acceptance = td::Acceptance::matching});
    accepted += verdict.accepted;
    for (const td::Token token : verdict.tokens) {
      REQUIRE(token == plain.sample(target_model(plain.history().tokens())));
      drafter.accept(token);
    }
  }
  CHECK(static_cast<double>(accepted) > 0.88 * most);
  CHECK(target.save() == plain.save());
}

TEST_CASE("under the race, forced tokens count as positions, and a failed verdict moves nothing") {
  td::AnySampler sampler = sampler_of({}, 3);
  sampler.set_draw_rule(td::DrawRule::race);
  const Row row = support::ToyModel{900}({});
  td::force(sampler, 7);
  sampler.accept(8);
  const Tokens draft{td::testing::ReferenceRow{row}.race(3, 0, 2)};
  check_failure(td::try_verify(sampler, draft, Rows{row, Row{std::nanf("")}},
                               {.acceptance = td::Acceptance::matching}),
                td::ErrorCode::bad_logit, "row 1");
  CHECK(sampler.sample(row) == draft[0]);
}

TEST_CASE("stages learn from the target's distribution, and logprobs are the target's") {
  td::AnySampler target = sampler_of({td::TopK{4}, Pupil{}});
  td::AnySampler drafter = sampler_of({}, 2);
  const td::VerifyOptions options{.logprobs = td::Logprobs{2, td::LogprobKind::final}};
  for (int count = 0; count < 30; ++count) {
    const Round round{drafter, 2};
    target.find<Pupil>()->lessons.clear();
    const td::Verdict verdict =
        count % 2 == 0 ? td::verify(target, round.draft, round.rows, options)
                       : td::verify(target, round.draft, round.distributions, round.rows, options);
    const std::vector<td::Drawn>& lessons = target.find<Pupil>()->lessons;
    REQUIRE(lessons.size() == verdict.tokens.size());
    for (std::size_t at = 0; at < lessons.size(); ++at) {
      td::testing::ReferenceRow row{round.rows[at]};
      td::testing::top_k(row, 4);
      const td::Token token = verdict.tokens[at];
      CHECK(lessons[at].token == token);
      CHECK(std::log(lessons[at].probability) == near(row.logprobs()[token]));
      CHECK(verdict.logprobs.at(at).chosen == near(row.logprobs()[token]));
      CHECK(verdict.logprobs[at].alternatives[0].id == row.ranked()[0]);
      drafter.accept(token);
    }
  }
}

TEST_CASE("verification ends at a stop id, a rejection or the grammar's end") {
  const Row zero{9, 0, 0};
  const Row one{0, 9, 0};
  const Row broken(3, std::nanf(""));
  td::AnySampler greedy = sampler_of({td::Greedy{}});
  CHECK(td::verify(greedy, {}, Rows{one}).tokens == Tokens{1});
  CHECK(td::verify(greedy, Tokens{0, 1}, Rows{zero, one, zero}).tokens == Tokens{0, 1, 0});
  CHECK(td::verify(greedy, Tokens{0, 99}, Rows{zero, one, broken}).tokens == Tokens{0, 1});
  CHECK(td::verify(greedy, Tokens{0, 1}, Rows{zero, broken, broken}, {.stop_ids = {0}}).tokens ==
        Tokens{0});

  td::AnySampler bound = sampler_of({regex_mask("b", td::Vocabulary{{"a", "b", "c"}, {}})});
  CHECK(td::verify(bound, Tokens{1, 1}, Rows(3, zero)).tokens == Tokens{1});
}

TEST_CASE("a draft may be as long as the rollback depth, and its sums off by 1e-4") {
  const support::Caps caps{32, 5};
  td::AnySampler sampler = sampler_of({td::Greedy{}});
  sampler.limit({.rollback_depth = 2});
  const Row row{1, 0};
  const auto attempt = [&](std::size_t length, double sum) {
    return td::try_verify(sampler, Tokens(length, 0), std::vector(length, std::vector{sum, 0.0}),
                          Rows(length + 1, row));
  };
  for (const std::size_t length : {3U, 10'000U})
    check_failure(attempt(length, 1), td::ErrorCode::limit_exceeded, "rollback_depth, 2");
  check_failure(attempt(2, 0.99989), td::ErrorCode::bad_probabilities, "sum to 0.99989");
  CHECK(position_of(sampler) == 0);
  CHECK(attempt(2, 0.99991).value().tokens == Tokens{0, 0, 0});
}

TEST_CASE("a failed verification changes nothing") {
  const td::Vocabulary letters{{"a", "b", ""}, {2}};
  td::AnySampler sampler = sampler_of({regex_mask("aa[ab]", letters), td::Mirostat2{3}});
  sampler.limit({.rollback_depth = 2});
  const Tokens draft{0, 0};
  Rows rows(3, Row{1, 2, 3});
  const auto with = [&](const Distribution& second) {
    return td::try_verify(sampler, draft, std::vector<Distribution>{{{0, 1}}, second}, rows);
  };
  using enum td::ErrorCode;
  check_failure(with({{1, 1}}), bad_probabilities, "distribution 1: its token 0");
  check_failure(with({{0, 0.5}}), bad_probabilities, "sum to 0.5");
  check_failure(with({{0, 0.25}, {1, 0.5}, {0, 0.25}}), bad_token, "repeated");
  check_failure(td::try_verify(sampler, draft, Rows{{1, 0, 0}}, rows), bad_input,
                "1 distributions");
  check_failure(td::try_verify(sampler, Tokens{0}, rows), bad_input, "2 are needed");
  check_failure(td::try_verify(sampler, Tokens{0, -1}, rows), bad_token, "index 1");
  check_failure(td::try_verify(sampler, Tokens{0, 0, 0}, rows), limit_exceeded, "rollback_depth");
  rows[2][1] = std::nanf("");
  check_failure(td::try_verify(sampler, draft, rows), bad_logit, "row 2: the logit at index 1");
  CHECK(sampler.history().size() == 0);
  CHECK(position_of(sampler) == 0);
  CHECK(sampler.find<td::Mirostat2>()->mu() == 6);
  CHECK(td::forced_tokens(sampler) == draft);
}
