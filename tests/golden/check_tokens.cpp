// Draws the cases of tokens.txt, given on standard input, and compares them with NumPy's tokens.
// It needs only the headers, so that it can be built with any compiler, flags and CPU.

#include <iostream>
#include <sstream>

#include "support/rows.hpp"
#include "tokendraw/tokendraw.hpp"

namespace td = tokendraw;

namespace {

constexpr std::uint64_t steps = 24;

/// As in make_tokens.py.
std::vector<float> make_row(std::uint64_t seed, std::size_t size, std::uint64_t step, int bits) {
  std::vector<float> row(size);
  for (std::size_t id = 0; id < size; ++id) {
    std::uint64_t x = id + ((seed * steps + step / 4) << 32);
    for (const std::uint64_t multiplier : {0x9E3779B97F4A7C15U, 0xBF58476D1CE4E5B9U}) {
      x *= multiplier;
      x ^= x >> 29;
    }
    const std::uint64_t product = (x & 0xffff) * (x >> 16 & 0xffff) * (x >> 32 & 0xffff);
    const int level = static_cast<int>(product >> (48 - bits)) - (1 << (bits - 1));
    row[id] = x >> 60 == 0 && id > 0
                  ? -HUGE_VALF
                  : static_cast<float>(level * 32) / static_cast<float>(1 << bits);
  }
  return row;
}

bool check_case(std::istringstream line) {
  std::uint64_t seed = 0;
  std::size_t size = 0;
  std::string format;
  int bits = 0;
  double repetition = 0, frequency = 0, temperature = 0, typical = 0, top_p = 0, min_p = 0;
  td::Count top_k = 0;
  line >> seed >> size >> format >> bits >> repetition >> frequency >> temperature >> top_k >>
      typical >> top_p >> min_p;
  td::Sampler sampler{
      td::Pipeline{td::RepetitionPenalty{repetition}, td::FrequencyPenalty{frequency},
                   td::Temperature{temperature}, td::TopK{top_k}, td::Typical{typical},
                   td::TopP{top_p}, td::MinP{min_p}},
      td::Philox{seed, size}};
  std::vector<float> row;
  std::vector<std::uint16_t> halves;
  for (std::uint64_t step = 0; step < steps; ++step) {
    if (step % 4 == 0) {
      row = make_row(seed, size, step, bits);
      if (format != "f32")
        halves = format == "f16" ? support::f16_bits(row) : support::bf16_bits(row);
    }
    const td::Token token = sampler.sample(format == "f32"   ? td::Logits{row}
                                           : format == "f16" ? td::Logits::f16(halves)
                                                             : td::Logits::bf16(halves));
    if (td::Token expected = 0; line >> expected && token == expected) continue;
    std::cout << "seed " << seed << ", step " << step << ": token " << token << " is not NumPy's\n";
    return false;
  }
  return true;
}

}  // namespace

int main() {
  int cases = 0;
  int right = 0;
  for (std::string line; std::getline(std::cin, line);) {
    if (line.starts_with('#')) continue;
    ++cases;
    right += check_case(std::istringstream{line}) ? 1 : 0;
  }
  std::cout << right << " of " << cases << " cases right on " << td::default_kernels().name << '\n';
  return cases > 0 && right == cases ? 0 : 1;
}
