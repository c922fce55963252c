#pragma once

// What a sampler does next, as text. The writer asks the sampler that it saved; the tests ask one
// that they restored.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <tokendraw/tokendraw.hpp>
#include <vector>

#include "toy_model.hpp"

namespace pinned {

inline std::vector<float> next_row(const td::AnySampler& sampler, td::Count width) {
  const std::span<const td::Token> last = sampler.history().last(1);
  return row_after(last.empty() ? 0 : last[0], width);
}

/// In thousandths, what a stage has learnt. A few tokens might not show it.
inline std::string learnt(const td::AnySampler& sampler) {
  const auto shown = [](double value) {
    return " [" + std::to_string(std::lround(value * 1000)) + "]";
  };
  if (const auto* stage = sampler.find<td::Mirostat1>()) return shown(stage->mu());
  if (const auto* stage = sampler.find<td::Mirostat2>()) return shown(stage->mu());
  if (const auto* stage = sampler.find<td::AdaptiveP>()) return shown(stage->mean());
  return "";
}

/// Up to `count` tokens. Over the whole vocabulary, the end of the text ends them.
inline std::string sampled(td::AnySampler& sampler, td::Count width, int count) {
  const std::vector<float> unconditional = row_after(1000, width);
  td::StepInputs inputs;
  if (sampler.find<td::Guidance>() != nullptr) inputs.guidance = unconditional;
  std::string text = learnt(sampler);
  for (int step = 0; step < count; ++step) {
    const td::Token token = sampler.sample(next_row(sampler, width), inputs);
    text += " " + std::to_string(token);
    if (token == end_of_text && width == vocabulary().size()) break;
  }
  return text;
}

/// A hash of the tokens that can be drawn before each token of `rest`, and after the last.
inline std::uint32_t kept_along(td::AnySampler& sampler, td::Count width, const Tokens& rest) {
  std::uint32_t hash = 0;
  const auto add_kept = [&] {
    for (const td::TokenProbability& kept : sampler.distribution(next_row(sampler, width)))
      hash = hash * 1000003U + static_cast<std::uint32_t>(kept.id) + 1;
    hash *= 1000003U;
  };
  for (const td::Token token : rest) {
    add_kept();
    sampler.accept(token);
  }
  add_kept();
  return hash;
}

/// Three futures: sampling at once, sampling after a rollback, and following a given text.
inline std::string sequel(const td::AnySampler& sampler, td::Count width, const Tokens& rest) {
  const td::History& history = sampler.history();
  std::string text = "prompt " + std::to_string(history.prompt_size()) + ", output " +
                     std::to_string(history.output_size()) + ", undoable " +
                     std::to_string(history.undoable());

  td::AnySampler copy = sampler;
  text += ", next" + sampled(copy, width, 16);

  copy = sampler;
  copy.rollback(std::min<td::Count>(history.undoable(), 5));
  text += ", after a rollback" + sampled(copy, width, 12);

  copy = sampler;
  text += ", along the rest " + std::to_string(kept_along(copy, width, rest));
  return text + ", then" + sampled(copy, width, 8);
}

}  // namespace pinned
