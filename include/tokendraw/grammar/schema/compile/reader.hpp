#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/context.hpp"
#include "tokendraw/grammar/schema/compile/keywords.hpp"

namespace tokendraw::detail::schema {

/// Gives the values of one subschema's keywords, each checked for its form. A keyword that is
/// malformed, or cannot be enforced, counts as absent and leaves a refusal.
class KeywordReader {
 public:
  KeywordReader(CompileContext& shared, SchemaNode node) : context{shared}, keywords{node} {}

  /// The keyword's value, if it is there and of this kind.
  const Json* get(Keyword keyword, Json::Kind kind, std::string_view expected) {
    const Json* value = keywords[keyword];
    if (value == nullptr || value->kind() == kind) return value;
    malformed(keyword, expected);
    return nullptr;
  }

  const Json* string(Keyword keyword) { return get(keyword, Json::Kind::string, "a string"); }

  std::span<const JsonMember> members(Keyword keyword) {
    const Json* object = get(keyword, Json::Kind::object, "an object");
    return object != nullptr ? object->members() : std::span<const JsonMember>{};
  }

  std::optional<Decimal> number(Keyword keyword) {
    const Json* value = get(keyword, Json::Kind::number, "a number");
    if (value == nullptr) return std::nullopt;
    return Decimal::parse(value->text());
  }

  /// A count too large for any text to reach is as good as `plenty`, and as a maximum it is none.
  Count count(Keyword keyword, Count otherwise) {
    const std::optional<Decimal> value = number(keyword);
    if (!value) return otherwise;
    if (value->negative || !value->is_integer()) {
      malformed(keyword, "a whole number, 0 or more");
      return otherwise;
    }
    const std::uint64_t size = value->magnitude().value_or(plenty);
    if (size < std::uint64_t{plenty}) return static_cast<Count>(size);
    return otherwise == infinite ? infinite : plenty;
  }

  SchemaTerm term(const Json& inner) { return context.terms.of_subschema(keywords.enter(inner)); }
  SchemaTerm term(Keyword keyword) {
    return keywords.has(keyword) ? term(*keywords[keyword]) : any_value;
  }

  std::vector<SchemaTerm> terms(Keyword keyword) {
    std::vector<SchemaTerm> list;
    if (const Json* array = get(keyword, Json::Kind::array, "an array of schemas")) {
      for (const Json& item : array->items()) list.push_back(term(item));
    }
    return list;
  }

  /// Sorted, each once. `array` is the keyword's value or a part of it.
  WordViews names(Keyword keyword, const Json& array) {
    WordViews list;
    for (const Json& item : array.items()) {
      if (item.is_string()) list.push_back(item.text());
    }
    if (!array.is_array() || list.size() < array.size()) malformed(keyword, "an array of strings");
    sort_distinct(list);
    return list;
  }

  /// The automaton of a pattern for keys. Null if it is refused.
  const Dfa* key_pattern(Keyword keyword, const std::string& source) {
    const std::optional<StringShape> shape = pattern(keyword, object_type, source);
    if (!shape) return nullptr;
    if (shape->min == 0 && shape->max == infinite) return shape->dfa;
    Automata& automata = context.automata;
    const Dfa* keys = automata.both(shape->dfa, automata.of_length(shape->min, shape->max));
    if (keys == nullptr) {
      refuse(keyword, object_type, concat('"', source, "\": its automaton is too large"),
             ErrorCode::limit_exceeded);
    }
    return keys;
  }

  /// The strings that `pattern` allows; all if it is refused.
  StringShape string_pattern(const std::string& source) {
    return pattern(Keyword::pattern, string_type, source).value_or(StringShape{});
  }

  void malformed(Keyword keyword, std::string_view expected) {
    refuse_all(keyword, concat("it must be ", expected), ErrorCode::syntax);
  }

  void refuse(Keyword keyword, JsonType type, std::string_view reason,
              ErrorCode code = ErrorCode::unsupported) {
    refusals[type] = context.refuse(code, keywords.place(keyword), reason);
  }

  void refuse_all(Keyword keyword, std::string_view reason,
                  ErrorCode code = ErrorCode::unsupported) {
    refusals.fill(context.refuse(code, keywords.place(keyword), reason));
  }

  CompileContext& context;
  const KeywordSet keywords;
  RefusalsByType refusals{};  ///< So far.

 private:
  static bool has_posix_class(std::string_view source) {
    for (auto at = source.find("[:"); at != source.npos; at = source.find("[:", at + 1)) {
      const std::size_t end = source.find_first_not_of("abcdefghilmnoprstuwx", at + 2);
      if (end != source.npos && end >= at + 6 && source.substr(end).starts_with(":]")) return true;
    }
    return false;
  }

  std::optional<StringShape> pattern(Keyword keyword, JsonType type, const std::string& source) {
    const Result<StringShape> shape = context.automata.pattern(source);
    if (!shape) {
      refuse(keyword, type, concat('"', source, "\": ", shape.error().what()),
             shape.error().code());
      return std::nullopt;
    }
    context.work.spend(source.size() / 64);
    if (has_posix_class(source)) {
      context.note(keywords.place(keyword),
                   "ECMAScript has no POSIX classes, and reads [:alpha:] as a set of those "
                   "characters; write a range such as A-Za-z");
    }
    return *shape;
  }
};

}  // namespace tokendraw::detail::schema
