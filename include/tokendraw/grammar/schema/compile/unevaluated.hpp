#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/compile/read_containers.hpp"
#include "tokendraw/grammar/schema/compile/reader.hpp"

// `unevaluatedProperties` and `unevaluatedItems` apply to what no other keyword has looked at, in
// this subschema or in those that apply to the same value. One walk over them collects what is
// always evaluated, and what only a branch evaluates. The keywords are enforced where the branches
// add nothing, for then it does not matter which of them a value fits.

namespace tokendraw::detail::schema {

class EvaluatedParts {
 public:
  explicit EvaluatedParts(KeywordReader& reader) : reader_{reader}, context_{reader.context} {
    visit(reader.keywords, false, 0);
    sort_distinct(always_.keys);
  }

  /// Narrows a shape that holds every object to what `unevaluatedProperties` allows.
  void limit_keys(ObjectShape& shape) {
    constexpr Keyword keyword = Keyword::unevaluated_properties;
    if (always_.all_keys) return;
    const Dfa* unmatched = &Dfa::any();
    for (const JsonMember* member : patterns_) {
      const Dfa* keys = reader_.pattern(keyword, object_type, member->key);
      unmatched = context_.automata.without(unmatched, keys);
    }
    bool varies = unmatched == nullptr || in_branches_.all_keys;
    for (const std::string_view key : in_branches_.keys)
      varies |= !contains_sorted(always_.keys, key);
    if (varies) return reader_.refuse(keyword, object_type, "the evaluated keys vary by branch");
    for (const std::string_view key : always_.keys) shape.properties.push_back({key});
    shape.rules.push_back({unmatched, reader_.term(keyword), reader_.keywords.place(keyword)});
  }

  /// Narrows a shape that holds every array to what `unevaluatedItems` allows.
  void limit_items(ArrayShape& shape) {
    constexpr Keyword keyword = Keyword::unevaluated_items;
    if (always_.items == infinite) return;
    if (in_branches_.items > always_.items) {
      return reader_.refuse(keyword, array_type, "the evaluated items vary by branch");
    }
    shape.prefix.resize(index(always_.items));
    shape.rest = reader_.term(keyword);
  }

 private:
  struct Coverage {
    WordViews keys;
    bool all_keys = false;  // of branches: any keys that are not listed
    Count items = 0;        // the leading ones
  };

  void visit(const KeywordSet& keywords, bool in_branch, int depth) {
    const bool is_dynamic =
        keywords.has(Keyword::dynamic_ref) || keywords.has(Keyword::recursive_ref);
    if (depth > max_applicator_depth || !context_.work.spend(8) || is_dynamic) {
      in_branches_.all_keys = true;
      in_branches_.items = infinite;
      return;
    }
    note_keys(keywords, in_branch, depth > 0);
    note_items(keywords, in_branch, depth > 0);
    if (keywords.has(Keyword::ref)) {
      if (const auto target = keywords.follow_ref()) descend(*target, in_branch, depth);
    }
    for (const Keyword keyword :
         {Keyword::all_of, Keyword::any_of, Keyword::one_of, Keyword::condition, Keyword::then,
          Keyword::otherwise, Keyword::dependent_schemas, Keyword::dependencies}) {
      const Json* value = keywords[keyword];
      if (value == nullptr) continue;
      if (keyword >= Keyword::condition) {
        descend(keywords.enter(*value), true, depth);
        continue;
      }
      const bool is_branch = in_branch || keyword != Keyword::all_of || value->is_object();
      for (std::size_t at = 0; at < value->size(); ++at) {
        descend(keywords.enter(value->child(at)), is_branch, depth);
      }
    }
  }

  void descend(SchemaNode node, bool in_branch, int depth) {
    // Once given up, stop: a cycle of references would otherwise be walked along every path.
    if (in_branches_.all_keys && in_branches_.items == infinite) return;
    visit(KeywordSet{node}, in_branch, depth + 1);
  }

  void note_keys(const KeywordSet& keywords, bool in_branch, bool is_inner) {
    Coverage& coverage = in_branch ? in_branches_ : always_;
    coverage.all_keys |= keywords.has(Keyword::additional_properties);
    coverage.all_keys |= is_inner && keywords.has(Keyword::unevaluated_properties);
    if (const Json* declared = keywords[Keyword::properties]) {
      context_.work.spend(2 * declared->members().size());
      for (const JsonMember& member : declared->members()) coverage.keys.push_back(member.key);
    }
    if (const Json* patterns = keywords[Keyword::pattern_properties]) {
      context_.work.spend(2 * patterns->members().size());
      for (const JsonMember& member : patterns->members()) patterns_.push_back(&member);
      in_branches_.all_keys |= in_branch && !patterns->members().empty();
    }
  }

  void note_items(const KeywordSet& keywords, bool in_branch, bool is_inner) {
    const auto [leading, others] = item_keywords(keywords);
    Count& count = in_branch ? in_branches_.items : always_.items;
    if (const Json* list = keywords[leading])
      count = std::max<Count>(count, std::ssize(list->items()));
    if (keywords.has(others)) count = infinite;
    if (is_inner && keywords.has(Keyword::unevaluated_items)) count = infinite;
    if (keywords.has(Keyword::contains)) in_branches_.items = infinite;
  }

  KeywordReader& reader_;
  CompileContext& context_;
  Coverage always_;
  Coverage in_branches_;
  std::vector<const JsonMember*> patterns_;
};

}  // namespace tokendraw::detail::schema
