#pragma once

// A top-k or a top-p that keeps thousands of tokens, without a copy of the row.
//
// A sample of the row gives a pivot near the cut. The tokens that reach the pivot are marked, by a
// bit each, and counted; for a top-p they are weighed too. That tells on which side of the pivot
// the cut falls, and about how far off. Only the tokens in between, the band, are listed and
// ranked. The marks, corrected in the band, become the view's mask.
//
// The sample decides only the time that this takes: a band that misses the cut is made wider.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>

#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/candidates/mass.hpp"
#include "tokendraw/core/candidates/pool.hpp"
#include "tokendraw/core/candidates/selection.hpp"
#include "tokendraw/core/candidates/survivors.hpp"
#include "tokendraw/core/cuts.hpp"

namespace tokendraw::detail {

/// Candidates from evenly spread places in a view. Each stands for `stride()` tokens.
class RowSample {
 public:
  explicit RowSample(const Pool& pool)
      : lists_{pool.lists()}, stride_{(std::max)(block_size, pool.size() / most + 1)} {
    const std::size_t places = pool.size() / stride_;
    std::size_t size = 0;
    for (std::size_t at = 0; at < places; ++at) {
      // The offset varies, so that no period in the row can match the stride.
      ids_[size] = static_cast<Token>(at * stride_ + at * 37 % block_size);
      size += pool.view().is_allowed(ids_[size]) ? 1 : 0;
    }
    tokens_.resize(size);
    pool.view().read_values(tokens_.entries());
    tokens_.keep_between(lists_, lowest_double);
  }
  RowSample(const RowSample&) = delete;
  RowSample& operator=(const RowSample&) = delete;

  [[nodiscard]] std::size_t size() const { return tokens_.size(); }
  [[nodiscard]] double stride() const { return static_cast<double>(stride_); }

  /// The value at a rank, from 1. Before the first it is above all, and after the last below all.
  [[nodiscard]] double value_at(double rank) const {
    if (rank < 1) return infinity;
    if (rank > static_cast<double>(size())) return lowest_double;
    return tokens_.boundary(lists_, {.count = static_cast<std::size_t>(rank)}).key;
  }

  /// A value below which the row's tokens weigh about `tail`. A few tokens hold most of the weight,
  /// and a sample misses them; but it does know the many light ones.
  [[nodiscard]] double value_above_tail(double tail, Exponent<double> exponent) const {
    const double head = weight_of(lists_, tokens_.values(), exponent) - tail / stride();
    return tokens_.boundary(lists_, {.mass = (std::max)(head, 0.0), .exponent = exponent}).key;
  }

  [[nodiscard]] double count_reaching(double floor) const {
    std::size_t count = 0;
    for (const double value : tokens_.values()) count += value >= floor ? 1 : 0;
    return static_cast<double>(count);
  }

 private:
  static constexpr std::size_t most = 1024;

  const ListKernels& lists_;
  std::size_t stride_;
  std::array<Token, most> ids_;
  std::array<double, most> values_;
  Survivors tokens_{{ids_, values_}};
};

/// Both cuts take a view that is ready. They give false, and leave its tokens as they were, if the
/// row is too short, too masked or too tied for this to pay.
class WideCut {
 public:
  WideCut(Pool& pool, Ties ties)
      : pool_{pool},
        sample_{pool},
        ties_{ties},
        marks_{pool.scratch().marks.first(2 * words()).first(words())},
        band_marks_{pool.scratch().marks.first(2 * words()).last(words())} {}

  bool keep_top(std::size_t count) {
    goal_.count = count;
    if (sample_.size() < least_sample) return false;
    const double rank = std::round(static_cast<double>(count) / sample_.stride());
    if (!mark_at(sample_.value_at((std::max)(rank, 1.0)))) return false;
    const std::optional<Boundary> last = find_boundary();
    if (!last) return false;
    // A short list is quicker to weigh than a masked row.
    if (move_marks(*last) <= pool_.size() / 6) {
      pool_.list_marked(marks_);
    } else {
      pool_.keep_marked(marks_);
    }
    return true;
  }

  /// `goal.mass` comes as a share, and `mass` has a rough total.
  bool keep_mass(Mass& mass, const CutGoal& goal) {
    goal_ = goal;
    if (sample_.size() < least_sample) return false;
    if (!mark_at(sample_.value_above_tail((1 - goal.mass) * mass.total(), goal.exponent)))
      return false;
    const SplitWeight row = mass.split_at(pivot_);
    goal_.mass *= row.all;
    marked_.mass = row.reaching;
    const std::optional<Boundary> last = find_boundary();
    if (!last) return false;
    move_weights(mass, *last);
    move_marks(*last);
    pool_.keep_marked(marks_);
    mass.adopt_split();
    return true;
  }

 private:
  static constexpr std::size_t least_sample = 32;

  /// Some of the top-ranked tokens.
  struct Prefix {
    std::size_t count = 0;
    double mass = 0;
  };

