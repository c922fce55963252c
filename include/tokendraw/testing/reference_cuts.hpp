#pragma once

// The reference stages that remove tokens. Each needs a `valid()` row and leaves one.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <span>
#include <vector>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/token.hpp"
#include "tokendraw/testing/reference_row.hpp"

namespace tokendraw::detail::reference {

using testing::ReferenceRow;

inline constexpr double slack = 1 - 1e-6;

/// The first `count` of `order`: at least one, and at most all.
inline std::span<const Token> prefix(std::span<const Token> order, Count count) {
  return order.first(static_cast<std::size_t>(std::clamp<Count>(count, 1, std::ssize(order))));
}

/// Keeps the first `count` of `order`, at least one, and those after them that tie with the last.
void keep_prefix(ReferenceRow& row, std::span<const Token> order, Count count, const auto& tie) {
  auto end = order.begin() + std::ssize(prefix(order, count));
  while (end != order.end() && tie(end[-1], end[0])) ++end;
  row.keep_only({order.begin(), end});
}

inline void keep_prefix(ReferenceRow& row, std::span<const Token> order, Count count) {
  keep_prefix(row, order, count, [](Token, Token) { return false; });
}

/// The length of the shortest prefix of `order` that has this mass.
inline Count count_to_mass(ReferenceRow& row, std::span<const Token> order, double mass) {
  const ReferenceRow logprobs = row.logprobs();
  Count count = 0;
  double sum = 0;
  for (const Token id : order) {
    ++count;
    sum += std::exp(logprobs[id]);
    if (row.at_least(sum, mass)) break;
  }
  return count;
}

inline Count count_to_logprob(ReferenceRow& row, double floor) {
  const ReferenceRow logprobs = row.logprobs();
  Count count = 0;
  for (const Token id : row.kept()) count += row.at_least(logprobs[id], floor) ? 1 : 0;
  return count;
}

}  // namespace tokendraw::detail::reference

