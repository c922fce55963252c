#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "support/sampling.hpp"

namespace td = tokendraw;
using namespace support;

namespace {

const Row four_tokens = logs_of({0.5, 0.25, 0.15, 0.1});

double mu_of(const td::AnySampler& sampler) { return sampler.find<td::Mirostat2>()->mu(); }

td::Token sample_at(td::AnySampler& sampler, double u) {
  sampler.generator() = FixedUniform{u};
  return sampler.sample(four_tokens);
}

}  // namespace

TEST_CASE("Epsilon and eta keep what reaches their floor") {
  CHECK(kept_by(sampler_of(td::Epsilon{0.12}), four_tokens) == Tokens{0, 1, 2});
  CHECK(kept_by(sampler_of(td::Epsilon{0.9}), Row{1, 3, 3}) == Tokens{1, 2});
  CHECK(kept_by(sampler_of(td::Epsilon{0.9, {.min_keep = 3}}), four_tokens) == Tokens{0, 1, 2});
  // The entropy is 1.208, so the floor is min(0.2, 0.4472 * 0.2988) = 0.1336.
  CHECK(kept_by(sampler_of(td::Eta{0.2}), four_tokens) == Tokens{0, 1, 2});
  CHECK(kept_by(sampler_of(td::Epsilon{0.2}), four_tokens) == Tokens{0, 1});
}

TEST_CASE("A masked token does not poison top-n-sigma") {
  const auto sampler = sampler_of(td::TopNSigma{1});
  check_probabilities(sampler, Row{4, -inf, 3, 1, 0}, {0.731059, 0, 0.268941, 0, 0});
  check_probabilities(sampler, Row{4, 3, 1, 0}, {0.731059, 0.268941, 0, 0});
  CHECK(kept_by(sampler, Row{4, -inf, 3, 1, 0}) == Tokens{0, 2});
}

TEST_CASE("A token exactly on a threshold is kept") {
  for (int size = 2; size < 60; ++size) {
    const Row equal(size, 0.3F * static_cast<float>(size));
    CHECK(std::ssize(kept_by(sampler_of(td::Epsilon{1.0 / size, {}}), equal)) == size);
    CHECK(kept_by(sampler_of(td::Xtc{1, 1.0 / size}), equal) == Tokens{size - 1});
    CHECK(kept_by(sampler_of(td::Temperature{0.7}, td::TopNSigma{2}), Row{equal[0], 0.1F}) ==
          Tokens{0, 1});
  }
}

TEST_CASE("Top-h keeps a share of the entropy of the first hundred") {
  // The tokens add 0.347, 0.347, 0.285 and 0.230.
  CHECK(kept_by(sampler_of(td::TopH{0.6}), four_tokens) == Tokens{0, 1});
  CHECK(kept_by(sampler_of(td::TopH{0.1}), four_tokens) == Tokens{0});
  CHECK(kept_by(sampler_of(td::TopH{1}), Row(150, 0)).size() == 100);
}

TEST_CASE("XTC removes all but the least likely of the top choices") {
  CHECK(kept_by(sampler_of(td::Xtc{1, 0.12}), four_tokens) == Tokens{2, 3});
  CHECK(kept_by(sampler_of(td::Xtc{1, 0.3}), four_tokens).size() == 4);
  CHECK(kept_by(sampler_of(td::Xtc{0, 0.12}), four_tokens).size() == 4);
  CHECK(kept_by(sampler_of(td::Xtc{1, 0.12, 0, 3}), four_tokens).size() == 4);
  CHECK(kept_by(sampler_of(td::Xtc{1, 0}), Row(300, 0)) == Tokens{299});
}

TEST_CASE("XTC's coin neither moves the draw's stream nor follows it") {
  td::AnySampler with = sampler_of(td::Xtc{0.5, 0.12, 1});
  td::AnySampler without = sampler_of();
  int cuts = 0;
  int low_draws_with_a_cut = 0;
  for (int step = 0; step < 2000; ++step) {
    const bool cut = with.distribution(four_tokens).size() == 2;
    const td::Token token = with.sample(four_tokens);
    const td::Token plain = without.sample(four_tokens);
    REQUIRE((cut ? token >= 2 : token == plain));
    cuts += cut ? 1 : 0;
    low_draws_with_a_cut += cut && plain == 0 ? 1 : 0;
  }
  CHECK(std::abs(cuts - 1000) < 90);
  CHECK(std::abs(low_draws_with_a_cut - 500) < 80);
}

TEST_CASE("Mirostat's mu lasts from step to step, and each sequence has its own") {
  td::AnySampler a = sampler_of(td::Mirostat2{1.25, 0.5});
  td::AnySampler b = a;
  CHECK(kept_by(a, four_tokens) == Tokens{0, 1});
  CHECK(sample_at(a, 0.1) == 0);
  CHECK(std::abs(mu_of(a) - 2.832519) < 1e-5);
  td::AnySampler copy = a;

  CHECK(kept_by(b, four_tokens) == Tokens{0, 1});
  CHECK(sample_at(b, 0.9) == 1);
  CHECK(std::abs(mu_of(b) - 2.332519) < 1e-5);

  for (td::AnySampler* sampler : {&a, &copy}) {
    CHECK(kept_by(*sampler, four_tokens) == Tokens{0, 1, 2});
    CHECK(sample_at(*sampler, 0.9) == 2);
    CHECK(std::abs(mu_of(*sampler) - 2.165037) < 1e-5);
  }
  a.rollback(2);
  CHECK(mu_of(a) == 2.5);
  a.accept(a.draw(four_tokens) + 1);
  CHECK(mu_of(a) == 2.5);
}

TEST_CASE("Mirostat 1 finds k from Zipf's law") {
  Row zipf(1000);
  for (std::size_t id = 0; id < zipf.size(); ++id)
    zipf[id] = -2 * std::log(static_cast<float>(id + 1));
  // With s = 2, k = sqrt(2^10 / (1 - 1/1000)) = 32.02.
  const auto sampler = sampler_of(td::Mirostat1{5});
  CHECK(kept_by(sampler, zipf).size() == 32);
  CHECK(kept_by(sampler, Row(2000, 1)).size() == 1);
  CHECK(kept_by(sampler, Row(200, 1)).size() == 200);
  check_error(sampler.try_distribution(td::Logits::sparse(Tokens{4, 9}, Row{0, 1})),
              td::ErrorCode::bad_input, "Logits::first");
}
