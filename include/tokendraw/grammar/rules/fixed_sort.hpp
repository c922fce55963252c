#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <span>
#include <utility>

// `std::sort` leaves equal items in an order that differs between standard libraries. Where that
// order reaches a mask, it must be the same everywhere, and the one that stored seeds were drawn
// with: that of libstdc++, a quicksort down to runs of 16 and then an insertion sort.

namespace tokendraw::detail {

template <class Item>
concept Sortable = std::movable<Item> && requires(const Item& one, const Item& other) {
  one < other;
};

/// Splits around the median of the second, middle and last items. Gives the lower part's size.
template <Sortable Item>
std::size_t split_at_median(std::span<Item> items) {
  Item& second = items[1];
  Item& middle = items[items.size() / 2];
  Item& lesser = second < middle ? second : middle;
  Item& greater = second < middle ? middle : second;
  Item& last = items.back();
  Item& last_or_lesser = lesser < last ? last : lesser;
  std::swap(items[0], greater < last ? greater : last_or_lesser);
  for (std::size_t low = 1, high = items.size() - 1;; ++low, --high) {
    while (items[low] < items[0]) ++low;
    while (items[0] < items[high]) --high;
    if (low >= high) return low;
    std::swap(items[low], items[high]);
  }
}

/// Items that defeat the median `depth` times get the library's heap sort, to bound the time.
template <Sortable Item>
void sort_to_depth(std::span<Item> items, std::size_t depth) {
  constexpr std::size_t longest_run = 16;
  if (items.size() <= longest_run) {
    for (std::size_t next = 1; next < items.size(); ++next) {
      for (std::size_t at = next; at > 0 && items[at] < items[at - 1]; --at) {
        std::swap(items[at], items[at - 1]);
      }
    }
    return;
  }
  if (depth == 0) return std::partial_sort(items.begin(), items.end(), items.end());
  const std::size_t lower = split_at_median(items);
  sort_to_depth(items.first(lower), depth - 1);
  sort_to_depth(items.subspan(lower), depth - 1);
}

template <Sortable Item>
void fixed_sort(std::span<Item> items) {
  sort_to_depth(items, 2 * static_cast<std::size_t>(std::bit_width(items.size() / 2)));
}

}  // namespace tokendraw::detail
