#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tokendraw/grammar/index/char_set.hpp"
#include "tokendraw/grammar/regex/terms.hpp"
#include "tokendraw/text/utf8.hpp"

namespace tokendraw::detail {

using Regex = Term;

/// What an assertion can know of the character before it. Bits, so that they make sets.
enum Before : std::uint8_t {
  before_nothing = 1,
  before_newline = 2,
  before_word = 4,
  before_other = 8,
  before_any = 15,
};

inline CharSet word_chars() { return {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}}; }

/// What is known of a regex from its shape alone.
struct RegexFacts {
  std::uint32_t min_bytes = 0;  ///< Exact unless `needs_search`; else a lower bound.
  std::uint32_t min_chars = 0;
  std::uint32_t max_chars = 0;
  std::uint32_t depth = 0;          ///< Of recursion over it. The tail of a concat is a loop.
  std::uint32_t size = 1;           ///< Its nodes, if no part were shared.
  std::uint32_t largest_count = 0;  ///< Of its repeats.
  std::uint8_t nullable = 0;        ///< The `Before` kinds after which the text may end here.
  bool asserts = false;             ///< It has assertions outside any scope.
  bool looks_behind = false;
  bool follows_text = false;  ///< It has `after` terms outside any scope.
  bool needs_search = false;  ///< It may be empty without being `nothing`.
  bool has_symbols = false;
};

/// Builds regexes over code points in a normal form, which keeps their derivatives finite.
///
/// Choices and conditions are flattened, sorted and rid of repeats, and trivial cases are folded:
/// `b|(a|b)` is the term `a|b`, and `(a*)*` is `a*`. Beside the usual operators it has
/// intersection and complement, which look-aheads need. A builder costs about its operands' links.
class RegexAlgebra : public Terms {
 public:
  static constexpr Regex nothing = 0;
  static constexpr Regex empty_text = 1;
  static constexpr Regex any_char = 2;
  static constexpr Regex any_text = 3;
  static constexpr std::uint32_t unbounded = ~std::uint32_t{0};

  /// Makes the four terms above, in that order.
  RegexAlgebra() {
    make(TermKind::nothing, WordList{}, {});
    make(TermKind::empty_text, WordList{}, {});
    make(TermKind::repeat, {chars(CharSet::any())}, {0, unbounded});
  }

  /// From now on a symbol may stand for a special token, which `any_text` does not match.
  void allow_token_symbols() { symbols_are_text_ = false; }

  /// Gathered in the order of ids, so that those of the links are always ready.
  RegexFacts facts(Regex regex) {
    while (facts_.size() <= regex) facts_.push_back(gather(static_cast<Regex>(facts_.size())));
    return facts_[regex];
  }

  bool is_nullable(Regex regex) { return facts(regex).nullable == before_any; }

  /// One character of the set. Surrogates are no characters.
  Regex chars(const CharSet& set) {
    std::vector<std::uint32_t> bounds;
    const auto add = [&](char32_t low, char32_t high) {
      if (low > high) return;
      bounds.push_back(low);
      bounds.push_back(high);
    };
    for (const CharRange range : set.ranges()) {
      add(range.low, std::min<char32_t>(range.high, first_surrogate - 1));
      add(std::max<char32_t>(range.low, last_surrogate + 1),
          (std::min)(range.high, max_code_point));
    }
    return bounds.empty() ? nothing : make(TermKind::chars, {}, Words{bounds});
  }

  Regex one_char(char32_t code) {
    if (is_surrogate(code) || code > max_code_point) return nothing;
    return make(TermKind::chars, {}, {code, code});
  }

  Regex symbol(std::uint32_t id) { return make(TermKind::symbol, {}, {id}); }

  Regex concat(Regex head, Regex tail) {
    if (head == nothing || tail == nothing) return nothing;
    if (head == empty_text) return tail;
    if (tail == empty_text) return head;
    if (tail == any_text && is_nullable(head) && is_plain_text(head)) return any_text;
    if (kind(head) == TermKind::ahead) {
      // Merged, or a look-ahead in a loop would pile up a new condition each round.
      const bool chained = kind(tail) == TermKind::concat;
      const Regex next = chained ? link(tail) : tail;
      if (kind(next) == TermKind::ahead) {
        const Regex rest = chained ? link(tail, 1) : empty_text;
        return concat(ahead(both(link(head), link(next))), rest);
      }
    }
    return make(TermKind::concat, {head, tail}, {});
  }

