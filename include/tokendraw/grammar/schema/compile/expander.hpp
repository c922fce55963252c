#pragma once

#include <algorithm>
#include <list>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/algebra.hpp"
#include "tokendraw/grammar/schema/compile/subschema.hpp"

namespace tokendraw::detail::schema {

/// Works out each term once.
///
/// To drop empty shapes early, the algebra probes the terms inside them. In a recursive schema a
/// probe can arrive at a term that is still being worked out; it is then abandoned, and says "not
/// plainly empty". Without a probe in between, such an arrival is a cycle in the schema.
class Expander final : public Context {
 public:
  using Context::Context;

  /// A term for values that no subschema describes. `node` stands for it in messages.
  SchemaTerm adopt(Union&& values, SchemaNode node) {
    const SchemaTerm term = terms.reserve(node);
    memos_[term].values = std::move(values);
    return term;
  }

  const Union& expand(SchemaTerm term) override {
    Expansion& memo = memos_[term];
    if (memo.values) return *memo.values;
    if (abandoned_ || work.exhausted()) return everything_;
    if (memo.level == level_) {
      return refused(ErrorCode::syntax, "it applies a schema to the same value without end");
    }
    if (memo.level != idle) return abandon(&memo);
    if (memo.waits_for != nullptr && memo.waits_for->level != idle) return abandon(memo.waits_for);
    if (depth_ > max_applicator_depth) {
      if (level_ > 0) return abandon(nullptr);
      return refused(ErrorCode::limit_exceeded, concat("it nests more than ", max_applicator_depth,
                                                       " references and combinators"));
    }
    const KeywordPlace outer = place;
    memo.level = level_;
    ++depth_;
    Union values = work_out(term);
    --depth_;
    memo.level = idle;
    if (!work.exhausted()) place = outer;
    work.spend(8 + values.weight());
    if (!abandoned_) return memo.values.emplace(std::move(values));
    memo.waits_for = obstacle_;
    return everything_;
  }

  bool is_plainly_empty(SchemaTerm term) override {
    if (term == any_value || term == no_value) return term == no_value;
    if (abandoned_) return false;
    ++level_;
    const bool is_empty = expand(term).empty();
    --level_;
    abandoned_ = false;
    return is_empty;
  }

  bool are_plainly_apart(SchemaTerm a, SchemaTerm b) override {
    // The tags of a large oneOf meet in every pair: spare them a term each.
    if (const Union* x = only_words(a), *y = only_words(b); x != nullptr && y != nullptr) {
      work.spend(x->words.size() / 4);
      return !std::any_of(x->words.begin(), x->words.end(), [y](std::string_view word) {
        return std::binary_search(y->words.begin(), y->words.end(), word);
      });
    }
    return is_plainly_empty(terms.both(a, b));
  }

 private:
  static constexpr int idle = -1;

  struct Expansion {
    std::optional<Union> values;
    int level = idle;  // while it is worked out: how many probes were open when that began
    const Expansion* waits_for = nullptr;
  };

  const Union* only_words(SchemaTerm term) {
    if (!terms[term].is_leaf || is_plainly_empty(term)) return nullptr;
    const std::optional<Union>& values = memos_[term].values;
    const bool fits = values && values->literals == 0 && values->numbers.empty() &&
                      values->strings.empty() && values->arrays.empty() && values->objects.empty();
    return fits ? &*values : nullptr;
  }

  const Union& abandon(const Expansion* obstacle) {
    abandoned_ = true;
    obstacle_ = obstacle;
    return everything_;
  }

  const Union& refused(ErrorCode code, std::string_view reason) {
    Union& values = refused_.emplace_back(everything_);
    work.spend(values.weight());
    values.mark_all(refuse(code, place, reason));
    return values;
  }

  Union work_out(SchemaTerm term) {
    if (term == any_value || term == no_value) return term == any_value ? everything_ : Union{};
    const SchemaTerms::Definition entry = terms[term];
    const bool is_constant = entry.kind == SchemaTerms::TermOrigin::constant;
    place = {is_constant ? "const" : "the schema", entry.node.json, entry.node.scope->document};
    if (is_negated(term)) return conjunction({term});
    if (entry.kind == SchemaTerms::TermOrigin::conjunction) return conjunction(entry.parts);
    if (is_constant) return read_constants(*this, {entry.node.json, 1}, *entry.node.scope);
    if (entry.node.json->is_object()) return Subschema{*this, entry.node}.expand();
    return refused(ErrorCode::syntax,
                   concat("it must be an object or a boolean, not ", entry.node.json->kind_name()));
  }

  /// Names the keyword of a part that is likeliest to make a conjunction too hard.
  void blame(SchemaTerm part) {
    const SchemaTerms::Definition& entry = terms[part];
    if (entry.kind != SchemaTerms::TermOrigin::subschema || entry.is_leaf) return;
    const Keywords keywords{entry.node};
    for (const Key key :
         {Key::one_of, Key::any_of, Key::all_of, Key::pattern_properties, Key::property_names,
          Key::additional_properties, Key::items, Key::contains, Key::properties}) {
      if (!keywords.has(key)) continue;
      place = keywords.place(key);
      return;
    }
  }

  Union conjunction(const std::vector<SchemaTerm>& parts) {
    Union values = everything_;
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

  const Union everything_ = Union::everything();
  std::unordered_map<SchemaTerm, Expansion> memos_;
  std::list<Union> refused_;
  int depth_ = 0;
  int level_ = 0;
  bool abandoned_ = false;
  const Expansion* obstacle_ = nullptr;
};

}  // namespace tokendraw::detail::schema
