#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <span>
#include <type_traits>
#include <vector>

#include "tokendraw/core/candidates.hpp"  // IWYU pragma: export
#include "tokendraw/sampler/categorical.hpp"
#include "tokendraw/sampler/logprobs.hpp"
#include "tokendraw/simd/float_mode.hpp"

namespace tokendraw {

/// What one draft token was drawn from: a probability for each id, as `float` or `double`; or
/// `TokenProbability` entries in any order, as a sampler's `distribution` gives them.
template <class Range>
concept DraftDistribution =
    Probabilities<Range> || std::convertible_to<const Range&, std::span<const TokenProbability>>;

/// A range with a size, of one `DraftDistribution` for each draft token.
template <class Range>
concept DraftDistributions = requires(const Range& all) {
  requires DraftDistribution<std::remove_cvref_t<decltype(*std::begin(all))>>;
  requires std::is_lvalue_reference_v<decltype(*std::begin(all))>;
  std::size(all);
};

namespace detail {

/// A draft token and the distribution that it came from, which is borrowed if it is dense.
class Proposal {
 public:
  /// A token that was chosen without chance.
  explicit Proposal(Token token) : token_{token} {}

  template <DraftDistribution Range>
  Status read(const Range& distribution) {
    const DefaultFloatMode mode;
    certain_ = false;
    const Result<double> sum = borrow(distribution);
    if (!sum) return sum.error();
    scale_ = 1 / *sum;
    if ((*this)[token_] > 0) return {};
    return make_error(ErrorCode::bad_probabilities, "its token ", token_,
                      " has probability 0, so it was not drawn from this distribution");
  }

  [[nodiscard]] Token token() const { return token_; }
  [[nodiscard]] bool is_certain() const { return certain_; }

  double operator[](Token id) const {
    if (certain_) return id == token_ ? 1 : 0;
    const auto at = static_cast<std::size_t>(id);
    if (at < floats_.size()) return floats_[at] * scale_;
    if (at < doubles_.size()) return doubles_[at] * scale_;
    const auto found =
        std::lower_bound(listed_.begin(), listed_.end(), TokenProbability{id, 0}, by_id);
    return found != listed_.end() && found->id == id ? found->probability * scale_ : 0;
  }

 private:
  static bool by_id(const TokenProbability& a, const TokenProbability& b) { return a.id < b.id; }

  Result<double> borrow(std::span<const float> dense) { return checked_sum(floats_ = dense); }
  Result<double> borrow(std::span<const double> dense) { return checked_sum(doubles_ = dense); }

  Result<double> borrow(std::span<const TokenProbability> entries) {
    std::vector<double> values;
    values.reserve(entries.size());
    for (const TokenProbability& entry : entries) values.push_back(entry.probability);
    listed_.assign(entries.begin(), entries.end());
    if (!std::is_sorted(listed_.begin(), listed_.end(), by_id))
      std::sort(listed_.begin(), listed_.end(), by_id);
    Token last = -1;
    for (const TokenProbability& entry : listed_) {
      if (entry.id <= last) {
        return make_error(ErrorCode::bad_token, "the id ", entry.id, " is ",
                          entry.id < 0 ? "negative" : "repeated");
      }
      last = entry.id;
    }
    return checked_sum(std::span<const double>{values});
  }

  Token token_;
  bool certain_ = true;
  std::span<const float> floats_;
  std::span<const double> doubles_;
  std::vector<TokenProbability> listed_;
  double scale_ = 1;
};

}  // namespace detail
}  // namespace tokendraw
