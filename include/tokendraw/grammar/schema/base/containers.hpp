#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tokendraw/core/token.hpp"
#include "tokendraw/json/value.hpp"

// The compiler's tables and sorts. Each kind of map, and each `std::sort`, adds a quarter of a
// second to every source that builds a schema from headers. So all tables map to numbers, and one
// that holds something else keeps it in a vector. A key that a sender chooses goes in an ordered
// map, which no choice of keys can slow down.

namespace tokendraw::detail::schema {

using NumbersByJson = std::unordered_map<const Json*, std::uint32_t>;
using NumbersByText = std::map<std::string, std::uint32_t, std::less<>>;
using NumberPair = std::pair<std::uintptr_t, std::uintptr_t>;
using NumbersByPair = std::map<NumberPair, std::uint32_t>;

/// The number that the next item will have.
template <class T>
std::uint32_t next_number(const std::vector<T>& items) {
  return static_cast<std::uint32_t>(items.size());
}

/// The pairs of one item from each list, which a 32-bit size cannot hold.
template <class First, class Second>
Count pairs_of(const std::vector<First>& first, const std::vector<Second>& second) {
  return static_cast<Count>(first.size()) * static_cast<Count>(second.size());
}

template <std::equality_comparable T>
bool contains(const std::vector<T>& items, const T& wanted) {
  for (const T& item : items) {
    if (item == wanted) return true;
  }
  return false;
}

template <std::equality_comparable T>
bool contains_all(const std::vector<T>& items, const std::vector<T>& wanted) {
  for (const T& item : wanted) {
    if (!contains(items, item)) return false;
  }
  return true;
}

/// Appends those of `more` that `items` lacks.
template <std::equality_comparable T>
void add_new(std::vector<T>& items, const std::vector<T>& more) {
  for (const T& item : more) {
    if (!contains(items, item)) items.push_back(T{item});
  }
}

/// Equal items end in any order.
template <class T, std::predicate<const T&, const T&> IsBefore = std::less<>>
void heap_sort(std::vector<T>& items, IsBefore is_before = {}) {
  std::make_heap(items.data(), items.data() + items.size(), is_before);
  std::sort_heap(items.data(), items.data() + items.size(), is_before);
}

/// Views of texts that outlive the grammar's plan.
using WordViews = std::vector<std::string_view>;

/// Sorts, and keeps each word once.
inline void sort_distinct(WordViews& words) {
  heap_sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());
}

inline bool contains_sorted(const WordViews& words, std::string_view wanted) {
  return std::binary_search(words.begin(), words.end(), wanted);
}

}  // namespace tokendraw::detail::schema
