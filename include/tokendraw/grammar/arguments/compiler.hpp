#pragma once

#include "tokendraw/grammar/argument_style.hpp"
#include "tokendraw/grammar/schema/compiler.hpp"

namespace tokendraw::detail::arguments {

class ArgumentCompiler {
 public:
  ArgumentCompiler(const ArgumentStyle& style, const JsonOptions& options)
      : style_{style}, compiler_{options} {}

  Result<schema::SharedLanguage> compile(std::string_view text) {
    if (style_.syntax != ArgumentSyntax::json) return make_error(ErrorCode::unsupported, "not yet");
    compiler_.add_to_fingerprint("arguments");
    const Result<const Json*> json = compiler_.read(text, "JSON Schema");
    if (!json) return json.error();
    const auto root = compiler_.open(**json, "");
    if (!root) return root.error();
    schema::Expander& expander = compiler_.expander;
    const auto objects = expander.adopt({.objects = {schema::ObjectShape{}}}, *root);
    const Status done =
        compiler_.finish(expander.terms.both(expander.terms.of_subschema(*root), objects));
    if (!done) return done.error();
    return schema::SharedLanguage{compiler_.language};
  }

 private:
  const ArgumentStyle& style_;
  schema::SchemaCompiler compiler_;
};

}  // namespace tokendraw::detail::arguments
