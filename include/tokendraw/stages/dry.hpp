#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/stage.hpp"
#include "tokendraw/simd/float_mode.hpp"
#include "tokendraw/stages/helpers/longest_repeats.hpp"
#include "tokendraw/stages/helpers/repeat_index.hpp"
#include "tokendraw/stages/helpers/shared_table.hpp"
#include "tokendraw/stages/helpers/token_lists.hpp"

namespace tokendraw {

/// The settings of `Dry`.
struct DryOptions {
  double multiplier = 0.8;   ///< The penalty at `allowed_length`. 0 is off.
  double base = 1.75;        ///< Each further token of a repeat multiplies the penalty by this.
  Count allowed_length = 2;  ///< Repeats shorter than this may go on freely.
  Count window = unlimited;  ///< How far back it looks, the prompt included.
  /// No repeat reaches back over one of these, and one that is a single token is never penalised.
  /// `dry_breakers` finds them from texts.
  std::vector<std::vector<Token>> breakers{};
};

/// Don't repeat yourself: a token that would extend a repeat of n tokens loses
/// multiplier * base^(n - allowed_length).
class Dry : public detail::RepeatWatcher {
 public:
  static constexpr std::string_view name = "dry";

  static Status check(const DryOptions& options) {
    return detail::check_all({detail::check_finite("dry multiplier", options.multiplier),
                              detail::check_range("dry base", options.base, 1),
                              detail::check_count("dry allowed_length", options.allowed_length, 0),
                              detail::check_count("the window of dry", options.window, 0),
                              detail::check_sequences("dry breakers", options.breakers)});
  }

  explicit Dry(DryOptions options = {})
      : RepeatWatcher{options.window, options.allowed_length, longest_that_counts(options)},
        longest_{detail::as_length(longest_that_counts(options))},
        options_{sorted(std::move(options))} {
    for (const auto& breaker : options_->breakers)
      longest_breaker_ = (std::max)(longest_breaker_, breaker.size());
  }

  void apply(Candidates& candidates) const {
    if (options_->multiplier == 0) return;
    const std::size_t allowed = detail::as_length(options_->allowed_length);
    const std::size_t found = find_repeats(candidates.history());
    if (found < allowed) return;
    const std::size_t reach = since_breaker(candidates.history().last(options_->window), found);
    if (reach < allowed) return;
    candidates.edit(found_.ids(), [&](Token id, double logit) {
      if (is_breaker(id)) return logit;
      const auto excess = static_cast<double>((std::min)(found_.to_beat(id) - 1, reach) - allowed);
      return detail::add_to_logit(
          logit, detail::opaque(-options_->multiplier * std::pow(options_->base, excess)));
    });
  }

  void reserve(const Capacity& capacity) {
    RepeatWatcher::reserve(capacity);
    found_.reserve(static_cast<std::size_t>(
        (std::min)({capacity.vocabulary, capacity.tokens, options_->window})));
  }

  void describe(Description& out) const {
    out.add("multiplier", options_->multiplier);
    out.add("base", options_->base);
    out.add("allowed_length", options_->allowed_length);
    if (options_->window != unlimited) out.add("window", options_->window);
    std::vector<std::string> breakers;
    for (const auto& breaker : options_->breakers) breakers.push_back(detail::spell(breaker));
    if (!breakers.empty()) out.add_list<std::string>("breakers", breakers);
  }

 private:
  static DryOptions sorted(DryOptions options) {
    check(options).value();
    auto& breakers = options.breakers;
    if (!std::is_sorted(breakers.begin(), breakers.end()))
      std::sort(breakers.begin(), breakers.end());
    return options;
  }

  /// The power stops growing where it would overflow a float32, as in llama.cpp.
  static Count longest_that_counts(const DryOptions& options) {
    const detail::DefaultFloatMode mode;
    const double growth = options.base > 1 ? (std::min)(88.72 / std::log(options.base), 1e15) : 0;
    return std::clamp<Count>(options.allowed_length, 0, unlimited / 2) +
           static_cast<Count>(mode.finish(growth));
  }

  /// Fills `found_`, and gives the length of the longest repeat.
  std::size_t find_repeats(const History& history) const {
    found_.clear();
    std::size_t longest = 0;
    repeats().for_each_place(history, [&](std::span<const Token> tokens, std::size_t place) {
      const std::size_t needed =
          (std::max)(found_.to_beat(tokens[place]), detail::as_length(options_->allowed_length));
      if (place == 0 || needed > (std::min)(place, longest_)) return;
      // The far end of the repeat that is needed rules out most places with one look.
      if (needed > 0 && tokens[place - needed] != tokens[tokens.size() - needed]) return;
      const std::size_t length = detail::repeat_length(tokens, place, longest_);
      if (length < needed) return;
      found_.record(tokens[place], length);
      longest = (std::max)(longest, length);
    });
    return longest;
  }

  [[nodiscard]] std::span<const std::vector<Token>> breakers_from(Token first) const {
    const auto& all = options_->breakers;
    const auto begin = std::partition_point(
        all.begin(), all.end(), [&](const auto& breaker) { return breaker[0] < first; });
    return {begin, std::find_if(begin, all.end(),
                                [&](const auto& breaker) { return breaker[0] != first; })};
  }

  [[nodiscard]] bool is_breaker(Token id) const {
    const auto breakers = breakers_from(id);
    return !breakers.empty() && breakers[0].size() == 1;
  }

  /// The number of tokens after the last breaker, or `enough` if that is less.
  [[nodiscard]] std::size_t since_breaker(std::span<const Token> tokens, std::size_t enough) const {
    if (options_->breakers.empty()) return enough;
    for (std::size_t count = 1; count <= (std::min)(tokens.size(), enough + longest_breaker_);
         ++count) {
      const std::span<const Token> ending = tokens.last(count);
      std::size_t length = 0;
      for (const auto& breaker : breakers_from(ending[0])) {
        if (breaker.size() <= count && std::equal(breaker.begin(), breaker.end(), ending.begin())) {
          length = (std::max)(length, breaker.size());
        }
      }
      if (length > 0) return (std::min)(count - length, enough);
    }
    return enough;
  }

  std::size_t longest_;
  detail::SharedTable<DryOptions> options_;
  std::size_t longest_breaker_ = 0;
  mutable detail::LongestRepeats found_;
};

}  // namespace tokendraw
