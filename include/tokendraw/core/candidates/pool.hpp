#pragma once

// A step's candidates. They start as a lazy `View` of the caller's row, so that most steps read
// the row once and copy a few dozen tokens. A cut, or an edit of every token, turns them into a
// list of `Survivors`; a sparse input is a list from the start. Only the pool changes either form.
//
// For Temperature{0.8}, TopK{40}, TopP{0.9}: `temper` notes the divisor; `ready` scans the row for
// its block maxima; `gather_leaders` opens the blocks that can hold one of the 40; `keep_leaders`
// makes those the list; and `cut_at` shortens it.

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/candidates/blocked_row.hpp"
#include "tokendraw/core/candidates/scratch.hpp"
#include "tokendraw/core/candidates/sparse.hpp"
#include "tokendraw/core/candidates/step_status.hpp"
#include "tokendraw/core/candidates/survivors.hpp"
#include "tokendraw/core/candidates/view.hpp"
#include "tokendraw/core/function_ref.hpp"
#include "tokendraw/core/logits.hpp"
#include "tokendraw/simd/error_bounds.hpp"

namespace tokendraw::detail {

/// What the first reader of a row is after, so that the one scan can find it on the way.
enum class Need { ranks, mass };

/// The pool holds values: a token's logit is its value / the temperature. The division waits,
/// because it changes no rank and because (value - top) / T cannot overflow, however small T is.
class Pool : public StepStatus {
 public:
  Pool(const Kernels& kernels, Scratch& scratch)
      : kernels_{kernels}, scratch_{scratch}, view_{kernels, scratch} {}

  /// Starts over on `logits`, which must outlive the step.
  void load(const Logits& logits) {
    start_over();
    if (const Status shape = check_shape(logits); !shape) return fail(shape.error());
    const auto size = static_cast<std::size_t>(logits.size());
    scratch_.reserve(size);
    scratch_.avoided.clear();
    list_ = Survivors{scratch_.list.first(size)};
    head_ = Survivors{scratch_.head.first(Scratch::head_size(size))};
    lazy_ = has_view_ = !logits.is_sparse();
    if (lazy_) return view_.load(logits);
    load_list(data_of(logits));
  }

  /// Starts over on the same row, if its scan still serves. Otherwise `load` must follow.
  bool rewind() {
    if (!ok() || !scanned_ || !has_view_ || !view_.rewind()) return false;
    const bool repairs = repairs_;
    start_over();
    list_.clear();
    lazy_ = scanned_ = true;
    repairs_ = repairs;
    return true;
  }

  /// Checks the row for NaN and +inf, unless that is done. False if the step has failed.
  /// All below but the masks and the edits needs a pool that is ready.
  bool ready(Need need = Need::ranks) {
    if (!scanned_ && ok()) scan(need);
    return ok();
  }

  // Masks. Each does nothing once the step has failed.

  /// Keeps the tokens whose bit is set.
  void allow(std::span<const std::uint32_t> words) {
    if (!may_mask()) return;
    if (lazy_) {
      view_.allow(words);
    } else {
      for (std::size_t at = 0; at < list_.size(); ++at) {
        if (!has_bit(words, list_.ids()[at])) list_.values()[at] = -infinity;
      }
    }
    if (unlisted_) unlisted_->exact = false;
    scanned_ = false;
    values_changed();
  }

  void ban(std::span<const Token> ids) {
    if (ids.empty() || !may_mask()) return;
    for (const Token id : ids) set(id, -infinity);
    finish_edits();
  }

  /// Bans the tokens at the next scan, unless that would leave none.
  void avoid(std::span<const Token> ids) {
    if (!may_mask()) return;
    for (const Token id : ids) scratch_.avoided.push_back(id);
    scanned_ = false;
    values_changed();
  }

  /// Whether `avoid` has given way.
  [[nodiscard]] bool has_only_avoided() const { return has_only_avoided_; }

  /// The scan will replace NaN and +inf, where it would fail.
  void repair() {
    if (may_mask()) repairs_ = true;
  }
  [[nodiscard]] bool repairs() const { return repairs_; }

