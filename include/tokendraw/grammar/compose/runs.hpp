#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "tokendraw/grammar/compose/program.hpp"

namespace tokendraw::detail::compose {

using RunId = std::uint32_t;

/// The parsers of foreign parts. A *run* reads one part from one place of the text on.
///
/// A run has one step for each remembered place that holds it. One that no place holds is back at
/// its start, and waits for the next use of its part, so that trying a token makes no new parser.
class Runs {
 public:
  Runs(const Program& program, const Vocabulary& vocabulary)
      : program_{&program}, vocabulary_{&vocabulary} {}

  Runs(const Runs& other) : program_{other.program_}, vocabulary_{other.vocabulary_} {
    runs_.resize(other.runs_.size());
    for (RunId id = 0; id < runs_.size(); ++id) {
      const Run& run = other.runs_[id];
      if (run.places == 0) {
        runs_[id].next = std::exchange(vacant_, id);
      } else {
        runs_[id] = {run.parser->clone(), run.part, run.places};
      }
    }
  }
  Runs& operator=(const Runs&) = delete;

  Parser& operator[](RunId id) const { return *runs_[id].parser; }

  /// A run at the start of the part. It must be held by a place, or else given back.
  Result<RunId> take(std::uint32_t part) {
    idle_.resize(program_->parts.size(), none);
    if (const RunId id = idle_[part]; id != none) {
      idle_[part] = runs_[id].next;
      return id;
    }
    Result<std::unique_ptr<Parser>> parser = program_->parts[part].start(*vocabulary_);
    if (!parser) return parser.error();
    return adopt(part, std::move(*parser));
  }

  RunId adopt(std::uint32_t part, std::unique_ptr<Parser> parser) {
    if (vacant_ == none) {
      runs_.emplace_back();
      vacant_ = static_cast<RunId>(runs_.size() - 1);
    }
    const RunId id = std::exchange(vacant_, runs_[vacant_].next);
    runs_[id] = {std::move(parser), part};
    return id;
  }

  /// Does nothing if a place holds it.
  void give_back(RunId id) {
    Run& run = runs_[id];
    if (run.places > 0) return;
    if (run.part >= idle_.size()) return drop(id);
    run.next = std::exchange(idle_[run.part], id);
  }

  /// A new place holds the run, which has taken that place's step.
  void hold(RunId id) { ++runs_[id].places; }

  /// That place is undone.
  void undo(RunId id) {
    runs_[id].parser->pop(1);
    --runs_[id].places;
    give_back(id);
  }

  /// The step to a place that holds the run will never be undone. `flush` passes that on.
  void forget_step(RunId id) { ++runs_[id].unforgotten; }

  void flush(RunId id) {
    const Count steps = std::exchange(runs_[id].unforgotten, 0);
    if (steps > 0) runs_[id].parser->forget(steps);
  }

  /// A place that holds the run is forgotten.
  void forget_place(RunId id) {
    if (--runs_[id].places == 0) drop(id);
  }

  /// Makes room in the runs of a part, of which it starts one if it must.
  void reserve(std::uint32_t part, Count steps) {
    if (const Result<RunId> spare = take(part)) give_back(*spare);
    for (const Run& run : runs_) {
      if (run.parser && run.part == part) run.parser->reserve(steps);
    }
  }

 private:
  struct Run {
    std::unique_ptr<Parser> parser{};
    std::uint32_t part = 0;
    Count places = 0;
    Count unforgotten = 0;
    RunId next = none;  // in a list of idle or vacant ones
  };

  void drop(RunId id) { runs_[id] = {.next = std::exchange(vacant_, id)}; }

  const Program* program_;
  const Vocabulary* vocabulary_;
  std::vector<Run> runs_;
  std::vector<RunId> idle_;  // the first for each part
  RunId vacant_ = none;
};

}  // namespace tokendraw::detail::compose
