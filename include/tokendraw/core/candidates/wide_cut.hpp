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
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>

#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/candidates/mass.hpp"
#include "tokendraw/core/candidates/pool.hpp"
#include "tokendraw/core/candidates/row_sample.hpp"
#include "tokendraw/core/candidates/selection.hpp"
#include "tokendraw/core/candidates/split_mass.hpp"
#include "tokendraw/core/candidates/survivors.hpp"
#include "tokendraw/core/cuts.hpp"

namespace tokendraw::detail {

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
    const std::size_t kept = move_marks(changing_sides(*last).ids);
    // A short list is quicker to weigh than a masked row.
    if (kept <= pool_.size() / 32) {
      pool_.list_marked(marks_);
    } else {
      pool_.keep_marked(marks_, kept);
    }
    return true;
  }

  /// `goal.mass` comes as a share, and `mass` has a rough total. `u` is as for `keep_mass`.
  bool keep_mass(Mass& mass, const CutGoal& goal, std::optional<double> u) {
    goal_ = goal;
    const double share = goal.mass;
    const double tail = (1 - share) * mass.total();
    if (sample_.size() < least_sample || !mark_at(sample_.value_above_tail(tail, goal.exponent)))
      return false;
    mass.forget();
    SplitMass split{pool_};
    // Float32 seldom settles the cut itself if the tokens there weigh about as much as its error.
    const bool may_do = u || weight_at(pivot_, goal.exponent) > 8 * fine_sum_error * tail;
    const std::optional<SplitWeight> fine = may_do ? split.weigh_finely(pivot_) : std::nullopt;
    if (fine) {
      // The goal is met where (1 - share) * kept >= share * dropped, so those are its errors too.
      const double error = fine_sum_error * ((1 - share) * fine->reaching + share * fine->below) +
                           2 * split.deep_error();
      const std::optional<Cutoff> cut = find_cutoff(split, *fine, share, error);
      if (!cut) return false;
      const double least = goal_.mass - 2 * error;
      if (cut->last.mass_before < least ||
          (u && ties_ == Ties::lower_id && split.draws_alike(cut->last, least, *u)))
        return commit(*cut, mass, false);
    }
    const std::optional<Cutoff> cut = find_cutoff(split, split.weigh_exactly(pivot_), share, 0);
    return cut && commit(*cut, mass, true);
  }

 private:
  static constexpr std::size_t least_sample = 32;

  /// Some of the top-ranked tokens.
  struct Prefix {
    std::size_t count = 0;
    double mass = 0;
  };

  struct Cutoff {
    Boundary last;
    std::span<const Token> moved;  ///< The tokens between it and the pivot.
  };

  /// Where a top-p ends at the latest, if its goal may be off by `error`. `split` moves there.
  std::optional<Cutoff> find_cutoff(SplitMass& split, SplitWeight row, double share, double error) {
    goal_.mass = share * (row.reaching + row.below) + error;
    marked_.mass = row.reaching;
    const std::optional<Boundary> last = find_boundary();
    if (!last) return std::nullopt;
    const Entries moved = changing_sides(*last);
    split.move_floor(*last, moved, meets_goal(marked_) ? -1 : 1);
    return Cutoff{*last, moved.ids};
  }

  bool commit(const Cutoff& cut, Mass& mass, bool is_exact) {
    pool_.keep_marked(marks_, move_marks(cut.moved));
    mass.adopt(is_exact);
    return true;
  }

  [[nodiscard]] std::size_t words() const { return pool_.blocks() * block_words; }

  [[nodiscard]] bool meets_goal(Prefix prefix) const {
    return prefix.count >= goal_.count && prefix.mass >= goal_.mass;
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
    const double by_mass =
        (goal_.mass - marked_.mass) / (std::max)(weight_at(pivot_, goal_.exponent), 1e-300);
    return std::abs((std::max)(by_count, by_mass));
  }

  /// Leaves the band that holds the boundary as the pool's leaders. Nothing if it has no room.
  std::optional<Boundary> find_boundary() {
    const bool is_above = meets_goal(marked_);
    const double ranks = distance() / sample_.stride();
    // The sample's count of a stretch of the row errs by about its square root.
    for (double reach = ranks + 1.5 * std::sqrt(ranks) + 1.5;; reach *= 2) {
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
      // The whole row falls short.
      if (edge == lowest_double) return Boundary{.key = lowest_double, .mass_before = infinity};
    }
  }

  [[nodiscard]] Boundary boundary_after(Prefix before) const {
    const CutGoal rest{goal_.count > before.count ? goal_.count - before.count : 1,
                       (std::max)(goal_.mass - before.mass, 0.0), goal_.exponent};
    Boundary last = pool_.leaders().boundary(pool_.lists(), rest);
    last.mass_before += before.mass;
    // The band ends at values, so it has all the tokens that tie.
    if (ties_ == Ties::keep_all) last.last_id = (std::numeric_limits<Token>::max)();
    return last;
  }

  /// The tokens between the pivot and the boundary, in the band's place.
  Entries changing_sides(Boundary last) {
    Survivors band = pool_.leaders();
    meets_goal(marked_) ? band.drop(pool_.lists(), last) : band.keep(pool_.lists(), last);
    return band.entries();
  }

  /// Gives the number of marks.
  std::size_t move_marks(std::span<const Token> ids) {
    const bool were_marked = meets_goal(marked_);
    for (const Token id : ids) put_bit(marks_, id, !were_marked);
    return were_marked ? marked_.count - ids.size() : marked_.count + ids.size();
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
