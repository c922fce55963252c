#pragma once

// The candidates without a copy of the row.
//
// One SIMD pass, the scan, finds the maximum of each block of 128 logits. After it, a search for
// the tokens above some floor opens only the blocks whose maximum reaches that floor: for a top-k,
// about k of them. Masks are bits, and edits are stored by id or wait in `PendingEdits`.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/candidates/blocked_row.hpp"
#include "tokendraw/core/candidates/pending_edits.hpp"
#include "tokendraw/core/candidates/scratch.hpp"
#include "tokendraw/core/candidates/survivors.hpp"
#include "tokendraw/core/function_ref.hpp"
#include "tokendraw/core/logits.hpp"
#include "tokendraw/simd/error_bounds.hpp"
#include "tokendraw/simd/kernels.hpp"

namespace tokendraw::detail {

/// The candidates as a lazy view of the borrowed row. Each token is one of:
///   plain   its value is the raw logit after the pending edits; the kernels see only these;
///   edited  its value is stored by id;
///   masked.
/// After `scan`, no value in a block is above the ceiling of that block's entry in `maxima_`.
/// An entry may be too high: after an edit, or if it was read off the block's weight.
class View {
 public:
  View(const Kernels& kernels, Scratch& scratch) : kernels_{kernels}, scratch_{scratch} {}

  void load(const Logits& logits) {
    data_ = &data_of(logits);
    size_ = static_cast<std::size_t>(logits.size());
    row_.load(logits);
    plain_ = edited_ = {};
    maxima_ = scratch_.maxima.first(Scratch::maxima_size(size_));
    stored_ = scratch_.list.values.first(size_);
    pending_.clear();
  }

  [[nodiscard]] std::size_t blocks() const { return row_.blocks; }
  [[nodiscard]] const Row& row() const { return row_; }
  [[nodiscard]] const PendingEdits& pending() const { return pending_; }
  [[nodiscard]] bool has_edits() const { return !edited_.empty(); }

  /// An upper bound on the values in a block.
  [[nodiscard]] double ceiling(std::size_t block) const {
    return maxima_[block] < largest_float ? pending_.ceiling(maxima_[block]) : infinity;
  }

  [[nodiscard]] bool is_allowed(Token id) const { return is_plain(id) || has_bit(edited_, id); }

  /// -inf for a masked token, and for an id outside the row.
  [[nodiscard]] double value(Token id) const {
    const auto at = static_cast<std::size_t>(id);
    if (has_bit(edited_, id)) return stored_[at];
    return is_plain(id) ? pending_.value(id, (*data_)[at]) : -infinity;
  }

  /// Ids past the end of `words` are masked. Needs a new `scan`.
  void allow(std::span<const std::uint32_t> words) {
    max_is_top_ = false;
    words = words.first((std::min)(words.size(), blocks() * block_words));
    if (plain_.empty()) {
      row_.mask = plain_ = scratch_.plain.first(blocks() * block_words);
      const auto rest = std::copy(words.begin(), words.end(), plain_.begin());
      std::fill(rest, plain_.end(), 0);
      return;
    }
    for (const std::span<std::uint32_t> bits : {plain_, edited_}) {
      for (std::size_t at = 0; at < bits.size(); ++at)
        bits[at] &= at < words.size() ? words[at] : 0;
    }
  }

  /// Gives an allowed token a new value; -inf masks it. Before a `scan` there are no maxima to
  /// keep.
  void set_value(Token id, double value, bool scanned = true) {
    if (plain_.empty()) row_.mask = plain_ = filled(scratch_.plain, ~0U);
    put_bit(plain_, id, false);
    max_is_top_ = false;
    const bool kept = value != -infinity;
    if (kept && !has_edits()) edited_ = filled(scratch_.edited, 0);
    if (has_edits()) put_bit(edited_, id, kept);
    if (!kept) return;
    stored_[static_cast<std::size_t>(id)] = value;
    if (scanned) raise_maximum(id);
  }

  [[nodiscard]] bool any_allowed(FunctionRef<bool(Token)> test) const {
    for (std::size_t at = 0; at < size_; ++at) {
      if (!plain_.empty() && !has_edits() && plain_[at / 32] == 0) {
        at |= 31;  // Skips a whole word of masked tokens.
      } else if (is_allowed(static_cast<Token>(at)) && test(static_cast<Token>(at))) {
        return true;
      }
    }
    return false;
  }

