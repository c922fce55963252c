#pragma once

#include <algorithm>
#include <list>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/algebra.hpp"
#include "tokendraw/grammar/schema/compile/subschema.hpp"
#include "tokendraw/grammar/schema/compile/whole_objects.hpp"
#include "tokendraw/grammar/schema/compile/whole_regexes.hpp"

// Works out the normal form of each term once, on demand.
//
// To drop empty shapes early, the algebra probes the terms inside them: "is this item plainly
// empty?" In a recursive schema a probe can arrive at a term that is still being worked out. The
// probe is then abandoned, keeps nothing, and answers no. Without a probe in between, such an
// arrival is a cycle in the schema itself, as in {"allOf": [{"$ref": "#"}]}.

namespace tokendraw::detail::schema {

class Expander final : public CompileContext {
 public:
  using CompileContext::CompileContext;

  /// A term for values that no subschema describes. `node` stands for it in messages.
  SchemaTerm adopt(NormalForm&& values, SchemaNode node) {
    const SchemaTerm term = terms.reserve(node);
    expansion_of(term).values = &forms_.emplace_back(std::move(values));
    return term;
  }

  /// A term that no other is waiting for is a whole value of the text, and no longer a part.
  const NormalForm& expand(SchemaTerm term) override {
    const NormalForm& values = expand_part(term);
    return depth_ == 0 && probes_ == 0 ? finished(term, values) : values;
  }

  bool is_plainly_empty(SchemaTerm term) override {
    if (term == any_value || term == no_value) return term == no_value;
    if (abandoned_) return false;
    ++probes_;
    const bool is_empty = expand(term).empty();
    --probes_;
    abandoned_ = false;
    return is_empty;
  }

  bool are_plainly_apart(SchemaTerm a, SchemaTerm b) override {
    // The tags of a large oneOf meet in every pair: spare them a term each.
    const NormalForm* first = only_words(a);
    const NormalForm* second = only_words(b);
    if (first == nullptr || second == nullptr) return is_plainly_empty(terms.both(a, b));
    work.spend(first->words.size() / 4);
    for (const std::string_view word : first->words) {
      if (contains_sorted(second->words, word)) return false;
    }
    return true;
  }

 private:
  static constexpr int idle = -1;
  static constexpr SchemaTerm no_obstacle = any_value;  // which never waits for another

  struct Expansion {
    const NormalForm* values = nullptr;  // once it is done
    int probes = idle;                   // while it is under way: how many were open when it began
    SchemaTerm waits_for = no_obstacle;  // the term at which the last try was abandoned
  };

  /// The reference is good until the next call.
  Expansion& expansion_of(SchemaTerm term) {
    while (expansions_.size() <= term) expansions_.push_back({});
    return expansions_[term];
  }

  const NormalForm& expand_part(SchemaTerm term) {
    const Expansion known = expansion_of(term);
    if (known.values != nullptr) return *known.values;
    if (abandoned_ || work.exhausted()) return everything_;
    if (known.probes == probes_) {
      return refused(ErrorCode::syntax, "it applies a schema to the same value without end");
    }
    if (known.probes != idle) return abandon(term);
    if (expansion_of(known.waits_for).probes != idle) return abandon(known.waits_for);
    if (depth_ > max_applicator_depth) {
      if (probes_ > 0) return abandon(no_obstacle);
      return refused(ErrorCode::limit_exceeded, concat("it nests more than ", max_applicator_depth,
                                                       " references and combinators"));
    }
    const KeywordPlace outer = place;
    expansion_of(term).probes = probes_;
    ++depth_;
    NormalForm values = work_out(term);
    --depth_;
    Expansion& done = expansion_of(term);
    done.probes = idle;
    if (!work.exhausted()) place = outer;
    work.spend(8 + values.weight());
    if (abandoned_) {
      done.waits_for = obstacle_;
      return everything_;
    }
    done.values = &forms_.emplace_back(std::move(values));
    return *done.values;
  }

