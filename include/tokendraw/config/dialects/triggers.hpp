#pragma once

// llama.cpp's `grammar_lazy` and `grammar_triggers`.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "tokendraw/config/rules.hpp"

namespace tokendraw::detail::configs {

/// Its `type` is llama.cpp's number, or our name.
inline GrammarTrigger trigger_in(const Field& field) {
  static constexpr std::array numbered{TriggerKind::token, TriggerKind::word, TriggerKind::pattern,
                                       TriggerKind::pattern_full};
  GrammarTrigger trigger;
  const Field type = field["type"];
  const std::optional<std::uint64_t> number = type.json().to_uint64();
  if (type.json().is_string()) {
    read(type, {}, trigger.kind);
  } else if (number && *number < numbered.size()) {
    trigger.kind = numbered[static_cast<std::size_t>(*number)];
  } else {
    type.refuse("0 for a token, 1 for a word, 2 for a pattern or 3 for a full pattern");
  }
  if (trigger.kind == TriggerKind::token) {
    read(field["token"], {}, trigger.token);
  } else {
    trigger.text = text_in(field["value"]);
    if (trigger.text.empty()) field["value"].refuse("a text of at least one byte");
  }
  return trigger;
}

/// The request's constraint has been read.
inline void read_triggers(const Field& body, Config& config) {
  const Field triggers = body["grammar_triggers"];
  if (!flag_in(body["grammar_lazy"])) {
    if (triggers.size() > 0)
      config.notes.emplace_back("grammar_triggers has no effect: grammar_lazy is not true");
    return;
  }
  if (triggers.size() == 0 && !text_constraints(config).empty())
    triggers.refuse("a list of at least one trigger while grammar_lazy is true");
  for (std::size_t at = 0; at < triggers.size(); ++at)
    config.grammar_triggers.push_back(trigger_in(triggers.item(at)));
  mark_given(config, "grammar_triggers");
}

}  // namespace tokendraw::detail::configs
