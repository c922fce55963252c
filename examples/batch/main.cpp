// Four samples of one prompt, drawn as a batch on two threads. One row goes bad, and fails alone.

#include <cmath>
#include <cstddef>
#include <iostream>
#include <string>
#include <thread>
#include <tokendraw/tokendraw.hpp>
#include <vector>

namespace td = tokendraw;

namespace {

constexpr std::size_t rows = 4;
constexpr td::Count vocabulary = 32'000;
constexpr td::Count stride = 32'064;  // Engines pad their rows.
constexpr td::Count workers = 2;

/// Stands in for a model's forward pass: the logits fall with their distance from a moving peak.
std::vector<float> forward(std::size_t step) {
  const float peak = 1000 * static_cast<float>(step + 1);
  std::vector<float> matrix(rows * stride);
  for (std::size_t at = 0; at < matrix.size(); ++at)
    matrix[at] = -std::log1p(std::abs(static_cast<float>(at % stride) - peak));
  if (step == 5) matrix[2 * stride + 17] = NAN;
  return matrix;
}

/// Stands in for an engine's thread pool. A row's worker says which workspace it uses.
void parallel_for(td::Count count, const td::RowTask& task) {
  const auto work = [&](td::Count worker) {
    for (td::Count row = worker; row < count; row += workers) task(row, worker);
  };
  std::vector<std::jthread> threads;
  for (td::Count worker = 1; worker < workers; ++worker) threads.emplace_back(work, worker);
  work(0);
}

}  // namespace

int main() {
  td::Sampler first{td::Pipeline{td::RepetitionPenalty{1.1}, td::Temperature{0.8}, td::TopP{0.95}},
                    td::Philox{42}};
  first.prompt({1, 450, 3437});
  auto samplers = td::fork_samples(first, rows);

  std::vector<td::Workspace> workspaces(workers);
  std::vector<td::Result<td::Token>> tokens;
  std::vector<std::string> lines(rows);
  for (std::size_t step = 0; step < 6; ++step) {
    const std::vector<float> logits = forward(step);
    td::sample_batch(samplers, {logits, vocabulary, stride}, tokens, parallel_for,
                     {.workspaces = workspaces});
    for (std::size_t row = 0; row < rows; ++row)
      lines[row].append(" ").append(tokens[row] ? std::to_string(*tokens[row])
                                                : tokens[row].error().what());
  }
  for (std::size_t row = 0; row < rows; ++row)
    std::cout << "sample " << row << ":" << lines[row] << '\n';
}
