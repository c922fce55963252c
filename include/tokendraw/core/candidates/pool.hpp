#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/candidates/blocked_row.hpp"
#include "tokendraw/core/candidates/sparse.hpp"
#include "tokendraw/core/candidates/survivors.hpp"
#include "tokendraw/core/candidates/view.hpp"
#include "tokendraw/core/error.hpp"
#include "tokendraw/core/function_ref.hpp"
#include "tokendraw/core/logits.hpp"
#include "tokendraw/core/workspace.hpp"

namespace tokendraw::detail {

/// What the first reader of a row is after.
enum class Need { ranks, mass };

/// A scan has left crude sums in `Scratch::sums`.
struct Weighed {
  std::size_t version = 0;  ///< The pool's; they hold for no other.
  float top = 0;            ///< The logit that weighs 1.
};

/// A step's candidates, as a lazy view of the row or, once that is cheaper, as a list of survivors.
///
/// A token's logit is its value / `temperature`. The division waits, because it changes no rank and
/// because (value - top) / T cannot overflow, however small T is.
class Pool {
 public:
  Pool(const Kernels& all_kernels, Scratch& memory)
      : kernels{all_kernels}, scratch{memory}, view{all_kernels, memory} {}

  /// Starts over on `logits`, which must outlive the step.
  void load(const Logits& logits) {
    error.reset();
    unlisted.reset();
    temperature = 1;
    stage = "the row";
    repairs = halted = scanned_ = masks_ended_ = false;
    changed();
    if (const Status shape = check_shape(logits); !shape) return fail(shape.error());
    const auto size = static_cast<std::size_t>(logits.size());
    scratch.reserve(size);
    scratch.avoided.clear();
    const Entries memory{scratch.ids.first(size), scratch.values.first(size)};
    list = Survivors{memory};
    head = Survivors{{scratch.head_ids.first(Scratch::head_size(size)),
                      scratch.head_values.first(Scratch::head_size(size))}};
    lazy = !logits.is_sparse();
    if (lazy) return view.load(logits);
    load_list(data_of(logits), memory);
  }

  /// The first error sticks.
  void fail(Error cause) {
    if (ok()) error = std::move(cause);
  }

  [[nodiscard]] bool ok() const { return !error && !halted; }

  /// Checks the row, unless that is done. False if the step is over.
  bool ready(Need need = Need::ranks) {
    if (!scanned_ && ok()) scan(need);
    return ok();
  }

  /// A row is checked when its logits are first read, so that the reader can say what it needs.
  void end_masks() {
    masks_ended_ = true;
    if (!lazy) ready();
  }

  /// False if the step is over. Once the masks have ended, nothing may hide a bad logit.
  bool may_mask() { return masks_ended_ ? ready() : ok(); }

  /// Forgets what was computed from the values. The caller may know the new top value.
  void changed(std::optional<double> top = std::nullopt) {
    top_ = top;
    ++version;
  }

  void allow(std::span<const std::uint32_t> words) {
    if (lazy) {
      view.allow(words);
    } else {
      for (std::size_t at = 0; at < list.size(); ++at) {
        if (!has_bit(words, list.ids()[at])) list.values()[at] = -infinity;
      }
    }
    if (unlisted) unlisted->exact = false;
    scanned_ = false;
    changed();
  }

  void avoid(std::span<const Token> ids) {
    scratch.avoided.insert(scratch.avoided.end(), ids.begin(), ids.end());
    scanned_ = false;
    changed();
  }

  /// -inf for an id that is no candidate.
  [[nodiscard]] double value(Token id) const {
    if (lazy) return view.value(id);
    const double* found = list.find(id);
    return found != nullptr ? *found : -infinity;
  }

  /// Changes a candidate's value; -inf removes it. A run of these ends with `finish_edits`.
  void set(Token id, double value) {
    if (lazy) {
      if (view.is_allowed(id)) view.set_value(id, value, scanned_);
    } else if (double* found = list.find(id)) {
      *found = value;
    } else if (unlisted) {
      unlisted->exact = false;
    }
  }

