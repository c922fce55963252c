#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/compile/algebra.hpp"
#include "tokendraw/grammar/schema/compile/coverage.hpp"

// `unevaluatedProperties` and `unevaluatedItems` apply to what no other keyword has looked at, in
// this subschema or in those that apply to the same value. If branches add nothing to that, they
// are one more rule. Otherwise the values are divided into cases by the branches that they fit, and
// each case gets its own rule. Cases may overlap: to evaluate more only allows more, so a value is
// valid exactly if some case allows it.

namespace tokendraw::detail::schema {

/// One of the two keywords: `unevaluatedProperties` for objects, `unevaluatedItems` for arrays.
class Unevaluated {
 public:
  Unevaluated(KeywordReader& reader, JsonType type)
      : reader_{reader}, context_{reader.context}, type_{type} {
    gather(reader.keywords, false, 0, always_);
    always_.sort();
    varies_ = adds_coverage(reader.keywords, 0);
  }

  /// Whether what is evaluated depends on the branches that a value fits.
  [[nodiscard]] bool varies() const { return varies_; }

  /// If it varies, `values` must obey all the other keywords already.
  void apply(NormalForm& values) {
    if (is_endless_) return reader_.refuse(keyword(), type_, "the references beside it never end");
    if (!varies_) {
      values = intersect(context_, values, allowed_by(always_));
      return;
    }
    Cases cases(1);
    cases[0].covered = always_;
    if (type_ == object_type) cases[0].values.objects = values.objects;
    if (type_ == array_type) cases[0].values.arrays = values.arrays;
    divide(reader_.keywords, 0, cases);
    if (cases.size() > max_alternatives) return values.mark(type_, context_.refuse_as_too_large());

    if (type_ == object_type) values.objects.clear();
    if (type_ == array_type) values.arrays.clear();
    for (BranchCase& each : cases) {
      each.covered.sort();
      values.add(intersect(context_, each.values, allowed_by(each.covered)));
    }
    drop_covered(context_, values.objects);
    drop_covered(context_, values.arrays);
    if ((std::max)(values.objects.size(), values.arrays.size()) > max_listed_alternatives)
      values.mark(type_, context_.refuse_as_too_large());
  }

 private:
  /// Values, and what is evaluated of each of them at the least.
  struct BranchCase {
    NormalForm values;
    Coverage covered;
  };

  using Cases = std::vector<BranchCase>;

  [[nodiscard]] Keyword keyword() const {
    return type_ == object_type ? Keyword::unevaluated_properties : Keyword::unevaluated_items;
  }

  NormalForm allowed_by(const Coverage& covered) {
    NormalForm allowed = NormalForm::everything();
    if (type_ == object_type) covered.limit_keys(reader_, allowed.objects[0]);
    if (type_ == array_type) covered.limit_items(reader_, allowed.arrays[0]);
    return allowed;
  }

  /// The subschemas in the array or the object that a keyword holds.
  static std::vector<SchemaNode> listed(const KeywordSet& keywords, Keyword keyword) {
    std::vector<SchemaNode> nodes;
    const Json* list = keywords[keyword];
    for (std::size_t at = 0; list != nullptr && at < list->size(); ++at)
      nodes.push_back(keywords.enter(list->child(at)));
    return nodes;
  }

  /// The subschemas that apply whenever this one does.
  static std::vector<SchemaNode> conjuncts(const KeywordSet& keywords) {
    std::vector<SchemaNode> nodes = listed(keywords, Keyword::all_of);
    if (!keywords.has(Keyword::ref)) return nodes;
    if (const auto target = keywords.follow_ref()) nodes.push_back(*target);
    return nodes;
  }

  void gather(const KeywordSet& keywords, bool with_branches, int depth, Coverage& covered) {
    // Once given up, stop: a cycle of references would otherwise be walked along every path.
    is_endless_ |= depth > max_applicator_depth || !context_.work.spend(8);
    if (is_endless_) return;
    covered.add(context_, keywords, depth > 0);
    const auto descend = [&](SchemaNode node) {
      gather(KeywordSet{node}, with_branches, depth + 1, covered);
    };
    for (const SchemaNode node : conjuncts(keywords)) descend(node);
    if (!with_branches) return;
    for (const Keyword list :
         {Keyword::any_of, Keyword::one_of, Keyword::dependent_schemas, Keyword::dependencies}) {
      for (const SchemaNode node : listed(keywords, list)) descend(node);
    }
    for (const Keyword one : {Keyword::condition, Keyword::then, Keyword::otherwise}) {
      if (keywords.has(one)) descend(keywords.enter(*keywords[one]));
    }
  }

