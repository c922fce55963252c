#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/compile/array_algebra.hpp"
#include "tokendraw/grammar/schema/compile/object_algebra.hpp"
#include "tokendraw/grammar/schema/compile/scalar_algebra.hpp"

// Intersection and difference of normal forms, type by type. Two lists of shapes intersect pair by
// pair, and a shape is subtracted by meeting each piece of its complement, so lists can multiply;
// `max_alternatives` and the work limit bound them. What cannot be done exactly is left undone, and
// the result, which then holds too much, is marked with a refusal.

namespace tokendraw::detail::schema {

/// The first two append shapes to `out`, and give false if those hold too much.
template <class T>
concept Shape = requires(CompileContext& context, const T& a, const T& b, std::vector<T>& out) {
  // What both hold.
  { meet(context, a, b, out) } -> std::same_as<bool>;
  // What `a` does not hold. The result need be right only within `b`.
  { complement(context, a, b, out) } -> std::same_as<bool>;
  // Whether `a` plainly holds all of `b`.
  { covers(context, a, b) } -> std::same_as<bool>;
};

/// Drops the shapes that another one covers, unless there are too many pairs to try.
template <Shape S>
void drop_covered(CompileContext& context, std::vector<S>& shapes) {
  constexpr std::size_t most = 200;
  if (shapes.size() < 2 || shapes.size() > most) return;
  context.work.spend(pairs_of(shapes, shapes) / 4);
  std::array<bool, most> is_kept{};
  for (std::size_t next = 0; next < shapes.size(); ++next) {
    is_kept[next] = true;
    for (std::size_t at = 0; at < next && is_kept[next]; ++at) {
      if (is_kept[at] && covers(context, shapes[at], shapes[next])) is_kept[next] = false;
    }
    for (std::size_t at = 0; at < next && is_kept[next]; ++at) {
      if (is_kept[at] && covers(context, shapes[next], shapes[at])) is_kept[at] = false;
    }
  }
  std::vector<S> kept;
  for (std::size_t at = 0; at < shapes.size(); ++at) {
    if (is_kept[at]) kept.push_back(std::move(shapes[at]));
  }
  shapes.swap(kept);
}

/// Whether the result is exact. `out` starts empty.
template <Shape S>
bool intersect_lists(CompileContext& context, const std::vector<S>& a, const std::vector<S>& b,
                     std::vector<S>& out) {
  const std::size_t most = (std::max)(max_alternatives, (std::max)(a.size(), b.size()));
  bool exact = true;
  for (const S& x : a) {
    for (const S& y : b) {
      exact &= meet(context, x, y, out);
      if (out.size() <= most && context.work.spend(1)) continue;
      out = std::vector<S>(a);
      return false;
    }
  }
  if (a.size() > 1 && b.size() > 1) drop_covered(context, out);
  return exact;
}

/// Appends what `shape` holds and `hole` does not. Whether that is exact.
template <Shape S>
bool cut(CompileContext& context, const S& shape, const S& hole, bool hole_is_exact,
         std::vector<S>& out) {
  std::vector<S> pieces;
  meet(context, shape, hole, pieces);
  const bool overlaps = !pieces.empty();
  pieces.clear();
  if (!overlaps || !hole_is_exact || !complement(context, hole, shape, pieces)) {
    out.push_back(S{shape});
    return !overlaps;
  }
  bool exact = true;
  for (const S& piece : pieces) {
    if (context.work.spend(1)) exact &= meet(context, shape, piece, out);
  }
  return exact;
}

/// Whether the result is exact. Holes that hold too much must not be cut out.
template <Shape S>
bool subtract_lists(CompileContext& context, std::vector<S>& shapes, const std::vector<S>& holes,
                    bool holes_are_exact) {
  const std::size_t most = (std::max)(max_alternatives, shapes.size());
  bool exact = true;
  for (const S& hole : holes) {
    std::vector<S> left;
    for (const S& shape : shapes) {
      exact &= cut(context, shape, hole, holes_are_exact, left);
      if (left.size() > most || !context.work.spend(1)) return false;
    }
    if (left.size() > shapes.size()) drop_covered(context, left);
    shapes.swap(left);
  }
  return exact;
}

/// Nothing if it turns on whether the word is a regex, and that is not known.
inline std::optional<bool> holds_word(CompileContext& context, const NormalForm& values,
                                      std::string_view word) {
  context.work.spend(std::uint64_t{values.strings.size()} * (1 + word.size() / 16));
  if (contains_sorted(values.words, word)) return true;
  if (context.work.exhausted()) return false;
  std::optional<bool> is_held = false;
  for (const StringShape& shape : values.strings) {
    if (!shape.matches(word)) continue;
    if (shape.regex == RegexVerdict::unknown) return true;
    context.work.spend(word.size() / 8);
    const RegexVerdict verdict = RegexScanner::judge(word);
    if (verdict == shape.regex) return true;
    if (verdict == RegexVerdict::unknown) is_held.reset();
  }
  return is_held;
}

/// Adds to `out` those of `words` that `values` holds, or those that it does not.
inline void select_words(CompileContext& context, const WordViews& words, const NormalForm& values,
                         bool held, NormalForm& out) {
  for (const std::string_view word : words) {
    const std::optional<bool> is_held = holds_word(context, values, word);
    if (is_held.value_or(held) == held) out.words.push_back(std::string_view{word});
    if (is_held || out.refusals[string_type] != nullptr) continue;
    out.mark(string_type, context.refuse(ErrorCode::limit_exceeded, context.place,
                                         "a constant is past the limits of the format \"regex\""));
  }
}

/// The order matters: the keys that `a` declares rank before those of `b`.
inline NormalForm intersect(CompileContext& context, const NormalForm& a, const NormalForm& b) {
  NormalForm both{.literals = static_cast<std::uint8_t>(a.literals & b.literals)};
  context.work.spend((a.words.size() + b.words.size()) / 2);
  select_words(context, a.words, b, true, both);
  if (!a.strings.empty()) {
    select_words(context, b.words, a, true, both);
    if (!a.words.empty()) sort_distinct(both.words);
  }
  const std::array exact{true, intersect_lists(context, a.numbers, b.numbers, both.numbers),
                         intersect_lists(context, a.strings, b.strings, both.strings),
                         intersect_lists(context, a.arrays, b.arrays, both.arrays),
                         intersect_lists(context, a.objects, b.objects, both.objects)};
  both.mark_each(a.refusals);
  both.mark_each(b.refusals);
  for (const JsonType type : all_types) {
    if (!exact[type]) both.mark(type, context.refuse_as_too_large());
  }
  context.work.spend(both.weight());
  return both;
}

/// Whether the result is exact.
inline bool subtract_strings(CompileContext& context, NormalForm& values, const NormalForm& holes) {
  if (!holes.has(string_type)) return true;
  const bool holes_are_exact = holes.refusals[string_type] == nullptr;
  context.work.spend(values.words.size() / 4);
  bool exact = true;
  if (holes_are_exact) {
    select_words(context, std::exchange(values.words, {}), holes, false, values);
  } else {
    for (const std::string_view word : values.words)
      exact = exact && !holds_word(context, holes, word).value_or(true);
  }
  std::vector<StringShape> shapes = holes.strings;
  if (!values.strings.empty() && !holes.words.empty()) {
    const Dfa* words = context.automata.of_words(holes.words);
    if (words == nullptr) return false;
    shapes.push_back({words});
  }
  return subtract_lists(context, values.strings, shapes, holes_are_exact) && exact;
}

/// Why the values of one type could not be subtracted exactly.
inline const KeywordRefusal* refuse_difference(CompileContext& context, const NormalForm& holes,
                                               JsonType type) {
  if (holes.refusals[type] != nullptr) {
    if (context.options.lenient)
      context.note(context.place, "ignored: it needs an ignored keyword");
    return holes.refusals[type];
  }
  for (const ArrayShape& array : holes.arrays) {
    if (type != array_type || !array.unique) continue;
    return context.refuse(ErrorCode::unsupported, array.unique_place,
                          "it cannot be negated, as not, oneOf or if would");
  }
  for (const ObjectShape& object : holes.objects) {
    if (type != object_type || !object.has_regex_keys) continue;
    return context.refuse(ErrorCode::unsupported, context.place,
                          "it negates the format \"regex\" on keys");
  }
  return context.refuse_as_too_large();
}

inline void subtract(CompileContext& context, NormalForm& values, const NormalForm& holes) {
  const auto is_exact = [&](JsonType type) { return holes.refusals[type] == nullptr; };
  if (is_exact(literal_type)) values.literals &= static_cast<std::uint8_t>(~holes.literals);
  const std::array exact{
      (values.literals & holes.literals) == 0,
      subtract_lists(context, values.numbers, holes.numbers, is_exact(number_type)),
      subtract_strings(context, values, holes),
      subtract_lists(context, values.arrays, holes.arrays, is_exact(array_type)),
      subtract_lists(context, values.objects, holes.objects, is_exact(object_type))};
  for (const JsonType type : all_types) {
    if (!values.has(type)) values.refusals[type] = nullptr;
    if (!exact[type]) values.mark(type, refuse_difference(context, holes, type));
  }
  context.work.spend(1);
}

}  // namespace tokendraw::detail::schema
