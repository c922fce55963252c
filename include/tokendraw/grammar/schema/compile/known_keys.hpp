#pragma once

#include <algorithm>
#include <span>

#include "tokendraw/grammar/schema/compile/context.hpp"

namespace tokendraw::detail::schema {

/// Under pruning, hands the keys that a subschema requires down to the combinators inside it. The
/// branches of a `oneOf` often have a tag that only the schema around them requires. Worked out
/// alone, they would have to be told apart on the objects that lack it, by all their other keys.
class KnownKeys {
 public:
  explicit KnownKeys(CompileContext& context) : context_{context} {}

  /// Adds the keys that every object of `values` has.
  void learn(const NormalForm& values) {
    if (!context_.prunes || values.objects.empty()) return;
    context_.work.spend(values.weight() + keys_.size());
    for (const Property& property : values.objects[0].properties) {
      const auto has_it = [&](const ObjectShape& object) {
        const Property* same = object.find(property.key);
        return same != nullptr && same->required;
      };
      if (std::all_of(values.objects.begin(), values.objects.end(), has_it))
        keys_.push_back(property.key);
    }
    sort_distinct(keys_);
  }

  /// The same for those parts of a conjunction that have no combinators themselves.
  void learn(std::span<const SchemaTerm> parts) {
    for (const SchemaTerm part : parts) {
      if (context_.prunes && !is_negated(part) && !has_combinators(part))
        learn(context_.expand(part));
    }
  }

  /// A term that agrees with `term` on all values but the objects that lack a known key.
  SchemaTerm hand_to(SchemaTerm term) {
    if (keys_.empty() || !has_combinators(term)) return term;
    if (is_negated(term)) return negated(context_.terms.requiring(negated(term), keys_));
    return context_.terms.requiring(term, keys_);
  }

 private:
  [[nodiscard]] bool has_combinators(SchemaTerm term) const {
    const TermDefinition& definition = context_.terms[term];
    return !definition.is_leaf && KeywordSet{definition.node}.has_combinators();
  }

  CompileContext& context_;
  WordViews keys_;  // sorted
};

}  // namespace tokendraw::detail::schema
