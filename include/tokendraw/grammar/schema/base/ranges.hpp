#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include "tokendraw/grammar/schema/base/list.hpp"

// Thin stand-ins for standard algorithms; list.hpp says why.

namespace tokendraw::detail::schema {

template <class R>
concept Range = requires(R& range) {
  range.begin() != range.end();
};

template <class F, class R>
concept TestOf = requires(const F& test, const R& range) {
  !test(*range.begin());
};

/// The first item that passes, or null.
template <Range R, TestOf<R> Test>
auto first_that(R& range, const Test& test) -> decltype(&*range.begin()) {
  for (auto& item : range) {
    if (test(item)) return &item;
  }
  return nullptr;
}

template <Range R, TestOf<R> Test>
bool any_of(const R& range, const Test& test) {
  return first_that(range, test) != nullptr;
}

template <Range R, TestOf<R> Test>
bool all_of(const R& range, const Test& test) {
  for (const auto& item : range) {
    if (!test(item)) return false;
  }
  return true;
}

template <Range R, class T>
bool holds(const R& range, const T& wanted) {
  for (const auto& item : range) {
    if (item == wanted) return true;
  }
  return false;
}

template <class T>
void add_new(List<T>& list, const List<T>& more) {
  for (const T& item : more) {
    if (!holds(list, item)) list.push_back(item);
  }
}

/// The first item that is not before, where all those that are come first.
template <class T, TestOf<View<T>> Test>
const T* first_not(const T* first, const T* last, const Test& is_before) {
  while (first != last) {
    const T* middle = first + (last - first) / 2;
    if (is_before(*middle)) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

template <class T>
const T* first_from(View<T> sorted, const T& least) {
  return first_not(sorted.begin(), sorted.end(), [&least](const T& item) { return item < least; });
}

template <class T>
bool holds_sorted(const List<T>& sorted, const T& wanted) {
  const T* found = first_from<T>(sorted, wanted);
  return found != sorted.end() && *found == wanted;
}

/// Heap sort.
template <class T>
void sort(List<T>& list, bool (*is_before)(const T&, const T&)) {
  std::size_t end = list.size();
  for (std::size_t start = end / 2; end > 1;) {
    if (start > 0) {
      --start;
    } else {
      std::swap(list[0], list[--end]);
    }
    for (std::size_t at = start, child = 0; (child = 2 * at + 1) < end; at = child) {
      if (child + 1 < end && is_before(list[child], list[child + 1])) ++child;
      if (!is_before(list[at], list[child])) break;
      std::swap(list[at], list[child]);
    }
  }
}

template <class T>
void sort(List<T>& list) {
  sort<T>(list, [](const T& a, const T& b) { return a < b; });
}

/// Sorts, and keeps each item once.
template <class T>
void sort_distinct(List<T>& list) {
  sort(list);
  std::size_t kept = 0;
  for (const T& item : list) {
    if (kept == 0 || list[kept - 1] != item) list[kept++] = item;
  }
  list.truncate(kept);
}

}  // namespace tokendraw::detail::schema
