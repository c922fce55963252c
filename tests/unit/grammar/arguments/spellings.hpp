#pragma once

// Lists every text of a value in a style, without whitespace. It shares nothing with the grammar.

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

#include "tokendraw/json/value.hpp"
#include "unit/grammar/arguments/styles.hpp"

namespace arguments_test {

using td::detail::Json;

inline Strings operator*(const Strings& heads, const Strings& tails) {
  Strings all;
  for (const std::string& head : heads) {
    for (const std::string& tail : tails) all.push_back(head + tail);
  }
  return all;
}

inline void add(Strings& all, const Strings& more) {
  all.insert(all.end(), more.begin(), more.end());
}

/// For values without numbers, whose strings need no escape but for a newline and an apostrophe.
class Spellings {
 public:
  explicit Spellings(const td::ArgumentStyle& style) : style_{style} {}

  [[nodiscard]] Strings of_arguments(const Json& object) const {
    if (is(Syntax::gemma)) return of(object);
    std::vector<Strings> members;
    for (const auto& [key, value] : object.members())
      members.push_back(is(Syntax::python) ? Strings{key + "="} * of(value) : element(key, value));
    return in_any_order(members, is(Syntax::python) ? "," : "");
  }

 private:
  [[nodiscard]] bool is(Syntax syntax) const { return style_.syntax == syntax; }

  static Strings padded(const std::string& marker) {
    Strings all{""};
    for (const char byte : marker) all = all * (byte == '\n' ? Strings{"", "\n"} : Strings{{byte}});
    return all;
  }

  static Strings in_any_order(const std::vector<Strings>& parts, const std::string& between) {
    std::vector<std::size_t> order(parts.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    Strings all;
    do {
      Strings texts{""};
      for (const std::size_t at : order)
        texts = texts * Strings{at == order[0] ? "" : between} * parts[at];
      add(all, texts);
    } while (std::next_permutation(order.begin(), order.end()));
    return all;
  }

  static Strings python_word(const Json& value) {
    return {value.is_null() ? "None" : value.is_true() ? "True" : "False"};
  }

  [[nodiscard]] Strings element(const std::string& key, const Json& value) const {
    const bool says_string = value.is_string() && !style_.after_string_key.empty();
    Strings opening = padded(says_string ? style_.after_string_key : style_.after_key);
    Strings closing = padded(style_.after_value);
    Strings values = value.is_string() ? Strings{value.text()} : of(value);
    if (style_.python_words && (value.is_null() || value.is_bool()))
      add(values, python_word(value));
    // A string's own newline would be trimmed, unless the padding is there too.
    if (values[0].starts_with('\n') && style_.after_key.ends_with('\n'))
      std::erase_if(opening, [](const std::string& text) { return !text.ends_with('\n'); });
    if (values[0].ends_with('\n') && style_.after_value.starts_with('\n'))
      std::erase_if(closing, [](const std::string& text) { return !text.starts_with('\n'); });
    return padded(style_.before_key) * Strings{key} * opening * values * closing;
  }

  [[nodiscard]] Strings quoted(const std::string& text, char quote) const {
    Strings all{{quote}};
    for (const char byte : text) {
      Strings ways{{byte}};
      if (byte == '\n') ways = {"\\n", "\\u000a", "\\u000A"};
      if (byte == '\n' && is(Syntax::python)) add(ways, {"\\x0a", "\\x0A"});
      if (byte == quote) ways.clear();
      if (byte == '\'' && is(Syntax::python)) ways.emplace_back("\\'");
      all = all * ways;
    }
    return all * Strings{{quote}};
  }

  [[nodiscard]] Strings of_string(const std::string& text) const {
    if (is(Syntax::gemma)) return {"<|\"|>" + text + "<|\"|>"};
    Strings all = quoted(text, '"');
    if (is(Syntax::python)) add(all, quoted(text, '\''));
    return all;
  }

  [[nodiscard]] Strings of(const Json& value) const {
    if (value.is_string()) return of_string(value.text());
    if (value.is_array()) return Strings{"["} * of(value.child(0)) * Strings{"]"};
    if (value.is_object()) {
      std::vector<Strings> members;
      for (const auto& [key, inner] : value.members())
        members.push_back((is(Syntax::gemma) ? Strings{key} : of_string(key)) * Strings{":"} *
                          of(inner));
      return Strings{"{"} * in_any_order(members, ",") * Strings{"}"};
    }
    if (is(Syntax::python)) return python_word(value);
    if (!value.is_null()) return {value.text()};
    return is(Syntax::gemma) ? Strings{"null", "None"} : Strings{"null"};
  }

  td::ArgumentStyle style_;
};

}  // namespace arguments_test