  /// `pending()` must have room.
  void defer(const PendingEdit& edit) {
    pending_.push(edit);
    for_each_bit(edited_, [&](Token id) { set_value(id, edit(id, value(id))); });
  }

  /// Carries out the pending lowerings, which the weighing kernels cannot see.
  void settle() {
    if (!pending_.lowers()) return;
    for (const PendingEdit& edit : pending_.all()) {
      for (const Token id : edit.ids) {
        if (is_plain(id)) set_value(id, value(id));
      }
    }
    pending_.drop_lowerings();
  }

  /// The one pass that every step makes. False if `for_each_illegal` may have something to report.
  bool scan() {
    const Scan found = kernels_.rows.block_maxima(row_, 0, maxima_.first(in_groups(blocks())));
    pad_maxima();
    max_ = found.max;
    max_is_top_ = !has_edits();
    for_each_bit(edited_, [this](Token id) { raise_maximum(id); });
    return !found.suspect;
  }

  /// In place of `scan`, where the weights are needed anyway: puts crude ones into `Scratch::sums`,
  /// and reads the blocks' ceilings off them. The top logit is not known yet, so it aims well above
  /// the first blocks. Gives the logit that weighs 1, or nothing if `scan` must run after all.
  std::optional<float> scan_by_weight(double scale) {
    if (!is_raw()) return std::nullopt;
    const Scan early = kernels_.rows.block_maxima(row_, 0, maxima_.first(group_size));
    const double aim = early.max + crude_headroom / scale;
    if (early.suspect || !fits_crude(aim, scale)) return std::nullopt;
    const Exponent<float> exponent{static_cast<float>(aim), static_cast<float>(scale)};
    const Scan found =
        kernels_.rows.crude_sums(row_, exponent, scratch_.sums.first(in_groups(blocks())), maxima_);
    if (found.suspect || found.max > exponent.top) return std::nullopt;
    pad_maxima();
    // The heaviest block holds the top logit, or one near it.
    BlockValues values;
    kernels_.rows.widen(row_, kernels_.rows.first_at_least(maxima_, found.max), values);
    max_ = static_cast<float>(kernels_.lists.range(values).max);
    max_is_top_ = false;
    return exponent.top;
  }

  /// The highest value, if that is known without opening a block.
  [[nodiscard]] std::optional<double> known_top() const {
    if (!max_is_top_ || pending_.lowers()) return std::nullopt;
    return pending_.ceiling(max_);
  }

  /// Visits the plain tokens whose raw logit is NaN or +inf, while `visit` returns true.
  void for_each_illegal(FunctionRef<bool(Token, float)> visit) const {
    for (std::size_t at = 0; at < size_; ++at) {
      const auto id = static_cast<Token>(at);
      if (!is_legal_logit((*data_)[at]) && is_plain(id) && !visit(id, (*data_)[at])) return;
    }
  }

  /// Right after `scan`: whether any token has a finite value.
  [[nodiscard]] bool found_any() const { return max_ > -float_infinity; }

  /// Hands over the tokens whose value reaches `floor`, in id order, under two blocks' worth at a
  /// time. `take` gives the floor for the rest, which may be higher.
  void visit(double floor, FunctionRef<double(Entries)> take) const {
    float raw_floor = pending_.lowest_raw_reaching(floor);
    Hits hits;
    for (hits.next_block = 0; hits.next_block < blocks();) {
      kernels_.rows.collect(row_, maxima_, edited_, raw_floor, hits);
      Survivors found{{hits.ids, hits.values}, hits.size};
      if (!is_raw()) apply_edits(found.entries());
      if (!is_raw() || raw_floor < floor) found.keep_between(kernels_.lists, floor);
      const double next = take(found.entries());
      if (next == infinity) return;
      if (next != floor) raw_floor = pending_.lowest_raw_reaching(next);
      floor = next;
    }
  }

  /// A floor that `count` tokens or a few more reach, unless edits have lowered them.
  [[nodiscard]] double floor_for(std::size_t count) const {
    if (count >= size_ || !found_any()) return lowest_double;
    // The k-th largest block maximum is a lower bound on the k-th largest logit.
    const Row maxima{std::as_bytes(maxima_), {}, {}, maxima_.size() / block_size};
    // If too few blocks hold a token, opening them all costs less than searching the row.
    const std::optional<float> floor = search(count <= blocks() / 2 ? maxima : row_, count);
    return floor ? (std::max)(pending_.ceiling(*floor), lowest_double) : lowest_double;
  }