  /// From here on no mask can hide a bad logit. A view's scan still waits for its first reader.
  void end_masks() {
    masks_ended_ = true;
    if (!lazy_) ready();
  }

  // Edits.

  /// Divides the logits by a number above 0.
  void temper(double divisor) {
    const double least = opaque(std::numeric_limits<double>::denorm_min());
    temperature_ = std::clamp(temperature_ * divisor, least, largest_double);
    weights_changed();
  }

  /// Makes the values the logits, plus `shift`, as an edit needs them. False if the step has
  /// failed.
  bool commit(double shift = 0) {
    if (!ready() || (temperature_ == 1 && shift == 0)) return ok();
    const PendingEdit map = PendingEdit::affine(std::exchange(temperature_, 1), shift);
    if (!std::isfinite(map.map(top_value())) && ok()) fail_overflow(top().id);
    if (unlisted_) unlisted_->map(map.divisor, map.shift);
    if (ok()) defer(map);
    return ok();
  }

  /// As `commit`, for edits of single tokens. A view's scan can wait for those, until it is known
  /// whether weights are needed, and at which temperature.
  bool begin_edits() {
    if (scanned_ || !lazy_ || !masks_ended_ || !scratch_.avoided.empty()) return commit();
    if (temperature_ == 1) return ok();
    // No float32 overflows at such a temperature.
    if (!view_.is_raw() || !fits_float(temperature_)) return commit();
    defer(PendingEdit::affine(std::exchange(temperature_, 1), 0));
    return ok();
  }

  /// As `value`, but a bad logit has the row checked at once. -inf if the step has failed.
  double value_to_edit(Token id) {
    if (!scanned_ && view_.is_plain(id) && !is_legal_logit(view_.raw(id))) ready();
    return ok() ? value(id) : -infinity;
  }

  /// Changes a candidate's value; -inf removes it. A run of these ends with `finish_edits`.
  void set(Token id, double value) {
    if (lazy_) {
      if (view_.is_allowed(id)) view_.set_value(id, value, scanned_);
    } else if (double* found = list_.find(id)) {
      *found = value;
    } else if (unlisted_) {
      unlisted_->exact = false;
    }
  }

  void finish_edits() {
    values_changed();
    // Before the scan, a list may still hold NaN, which the filter would drop unseen.
    if (lazy_ || !scanned_) return;
    list_.keep_between(lists(), lowest_double);
    if (list_.size() == 0) fail_empty();
  }

  /// Applies an edit that raises no value. A view does so only when it looks at a token.
  void lower(const PendingEdit& edit) {
    if (!begin_edits()) return;
    if (unlisted_) unlisted_->exact = false;
    defer(edit);
  }

  /// Has `rewrite` replace the list's values with logits, a piece at a time, and checks each piece
  /// while it is in cache.
  void rewrite_list(std::invocable<Entries> auto rewrite) {
    constexpr std::size_t piece = 1024;
    temperature_ = 1;
    const Entries all = list_.entries();
    double top = -infinity;
    bool finite = true;
    for (std::size_t first = 0; first < all.size(); first += piece) {
      const Entries part = all.from(first).first((std::min)(piece, all.size() - first));
      rewrite(part);
      const ValueRange range = lists().range(part.values);
      top = (std::max)(top, range.max);
      finite = finite && range.finite;
    }
    if (finite) return values_changed(top);
    for (std::size_t at = 0; at < all.size(); ++at) {
      if (!is_legal_logit(all.values[at])) return fail_overflow(all.ids[at]);
    }
    finish_edits();
  }

  /// Replaces the list's values with their weights, for `rewrite_list`. Gives the total.
  double weigh_list(Exponent<double> exponent) {
    return lists().weigh(list_.values(), exponent, list_.values()).mass;
  }

  // Cuts.

  /// Turns the view into a list of the tokens that reach `floor`, or cuts the list to them.
  void materialize(double floor = lowest_double) {
    if (lazy_) {
      // The list overwrites the view's edits, but only those of ids that have been read.
      view_.visit(floor, [&](Entries found) {
        list_.append(found);
        return floor;
      });
      lazy_ = false;
    } else if (floor > lowest_double) {
      list_.keep_between(lists(), floor);
    }
    weights_changed();
    if (list_.size() == 0) fail_empty();
  }

