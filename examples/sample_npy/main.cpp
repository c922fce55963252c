// Samples each row of a .npy file of logits, such as tests/support/record_logits.py writes.

#include <charconv>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <string>
#include <string_view>
#include <tokendraw/tokendraw.hpp>

#include "common/npy.hpp"

namespace td = tokendraw;

namespace {

bool read_seed(std::string_view text, std::uint64_t& seed) {
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), seed);
  return fault == std::errc{} && end == text.data() + text.size();
}

}  // namespace

int main(int argc, char** argv) {
  std::uint64_t seed = 42;
  if (argc < 2 || argc > 3 || argv[1][0] == '-' || (argc == 3 && !read_seed(argv[2], seed))) {
    std::fputs("usage: sample_npy LOGITS.npy [SEED]\n", stderr);
    return 2;
  }
  const td::Result<common::Matrix> logits = common::read_npy(argv[1]);
  if (!logits) {
    std::fprintf(stderr, "%s\n", logits.error().what());
    return 1;
  }

  td::Sampler sampler{
      td::Pipeline{td::Temperature{0.8}, td::TopK{40}, td::TopP{0.95}, td::MinP{0.05}},
      td::Philox{seed}};
  std::printf("%zu rows of %zu logits, %s kernels\n%s\n\n%5s %8s %12s %5s\n", logits->rows,
              logits->columns, std::string{sampler.kernels().name}.c_str(),
              sampler.describe().c_str(), "row", "token", "probability", "kept");
  for (std::size_t row = 0; row < logits->rows; ++row) {
    td::Logprobs drawn{.kind = td::LogprobKind::final};
    const td::Result<td::Token> token = sampler.try_sample(logits->row(row), drawn);
    if (!token) {
      std::fprintf(stderr, "row %zu: %s\n", row, token.error().what());
      return 1;
    }
    std::printf("%5zu %8" PRId32 " %12.4f %5zu\n", row, *token, std::exp(drawn.chosen),
                sampler.distribution(logits->row(row)).size());
  }
}