namespace tokendraw::testing {

/// `TopK`. With `keep_ties`, also all that tie with the k-th.
inline void top_k(ReferenceRow& row, Count k, bool keep_ties = false) {
  const detail::DefaultFloatMode mode;
  detail::reference::keep_prefix(row, row.ranked(), k,
                                 [&](Token a, Token b) { return keep_ties && row[a] == row[b]; });
}

/// `TopP`.
inline void top_p(ReferenceRow& row, double p, Count min_keep = 1) {
  const detail::DefaultFloatMode mode{p};
  if (p == 1) return;
  const Count count =
      detail::reference::count_to_mass(row, row.ranked(), p * detail::reference::slack);
  top_k(row, (std::max)(count, min_keep));
}

/// `MinP`.
inline void min_p(ReferenceRow& row, double ratio, Count min_keep = 1) {
  const detail::DefaultFloatMode mode{ratio};
  const double floor = row.logprobs().top() + std::log(ratio * detail::reference::slack);
  top_k(row, (std::max)(detail::reference::count_to_logprob(row, floor), min_keep));
}

/// `Typical`.
inline void typical(ReferenceRow& row, double p, Count min_keep = 1, bool keep_ties = false) {
  const detail::DefaultFloatMode mode{p};
  if (p == 1) return;
  const ReferenceRow logprobs = row.logprobs();
  const double entropy = row.entropy();
  const auto distance = [&](Token id) { return std::abs(-logprobs[id] - entropy); };
  std::vector<Token> order = row.ranked();
  std::stable_sort(order.begin(), order.end(),
                   [&](Token a, Token b) { return distance(a) < distance(b); });
  const Count count = detail::reference::count_to_mass(row, order, p * detail::reference::slack);
  // Tokens on either side of the entropy may be as far from it as rounding can tell.
  const Token last = detail::reference::prefix(order, (std::max)(count, min_keep)).back();
  for (const Token id : order) {
    if (row[id] != row[last]) row.at_least(distance(id), distance(last));
  }
  detail::reference::keep_prefix(row, order, (std::max)(count, min_keep),
                                 [&](Token a, Token b) { return keep_ties && row[a] == row[b]; });
}

/// `Epsilon`.
inline void epsilon(ReferenceRow& row, double floor, Count min_keep = 1) {
  const detail::DefaultFloatMode mode{floor};
  top_k(row, (std::max)(detail::reference::count_to_logprob(row, std::log(floor)), min_keep), true);
}

/// `Eta`.
inline void eta(ReferenceRow& row, double floor, Count min_keep = 1) {
  const detail::DefaultFloatMode mode{floor};
  epsilon(row, (std::min)(floor, std::sqrt(floor) * std::exp(-row.entropy())), min_keep);
}

/// `TopNSigma`.
inline void top_n_sigma(ReferenceRow& row, double n, Count min_keep = 1) {
  const detail::DefaultFloatMode mode{n};
  const std::vector<Token> ids = row.kept();
  const auto size = static_cast<double>(ids.size());
  const double top = row.top();
  double mean = 0;
  double variance = 0;
  for (const Token id : ids) mean += (row[id] - top) / size;
  for (const Token id : ids) variance += std::pow(row[id] - top - mean, 2) / size;
  Count count = 0;
  for (const Token id : ids) {
    count += row[id] == top || row.at_least(row[id] - top, -n * std::sqrt(variance)) ? 1 : 0;
  }
  top_k(row, (std::max)(count, min_keep));
}

/// `TopH`.
inline void top_h(ReferenceRow& row, double h, Count min_keep = 1) {
  const detail::DefaultFloatMode mode{h};
  ReferenceRow head = row;
  top_k(head, 100);
  const ReferenceRow logprobs = head.logprobs();
  const double limit = h * head.entropy();
  Count count = 0;
  double sum = 0;
  for (const Token id : head.ranked()) {
    sum -= std::exp(logprobs[id]) * logprobs[id];
    if (h < 1 && !row.at_least(limit, sum)) break;
    ++count;
  }
  top_k(row, (std::max)(count, min_keep));
}

/// `Xtc`, at a step when its coin says to cut.
inline void xtc(ReferenceRow& row, double threshold, Count min_keep = 1) {
  const detail::DefaultFloatMode mode{threshold};
  const std::vector<Token> order = row.ranked();
  const Count removed = detail::reference::count_to_logprob(row, std::log(threshold)) - 1;
  if (removed > 0 && std::ssize(order) - removed >= min_keep) {
    row.keep_only({order.begin() + static_cast<std::ptrdiff_t>(removed), order.end()});
  }
}

/// `Mirostat1` at the given mu, which starts at 2 tau.
inline void mirostat1(ReferenceRow& row, double mu) {
  const detail::DefaultFloatMode mode{mu};
  const std::vector<Token> order = row.ranked();
  if (order.size() < 2) return;
  double sum_tb = 0;
  double sum_tt = 0;
  for (std::size_t i = 1; i < std::min<std::size_t>(100, order.size()); ++i) {
    const double t = std::log(static_cast<double>(i + 1) / static_cast<double>(i));
    sum_tb += t * (row[order[i - 1]] - row[order[i]]);
    sum_tt += t * t;
  }
  const double s = sum_tb / sum_tt;
  const auto size = static_cast<double>(row.size());
  const double share = s == 1 ? 1 / std::log(size) : (s - 1) / (1 - std::pow(size, 1 - s));
  const double log_k = (std::log(share) + mu * std::numbers::ln2) / s;
  Count k = 1;
  while (k < std::ssize(order) && row.at_least(log_k, std::log(static_cast<double>(k + 1)))) ++k;
  top_k(row, k);
}

/// `Mirostat2` at the given mu, which starts at 2 tau.
inline void mirostat2(ReferenceRow& row, double mu) {
  const detail::DefaultFloatMode mode{mu};
  top_k(row, detail::reference::count_to_logprob(row, -mu * std::numbers::ln2));
}

/// Either mirostat's mu after a token is accepted that was drawn with this probability.
inline double next_mu(double mu, double tau, double eta, double probability) {
  const detail::DefaultFloatMode mode{mu, tau, eta, probability};
  return mode.finish(mu - eta * (-std::log2(probability) - tau));
}

}  // namespace tokendraw::testing
