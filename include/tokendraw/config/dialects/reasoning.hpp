#pragma once

// The fields that limit a model's reasoning, or switch it off, in all dialects.

#include <array>
#include <string_view>

#include "tokendraw/config/rules.hpp"

namespace tokendraw::detail::configs {

/// The hosted APIs and the chat templates only tell the model; the engines cut it short.
enum class BudgetKind { advice, rule };

/// Of several budgets in one request, the least holds.
inline void limit_reasoning(Count tokens, BudgetKind kind, Config& config) {
  if (tokens >= config.reasoning_budget) return;
  config.reasoning_budget = tokens;
  config.origin.budget_is_advice = kind == BudgetKind::advice;
  mark_given(config, "reasoning_budget");
}

inline void switch_reasoning_off(Config& config) { limit_reasoning(0, BudgetKind::advice, config); }

/// -1 leaves it to the defaults.
template <BudgetKind kind>
void read_budget(const Field& field, const AllowedRange& /*range*/, Config& config) {
  constexpr AllowedRange count_or_none{0, no_bound, Beyond::minus_one};
  if (!field || means_off(field, count_or_none)) return;
  Count tokens = 0;
  read(field, count_or_none, tokens);
  limit_reasoning(tokens, kind, config);
}

/// A switch, or a level such as "high".
inline void read_effort(const Field& field, const AllowedRange& /*range*/, Config& config) {
  if (!field || field.json().is_true() || field.is("")) return;
  if (field.json().is_false() || field.is("none")) return switch_reasoning_off(config);
  if (!field.json().is_string() && !field.json().is_number())
    return field.refuse("true, false or a level");
  config.notes.push_back(
      concat(field.path(), " has no effect: a level names no count, and is for the chat template"));
}

/// Anthropic's `thinking` and OpenAI's `reasoning`, with what other servers add to them.
inline void read_reasoning(const Field& field, const AllowedRange& range, Config& config) {
  if (!field.json().is_object()) return read_effort(field, range, config);
  if (field["type"].is("disabled") || field["enabled"].json().is_false())
    switch_reasoning_off(config);
  read_effort(field["effort"], range, config);
  for (const std::string_view count : {"budget_tokens", "max_tokens"})
    read_budget<BudgetKind::advice>(field[count], range, config);
}

inline void read_template_switches(const Field& field, const AllowedRange& /*range*/,
                                   Config& config) {
  if (!field.json().is_object()) return;
  if (field["enable_thinking"].json().is_false() || field["thinking"].json().is_false())
    switch_reasoning_off(config);
}

inline constexpr auto reasoning_rules = std::to_array<Rule>({
    {"think", "", {}, read_effort},
    {"thinking", "", {}, read_reasoning},
    {"reasoning", "", {}, read_reasoning},
    {"reasoning_effort", "", {}, read_effort},
    {"chat_template_kwargs", "", {}, read_template_switches},
    {"thinking_token_budget", "", {}, read_budget<BudgetKind::rule>},
    {"reasoning_budget_tokens", "", {}, read_budget<BudgetKind::rule>},
    {"thinking_budget_tokens", "", {}, read_budget<BudgetKind::rule>},
    {"max_thinking_tokens", "", {}, read_budget<BudgetKind::rule>},
    noted("reasoning_budget_message"),
    noted("reasoning_budget_start_tag"),
    noted("reasoning_budget_end_tag"),
    noted("reasoning_budget_end_tags"),
    noted("reasoning_control"),
    noted("reasoning_format"),
    noted("require_reasoning"),
    noted_if_false("include_reasoning"),
    noted_if_false("separate_reasoning"),
    noted_if_false("stream_reasoning"),
});

}  // namespace tokendraw::detail::configs
