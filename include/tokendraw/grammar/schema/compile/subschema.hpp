#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/algebra.hpp"
#include "tokendraw/grammar/schema/compile/constant_branches.hpp"
#include "tokendraw/grammar/schema/compile/known_keys.hpp"
#include "tokendraw/grammar/schema/compile/read_constants.hpp"
#include "tokendraw/grammar/schema/compile/read_containers.hpp"
#include "tokendraw/grammar/schema/compile/read_scalars.hpp"
#include "tokendraw/grammar/schema/compile/unevaluated.hpp"

// Works out the normal form of one subschema. Its own keywords give one shape for each type, and
// every combinator is then an intersection, a union or a difference. What only narrows comes first,
// so that the combinators that multiply alternatives start from as little as they can. A `oneOf`
// subtracts each branch from every other that it may overlap, so it can cost the square of their
// number.

namespace tokendraw::detail::schema {

class Subschema {
 public:
  Subschema(CompileContext& context, SchemaNode node)
      : context_{context}, reader_{context, node}, keywords_{reader_.keywords} {}

  /// Objects must have the `required` keys too.
  NormalForm expand(const WordViews& required) && {
    note_what_is_skipped();
    read_own_keywords();
    if (values_.has(object_type)) require(context_, values_.objects[0], required);
    if (begin(Keyword::constant)) keep_constants({keywords_[Keyword::constant], 1});
    if (begin(Keyword::enumeration)) apply_enumeration();
    if (begin(Keyword::all_of)) apply_conjuncts(Keyword::all_of, reader_.terms(Keyword::all_of));
    if (begin(Keyword::ref)) apply_reference();
    std::optional<Unevaluated> other_items =
        begin_unevaluated(Keyword::unevaluated_items, array_type);
    std::optional<Unevaluated> other_keys =
        begin_unevaluated(Keyword::unevaluated_properties, object_type);
    if (keywords_.has_combinators()) known_keys_.learn(values_);
    if (begin(Keyword::any_of)) apply_alternatives(Keyword::any_of);
    if (begin(Keyword::one_of)) apply_alternatives(Keyword::one_of);
    if (begin(Keyword::negation)) remove(values_, branch(Keyword::negation));
    if (begin(Keyword::condition)) apply_condition();
    for (const Keyword keyword :
         {Keyword::dependencies, Keyword::dependent_required, Keyword::dependent_schemas}) {
      if (begin(keyword)) apply_dependencies(keyword);
    }
    if (other_items && begin(Keyword::unevaluated_items)) other_items->apply(values_);
    if (other_keys && begin(Keyword::unevaluated_properties)) other_keys->apply(values_);
    for (const Keyword keyword : {Keyword::dynamic_ref, Keyword::recursive_ref}) {
      if (begin(keyword)) reader_.refuse_all(keyword, "dynamic references are not supported");
    }
    if (is_nullable_) values_.literals |= null_bit;
    values_.mark_each(reader_.refusals);
    return std::move(values_);
  }

 private:
  /// Whether there is such a keyword to apply. It is then the one that errors name.
  bool begin(Keyword keyword) {
    if (!keywords_.has(keyword)) return false;
    context_.place = keywords_.place(keyword);
    return !context_.work.exhausted();
  }

  SchemaTerm branch(Keyword keyword) { return known_keys_.hand_to(reader_.term(keyword)); }

  NormalForm narrowed(const NormalForm& values, SchemaTerm term) {
    if (values.empty() || !context_.work.spend(1)) return {};
    return intersect(context_, values, context_.expand(term));
  }

  void narrow(NormalForm& values, SchemaTerm term) { values = narrowed(values, term); }

  void remove(NormalForm& values, SchemaTerm term) {
    if (values.empty() || !context_.work.spend(1)) return;
    subtract(context_, values, context_.expand(term));
  }

  void note_what_is_skipped() {
    for (const JsonMember* member : keywords_.skipped) {
      const KeywordPlace place{member->key, &member->value, keywords_.node.scope->document};
      if (member->key != "nullable") {
        const bool is_unset = member->value.is_null() && member->key != "const";
        context_.note(
            place, is_unset ? "it is null, and read as absent" : "this draft has no such keyword");
      } else if (context_.options.nullable) {
        is_nullable_ = true;
      } else {
        context_.note(place, "it has no effect; add \"null\" to type");
      }
    }
  }

  void read_own_keywords() {
    const unsigned types = read_types(reader_);
    const auto has = [types](unsigned bit) { return (types & bit) != 0; };
    values_.literals = static_cast<std::uint8_t>(types & (null_bit | boolean_bits));
    if (has(number_bit | integer_bit)) read_number(reader_, !has(number_bit), values_.numbers);
    if (has(string_bit)) read_string(reader_, values_.strings);
    if (has(array_bit)) read_array(reader_, values_.arrays);
    if (has(object_bit)) read_object(reader_, values_.objects);
  }

  void keep_constants(std::span<const Json> constants) {
    values_ =
        intersect(context_, read_constants(context_, constants, *keywords_.node.scope), values_);
  }

