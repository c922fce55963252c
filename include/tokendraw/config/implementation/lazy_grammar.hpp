#pragma once

// A lazy grammar, as llama.cpp has it: the text is free, and may end, until a trigger comes. The
// grammar then reads the trigger and all that follows.
//
// A regex does not tell where its match began before it ends. So with patterns, the free part is
// any text without a match, and the grammar may begin anywhere in it. A match ends every parse but
// those in which the grammar has begun.

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/config/lazy_grammar.hpp"
#include "tokendraw/config/plan.hpp"
#include "tokendraw/core/entry_point.hpp"
#include "tokendraw/grammar/compose/parser.hpp"
#include "tokendraw/grammar/compose/phase_rules.hpp"
#include "tokendraw/grammar/compose/program_builder.hpp"
#include "tokendraw/grammar/regex.hpp"
#include "tokendraw/text/regex_of_word.hpp"

namespace tokendraw::detail::configs {

class LazyLanguage final : public compose::ProgramLanguage {
 public:
  std::shared_ptr<const Language> grammar;
  std::shared_ptr<const Language> unmatched;  ///< Only with patterns: the texts without a trigger.
  Phases markers;                             ///< The words and the tokens, as its triggers.
  GrammarLimits limits;

 private:
  using NodeId = compose::NodeId;

  /// A grammar may spell out the name of a special token that is its trigger.
  static std::string lead_of(const compose::BoundMarker& marker, const Vocabulary& vocabulary) {
    for (const SpecialToken& special : vocabulary.special_tokens()) {
      if (special.id == marker.token) return special.name;
    }
    return marker.text;
  }

  NodeId add(compose::ProgramBuilder& out, const std::vector<compose::BoundMarker>& bound) const {
    std::vector<NodeId> ends{out.end()};
    std::vector<std::string> words;
    compose::TextPart text{};
    for (const compose::BoundMarker& marker : bound) {
      const NodeId led = out.foreign(
          {grammar, unlimited, marker.token, lead_of(marker, out.vocabulary())}, out.end());
      if (marker.token != no_token) ends.push_back(out.token(marker.token, out.cut(led)));
      if (marker.text.empty()) continue;
      words.push_back(marker.text);
      text.exits.push_back({led, marker.token == no_token});
    }
    if (unmatched) {
      ends.push_back(out.foreign({grammar}, out.end()));
      return out.foreign({unmatched}, out.fork(std::move(ends)));
    }
    text.reader = out.reader(std::move(words), text.exits.size());
    return out.text(std::move(text), out.fork(std::move(ends)));
  }

  [[nodiscard]] Result<std::shared_ptr<compose::SharedProgram>> lay_out(
      const Vocabulary& vocabulary) const override {
    const Result<compose::PhaseRules> rules = compose::PhaseRules::make(markers, vocabulary);
    if (!rules) return rules.error();
    compose::ProgramBuilder builder{vocabulary, limits};
    Result<compose::Program> program = builder.finish(add(builder, rules->triggers));
    if (!program) return program.error();
    return std::make_shared<compose::SharedProgram>(std::move(*program), limits.cache_bytes);
  }
};

/// llama.cpp tries a pattern after each token, so a last `$` holds wherever the rest has matched.
inline std::string_view without_last_anchor(std::string_view pattern) {
  if (!pattern.ends_with('$')) return pattern;
  const std::string_view rest = pattern.substr(0, pattern.size() - 1);
  const std::size_t backslashes = rest.size() - (rest.find_last_not_of('\\') + 1);
  return backslashes % 2 == 0 ? rest : pattern;
}

/// The regex of the texts in which no word or pattern has matched yet.
inline Result<std::string> regex_of_unmatched(const std::vector<GrammarTrigger>& triggers,
                                              GrammarLimits limits) {
  limits.work = std::max<Count>(limits.work / std::ssize(triggers), 1);
  std::string regex;
  for (const GrammarTrigger& trigger : triggers) {
    if (trigger.kind == TriggerKind::token) continue;
    const std::string one = is_pattern(trigger) ? std::string{without_last_anchor(trigger.text)}
                                                : regex_of_word(trigger.text);
    // By itself first, so that an error's column is one of the client's own text.
    if (const Result<Grammar> alone = Grammar::try_regex(one, limits); !alone)
      return make_error(alone.error().code(), "grammar_triggers: ", alone.error().what());
    const bool is_anchored = trigger.kind == TriggerKind::pattern_full;
    regex += concat("(?!", is_anchored ? "" : R"([\s\S]*)", "(?:", one, "))");
  }
  return regex + R"([\s\S]*)";
}

/// A word that holds another is never the first trigger to come.
inline bool holds_other_word(const GrammarTrigger& word, const std::vector<GrammarTrigger>& all) {
  return std::any_of(all.begin(), all.end(), [&word](const GrammarTrigger& other) {
    return other.kind == TriggerKind::word && other.text.size() < word.text.size() &&
           word.text.find(other.text) != std::string::npos;
  });
}

TOKENDRAW_ENTRY_POINT Result<Grammar> lazy_grammar(const Grammar& grammar,
                                                   const std::vector<GrammarTrigger>& triggers,
                                                   const GrammarLimits& limits) {
  auto language = std::make_shared<LazyLanguage>();
  language->grammar = GrammarAccess::language(grammar);
  language->limits = limits;
  language->notes = language->grammar->notes;
  language->fingerprint = hash_bytes("lazy", language->grammar->fingerprint);
  for (const GrammarTrigger& trigger : triggers) {
    language->fingerprint =
        hash_bytes(concat(static_cast<int>(trigger.kind), ' ', trigger.token, ' ', trigger.text),
                   language->fingerprint);
    if (trigger.kind == TriggerKind::token) language->markers.triggers.emplace_back(trigger.token);
    if (trigger.kind == TriggerKind::word && !holds_other_word(trigger, triggers))
      language->markers.triggers.emplace_back(trigger.text);
  }
  if (std::any_of(triggers.begin(), triggers.end(), is_pattern)) {
    const Result<std::string> regex = regex_of_unmatched(triggers, limits);
    if (!regex) return regex.error();
    const Result<Grammar> unmatched = Grammar::try_regex(*regex, limits);
    // A pattern that matches the empty text has set the grammar off already.
    if (!unmatched && unmatched.error().code() == ErrorCode::unsatisfiable) return grammar;
    if (!unmatched)
      return make_error(unmatched.error().code(), "grammar_triggers: ", unmatched.error().what());
    language->unmatched = GrammarAccess::language(*unmatched);
  }
  return GrammarAccess::make(std::move(language));
}

}  // namespace tokendraw::detail::configs
