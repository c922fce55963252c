#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/compile/reader.hpp"
#include "tokendraw/grammar/schema/compile/scalar_algebra.hpp"
#include "tokendraw/grammar/schema/text/formats.hpp"

namespace tokendraw::detail::schema {

/// The types that `type` allows.
struct Types {
  std::uint8_t literals = 0;
  bool integer = false;
  bool number = false;
  bool string = false;
  bool array = false;
  bool object = false;

  bool add(std::string_view name) {
    if (name == "null") return (literals |= null_bit) != 0;
    if (name == "boolean") return (literals |= true_bit | false_bit) != 0;
    if (name == "integer") return integer = true;
    if (name == "number") return number = true;
    if (name == "string") return string = true;
    if (name == "array") return array = true;
    return name == "object" && (object = true);
  }
};

inline Types read_types(KeywordReader& reader) {
  if (const Json* value = reader.keywords[Key::type]) {
    Types types;
    const auto names = value->is_array() ? value->items() : std::span<const Json>{value, 1};
    const auto add = [&](const Json& name) { return name.is_string() && types.add(name.text()); };
    if (std::all_of(names.begin(), names.end(), add)) return types;
    reader.malformed(Key::type,
                     "null, boolean, integer, number, string, array, object or a list of them");
  }
  return {null_bit | true_bit | false_bit, true, true, true, true, true};
}

/// In draft 4 the exclusive keyword is a flag on the plain one; later it is a bound of its own.
inline std::optional<Bound> read_bound(KeywordReader& reader, Key plain, Key exclusive, int side) {
  const Json* flag = reader.keywords[exclusive];
  std::optional<Bound> bound;
  if (auto value = reader.number(plain))
    bound = {std::move(*value), flag != nullptr && flag->is_true()};
  if (flag != nullptr && !flag->is_bool()) {
    if (auto value = reader.number(exclusive)) tighten(bound, Bound{std::move(*value), true}, side);
  }
  if (bound) reader.context.work.spend(bound->value.digits.size() / 8);
  if (bound && bound->value.digits.size() > 400) {
    reader.refuse(reader.keywords.has(plain) ? plain : exclusive, number_type,
                  "it has more than 400 significant digits", ErrorCode::limit_exceeded);
    return std::nullopt;
  }
  return bound;
}

inline void read_number(KeywordReader& reader, bool integer, std::vector<NumberShape>& out) {
  NumberShape shape{read_bound(reader, Key::minimum, Key::exclusive_minimum, 1),
                    read_bound(reader, Key::maximum, Key::exclusive_maximum, -1)};
  if (const auto step = reader.number(Key::multiple_of)) {
    if (step->negative || step->is_zero()) {
      reader.malformed(Key::multiple_of, "above 0");
    } else if (shape.step = Divisor::of(*step); !shape.step) {
      reader.refuse(Key::multiple_of, number_type, "it has more than 18 significant digits",
                    ErrorCode::limit_exceeded);
    }
  }
  if (integer) {
    shape.step = shape.step ? shape.step->on_grid(0) : Divisor::power_of_ten(0);
    if (reader.keywords.node.scope->draft == SchemaDraft::draft4) shape.forms = NumberShape::bare;
  }
  if (!shape.is_plainly_empty()) out.push_back(std::move(shape));
}

inline StringShape read_format(KeywordReader& reader) {
  if (!reader.context.options.formats) return {};
  const Json* name = reader.get(Key::format, Json::Kind::string, "a string");
  if (name == nullptr) return {};
  const StringFormat* format = find_format(name->text());
  if (format == nullptr) {
    reader.context.note(reader.keywords.place(Key::format),
                        concat('"', name->text(), "\" is no format of the specification"));
  } else if (format->pattern == nullptr) {
    reader.refuse(Key::format, string_type, concat('"', name->text(), "\" cannot be enforced"));
  } else {
    return {.dfa = &automaton_of(*format), .max = format->max_length};
  }
  return {};
}

inline void read_string(KeywordReader& reader, std::vector<StringShape>& out) {
  StringShape shape{.min = reader.count(Key::min_length, 0),
                    .max = reader.count(Key::max_length, infinite)};
  if (const Json* source = reader.get(Key::pattern, Json::Kind::string, "a string")) {
    if (const Dfa* dfa = reader.pattern(Key::pattern, string_type, source->text())) shape.dfa = dfa;
  }
  if (!meet(reader.context, shape, read_format(reader), out)) {
    reader.refuse(Key::format, string_type, "its automaton is too large beside the pattern",
                  ErrorCode::limit_exceeded);
  }
}

/// Runs of whole numbers become ranges, which keeps a long enum cheap.
inline std::vector<NumberShape> shapes_of(std::vector<Decimal> values) {
  std::sort(values.begin(), values.end(),
            [](const Decimal& a, const Decimal& b) { return compare(a, b) < 0; });
  const auto follows = [](const Decimal& last, const Decimal& next) {
    return !last.negative && last.is_integer() &&
           Divisor::power_of_ten(0).round_up(last, true) == next;
  };
  std::vector<NumberShape> shapes;
  for (const Decimal& value : values) {
    if (shapes.empty() || !follows(shapes.back().high->value, value)) {
      if (shapes.empty() || shapes.back().high->value != value)
        shapes.push_back({Bound{value}, Bound{value}});
    } else {
      shapes.back().high = Bound{value};
      shapes.back().step = Divisor::power_of_ten(0);
    }
  }
  return shapes;
}

inline bool can_be_written(const Decimal& value) {
  const Count digits = std::ssize(value.digits);
  const bool fits_plainly = value.order() <= max_digits && value.exponent >= -max_digits;
  return fits_plainly || (digits <= max_digits + 1 && std::abs(value.order() - 1) <= max_exponent);
}

/// Exactly these values, of `const` or `enum` or inside one.
inline Union read_constants(Context& context, std::span<const Json> values, const Scope& scope) {
  Union set;
  std::vector<Decimal> numbers;
  const auto term = [&](const Json& part) { return context.terms.of_constant({&part, &scope}); };
  for (const Json& value : values) {
    if (value.is_string()) {
      set.words.push_back(value.text());
    } else if (value.is_number()) {
      numbers.push_back(Decimal::parse(value.text()));
    } else if (value.is_array()) {
      const Count size = std::ssize(value.items());
      ArrayShape& array = set.arrays.emplace_back(ArrayShape{.min = size, .max = size});
      for (const Json& item : value.items()) array.prefix.push_back(term(item));
    } else if (value.is_object()) {
      ObjectShape& object = set.objects.emplace_back(ObjectShape{.rules = {{.value = no_value}}});
      for (const auto& [key, inner] : value.members()) {
        object.properties.push_back({key, term(inner), true, object.ranks++});
      }
      object.sort();
    } else {
      set.literals |= value.is_null() ? null_bit : value.is_true() ? true_bit : false_bit;
    }
  }
  sort_distinct(set.words);
  if (std::all_of(numbers.begin(), numbers.end(), can_be_written)) {
    set.numbers = shapes_of(std::move(numbers));
  } else {
    set.numbers = {NumberShape{}};
    set.mark(number_type, context.refuse(ErrorCode::limit_exceeded, context.place,
                                         "a number has more digits than a text may"));
  }
  context.work.spend(set.weight());
  return set;
}

}  // namespace tokendraw::detail::schema