  Regex sequence(Words parts) {
    Regex tail = empty_text;
    for (std::size_t at = parts.size(); at-- > 0;) tail = concat(parts[at], tail);
    return tail;
  }

  Regex either(std::vector<Regex> choices) {
    flatten(choices, TermKind::either, nothing);
    if (choices.size() <= 1) return choices.empty() ? nothing : choices[0];
    const auto is_plain = [&](Regex choice) { return is_plain_text(choice); };
    if (holds(choices, any_text) && std::all_of(choices.begin(), choices.end(), is_plain)) {
      return any_text;
    }
    return make(TermKind::either, Words{choices}, {});
  }

  Regex either(Regex a, Regex b) { return either(std::vector{a, b}); }

  Regex both(std::vector<Regex> conditions) {
    flatten(conditions, TermKind::both, any_text);
    if (conditions.size() <= 1) return conditions.empty() ? any_text : conditions[0];
    if (holds(conditions, nothing)) return nothing;
    const Regex made = make(TermKind::both, Words{conditions}, {});
    const RegexFacts known = facts(made);
    if (known.min_chars > known.max_chars) return nothing;
    if (known.max_chars == 0 && !known.asserts) return is_nullable(made) ? empty_text : nothing;
    return made;
  }

  Regex both(Regex a, Regex b) { return both(std::vector{a, b}); }

  Regex complement(Regex regex) {
    if (regex == nothing) return any_text;
    if (regex == any_text) return nothing;
    if (kind(regex) == TermKind::complement) return link(regex);
    return make(TermKind::complement, {regex}, {});
  }

  /// The count stays a number; nothing is unrolled.
  Regex repeat(Regex body, std::uint32_t min, std::uint32_t max) {
    if (min > max) return nothing;
    if (max == 0 || body == empty_text) return empty_text;
    if (body == nothing) return min == 0 ? empty_text : nothing;
    if (min == 1 && max == 1) return body;
    if (is_nullable(body) && !facts(body).asserts) min = 0;
    if (kind(body) == TermKind::repeat && value(body, 0) <= 1) {
      // With an inner minimum of 0 or 1, the counts that can be reached have no gaps.
      const std::uint32_t most = times(value(body, 1), max);
      if (most != unbounded || max == unbounded || value(body, 1) == unbounded) {
        return repeat(link(body), value(body, 0) * min, most);
      }
    }
    return make(TermKind::repeat, {body}, {min, max});
  }

  /// Matches no characters, where the whole rest of the text matches `rest`.
  Regex ahead(Regex rest) {
    if (rest == nothing) return nothing;
    return rest == any_text ? empty_text : make(TermKind::ahead, {rest}, {});
  }

  /// Matches no characters, after one of the `Before` kinds.
  Regex behind(unsigned kinds) { return make(TermKind::behind, {}, {kinds}); }

  /// Matches no characters, where `search` could end, or where it could not. The search reads the
  /// whole text from its start: each character moves it on, wherever in the regex it stands.
  Regex after(Regex search, bool negated) {
    if (search == any_text || search == nothing)
      return (search == nothing) == negated ? empty_text : nothing;
    return make(TermKind::after, {search}, {negated ? 1U : 0U});
  }

  /// Makes a regex with assertions an ordinary set of texts, by fixing what comes before them.
  Regex scope(Regex body, Before before) {
    const RegexFacts known = facts(body);
    if (!known.asserts) return body;
    return make(TermKind::scope, {body}, {known.looks_behind ? before : before_nothing});
  }

 protected:
  [[nodiscard]] std::size_t memory() const {
    return Terms::memory() + facts_.capacity() * sizeof(RegexFacts);
  }

