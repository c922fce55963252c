#pragma once

// What a loop can learn from a grammar without calling the model. It asks through the stages'
// hooks, so nothing here compiles a grammar engine.

#include <array>
#include <random>
#include <vector>

#include "tokendraw/sampler/sampler.hpp"

namespace tokendraw {

/// Whether the sampler's grammar is complete and allows no more text. False without a grammar.
template <Stage Stages, std::uniform_random_bit_generator Generator>
[[nodiscard]] bool is_finished(const Sampler<Stages, Generator>& sampler) {
  return parts_of(sampler).chain.is_finished();
}

/// The tokens that spell the text which the sampler's grammar forces next; as a rule none.
template <Stage Stages, std::uniform_random_bit_generator Generator>
[[nodiscard]] std::vector<Token> forced_tokens(const Sampler<Stages, Generator>& sampler) {
  return parts_of(sampler).chain.forced_tokens();
}

/// Samples from a row that holds `token` alone. Unlike `accept`, this counts as a draw, so
/// later tokens get the numbers that they would have got; and it fails if any stage bans the token.
template <Stage Stages, std::uniform_random_bit_generator Generator>
Status try_force(Sampler<Stages, Generator>& sampler, Token token) {
  const std::array<float, 1> logit{};
  const Result<Token> drawn = sampler.try_sample(Logits::sparse({&token, 1}, logit));
  if (drawn) return {};
  if (drawn.error().code() != ErrorCode::no_candidates) return drawn.error();
  return detail::make_error(ErrorCode::forbidden_token, "token ", token,
                            " cannot be forced: a stage bans it");
}

/// `try_force`, throwing its error.
template <Stage Stages, std::uniform_random_bit_generator Generator>
void force(Sampler<Stages, Generator>& sampler, Token token) {
  try_force(sampler, token).value();
}

}  // namespace tokendraw
