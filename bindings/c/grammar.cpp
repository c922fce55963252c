#include "objects.hpp"

namespace tokendraw::detail::c {
namespace {

GrammarLimits grammar_limits_of(const tokendraw_grammar_options& options) {
  return options.server_limits ? RequestLimits{}.grammar : GrammarLimits{};
}

JsonOptions json_options_of(const tokendraw_grammar_options& options) {
  JsonOptions json{.lenient = options.lenient_schema, .close_objects = options.close_objects};
  if (options.server_limits) json.limits = RequestLimits{}.schema;
  if (options.schema_key_order) json.key_order = KeyOrder::schema;
  if (options.fixed_whitespace) json.whitespace = JsonWhitespace::fixed;
  if (options.whitespace_pattern != nullptr) json.whitespace_pattern = options.whitespace_pattern;
  return json;
}

Result<Grammar> parse_grammar(std::string_view text, tokendraw_notation notation,
                              const tokendraw_grammar_options& options) {
  const GrammarLimits limits = grammar_limits_of(options);
  const JsonOptions json = json_options_of(options);
  switch (notation) {
    case TOKENDRAW_NOTATION_JSON_SCHEMA: return Grammar::try_json_schema(text, json);
    case TOKENDRAW_NOTATION_REGEX: return Grammar::try_regex(text, limits);
    case TOKENDRAW_NOTATION_GBNF: return Grammar::try_gbnf(text, limits);
    case TOKENDRAW_NOTATION_EBNF: return Grammar::try_ebnf(text, limits);
    case TOKENDRAW_NOTATION_LARK: return Grammar::try_lark(text, limits, json);
    case TOKENDRAW_NOTATION_STRUCTURAL_TAG: return Grammar::try_structural_tag(text, limits, json);
    default: return bad_parameter("notation", notation, "a TOKENDRAW_NOTATION constant");
  }
}

}  // namespace
}  // namespace tokendraw::detail::c

using namespace tokendraw;
using namespace tokendraw::detail::c;

tokendraw_status tokendraw_grammar_parse(const char* text, size_t size, tokendraw_notation notation,
                                         const tokendraw_grammar_options* options,
                                         tokendraw_grammar** out) {
  return guarded([&] {
    const std::string_view source = text_of(text, size, "text");
    make_handle<GrammarObject>(out, unwrap(parse_grammar(source, notation, options_of(options))));
  });
}

tokendraw_status tokendraw_grammar_choice(const tokendraw_text* labels, size_t count,
                                          const tokendraw_grammar_options* options,
                                          tokendraw_grammar** out) {
  return guarded([&] {
    const GrammarLimits limits = grammar_limits_of(options_of(options));
    make_handle<GrammarObject>(
        out, unwrap(Grammar::try_choice(text_list(labels, count, "labels"), limits)));
  });
}

tokendraw_status tokendraw_grammar_from_config(const tokendraw_config* config,
                                               tokendraw_grammar** out) {
  return guarded([&] {
    if (const std::optional<Grammar> grammar = unwrap(try_make_grammar(get(config)))) {
      make_handle<GrammarObject>(out, *grammar);
    } else {
      required(out, "out") = nullptr;
    }
  });
}

tokendraw_status tokendraw_grammar_free(tokendraw_grammar* grammar) {
  return free_handle<GrammarObject>(grammar);
}

tokendraw_status tokendraw_grammar_notes(const tokendraw_grammar* grammar,
                                         const tokendraw_text** notes, size_t* count) {
  return guarded([&] { lend_array(object_of<GrammarObject>(grammar).notes, notes, count); });
}
