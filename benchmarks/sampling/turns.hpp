#pragma once

// Times several contenders on the same rows, in turns, so that noise falls on all alike.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "support/cpu_time.hpp"

namespace bench {

/// Reads far more than the caches hold, as a model does between two steps.
inline void evict_caches() {
  static const std::vector<char> weights(96 << 20, 1);
  int sum = 0;
  for (std::size_t line = 0; line < weights.size(); line += 64) sum += weights[line];
  benchmark::DoNotOptimize(sum);
}

enum class Caches { warm, evicted };

class Contender {
 public:
  /// `step(i)` does one step on row i.
  Contender(std::string name, std::function<void(std::size_t)> step)
      : name_{std::move(name)}, step_{std::move(step)} {}

  void step(std::size_t row) const { step_(row); }

  /// Goes round the rows for a few milliseconds, and at least once.
  void take_turn(std::size_t rows) {
    // Untimed, or each contender would pay for what the one before it pushed out of the caches.
    const Clock::time_point warm_enough = Clock::now() + std::chrono::milliseconds{10};
    for (std::size_t at = 0; at < 2 * rows && Clock::now() < warm_enough; ++at) step_(at % rows);

    const double cpu_before = cpu_seconds();
    const Clock::time_point start = Clock::now();
    for (Clock::time_point last = start; last - start < std::chrono::milliseconds{4};) {
      for (std::size_t row = 0; row < rows; ++row) {
        step_(row);
        const Clock::time_point now = Clock::now();
        steps_.push_back(std::chrono::duration<double>{now - std::exchange(last, now)}.count());
      }
    }
    cpu_ += cpu_seconds() - cpu_before;
  }

  /// Goes round the rows once, with the caches evicted before each step.
  void take_cold_turn(std::size_t rows) {
    for (std::size_t row = 0; row < rows; ++row) {
      evict_caches();
      const double cpu_before = cpu_seconds();
      const Clock::time_point start = Clock::now();
      step_(row);
      const double wall = std::chrono::duration<double>{Clock::now() - start}.count();
      // Wall time counts other programs, and CPU time its own system call: the lesser is nearer.
      cpu_ += steps_.emplace_back(std::min(wall, cpu_seconds() - cpu_before));
    }
  }

  /// CPU time a step, rare slow steps included.
  [[nodiscard]] double mean_seconds() const { return cpu_ / static_cast<double>(steps_.size()); }

  void report(benchmark::UserCounters& counters) {
    const auto middle = steps_.begin() + std::ssize(steps_) / 2;
    std::nth_element(steps_.begin(), middle, steps_.end());
    counters[name_ + "_us"] = 1e6 * mean_seconds();
    counters[name_ + "_median_us"] = 1e6 * *middle;
  }

 private:
  using Clock = std::chrono::steady_clock;

  static double cpu_seconds() { return 1e-9 * static_cast<double>(support::cpu_nanoseconds()); }

  std::string name_;
  std::function<void(std::size_t)> step_;
  double cpu_ = 0;
  std::vector<double> steps_;
};

/// One iteration is one turn each. The benchmark's own time is the first contender's, a step.
inline void take_turns(benchmark::State& state, std::vector<Contender> contenders, std::size_t rows,
                       Caches caches = Caches::warm) {
  // A first step allocates.
  if (caches == Caches::evicted) contenders[0].step(0);
  while (state.KeepRunning()) {
    for (Contender& contender : contenders)
      caches == Caches::warm ? contender.take_turn(rows) : contender.take_cold_turn(rows);
    state.SetIterationTime(contenders[0].mean_seconds());
  }
  for (Contender& contender : contenders) contender.report(state.counters);
}

}  // namespace bench
