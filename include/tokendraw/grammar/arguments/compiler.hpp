#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/grammar/arguments/check_style.hpp"
#include "tokendraw/grammar/arguments/parser.hpp"
#include "tokendraw/grammar/arguments/writable.hpp"
#include "tokendraw/grammar/schema/compiler.hpp"

namespace tokendraw::detail::arguments {

/// Gemma writes no whitespace.
inline JsonOptions options_for(const ArgumentStyle& style, JsonOptions options) {
  if (style.syntax != ArgumentSyntax::gemma) return options;
  options.whitespace = JsonWhitespace::compact;
  options.whitespace_pattern.reset();
  return options;
}

inline schema::SchemaTerm objects_of(schema::Expander& expander, schema::SchemaNode root) {
  const schema::SchemaTerm objects = expander.adopt({.objects = {schema::ObjectShape{}}}, root);
  return expander.terms.both(expander.terms.of_subschema(root), objects);
}

/// Whether a string that meets a need might be read as another type, which does not meet it. The
/// text could then never end.
inline bool has_need_in_doubt(const schema::Values& root) {
  for (const schema::ObjectRule& rule : root.objects) {
    for (const schema::ObjectRule::KeyClass& others : rule.classes) {
      for (const schema::Values* witness : others.witnesses) {
        const bool demands_text =
            !witness->words.empty() || (!witness->strings.empty() && witness->string_size > 2);
        if (demands_text && has_other_than_strings(*others.slot.value)) return true;
      }
    }
  }
  return false;
}

/// The language of a schema's objects in a style. `compiler` is new, and has `options_for` it.
inline Result<schema::SharedLanguage> compile(schema::SchemaCompiler& compiler,
                                              std::string_view text, const ArgumentStyle& style) {
  if (const Status checked = check_style(style); !checked) return checked.error();
  compiler.add_to_fingerprint(name_of(style));
  const Result<const Json*> source = compiler.read(text, "JSON Schema");
  if (!source) return source.error();
  const Result<schema::SchemaNode> root = compiler.open(**source, "");
  if (!root) return root.error();

  Markers markers{style};
  WritableFilter filter{compiler.expander, *root, markers};
  const bool is_json = markers.is(ArgumentSyntax::json);
  const Status finished =
      compiler.finish(objects_of(compiler.expander, *root), is_json ? nullptr : &filter);
  if (!finished && finished.error().code() != ErrorCode::unsatisfiable) return finished.error();
  if (!finished) {
    return make_error(ErrorCode::unsatisfiable, "arguments: no object satisfies the schema",
                      filter.notes.empty() ? "" : ", since " + filter.notes[0]);
  }
  const std::shared_ptr<schema::JsonLanguage>& json = compiler.language;
  if (is_json) return schema::SharedLanguage{json};
  if (markers.hides_types() && has_need_in_doubt(*json->plan.root)) {
    return make_error(ErrorCode::unsupported,
                      "arguments: a negation asks for an undeclared argument whose type this "
                      "style does not show");
  }

  auto language = std::make_shared<ArgumentLanguage>();
  language->fingerprint = json->fingerprint;
  language->build_work = json->build_work;
  language->notes = json->notes;
  language->notes.insert(language->notes.end(), filter.notes.begin(), filter.notes.end());
  language->styled_schema = std::make_shared<const StyledSchema>(
      StyledSchema{{json, &json->plan}, style, std::move(markers)});
  return schema::SharedLanguage{std::move(language)};
}

}  // namespace tokendraw::detail::arguments
