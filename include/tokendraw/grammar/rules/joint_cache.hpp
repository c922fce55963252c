#pragma once

#include <atomic>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/base/short_wait.hpp"
#include "tokendraw/grammar/regex/terms.hpp"

namespace tokendraw::detail {

/// One thread's share of a job that is cut into slices. Each thread goes through the whole job, and
/// does the slices that it is the first to ask for.
class Share {
 public:
  static constexpr std::size_t slices = 64;

  /// All of the job.
  Share() = default;
  Share(std::atomic<std::uint64_t>& claimed, std::size_t earlier_threads)
      : claimed_{&claimed}, asked_{0}, mine_{0}, goes_backward_{earlier_threads % 2 == 1} {}

  bool takes(std::size_t slice) {
    const std::uint64_t bit = std::uint64_t{1} << slice;
    if ((asked_ & bit) == 0) mine_ |= bit & ~claimed_->fetch_or(bit, std::memory_order_relaxed);
    asked_ |= bit;
    return (mine_ & bit) != 0;
  }

  /// Where the order is free, threads begin at opposite ends, so that each gets neighbours.
  [[nodiscard]] std::size_t slice_for(std::size_t turn) const {
    return goes_backward_ ? slices - 1 - turn : turn;
  }

 private:
  std::atomic<std::uint64_t>* claimed_ = nullptr;
  std::uint64_t asked_ = ~std::uint64_t{0};  // a bit for each slice
  std::uint64_t mine_ = ~std::uint64_t{0};
  bool goes_backward_ = false;
};

/// A cache whose misses are worked out jointly: a thread that wants a value on which others are
/// working takes a share of the rest, instead of waiting or doing it again. Emptied when full.
template <std::movable Value>
class JointCache {
 public:
  explicit JointCache(std::size_t cap) : cap_{cap} {}

  /// `find` runs outside the lock, and gives its share of the value, or nothing if it failed.
  /// `join` adds one share to another. Null if some share failed, and then nothing is kept, or if
  /// one is late.
  template <std::invocable<Share> Find, std::invocable<Value&, Value> Join>
  std::shared_ptr<const Value> get(const TermHash& key, Find find, Join join) {
    std::unique_lock lock = lock_briefly(mutex_);
    const auto known = jobs_.find(key);
    const std::shared_ptr<Job> job =
        known != jobs_.end() ? known->second
                             : jobs_.emplace(key, std::make_shared<Job>()).first->second;
    if (job->is_done) return {job, &*job->value};
    const Share slices{job->claimed, job->workers++};
    lock.unlock();

    OnExit give_up{[&] {
      if (!lock) lock.lock();
      job->has_failed = true;
      leave(key, *job);
    }};
    std::optional<Value> share = find(slices);
    if (!share) return nullptr;
    lock = lock_briefly(mutex_);
    if (!job->value) {
      job->value = std::move(share);
    } else if (!job->has_failed) {
      join(*job->value, std::move(*share));
    }
    give_up.dismiss();
    leave(key, *job);
    lock.unlock();

    const bool is_done = comes_true_within(patience, [&] { return job->is_done.load(); });
    if (!is_done || job->has_failed) return nullptr;
    return {job, &*job->value};
  }

  /// Gives the bytes in use.
  std::size_t set_cap(std::size_t bytes) {
    const std::lock_guard lock{mutex_};
    cap_ = bytes;
    if (bytes_ > cap_) drop_done();
    return bytes_;
  }

 private:
  /// Longer than a slice takes, and shorter than a thread that has lost its core is away.
  static constexpr std::chrono::microseconds patience{500};

  struct Job {
    std::optional<Value> value;  // the shares so far
    std::atomic<std::uint64_t> claimed = 0;
    std::size_t workers = 0;
    bool has_failed = false;
    std::atomic<bool> is_done = false;  // from then on, nothing changes
  };

  struct HalfOfHash {
    std::size_t operator()(const TermHash& key) const { return static_cast<std::size_t>(key.high); }
  };

  /// The last worker to leave ends the job. Never allocates.
  void leave(const TermHash& key, Job& job) {
    if (--job.workers > 0) return;
    if (const std::size_t bytes = job.has_failed ? 0 : job.value->memory();
        job.has_failed || bytes > cap_) {
      jobs_.erase(key);
    } else {
      if (bytes_ + bytes > cap_) drop_done();
      bytes_ += bytes;
    }
    job.is_done = true;
  }

  void drop_done() {
    std::erase_if(jobs_, [](const auto& entry) { return entry.second->is_done.load(); });
    bytes_ = 0;
  }

  std::mutex mutex_;
  std::unordered_map<TermHash, std::shared_ptr<Job>, HalfOfHash> jobs_;
  std::size_t bytes_ = 0;  // of the jobs that are done
  std::size_t cap_;
};

}  // namespace tokendraw::detail
