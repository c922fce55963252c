#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>

#include "tokendraw/grammar/base/short_wait.hpp"
#include "tokendraw/grammar/rules/engine.hpp"

namespace tokendraw::detail {

/// The engines of one grammar over one vocabulary: the newest in each of a few lanes.
///
/// All matchers start in lane 0. A thread that finds its engine busy moves to another lane, which
/// becomes its home, where it starts its later texts. So threads soon take only locks of their own.
class Lanes {
 public:
  explicit Lanes(const MachineSource& source)
      : source_{source}, team_{static_cast<std::uint64_t>(source.limits.cache_bytes)} {}

  Result<std::shared_ptr<Engine>> newest_engine(std::size_t number, const Vocabulary& vocabulary) {
    Lane& lane = lanes_[number];
    const std::unique_lock lock = lock_briefly(lane.mutex);
    if (lane.engine && !lane.engine->is_full()) return lane.engine;
    Result<std::shared_ptr<Engine>> made = Engine::make(source_, vocabulary, team_);
    if (made) lane.engine = *made;
    return made;
  }

  Team& team() { return team_; }

  /// The calling thread's lane, if it has one.
  [[nodiscard]] std::size_t home_or(std::size_t otherwise) const {
    const std::size_t count = team_.size;
    for (std::size_t lane = 0; count > 1 && lane < count; ++lane) {
      if (residents_[lane] == std::this_thread::get_id()) return lane;
    }
    return otherwise;
  }

  /// Where the calling thread should go from a busy lane: home, or else to a new home.
  std::size_t move_from(std::size_t busy) {
    if (const std::size_t home = home_or(busy); home != busy) return home;
    const std::size_t lane = idle_lane(busy);
    std::thread::id mover = std::this_thread::get_id();
    residents_[lane] = mover;
    if (lane != busy) residents_[busy].compare_exchange_strong(mover, {});
    return lane;
  }

 private:
  static constexpr std::size_t most_lanes = 8;

  struct Lane {
    std::mutex mutex;
    std::shared_ptr<Engine> engine;
  };

  /// The first lane after `busy` that is idle, or else a new one. `busy` if there is neither.
  std::size_t idle_lane(std::size_t busy) {
    std::size_t count = team_.size;
    for (std::size_t step = 1; step < count; ++step) {
      const std::size_t number = (busy + step) % count;
      Lane& lane = lanes_[number];
      const std::unique_lock lock{lane.mutex, std::try_to_lock};
      if (lock && !(lane.engine && lane.engine->is_busy())) return number;
    }
    while (count < most_lanes && !team_.size.compare_exchange_weak(count, count + 1)) {
    }
    return count < most_lanes ? count : busy;
  }

  const MachineSource& source_;
  std::array<std::atomic<std::thread::id>, most_lanes> residents_{};
  Team team_;
  std::array<Lane, most_lanes> lanes_;
};

}  // namespace tokendraw::detail
