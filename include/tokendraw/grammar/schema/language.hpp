#pragma once

#include <memory>
#include <string>
#include <utility>

#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/schema/parser.hpp"
#include "tokendraw/grammar/schema/plan/rules.hpp"

namespace tokendraw::detail::schema {

/// JSON values that fit a plan, each between fixed texts. Only tool calls have such texts.
class JsonLanguage final : public Language {
 public:
  [[nodiscard]] Result<std::unique_ptr<Parser>> start(const Vocabulary& vocabulary) const override {
    auto envelope = std::make_shared<Envelope>();
    envelope->max_calls = max_calls;
    Status added = envelope->add(separator, vocabulary);
    envelope->first_opening = std::ssize(envelope->symbols);
    if (added) added = envelope->add(before, vocabulary);
    envelope->value_at = std::ssize(envelope->symbols);
    if (added) added = envelope->add(after, vocabulary);
    if (!added) return added.error();
    return std::unique_ptr<Parser>{
        std::make_unique<JsonParser>(plan, std::move(envelope), vocabulary)};
  }

  SchemaPlan plan;
  std::string separator;
  std::string before;
  std::string after;
  Count max_calls = 1;
};

}  // namespace tokendraw::detail::schema