  /// Cuts the list to the values from `low` to `high`.
  void cut_to_range(double low, double high) {
    list_.keep_between(lists(), low, high);
    values_changed();
  }

  /// Cuts at a boundary that was found among the leaders.
  void cut_at(Boundary last, Order order) {
    keep_leaders();
    list_.keep(lists(), last, order);
    if (order.is_by_logit()) return drop_unlisted(last.key);
    drop_unlisted(order.center + last.key);
    values_changed();  // The top token may be gone.
  }

  /// Sets a bit for each token of the view that reaches `floor`, and gives their number.
  std::size_t mark(double floor, std::span<std::uint32_t> words) {
    crude_top_.reset();
    return view_.mark(floor, words);
  }

  /// Cuts the view to the `count` tokens whose bit is set, of which the top token is one.
  void keep_marked(std::span<const std::uint32_t> words, std::size_t count) {
    view_.allow(words);
    is_thin_ = count <= size() / 4;
    weights_changed();
  }

  /// Before a read of every token in float64, which a list of the few that are left makes quicker.
  void list_if_thin() {
    if (lazy_ && is_thin_) materialize();
  }

  /// As above, but makes them the list. They are far fewer than the row.
  void list_marked(std::span<const std::uint32_t> words) {
    // The list overwrites the view's edits, but only those of ids that have been read.
    list_.resize(lists().list_bits(words, {}, list_.room().ids));
    view_.read_values(list_.entries());
    lazy_ = false;
    weights_changed();
  }

  // The leaders: the whole list, or what was last gathered from the view.

  [[nodiscard]] const Survivors& leaders() const { return lazy_ ? head_ : list_; }

  /// Whether this is a view, with room to gather `count` leaders.
  [[nodiscard]] bool can_gather(std::size_t count) const {
    return lazy_ && count + count / 4 + 2 * block_size < head_.capacity();
  }

  /// Gathers the view's `count` top-ranked tokens, or all if there are fewer.
  void gather_leaders(std::size_t count) {
    const std::size_t crowded = (std::min)(2 * count + 64, head_.capacity() - 2 * block_size);
    const auto thin_out = [&] {
      const Boundary last = head_.boundary(lists(), {.count = count});
      head_.keep(lists(), last);
      return last.key;
    };
    // Block maxima know nothing of lowered tokens, so the first floor may prove too high.
    for (std::size_t aim = view_.pending().lowers() ? count + count / 2 + 1 : count;; aim *= 3) {
      const double first_floor = view_.floor_for(aim);
      double floor = first_floor;
      head_.clear();
      view_.visit(floor, [&](Entries found) {
        head_.append(found);
        // Later tokens lose ties, so from here on only a larger value matters.
        if (head_.size() >= crowded) floor = next_above(thin_out());
        return floor;
      });
      if (head_.size() >= count || first_floor == lowest_double) break;
    }
    if (head_.size() > count) thin_out();
    if (head_.size() == 0) fail_empty();
  }

  /// Gathers the view's tokens that reach `floor`. False if there is no room for them.
  bool gather_reaching(double floor) {
    bool fits = true;
    head_.clear();
    view_.visit(floor, [&](Entries found) {
      fits = head_.size() + found.size() <= head_.capacity();
      if (fits) head_.append(found);
      return fits ? floor : infinity;
    });
    return fits;
  }

  /// Gathers the view's tokens whose bit is set in just one of two sets, if `can_gather` so many.
  void gather_differing(std::span<const std::uint32_t> one, std::span<const std::uint32_t> other) {
    head_.resize(lists().list_bits(one, other, head_.room().ids));
    view_.read_values(head_.entries());
  }

  /// Drops all but the leaders.
  void keep_leaders() {
    if (lazy_) list_.append(head_.entries());
    lazy_ = false;
    weights_changed();
  }

  // The tokens that a sparse list leaves out, if the log-sum-exp of its row was given.

  [[nodiscard]] const std::optional<Unlisted>& unlisted() const { return unlisted_; }

  /// Their weight, where the top token weighs 1.
  Bounds unlisted_mass() {
    return unlisted_ ? unlisted_->mass(top_value(), temperature_) : Bounds{};
  }

