#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/reader.hpp"
#include "tokendraw/grammar/schema/compile/scalar_algebra.hpp"
#include "tokendraw/grammar/schema/text/formats.hpp"

// Turns `type` and the keywords of numbers and strings into shapes.

namespace tokendraw::detail::schema {

/// The names that `type` knows. A set of them is a mask in which the literals have their own bits.
enum TypeBits : std::uint8_t {
  boolean_bits = true_bit | false_bit,
  integer_bit = 8,
  number_bit = 16,
  string_bit = 32,
  array_bit = 64,
  object_bit = 128,
};

/// Zero for an unknown name.
inline unsigned type_bits(std::string_view name) {
  if (name == "null") return null_bit;
  if (name == "boolean") return boolean_bits;
  if (name == "integer") return integer_bit;
  if (name == "number") return number_bit;
  if (name == "string") return string_bit;
  if (name == "array") return array_bit;
  return name == "object" ? unsigned{object_bit} : 0;
}

inline unsigned read_types(KeywordReader& reader) {
  constexpr unsigned all = 255;
  const Json* value = reader.keywords[Keyword::type];
  if (value == nullptr) return all;
  unsigned types = 0;
  for (const Json& name : value->is_array() ? value->items() : std::span<const Json>{value, 1}) {
    const unsigned bits = type_bits(name.is_string() ? std::string_view{name.text()} : "");
    if (bits == 0) {
      reader.malformed(Keyword::type,
                       "null, boolean, integer, number, string, array, object or a list of them");
      return all;
    }
    types |= bits;
  }
  return types;
}

/// In draft 4 the exclusive keyword is a flag on the plain one; later it is a bound of its own.
inline Bound read_bound(KeywordReader& reader, Keyword plain, Keyword exclusive, BoundSide side) {
  const Json* flag = reader.keywords[exclusive];
  const bool is_bound = flag != nullptr && !flag->is_bool();
  const std::optional<Decimal> value = reader.number(plain);
  const std::optional<Decimal> open_value = is_bound ? reader.number(exclusive) : std::nullopt;
  Bound bound;
  if (value) bound = {&*value, flag != nullptr && flag->is_true()};
  if (open_value) bound.tighten({&*open_value, true}, side);
  if (!bound.exists()) return {};
  const std::size_t digits = bound.value->digits.size();
  reader.context.work.spend(digits / 8);
  if (digits <= 400) return {keep(reader.context.decimals, *bound.value), bound.open};
  reader.refuse(reader.keywords.has(plain) ? plain : exclusive, number_type,
                "it has more than 400 significant digits", ErrorCode::limit_exceeded);
  return {};
}

inline std::optional<Divisor> read_multiple(KeywordReader& reader) {
  const std::optional<Decimal> value = reader.number(Keyword::multiple_of);
  if (!value) return std::nullopt;
  if (value->negative || value->is_zero()) {
    reader.malformed(Keyword::multiple_of, "above 0");
    return std::nullopt;
  }
  const std::optional<Divisor> step = Divisor::of(*value);
  if (!step) {
    reader.refuse(Keyword::multiple_of, number_type, "it has more than 18 significant digits",
                  ErrorCode::limit_exceeded);
  }
  return step;
}

inline void read_number(KeywordReader& reader, bool integer, std::vector<NumberShape>& out) {
  NumberShape shape{
      read_bound(reader, Keyword::minimum, Keyword::exclusive_minimum, BoundSide::low),
      read_bound(reader, Keyword::maximum, Keyword::exclusive_maximum, BoundSide::high),
      read_multiple(reader)};
  if (integer) {
    shape.step = shape.step_on_grid(0);
    if (reader.keywords.node.scope->draft == SchemaDraft::draft4) shape.forms = NumberShape::bare;
  }
  if (!shape.is_plainly_empty()) out.push_back(std::move(shape));
}

inline StringShape read_format(KeywordReader& reader) {
  const Json* name = reader.context.options.formats ? reader.string(Keyword::format) : nullptr;
  if (name == nullptr) return {};
  if (name->text() == "regex") return {.regex = RegexVerdict::valid};
  const StringFormat* format = find_format(name->text());
  if (format == nullptr || (format->is_uuid_version() && !reader.context.options.uuid_versions)) {
    reader.context.note(reader.keywords.place(Keyword::format),
                        concat('"', name->text(), "\" is no format of the specification"));
    return {};
  }
  if (!format->pattern.empty()) return {.dfa = &automaton_of(*format), .max = format->max_length};
  reader.refuse(Keyword::format, string_type, concat('"', name->text(), "\" cannot be enforced"));
  return {};
}

inline void read_string(KeywordReader& reader, std::vector<StringShape>& out) {
  StringShape shape{.min = reader.count(Keyword::min_length, 0),
                    .max = reader.count(Keyword::max_length, infinite)};
  if (const Json* source = reader.string(Keyword::pattern)) {
    const StringShape matching = reader.string_pattern(source->text());
    shape = {matching.dfa, (std::max)(shape.min, matching.min),
             (std::min)(shape.max, matching.max)};
  }
  if (meet(reader.context, shape, read_format(reader), out)) return;
  reader.refuse(Keyword::format, string_type, "its automaton is too large beside the pattern",
                ErrorCode::limit_exceeded);
}

}  // namespace tokendraw::detail::schema
