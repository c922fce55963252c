// The shortcuts that only long rows and long histories take, against the float64 reference. The
// uniform numbers lie beside boundaries, where a bound that is too tight gives a wrong token.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <random>

#include "support/rows.hpp"
#include "support/sampling.hpp"
#include "tokendraw/testing.hpp"

namespace td = tokendraw;
using namespace support;

namespace {

/// A pipeline and its reference, built side by side.
class Mirrored {
 public:
  explicit Mirrored(std::uint64_t seed) : bits_{seed}, row_{make_row()}, plain_{row_} {}

  double real(double low, double high) { return low + (high - low) * td::uniform(bits_); }
  bool chance(double share) { return real(0, 1) < share; }

  void temper() {
    const double temperature = real(0.6, 1.5);
    stages_.emplace_back(td::Temperature{temperature});
    td::testing::temperature(plain_, temperature);
  }

  void mask() {
    Tokens allowed = plain_.kept();
    std::erase_if(allowed, [&](td::Token) { return chance(0.4); });
    stages_.emplace_back(td::AllowedTokens{allowed});
    plain_.keep_only(allowed);
  }

  void bias() {
    const Tokens ids{plain_.ranked()[bits_() % 2], static_cast<td::Token>(bits_() % row_.size())};
    for (const td::Token id : ids) {
      const double amount = real(-9, 9);
      stages_.emplace_back(td::LogitBias{{{id, amount}}});
      plain_[id] += amount;
    }
  }

  /// Every fourth token is a likely one; a few lie past the row.
  void remember(std::size_t length) {
    const Tokens order = plain_.ranked();
    while (history_.size() < length) {
      const auto rank = static_cast<std::size_t>(std::exp(real(0, 7))) - 1;
      history_.push_back(chance(0.25) ? order[rank]
                                      : static_cast<td::Token>(bits_() % (row_.size() + 9)));
    }
  }

  /// A short window beside a long one mixes a list of counts with a row of them.
  void penalize() {
    const td::Count window =
        chance(0.7) ? std::ssize(history_) : std::ssize(history_) / (chance(0.5) ? 2 : 20);
    Tokens seen(history_.end() - window, history_.end());
    std::erase_if(seen, [&](td::Token id) { return id >= plain_.size(); });
    const double strength = std::exp(real(-5, 1));
    if (chance(0.3)) {
      stages_.emplace_back(td::RepetitionPenalty{1 + strength, window});
      td::testing::repetition_penalty(plain_, seen, 1 + strength);
    } else if (chance(0.5)) {
      stages_.emplace_back(td::FrequencyPenalty{strength, window, td::Prompt::included});
      td::testing::frequency_penalty(plain_, seen, strength);
    } else {
      stages_.emplace_back(td::PresencePenalty{strength, window, td::Prompt::included});
      td::testing::presence_penalty(plain_, seen, strength);
    }
  }

  void top_k() {
    const auto k = static_cast<td::Count>(std::exp(real(4, 10)));
    const bool keeps_ties = chance(0.3);
    stages_.emplace_back(td::TopK{k, keeps_ties ? td::Ties::keep_all : td::Ties::lower_id});
    td::testing::top_k(plain_, k, keeps_ties);
  }

  /// As often as not, p is just beside the mass of a prefix.
  void top_p() {
    const Tokens order = plain_.ranked();
    const std::vector<double> probabilities = plain_.probabilities();
    const auto size =
        static_cast<std::size_t>(std::pow(static_cast<double>(order.size()), real(0.3, 0.99)));
    double mass = 0;
    for (std::size_t rank = 0; rank < size; ++rank) mass += probabilities[order[rank]];
    const double p =
        std::min((mass + beside(probabilities[order[size - 1]])) / (1 - 1e-6), 0.9999999);
    const td::Count min_keep = chance(0.1) ? 3000 : 1;
    stages_.emplace_back(td::TopP{p, {min_keep}});
    td::testing::top_p(plain_, p, min_keep);
  }

  /// False if the reference itself is too near a boundary to judge.
  bool check() {
    if (plain_.margin() < 1e-10) return false;
    const auto kernels = td::supported_kernels();
    td::AnySampler sampler{stages_, td::Philox{1}, *kernels[bits_() % kernels.size()]};
    sampler.prompt(history_);
    CAPTURE(sampler.describe().substr(0, 400), sampler.kernels().name);
    REQUIRE((kept_by(sampler, row_) == plain_.kept()));
    std::vector<double> ends = plain_.probabilities();
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    const auto token_at = [&](double u) {
      return std::upper_bound(ends.begin(), ends.end(), u) - ends.begin();
    };
    for (int draw = 0; draw < 24; ++draw) {
      const double u = ends[token_at(real(0, 0.999))] + beside(1e-2);
      if (u < 1e-9 || u > 1 - 1e-9 || token_at(u - 1e-10) != token_at(u + 1e-10)) continue;
      sampler.generator() = FixedUniform{u};
      REQUIRE(sampler.draw(row_) == token_at(u));
    }
    check_logprobs(sampler, td::LogprobKind::raw, td::testing::ReferenceRow{row_});
    check_logprobs(sampler, td::LogprobKind::final, plain_);
    return true;
  }

