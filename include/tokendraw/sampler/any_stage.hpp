#pragma once

#include <concepts>
#include <utility>
#include <vector>

#include "tokendraw/core/stage.hpp"
#include "tokendraw/sampler/events.hpp"

namespace tokendraw {
namespace detail {

template <class Event, class... Events>
constexpr int index_among(EventList<Events...> /*all*/) {
  int index = 0;
  for (const bool matches : {std::same_as<Event, Events>...}) {
    if (matches) break;
    ++index;
  }
  return index;
}

template <class Event>
inline constexpr int event_index = index_among<Event>(event::All{});

/// A stage's functions with its type erased. One takes all events, since a function for each event
/// of each stage weighs on compile time.
template <class Events>
struct StageTable;

template <class... Events>
struct StageTable<EventList<Events...>> {
  /// Sends the event that has this index. Compilers make a jump table of it.
  template <Stage S>
  static void handle_as(void* erased, int index, const void* event) {
    S& stage = *static_cast<S*>(erased);
    ((index == event_index<Events> ? send(stage, *static_cast<const Events*>(event)) : void()),
     ...);
  }

  template <Stage S>
  static void* copy_as(const void* stage) {
    return new S(*static_cast<const S*>(stage));
  }

  template <Stage S>
  static void destroy_as(void* stage) {
    delete static_cast<S*>(stage);
  }

  void (*handle)(void* stage, int index, const void* event);
  void* (*copy)(const void*);
  void (*destroy)(void*);
};

using AnyStageTable = StageTable<event::All>;

template <Stage S>
inline constexpr AnyStageTable stage_table{AnyStageTable::handle_as<S>, AnyStageTable::copy_as<S>,
                                           AnyStageTable::destroy_as<S>};

/// A pipeline whose stages are known only at run time.
template <class S>
struct StageList : GroupOf<StageList<S>> {
  explicit StageList(std::vector<S> all) : stages(std::move(all)) {}

  /// `S` erases its stage's type, and constant events change none.
  template <class Event>
  friend void each_stage(const StageList& list, const Event& event) {
    for (const S& stage : list.stages) send(stage, event);
  }

  std::vector<S> stages;
};

}  // namespace detail

/// Any stage, or a list of them to run as a pipeline, behind one copyable type.
class AnyStage : public detail::GroupOf<AnyStage> {
 public:
  /// A stage that does nothing.
  AnyStage() = default;

  // The first test keeps `Stage` from asking whether AnyStage is copyable while that is decided.
  template <class S>
  requires(!std::same_as<S, AnyStage>) &&
      (detail::Masks<S> || detail::Applies<S> || detail::ForgetsConst<S>)AnyStage(S stage) {
    static_assert(detail::require_stage<S>());
    stage_ = new S(std::move(stage));
    table_ = &detail::stage_table<S>;
  }

  template <std::same_as<AnyStage> S>
  AnyStage(std::vector<S> stages) : AnyStage{detail::StageList<S>{std::move(stages)}} {}

  AnyStage(const AnyStage& other)
      : stage_{other.stage_ != nullptr ? other.table_->copy(other.stage_) : nullptr},
        table_{other.table_} {}
  AnyStage(AnyStage&& other) noexcept
      : stage_{std::exchange(other.stage_, nullptr)}, table_{other.table_} {}

  AnyStage& operator=(AnyStage other) noexcept {
    std::swap(stage_, other.stage_);
    std::swap(table_, other.table_);
    return *this;
  }

  ~AnyStage() {
    if (stage_ != nullptr) table_->destroy(stage_);
  }

  template <class Event>
  friend void each_stage(const AnyStage& any, const Event& event) {
    if (any.stage_ != nullptr) any.table_->handle(any.stage_, detail::event_index<Event>, &event);
  }

 private:
  void* stage_ = nullptr;
  const detail::AnyStageTable* table_ = nullptr;
};

}  // namespace tokendraw