  void finish_edits() {
    changed();
    // Before the scan, a list may still hold NaN, which the filter would drop unseen.
    if (lazy || !scanned_) return;
    list.keep_between(kernels.lists, lowest_double);
    if (list.size() == 0) fail_empty();
  }

  /// Applies an edit to every candidate, in the view only when the token is looked at.
  void defer(const PendingEdit& edit) {
    if (lazy && view.pending().full()) materialize();
    if (lazy) {
      view.defer(edit);
    } else {
      const Entries all = list.entries();
      for (std::size_t at = 0; at < all.size(); ++at)
        all.values[at] = edit(all.ids[at], all.values[at]);
    }
    finish_edits();
  }

  /// Makes the values the logits, plus `shift`, as an edit needs them.
  bool commit(double shift = 0) {
    if (!ready() || (temperature == 1 && shift == 0)) return ok();
    const PendingEdit map = PendingEdit::affine(std::exchange(temperature, 1), shift);
    if (!std::isfinite(map.map(top_value())) && ok()) fail_overflow(top().id);
    if (unlisted) unlisted->map(map.divisor, map.shift);
    if (ok()) defer(map);
    return ok();
  }

  /// Turns the view into a list of the tokens that reach `floor`, or cuts the list to them.
  void materialize(double floor = lowest_double) {
    if (lazy) {
      // The list overwrites the view's edits, but only those of ids that have been read.
      view.visit(floor, [&](Entries found) {
        list.append(found);
        return floor;
      });
      lazy = false;
    } else if (floor > lowest_double) {
      list.keep_between(kernels.lists, floor);
    }
    ++version;
    if (list.size() == 0) fail_empty();
  }

  /// Makes the head the list of survivors.
  void adopt_head() {
    list.append(head.entries());
    lazy = false;
    ++version;
  }

  /// Whether `gather_leaders` has room for `count` tokens.
  [[nodiscard]] bool head_holds(std::size_t count) const {
    return lazy && count + count / 4 + 2 * block_size < head.capacity();
  }

  /// Fills the head with the view's `count` top-ranked tokens, or with all if there are fewer.
  void gather_leaders(std::size_t count) {
    const std::size_t crowded = std::min(2 * count + 64, head.capacity() - 2 * block_size);
    const auto thin_out = [&] {
      const Boundary last = head.boundary(kernels.lists, {.count = count});
      head.keep(kernels.lists, last);
      return last.key;
    };
    // Block maxima know nothing of lowered tokens, so the first floor may prove too high.
    for (std::size_t aim = view.pending().lowers() ? count + count / 2 + 1 : count;; aim *= 3) {
      const double first_floor = view.floor_for(aim);
      double floor = first_floor;
      head.clear();
      view.visit(floor, [&](Entries found) {
        head.append(found);
        // Later tokens lose ties, so from here on only a larger value matters.
        if (head.size() >= crowded) floor = next_above(thin_out());
        return floor;
      });
      if (head.size() >= count || first_floor == lowest_double) break;
    }
    if (head.size() > count) thin_out();
    if (head.size() == 0) fail_empty();
  }

  /// The highest value. Meaningless if the step has failed.
  double top_value() {
    if (!top_ && lazy) top_ = view.known_top();
    if (!top_ && lazy) gather_leaders(1);
    if (!ok()) return 0;
    if (!top_) top_ = kernels.lists.range(lazy ? head.values() : list.values()).max;
    return *top_;
  }

  /// The top-ranked token and its value. The step has not failed.
  Candidate top() {
    if (lazy) gather_leaders(1);
    const Entries all = lazy ? head.entries() : list.entries();
    const double best = kernels.lists.range(all.values).max;
    std::size_t at = 0;
    while (at + 1 < all.size() && all.values[at] != best) ++at;
    return {all.ids[at], best};
  }

  /// A value, or a difference of values, after the temperature.
  [[nodiscard]] double logit_of(double value) const { return quotient(value, temperature); }

  /// Gives the top token the weight 1.
  Exponent<double> exponent() { return {top_value(), scale()}; }

  /// Visits at least the tokens that reach `floor`, in id order.
  void visit(double floor, FunctionRef<void(Entries)> take) const {
    if (!lazy) return take(list.entries());
    view.visit(floor, [&](Entries found) {
      take(found);
      return floor;
    });
  }

