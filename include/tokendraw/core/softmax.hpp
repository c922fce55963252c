#pragma once

// The softmax of a row and its kin, for use without a sampler. None of them allocates.

#include <cmath>
#include <span>

#include "tokendraw/core/logits.hpp"
#include "tokendraw/core/statistics.hpp"  // IWYU pragma: export
#include "tokendraw/core/whole_row.hpp"
#include "tokendraw/simd/default_kernels.hpp"
#include "tokendraw/simd/float_mode.hpp"

namespace tokendraw {

/// The token with the highest logit; the lowest id of those that tie.
inline Result<Token> try_argmax(const Logits& logits, const Kernels& kernels = default_kernels()) {
  const detail::DefaultFloatMode mode;
  detail::WholeRow row{logits, 1, kernels};
  if (const Status opened = row.open(); !opened) return opened.error();
  return row.top_id();
}

inline Token argmax(const Logits& logits, const Kernels& kernels = default_kernels()) {
  return try_argmax(logits, kernels).value();
}

/// Writes the probabilities to `out`, which is as long as the row and may be the row itself.
inline Status try_softmax(const Logits& logits, std::span<float> out, double temperature = 1,
                          const Kernels& kernels = default_kernels()) {
  const detail::DefaultFloatMode mode{temperature};
  detail::WholeRow row{logits, temperature, kernels};
  Status opened = row.open(out);
  if (opened) row.softmax(out);
  return opened;
}

inline void softmax(const Logits& logits, std::span<float> out, double temperature = 1,
                    const Kernels& kernels = default_kernels()) {
  try_softmax(logits, out, temperature, kernels).value();
}

/// As `softmax`, for the logprobs.
inline Status try_log_softmax(const Logits& logits, std::span<float> out, double temperature = 1,
                              const Kernels& kernels = default_kernels()) {
  const detail::DefaultFloatMode mode{temperature};
  detail::WholeRow row{logits, temperature, kernels};
  Status opened = row.open(out);
  if (opened) row.log_softmax(out);
  return opened;
}

inline void log_softmax(const Logits& logits, std::span<float> out, double temperature = 1,
                        const Kernels& kernels = default_kernels()) {
  try_log_softmax(logits, out, temperature, kernels).value();
}

/// ln of the sum of e^logit, in float64: what `Logits::sparse` takes.
inline Result<double> try_log_sum_exp(const Logits& logits,
                                      const Kernels& kernels = default_kernels()) {
  const detail::DefaultFloatMode mode;
  detail::WholeRow row{logits, 1, kernels};
  if (const Status opened = row.open(); !opened) return opened.error();
  return mode.finish(row.top() + std::log(row.exact_sums().mass));
}

inline double log_sum_exp(const Logits& logits, const Kernels& kernels = default_kernels()) {
  return try_log_sum_exp(logits, kernels).value();
}

/// The entropy of the softmax, in nats.
inline Result<double> try_entropy(const Logits& logits, double temperature = 1,
                                  const Kernels& kernels = default_kernels()) {
  const detail::DefaultFloatMode mode{temperature};
  detail::WholeRow row{logits, temperature, kernels};
  if (const Status opened = row.open(); !opened) return opened.error();
  return mode.finish(row.exact_sums().entropy());
}

inline double entropy(const Logits& logits, double temperature = 1,
                      const Kernels& kernels = default_kernels()) {
  return try_entropy(logits, temperature, kernels).value();
}

}  // namespace tokendraw
