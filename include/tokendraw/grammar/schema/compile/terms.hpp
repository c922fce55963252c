#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/grammar/schema/compile/keywords.hpp"

namespace tokendraw::detail::schema {

/// Names a set of JSON values without working it out: a subschema, a constant, what several terms
/// have in common, or, with the lowest bit set, all that another term lacks.
using SchemaTerm = std::uint32_t;

inline constexpr SchemaTerm any_value = 0;
inline constexpr SchemaTerm no_value = 1;

constexpr SchemaTerm negated(SchemaTerm term) { return term ^ 1U; }
constexpr bool is_negated(SchemaTerm term) { return (term & 1U) != 0; }

/// Gives equal terms equal numbers, so that recursion through a schema comes to an end.
class SchemaTerms {
 public:
  enum class TermOrigin : std::uint8_t { subschema, constant, conjunction };

  struct Definition {
    TermOrigin kind = TermOrigin::conjunction;
    bool is_leaf = true;  ///< Working it out needs no other term.
    SchemaNode node{};    ///< Of a conjunction: that of its first part.
    std::vector<SchemaTerm> parts{};
  };

  explicit SchemaTerms(Work& work) : work_{work}, entries_(1) {}

  [[nodiscard]] const Definition& operator[](SchemaTerm term) const { return entries_[term / 2]; }

  /// A subschema that says nothing, or only refers to another, gets no term of its own.
  SchemaTerm of_subschema(SchemaNode node, int hops = 0) {
    if (node.json->is_bool()) return node.json->is_true() ? any_value : no_value;
    if (const auto known = subschemas_.find(node.json); known != subschemas_.end())
      return known->second;
    if (!work_.spend(1)) return any_value;
    const Keywords keywords{node};
    SchemaTerm term = any_value;
    if (const SchemaNode target = alias_of(keywords, hops); target.json != nullptr) {
      term = of_subschema(target, hops + 1);
    } else if (keywords.has_only(Key::negation) && hops < max_applicator_depth) {
      term = negated(of_subschema(keywords.enter(*keywords[Key::negation]), hops + 1));
    } else if (!keywords.empty() || !node.json->is_object()) {
      const bool nests = keywords.has(Key::constant) || keywords.has(Key::enumeration);
      term = add({TermOrigin::subschema,
                  !keywords.has_subschemas() && !(nests && is_deep(keywords)), node});
    }
    subschemas_[node.json] = term;
    return term;
  }

  SchemaTerm of_constant(SchemaNode node) {
    SchemaTerm& term = constants_[node.json];
    if (term == any_value) term = add({TermOrigin::constant, is_scalar(*node.json), node});
    return term;
  }

  /// A new term, whose values the caller supplies.
  SchemaTerm reserve(SchemaNode node) { return add({TermOrigin::subschema, false, node}); }

  SchemaTerm both(SchemaTerm a, SchemaTerm b) {
    if (a == b || b == any_value || a == no_value) return a;
    if (a == any_value || b == no_value) return b;
    const auto left = parts_of(a);
    const auto right = parts_of(b);
    work_.spend(left.size() + right.size());
    std::vector<SchemaTerm> parts(left.size() + right.size());
    parts.erase(std::set_union(left.begin(), left.end(), right.begin(), right.end(), parts.begin()),
                parts.end());
    const auto is_opposed = [&](SchemaTerm part) {
      return std::binary_search(parts.begin(), parts.end(), negated(part));
    };
    if (a == negated(b) || std::any_of(parts.begin(), parts.end(), is_opposed)) return no_value;
    SchemaTerm& term = conjunctions_[parts];
    if (term == any_value) {
      const bool is_leaf = (*this)[a].is_leaf && (*this)[b].is_leaf;
      term = add({TermOrigin::conjunction, is_leaf, (*this)[parts[0]].node, std::move(parts)});
    }
    return term;
  }

  /// Whether the names alone show that every value of `a` is one of `b`.
  [[nodiscard]] bool implies(SchemaTerm a, SchemaTerm b) const {
    if (a == b || a == no_value || b == any_value) return true;
    const auto more = parts_of(a);
    const auto fewer = parts_of(b);
    return std::all_of(fewer.begin(), fewer.end(), [&](SchemaTerm part) {
      return std::find(more.begin(), more.end(), part) != more.end();
    });
  }

 private:
  static bool is_scalar(const Json& value) { return !value.is_array() && !value.is_object(); }

  static bool is_deep(const Keywords& keywords) {
    if (keywords.has(Key::constant) && !is_scalar(*keywords[Key::constant])) return true;
    if (!keywords.has(Key::enumeration)) return false;
    const auto values = keywords[Key::enumeration]->items();
    return !std::all_of(values.begin(), values.end(), is_scalar);
  }

  static SchemaNode alias_of(const Keywords& keywords, int hops) {
    if (!keywords.has_only(Key::ref) || !keywords[Key::ref]->is_string()) return {};
    if (hops >= max_applicator_depth) return {};
    const Scope& scope = *keywords.node.scope;
    const Result<SchemaNode> target = scope.document->resolve(keywords[Key::ref]->text(), scope);
    return target ? *target : SchemaNode{};
  }

  [[nodiscard]] std::span<const SchemaTerm> parts_of(const SchemaTerm& term) const {
    const Definition& entry = (*this)[term];
    if (is_negated(term) || entry.parts.empty()) return {&term, 1};
    return entry.parts;
  }

  SchemaTerm add(Definition entry) {
    work_.spend(6);
    entries_.push_back(std::move(entry));
    return static_cast<SchemaTerm>(entries_.size() - 1) * 2;
  }

  Work& work_;
  std::vector<Definition> entries_;
  NumbersByJson subschemas_;
  NumbersByJson constants_;
  std::map<std::vector<SchemaTerm>, SchemaTerm> conjunctions_;
};

}  // namespace tokendraw::detail::schema
