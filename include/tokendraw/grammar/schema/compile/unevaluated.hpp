#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/compile/read_containers.hpp"
#include "tokendraw/grammar/schema/compile/reader.hpp"

namespace tokendraw::detail::schema {

/// The keys and items that a subschema evaluates, with those that apply to the same value.
/// `unevaluated*` is enforced where that does not depend on which branches the value fits.
class Evaluated {
 public:
  Evaluated(Context& context, const Keywords& keywords) : context_{context} {
    visit(keywords, false, 0);
    sort_distinct(keys_);
  }

  /// What `unevaluatedProperties` asks of an object.
  ObjectShape other_keys(KeywordReader& reader) {
    ObjectShape shape;
    if (all_keys_) return shape;
    const Dfa* unmatched = &Dfa::any();
    for (const std::string_view source : patterns_) {
      const Dfa* keys = reader.pattern(Key::unevaluated_properties, object_type, source);
      unmatched = context_.automata.without(unmatched, keys);
    }
    const auto is_sure = [&](std::string_view key) {
      return std::binary_search(keys_.begin(), keys_.end(), key);
    };
    if (unmatched == nullptr || keys_vary_ ||
        !std::all_of(branch_keys_.begin(), branch_keys_.end(), is_sure)) {
      reader.refuse(Key::unevaluated_properties, object_type, "the evaluated keys vary by branch");
      return shape;
    }
    for (const std::string_view key : keys_) shape.properties.push_back({key});
    shape.rules.push_back({unmatched, reader.term(Key::unevaluated_properties),
                           reader.keywords.place(Key::unevaluated_properties)});
    return shape;
  }

  /// What `unevaluatedItems` asks of an array.
  ArrayShape other_items(KeywordReader& reader) const {
    if (items_ == infinite) return {};
    if (branch_items_ > items_) {
      reader.refuse(Key::unevaluated_items, array_type, "the evaluated items vary by branch");
      return {};
    }
    return {std::vector<SchemaTerm>(index(items_)), reader.term(Key::unevaluated_items)};
  }

 private:
  void visit(const Keywords& keywords, bool in_branch, int depth) {
    if (depth > max_applicator_depth || !context_.work.spend(8) || keywords.has(Key::dynamic_ref) ||
        keywords.has(Key::recursive_ref)) {
      keys_vary_ = true;
      branch_items_ = infinite;
      return;
    }
    note_keys(keywords, in_branch, depth > 0);
    note_items(keywords, in_branch, depth > 0);
    const auto descend = [&](SchemaNode node, bool branches) {
      // Once given up, stop: a cycle of references would otherwise be walked along every path.
      if (!keys_vary_ || branch_items_ < infinite)
        visit(Keywords{node}, in_branch || branches, depth + 1);
    };
    if (const Json* reference = keywords[Key::ref]) {
      const Scope& scope = *keywords.node.scope;
      if (const auto target = scope.document->resolve(reference->text(), scope))
        descend(*target, false);
    }
    for (const Key key : {Key::all_of, Key::any_of, Key::one_of, Key::condition, Key::then,
                          Key::otherwise, Key::dependent_schemas, Key::dependencies}) {
      const Json* value = keywords[key];
      if (value == nullptr) continue;
      if (key >= Key::condition) {
        descend(keywords.enter(*value), true);
        continue;
      }
      for (const Json& item : value->items()) descend(keywords.enter(item), key != Key::all_of);
      for (const JsonMember& member : value->members()) descend(keywords.enter(member.value), true);
    }
  }

  void note_keys(const Keywords& keywords, bool in_branch, bool is_inner) {
    if (keywords.has(Key::additional_properties) ||
        (is_inner && keywords.has(Key::unevaluated_properties))) {
      (in_branch ? keys_vary_ : all_keys_) = true;
    }
    for (const Key key : {Key::properties, Key::pattern_properties}) {
      if (!keywords.has(key)) continue;
      context_.work.spend(2 * keywords[key]->members().size());
      for (const JsonMember& member : keywords[key]->members()) {
        if (key == Key::pattern_properties && in_branch) keys_vary_ = true;
        (key == Key::pattern_properties ? patterns_
         : in_branch                    ? branch_keys_
                                        : keys_)
            .push_back(member.key);
      }
    }
  }

  void note_items(const Keywords& keywords, bool in_branch, bool is_inner) {
    const auto [leading, others] = item_keywords(keywords);
    Count& count = in_branch ? branch_items_ : items_;
    if (keywords.has(leading))
      count = std::max<Count>(count, std::ssize(keywords[leading]->items()));
    if (keywords.has(others) || (is_inner && keywords.has(Key::unevaluated_items)))
      count = infinite;
    if (keywords.has(Key::contains)) branch_items_ = infinite;
  }

  Context& context_;
  std::vector<std::string_view> keys_;
  std::vector<std::string_view> branch_keys_;
  std::vector<std::string_view> patterns_;
  bool all_keys_ = false;
  bool keys_vary_ = false;
  Count items_ = 0;
  Count branch_items_ = 0;
};

}  // namespace tokendraw::detail::schema