  /// Fails if one of them could reach `floor`. False if the step has failed.
  bool require_listed(double floor = -infinity) {
    if (unlisted_ && floor < unlisted_->ceiling) fail_truncated();
    return ok();
  }

  /// For a cut down to `floor`, which none of them may reach.
  void drop_unlisted(double floor) {
    require_listed(floor);
    unlisted_.reset();
  }

  /// An edit has moved one of them, to `highest` at most.
  void edit_unlisted(double highest) {
    unlisted_->exact = false;
    if (!(highest <= unlisted_->ceiling)) fail_truncated();
  }

  // Reads.

  [[nodiscard]] const Kernels& kernels() const { return kernels_; }
  [[nodiscard]] const ListKernels& lists() const { return kernels_.lists; }
  [[nodiscard]] Scratch& scratch() const { return scratch_; }
  [[nodiscard]] bool is_lazy() const { return lazy_; }

  /// After the pool has become a list, the view still gives the values that it had not stored.
  [[nodiscard]] const View& view() const { return view_; }

  /// Has the view store some blocks' lowered values, which the weighing kernels cannot see.
  void settle(std::size_t first, std::size_t count) {
    crude_top_.reset();
    view_.settle(first, count);
  }

  template <std::invocable<Token, float> Visit>
  std::size_t for_each_lowered(float floor, const Visit& visit) {
    return view_.for_each_lowered(floor, visit);
  }

  template <std::invocable<Token, float> Visit>
  void for_each_lowered_in(std::size_t first, std::size_t count, const Visit& visit) {
    view_.for_each_lowered_in(first, count, visit);
  }

  /// The list's length, or the row's.
  [[nodiscard]] std::size_t size() const { return lazy_ ? list_.capacity() : list_.size(); }

  /// -inf for an id that is no candidate.
  [[nodiscard]] double value(Token id) const { return lazy_ ? view_.value(id) : list_.value(id); }

  /// The highest value. Meaningless if the step has failed.
  double top_value() {
    if (!top_ && lazy_) top_ = view_.known_top();
    if (!top_ && lazy_) gather_leaders(1);
    if (!ok()) return 0;
    if (!top_) top_ = lists().range(leaders().values()).max;
    return *top_;
  }

  /// The top-ranked token and its value. The step has not failed.
  Candidate top() {
    if (lazy_) gather_leaders(1);
    const Entries all = leaders().entries();
    const double best = lists().range(all.values).max;
    std::size_t at = 0;
    while (at + 1 < all.size() && all.values[at] != best) ++at;
    return {all.ids[at], best};
  }

  [[nodiscard]] double temperature() const { return temperature_; }

  /// A value, or a difference of values, after the temperature.
  [[nodiscard]] double logit_of(double value) const { return quotient(value, temperature_); }
  [[nodiscard]] double value_of(double logit) const { return opaque(opaque(logit) * temperature_); }

  /// Gives the top token the weight 1.
  Exponent<double> exponent() { return {top_value(), weight_scale(temperature_)}; }

  /// Visits at least the tokens that reach `floor`, in id order.
  void visit(double floor, FunctionRef<void(Entries)> take) const {
    if (!lazy_) return take(list_.entries());
    view_.visit(floor, [&](Entries found) {
      take(found);
      return floor;
    });
  }

  // Reads by block, for `Mass` and the draw.

  [[nodiscard]] std::size_t blocks() const { return blocks_for(size()); }

  /// A block's values, -inf where masked, in `buffer` or in place.
  std::span<const double> block_values(std::size_t block, BlockValues& buffer) {
    if (!lazy_) return list_.values().subspan(block * block_size, block_length(block));
    view_.expand(block, buffer);
    return buffer;
  }

  [[nodiscard]] std::size_t block_length(std::size_t block) const {
    return lazy_ ? block_size : (std::min)(block_size, list_.size() - block * block_size);
  }

  [[nodiscard]] Token id_at(std::size_t block, std::size_t place) const {
    const std::size_t at = block * block_size + place;
    return lazy_ ? static_cast<Token>(at) : list_.ids()[at];
  }

  /// Changes whenever a block's weight does.
  [[nodiscard]] std::size_t version() const { return version_; }