  /// Whether the subschema may evaluate something that is not always evaluated.
  bool adds_coverage(const KeywordSet& keywords, int depth) {
    Coverage most;
    gather(keywords, true, depth, most);
    most.sort();
    return type_ == object_type ? !always_.has_keys_of(most)
                                : !always_.has_items_of(most, context_.terms);
  }

  Cases within(const Cases& cases, const NormalForm& values) {
    Cases narrowed;
    for (const BranchCase& each : cases) {
      if (!context_.work.spend(4 + each.covered.keys.size() + each.covered.patterns.size())) break;
      NormalForm common = intersect(context_, each.values, values);
      if (!common.empty()) narrowed.push_back({std::move(common), each.covered});
    }
    return narrowed;
  }

  const NormalForm& values_of(SchemaNode node) {
    return context_.expand(context_.terms.of_subschema(node));
  }

  /// Credits cases that all fit the subschema with what it evaluates.
  void credit(SchemaNode node, int depth, Cases& cases) {
    const KeywordSet keywords{node};
    for (BranchCase& each : cases) each.covered.add(context_, keywords, true);
    divide(keywords, depth + 1, cases);
  }

  /// The part of the cases that is among `values`, credited with the branch.
  Cases through(SchemaNode branch, const NormalForm& values, int depth, const Cases& cases) {
    if (cases.size() > max_alternatives || !adds_coverage(KeywordSet{branch}, depth + 1)) return {};
    Cases fitting = within(cases, values);
    credit(branch, depth, fitting);
    return fitting;
  }

  /// Adds a case for each choice of the branches inside a subschema that all the cases fit.
  void divide(const KeywordSet& keywords, int depth, Cases& cases) {
    if (cases.empty() || cases.size() > max_alternatives || !context_.work.spend(8)) return;
    for (const SchemaNode node : conjuncts(keywords)) credit(node, depth, cases);
    for (const SchemaNode branch : listed(keywords, Keyword::any_of)) {
      Cases fitting = through(branch, values_of(branch), depth, cases);
      move_all(fitting, cases);
    }
    divide_by_one_of(keywords, depth, cases);
    divide_by_condition(keywords, depth, cases);
    for (const Keyword list : {Keyword::dependent_schemas, Keyword::dependencies}) {
      if (!keywords.has(list)) continue;
      for (const auto& [name, consequence] : keywords[list]->members()) {
        NormalForm present;
        present.objects.emplace_back(ObjectShape{}).properties.push_back({name, any_value, true});
        Cases fitting = through(keywords.enter(consequence), present, depth, cases);
        move_all(fitting, cases);
      }
    }
  }

  /// No value fits two branches, so theirs need not be combined.
  void divide_by_one_of(const KeywordSet& keywords, int depth, Cases& cases) {
    Cases added;
    for (const SchemaNode branch : listed(keywords, Keyword::one_of)) {
      Cases fitting = through(branch, values_of(branch), depth, cases);
      move_all(fitting, added);
    }
    move_all(added, cases);
  }

  void divide_by_condition(const KeywordSet& keywords, int depth, Cases& cases) {
    if (!keywords.has(Keyword::condition) || cases.size() > max_alternatives) return;
    const SchemaNode condition = keywords.enter(*keywords[Keyword::condition]);
    Cases passing = within(cases, values_of(condition));
    credit(condition, depth, passing);
    if (keywords.has(Keyword::then))
      credit(keywords.enter(*keywords[Keyword::then]), depth, passing);
    if (keywords.has(Keyword::otherwise)) {
      for (BranchCase& each : cases) subtract(context_, each.values, values_of(condition));
      credit(keywords.enter(*keywords[Keyword::otherwise]), depth, cases);
    }
    move_all(passing, cases);
  }

  KeywordReader& reader_;
  CompileContext& context_;
  JsonType type_;
  Coverage always_;
  bool varies_ = false;
  bool is_endless_ = false;
};

}  // namespace tokendraw::detail::schema
