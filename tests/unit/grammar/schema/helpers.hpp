#pragma once

#include <catch2/catch_test_macros.hpp>
#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

#include "support/grammars.hpp"

namespace schema_test {

using namespace grammar_test;
using Texts = std::initializer_list<std::string_view>;

/// The tests write `'` for `"`, which keeps their JSON readable.
inline std::string json(std::string_view text) {
  std::string quoted{text};
  std::replace(quoted.begin(), quoted.end(), '\'', '"');
  return quoted;
}

/// `make(i)` for each i below `count`, with commas between.
template <std::invocable<int> Make>
std::string listed(int count, const Make& make) {
  std::string text;
  for (int i = 0; i < count; ++i) text += td::detail::concat(i == 0 ? "" : ",", make(i));
  return text;
}

template <std::invocable<int> Make>
std::string combined(std::string_view keyword, int count, const Make& make) {
  return td::detail::concat("{'", keyword, "':[", listed(count, make), "]}");
}

inline td::Result<td::Grammar> build(std::string_view schema, const td::JsonOptions& options = {}) {
  return td::Grammar::try_json_schema(json(schema), options);
}

inline const td::Vocabulary& bytes() {
  static const td::Vocabulary vocabulary = byte_vocabulary();
  return vocabulary;
}

inline void expect(const td::Grammar& grammar, Texts valid, Texts invalid) {
  for (const Texts texts : {valid, invalid}) {
    for (const std::string_view text : texts) {
      CAPTURE(text);
      CHECK(matches(grammar, json(text)) == (texts.begin() == valid.begin() && valid.size() > 0));
    }
  }
}

inline void expect(std::string_view schema, Texts valid, Texts invalid,
                   const td::JsonOptions& options = {}) {
  CAPTURE(schema);
  expect(*build(schema, options), valid, invalid);
}

/// The printable ASCII that the mask allows after `text`, written as the tests write it.
inline std::string next_after(std::string_view schema, std::string_view text,
                              const td::JsonOptions& options = {}) {
  td::Matcher matcher{*build(schema, options), bytes()};
  if (!feed(matcher, json(text))) return "refused";
  std::string next;
  for (const td::Token token : allowed(matcher)) {
    if (token > ' ' && token < 127) next += token == '"' ? '\'' : static_cast<char>(token);
  }
  return next;
}

}  // namespace schema_test
