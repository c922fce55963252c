// A beam step of width 4 against four softmax passes over the same rows.

#include <array>
#include <cstdio>
#include <span>
#include <string>
#include <vector>

#include "sampling/table.hpp"
#include "sampling/turns.hpp"
#include "support/real_rows.hpp"
#include "support/rows.hpp"
#include "tokendraw/decode.hpp"

namespace td = tokendraw;

namespace {

constexpr std::size_t width = 4;

template <td::Stage Stages>
void compare(const std::string& name, std::span<const td::Logits> rows, const Stages& stages) {
  td::BeamSearch search{stages, {.width = width, .max_tokens = td::unlimited, .stop_ids = {2}}};
  search.prompt(std::vector<td::Token>(100, 7));
  search.step(rows.first(1));
  const auto start = search;
  std::size_t steps = 0;
  bench::Contender beams{"beams", [&](std::size_t group) {
                           // Searches of 64 steps, each of which pays for its own memory.
                           if (++steps % 64 == 0 || search.done()) search = decltype(search){start};
                           search.step(rows.subspan(group * width, width));
                         }};
  std::vector<float> out(static_cast<std::size_t>(rows[0].size()));
  bench::Contender softmax{"softmax", [&](std::size_t group) {
                             for (const td::Logits& row : rows.subspan(group * width, width))
                               td::softmax(row, out);
                             benchmark::DoNotOptimize(out.data());
                           }};
  for (int turn = 0; turn < 60; ++turn) {
    beams.take_turn(rows.size() / width);
    softmax.take_turn(rows.size() / width);
  }
  const double ratio = beams.mean_seconds() / softmax.mean_seconds();
  std::printf("| %-52s | %7.1f | %7.1f | %5.2f |\n", name.c_str(), 1e6 * beams.mean_seconds(),
              1e6 * softmax.mean_seconds(), ratio);
}

void compare(const std::string& name, std::span<const td::Logits> rows) {
  compare(name, rows, td::Pipeline{});
  compare(name + ", repetition penalty", rows, td::RepetitionPenalty{1.2});
}

}  // namespace

int main() {
  std::printf("CPU: %s. Kernels: %s.\n\n", bench::cpu_name().c_str(),
              std::string{td::default_kernels().name}.c_str());
  std::printf("| %-52s | beam step, µs | four softmax passes, µs | ratio |\n|---|--:|--:|--:|\n",
              "rows");
  for (const support::RealRows& real : support::real_rows()) {
    std::vector<td::Logits> rows;
    rows.reserve(32);
    for (std::size_t row = 0; row < 32; ++row) rows.emplace_back(real.logits.row(row));
    compare(real.model, rows);
  }
  for (const bool peaked : {true, false}) {
    std::array<std::vector<float>, 8> zipf;
    std::uint64_t seed = 0;
    for (std::vector<float>& row : zipf)
      row = support::zipf_row(128'256, peaked ? 1.6 : 0.88, ++seed);
    compare(peaked ? "peaked Zipf" : "flat Zipf",
            std::vector<td::Logits>(zipf.begin(), zipf.end()));
  }
}
