#pragma once

namespace tokendraw {

/// How a sampler picks among the tokens that its stages leave. Both rules follow the same
/// distribution, but a seed gives other tokens under each.
enum class DrawRule {
  /// The first token, in id order, whose cumulative probability exceeds a uniform number.
  cumulative,
  /// Each token has a random waiting time, keyed by seed, stream, position and id, and the least
  /// time / probability wins. A small drift in the logits seldom changes that. It needs `Philox`.
  race,
};

}  // namespace tokendraw
