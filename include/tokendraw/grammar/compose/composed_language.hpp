#pragma once

#include <memory>
#include <utility>

#include "tokendraw/grammar/compose/layout.hpp"
#include "tokendraw/grammar/compose/parser.hpp"

namespace tokendraw::detail::compose {

/// The texts of `Language::expression`.
class ComposedLanguage : public ProgramLanguage {
 public:
  GrammarLimits limits;

 protected:
  [[nodiscard]] Result<std::shared_ptr<SharedProgram>> lay_out(
      const Vocabulary& vocabulary) const override {
    ProgramBuilder builder{vocabulary, limits};
    Result<Program> program = builder.finish(Layout{builder}.add(expression, builder.end()));
    if (!program) return program.error();
    return std::make_shared<SharedProgram>(std::move(*program), limits.cache_bytes);
  }
};

inline Result<std::shared_ptr<ComposedLanguage>> language_of(Expr expression,
                                                             const GrammarLimits& limits = {}) {
  if (const Status checked = expression->check_limits(); !checked) return checked.error();
  auto language = std::make_shared<ComposedLanguage>();
  language->expression = std::move(expression);
  language->limits = limits;
  return language;
}

}  // namespace tokendraw::detail::compose
