#pragma once

#include <algorithm>
#include <utility>

#include "tokendraw/grammar/schema/compile/context.hpp"
#include "tokendraw/grammar/schema/text/regex_format.hpp"

// Gives the format `regex` its automata. They leave out the texts that cannot be judged, which is
// safe only in a whole value: a negation would let those texts in.

namespace tokendraw::detail::schema {

inline bool asks_about_regexes(const NormalForm& values) {
  const auto of_text = [](const StringShape& shape) {
    return shape.regex != RegexVerdict::unknown;
  };
  const auto of_keys = [](const ObjectShape& shape) { return shape.has_regex_keys; };
  return std::any_of(values.strings.begin(), values.strings.end(), of_text) ||
         std::any_of(values.objects.begin(), values.objects.end(), of_keys);
}

/// `node` stands for the values in messages.
inline void finish_regexes(CompileContext& context, NormalForm& values, SchemaNode node) {
  const KeywordPlace place{"format", node.json, node.scope->document};
  for (StringShape& shape : values.strings) {
    if (shape.regex == RegexVerdict::unknown) continue;
    const Dfa& judged = automaton_of(std::exchange(shape.regex, RegexVerdict::unknown));
    if (const Dfa* both = context.automata.both(shape.dfa, &judged)) {
      shape.dfa = both;
      continue;
    }
    values.mark(string_type, context.refuse(ErrorCode::limit_exceeded, place,
                                            "its automaton is too large beside the pattern"));
  }
  for (ObjectShape& object : values.objects) {
    if (!std::exchange(object.has_regex_keys, false)) continue;
    const Dfa& regexes = automaton_of(RegexVerdict::valid);
    for (Property& property : object.properties) {
      context.work.spend(property.key.size() / 16);
      if (!regexes.matches(property.key)) property.value = no_value;
    }
    // It is null only once the work has run out.
    if (const Dfa* others = context.automata.complement(&regexes))
      object.rules.push_back({others, no_value, place});
  }
}

}  // namespace tokendraw::detail::schema
