// What a server pays for run-time settings, logprobs, batches and many samplers.
// Rivals take turns, and each keeps its best round, so that a busy machine treats them alike.

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "support/rows.hpp"
#include "support/worker_pool.hpp"
#include "tokendraw/config.hpp"

namespace td = tokendraw;

namespace {

constexpr std::size_t vocabulary = 128'256;
constexpr std::size_t batch_rows = 64;
constexpr const char* chat_json =
    R"({"repetition_penalty":1.1,"temperature":0.8,"top_k":40,"top_p":0.95,"min_p":0.05,"seed":42})";

using Work = std::function<void()>;

/// The best time of each piece of work, in microseconds.
std::vector<double> best_times(const std::vector<Work>& rivals, int rounds) {
  std::vector<double> best(rivals.size(), std::numeric_limits<double>::infinity());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t at = 0; at < rivals.size(); ++at) {
      const auto start = std::chrono::steady_clock::now();
      rivals[at]();
      const std::chrono::duration<double, std::micro> time =
          std::chrono::steady_clock::now() - start;
      best[at] = std::min(best[at], time.count());
    }
  }
  return best;
}

std::vector<float> matrix_of(std::size_t rows, double exponent) {
  std::vector<float> matrix;
  matrix.reserve(rows * vocabulary);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::vector<float> logits = support::zipf_row(vocabulary, exponent, row);
    matrix.insert(matrix.end(), logits.begin(), logits.end());
  }
  return matrix;
}

Work on_each_row(std::span<const float> matrix, const std::function<void(td::Logits)>& step) {
  return [matrix, step] {
    for (std::size_t at = 0; at < matrix.size(); at += vocabulary)
      step(matrix.subspan(at, vocabulary));
  };
}

std::vector<td::Token> prompt_of(std::size_t size) {
  std::vector<td::Token> prompt;
  while (prompt.size() < size)
    prompt.push_back(static_cast<td::Token>(prompt.size() * 7919 % vocabulary));
  return prompt;
}

td::AnySampler made_from(const char* json) {
  td::AnySampler sampler = td::make_sampler(td::Config::parse(json));
  sampler.prompt(prompt_of(1000));
  return sampler;
}

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
  return static_cast<double>(usage.ru_maxrss) / 1e6;
#else
  return static_cast<double>(usage.ru_maxrss) * 1024 / 1e6;
#endif
}

/// It must run first, while the peak of the process still shows what it adds.
void measure_memory() {
  const std::vector<float> row = support::zipf_row(vocabulary, support::flat, 0);
  const double before = peak_megabytes();
  td::Workspace shared;
  std::vector<td::AnySampler> samplers = td::fork_samples(made_from(chat_json), 256);
  for (td::AnySampler& sampler : samplers) {
    for (int step = 0; step < 100; ++step)
      sampler.sample(row, td::StepInputs{.workspace = &shared});
  }
  std::printf("256 chat samplers with 1,100 tokens each, one workspace: %.1f MB\n",
              peak_megabytes() - before);
}

template <td::Stage Stages>
void measure_run_time(const char* name, Stages stages, const char* json,
                      std::span<const float> matrix) {
  td::Sampler typed{stages, td::Philox{42}};
  typed.prompt(prompt_of(1000));
  td::AnySampler erased = made_from(json);
  const auto times = best_times({on_each_row(matrix, [&](td::Logits row) { typed.draw(row); }),
                                 on_each_row(matrix, [&](td::Logits row) { erased.draw(row); })},
                                1000);
  std::printf("%-7s templated %6.1f us, from a config %6.1f us: %.2f x\n", name, times[0] / 8,
              times[1] / 8, times[1] / times[0]);
}

void measure_logprobs(const char* name, std::span<const float> matrix) {
  td::AnySampler plain = made_from(chat_json);
  td::AnySampler asking = plain;
  td::Logprobs out{.top = 20};
  std::vector<float> probabilities(vocabulary);
  const auto times =
      best_times({on_each_row(matrix, [&](td::Logits row) { plain.draw(row); }),
                  on_each_row(matrix, [&](td::Logits row) { asking.draw(row, out); }),
                  on_each_row(matrix, [&](td::Logits row) { td::softmax(row, probabilities); })},
                 300);
  std::printf("%-7s top-20 raw logprobs add %.1f us, a softmax takes %.1f us: %.2f passes\n", name,
              (times[1] - times[0]) / 8, times[2] / 8, (times[1] - times[0]) / times[2]);
}

/// The floor reads the same matrix once, on the same threads.
void measure_batch(const char* name, const char* json, std::span<const float> matrix) {
  std::vector<td::AnySampler> samplers = td::fork_samples(made_from(json), batch_rows);
  std::vector<td::AnySampler> readers(batch_rows, td::AnySampler{td::Greedy{}, td::Philox{0}});
  std::vector<td::Workspace> workspaces(2);
  std::vector<td::Result<td::Token>> tokens;
  support::WorkerPool one{1};
  support::WorkerPool two{2};
  const auto batch = [&](std::vector<td::AnySampler>& rows, support::WorkerPool& pool) -> Work {
    return [&] {
      td::sample_batch(rows, {matrix, vocabulary}, tokens, pool, {.workspaces = workspaces});
    };
  };
  const auto times = best_times(
      {batch(samplers, one), batch(samplers, two), batch(readers, one), batch(readers, two)}, 600);
  const auto rate = [&](double time) {
    return static_cast<double>(matrix.size_bytes()) / time / 1e3;
  };
  std::printf(
      "%-7s 64 rows: %.0f us on one thread, %.0f us on two: %.2f x (%.0f GB/s; "
      "a bare maximum reads %.0f on one, %.0f on two)\n",
      name, times[0], times[1], times[0] / times[1], rate(times[1]), rate(times[2]),
      rate(times[3]));
}

}  // namespace

int main() {
  std::printf("%zu logits, %s kernels\n", vocabulary,
              std::string{td::default_kernels().name}.c_str());
  measure_memory();

  const std::vector<float> peaked = matrix_of(batch_rows, support::peaked);
  const std::vector<float> flat = matrix_of(8, support::flat);
  const std::span<const float> eight = std::span{peaked}.first(8 * vocabulary);
  const char* const top_p_json = R"({"temperature":0.8,"top_p":0.95,"seed":42})";
  measure_run_time("greedy", td::Greedy{}, R"({"greedy":true})", eight);
  measure_run_time("chat",
                   td::Pipeline{td::RepetitionPenalty{1.1}, td::Temperature{0.8}, td::TopK{40},
                                td::TopP{0.95}, td::MinP{0.05}},
                   chat_json, eight);
  measure_run_time("top-p", td::Pipeline{td::Temperature{0.8}, td::TopP{0.95}}, top_p_json, eight);
  measure_logprobs("peaked", eight);
  measure_logprobs("flat", flat);
  measure_batch("chat", chat_json, peaked);
  measure_batch("top-p", top_p_json, peaked);
}
