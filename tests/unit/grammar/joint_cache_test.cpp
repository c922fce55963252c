#include "tokendraw/grammar/rules/joint_cache.hpp"

#include <catch2/catch_test_macros.hpp>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

namespace joint_cache_test {

using tokendraw::detail::Share;

/// How often each slice was done.
struct Tally {
  std::vector<int> counts = std::vector<int>(Share::slices);

  void work(Share& share, std::size_t turns = Share::slices) {
    for (std::size_t turn = 0; turn < turns; ++turn) {
      const std::size_t slice = share.slice_for(turn);
      if (share.takes(slice) && counts[slice] == 0) ++counts[slice];
    }
  }

  [[nodiscard]] std::size_t memory() const { return 100; }
};

using Cache = tokendraw::detail::JointCache<Tally>;

void add(Tally& sum, const Tally& more) {
  for (std::size_t slice = 0; slice < Share::slices; ++slice)
    sum.counts[slice] += more.counts[slice];
}

std::shared_ptr<const Tally> look_up(Cache& cache) {
  return cache.get(
      {1, 2}, [](Share /*share*/) { return std::optional<Tally>{}; }, add);
}

/// A second worker comes and goes while the first is a third of the way through.
std::shared_ptr<const Tally> work_in_two(Cache& cache, bool second_fails) {
  const auto second = [&](Share share) {
    Tally tally;
    tally.work(share);
    CHECK((tally.counts.front() == 0 && tally.counts.back() == 1));
    return second_fails ? std::nullopt : std::optional{tally};
  };
  const auto first = [&](Share share) {
    Tally tally;
    tally.work(share, Share::slices / 3);
    CHECK(cache.get({1, 2}, second, add) == nullptr);  // It does not wait for ever.
    tally.work(share);
    return std::optional{tally};
  };
  return cache.get({1, 2}, first, add);
}

TEST_CASE("workers on one missing value do each slice once") {
  Cache cache{100};
  const std::shared_ptr<const Tally> tally = work_in_two(cache, false);
  REQUIRE(tally != nullptr);
  CHECK(tally->counts == std::vector<int>(Share::slices, 1));
  CHECK(look_up(cache) == tally);
  CHECK(cache.set_cap(99) == 0);
  CHECK(work_in_two(cache, false) != nullptr);
  CHECK(look_up(cache) == nullptr);
}

TEST_CASE("a failed share leaves nothing in a joint cache") {
  Cache cache{100};
  CHECK(work_in_two(cache, true) == nullptr);
  CHECK(cache.set_cap(100) == 0);
  CHECK(work_in_two(cache, false) != nullptr);
}

}  // namespace joint_cache_test