 private:
  static std::uint32_t saturate(std::uint64_t number) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(number, unbounded));
  }
  static std::uint32_t plus(std::uint64_t a, std::uint64_t b) { return saturate(a + b); }
  static std::uint32_t times(std::uint64_t a, std::uint64_t b) { return saturate(a * b); }

  /// Whether `any_text` matches all that the regex does, and so may take its place.
  bool is_plain_text(Regex regex) {
    const RegexFacts known = facts(regex);
    return !known.asserts && (symbols_are_text_ || !known.has_symbols);
  }

  static bool holds(const std::vector<Regex>& list, Regex wanted) {
    return std::find(list.begin(), list.end(), wanted) != list.end();
  }

  /// Splices in the members that are themselves of the kind `joint`, drops `neutral`, and sorts.
  void flatten(std::vector<Regex>& list, TermKind joint, Regex neutral) {
    for (std::size_t at = 0, end = list.size(); at < end && !exhausted(); ++at) {
      if (kind(list[at]) != joint) continue;
      const Words inner = links(std::exchange(list[at], neutral));
      list.insert(list.end(), inner.begin(), inner.end());
      spend(inner.size());
    }
    std::erase(list, neutral);
    spend(list.size());
    std::sort(list.begin(), list.end(), [&](Regex a, Regex b) { return precedes(a, b); });
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }

  [[nodiscard]] RegexFacts gather(Regex regex) const {
    RegexFacts own;
    for (std::size_t at = 0; at < link_count(regex); ++at) {
      const RegexFacts& part = facts_[link(regex, at)];
      const bool is_tail = kind(regex) == TermKind::concat && at == 1;
      own.depth = (std::max)(own.depth, part.depth + (is_tail ? 0 : 1));
      own.size = plus(own.size, part.size);
      own.largest_count = (std::max)(own.largest_count, part.largest_count);
      own.asserts |= part.asserts;
      own.looks_behind |= part.looks_behind;
      own.follows_text |= part.follows_text;
      own.needs_search |= part.needs_search;
      own.has_symbols |= part.has_symbols;
    }
    measure(regex, own);
    return own;
  }

  /// Sets the facts that depend on the kind: above all, whether it is nullable, and its sizes.
  void measure(Regex regex, RegexFacts& own) const {
    const auto set = [&](unsigned nullable, std::uint32_t min_bytes, std::uint32_t min_chars,
                         std::uint32_t max_chars) {
      own.nullable = static_cast<std::uint8_t>(nullable);
      own.min_bytes = min_bytes;
      own.min_chars = min_chars;
      own.max_chars = max_chars;
    };
    const RegexFacts first = link_count(regex) > 0 ? facts_[link(regex)] : RegexFacts{};
    switch (kind(regex)) {
      case TermKind::empty_text: return set(before_any, 0, 0, 0);
      case TermKind::chars: return set(0, static_cast<unsigned>(utf8_size(value(regex))), 1, 1);
      case TermKind::symbol: own.has_symbols = true; return set(0, 1, 1, 1);
      case TermKind::concat: {
        const RegexFacts& next = facts_[link(regex, 1)];
        return set(first.nullable & next.nullable, plus(first.min_bytes, next.min_bytes),
                   plus(first.min_chars, next.min_chars), plus(first.max_chars, next.max_chars));
      }
      case TermKind::either:
        set(0, unbounded, unbounded, 0);
        for (const Regex choice : links(regex)) {
          const RegexFacts& next = facts_[choice];
          set(own.nullable | next.nullable, (std::min)(own.min_bytes, next.min_bytes),
              (std::min)(own.min_chars, next.min_chars), (std::max)(own.max_chars, next.max_chars));
        }
        return;
      case TermKind::both:
        own.needs_search = true;
        set(before_any, 0, 0, unbounded);
        for (const Regex condition : links(regex)) {
          const RegexFacts& next = facts_[condition];
          set(own.nullable & next.nullable, (std::max)(own.min_bytes, next.min_bytes),
              (std::max)(own.min_chars, next.min_chars), (std::min)(own.max_chars, next.max_chars));
        }
        return;
      case TermKind::complement:
        own.needs_search = true;
        return set(before_any ^ first.nullable, 0, 0, unbounded);
      case TermKind::repeat: {
        const std::uint32_t min = value(regex, 0);
        const std::uint32_t max = value(regex, 1);
        own.largest_count = (std::max)(own.largest_count, max == unbounded ? min : max);
        return set(min == 0 ? unsigned{before_any} : first.nullable, times(first.min_bytes, min),
                   times(first.min_chars, min), times(first.max_chars, max));
      }
      case TermKind::ahead:
        own.asserts = own.needs_search = true;
        return set(first.nullable, 0, 0, 0);
      case TermKind::behind:
        own.asserts = own.looks_behind = own.needs_search = true;
        return set(value(regex), 0, 0, 0);
      case TermKind::after:
        own.asserts = own.follows_text = own.needs_search = true;
        return set(value(regex) != 0 ? before_any ^ first.nullable : first.nullable, 0, 0, 0);
      case TermKind::scope:
        own.asserts = own.looks_behind = own.follows_text = false;
        return set((first.nullable & value(regex)) != 0 ? before_any : 0, first.min_bytes,
                   first.min_chars, first.max_chars);
      default: return set(0, unbounded, unbounded, 0);
    }
  }

  std::vector<RegexFacts> facts_;
  bool symbols_are_text_ = true;
};

}  // namespace tokendraw::detail
