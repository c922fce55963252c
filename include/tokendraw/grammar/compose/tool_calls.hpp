#pragma once

// Tool calls are a composition: one schema for all tools, between fixed texts, and repeated.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/grammar/compose/composed_language.hpp"
#include "tokendraw/grammar/schema/options.hpp"
#include "tokendraw/json/write.hpp"

namespace tokendraw::detail::compose {

class ToolCallLanguage final : public ComposedLanguage {
 public:
  /// `call` is the language of one call's JSON.
  ToolCallLanguage(const std::shared_ptr<const Language>& call, const ToolCallOptions& options) {
    const Expr one = make(Sequence{
        {make(Literal{options.before}), make(Foreign{call}), make(Literal{options.after})}});
    const Expr further = make(Sequence{{make(Literal{options.separator}), one}});
    const Count more =
        options.max_calls > GrammarLimits::max_repeat ? unlimited : options.max_calls - 1;
    Sequence all{{one, make(Repeat{further, 0, more})}};
    if (options.trailing_separator)
      all.parts.push_back(make(Repeat{make(Literal{options.separator}), 0, 1}));
    expression = make(std::move(all));
    const bool is_optional = options.choice == ToolChoice::automatic && options.only.empty();
    if (is_optional) triggers.push_back(trigger_of(options));
    notes = call->notes;
    fingerprint = call->fingerprint;
    for (const std::string* text : {&options.before, &options.after, &options.separator,
                                    &options.name_key, &options.arguments_key}) {
      fingerprint = hash_bytes(*text, fingerprint);
    }
    const Count calls =
        std::min<Count>(options.max_calls, (std::numeric_limits<std::uint32_t>::max)());
    fingerprint = hash_bytes(concat(calls, ' ', int{is_optional}), fingerprint);
    if (options.trailing_separator) fingerprint = hash_bytes("trailing_separator", fingerprint);
  }

 private:
  /// What ends the free text: the tag that `before` begins with, or all of it but trailing space.
  /// Without either, it is the call's own start.
  static std::string trigger_of(const ToolCallOptions& options) {
    std::string text = options.before.substr(0, options.before.find_last_not_of(" \n\t\r") + 1);
    const std::size_t tag_end = text.find('>');
    if (text.starts_with('<') && tag_end != std::string::npos) text.resize(tag_end + 1);
    if (!text.empty()) return text;
    text = options.before + "{";
    write_json_string(text, options.name_key);
    return text;
  }

  /// 4d4a1d7 saved a text that leads to the place, with 0xFF for each special token.
  static Status read_released_place(Places& places, Stepper& stepper, std::string_view text) {
    for (const char& byte : text) {
      places.work = Work{};
      Result<bool> taken = false;
      if (byte != '\xFF') {
        taken = stepper.push(no_token, {&byte, 1});
      } else if (places.strands().size() == 1) {
        const Node& node = places.node_of(places.strands()[0]);
        if (node.kind == NodeKind::token)
          taken = stepper.push(places.program.token_classes[node.item].example());
      }
      if (!taken || !*taken) return damaged_matcher();
    }
    places.forget(std::ssize(text));
    places.work = places.program.step_work;
    return {};
  }

  [[nodiscard]] Result<std::shared_ptr<SharedProgram>> lay_out(
      const Vocabulary& vocabulary) const override {
    Result<std::shared_ptr<SharedProgram>> shared = ComposedLanguage::lay_out(vocabulary);
    if (shared) (*shared)->read_released_place = read_released_place;
    return shared;
  }
};

}  // namespace tokendraw::detail::compose
