#include "tokendraw/grammar/rules/fixed_sort.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <vector>

#include "support/grammars.hpp"

namespace grammar_test {

struct KeyedItem {
  int key;
  int origin;

  bool operator<(const KeyedItem& other) const { return key < other.key; }
  bool operator==(const KeyedItem&) const = default;
};

TEST_CASE("fixed_sort leaves equal items as libstdc++ does") {
  Dice dice{1};
  for (int size = 0; size < 400; ++size) {
    CAPTURE(size);
    const int keys = 1 + dice.below(60);
    std::vector<KeyedItem> items;
    items.reserve(static_cast<std::size_t>(size));
    for (int at = 0; at < size; ++at) {
      // Keys that rise and then fall defeat the median.
      items.push_back({size % 4 == 0 ? std::min(at, size - at) : dice.below(keys), at});
    }
    std::vector<KeyedItem> sorted = items;
    td::detail::fixed_sort<KeyedItem>(sorted);
    REQUIRE(std::is_sorted(sorted.begin(), sorted.end()));
#ifdef __GLIBCXX__
    std::sort(items.begin(), items.end());
    REQUIRE(sorted == items);
#endif
  }
}

}  // namespace grammar_test
