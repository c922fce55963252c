#pragma once

// The candidates without a copy of the row.
//
// One SIMD pass, the scan, finds the maximum of each block of 128 logits. After it, a search for
// the tokens above some floor opens only the blocks whose maximum reaches that floor: for a top-k,
// about k of them. Masks are bits, and edits are stored by id or wait in `PendingEdits`.

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/candidates/blocked_row.hpp"
#include "tokendraw/core/candidates/floor_search.hpp"
#include "tokendraw/core/candidates/pending_edits.hpp"
#include "tokendraw/core/candidates/scratch.hpp"
#include "tokendraw/core/candidates/stored_edits.hpp"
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
    maxima_ = scratch_.maxima.first(Scratch::maxima_size(size_));
    whole_scan_.reset();
    drop_changes();
  }

  /// Goes back to the row as it was loaded. True if the last scan still serves.
  bool rewind() {
    drop_changes();
    if (whole_scan_) top_ = *whole_scan_;
    return whole_scan_.has_value();
  }

  [[nodiscard]] std::size_t blocks() const { return row_.blocks; }
  [[nodiscard]] const Row& row() const { return row_; }
  [[nodiscard]] const PendingEdits& pending() const { return pending_; }
  [[nodiscard]] bool has_edits() const { return !edits_.is_unused(); }
  [[nodiscard]] const StoredEdits& edits() const { return edits_; }

  /// Whether each value is still the row's own.
  [[nodiscard]] bool is_raw() const { return !has_edits() && pending_.empty(); }

  [[nodiscard]] bool is_plain(Token id) const {
    return static_cast<std::size_t>(id) < size_ && (plain_.empty() || has_bit(plain_, id));
  }

  /// The logit of a plain token before any edit.
  [[nodiscard]] float raw(Token id) const { return (*data_)[static_cast<std::size_t>(id)]; }

  /// No plain token has a higher raw logit.
  [[nodiscard]] float raw_ceiling() const { return top_.ceiling; }

  /// The counts by id that the kernels take, if a pending lowering is a penalty on many tokens.
  [[nodiscard]] std::span<const std::int32_t> dense_counts(const PendingEdit& edit) const {
    if (edit.counts == nullptr) return {};
    return edit.counts->by_id(blocks() * block_size);
  }

  [[nodiscard]] bool has_dense_penalty() const {
    return std::any_of(pending_.all().begin(), pending_.all().end(),
                       [this](const PendingEdit& edit) { return !dense_counts(edit).empty(); });
  }

  /// Visits once, with its raw logit, each plain token that one of the other lowerings lists, if
  /// that logit reaches `floor`. Gives a bound on the number of those that do not.
  template <std::invocable<Token, float> Visit>
  std::size_t for_each_lowered(float floor, const Visit& visit) {
    // Copies, which no store can alias.
    const std::span<std::uint32_t> listed = listed_ = filled(scratch_.listed, 0);
    const LogitData data = *data_;
    const std::size_t size = size_;
    std::size_t count = 0;
    std::span<const Token> last;
    for (const PendingEdit& edit : pending_.all()) {
      // Penalties often share one list.
      const bool is_last = edit.ids.data() == last.data() && edit.ids.size() == last.size();
      if (edit.ids.empty() || is_last || !dense_counts(edit).empty()) continue;
      count += edit.ids.size();
      for (const Token id : last = edit.ids) {
        const auto at = static_cast<std::size_t>(id);
        if (at >= size) continue;
        const std::uint32_t bit = 1U << at % 32;
        const std::uint32_t before = std::exchange(listed[at / 32], listed[at / 32] | bit);
        if (data[at] >= floor && (before & bit) == 0 && is_plain(id)) [[unlikely]]
          visit(id, data[at]);
      }
    }
    return count;
  }

  /// The same tokens, whatever their logits, in `count` blocks from `first` on.
  template <std::invocable<Token, float> Visit>
  void for_each_lowered_in(std::size_t first, std::size_t count, const Visit& visit) {
    if (!pending_.lowers()) return;
    if (listed_.empty()) for_each_lowered(float_infinity, [](Token, float) {});
    for_each_bit(listed_.subspan(first * block_words, count * block_words), [&](Token place) {
      const Token id = static_cast<Token>(first * block_size) + place;
      if (is_plain(id)) visit(id, raw(id));
    });
  }

  /// A plain token's value reaches `floor`, lowerings aside, if its raw logit reaches this.
  [[nodiscard]] float raw_floor(double floor) const {
    const float lowest = pending_.lowest_raw_reaching(floor);
    return pending_.ceiling(lowest) >= floor ? lowest : float_infinity;
  }

  /// An upper bound on the values in a block.
  [[nodiscard]] double ceiling(std::size_t block) const {
    return maxima_[block] < largest_float ? pending_.ceiling(maxima_[block]) : infinity;
  }

  [[nodiscard]] bool is_allowed(Token id) const { return is_plain(id) || edits_.has(id); }

  /// -inf for a masked token, and for an id outside the row.
  [[nodiscard]] double value(Token id) const {
    if (edits_.has(id)) return edits_[id];
    return is_plain(id) ? pending_.value(id, raw(id)) : -infinity;
  }

  /// Ids past the end of `words` are masked. The maxima stay, as bounds.
  void allow(std::span<const std::uint32_t> words) {
    top_.is_exact = false;
    words = words.first((std::min)(words.size(), blocks() * block_words));
    if (plain_.empty()) {
      row_.mask = plain_ = scratch_.plain.first(blocks() * block_words);
      const auto rest = std::copy(words.begin(), words.end(), plain_.begin());
      std::fill(rest, plain_.end(), 0);
      return;
    }
    for (const std::span<std::uint32_t> bits : {plain_, edits_.words()}) {
      for (std::size_t at = 0; at < bits.size(); ++at)
        bits[at] &= at < words.size() ? words[at] : 0;
    }
  }

  /// Gives an allowed token a new value; -inf masks it. Before a `scan` there are no maxima to
  /// keep.
  void set_value(Token id, double value, bool scanned) {
    if (plain_.empty()) row_.mask = plain_ = filled(scratch_.plain, ~0U);
    put_bit(plain_, id, false);
    top_.is_exact = false;
    if (value == -infinity) return edits_.erase(id);
    edits_.put(id, value);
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
  void defer(const PendingEdit& edit, bool scanned) {
    pending_.push(edit);
    listed_ = {};
    edits_.for_each([&](Token id, double value) { set_value(id, edit(id, value), scanned); });
  }

  /// Stores the values of the lowered tokens in some blocks, since the kernels cannot see those
  /// edits; but not the values under a dense penalty.
  void settle(std::size_t first, std::size_t count) {
    for_each_lowered_in(first, count, [this](Token id, float logit) {
      set_value(id, pending_.value(id, logit), false);
    });
  }

  /// The one pass that every step makes. False if `for_each_illegal` may have something to report.
  bool scan() {
    const Scan found = find_maxima();
    finish_scan({.estimate = found.max, .ceiling = found.max, .is_exact = !has_edits()});
    return !found.suspect;
  }

  /// In place of `scan`, where the weights are needed anyway: puts crude ones of the plain tokens
  /// into `Scratch::sums`, and reads the blocks' ceilings off them. The top logit is not known yet,
  /// so it aims well above the first blocks; less so if a lowering may sink the top. Gives the raw
  /// logit that weighs 1, or nothing if `scan` must run after all.
  std::optional<float> scan_by_weight(double value_scale) {
    if (has_dense_penalty()) return std::nullopt;
    const double scale = quotient(value_scale, pending_.divisor());
    const Scan early = kernels_.rows.block_maxima(row_, 0, maxima_.first(group_size));
    const double aim = early.max + (crude_headroom - (pending_.lowers() ? 24 : 2)) / scale;
    if (early.suspect || !fits_crude(aim, scale)) return std::nullopt;
    const Exponent<float> exponent{static_cast<float>(aim), static_cast<float>(scale)};
    const Scan found =
        kernels_.rows.crude_sums(row_, exponent, scratch_.sums.first(in_groups(blocks())), maxima_);
    if (found.suspect || found.max > exponent.top) return std::nullopt;
    // The heaviest block holds the top logit, or one near it.
    pad_maxima();
    BlockValues values;
    kernels_.rows.widen(row_, kernels_.rows.first_at_least(maxima_, found.max), values);
    finish_scan(
        {.estimate = static_cast<float>(kernels_.lists.range(values).max), .ceiling = found.max});
    return exponent.top;
  }

  /// The highest value, if that is known without opening a block.
  [[nodiscard]] std::optional<double> known_top() const {
    if (!top_.is_exact || pending_.lowers()) return std::nullopt;
    return pending_.ceiling(top_.estimate);
  }

  /// Visits the plain tokens whose raw logit is NaN or +inf, while `visit` returns true.
  void for_each_illegal(FunctionRef<bool(Token, float)> visit) const {
    for (std::size_t at = 0; at < size_; ++at) {
      const auto id = static_cast<Token>(at);
      if (!is_legal_logit((*data_)[at]) && is_plain(id) && !visit(id, (*data_)[at])) return;
    }
  }

  /// Right after `scan`: whether any token has a finite value.
  [[nodiscard]] bool found_any() const { return top_.estimate > -float_infinity; }

  /// Hands over the tokens whose value reaches `floor`, in id order, under two blocks' worth at a
  /// time. `take` gives the floor for the rest, which may be higher.
  void visit(double floor, FunctionRef<double(Entries)> take) const {
    float lowest_raw = pending_.lowest_raw_reaching(floor);
    Hits hits;
    for (hits.next_block = 0; hits.next_block < blocks();) {
      kernels_.rows.collect(row_, maxima_, edits_.words(), lowest_raw, hits);
      Survivors found{{hits.ids, hits.values}, hits.size};
      if (!is_raw()) apply_edits(found.entries());
      if (!is_raw() || lowest_raw < floor) found.keep_between(kernels_.lists, floor);
      const double next = take(found.entries());
      if (next == infinity) return;
      if (next != floor) lowest_raw = pending_.lowest_raw_reaching(next);
      floor = next;
    }
  }

  /// A floor that `count` tokens or a few more reach, unless edits have lowered them.
  [[nodiscard]] double floor_for(std::size_t count) const {
    if (count >= size_ || !found_any()) return lowest_double;
    // The k-th largest block maximum is a lower bound on the k-th largest logit.
    const Row maxima{std::as_bytes(maxima_), {}, {}, maxima_.size() / block_size};
    // If too few blocks hold a token, opening them all costs less than searching the row.
    const std::optional<float> floor =
        search_floor(kernels_.rows, count <= blocks() / 2 ? maxima : row_, top_.estimate, count);
    return floor ? (std::max)(pending_.ceiling(*floor), lowest_double) : lowest_double;
  }

  /// The values of one block, -inf where masked.
  void expand(std::size_t block, BlockValues& values) {
    kernels_.rows.widen(row_, block, values);
    if (!is_raw()) apply_edits(block, values);
  }

  /// Fills in the values of tokens that are allowed.
  void read_values(Entries tokens) const {
    const LogitData data = *data_;
    if (is_raw()) {
      for (std::size_t at = 0; at < tokens.size(); ++at)
        tokens.values[at] = data[static_cast<std::size_t>(tokens.ids[at])];
    } else {
      for (std::size_t at = 0; at < tokens.size(); ++at) tokens.values[at] = value(tokens.ids[at]);
    }
  }

  /// Sets a bit for each token that reaches `floor`, clears the others, and gives their number.
  std::size_t mark(double floor, std::span<std::uint32_t> words) {
    if (has_dense_penalty()) return mark_by_blocks(floor, words);
    settle(0, blocks());
    std::size_t count = kernels_.rows.mark(row_, raw_floor(floor), words);
    edits_.for_each([&](Token id, double value) {
      put_bit(words, id, value >= floor);
      count += value >= floor ? 1 : 0;
    });
    return count;
  }

 private:
  /// What a scan has found out about the highest raw logit.
  struct RawTop {
    float estimate = 0;     ///< At or near it. An edited token counts by its value.
    float ceiling = 0;      ///< No plain token is higher.
    bool is_exact = false;  ///< `estimate` is the top token's, lowerings aside.
  };

  void drop_changes() {
    row_.mask = plain_ = listed_ = {};
    edits_ = {scratch_.list.first(size_), scratch_.edited.first(blocks() * block_words)};
    pending_.clear();
  }

  Scan find_maxima() {
    const FinishedScan* given = data_->scan;
    if (given == nullptr || !plain_.empty())
      return kernels_.rows.block_maxima(row_, 0, maxima_.first(in_groups(blocks())));
    std::copy(given->maxima.begin(), given->maxima.end(), maxima_.begin());
    return given->found;
  }

  void finish_scan(RawTop top) {
    pad_maxima();
    top_ = top;
    whole_scan_ = plain_.empty() ? std::optional{top} : std::nullopt;
    edits_.for_each([this](Token id, double) { raise_maximum(id); });
  }

  std::size_t mark_by_blocks(double floor, std::span<std::uint32_t> words) {
    std::size_t count = 0;
    BlockValues values;
    for (std::size_t word = 0; word < words.size(); ++word) {
      if (word % block_words == 0) expand(word / block_words, values);
      words[word] = static_cast<std::uint32_t>(
          kernels_.lists.reaching(std::span{values}.subspan(word % block_words * 32, 32), floor));
      count += static_cast<std::size_t>(std::popcount(words[word]));
    }
    return count;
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
    float& maximum = maxima_[static_cast<std::size_t>(id) / block_size];
    if (pending_.ceiling(maximum) >= edits_[id]) return;
    maximum = pending_.lowest_raw_reaching(edits_[id]);
    top_.estimate = (std::max)(top_.estimate, maximum);
  }

  void apply_edits(std::size_t block, BlockValues& values) {
    for (const PendingEdit& edit : pending_.all()) {
      if (edit.is_map()) {
        edit.map(values);
      } else if (const std::span<const std::int32_t> counts = dense_counts(edit); !counts.empty()) {
        kernels_.lists.penalize(counts.subspan(block * block_size).first<block_size>(),
                                edit.penalty, values);
      }
    }
    const auto put = [&](Token id, double value) {
      values[static_cast<std::size_t>(id) % block_size] = value;
    };
    for_each_lowered_in(block, 1,
                        [&](Token id, float logit) { put(id, pending_.value(id, logit)); });
    edits_.for_each_in(block, 1, put);
  }

  void apply_edits(Entries found) const {
    for (std::size_t at = 0; at < found.size(); ++at) {
      const Token id = found.ids[at];
      found.values[at] = edits_.has(id) ? edits_[id] : pending_.value(id, found.values[at]);
    }
  }

  const Kernels& kernels_;
  Scratch& scratch_;
  const LogitData* data_ = nullptr;
  std::size_t size_ = 0;
  BlockedRow row_;
  std::span<std::uint32_t> plain_;   ///< Empty while every token is plain.
  std::span<std::uint32_t> listed_;  ///< The lowered tokens; empty until they are needed.
  std::span<float> maxima_;          ///< A raw logit for each block.
  RawTop top_;
  std::optional<RawTop> whole_scan_;  ///< Set if the last scan saw every token of the row.
  StoredEdits edits_;
  PendingEdits pending_;
};

}  // namespace tokendraw::detail
