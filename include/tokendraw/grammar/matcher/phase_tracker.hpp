#pragma once

// Follows a text through the phases before a grammar: reasoning, then free text until a trigger.
//
// Outside the grammar, all that matters is how much of an awaited marker the text ends in. After
// "Hello </th" that is "</th", and the token "ink>{" ends the reasoning and gives "{" to the
// grammar's parser. A step there costs the token's bytes times the number of markers. Once the
// grammar has begun, each step goes straight to its parser.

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

enum class Phase : std::uint8_t {
  opening,  ///< The text so far is a start of the marker that opens the reasoning.
  reasoning,
  free_text,
  grammar,
};

/// Where a text stands among the phases.
struct PhasePlace {
  Phase phase = Phase::grammar;
  int inner_steps = 0;  ///< Those that the grammar's parser took in the step to this place.
  Count reasoning_tokens = 0;
  std::string marker_so_far;  ///< The longest end of the text that begins an awaited marker.
  std::string partial_char;   ///< The bytes of a last, unfinished character.
  bool is_complete_without_reasoning = false;  ///< Only while `opening`.
};

/// Takes steps through the phases. Masks and completions are left to `PhasedParser`.
class PhaseTracker : public Parser {
 public:
  PhaseTracker(const PhaseRules& rules, std::unique_ptr<Parser> inner)
      : rules_{&rules}, inner_{std::move(inner)}, places_(1) {
    if (!rules.begin.empty()) {
      places_[0].phase = Phase::opening;
    } else {
      places_[0].phase = rules.end.empty() ? after_reasoning() : Phase::reasoning;
    }
  }

  /// A grammar that reads its triggers must take each, or free text could run into a dead end.
  Status begin() {
    for (const BoundMarker& trigger : rules_->triggers) {
      PhasePlace place;
      const OnExit back{[&] { inner_->pop(place.inner_steps); }};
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
      return step([&](PhasePlace& place) { return feed(place, token, bytes); });
    }
    Result<bool> taken = inner_->push(token, bytes);
    if (taken && *taken) ++grammar_steps_;
    return taken;
  }

  void pop(Count steps) final {
    Count inner_steps = (std::min)(steps, grammar_steps_);
    grammar_steps_ -= inner_steps;
    for (steps -= inner_steps; steps > 0; --steps) {
      inner_steps += here().inner_steps;
      places_.pop_back();
    }
    inner_->pop(inner_steps);
  }

  void forget(Count steps) final {
    const Count before_grammar = std::min<Count>(steps, std::ssize(places_) - 1);
    const Count in_grammar = steps - before_grammar;
    places_.erase(places_.begin(), places_.begin() + static_cast<std::ptrdiff_t>(before_grammar));
    grammar_steps_ -= in_grammar;
    const Count inner_steps = std::exchange(places_[0].inner_steps, 0) + in_grammar;
    if (inner_steps > 0) inner_->forget(inner_steps);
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
    write_text(out, places_[0].marker_so_far);
    write_text(out, places_[0].partial_char);
    write_text(out, *inner);
    return text_of(out.bytes());
  }

  Status resume(std::string_view saved) final {
    StateReader in{bytes_of_text(saved)};
    places_[0].phase = static_cast<Phase>(in.read_count(static_cast<Count>(Phase::grammar)));
    places_[0].reasoning_tokens = in.read_count();
    places_[0].marker_so_far = text_of(in.read_bytes());
    places_[0].partial_char = text_of(in.read_bytes());
    const std::string inner = text_of(in.read_bytes());
    if (!in.ok() || !can_reach(places_[0])) return damaged_matcher();
    return places_[0].phase == Phase::grammar ? inner_->resume(inner) : settle_opening(places_[0]);
  }

 protected:
  [[nodiscard]] const PhasePlace& here() const { return places_.back(); }

  /// Those that end the phase.
  [[nodiscard]] std::span<const BoundMarker> markers(Phase phase) const {
    if (phase == Phase::opening) return rules_->begin;
    return phase == Phase::reasoning ? rules_->end : rules_->triggers;
  }

  [[nodiscard]] bool must_end(const PhasePlace& place) const {
    return place.phase == Phase::reasoning && place.reasoning_tokens >= rules_->max_reasoning;
  }

