#pragma once

// What may come before a grammar, as a program. Each part is optional:
//
//     healed bytes -> fork -> begin -> cut -> reasoning -> end -> text -> trigger -> grammar
//                         \_____________________________________/^
//
// A text that begins with the begin marker is reasoning, whatever else could read it: hence the
// cut.

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/compose/expression.hpp"
#include "tokendraw/grammar/compose/parser.hpp"
#include "tokendraw/grammar/compose/phase_rules.hpp"
#include "tokendraw/grammar/compose/program_builder.hpp"

namespace tokendraw::detail::compose {

/// The node at which each phase begins, or none. The order is that of 4d4a1d7's saved places.
struct PhaseNodes {
  NodeId opening = none;
  NodeId reasoning = none;
  NodeId free_text = none;
  NodeId grammar = none;
};

class PhaseLayout {
 public:
  PhaseLayout(ProgramBuilder& builder, const PhaseRules& rules,
              std::shared_ptr<const Language> grammar)
      : out_{builder}, rules_{rules}, grammar_{std::move(grammar)} {}

  /// Gives the first node.
  NodeId add() {
    if (!rules_.reads_trigger || rules_.triggers.empty())
      nodes.grammar = out_.foreign({grammar_}, out_.end());
    const NodeId after_reasoning = rules_.triggers.empty() ? nodes.grammar : add_free_text();
    if (rules_.end.empty()) return after_reasoning;
    TextPart reasoning{.reader = {}, .max_tokens = rules_.max_reasoning, .is_reasoning = true};
    for (const BoundMarker& trigger : rules_.triggers) {
      if (out_.vocabulary().is_special(trigger.token)) reasoning.ignored.push_back(trigger.token);
    }
    nodes.reasoning = add_text(std::move(reasoning), rules_.end, {after_reasoning}, {});
    if (rules_.begin.empty()) return nodes.reasoning;
    const BoundMarker& begin = rules_.begin[0];
    const NodeId opened = out_.cut(nodes.reasoning);
    const NodeId marker =
        begin.token == no_token ? out_.bytes(begin.text, opened) : out_.token(begin.token, opened);
    return nodes.opening = out_.fork({marker, after_reasoning});
  }

  PhaseNodes nodes;

 private:
  NodeId add_free_text() {
    std::vector<NodeId> afters;
    for (const BoundMarker& trigger : rules_.triggers) {
      if (rules_.reads_trigger)
        nodes.grammar =
            out_.foreign({grammar_, unlimited, trigger.token, trigger.text}, out_.end());
      afters.push_back(nodes.grammar);
    }
    std::vector<NodeId> ends;
    if (rules_.may_stop) ends.push_back(out_.end());
    return nodes.free_text = add_text({}, rules_.triggers, afters, std::move(ends));
  }

  /// Text up to one of the markers, or to one of `ends`. A marker's token is never text.
  NodeId add_text(TextPart text, const std::vector<BoundMarker>& markers,
                  const std::vector<NodeId>& afters, std::vector<NodeId> ends) {
    std::vector<std::string> triggers;
    for (std::size_t at = 0; at < markers.size(); ++at) {
      const BoundMarker& marker = markers[at];
      if (marker.token != no_token) ends.push_back(out_.token(marker.token, out_.cut(afters[at])));
      if (marker.text.empty()) continue;
      triggers.push_back(marker.text);
      text.exits.push_back({afters[at], marker.token == no_token});
    }
    text.reader = out_.reader(std::move(triggers), text.exits.size());
    return out_.text(std::move(text), ends.empty() ? none : out_.fork(std::move(ends)));
  }

