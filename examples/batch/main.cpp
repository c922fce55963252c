// Four samples of one prompt, drawn as a batch on two threads. One row goes bad, and fails alone.

#include <cmath>
#include <cstddef>
#include <iostream>
#include <string>
#include <vector>

#include "support/rows.hpp"
#include "support/worker_pool.hpp"
#include "tokendraw/tokendraw.hpp"

namespace td = tokendraw;

namespace {

constexpr std::size_t rows = 4;
constexpr td::Count vocabulary = 32'000;
constexpr td::Count stride = 32'064;  // Engines pad their rows.

/// Stands in for a model's forward pass.
std::vector<float> forward(std::size_t step) {
  std::vector<float> matrix;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::vector<float> logits = support::zipf_row(vocabulary, 1.1, step);
    matrix.insert(matrix.end(), logits.begin(), logits.end());
    matrix.resize((row + 1) * stride);
  }
  if (step == 5) matrix[2 * stride + 17] = NAN;
  return matrix;
}

}  // namespace

int main() {
  td::Sampler first{td::Pipeline{td::RepetitionPenalty{1.1}, td::Temperature{0.8}, td::TopP{0.95}},
                    td::Philox{42}};
  first.prompt({1, 450, 3437});
  auto samplers = td::fork_samples(first, rows);

  support::WorkerPool pool{2};
  std::vector<td::Workspace> workspaces(2);
  std::vector<td::Result<td::Token>> tokens;
  std::vector<std::string> lines(rows);
  for (std::size_t step = 0; step < 6; ++step) {
    const std::vector<float> logits = forward(step);
    td::sample_batch(samplers, {logits, vocabulary, stride}, tokens, pool,
                     {.workspaces = workspaces});
    for (std::size_t row = 0; row < rows; ++row)
      lines[row].append(" ").append(tokens[row] ? std::to_string(*tokens[row])
                                                : tokens[row].error().what());
  }
  for (std::size_t row = 0; row < rows; ++row)
    std::cout << "sample " << row << ":" << lines[row] << '\n';
}
