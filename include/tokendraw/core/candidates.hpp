#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "tokendraw/core/candidates/reads.hpp"
#include "tokendraw/core/candidates/step_state.hpp"
#include "tokendraw/core/candidates/truncation.hpp"
#include "tokendraw/core/parameters.hpp"

namespace tokendraw {

/// A function from a logit, or from an id and its logit, to the new logit.
template <class Function>
concept LogitFunction = std::is_invocable_r_v<double, const Function&, Token, double> ||
    std::is_invocable_r_v<double, const Function&, double>;

/// The tokens that a step can still draw, and their logits: what a stage works on.
///
/// Every number is float64-accurate. An id that is no candidate is passed over. A new logit of -inf
/// removes its token; NaN or +inf is an error. The first error ends the step, and later calls do
/// nothing, so a stage need not check for one.
class Candidates {
 public:
  explicit Candidates(detail::Step& step) : step_{step} {}
  Candidates(const Candidates&) = delete;
  Candidates& operator=(const Candidates&) = delete;

  // The step's context.

  /// The tokens so far.
  [[nodiscard]] const History& history() const { return step_.history; }

  /// What the caller gave beside the logits.
  [[nodiscard]] const StepInputs& inputs() const {
    step_.guidance_read = true;
    return step_.inputs;
  }

  /// For a stage that keys randomness of its own.
  [[nodiscard]] DrawIndex draw_index() const { return step_.index; }

  /// The ids are below this. A sparse list that was not narrowed with `first` may hold any id.
  [[nodiscard]] Count vocabulary_size() const {
    const Logits& logits = step_.row();
    if (!logits.is_sparse()) return logits.size();
    return data_of(logits).vocabulary.value_or((std::numeric_limits<Token>::max)());
  }

  /// The sampler's, to pass on to `softmax` and its kin.
  [[nodiscard]] const Kernels& kernels() const { return step_.pool.kernels(); }
  /// False once the step has failed.
  [[nodiscard]] bool ok() const { return step_.pool.ok(); }

  /// Ends the step with an error of the stage's own.
  void fail(Error error) { step_.pool.fail(error); }  // NOLINT(performance-unnecessary-value-param)

  /// Fails unless every id is in the vocabulary. For ids that a user has set.
  void require_ids(std::span<const Token> ids) {
    const Count size = vocabulary_size();
    for (const Token id : ids) {
      if (id >= 0 && id < size) continue;
      return step_.pool.fail(detail::make_error(ErrorCode::bad_token, step_.pool.stage(),
                                                " names token ", id, ", but the vocabulary has ",
                                                size, " tokens"));
    }
  }

  // Masks. They read no logit, so called from a stage's `mask` they can hide a bad one.

  /// Keeps the tokens whose bit is set. Ids past the last word are removed.
  void allow(std::span<const std::uint32_t> words) { pool().allow(words); }

  /// Removes the tokens.
  void ban(std::span<const Token> ids) { pool().ban(ids); }

  /// Bans the tokens after all other masks, unless that would leave none.
  void avoid(std::span<const Token> ids) { pool().avoid(ids); }

  /// From `mask`: reads NaN as 0 and +inf as the largest float, where they would be errors.
  void repair() { pool().repair(); }

  // Changes.

  /// Divides the logits by a finite temperature. 0 keeps the top-ranked token alone.
  void temper(double temperature) {
    if (!is_within("temperature", temperature, detail::largest_double)) return;
    step_.total_temperature *= temperature;
    if (temperature == 0) return keep_top(1);
    pool().temper(temperature);
  }

  /// Adds the same amount to every logit.
  void shift(double amount) { pool().commit(amount); }

  /// Changes the logits of `ids`, once for each time that an id is listed.
  template <LogitFunction Function>
  void edit(std::span<const Token> ids, const Function& function) {
    if (ids.empty() || !pool().begin_edits()) return;
    for (const Token id : ids) {
      const double logit = pool().value_to_edit(id);
      if (logit != -detail::infinity) {
        store(id, call(function, id, logit));
      } else if (pool().unlisted() && id >= 0) {
        pool().edit_unlisted(call(function, id, pool().unlisted()->ceiling));
      }
    }
    pool().finish_edits();
  }

  /// As `edit`, for a `function(id, logit)` that never raises a logit and leaves ids outside `ids`
  /// alone. It runs only on tokens that come into play, so a long list costs nothing. It is copied;
  /// `ids` and what it points to must last for the step.
  template <detail::DeferrableEdit Function>
  void lower(std::span<const Token> ids, const Function& function) {
    pool().lower(detail::PendingEdit::lowering(ids, function));
  }

  /// Changes every logit.
  template <LogitFunction Function>
  void transform(const Function& function) {
    if (!pool().commit() || !pool().require_listed()) return;
    pool().materialize();
    if (!ok()) return;
    pool().rewrite_list([&](detail::Entries block) {
      for (std::size_t at = 0; at < block.size(); ++at)
        block.values[at] = call(function, block.ids[at], block.values[at]);
    });
  }

  /// Gives every token the logit `function(probability)`. See `Drawn::prior_probability`.
  template <std::invocable<double> Function>
  void reweigh(Function function) {
    if (!sees_all()) return;
    const std::optional<double> total = step_.weigh_all();
    if (!total) return;
    pool().rewrite_list([function, scale = 1 / *total](detail::Entries block) {
      // Runs of a fixed length, which compilers vectorise at -O2.
      std::size_t at = 0;
      for (; at + 8 <= block.size(); at += 8) {
        for (double& value : block.values.subspan(at).first<8>()) value = function(value * scale);
      }
      for (double& value : block.values.subspan(at)) value = function(value * scale);
    });
  }

