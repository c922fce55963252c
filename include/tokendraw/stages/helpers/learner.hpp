#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/history.hpp"
#include "tokendraw/core/stage.hpp"
#include "tokendraw/core/state.hpp"

namespace tokendraw::detail {

/// The base of a stage that learns one number from its draws. The stage calls `propose` from its
/// `drawn`; the number changes if that token is accepted next, and changes back on rollback.
class Learner {
 public:
  /// Makes the room that `accept` needs.
  friend Result<bool> offer(Learner& learner, Token /*token*/) {
    std::vector<double>& trail = learner.trail_;
    if (trail.size() == trail.capacity() && !learner.has_stale_values())
      trail.reserve(2 * trail.size() + 1);
    return true;
  }

  void accept(Token token) {
    if (has_stale_values())
      trail_.erase(trail_.begin(), trail_.end() - static_cast<std::ptrdiff_t>(depth_));
    trail_.push_back(value_);
    if (token == proposer_) value_ = proposal_;
    proposer_ = nobody;
  }

  void rollback(Count count) {
    for (; count > 0 && !trail_.empty(); --count) {
      value_ = trail_.back();
      trail_.pop_back();
    }
    proposer_ = nobody;
  }

  void reset() {
    value_ = initial_;
    trail_.clear();
    proposer_ = nobody;
  }

  void limit(const Limits& limits) { depth_ = limits.rollback_depth; }

  void reserve(const Capacity& capacity) {
    const Count longest = depth_ < capacity.tokens / 2 ? 2 * depth_ + 3 : capacity.tokens;
    trail_.reserve(static_cast<std::size_t>(longest));
  }

  void save(StateWriter& out) const {
    out.write_real(value_);
    out.write_real(proposer_ == nobody ? 0 : proposal_);
    out.write_count(Count{proposer_} + 1);
    out.write_bits(trail_.size());
    for (const double value : trail_) out.write_real(value);
  }

  void restore(StateReader& in) {
    const auto read_number = [&in] {
      const double number = in.read_real();
      in.require(!std::isnan(number));
      return number;
    };
    value_ = read_number();
    proposal_ = read_number();
    proposer_ = static_cast<Token>(in.read_count(Count{1} << 31) - 1);
    trail_.resize(in.read_length(8));
    for (double& value : trail_) value = read_number();
  }

 protected:
  explicit Learner(double initial) : initial_{initial}, value_{initial} {}

  [[nodiscard]] double learned() const { return value_; }

  void propose(Token token, double value) {
    proposer_ = token;
    proposal_ = value;
  }

 private:
  static constexpr Token nobody = -1;

  /// The trail is cut once it is twice the depth, so that this costs a constant for each token.
  [[nodiscard]] bool has_stale_values() const {
    return static_cast<Count>(trail_.size()) / 2 > depth_;
  }

  double initial_;
  double value_;
  double proposal_ = 0;        ///< The next value, should `proposer_` be accepted.
  Token proposer_ = nobody;    ///< The token last drawn.
  Count depth_ = unlimited;    ///< The most tokens that can be undone.
  std::vector<double> trail_;  ///< The value before each accepted token.
};

}  // namespace tokendraw::detail
