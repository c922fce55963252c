#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/base/containers.hpp"
#include "tokendraw/grammar/schema/base/limits.hpp"
#include "tokendraw/grammar/schema/compile/keywords.hpp"

// A term names a set of JSON values without working it out: a subschema, a constant, what several
// terms have in common, or all that another term lacks. `allOf` of {"items": A} and {"items": B} is
// an array whose items are the term `both(A, B)`, and only a text that reaches an item needs more.
// Equal terms get equal numbers, so a recursive schema has finitely many.

namespace tokendraw::detail::schema {

/// Twice the number of a definition, plus one if it is negated.
using SchemaTerm = std::uint32_t;

inline constexpr SchemaTerm any_value = 0;
inline constexpr SchemaTerm no_value = 1;

constexpr SchemaTerm negated(SchemaTerm term) { return term ^ 1U; }
constexpr bool is_negated(SchemaTerm term) { return (term & 1U) != 0; }

struct TermDefinition {
  enum TermOrigin : std::uint8_t { subschema, constant, conjunction };

  TermOrigin origin = conjunction;
  bool is_leaf = true;              ///< Working it out needs no other term.
  SchemaNode node{};                ///< A conjunction has that of its first part, for messages.
  std::vector<SchemaTerm> parts{};  ///< Of a conjunction, ascending.
  WordViews required{};             ///< Keys that a subschema asks for beside its own, sorted.
};

class SchemaTerms {
 public:
  /// The first definition is the conjunction of nothing: `any_value`.
  explicit SchemaTerms(Work& work) : work_{work} { definitions_.push_back({}); }

  [[nodiscard]] const TermDefinition& operator[](SchemaTerm term) const {
    return definitions_[term / 2];
  }

  /// A subschema that says nothing, or only refers to another or negates it, gets no definition of
  /// its own. `hops` counts those in a row, so that a cycle of them ends.
  SchemaTerm of_subschema(SchemaNode node, int hops = 0) {
    if (node.json->is_bool()) return node.json->is_true() ? any_value : no_value;
    if (const auto known = subschemas_.find(node.json); known != subschemas_.end())
      return known->second;
    if (!work_.spend(1)) return any_value;
    const SchemaTerm term = define(KeywordSet{node}, hops);
    subschemas_[node.json] = term;
    return term;
  }

  SchemaTerm of_constant(SchemaNode node) {
    SchemaTerm& term = constants_[node.json];
    if (term == any_value) term = add({TermDefinition::constant, is_scalar(*node.json), node});
    return term;
  }

  /// A new term, whose values the caller supplies.
  SchemaTerm reserve(SchemaNode node) { return add({TermDefinition::subschema, false, node}); }

  /// The values of a subschema, without the objects that lack one of the sorted `keys`.
  SchemaTerm requiring(SchemaTerm subschema, const WordViews& keys) {
    std::string name = concat(subschema);
    for (const std::string_view key : keys) name += concat(' ', key.size(), ' ', key);
    work_.spend(keys.size() + name.size() / 16);
    SchemaTerm& term = requiring_[name];
    if (term == any_value)
      term = add({TermDefinition::subschema, false, (*this)[subschema].node, {}, keys});
    return term;
  }

  SchemaTerm both(SchemaTerm a, SchemaTerm b) {
    if (a == b || b == any_value || a == no_value) return a;
    if (a == any_value || b == no_value) return b;
    return conjoin(a, b);
  }

  /// Whether the names alone show that every value of `a` is one of `b`.
  [[nodiscard]] bool implies(SchemaTerm a, SchemaTerm b) const {
    if (a == b || a == no_value || b == any_value) return true;
    const auto more = parts_of(a);
    const auto fewer = parts_of(b);
    return std::includes(more.begin(), more.end(), fewer.begin(), fewer.end());
  }

 private:
  static bool is_scalar(const Json& value) { return !value.is_array() && !value.is_object(); }

  static bool is_leaf(const KeywordSet& keywords) {
    if (const Json* list = keywords[Keyword::enumeration]) {
      for (const Json& value : list->items()) {
        if (!is_scalar(value)) return false;
      }
    }
    const Json* constant = keywords[Keyword::constant];
    return !keywords.has_subschemas() && (constant == nullptr || is_scalar(*constant));
  }

  SchemaTerm define(const KeywordSet& keywords, int hops) {
    const bool may_hop = hops < max_applicator_depth;
    if (may_hop && keywords.is_only(Keyword::ref) && keywords[Keyword::ref]->is_string()) {
      if (const auto target = keywords.follow_ref()) return of_subschema(*target, hops + 1);
    }
    if (may_hop && keywords.is_only(Keyword::negation)) {
      return negated(of_subschema(keywords.enter(*keywords[Keyword::negation]), hops + 1));
    }
    if (keywords.empty() && keywords.node.json->is_object()) return any_value;
    return add({TermDefinition::subschema, is_leaf(keywords), keywords.node});
  }

  SchemaTerm conjoin(SchemaTerm a, SchemaTerm b) {
    const auto left = parts_of(a);
    const auto right = parts_of(b);
    work_.spend(left.size() + right.size());
    if (a == negated(b)) return no_value;
    std::vector<SchemaTerm> parts(left.size() + right.size());
    const auto end =
        std::set_union(left.begin(), left.end(), right.begin(), right.end(), parts.begin());
    parts.erase(end, parts.end());
    // A term and its negation sort side by side.
    for (std::size_t at = 1; at < parts.size(); ++at) {
      if (parts[at] == negated(parts[at - 1])) return no_value;
    }
    const std::string bytes(reinterpret_cast<const char*>(parts.data()),
                            parts.size() * sizeof(SchemaTerm));
    SchemaTerm& term = conjunctions_[bytes];
    if (term != any_value) return term;
    const bool are_leaves = (*this)[a].is_leaf && (*this)[b].is_leaf;
    term = add({TermDefinition::conjunction, are_leaves, (*this)[parts[0]].node, std::move(parts)});
    return term;
  }

  /// A term that is no conjunction is its own one part.
  [[nodiscard]] std::span<const SchemaTerm> parts_of(const SchemaTerm& term) const {
    const std::vector<SchemaTerm>& parts = (*this)[term].parts;
    if (is_negated(term) || parts.empty()) return {&term, 1};
    return parts;
  }

  SchemaTerm add(TermDefinition&& definition) {
    work_.spend(6);
    definitions_.push_back(std::move(definition));
    return 2 * (next_number(definitions_) - 1);
  }

  Work& work_;
  std::vector<TermDefinition> definitions_;
  NumbersByJson subschemas_;
  NumbersByJson constants_;
  NumbersByText conjunctions_;  // by the bytes of their parts
  NumbersByText requiring_;     // by subschema and keys
};

}  // namespace tokendraw::detail::schema