  /// A step of no bytes, after which the text so far no longer begins the reasoning.
  Result<bool> push_no_reasoning() {
    return step([&](PhasePlace& place) { return decline_reasoning(place); });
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

  [[nodiscard]] bool is_complete_at(const PhasePlace& place) {
    switch (place.phase) {
      case Phase::opening: return place.is_complete_without_reasoning;
      case Phase::reasoning: return false;
      case Phase::free_text: return rules_->may_stop && place.partial_char.empty();
      default: return inner_->is_complete();
    }
  }

  /// Looks ahead at once, since `is_complete` could not report a failure.
  Status settle_opening(PhasePlace& place) {
    if (place.phase != Phase::opening) return {};
    PhasePlace unopened = place;
    const OnExit back{[&] { inner_->pop(unopened.inner_steps); }};
    const Result<bool> taken = decline_reasoning(unopened);
    if (!taken) return taken.error();
    place.is_complete_without_reasoning = *taken && is_complete_at(unopened);
    return {};
  }

  /// Whether the rules have the place's phase, and its last bytes, read afresh, lead to it.
  bool can_reach(const PhasePlace& place) {
    if (place.phase == Phase::grammar)
      return place.marker_so_far.empty() && place.partial_char.empty();
    if (markers(place.phase).empty()) return false;
    PhasePlace again;
    again.phase = place.phase;
    const Result<bool> taken = feed(
        again, no_token, place.marker_so_far.empty() ? place.partial_char : place.marker_so_far);
    return taken && *taken && again.phase == place.phase &&
           again.marker_so_far == place.marker_so_far && again.partial_char == place.partial_char;
  }

  /// Adds a place, if `move` can lead a copy of the last one on.
  template <std::invocable<PhasePlace&> Move>
  Result<bool> step(Move move) {
    PhasePlace next = here();
    next.inner_steps = 0;
    bool is_kept = false;
    const OnExit back{[&] { inner_->pop(is_kept ? 0 : next.inner_steps); }};
    if (Result<bool> taken = move(next); !taken || !*taken) return taken;
    if (const Status status = settle_opening(next); !status) return status.error();
    if (here().phase == Phase::reasoning) ++next.reasoning_tokens;
    places_.push_back(std::move(next));
    is_kept = true;
    return true;
  }

  /// Moves `place` over a token, or over bare bytes. False if they may not come here.
  Result<bool> feed(PhasePlace& place, Token token, std::string_view bytes) {
    if (token == no_token && bytes.empty()) return true;
    if (place.phase == Phase::grammar) {
      Result<bool> taken = inner_->push(token, bytes);
      if (taken && *taken) ++place.inner_steps;
      return taken;
    }
    if (place.phase == Phase::opening) return feed_opening(place, token, bytes);
    const auto is_token = [&](const BoundMarker& marker) { return marker.token == token; };
    if (token != no_token && place.partial_char.empty()) {
      for (const BoundMarker& marker : markers(place.phase)) {
        if (is_token(marker)) return pass(place, marker, {});
      }
    }
    if (!bytes.empty()) return feed_text(place, bytes);
    // Of the other special tokens only a trigger may come, which the reasoning ignores.
    place.marker_so_far.clear();
    return place.partial_char.empty() && !must_end(place) &&
           std::any_of(rules_->triggers.begin(), rules_->triggers.end(), is_token);
  }

  Result<bool> feed_opening(PhasePlace& place, Token token, std::string_view bytes) {
    const BoundMarker& begin = rules_->begin[0];
    if (token != no_token && token == begin.token) return pass(place, begin, {});
    const std::string_view rest = std::string_view{begin.text}.substr(place.marker_so_far.size());
    if (!rest.empty() && bytes.starts_with(rest))
      return pass(place, begin, bytes.substr(rest.size()));
    if (!bytes.empty() && rest.starts_with(bytes)) {
      place.marker_so_far += bytes;
      return true;
    }
    Result<bool> taken = decline_reasoning(place);
    return taken && *taken ? feed(place, token, bytes) : taken;
  }

  /// What looked like the start of the opening marker was text of the next phase.
  Result<bool> decline_reasoning(PhasePlace& place) {
    place.phase = after_reasoning();
    return feed(place, no_token, std::exchange(place.marker_so_far, {}));
  }

  /// Once the reasoning must end, only the last character's rest and the marker may come.
  [[nodiscard]] bool leads_to_end(const PhasePlace& place, char byte) const {
    const BoundMarker& end = rules_->end[0];
    const bool spelled = end.token == no_token;
    if (!place.partial_char.empty() && (!spelled || place.marker_so_far.empty())) return true;
    return spelled && end.text[place.marker_so_far.size()] == byte;
  }

  Result<bool> feed_text(PhasePlace& place, std::string_view bytes) {
    const std::span<const BoundMarker> awaited = markers(place.phase);
    const auto begins_a_marker = [&](const BoundMarker& marker) {
      return marker.text.starts_with(place.marker_so_far);
    };
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      if (must_end(place) && !leads_to_end(place, bytes[at])) return false;
      place.partial_char += bytes[at];
      const Utf8Char last = read_utf8(place.partial_char);
      if (last.kind == Utf8Char::invalid) return false;
      if (last.kind == Utf8Char::whole) place.partial_char.clear();
      place.marker_so_far += bytes[at];
      while (std::none_of(awaited.begin(), awaited.end(), begins_a_marker))
        place.marker_so_far.erase(0, 1);
      for (const BoundMarker& marker : awaited) {
        if (!marker.text.empty() && marker.text == place.marker_so_far) {
          return pass(place, marker, bytes.substr(at + 1));
        }
      }
    }
    return true;
  }

  /// Moves past a marker into the next phase, and reads the rest of the token there.
  Result<bool> pass(PhasePlace& place, const BoundMarker& marker, std::string_view rest) {
    place.marker_so_far.clear();
    if (place.phase == Phase::free_text) {
      if (Result<bool> taken = enter_grammar(place, marker); !taken || !*taken) return taken;
    } else {
      place.phase = place.phase == Phase::opening ? Phase::reasoning : after_reasoning();
    }
    return feed(place, no_token, rest);
  }

  /// The grammar gets the trigger as a token if it takes that, however the model spelled it.
  Result<bool> enter_grammar(PhasePlace& place, const BoundMarker& trigger) {
    place.phase = Phase::grammar;
    if (!rules_->reads_trigger) return true;
    if (trigger.token != no_token) {
      Result<bool> taken = feed(place, trigger.token, rules_->vocabulary.bytes(trigger.token));
      if (!taken || *taken || trigger.text.empty()) return taken;
    }
    return feed(place, no_token, trigger.text);
  }

  std::vector<PhasePlace> places_;  // one for each step, up to the first that is in the grammar
  Count grammar_steps_ = 0;         // the steps after that one, which only the inner parser records
};

}  // namespace tokendraw::detail