  ProgramBuilder& out_;
  const PhaseRules& rules_;
  std::shared_ptr<const Language> grammar_;
};

/// 4d4a1d7 saved the phase, the tokens of reasoning, the last bytes that begin a marker, those that
/// begin a character, and the grammar's own place.
inline Status read_released_phases(const PhaseNodes& nodes, Places& places, Stepper& stepper,
                                   std::string_view saved) {
  StateReader in{bytes_of_text(saved)};
  const auto phase = static_cast<std::size_t>(in.read_count(3));
  const NodeId node =
      std::array{nodes.opening, nodes.reasoning, nodes.free_text, nodes.grammar}[phase];
  const Count tokens = in.read_count();
  const std::string marker = text_of(in.read_bytes());
  const std::string character = text_of(in.read_bytes());
  const std::string inner = text_of(in.read_bytes());
  if (!in.ok() || node == none) return damaged_matcher();
  if (node == nodes.grammar) {
    Strand strand{{.node = node, .round = 1}};
    const Result<RunId> run = resume_run(places, places.node_of(strand).item, inner);
    if (!run || !marker.empty() || !character.empty()) return damaged_matcher();
    strand.run = *run;
    places.push({&strand, 1}, places.runs[*run].is_complete() ? 0 : none);
    places.keep_only_last();
    return {};
  }
  if (Status begun = stepper.begin_at(node); !begun) return begun;
  places.keep_only_last();
  const std::string& last = marker.empty() ? character : marker;
  if (!last.empty()) {
    const Result<bool> taken = stepper.push(no_token, last);
    if (!taken || !*taken || places.strands().empty()) return damaged_matcher();
    places.forget(1);
  }
  if (node != nodes.reasoning) return {};
  std::vector<Strand> strands{places.strands().begin(), places.strands().end()};
  if (strands[0].node != node) return damaged_matcher();
  const Count limit = places.tokens_left(strands[0]);
  strands[0].tokens = limit == unlimited ? 0 : (std::min)(tokens, limit);
  places.push(strands, none);
  places.keep_only_last();
  return {};
}

/// A grammar behind healed bytes and phases. Its own triggers hold unless the phases have others.
class PhasedLanguage final : public ProgramLanguage {
 public:
  PhasedLanguage(std::shared_ptr<const Language> grammar, Phases phases, std::string healed = {})
      : grammar_{std::move(grammar)}, phases_{std::move(phases)}, healed_{std::move(healed)} {
    if (!phases_.triggers.empty() || grammar_->triggers.empty()) return;
    for (const std::string& trigger : grammar_->triggers) phases_.triggers.emplace_back(trigger);
    has_grammars_triggers_ = true;
    phases_.grammar_reads_trigger = true;
    phases_.may_stop_before_trigger = true;
  }

  [[nodiscard]] const Phases& phases() const { return phases_; }

 private:
  /// A grammar's trigger that begins with a special token, as `[TOOL_CALLS][` may, ends with it.
  [[nodiscard]] Phases phases_in(const Vocabulary& vocabulary) const {
    Phases phases = phases_;
    if (!has_grammars_triggers_) return phases;
    for (Marker& trigger : phases.triggers) {
      const auto [token, size] = TokenIndex::table<TokenLists>(vocabulary).special_at(trigger.text);
      if (size > 0) trigger.text.resize(size);
    }
    return phases;
  }

  [[nodiscard]] Result<std::shared_ptr<SharedProgram>> lay_out(
      const Vocabulary& vocabulary) const override {
    const Result<PhaseRules> rules = PhaseRules::make(phases_in(vocabulary), vocabulary);
    if (!rules) return rules.error();
    const GrammarLimits limits;
    ProgramBuilder builder{vocabulary, limits};
    PhaseLayout layout{builder, *rules, grammar_};
    Result<Program> program = builder.finish(builder.bytes(healed_, layout.add()));
    if (!program) return program.error();
    auto shared = std::make_shared<SharedProgram>(std::move(*program), limits.cache_bytes);
    shared->read_released_place = std::bind_front(read_released_phases, layout.nodes);
    return shared;
  }

  std::shared_ptr<const Language> grammar_;
  Phases phases_;
  std::string healed_;
  bool has_grammars_triggers_ = false;
};

/// A grammar as a part of a larger one.
inline Expr expression_of(const std::shared_ptr<const Language>& language) {
  if (!language->triggers.empty())
    return make(Foreign{std::make_shared<PhasedLanguage>(language, Phases{})});
  return language->expression ? language->expression : make(Foreign{language});
}

}  // namespace tokendraw::detail::compose
