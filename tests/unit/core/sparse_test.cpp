#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <random>

#include "support/rows.hpp"
#include "support/sampling.hpp"
#include "tokendraw/testing.hpp"

namespace td = tokendraw;
using support::check_error;
using support::kept_by;
using support::Row;
using support::sampler_of;
using support::Tokens;

TEST_CASE("A sparse list is a row whose other tokens are masked") {
  const Tokens ids{70, 5, 1000000};
  const Row logits = support::logs_of({0.3, 0.6, 0.1});
  const td::Logits list = td::Logits::sparse(ids, logits);
  CHECK(support::draw_at(sampler_of(), list, 0.59) == 5);
  CHECK(support::draw_at(sampler_of(), list, 0.72) == 70);
  CHECK(support::draw_at(sampler_of(), list, 0.95) == 1000000);
  CHECK(kept_by(sampler_of(), list.first(71)) == Tokens{5, 70});
  const std::vector<std::uint32_t> words{0, 0, 1U << 6U};
  CHECK(kept_by(sampler_of(td::Bitmask{}), list, {.mask = words}) == Tokens{70});
}

TEST_CASE("A bad sparse list is refused") {
  using enum td::ErrorCode;
  const auto draw = [](const Tokens& ids, const Row& logits, std::optional<double> total = {}) {
    return sampler_of().try_draw(td::Logits::sparse(ids, logits, total));
  };
  check_error(draw({1, 2}, {0}), bad_input, "2 ids but 1 logits");
  check_error(draw({4, 2, 4}, {0, 0, 0}), bad_token, "repeated");
  check_error(draw({4, -2}, {0, 0}), bad_token, "-2 at index 1");
  check_error(draw({4, 9}, {0, support::nan}), bad_logit, "index 9");
  check_error(draw({}, {}), empty_row, "empty");
  check_error(draw({4, 9}, {0, 0}, 0.5), bad_input, "log_sum_exp");
}

TEST_CASE("With the row's log-sum-exp, masses and logprobs are the true ones") {
  const Tokens ids{0, 1, 2};
  const Row logits = support::logs_of({0.5, 0.2, 0.1});
  const td::Logits list = td::Logits::sparse(ids, logits, 0.0);
  CHECK(kept_by(sampler_of(td::TopP{0.75}), list) == Tokens{0, 1, 2});
  CHECK(kept_by(sampler_of(td::TopP{0.75}), td::Logits::sparse(ids, logits)) == Tokens{0, 1});
  CHECK(std::abs(sampler_of().logprob(list, 1) - std::log(0.2)) < 1e-6);
  for (const td::AnyStage& cut :
       std::vector<td::AnyStage>{td::TopP{0.9}, td::TopK{4}, td::MinP{0.1}, td::Typical{0.5}}) {
    check_error(sampler_of(cut).try_draw(list), td::ErrorCode::truncated_list,
                "runs past the sparse list");
  }
  check_error(sampler_of().try_logprob(list, 7), td::ErrorCode::truncated_list, "not listed");
}

TEST_CASE("A cut of a row's top tokens gives the row's own result, or says that it cannot") {
  std::mt19937_64 bits{4};
  int answered = 0;
  int refused = 0;
  for (int run = 0; run < 400; ++run) {
    const Row row = support::zipf_row(300, 1 + 2 * td::uniform(bits), bits());
    Tokens ids = td::testing::ReferenceRow{row}.ranked();
    ids.resize(20);
    Row logits;
    for (const td::Token id : ids) logits.push_back(row[id]);
    const std::vector<td::AnyStage> cuts{td::TopP{0.5 + td::uniform(bits) / 2},
                                         td::TopK{1 + static_cast<td::Count>(bits() % 25)},
                                         td::MinP{td::uniform(bits) / 20}};
    td::AnySampler sampler =
        sampler_of(td::PresencePenalty{run % 4 == 0 ? 4 * td::uniform(bits) - 1 : 0},
                   td::Temperature{std::array{0.6, 1.0, 1.0, 1.3, 0.9}[run % 5]}, cuts[run % 3]);
    for (const td::Token token : {ids[bits() % 20], ids[0], static_cast<td::Token>(bits() % 300)})
      sampler.accept(token);
    const td::Logits list = td::Logits::sparse(ids, logits, td::log_sum_exp(row));
    if (const auto kept = sampler.try_distribution(list); !kept) {
      REQUIRE(kept.error().code() == td::ErrorCode::truncated_list);
      ++refused;
    } else {
      REQUIRE(kept_by(sampler, list) == kept_by(sampler, row));
      ++answered;
    }
  }
  CHECK(answered > 200);
  CHECK(refused > 20);
}
