#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/base/saved_text.hpp"
#include "tokendraw/grammar/matcher/markers.hpp"
#include "tokendraw/grammar/matcher/parser_box.hpp"

namespace tokendraw::detail {

/// Follows a text through the phases, and hands the grammar its part. Masks and completions are
/// left to `PhasedParser`.
class PhaseTracker : public Parser {
 public:
  PhaseTracker(const PhaseRules& rules, std::unique_ptr<Parser> inner)
      : rules_{&rules}, inner_{std::move(inner)}, places_(1) {
    places_[0].phase = !rules_->begin.empty() ? Phase::opening
                       : !rules_->end.empty() ? Phase::reasoning
                                              : after_reasoning();
  }

  /// A grammar that reads its triggers must take each, or free text could run into a dead end.
  Status begin() {
    for (const BoundMarker& trigger : rules_->triggers) {
      Place place;
      const OnExit back{[&] { inner_->pop(place.pushes); }};
      const Result<bool> taken = enter_grammar(place, trigger);
      if (!taken) return taken.error();
      if (*taken) continue;
      return make_error(ErrorCode::unsatisfiable,
                        "phases: the grammar cannot begin with the trigger ",
                        trigger.text.empty() ? concat(trigger.token) : trigger.text);
    }
    return settle_opening(places_[0]);
  }

  [[nodiscard]] bool is_complete() final { return is_complete_at(here()); }

  Work& step_work() final { return inner_->step_work(); }

  Result<bool> push(Token token, std::string_view bytes) final {
    if (here().phase != Phase::grammar) {
      step_work().spend(4 + std::ssize(markers(here().phase)) * (Count{std::ssize(bytes)} + 1) / 2);
      if (const Status status = step_work().status(); !status) return status.error();
      return step([&](Place& place) { return feed(place, token, bytes); });
    }
    Result<bool> taken = inner_->push(token, bytes);
    if (taken && *taken) ++grammar_steps_;
    return taken;
  }

  void pop(Count steps) final {
    Count pushes = std::min(steps, grammar_steps_);
    grammar_steps_ -= pushes;
    for (steps -= pushes; steps > 0; --steps) {
      pushes += here().pushes;
      places_.pop_back();
    }
    inner_->pop(pushes);
  }

  void forget(Count steps) final {
    const Count early = std::min<Count>(steps, std::ssize(places_) - 1);
    places_.erase(places_.begin(), places_.begin() + static_cast<std::ptrdiff_t>(early));
    grammar_steps_ -= steps - early;
    const Count pushes = std::exchange(places_[0].pushes, 0) + steps - early;
    if (pushes > 0) inner_->forget(pushes);
  }

  void reserve(Count steps) final {
    places_.reserve(static_cast<std::size_t>(steps) + 4);
    inner_->reserve(steps + 4);
  }

  Result<std::string> oldest_place() final {
    Result<std::string> inner = inner_->oldest_place();
    if (!inner) return inner;
    StateWriter out;
    out.write_count(static_cast<Count>(places_[0].phase));
    out.write_count(places_[0].reasoning_tokens);
    write_text(out, places_[0].tail);
    write_text(out, places_[0].unfinished);
    write_text(out, *inner);
    return text_of(out.bytes());
  }

  Status resume(std::string_view saved) final {
    StateReader in{bytes_of_text(saved)};
    places_[0].phase = static_cast<Phase>(in.read_count(static_cast<Count>(Phase::grammar)));
    places_[0].reasoning_tokens = in.read_count();
    places_[0].tail = text_of(in.read_bytes());
    places_[0].unfinished = text_of(in.read_bytes());
    const std::string inner = text_of(in.read_bytes());
    if (!in.ok() || !can_reach(places_[0])) return damaged_matcher();
    return places_[0].phase == Phase::grammar ? inner_->resume(inner) : settle_opening(places_[0]);
  }

 protected:
  /// While `opening`, the text so far is a part of the marker that begins the reasoning.
  enum class Phase : std::uint8_t { opening, reasoning, free_text, grammar };

  struct Place {
    Phase phase = Phase::grammar;
    int pushes = 0;  ///< Steps of the inner parser that the step to here took.
    Count reasoning_tokens = 0;
    std::string tail;                   ///< The longest end of the text that begins a marker.
    std::string unfinished;             ///< The bytes of a last, unfinished character.
    bool is_complete_unopened = false;  ///< While `opening`: the text could end with no reasoning.
  };

  [[nodiscard]] const Place& here() const { return places_.back(); }

  [[nodiscard]] std::span<const BoundMarker> markers(Phase phase) const {
    return phase == Phase::opening     ? rules_->begin
           : phase == Phase::reasoning ? rules_->end
                                       : rules_->triggers;
  }

  [[nodiscard]] bool must_end(const Place& place) const {
    return place.phase == Phase::reasoning && place.reasoning_tokens >= rules_->max_reasoning;
  }

  /// A step of no bytes, after which the text so far no longer begins the reasoning.
  Result<bool> push_no_reasoning() {
    return step([&](Place& place) { return decline_reasoning(place); });
  }

  /// A step that stands for any token of free text that touches no marker.
  void push_plain_text() {
    places_.push_back({here().phase, 0, here().reasoning_tokens + 1, {}, {}});
  }

  const PhaseRules* rules_;
  ParserBox inner_;

 private:
  [[nodiscard]] Phase after_reasoning() const {
    return rules_->triggers.empty() ? Phase::grammar : Phase::free_text;
  }

  [[nodiscard]] bool is_complete_at(const Place& place) {
    switch (place.phase) {
      case Phase::opening: return place.is_complete_unopened;
      case Phase::reasoning: return false;
      case Phase::free_text: return rules_->may_stop && place.unfinished.empty();
      default: return inner_->is_complete();
    }
  }

