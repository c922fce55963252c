#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/compose/closure.hpp"

namespace tokendraw::detail::compose {

/// Where a text stands after a step.
struct Place {
  std::size_t strands_end = 0;
  MarkId complete_marks = none;  ///< Of the preferred parse that ends the text here, if any.
  Ancestry::Sizes ancestry{};
  std::size_t text_size = 0;
  std::uint64_t serial = 0;  ///< No other place of the same parser ever has it.
};

/// All the state of a composed parser: the strands of each place that it remembers, and what they
/// point to. `pop` and `forget` never allocate.
class Places {
 public:
  Places(const Program& given, const Vocabulary& tokens)
      : program{given}, vocabulary{tokens}, runs{given, tokens}, work{given.step_work} {}

  /// In order of preference. Good until the next step.
  [[nodiscard]] std::span<const Strand> strands() const { return strands_of(places_.size() - 1); }

  /// 0 is the oldest place.
  [[nodiscard]] std::span<const Strand> strands_of(std::size_t place) const {
    const std::size_t first = place == 0 ? 0 : places_[place - 1].strands_end;
    return {strands_.data() + first, places_[place].strands_end - first};
  }

  [[nodiscard]] const Place& here() const { return places_.back(); }
  [[nodiscard]] const Place& oldest() const { return places_.front(); }
  [[nodiscard]] bool is_complete() const { return here().complete_marks != none; }
  [[nodiscard]] const Node& node_of(const Parse& parse) const { return program.nodes[parse.node]; }

  /// The tokens that the strand's part may still take.
  [[nodiscard]] Count tokens_left(const Strand& strand) const {
    const Node& node = node_of(strand);
    if (node.kind == NodeKind::text) return program.texts[node.item].max_tokens - strand.tokens;
    if (node.kind != NodeKind::foreign) return unlimited;
    return program.parts[node.item].max_tokens - strand.tokens;
  }

  /// The one strand, if it is in a foreign part that is all the rest of the text.
  [[nodiscard]] const Strand* last_part() const {
    if (strands().size() != 1) return nullptr;
    const Strand& strand = strands_.back();
    const Node& node = node_of(strand);
    const bool is_last = node.kind == NodeKind::foreign && program.is_last(node);
    return is_last && tokens_left(strand) == unlimited ? &strand : nullptr;
  }

  /// Puts a question to a run, which works on this parser's meter.
  template <std::invocable<Parser&> Question>
  std::invoke_result_t<Question, Parser&> ask(RunId run, Question question) {
    Parser& parser = runs[run];
    parser.step_work() = work;
    const Count lent = work.left();
    const OnExit charge{[&] { work.spend(lent - parser.step_work().left()); }};
    return question(parser);
  }

  /// The same for a strand in a foreign part, which may have no run yet.
  template <std::invocable<Parser&> Question>
  std::invoke_result_t<Question, Parser&> ask(const Strand& strand, Question question) {
    if (strand.run != none) return ask(strand.run, question);
    const Result<RunId> run = runs.take(node_of(strand).item);
    if (!run) return run.error();
    const OnExit back{[&] { runs.give_back(*run); }};
    return ask(*run, question);
  }

  /// Adds a place. Each run of its strands has taken one step for it.
  void push(std::span<const Strand> strands, MarkId complete_marks) {
    if (places_.size() == places_.capacity()) places_.reserve(2 * places_.size() + 8);
    strands_.insert(strands_.end(), strands.begin(), strands.end());
    places_.push_back({strands_.size(), complete_marks, ancestry.sizes(), text.size(), ++serial_});
    for (const Strand& strand : strands) {
      if (strand.run != none) runs.hold(strand.run);
    }
  }

  /// Takes a strand without a run out of the last place.
  void remove(std::size_t at) {
    strands_.erase(strands_.end() - static_cast<std::ptrdiff_t>(strands().size() - at));
    --places_.back().strands_end;
    places_.back().serial = ++serial_;
  }

  void pop(Count steps) {
    for (; steps > 0; --steps) {
      for (const Strand& strand : strands()) {
        if (strand.run != none) runs.undo(strand.run);
      }
      places_.pop_back();
    }
    truncate();
  }

  /// Drops what a step that failed has added.
  void truncate() {
    strands_.resize(here().strands_end);
    ancestry.truncate(here().ancestry);
    text.resize(here().text_size);
  }

  void forget(Count steps) {
    const auto count = static_cast<std::size_t>(steps);
    if (count == 0) return;
    for (std::size_t at = places_[0].strands_end; at < places_[count].strands_end; ++at) {
      if (strands_[at].run != none) runs.forget_step(strands_[at].run);
    }
    for (const Strand& strand : strands_of(count)) {
      if (strand.run != none) runs.flush(strand.run);
    }
    drop_oldest(count);
  }

  /// Makes the last place the only one. Its runs have no steps to forget.
  void keep_only_last() { drop_oldest(places_.size() - 1); }

  void reserve(Count steps) {
    places_.reserve(static_cast<std::size_t>(steps) + 4);
    strands_.reserve(static_cast<std::size_t>(steps) + 64);
    // Behind phases, the one part is most of the text. Elsewhere runs are many, and each is short.
    if (program.parts.size() == 1) runs.reserve(0, steps + 4);
  }

  /// Frees the calls and marks that only forgotten places had, once they may be half of all.
  void tidy() {
    const std::size_t size = ancestry.calls.size() + ancestry.marks.size();
    if (!has_forgotten_ || size < 2 * tidy_size_ + 256) return;
    std::vector<Parse> roots{strands_.begin(), strands_.end()};
    for (const Place& place : places_) {
      if (place.complete_marks != none) roots.push_back({.marks = place.complete_marks});
    }
    const Ancestry::Renumbering kept = ancestry.keep_only(std::move(roots));
    for (Strand& strand : strands_) kept.apply(strand);
    for (Place& place : places_) {
      if (place.complete_marks != none) place.complete_marks = kept.marks[place.complete_marks];
      place.ancestry = {kept.calls[place.ancestry.calls], kept.marks[place.ancestry.marks]};
    }
    has_forgotten_ = false;
    tidy_size_ = ancestry.calls.size() + ancestry.marks.size();
  }

  const Program& program;
  const Vocabulary& vocabulary;
  Ancestry ancestry;
  Runs runs;
  std::string text;  ///< All of it, if the program has captures.
  Work work;

 private:
  void drop_oldest(std::size_t count) {
    const std::size_t dropped = count == 0 ? 0 : places_[count - 1].strands_end;
    for (std::size_t at = 0; at < dropped; ++at) {
      if (strands_[at].run != none) runs.forget_place(strands_[at].run);
    }
    strands_.erase(strands_.begin(), strands_.begin() + static_cast<std::ptrdiff_t>(dropped));
    places_.erase(places_.begin(), places_.begin() + static_cast<std::ptrdiff_t>(count));
    for (Place& place : places_) place.strands_end -= dropped;
    has_forgotten_ = true;
  }

  std::vector<Strand> strands_;
  std::vector<Place> places_;
  std::uint64_t serial_ = 0;
  bool has_forgotten_ = false;  // since the last tidying
  std::size_t tidy_size_ = 0;   // of the ancestry after it
};

}  // namespace tokendraw::detail::compose
