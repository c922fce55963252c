#pragma once

#include <atomic>
#include <barrier>
#include <thread>
#include <vector>

#include "tokendraw/sampler/batch.hpp"

namespace support {

/// A small parallel-for on `std::jthread`. The calling thread is worker 0.
class WorkerPool {
 public:
  explicit WorkerPool(tokendraw::Count workers) : meeting_{workers} {
    for (tokendraw::Count worker = 1; worker < workers; ++worker)
      threads_.emplace_back([this, worker] { serve(worker); });
  }

  ~WorkerPool() {
    task_ = nullptr;
    meeting_.arrive_and_wait();
  }

  void operator()(tokendraw::Count rows, const tokendraw::RowTask& task) {
    task_ = &task;
    rows_ = rows;
    next_ = 0;
    meeting_.arrive_and_wait();
    take_rows(0);
  }

 private:
  void serve(tokendraw::Count worker) {
    for (meeting_.arrive_and_wait(); task_ != nullptr; meeting_.arrive_and_wait())
      take_rows(worker);
  }

  /// Rows differ in cost, so each worker takes the next one that is free.
  void take_rows(tokendraw::Count worker) {
    for (tokendraw::Count row = next_++; row < rows_; row = next_++) (*task_)(row, worker);
    meeting_.arrive_and_wait();
  }

  std::barrier<> meeting_;
  const tokendraw::RowTask* task_ = nullptr;
  tokendraw::Count rows_ = 0;
  std::atomic<tokendraw::Count> next_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace support
