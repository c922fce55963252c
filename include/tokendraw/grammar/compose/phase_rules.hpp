#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/phases.hpp"
#include "tokendraw/text/utf8.hpp"

namespace tokendraw::detail::compose {

/// A marker in one vocabulary. It has a text, a token or both.
struct BoundMarker {
  std::string text;
  Token token = no_token;
};

/// `Phases`, checked and bound to a vocabulary.
struct PhaseRules {
  static constexpr std::size_t max_triggers = 64;
  static constexpr std::size_t max_marker_bytes = 256;

  Vocabulary vocabulary;
  std::vector<BoundMarker> begin = {};  ///< One if the model may open the reasoning, else none.
  std::vector<BoundMarker> end = {};    ///< One if there is reasoning, else none.
  std::vector<BoundMarker> triggers = {};
  Count max_reasoning = unlimited;
  bool reads_trigger = false;  ///< `Phases::grammar_reads_trigger`.
  bool may_stop = false;       ///< `Phases::may_stop_before_trigger`.

  static Result<PhaseRules> make(const Phases& phases, const Vocabulary& vocabulary) {
    PhaseRules rules{vocabulary};
    if (const Status status = rules.bind(phases); !status) return status.error();
    return rules;
  }

  [[nodiscard]] std::uint64_t fingerprint() const {
    std::uint64_t hash = hash_bytes(concat(max_reasoning, reads_trigger, may_stop));
    for (const auto* markers : {&begin, &end, &triggers}) {
      hash = hash_bytes(concat(markers->size()), hash);
      for (const BoundMarker& marker : *markers) {
        hash = hash_bytes(concat(marker.token, " ", marker.text), hash);
      }
    }
    return hash;
  }

 private:
  template <MessagePart... Parts>
  static Error refuse(const Parts&... parts) {
    return make_error(ErrorCode::bad_parameter, "phases: ", parts...);
  }

  Status bind(const Phases& phases) {
    reads_trigger = phases.grammar_reads_trigger;
    may_stop = phases.may_stop_before_trigger;
    if (phases.triggers.size() > max_triggers) {
      return make_error(ErrorCode::limit_exceeded, "phases: there are ", phases.triggers.size(),
                        " triggers; the limit is ", max_triggers);
    }
    for (const Marker& trigger : phases.triggers) {
      if (Status status = add(trigger, triggers); !status) return status;
    }
    for (const BoundMarker& outer : triggers) {
      for (const BoundMarker& inner : triggers) {
        if (inner.text.empty() || inner.text.size() >= outer.text.size()) continue;
        if (outer.text.find(inner.text) == std::string::npos) continue;
        return refuse("the trigger '", outer.text, "' holds the trigger '", inner.text, "'");
      }
    }
    return phases.reasoning ? bind(*phases.reasoning) : Status{};
  }

  Status bind(const Reasoning& reasoning) {
    max_reasoning = reasoning.max_tokens.value_or(max_reasoning);
    if (max_reasoning < 0)
      return refuse("max_tokens is ", max_reasoning, "; it must be at least 0");
    if (Status status = add(reasoning.end, end); !status) return status;
    if (reasoning.already_open) return {};
    if (Status status = add(reasoning.begin, begin); !status) return status;
    // Spelling it out too would let "<" open a text that the grammar does not allow.
    if (begin[0].token != no_token) begin[0].text.clear();
    return {};
  }

  Status add(const Marker& marker, std::vector<BoundMarker>& list) const {
    if (marker.token && !vocabulary.contains(*marker.token)) {
      return refuse("the marker ", *marker.token, " is outside 0 to ", vocabulary.size() - 1);
    }
    if (marker.text.size() > max_marker_bytes) {
      return make_error(ErrorCode::limit_exceeded, "phases: a marker has ", marker.text.size(),
                        " bytes; the limit is ", max_marker_bytes);
    }
    if (!marker.token && marker.text.empty()) return refuse("a marker is empty");
    if (!is_valid_utf8(marker.text)) return refuse("a marker is not UTF-8");
    const Token token =
        marker.token.value_or(vocabulary.find_special(marker.text).value_or(no_token));
    if (vocabulary.is_stop(token)) return refuse("the marker ", token, " is a stop id");
    list.push_back({marker.text, token});
    return {};
  }
};

}  // namespace tokendraw::detail::compose