  void apply_enumeration() {
    const Json* list = reader_.get(Keyword::enumeration, Json::Kind::array, "an array");
    if (list != nullptr) keep_constants(list->items());
  }

  void apply_reference() {
    if (reader_.string(Keyword::ref) == nullptr) return;
    const Result<SchemaNode> target = keywords_.follow_ref();
    if (!target)
      return reader_.refuse_all(Keyword::ref, target.error().what(), target.error().code());
    const SchemaTerm term = context_.terms.of_subschema(*target);
    apply_conjuncts(Keyword::ref, {&term, 1});
  }

  /// Keys that `$ref` or `allOf` bring rank before our own if that keyword is written first.
  void apply_conjuncts(Keyword keyword, std::span<const SchemaTerm> parts) {
    const Json* own = keywords_[Keyword::properties];
    const bool is_written_first = own != nullptr && keywords_[keyword] < own;
    known_keys_.learn(values_);
    known_keys_.learn(parts);
    for (std::size_t at = 0; at < parts.size() && !context_.work.exhausted(); ++at) {
      const SchemaTerm part =
          known_keys_.hand_to(parts[is_written_first ? parts.size() - 1 - at : at]);
      if (is_written_first) {
        values_ = intersect(context_, context_.expand(part), values_);
      } else {
        narrow(values_, part);
      }
    }
  }

  /// Applies the keyword now, unless it has to wait for the branches; then it is given back.
  std::optional<Unevaluated> begin_unevaluated(Keyword keyword, JsonType type) {
    if (!begin(keyword) || !values_.has(type)) return std::nullopt;
    Unevaluated unevaluated{reader_, type};
    if (unevaluated.varies()) return unevaluated;
    unevaluated.apply(values_);
    return std::nullopt;
  }

  void apply_alternatives(Keyword keyword) {
    std::vector<SchemaTerm> branches = reader_.terms(keyword);
    for (SchemaTerm& each : branches) each = known_keys_.hand_to(each);
    if (branches.empty()) return reader_.malformed(keyword, "an array of one or more schemas");
    std::optional<ConstantBranches> exclusive;
    if (keyword == Keyword::one_of) exclusive.emplace(context_, branches);
    NormalForm all;
    for (std::size_t at = 0; at < branches.size(); ++at) {
      NormalForm values = narrowed(values_, branches[at]);
      if (values.empty()) continue;
      for (const std::size_t other :
           exclusive ? exclusive->overlapping(at) : std::vector<std::uint32_t>{}) {
        if (values.empty() || context_.work.exhausted()) break;
        if (other != at) remove(values, branches[other]);
      }
      all.add(std::move(values));
    }
    become_union(all);
  }

  void apply_condition() {
    const SchemaTerm condition = branch(Keyword::condition);
    const SchemaTerm then = branch(Keyword::then);
    const SchemaTerm otherwise = branch(Keyword::otherwise);
    if (then == otherwise) return narrow(values_, then);
    NormalForm passing = narrowed(values_, condition);
    narrow(passing, then);
    NormalForm failing = narrowed(values_, otherwise);
    remove(failing, condition);
    passing.add(std::move(failing));
    become_union(passing);
  }

  /// For each name: an object lacks that key, or has it and fits its consequence. Under pruning
  /// the second case does not ask for the key, so it covers the first where the consequence holds.
  void apply_dependencies(Keyword keyword) {
    for (const auto& [name, consequence] : reader_.members(keyword)) {
      if (!values_.has(object_type) || context_.work.exhausted()) return;
      NormalForm present;
      present.objects.push_back({.properties = {{name, any_value, !context_.prunes}}});
      const bool lists_names = keyword == Keyword::dependent_required ||
                               (keyword == Keyword::dependencies && consequence.is_array());
      if (lists_names) {
        require(context_, present.objects[0], reader_.names(keyword, consequence));
      } else {
        narrow(present, reader_.term(consequence));
      }
      NormalForm allowed = NormalForm::everything();
      allowed.objects[0].properties.push_back({name, no_value});
      allowed.add(std::move(present));
      values_ = intersect(context_, values_, allowed);
    }
  }

  /// Takes over a union of branches, each of which was made from `values_`.
  void become_union(NormalForm& all) {
    const std::size_t most = (std::max)(max_listed_alternatives, values_.objects.size());
    if (all.objects.size() > most || all.arrays.size() > most) {
      const std::string reason =
          concat("it lists more than ", max_listed_alternatives, " alternatives");
      return values_.mark_all(context_.refuse(ErrorCode::limit_exceeded, context_.place, reason));
    }
    sort_distinct(all.words);
    drop_covered(context_, all.numbers);
    drop_covered(context_, all.strings);
    drop_covered(context_, all.arrays);
    drop_covered(context_, all.objects);
    values_ = std::move(all);
  }

  CompileContext& context_;
  KeywordReader reader_;
  const KeywordSet& keywords_;
  KnownKeys known_keys_{context_};
  NormalForm values_;
  bool is_nullable_ = false;
};

}  // namespace tokendraw::detail::schema
