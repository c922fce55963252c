#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/compile/array_algebra.hpp"
#include "tokendraw/grammar/schema/compile/object_algebra.hpp"
#include "tokendraw/grammar/schema/compile/scalar_algebra.hpp"

// Intersection and difference of normal forms. What cannot be done exactly is left undone, and the
// result, which then holds too much, is marked with a refusal.

namespace tokendraw::detail::schema {

template <class T>
concept Shape = requires(Context& context, const T& shape, std::vector<T>& out) {
  { meet(context, shape, shape, out) } -> std::same_as<bool>;
  { complement(context, shape, shape, out) } -> std::same_as<bool>;
  { covers(context, shape, shape) } -> std::same_as<bool>;
};

/// Drops the shapes that another one covers, unless there are too many pairs to try.
template <Shape S>
void drop_covered(Context& context, std::vector<S>& shapes) {
  if (shapes.size() < 2 || shapes.size() > 200) return;
  context.work.spend(pairs_of(shapes, shapes) / 4);
  for (S& shape : std::exchange(shapes, {})) {
    const auto wider = [&](const S& kept) { return covers(context, kept, shape); };
    if (std::any_of(shapes.begin(), shapes.end(), wider)) continue;
    std::erase_if(shapes, [&](const S& kept) { return covers(context, shape, kept); });
    shapes.push_back(std::move(shape));
  }
}

/// Whether the result is exact.
template <Shape S>
bool intersect_lists(Context& context, const std::vector<S>& a, const std::vector<S>& b,
                     std::vector<S>& out) {
  const std::size_t most = std::max({max_alternatives, a.size(), b.size()});
  bool exact = true;
  for (const S& x : a) {
    for (const S& y : b) {
      exact = meet(context, x, y, out) && exact;
      if (out.size() <= most && context.work.spend(1)) continue;
      out = a;
      return false;
    }
  }
  if (a.size() > 1 && b.size() > 1) drop_covered(context, out);
  return exact;
}

/// Appends what `shape` holds and `hole` does not. Whether that is exact.
template <Shape S>
bool cut(Context& context, S shape, const S& hole, bool hole_is_exact, std::vector<S>& out) {
  std::vector<S> pieces;
  meet(context, shape, hole, pieces);
  const bool overlaps = !std::exchange(pieces, {}).empty();
  if (!overlaps || !hole_is_exact || !complement(context, hole, shape, pieces)) {
    out.push_back(std::move(shape));
    return !overlaps;
  }
  bool exact = true;
  for (const S& piece : pieces) {
    if (context.work.spend(1)) exact = meet(context, shape, piece, out) && exact;
  }
  return exact;
}

template <Shape S>
bool subtract_lists(Context& context, std::vector<S>& shapes, const std::vector<S>& holes,
                    bool holes_are_exact) {
  const std::size_t most = std::max(max_alternatives, shapes.size());
  bool exact = true;
  for (const S& hole : holes) {
    std::vector<S> left;
    for (const S& shape : shapes) {
      exact = cut(context, shape, hole, holes_are_exact, left) && exact;
      if (left.size() > most || !context.work.spend(1)) return false;
    }
    if (left.size() > shapes.size()) drop_covered(context, left);
    shapes = std::move(left);
  }
  return exact;
}

inline bool holds_word(Context& context, const Union& values, std::string_view word) {
  context.work.spend(std::uint64_t{values.strings.size()} * (1 + word.size() / 16));
  const auto matches = [word](const StringShape& shape) { return shape.matches(word); };
  return std::binary_search(values.words.begin(), values.words.end(), word) ||
         (!context.work.exhausted() &&
          std::any_of(values.strings.begin(), values.strings.end(), matches));
}

inline Union intersect(Context& context, const Union& a, const Union& b) {
  Union both{.literals = static_cast<std::uint8_t>(a.literals & b.literals)};
  context.work.spend((a.words.size() + b.words.size()) / 2);
  for (const std::string_view word : a.words) {
    if (holds_word(context, b, word)) both.words.push_back(word);
  }
  if (!a.strings.empty()) {
    for (const std::string_view word : b.words) {
      if (holds_word(context, a, word)) both.words.push_back(word);
    }
    if (!a.words.empty()) sort_distinct(both.words);
  }
  const std::array exact{true, intersect_lists(context, a.numbers, b.numbers, both.numbers),
                         intersect_lists(context, a.strings, b.strings, both.strings),
                         intersect_lists(context, a.arrays, b.arrays, both.arrays),
                         intersect_lists(context, a.objects, b.objects, both.objects)};
  for (const Type type : all_types) {
    both.mark(type, a.refusals[type]);
    both.mark(type, b.refusals[type]);
    if (!exact[type]) both.mark(type, context.refuse_as_too_large());
  }
  context.work.spend(both.weight());
  return both;
}

inline bool subtract_strings(Context& context, Union& values, const Union& holes) {
  const bool holes_are_exact = holes.refusals[string_type] == nullptr;
  if (!holes.has(string_type)) return true;
  context.work.spend(values.words.size() / 4);
  const auto is_hole = [&](std::string_view word) { return holds_word(context, holes, word); };
  bool exact = holes_are_exact || !std::any_of(values.words.begin(), values.words.end(), is_hole);
  if (holes_are_exact) std::erase_if(values.words, is_hole);
  std::vector<StringShape> shapes = holes.strings;
  if (!values.strings.empty() && !holes.words.empty()) {
    const Dfa* words = context.automata.of_words(holes.words);
    if (words == nullptr) return false;
    shapes.push_back({words});
  }
  return subtract_lists(context, values.strings, shapes, holes_are_exact) && exact;
}

inline void subtract(Context& context, Union& values, const Union& holes) {
  const auto is_exact = [&](Type type) { return holes.refusals[type] == nullptr; };
  if (is_exact(literal_type)) values.literals &= static_cast<std::uint8_t>(~holes.literals);
  const std::array exact{
      (values.literals & holes.literals) == 0,
      subtract_lists(context, values.numbers, holes.numbers, is_exact(number_type)),
      subtract_strings(context, values, holes),
      subtract_lists(context, values.arrays, holes.arrays, is_exact(array_type)),
      subtract_lists(context, values.objects, holes.objects, is_exact(object_type))};
  const auto unique = std::find_if(holes.arrays.begin(), holes.arrays.end(),
                                   [](const ArrayShape& array) { return array.unique; });
  for (const Type type : all_types) {
    if (!values.has(type)) values.refusals[type] = nullptr;
    if (exact[type]) continue;
    if (!is_exact(type)) {
      values.mark(type, holes.refusals[type]);
      if (context.options.lenient)
        context.note(context.place, "ignored: it needs an ignored keyword");
    } else if (type == array_type && unique != holes.arrays.end()) {
      values.mark(type, context.refuse(ErrorCode::unsupported, unique->unique_place,
                                       "an array would have to repeat an item"));
    } else {
      values.mark(type, context.refuse_as_too_large());
    }
  }
  context.work.spend(1);
}

}  // namespace tokendraw::detail::schema
