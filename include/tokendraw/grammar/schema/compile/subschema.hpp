#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/algebra.hpp"
#include "tokendraw/grammar/schema/compile/read_containers.hpp"
#include "tokendraw/grammar/schema/compile/read_scalars.hpp"
#include "tokendraw/grammar/schema/compile/unevaluated.hpp"

namespace tokendraw::detail::schema {

/// Works out the normal form of one subschema. What only narrows comes first, so that the
/// combinators, which multiply alternatives, start from as little as they can.
class Subschema {
 public:
  Subschema(Context& context, SchemaNode node)
      : context_{context}, reader_{context, node}, keywords_{reader_.keywords} {}

  Union expand() && {
    note_what_is_skipped();
    read_own_keywords();
    apply_constants();
    apply_conjuncts();
    apply_unevaluated();
    if (begin(Key::any_of)) apply_alternatives(Key::any_of);
    if (begin(Key::one_of)) apply_alternatives(Key::one_of);
    if (begin(Key::negation)) remove(values_, reader_.term(Key::negation));
    if (begin(Key::condition)) apply_condition();
    for (const Key key : {Key::dependencies, Key::dependent_required, Key::dependent_schemas}) {
      if (begin(key)) apply_dependencies(key);
    }
    for (const Key key : {Key::dynamic_ref, Key::recursive_ref}) {
      if (begin(key)) reader_.refuse_all(key, "dynamic references are not supported");
    }
    reader_.mark(values_);
    return std::move(values_);
  }

 private:
  bool begin(Key key) {
    if (keywords_.has(key)) context_.place = keywords_.place(key);
    return keywords_.has(key) && !context_.work.exhausted();
  }

  Union narrowed(const Union& values, SchemaTerm term) {
    if (values.empty() || !context_.work.spend(1)) return {};
    return intersect(context_, values, context_.expand(term));
  }

  void remove(Union& values, SchemaTerm term) {
    if (!values.empty() && context_.work.spend(1))
      subtract(context_, values, context_.expand(term));
  }

  void note_what_is_skipped() {
    Document* document = keywords_.node.scope->document;
    for (const JsonMember* member : keywords_.skipped) {
      context_.note({member->key, &member->value, document},
                    member->key == "nullable" ? "it has no effect; add \"null\" to type"
                                              : "this draft has no such keyword");
    }
  }

  void read_own_keywords() {
    const Types types = read_types(reader_);
    values_.literals = types.literals;
    if (types.number || types.integer) read_number(reader_, !types.number, values_.numbers);
    if (types.string) read_string(reader_, values_.strings);
    if (types.array) read_array(reader_, values_.arrays);
    if (types.object) read_object(reader_, values_.objects);
  }

  void apply_constants() {
    const auto keep = [&](std::span<const Json> constants) {
      values_ =
          intersect(context_, read_constants(context_, constants, *keywords_.node.scope), values_);
    };
    if (begin(Key::constant)) keep({keywords_[Key::constant], 1});
    if (begin(Key::enumeration)) {
      if (const Json* list = reader_.get(Key::enumeration, Json::Kind::array, "an array")) {
        keep(list->items());
      }
    }
  }

  std::vector<SchemaTerm> reference() {
    const Json* text = reader_.get(Key::ref, Json::Kind::string, "a string");
    if (text == nullptr) return {};
    const Scope& scope = *keywords_.node.scope;
    const Result<SchemaNode> target = scope.document->resolve(text->text(), scope);
    if (target) return {context_.terms.of_subschema(*target)};
    reader_.refuse_all(Key::ref, target.error().what(), target.error().code());
    return {};
  }

  /// Keys that `$ref` or `allOf` bring rank before our own if that keyword is written first.
  void apply_conjuncts() {
    for (const Key key : {Key::all_of, Key::ref}) {
      if (!begin(key)) continue;
      const std::vector<SchemaTerm> parts = key == Key::ref ? reference() : reader_.terms(key);
      const bool leads =
          keywords_.has(Key::properties) && keywords_[key] < keywords_[Key::properties];
      for (std::size_t at = 0; at < parts.size() && !context_.work.exhausted(); ++at) {
        values_ = leads
                      ? intersect(context_, context_.expand(parts[parts.size() - 1 - at]), values_)
                      : narrowed(values_, parts[at]);
      }
    }
  }

  void apply_unevaluated() {
    const bool for_items = begin(Key::unevaluated_items) && values_.has(array_type);
    const bool for_keys = begin(Key::unevaluated_properties) && values_.has(object_type);
    if (!for_items && !for_keys) return;
    Evaluated evaluated{context_, keywords_};
    Union others = Union::everything();
    if (for_items) others.arrays[0] = evaluated.other_items(reader_);
    if (for_keys) others.objects[0] = evaluated.other_keys(reader_);
    values_ = intersect(context_, values_, others);
  }

  void apply_alternatives(Key key) {
    const std::vector<SchemaTerm> branches = reader_.terms(key);
    if (branches.empty()) return reader_.malformed(key, "an array of one or more schemas");
    Union all;
    for (std::size_t at = 0; at < branches.size(); ++at) {
      Union values = narrowed(values_, branches[at]);
      for (std::size_t other = 0; key == Key::one_of && other < branches.size(); ++other) {
        if (values.empty() || context_.work.exhausted()) break;
        if (other != at) remove(values, branches[other]);
      }
      all.add(std::move(values));
    }
    adopt(std::move(all));
  }

  void apply_condition() {
    const SchemaTerm condition = reader_.term(Key::condition);
    const SchemaTerm then = reader_.term(Key::then);
    const SchemaTerm otherwise = reader_.term(Key::otherwise);
    if (then == otherwise) {
      values_ = narrowed(values_, then);
      return;
    }
    Union passing = narrowed(narrowed(values_, condition), then);
    Union failing = narrowed(values_, otherwise);
    remove(failing, condition);
    passing.add(std::move(failing));
    adopt(std::move(passing));
  }

  void apply_dependencies(Key key) {
    for (const auto& [name, consequence] : reader_.members(key)) {
      if (!values_.has(object_type) || context_.work.exhausted()) return;
      const bool lists_names =
          key == Key::dependent_required || (key == Key::dependencies && consequence.is_array());
      Union absent = Union::everything();
      absent.objects[0].properties = {{name, no_value}};
      Union present{.objects = {ObjectShape{.properties = {{name, any_value, true}}}}};
      if (lists_names) {
        require(context_, present.objects[0], reader_.names(key, consequence));
      } else {
        present = narrowed(present, reader_.term(consequence));
      }
      absent.add(std::move(present));
      values_ = intersect(context_, values_, absent);
    }
  }

  /// Takes a union of branches, each of which was made from `values_`.
  void adopt(Union all) {
    const std::size_t most = std::max(max_listed_alternatives, values_.objects.size());
    if (all.objects.size() > most || all.arrays.size() > most) {
      return values_.mark_all(
          context_.refuse(ErrorCode::limit_exceeded, context_.place,
                          concat("it lists more than ", max_listed_alternatives, " alternatives")));
    }
    sort_distinct(all.words);
    drop_covered(context_, all.numbers);
    drop_covered(context_, all.strings);
    drop_covered(context_, all.arrays);
    drop_covered(context_, all.objects);
    values_ = std::move(all);
  }

  Context& context_;
  KeywordReader reader_;
  const Keywords& keywords_;
  Union values_;
};

}  // namespace tokendraw::detail::schema