  /// Looks ahead at once, since `is_complete` could not report a failure.
  Status settle_opening(Place& place) {
    if (place.phase != Phase::opening) return {};
    Place unopened = place;
    const OnExit back{[&] { inner_->pop(unopened.pushes); }};
    const Result<bool> taken = decline_reasoning(unopened);
    if (!taken) return taken.error();
    place.is_complete_unopened = *taken && is_complete_at(unopened);
    return {};
  }

  /// Whether the rules have the place's phase, and its last bytes, read afresh, lead to it.
  bool can_reach(const Place& place) {
    if (place.phase == Phase::grammar) return place.tail.empty() && place.unfinished.empty();
    if (markers(place.phase).empty()) return false;
    Place again;
    again.phase = place.phase;
    const Result<bool> taken =
        feed(again, no_token, place.tail.empty() ? place.unfinished : place.tail);
    return taken && *taken && again.phase == place.phase && again.tail == place.tail &&
           again.unfinished == place.unfinished;
  }

  template <std::invocable<Place&> Move>
  Result<bool> step(Move move) {
    Place next = here();
    next.pushes = 0;
    bool is_kept = false;
    const OnExit back{[&] { inner_->pop(is_kept ? 0 : next.pushes); }};
    if (Result<bool> taken = move(next); !taken || !*taken) return taken;
    if (const Status status = settle_opening(next); !status) return status.error();
    if (here().phase == Phase::reasoning) ++next.reasoning_tokens;
    places_.push_back(std::move(next));
    is_kept = true;
    return true;
  }

  Result<bool> feed(Place& place, Token token, std::string_view bytes) {
    if (token == no_token && bytes.empty()) return true;
    if (place.phase == Phase::grammar) {
      Result<bool> taken = inner_->push(token, bytes);
      if (taken && *taken) ++place.pushes;
      return taken;
    }
    if (place.phase == Phase::opening) return feed_opening(place, token, bytes);
    const auto is_token = [&](const BoundMarker& marker) { return marker.token == token; };
    if (token != no_token && place.unfinished.empty()) {
      for (const BoundMarker& marker : markers(place.phase)) {
        if (is_token(marker)) return pass(place, marker, {});
      }
    }
    if (!bytes.empty()) return feed_text(place, bytes);
    place.tail.clear();
    return place.unfinished.empty() && !must_end(place) &&
           std::any_of(rules_->triggers.begin(), rules_->triggers.end(), is_token);
  }

  Result<bool> feed_opening(Place& place, Token token, std::string_view bytes) {
    const BoundMarker& begin = rules_->begin[0];
    if (token != no_token && token == begin.token) return pass(place, begin, {});
    const std::string_view rest = std::string_view{begin.text}.substr(place.tail.size());
    if (!rest.empty() && bytes.starts_with(rest))
      return pass(place, begin, bytes.substr(rest.size()));
    if (!bytes.empty() && rest.starts_with(bytes)) {
      place.tail += bytes;
      return true;
    }
    Result<bool> taken = decline_reasoning(place);
    return taken && *taken ? feed(place, token, bytes) : taken;
  }

  Result<bool> decline_reasoning(Place& place) {
    place.phase = after_reasoning();
    return feed(place, no_token, std::exchange(place.tail, {}));
  }

  /// Once the reasoning must end, only the last character's rest and the marker may come.
  [[nodiscard]] bool leads_to_end(const Place& place, char byte) const {
    const BoundMarker& end = rules_->end[0];
    const bool spelled = end.token == no_token;
    if (!place.unfinished.empty() && (!spelled || place.tail.empty())) return true;
    return spelled && end.text[place.tail.size()] == byte;
  }

  Result<bool> feed_text(Place& place, std::string_view bytes) {
    const std::span<const BoundMarker> awaited = markers(place.phase);
    const auto begins_a_marker = [&](const BoundMarker& marker) {
      return marker.text.starts_with(place.tail);
    };
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      if (must_end(place) && !leads_to_end(place, bytes[at])) return false;
      const Utf8Char last = read_utf8(place.unfinished += bytes[at]);
      if (last.kind == Utf8Char::invalid) return false;
      if (last.kind == Utf8Char::whole) place.unfinished.clear();
      place.tail += bytes[at];
      while (std::none_of(awaited.begin(), awaited.end(), begins_a_marker)) place.tail.erase(0, 1);
      for (const BoundMarker& marker : awaited) {
        if (!marker.text.empty() && marker.text == place.tail) {
          return pass(place, marker, bytes.substr(at + 1));
        }
      }
    }
    return true;
  }

  /// Moves past a marker into the next phase, and reads the rest of the token there.
  Result<bool> pass(Place& place, const BoundMarker& marker, std::string_view rest) {
    place.tail.clear();
    if (place.phase == Phase::free_text) {
      if (Result<bool> taken = enter_grammar(place, marker); !taken || !*taken) return taken;
    } else {
      place.phase = place.phase == Phase::opening ? Phase::reasoning : after_reasoning();
    }
    return feed(place, no_token, rest);
  }

  /// The grammar gets the trigger as a token if it takes that, however the model spelled it.
  Result<bool> enter_grammar(Place& place, const BoundMarker& trigger) {
    place.phase = Phase::grammar;
    if (!rules_->reads_trigger) return true;
    if (trigger.token != no_token) {
      Result<bool> taken = feed(place, trigger.token, rules_->vocabulary.bytes(trigger.token));
      if (!taken || *taken || trigger.text.empty()) return taken;
    }
    return feed(place, no_token, trigger.text);
  }

  std::vector<Place> places_;  // up to the first that is in the grammar
  Count grammar_steps_ = 0;    // after that one
};

}  // namespace tokendraw::detail
