#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/context.hpp"
#include "tokendraw/grammar/schema/compile/keywords.hpp"

namespace tokendraw::detail::schema {

/// Gives the values of one subschema's keywords, each checked for its form. A keyword that is
/// malformed, or cannot be enforced, counts as absent and leaves a refusal.
class KeywordReader {
 public:
  KeywordReader(Context& shared, SchemaNode node) : context{shared}, keywords{node} {}

  /// The keyword's value, if it is there and of this kind.
  const Json* get(Key key, Json::Kind kind, std::string_view expected) {
    const Json* value = keywords[key];
    if (value == nullptr || value->kind() == kind) return value;
    malformed(key, expected);
    return nullptr;
  }

  std::span<const JsonMember> members(Key key) {
    const Json* object = get(key, Json::Kind::object, "an object");
    return object != nullptr ? object->members() : std::span<const JsonMember>{};
  }

  std::optional<Decimal> number(Key key) {
    const Json* value = get(key, Json::Kind::number, "a number");
    return value != nullptr ? std::optional{Decimal::parse(value->text())} : std::nullopt;
  }

  /// A count too large for any text to reach is as good as `plenty`.
  Count count(Key key, Count otherwise) {
    const std::optional<Decimal> value = number(key);
    if (!value) return otherwise;
    if (value->negative || !value->is_integer()) {
      malformed(key, "a whole number, 0 or more");
      return otherwise;
    }
    const auto size =
        static_cast<Count>(std::min<std::uint64_t>(value->magnitude().value_or(plenty), plenty));
    return otherwise == infinite && size == plenty ? infinite : size;
  }

  SchemaTerm term(const Json& subschema) {
    return context.terms.of_subschema(keywords.enter(subschema));
  }
  SchemaTerm term(Key key) { return keywords.has(key) ? term(*keywords[key]) : any_value; }

  std::vector<SchemaTerm> terms(Key key) {
    std::vector<SchemaTerm> list;
    if (const Json* array = get(key, Json::Kind::array, "an array of schemas")) {
      for (const Json& item : array->items()) list.push_back(term(item));
    }
    return list;
  }

  /// Sorted, each once. `array` is the keyword's value or a part of it.
  std::vector<std::string_view> names(Key key, const Json& array) {
    std::vector<std::string_view> list;
    for (const Json& item : array.items()) {
      if (item.is_string()) list.push_back(item.text());
    }
    if (!array.is_array() || list.size() < array.items().size()) {
      malformed(key, "an array of strings");
    }
    sort_distinct(list);
    return list;
  }

  /// Null if it is refused.
  const Dfa* pattern(Key key, Type type, std::string_view source) {
    const Result<const Dfa*> dfa = context.automata.pattern(source);
    if (dfa) return *dfa;
    refuse(key, type, concat('"', source, "\": ", dfa.error().what()), dfa.error().code());
    return nullptr;
  }

  void malformed(Key key, std::string_view expected) {
    refuse_all(key, concat("it must be ", expected), ErrorCode::syntax);
  }

  void refuse(Key key, Type type, std::string_view reason,
              ErrorCode code = ErrorCode::unsupported) {
    refusals_[type] = context.refuse(code, keywords.place(key), reason);
  }

  void refuse_all(Key key, std::string_view reason, ErrorCode code = ErrorCode::unsupported) {
    refusals_.fill(context.refuse(code, keywords.place(key), reason));
  }

  /// Marks `values` with the refusals so far.
  void mark(Union& values) const {
    for (const Type type : all_types) values.mark(type, refusals_[type]);
  }

  Context& context;
  const Keywords keywords;

 private:
  std::array<const KeywordRefusal*, all_types.size()> refusals_{};
};

}  // namespace tokendraw::detail::schema