  [[nodiscard]] std::size_t blocks() const {
    return lazy ? view.blocks() : blocks_for(list.size());
  }

  /// A block's values, -inf where masked, in `buffer` or in place.
  std::span<const double> block_values(std::size_t block, BlockValues& buffer) {
    if (!lazy) {
      const std::span<const double> rest = list.values().subspan(block * block_size);
      return rest.first(std::min(block_size, rest.size()));
    }
    view.settle();
    view.expand(block, buffer);
    return buffer;
  }

  [[nodiscard]] Token id_at(std::size_t block, std::size_t place) const {
    const std::size_t at = block * block_size + place;
    return lazy ? static_cast<Token>(at) : list.ids()[at];
  }

  /// Fails if a sparse list leaves out a token that could reach `floor`. False if the step is over.
  bool require_listed(double floor = -infinity) {
    if (unlisted && floor < unlisted->ceiling) fail(truncated_list(stage));
    return ok();
  }

  void fail_overflow(Token id) {
    fail(make_error(ErrorCode::overflow, stage, " made the logit at index ", id,
                    " overflow or become NaN"));
  }

  const Kernels& kernels;
  Scratch& scratch;
  View view;
  Survivors list;
  Survivors head;  ///< The view's leading tokens, while a cut or a read looks at them.
  bool lazy = true;
  double temperature = 1;
  std::optional<Unlisted> unlisted;
  std::optional<Error> error;
  std::string_view stage;  ///< Who is at work, for messages.
  bool repairs = false;
  bool halted = false;      ///< The step was ended early, without an error.
  std::size_t version = 0;  ///< Changes whenever the blocks' masses do.
  Weighed weighed;

 private:
  [[nodiscard]] double scale() const { return std::min(quotient(log2_e, temperature), 1e300); }

  void fail_empty() { fail(unlisted ? truncated_list(stage) : no_candidates()); }

  void load_list(const LogitData& data, Entries memory) {
    Result<Survivors> loaded = load_sparse(data, memory);
    if (!loaded) return fail(loaded.error());
    list = *loaded;
    if (!data.log_sum_exp) return;
    Result<std::optional<Unlisted>> rest = find_unlisted(list.entries(), *data.log_sum_exp);
    if (!rest) return fail(rest.error());
    unlisted = *rest;
  }

  void scan(Need need) {
    if (!scratch.avoided.empty()) remove_avoided();
    std::optional<float> aim;
    if (lazy) {
      if (need == Need::mass) aim = view.scan_by_weight(scale());
      if (!aim) scan_view();
    } else {
      const Entries all = list.entries();
      for (std::size_t at = 0; at < all.size(); ++at)
        all.values[at] = checked(all.ids[at], all.values[at]);
    }
    scanned_ = true;
    finish_edits();
    if (aim) weighed = {version, *aim};
  }

  void scan_view() {
    if (!view.scan()) {
      view.for_each_illegal([this](Token id, float raw) {
        view.set_value(id, view.pending().value(id, checked(id, raw)), false);
        return ok();
      });
      if (ok()) view.scan();
    }
    if (!view.found_any()) fail_empty();
  }

  double checked(Token id, double logit) {
    if (is_legal_logit(logit)) return logit;
    if (!repairs) fail(bad_logit(logit, id));
    return logit > 0 ? largest_float : 0;
  }

  /// Bans the avoided tokens if any other is left. The search ends at the first one, as a rule.
  void remove_avoided() {
    std::vector<Token>& avoided = scratch.avoided;
    const auto is_other = [&](Token id) {
      return value(id) != -infinity &&
             std::find(avoided.begin(), avoided.end(), id) == avoided.end();
    };
    const std::span<const Token> listed = list.ids();
    if (lazy ? view.any_allowed(is_other)
             : std::any_of(listed.begin(), listed.end(), is_other) || unlisted) {
      for (const Token id : avoided) set(id, -infinity);
    }
    avoided.clear();
  }

  bool scanned_ = false;
  bool masks_ended_ = false;
  std::optional<double> top_;
};

}  // namespace tokendraw::detail