  /// If the scan has left crude weights in `Scratch::sums` that still hold: the raw logit that
  /// weighs 1.
  [[nodiscard]] std::optional<float> crude_top() const { return crude_top_; }

 private:
  void start_over() {
    clear_status();
    unlisted_.reset();
    temperature_ = 1;
    repairs_ = scanned_ = masks_ended_ = has_only_avoided_ = is_thin_ = false;
    values_changed();
  }

  void weights_changed() {
    ++version_;
    crude_top_.reset();
  }

  /// The caller may know the new top value.
  void values_changed(std::optional<double> top = std::nullopt) {
    top_ = top;
    weights_changed();
  }

  bool may_mask() { return masks_ended_ ? ready() : ok(); }

  TOKENDRAW_COLD void fail_empty() { unlisted_ ? fail_truncated() : fail(no_candidates()); }

  void defer(const PendingEdit& edit) {
    if (lazy_ && view_.pending().full()) {
      if (!ready()) return;
      materialize();
    }
    if (lazy_) {
      view_.defer(edit, scanned_);
    } else {
      const Entries all = list_.entries();
      for (std::size_t at = 0; at < all.size(); ++at)
        all.values[at] = edit(all.ids[at], all.values[at]);
    }
    finish_edits();
  }

  void load_list(const LogitData& data) {
    if (const Status loaded = load_sparse(data, list_); !loaded) return fail(loaded.error());
    if (!data.log_sum_exp) return;
    const Status found = find_unlisted(list_.values(), *data.log_sum_exp, unlisted_);
    if (!found) fail(found.error());
  }

  void scan(Need need) {
    if (!scratch_.avoided.empty()) remove_avoided();
    std::optional<float> crude_top;
    if (lazy_) {
      if (need == Need::mass) crude_top = view_.scan_by_weight(weight_scale(temperature_));
      if (!crude_top) scan_view();
    } else {
      const Entries all = list_.entries();
      for (std::size_t at = 0; at < all.size(); ++at)
        all.values[at] = checked(all.ids[at], all.values[at]);
    }
    scanned_ = true;
    finish_edits();
    crude_top_ = crude_top;
  }

  void scan_view() {
    if (!view_.scan()) {
      view_.for_each_illegal([this](Token id, float raw) {
        view_.set_value(id, view_.pending().value(id, checked(id, raw)), false);
        return ok();
      });
      if (ok()) view_.scan();
    }
    if (!view_.found_any()) fail_empty();
  }

  /// The logit, or what repairs it.
  double checked(Token id, double logit) {
    if (is_legal_logit(logit)) return logit;
    if (!repairs_) fail(bad_logit(logit, id));
    return logit > 0 ? largest_float : 0;
  }

  /// Bans the avoided tokens if any other is left. The search ends at the first one, as a rule.
  void remove_avoided() {
    std::vector<Token>& avoided = scratch_.avoided;
    const auto is_other = [&](Token id) {
      return value(id) != -infinity && !is_among(id, avoided);
    };
    bool any_other = lazy_ ? view_.any_allowed(is_other) : unlisted_.has_value();
    for (std::size_t at = 0; !any_other && at < list_.size(); ++at)
      any_other = is_other(list_.ids()[at]);
    if (any_other) {
      for (const Token id : avoided) set(id, -infinity);
    }
    has_only_avoided_ = !any_other;
    avoided.clear();
  }

  const Kernels& kernels_;
  Scratch& scratch_;
  View view_;
  Survivors list_;  ///< Empty while the pool is lazy.
  Survivors head_;  ///< The view's leaders.
  std::optional<Unlisted> unlisted_;
  double temperature_ = 1;
  std::optional<double> top_;  ///< The highest value, once it is known.
  std::optional<float> crude_top_;
  std::size_t version_ = 0;
  bool has_view_ = true;  ///< The logits are a whole row.
  bool lazy_ = true;
  bool is_thin_ = false;  ///< A cut has masked most of the view.
  bool repairs_ = false;
  bool scanned_ = false;
  bool masks_ended_ = false;
  bool has_only_avoided_ = false;
};

}  // namespace tokendraw::detail