  const NormalForm& finished(SchemaTerm term, const NormalForm& values) {
    const Scope* scope = terms[term].node.scope;
    const bool frees_key_order = options.key_order == KeyOrder::schema && scope != nullptr &&
                                 scope->document->rules == ToolRules::loose;
    const auto changes = [&](const ObjectShape& object) {
      return frees_key_order || is_to_be_closed(object);
    };
    const bool has_regexes = asks_about_regexes(values);
    if (!has_regexes && std::none_of(values.objects.begin(), values.objects.end(), changes))
      return values;
    work.spend(values.weight());
    NormalForm& whole = forms_.emplace_back(values);
    for (ObjectShape& object : whole.objects) finish_object(object, frees_key_order);
    if (has_regexes) finish_regexes(*this, whole, terms[term].node);
    return whole;
  }

  /// The values of a leaf that holds some words and nothing else, or null.
  const NormalForm* only_words(SchemaTerm term) {
    if (!terms[term].is_leaf || is_plainly_empty(term)) return nullptr;
    const NormalForm* values = expansion_of(term).values;
    return values != nullptr && values->has_only_words() ? values : nullptr;
  }

  const NormalForm& abandon(SchemaTerm obstacle) {
    abandoned_ = true;
    obstacle_ = obstacle;
    return everything_;
  }

  const NormalForm& refused(ErrorCode code, std::string_view reason) {
    NormalForm& values = forms_.emplace_back(NormalForm::everything());
    work.spend(values.weight());
    values.mark_all(refuse(code, place, reason));
    return values;
  }

  NormalForm work_out(SchemaTerm term) {
    if (term == any_value) return NormalForm::everything();
    if (term == no_value) return {};
    // A copy, because new terms move the old ones.
    const auto [origin, is_leaf, node, parts, required] = terms[term];
    const bool is_constant = origin == TermDefinition::constant;
    place = {is_constant ? "const" : "the schema", node.json, node.scope->document};
    if (is_negated(term)) return conjunction({&term, 1});
    if (origin == TermDefinition::conjunction) return conjunction(parts);
    if (is_constant) return read_constants(*this, {node.json, 1}, *node.scope);
    if (node.json->is_object()) return Subschema{*this, node}.expand(required);
    return refused(ErrorCode::syntax,
                   concat("it must be an object or a boolean, not ", node.json->kind_name()));
  }

  /// Points `place` at the keyword of a part that is likeliest to make a conjunction too hard.
  void blame(SchemaTerm part) {
    const TermDefinition& definition = terms[part];
    if (definition.origin != TermDefinition::subschema || definition.is_leaf) return;
    const KeywordSet keywords{definition.node};
    for (const Keyword keyword :
         {Keyword::one_of, Keyword::any_of, Keyword::all_of, Keyword::pattern_properties,
          Keyword::property_names, Keyword::additional_properties, Keyword::items,
          Keyword::contains, Keyword::properties}) {
      if (!keywords.has(keyword)) continue;
      place = keywords.place(keyword);
      return;
    }
  }

  /// Negations come last, when there is least to subtract from.
  NormalForm conjunction(std::span<const SchemaTerm> parts) {
    NormalForm values = NormalForm::everything();
    for (const SchemaTerm part : parts) {
      if (is_negated(part) || values.empty()) continue;
      blame(part);
      values = intersect(*this, values, expand(part));
    }
    for (const SchemaTerm part : parts) {
      if (!is_negated(part) || values.empty()) continue;
      blame(part);
      subtract(*this, values, expand(negated(part)));
    }
    return values;
  }

  const NormalForm everything_ = NormalForm::everything();
  std::list<NormalForm> forms_;
  std::vector<Expansion> expansions_;  // by term
  int depth_ = 0;
  int probes_ = 0;          // that are open
  bool abandoned_ = false;  // the innermost probe
  SchemaTerm obstacle_ = no_obstacle;
};

}  // namespace tokendraw::detail::schema
