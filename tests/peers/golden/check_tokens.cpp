// Draws the cases of tokens.txt, given on standard input, and compares them with NumPy's tokens.
// It does so in each floating-point mode, or with --default-mode in that alone.
// It needs only the headers, so that it can be built with any compiler, flags and CPU.

#include <iostream>
#include <sstream>

#include "edge_cases.hpp"
#include "support/float_modes.hpp"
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

using Modes = std::vector<support::FloatMode>;

bool check_case(td::DrawRule rule, std::istringstream line, const Modes& modes) {
  std::uint64_t seed = 0;
  std::size_t size = 0;
  std::string format;
  int bits = 0;
  double repetition = 0, frequency = 0, temperature = 0, typical = 0, top_p = 0, min_p = 0;
  td::Count top_k = 0;
  line >> seed >> size >> format >> bits >> repetition >> frequency >> temperature >> top_k >>
      typical >> top_p >> min_p;
  const auto make_sampler = [&] {
    return td::Sampler{
        td::Pipeline{td::RepetitionPenalty{repetition}, td::FrequencyPenalty{frequency},
                     td::Temperature{temperature}, td::TopK{top_k}, td::Typical{typical},
                     td::TopP{top_p}, td::MinP{min_p}},
        td::Philox{seed, size}};
  };
  std::vector<decltype(make_sampler())> samplers;
  samplers.reserve(modes.size());
  for (const support::FloatMode& mode : modes)
    samplers.emplace_back(support::in_mode(mode, make_sampler)).set_draw_rule(rule);
  std::vector<float> row;
  std::vector<std::uint16_t> halves;
  for (std::uint64_t step = 0; step < steps; ++step) {
    if (step % 4 == 0) {
      row = make_row(seed, size, step, bits);
      if (format != "f32")
        halves = format == "f16" ? support::f16_bits(row) : support::bf16_bits(row);
    }
    const td::Logits logits = format == "f32"   ? td::Logits{row}
                              : format == "f16" ? td::Logits::f16(halves)
                                                : td::Logits::bf16(halves);
    td::Token expected = 0;
    line >> expected;
    for (std::size_t at = 0; at < modes.size(); ++at) {
      const td::Token token =
          support::in_mode(modes[at], [&] { return samplers[at].sample(logits); });
      if (line && token == expected) continue;
      std::cout << samplers[at].describe() << ", step " << step << ", " << modes[at] << ": token "
                << token << " is not NumPy's\n";
      return false;
    }
  }
  return true;
}

bool check_edge_cases(const Modes& modes) {
  bool right = true;
  for (const golden::EdgeCase& edge : golden::edge_cases()) {
    for (const support::FloatMode& mode : modes) {
      if (support::in_mode(mode, edge.holds)) continue;
      std::cout << edge.name << ", " << mode << ": wrong\n";
      right = false;
    }
  }
  return right;
}

}  // namespace

int main(int argc, char** argv) {
  // The inputs are made in the default mode, which a program linked with -ffast-math starts
  // outside.
  support::FloatMode{}.set();
  Modes modes = support::float_modes();
  if (argc > 1 && std::string_view{argv[1]} == "--default-mode") modes.resize(1);
  const bool edges_right = check_edge_cases(modes);
  int cases = 0;
  int right = 0;
  for (std::string line; std::getline(std::cin, line);) {
    if (line.starts_with('#')) continue;
    ++cases;
    const bool races = line.starts_with("race ");
    const td::DrawRule rule = races ? td::DrawRule::race : td::DrawRule::cumulative;
    right += check_case(rule, std::istringstream{line.substr(races ? 5 : 0)}, modes) ? 1 : 0;
  }
  std::cout << right << " of " << cases << " cases right on " << td::default_kernels().name
            << "; floating-point modes: " << modes.size() << '\n';
  return edges_right && cases > 0 && right == cases ? 0 : 1;
}
