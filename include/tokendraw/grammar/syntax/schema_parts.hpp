#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/grammar/schema/compiler.hpp"
#include "tokendraw/grammar/syntax/part_maker.hpp"

namespace tokendraw::detail {

/// Compiles the schemas of one source. `SchemaLimits` covers them all together, as it does tools,
/// and one that is written twice is compiled once.
class SchemaParts {
 public:
  SchemaParts(PartMaker& maker, const JsonOptions& given)
      : options{given}, maker_{maker}, left_{given.limits} {}

  /// `own` may differ from `options` in the order of keys and in whitespace.
  Result<compose::Expr> part_of(std::string_view text, const JsonOptions& own) {
    return part_of(text, own, "",
                   [&](schema::SchemaCompiler& compiler) { return compiler.compile(text); });
  }

  /// The same with another way to `compile` it, which `way` names.
  template <schema::Compilation Compile>
  Result<compose::Expr> part_of(std::string_view text, JsonOptions own, std::string_view way,
                                const Compile& compile) {
    std::string key =
        concat(static_cast<int>(own.key_order), static_cast<int>(own.whitespace),
               own.max_whitespace, own.whitespace_pattern.has_value(), way, " ", text);
    if (const auto known = parts_.find(key); known != parts_.end()) return known->second;
    left_.source_bytes -= std::ssize(text);
    if (!parts_.empty() && (left_.source_bytes < 0 || left_.build_work < 1)) {
      return make_error(ErrorCode::limit_exceeded, "all schemas together have more than ",
                        options.limits.source_bytes, " bytes, or take more than the work limit of ",
                        options.limits.build_work);
    }
    own.limits.build_work = left_.build_work;
    const Result<schema::SharedLanguage> language = schema::compile_with(own, compile);
    if (!language) return language.error();
    left_.build_work -= (*language)->build_work;
    maker_.add_to_fingerprint((*language)->fingerprint);
    for (const std::string& note : (*language)->notes) maker_.note(note);
    return parts_.emplace(std::move(key), compose::make(compose::Foreign{*language})).first->second;
  }

  const JsonOptions& options;

 private:
  PartMaker& maker_;
  SchemaLimits left_;
  std::map<std::string, compose::Expr> parts_;
};

}  // namespace tokendraw::detail