  [[nodiscard]] std::size_t words() const { return pool_.blocks() * block_words; }

  [[nodiscard]] bool meets_goal(Prefix prefix) const {
    return prefix.count >= goal_.count && prefix.mass >= goal_.mass;
  }

  [[nodiscard]] double weight_at(double value) const {
    return std::exp2((value - goal_.exponent.top) * goal_.exponent.scale);
  }

  /// False if the tokens that tie with the pivot would crowd the band by themselves.
  bool mark_at(double pivot) {
    pivot_ = pivot;
    pivot_rank_ = sample_.count_reaching(pivot);
    const double tied = pivot_rank_ - sample_.count_reaching(next_above(pivot));
    if (10 * tied * sample_.stride() > static_cast<double>(pool_.size())) return false;
    marked_.count = pool_.mark(pivot, marks_);
    return true;
  }

  /// About how many tokens lie between the pivot and the cut.
  [[nodiscard]] double distance() const {
    const double by_count = static_cast<double>(goal_.count) - static_cast<double>(marked_.count);
    if (goal_.mass == 0) return std::abs(by_count);
    const double by_mass = (goal_.mass - marked_.mass) / (std::max)(weight_at(pivot_), 1e-300);
    return std::abs((std::max)(by_count, by_mass));
  }

  /// Leaves the band that holds the boundary as the pool's leaders. Nothing if it has no room.
  std::optional<Boundary> find_boundary() {
    const bool is_above = meets_goal(marked_);
    const double ranks = distance() / sample_.stride();
    // The sample's count of a stretch of the row errs by about its square root.
    for (double reach = ranks + 2 * std::sqrt(ranks) + 2;; reach *= 2) {
      const double edge = sample_.value_at(is_above ? pivot_rank_ - reach : pivot_rank_ + reach);
      const std::size_t at_edge = pool_.mark(edge, band_marks_);
      const std::size_t size = is_above ? marked_.count - at_edge : at_edge - marked_.count;
      if (!pool_.can_gather(size)) return std::nullopt;
      pool_.gather_differing(marks_, band_marks_);
      const Survivors& band = pool_.leaders();
      const double mass =
          goal_.mass == 0 ? 0 : weight_of(pool_.lists(), band.values(), goal_.exponent);
      const Prefix before = is_above ? Prefix{at_edge, marked_.mass - mass} : marked_;
      const bool holds_cut =
          is_above ? !meets_goal(before) : meets_goal({at_edge, marked_.mass + mass});
      if (holds_cut) return boundary_after(before);
      if (edge == lowest_double) return Boundary{lowest_double};  // The whole row falls short.
    }
  }

  [[nodiscard]] Boundary boundary_after(Prefix before) const {
    const CutGoal rest{goal_.count > before.count ? goal_.count - before.count : 1,
                       (std::max)(goal_.mass - before.mass, 0.0), goal_.exponent};
    Boundary last = pool_.leaders().boundary(pool_.lists(), rest);
    // The band ends at values, so it has all the tokens that tie.
    if (ties_ == Ties::keep_all) last.last_id = (std::numeric_limits<Token>::max)();
    return last;
  }

  /// Moves the split of `mass` from the pivot to the boundary.
  void move_weights(Mass& mass, Boundary last) const {
    const Entries band = pool_.leaders().entries();
    const double lightest = weight_at(last.key);
    BlockValues weights;
    for (std::size_t first = 0; first < band.size(); first += block_size) {
      const Entries part = band.from(first).first((std::min)(block_size, band.size() - first));
      pool_.lists().weigh(part.values, goal_.exponent, weights);
      for (std::size_t at = 0; at < part.size(); ++at) {
        const int change = static_cast<int>(last.keeps(part.values[at], part.ids[at])) -
                           static_cast<int>(part.values[at] >= pivot_);
        mass.move_across_split(part.ids[at], change * weights[at], lightest);
      }
    }
  }

  /// Moves the marks from the pivot to the boundary, and gives their number.
  std::size_t move_marks(Boundary last) {
    const Entries band = pool_.leaders().entries();
    std::size_t count = marked_.count;
    for (std::size_t at = 0; at < band.size(); ++at) {
      const bool kept = last.keeps(band.values[at], band.ids[at]);
      put_bit(marks_, band.ids[at], kept);
      count += static_cast<std::size_t>(kept) - static_cast<std::size_t>(band.values[at] >= pivot_);
    }
    return count;
  }

  Pool& pool_;
  RowSample sample_;
  Ties ties_;
  std::span<std::uint32_t> marks_;       ///< Of the tokens that reach the pivot.
  std::span<std::uint32_t> band_marks_;  ///< Of those that reach the band's other edge.
  CutGoal goal_;
  double pivot_ = 0;
  double pivot_rank_ = 0;  ///< How many of the sample reach it.
  Prefix marked_;
};

}  // namespace tokendraw::detail
