#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/arguments/reader.hpp"
#include "unit/grammar/schema/helpers.hpp"

namespace arguments_test {

using namespace grammar_test;
using schema_test::json;
using Strings = std::vector<std::string>;
using Syntax = td::ArgumentSyntax;

struct Model {
  td::ArgumentStyle style;
  Strings specials;
  std::string after;  ///< What the model writes after the arguments.
};

inline const Model qwen{{Syntax::elements, "<parameter=", ">\n", "\n</parameter>\n", "", true},
                        {"</parameter>"},
                        "</function>"};
inline const Model glm{{Syntax::elements, "<arg_key>", "</arg_key>\n<arg_value>", "</arg_value>\n"},
                       {"<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>"},
                       "</tool_call>"};
inline const Model minimax{
    {Syntax::elements, "<parameter name=\"", "\">", "</parameter>"}, {}, "</invoke>"};
inline const Model deepseek{{Syntax::elements, "<｜D｜p name=\"", "\" string=\"false\">",
                             "</｜D｜p>\n", "\" string=\"true\">"},
                            {"｜D｜"},
                            "</｜D｜invoke>"};
inline const Model gemma{{Syntax::gemma}, {"<|\"|>"}, "<end>"};
inline const Model python{{Syntax::python}, {}, ")]"};
inline const std::vector<Model> models{qwen, glm, minimax, deepseek, gemma, python};

inline td::Grammar arguments(std::string_view schema, const Model& model,
                             const td::JsonOptions& options = {}) {
  return td::Grammar::arguments(json(schema), model.style, options);
}

inline td::Grammar with_end(const td::Grammar& grammar, const Model& model) {
  return td::Grammar::sequence({grammar, td::Grammar::literal(model.after)});
}

/// Its tokens run across every kind of boundary of the model's texts.
inline td::Vocabulary crossing_vocabulary(Dice& dice, const Model& model, bool has_specials) {
  Strings words{"a", "b",  "ab", "\n", "<", "</", "é",    "1",    "12", "\"", "'", "\\",
                ",", ", ", " ",  "{",  "}", "[",  "null", "None", "]",  ":",  "="};
  const td::ArgumentStyle& style = model.style;
  const bool has_whole_markers = !dice.one_in(3);
  for (const std::string& text : {style.before_key, style.after_key, style.after_value,
                                  style.after_string_key, model.after, gemma.specials[0]}) {
    if (text.empty()) continue;
    const auto cut = 1 + static_cast<std::size_t>(dice.below(text.size() - 1));
    words.insert(words.end(), {text.substr(0, cut), text.substr(cut)});
    if (has_whole_markers) words.insert(words.end(), 2, text);
  }
  return random_vocabulary(dice, 200, words, has_specials ? model.specials : Strings{});
}

/// The bytes of a token, or its name.
inline std::string spelling_of(const td::Vocabulary& vocabulary, td::Token token) {
  for (const auto& [id, name] : vocabulary.special_tokens()) {
    if (id == token) return name;
  }
  return std::string{vocabulary.bytes(token)};
}

/// Reads `text` and the model's end in pieces of one size, with a new copy of the reader for some.
inline std::string read_back(const td::Grammar& grammar, const Model& model,
                             const std::string& text, std::size_t piece = 1) {
  const std::string whole = text + model.after;
  td::detail::ArgumentReader reader{grammar};
  std::string out;
  std::size_t taken = 0;
  while (!reader.is_done() && taken < whole.size()) {
    if (taken % 5 == 0) reader = td::detail::ArgumentReader{reader};
    taken += reader.push(std::string_view{whole}.substr(taken, piece), out);
    if (!td::detail::is_valid_utf8(out)) return "a broken character";
  }
  const std::string rest = std::string{reader.unused()} + whole.substr(taken);
  return reader.is_done() && rest == model.after ? out : "it ends before " + rest;
}

}  // namespace arguments_test