 private:
  Row make_row() {
    Row row = zipf_row(12000 + bits_() % 9000, real(0.6, 1.8), bits_());
    const auto lift = static_cast<float>(chance(0.8) ? real(0, 14) : real(-120, 0));
    for (float& logit : row) logit += lift;
    if (chance(0.1)) std::sort(row.begin(), row.end());
    if (chance(0.2)) {
      const float steps = chance(0.5) ? 32 : 2;
      for (float& logit : row) logit = std::round(logit * steps) / steps;
    }
    return row;
  }

  /// From a billionth to `most` or so, of either sign.
  double beside(double most) {
    const double size = 1e-9 * std::pow(std::max(most / 1e-9, 1.0), real(0, 1));
    return chance(0.5) ? size : -size;
  }

  void check_logprobs(td::AnySampler& sampler, td::LogprobKind kind,
                      const td::testing::ReferenceRow& of) {
    td::Logprobs out{.top = 1, .kind = kind};
    const td::Token token = sampler.draw(row_, out);
    const td::testing::ReferenceRow logprobs = of.logprobs();
    REQUIRE(std::abs(out.chosen - logprobs[token]) < 1e-5);
    REQUIRE(logprobs[out.alternatives.at(0).id] == logprobs.top());
  }

  std::mt19937_64 bits_;
  Row row_;
  td::testing::ReferenceRow plain_;
  std::vector<td::AnyStage> stages_;
  Tokens history_;
};

/// `TOKENDRAW_RUNS` asks for more than `runs`.
void check_runs(std::uint64_t runs, const std::function<void(Mirrored&)>& build) {
  if (const char* more = std::getenv("TOKENDRAW_RUNS")) runs = std::strtoull(more, nullptr, 10);
  std::uint64_t judged = 0;
  for (std::uint64_t seed = 0; seed < runs; ++seed) {
    CAPTURE(seed);
    Mirrored both{seed};
    if (both.chance(0.2)) both.mask();
    build(both);
    judged += both.check() ? 1 : 0;
  }
  CHECK(judged > runs * 3 / 4);
}

}  // namespace

TEST_CASE("Cuts of any width keep and draw the reference's tokens", "[heavy]") {
  check_runs(80, [](Mirrored& both) {
    if (both.chance(0.5)) both.temper();
    if (both.chance(0.3)) both.bias();
    const bool by_count = both.chance(0.4);
    if (by_count) both.top_k();
    if (!by_count || both.chance(0.3)) both.top_p();
    if (both.chance(0.2)) both.temper();
  });
}

TEST_CASE("Penalties on short and long histories give the reference's tokens", "[heavy]") {
  check_runs(80, [](Mirrored& both) {
    both.remember(both.chance(0.5) ? 600 : 6000);
    if (both.chance(0.3)) both.temper();
    if (both.chance(0.2)) both.bias();
    if (both.chance(0.1)) both.top_k();
    for (int stage = 0; stage == 0 || (stage < 3 && both.chance(0.6)); ++stage) both.penalize();
    if (both.chance(0.2)) both.bias();
    if (both.chance(0.5)) both.temper();
    if (both.chance(0.1)) both.top_k();
    if (both.chance(0.4)) both.top_p();
  });
}

TEST_CASE("A row of counts follows accepts, rollbacks and a reset") {
  const Row row = zipf_row(6000, 0.7, 4);
  const td::Pipeline stages{td::FrequencyPenalty{0.5, 2500}, td::TopK{5000}};
  td::AnySampler sampler = sampler_of(stages);
  Tokens output;
  for (int round = 0; round < 6; ++round) {
    if (round == 4) {
      sampler.reset();
      output.clear();
    }
    for (int at = 0; at < 2200; ++at) sampler.accept(output.emplace_back(at * (round + 7) % 6000));
    sampler.draw(row);
    sampler.rollback(300);
    output.resize(output.size() - 300);
    td::testing::ReferenceRow plain{row};
    td::testing::frequency_penalty(
        plain, std::span{output}.last(std::min<std::size_t>(2500, output.size())), 0.5);
    td::testing::top_k(plain, 5000);
    REQUIRE((kept_by(sampler, row) == plain.kept()));
  }
}

TEST_CASE("An edit before the scan hides no bad logit, and a bad logit comes before an overflow") {
  const auto repair = Apply{
      [](td::Candidates& candidates) { candidates.edit(Tokens{7}, [](double) { return 0.0; }); }};
  const auto overflow = Apply{[](td::Candidates& candidates) {
    candidates.edit(Tokens{3}, [](double) { return double{inf}; });
  }};
  for (const float bad : {support::nan, inf}) {
    Row row = zipf_row(5000, peaked, 9);
    row[7] = bad;
    td::AnySampler penalized = sampler_of(td::PresencePenalty{1});
    penalized.accept(7);
    for (td::AnySampler sampler : {sampler_of(repair), sampler_of(overflow), penalized})
      check_error(sampler.try_draw(row), td::ErrorCode::bad_logit, "index 7");
  }
}
