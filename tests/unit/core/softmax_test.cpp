#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "support/rows.hpp"
#include "support/sampling.hpp"
#include "tokendraw/testing.hpp"

namespace td = tokendraw;

TEST_CASE("Softmax and its kin match the float64 reference") {
  for (const td::Kernels* kernels : td::supported_kernels()) {
    for (const std::size_t size : {2, 128, 1001, 33000}) {
      for (const double temperature : {1e-30, 0.3, 1.0, 1e30}) {
        CAPTURE(kernels->name, size, temperature);
        support::Row row = support::zipf_row(size, 1.1, size);
        row[size / 2] = -support::inf;
        td::testing::ReferenceRow plain{row};
        CHECK(td::argmax(row, *kernels) == plain.ranked()[0]);
        CHECK(std::abs(td::log_sum_exp(row, *kernels) - (plain.top() - plain.logprobs().top())) <
              1e-11);
        td::testing::temperature(plain, temperature);
        CHECK(std::abs(td::entropy(row, temperature, *kernels) - plain.entropy()) < 1e-10);

        support::Row logs(size);
        td::log_softmax(row, logs, temperature, *kernels);
        td::softmax(row, row, temperature, *kernels);
        const td::testing::ReferenceRow expected = plain.logprobs();
        int wrong = 0;
        for (td::Token id = 0; id < expected.size(); ++id) {
          const double p = std::exp(expected[id]);
          wrong += std::abs(row[id] - p) <= 1e-5 * p ? 0 : 1;
          wrong += logs[id] == expected[id] ||
                           std::abs(logs[id] - expected[id]) <= 2e-6 - 1e-7 * expected[id]
                       ? 0
                       : 1;
        }
        CHECK(wrong == 0);
      }
    }
  }
}

TEST_CASE("Softmax at temperature 0 is one-hot, and refuses what a sampler refuses") {
  using enum td::ErrorCode;
  support::Row out(3);
  td::softmax(support::Row{1, 5, 5}, out, 0);
  CHECK(out == support::Row{0, 1, 0});
  support::check_error(td::try_softmax(support::Row{1, support::nan, 2}, out), bad_logit,
                       "index 1 is NaN");
  support::check_error(td::try_softmax(support::Row{1, 2}, out), bad_input, "3 entries for 2");
  support::check_error(td::try_softmax(support::Row{1, 2, 3}, out, -1), bad_parameter,
                       "temperature is -1");
  support::check_error(td::try_argmax(support::Row{}), empty_row, "empty");
  support::check_error(td::try_entropy(support::Row{-support::inf}), no_candidates, "no candidate");
  CHECK(out == support::Row{0, 1, 0});
}
