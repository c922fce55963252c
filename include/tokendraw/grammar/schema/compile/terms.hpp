#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>

#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/grammar/schema/base/ranges.hpp"
#include "tokendraw/grammar/schema/base/table.hpp"
#include "tokendraw/grammar/schema/compile/keywords.hpp"

namespace tokendraw::detail::schema {

/// Names a set of JSON values without working it out: a subschema, a constant, what several terms
/// have in common, or, with the lowest bit set, all that another term lacks.
using Term = std::uint32_t;

inline constexpr Term any_value = 0;
inline constexpr Term no_value = 1;

constexpr Term negated(Term term) { return term ^ 1U; }
constexpr bool is_negated(Term term) { return (term & 1U) != 0; }

/// Gives equal terms equal numbers, so that recursion through a schema comes to an end.
class Terms {
 public:
  enum class Kind : std::uint8_t { subschema, constant, conjunction };

  struct Entry {
    Kind kind = Kind::conjunction;
    bool is_leaf = true;  ///< Working it out needs no other term.
    Node node{};          ///< Of a conjunction: that of its first part.
    List<Term> parts{};
  };

  explicit Terms(Work& work) : work_{work}, entries_(1) {}

  [[nodiscard]] const Entry& operator[](Term term) const { return entries_[term / 2]; }

  /// A subschema that says nothing, or only refers to another, gets no term of its own.
  Term of_subschema(Node node, int hops = 0) {
    if (node.json->is_bool()) return node.json->is_true() ? any_value : no_value;
    if (const Term* known = subschemas_.find(key_of(node.json))) return *known;
    if (!work_.spend(1)) return any_value;
    const Keywords keywords{node};
    Term term = any_value;
    if (const Node target = alias_of(keywords, hops); target.json != nullptr) {
      term = of_subschema(target, hops + 1);
    } else if (keywords.has_only(Key::negation) && hops < max_applicator_depth) {
      term = negated(of_subschema(keywords.enter(*keywords[Key::negation]), hops + 1));
    } else if (!keywords.empty() || !node.json->is_object()) {
      const bool nests = keywords.has(Key::constant) || keywords.has(Key::enumeration);
      term =
          add({Kind::subschema, !keywords.has_subschemas() && !(nests && is_deep(keywords)), node});
    }
    subschemas_[key_of(node.json)] = term;
    return term;
  }

  Term of_constant(Node node) {
    Term& term = constants_[key_of(node.json)];
    if (term == any_value) term = add({Kind::constant, is_scalar(*node.json), node});
    return term;
  }

  /// A new term, whose values the caller supplies.
  Term reserve(Node node) { return add({Kind::subschema, false, node}); }

  Term both(Term a, Term b) {
    if (a == b || b == any_value || a == no_value) return a;
    if (a == any_value || b == no_value) return b;
    const auto left = parts_of(a);
    const auto right = parts_of(b);
    work_.spend(left.size() + right.size());
    List<Term> parts(left.begin(), left.end());
    parts.append(right.begin(), right.end());
    sort_distinct(parts);
    const auto is_opposed = [&](Term part) { return holds_sorted(parts, negated(part)); };
    if (a == negated(b) || any_of(parts, is_opposed)) return no_value;
    Term& term = conjunctions_[key_of(parts[0], parts.size())];
    if (term == any_value) {
      const bool is_leaf = (*this)[a].is_leaf && (*this)[b].is_leaf;
      term = add({Kind::conjunction, is_leaf, (*this)[parts[0]].node, std::move(parts)});
    }
    return term;
  }

  /// Whether the names alone show that every value of `a` is one of `b`.
  [[nodiscard]] bool implies(Term a, Term b) const {
    if (a == b || a == no_value || b == any_value) return true;
    const auto more = parts_of(a);
    const auto fewer = parts_of(b);
    return all_of(fewer, [&](Term part) { return holds(more, part); });
  }

 private:
  static bool is_scalar(const Json& value) { return !value.is_array() && !value.is_object(); }

  static bool is_deep(const Keywords& keywords) {
    if (keywords.has(Key::constant) && !is_scalar(*keywords[Key::constant])) return true;
    if (!keywords.has(Key::enumeration)) return false;
    const auto values = keywords[Key::enumeration]->items();
    return !all_of(values, is_scalar);
  }

  static Node alias_of(const Keywords& keywords, int hops) {
    if (!keywords.has_only(Key::ref) || !keywords[Key::ref]->is_string()) return {};
    if (hops >= max_applicator_depth) return {};
    const Scope& scope = *keywords.node.scope;
    const Result<Node> target = scope.document->resolve(keywords[Key::ref]->text(), scope);
    return target ? *target : Node{};
  }

  [[nodiscard]] View<Term> parts_of(const Term& term) const {
    const Entry& entry = (*this)[term];
    if (is_negated(term) || entry.parts.empty()) return {&term, &term + 1};
    return entry.parts;
  }

  Term add(Entry entry) {
    work_.spend(6);
    entries_.push_back(std::move(entry));
    return static_cast<Term>(entries_.size() - 1) * 2;
  }

  Work& work_;
  List<Entry> entries_;
  Table<Term> subschemas_;
  Table<Term> constants_;
  Table<Term> conjunctions_;
};

}  // namespace tokendraw::detail::schema