  // Cuts. Each keeps at least one token.

  /// Keeps the `count` top-ranked tokens.
  void keep_top(Count count, Ties ties = Ties::lower_id) {
    if (sees_all()) detail::keep_top(pool(), detail::candidate_count(count), ties);
  }

  /// Keeps the fewest tokens that hold `share` * (1 - 1e-6) of the mass, taking first the highest
  /// logits, or those nearest to a finite `center`. A share of 1 keeps all.
  void keep_mass(double share, double center = detail::infinity, Cut cut = {}) {
    if (!is_within("a share of the mass", share, 1) || share == 1 || !is_number(center)) return;
    const detail::Order order{std::isfinite(center) ? pool().value_of(center) : detail::infinity};
    if (sees_all(order.is_by_logit() ? detail::Need::mass : detail::Need::ranks))
      step_.keep_mass(share * (1 - detail::cut_slack), order, cut);
  }

  /// Keeps the logits from `low` to `high`; if those are too few, the top-ranked `cut.min_keep`.
  void keep_between(double low, double high, Cut cut = {}) {
    if (!is_number(low) || !is_number(high) || !sees_all()) return;
    const double lowest = detail::value_reaching(pool(), low);
    const double highest = -detail::value_reaching(pool(), -high);
    detail::keep_between(pool(), lowest, highest, cut);
  }

  /// Keeps the logits that are at most `gap` below the highest: the tokens at least e^-gap times as
  /// likely. Unlike `keep_between`, it is exact at any temperature.
  void keep_within(double gap, Cut cut = {}) {
    if (!is_number(gap) || !sees_all()) return;
    const double top = pool().top_value();
    // A gap too small to move the top logit still has a sign.
    const double floor = gap < 0 ? detail::infinity : top - pool().value_of(gap);
    detail::keep_between(pool(), floor, detail::infinity, cut);
  }

  // Reads. After an error they give zeros.

  /// The `count` top-ranked candidates, best first. The span lasts until the next `top`.
  std::span<const Candidate> top(Count count) {
    if (count <= 0 || !sees_all()) return {};
    const std::span<Candidate> best =
        detail::ranked(pool(), detail::candidate_count(count), step_.scratch.ranked);
    if (!ok()) return {};
    pool().require_listed(std::cmp_less(best.size(), count) ? -detail::infinity
                                                            : best.back().logit);
    for (Candidate& candidate : best) candidate.logit = pool().logit_of(candidate.logit);
    return best;
  }

  /// How many candidates there are, or how many have a logit of at least `floor`.
  Count count(double floor = -detail::infinity) {
    if (!is_number(floor) || !sees_all()) return 0;
    const double value = (std::max)(detail::value_reaching(pool(), floor), detail::lowest_double);
    pool().require_listed(value);
    if (!pool().is_lazy() && value == detail::lowest_double)
      return static_cast<Count>(pool().size());
    return detail::count_between(pool(), value, detail::infinity);
  }

  /// -inf if the token is no candidate.
  double logit(Token id) { return sees_all() ? pool().logit_of(pool().value(id)) : 0; }

  /// The mean and the deviation of the logits.
  Moments moments() { return sees_all() ? detail::moments(pool()) : Moments{}; }

  /// The log total and the entropy. It visits every candidate in float64.
  SoftmaxSummary softmax() {
    return sees_all() ? detail::summarize(pool(), step_.mass) : SoftmaxSummary{};
  }

  /// `softmax().top_logprob` alone, which a sparse list with its row's log-sum-exp can give too.
  double top_logprob() {
    if (!sees_all()) return 0;
    const double total = step_.mass.exact_total();
    return ok() ? -std::log(total + detail::exact_unlisted_mass(pool())) : 0;
  }

  friend detail::Step& step_of(const Candidates& candidates) { return candidates.step_; }

 private:
  detail::Pool& pool() { return step_.current_pool(); }

  template <LogitFunction Function>
  static double call(const Function& function, Token id, double logit) {
    if constexpr (std::is_invocable_v<const Function&, Token, double>) {
      return function(id, logit);
    } else {
      return function(logit);
    }
  }

  /// For a cut or a read, whose result depends on the other tokens. False if the step has failed.
  bool sees_all(detail::Need need = detail::Need::ranks) {
    if (step_.sees_slice) step_.pool.fail_on_slice();
    return pool().ready(need);
  }

  bool is_within(std::string_view name, double value, double most) {
    if (!(value >= 0 && value <= most)) step_.pool.fail(detail::out_of_range(name, value, 0, most));
    return ok();
  }

  bool is_number(double bound) {
    if (std::isnan(bound))
      step_.pool.fail(
          detail::make_error(ErrorCode::bad_parameter, step_.pool.stage(), " gave NaN as a bound"));
    return ok();
  }

  void store(Token id, double logit) {
    if (detail::is_legal_logit(logit)) return pool().set(id, logit);
    // A bad logit elsewhere in the row is the earlier fault.
    if (pool().ready()) pool().fail_overflow(id);
  }

  detail::Step& step_;
};

}  // namespace tokendraw
