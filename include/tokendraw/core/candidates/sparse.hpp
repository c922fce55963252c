#pragma once

// Sparse lists, and what is known of the tokens that they leave out.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/candidates/survivors.hpp"
#include "tokendraw/core/error.hpp"
#include "tokendraw/core/logits.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// A quantity that lies between two bounds.
struct Bounds {
  double low = 0;
  double high = 0;
};

/// The tokens below a sparse list whose row's log-sum-exp is given.
struct Unlisted {
  double ceiling;     ///< None of their logits is above this.
  double log_mass;    ///< The log-sum-exp of their logits, or an upper bound on it.
  bool exact = true;  ///< False once `log_mass` is only a bound.

  /// After logit / divisor + shift. A higher temperature can give a long tail any mass.
  void map(double divisor, double shift) {
    const double divided = quotient(ceiling, divisor);
    log_mass = divisor > 1 ? infinity : opaque(opaque(log_mass - ceiling) + divided) + shift;
    ceiling = opaque(divided + shift);
    exact = exact && divisor == 1;
  }

  /// Their weight at a temperature, where the logit `top` weighs 1.
  [[nodiscard]] Bounds mass(double top, double temperature) const {
    Unlisted relative{opaque(ceiling - top), opaque(log_mass - top), exact};
    relative.map(temperature, 0);
    const double high = std::exp(relative.log_mass);
    return {relative.exact ? high : 0, high};
  }
};

/// Copies a sparse list into `list`, in id order. Its values are not checked.
inline Status load_sparse(const LogitData& data, Survivors& list) {
  const Entries memory = list.room();
  // The places are sorted where the ids will go; each is read before an id overwrites it.
  const std::span<Token> places = memory.ids.first(data.size());
  for (std::size_t at = 0; at < places.size(); ++at) places[at] = static_cast<Token>(at);
  const auto id_at = [&](Token place) { return data.ids[static_cast<std::size_t>(place)]; };
  std::sort(places.begin(), places.end(), [&](Token a, Token b) { return id_at(a) < id_at(b); });
  std::size_t size = 0;
  for (const Token place : places) {
    const Token id = id_at(place);
    if (id < 0 || (size > 0 && id == memory.ids[size - 1])) {
      return make_error(ErrorCode::bad_token, "the id ", id, " at index ", place,
                        " of a sparse list is ", id < 0 ? "negative" : "repeated");
    }
    if (data.vocabulary && id >= *data.vocabulary) break;
    memory.values[size] = data[static_cast<std::size_t>(place)];
    memory.ids[size++] = id;
  }
  list.resize(size);
  return {};
}

/// Sets `unlisted`, unless the list holds the whole row's mass, to the rounding of a float32 sum.
inline Status find_unlisted(std::span<const double> listed, double log_sum_exp,
                            std::optional<Unlisted>& unlisted) {
  double share = 0;
  double lowest = infinity;
  for (const double value : listed) {
    if (!std::isfinite(value)) continue;
    share += std::exp(value - log_sum_exp);
    lowest = (std::min)(lowest, value);
  }
  if (!std::isfinite(log_sum_exp) || share > 1.001) {
    return make_error(ErrorCode::bad_input, "a sparse list's log_sum_exp is ", log_sum_exp,
                      "; it must be finite and at least that of the listed logits");
  }
  if (share >= 1 - 1e-6) return {};
  const double log_mass = log_sum_exp + std::log1p(-share);
  unlisted = Unlisted{(std::min)(lowest, log_mass), log_mass};
  return {};
}

}  // namespace tokendraw::detail
