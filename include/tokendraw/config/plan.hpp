#pragma once

// Which of a config's stages run.

#include "tokendraw/config/config.hpp"

namespace tokendraw::detail::configs {

/// False if the stage's settings make it do nothing.
inline bool is_on(const Config& config, StageKind kind) {
  const bool has_window = config.penalty_window != 0;
  switch (kind) {
    case StageKind::guidance: return config.guidance_scale != 1;
    case StageKind::logit_bias: return !config.logit_bias.empty() || !config.text_bias.empty();
    case StageKind::sequence_bias: return !config.sequence_bias.empty();
    case StageKind::repetition_penalty: return has_window && config.repetition_penalty != 1;
    case StageKind::frequency_penalty: return has_window && config.frequency_penalty != 0;
    case StageKind::presence_penalty: return has_window && config.presence_penalty != 0;
    case StageKind::dry: return config.dry_multiplier != 0 && config.dry_window != 0;
    case StageKind::stop_boost: return config.stop_boost_factor != 1;
    case StageKind::temperature: return config.temperature != 1 || config.dynatemp_range > 0;
    case StageKind::top_n_sigma: return config.top_n_sigma > 0;
    case StageKind::top_h: return config.top_h > 0;
    case StageKind::top_k: return config.top_k > 0;
    case StageKind::top_p: return config.top_p < 1;
    case StageKind::min_p: return config.min_p > 0;
    case StageKind::typical: return config.typical_p < 1;
    case StageKind::epsilon: return config.epsilon_cutoff > 0;
    case StageKind::eta: return config.eta_cutoff > 0;
    case StageKind::xtc: return config.xtc_probability > 0 && config.xtc_threshold <= 0.5;
    case StageKind::mirostat: return config.mirostat != 0;
    case StageKind::adaptive_p: return config.adaptive_target.has_value();
  }
  return false;
}

/// In llama.cpp, mirostat takes the place of the penalties and of every cut.
inline bool runs_mirostat_alone(const Config& config) {
  const bool is_llama = config.dialect == Dialect::llama_cpp || config.dialect == Dialect::ollama;
  return is_llama && config.mirostat != 0;
}

/// The same sampler in native terms: `order` holds just the stages that run, and the seed is set.
inline Config settled(const Config& config) {
  Config result = config;
  if (runs_mirostat_alone(config)) {
    result.order = {StageKind::guidance, StageKind::logit_bias, StageKind::sequence_bias,
                    StageKind::temperature, StageKind::mirostat};
    result.dynatemp_range = 0;
  }
  std::erase_if(result.order, [&result](StageKind kind) {
    return !is_on(result, kind) || (result.greedy && kind >= StageKind::temperature);
  });
  result.seed = config.generator().seed();
  result.dialect = Dialect::native;
  return result;
}

inline bool offers_tools(const Config& config) {
  return !config.tools.empty() && config.tool_choice != ToolChoice::none;
}

inline bool is_pattern(const GrammarTrigger& trigger) {
  return trigger.kind == TriggerKind::pattern || trigger.kind == TriggerKind::pattern_full;
}

/// An optional call with no text to open it rules out no output, so it can do without a mask.
inline bool tools_need_mask(const Config& config) {
  return offers_tools(config) &&
         (config.tool_choice == ToolChoice::required || !config.tool_call_before.empty());
}

}  // namespace tokendraw::detail::configs