  /// The values of one block, -inf where masked. The view must be settled.
  void expand(std::size_t block, BlockValues& values) const {
    kernels_.rows.widen(row_, block, values);
    for (const PendingEdit& edit : pending_.all()) edit.map(values);
    for_each_edit(block, [&](std::size_t at, double value) { values[at] = value; });
  }

  /// Visits each edited token of a block, by its place in the block.
  template <std::invocable<std::size_t, double> Visit>
  void for_each_edit(std::size_t block, const Visit& visit) const {
    if (!has_edits()) return;
    for_each_bit(edited_.subspan(block * block_words, block_words), [&](Token place) {
      const auto at = static_cast<std::size_t>(place);
      visit(at, stored_[block * block_size + at]);
    });
  }

 private:
  /// Whether each value is still the row's own.
  [[nodiscard]] bool is_raw() const { return !has_edits() && pending_.empty(); }

  [[nodiscard]] bool is_plain(Token id) const {
    return static_cast<std::size_t>(id) < size_ && (plain_.empty() || has_bit(plain_, id));
  }

  [[nodiscard]] std::span<std::uint32_t> filled(const Buffer<std::uint32_t>& buffer,
                                                std::uint32_t word) const {
    const std::span<std::uint32_t> words = buffer.first(blocks() * block_words);
    std::fill(words.begin(), words.end(), word);
    return words;
  }

  void pad_maxima() {
    const std::span<float> rest = maxima_.subspan(blocks());
    std::fill(rest.begin(), rest.end(), -float_infinity);
  }

  /// Keeps the ceiling of an edited token's block above its value.
  void raise_maximum(Token id) {
    const auto at = static_cast<std::size_t>(id);
    float& maximum = maxima_[at / block_size];
    if (pending_.ceiling(maximum) >= stored_[at]) return;
    maximum = pending_.lowest_raw_reaching(stored_[at]);
    max_ = (std::max)(max_, maximum);
  }

  void apply_edits(Entries raw) const {
    for (std::size_t at = 0; at < raw.size(); ++at) {
      const Token id = raw.ids[at];
      raw.values[at] = has_bit(edited_, id) ? stored_[static_cast<std::size_t>(id)]
                                            : pending_.value(id, raw.values[at]);
    }
  }

  /// A floor that `count` values of `row` reach, and few more. It steps down from the maximum, then
  /// bisects; each try is a pass. Gives nothing if too few values are finite.
  [[nodiscard]] std::optional<float> search(const Row& row, std::size_t count) const {
    if (count == 1) return max_;
    const std::size_t enough = count + count / 8;
    float high = max_;
    float low = max_;
    std::size_t reached = 0;
    for (float depth = 8; reached < count; depth *= depth < 100 ? 2 : depth) {
      if (depth == 32 && kernels_.rows.count_at_least(row, -largest_float) < count)
        return std::nullopt;
      high = low;
      low = (std::max)(max_ - depth, -largest_float);
      reached = kernels_.rows.count_at_least(row, low);
    }
    for (int round = 0; round < 12 && reached > enough; ++round) {
      const float middle = low / 2 + high / 2;
      const std::size_t above = kernels_.rows.count_at_least(row, middle);
      if (above >= count) {
        low = middle;
        reached = above;
      } else {
        high = middle;
      }
    }
    return low;
  }

  const Kernels& kernels_;
  Scratch& scratch_;
  const LogitData* data_ = nullptr;
  std::size_t size_ = 0;
  BlockedRow row_;
  std::span<std::uint32_t> plain_;   ///< Empty while every token is plain.
  std::span<std::uint32_t> edited_;  ///< Empty until a token is edited.
  std::span<double> stored_;         ///< The edited values, by id.
  std::span<float> maxima_;          ///< A raw logit for each block.
  float max_ = 0;                    ///< A raw logit at or near the top.
  bool max_is_top_ = false;          ///< `max_` is the raw logit of the top token, lowerings aside.
  PendingEdits pending_;
};

}  // namespace tokendraw::detail
