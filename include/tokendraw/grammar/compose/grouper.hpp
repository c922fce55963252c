#pragma once

// Tells a budget what completes the text after each token. The tokens that stay inside a wide
// strand's node share that node's completions, with the way from there on behind them. A place's
// exceptions are in no group, so the budget tries each.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tokendraw/grammar/compose/completer.hpp"
#include "tokendraw/grammar/compose/masker.hpp"

namespace tokendraw::detail::compose {

class Grouper {
 public:
  Grouper(Places& places, Stepper& stepper, Masker& masker, Completer& completer)
      : places_{places},
        program_{places.program},
        stepper_{stepper},
        masker_{masker},
        completer_{completer} {}

  /// As `Parser::group_tokens`.
  Status group(TokenGroups& groups) {
    const Result<std::shared_ptr<const Exceptions>> exceptions = masker_.exceptions();
    if (!exceptions) return exceptions.error();
    if (Status prepared = completer_.prepare(); !prepared) return prepared;
    PartGroups part{groups, program_.index->mask_words()};
    for (const Strand& strand : places_.strands()) {
      if (!is_wide(places_, strand)) continue;
      if (Status filled = masker_.fill_inside(strand, part.inside); !filled) return filled;
      take_out(part.inside, (*exceptions)->allowed);
      take_out(part.inside, (*exceptions)->forbidden);
      if (Status grouped = group_strand(strand, part); !grouped) return grouped;
    }
    return {};
  }

  /// `Parser::completion_bound` or `Parser::group_bound`.
  using BoundKind = Result<Count> (Parser::*)();

  Result<Count> bound(BoundKind kind) {
    const Result<std::shared_ptr<const Exceptions>> exceptions = masker_.exceptions();
    if (!exceptions) return exceptions.error();
    if (const Status prepared = completer_.prepare(); !prepared) return prepared.error();
    Result<Count> after_exceptions = longest_ending_after(**exceptions);
    if (!after_exceptions) return after_exceptions;
    Count most = *after_exceptions;
    for (const Strand& strand : places_.strands()) {
      Result<Count> own = is_wide(places_, strand) ? bound_inside(strand, kind) : 0;
      if (!own) return own;
      most = (std::max)(most, *own);
    }
    return most;
  }

 private:
  /// Passes on the groups of a part: only the tokens that are `inside` it, and with what follows
  /// it.
  struct PartGroups final : TokenGroups {
    PartGroups(TokenGroups& groups, std::size_t words) : outer{groups}, inside(words) {}

    void add_mask(std::span<const std::uint32_t> words, const Completion& completion) override {
      MaskWords kept = inside;
      intersect_masks(kept, words);
      outer.add_mask(kept, with_rest(completion));
    }

    void add_list(std::span<const Token> tokens, const Completion& completion) override {
      std::vector<Token> kept{tokens.begin(), tokens.end()};
      std::erase_if(kept, [&](Token token) { return !has_bit(inside, token); });
      outer.add_list(kept, with_rest(completion));
    }

    [[nodiscard]] Completion with_rest(Completion completion) const {
      completion.append(rest);
      return completion;
    }

    TokenGroups& outer;
    MaskWords inside;
    Completion rest;
  };

  static void take_out(std::span<std::uint32_t> words, const PackedTokens& tokens) {
    for (const Token token : tokens.list) forbid_token(words, token);
    if (!tokens.words.empty()) subtract_mask(words, tokens.words);
  }

  Status group_strand(const Strand& strand, PartGroups& part) {
    const Node& node = places_.node_of(strand);
    const bool is_text = node.kind == NodeKind::text;
    part.rest = {};
    const Completer::Way way =
        is_text ? completer_.way_out(strand, {}) : completer_.way_after(strand);
    if (!completer_.write(way, part.rest)) part.rest.make_unknown();
    if (node.kind == NodeKind::foreign)
      return places_.ask(strand, [&](Parser& run) { return run.group_tokens(part); });
    if (is_text) {
      intersect_masks(part.inside, program_.lists->whole());
      for (const Token token : program_.texts[node.item].reader->beginning())
        forbid_token(part.inside, token);
    }
    part.outer.add_mask(part.inside, part.rest);
    return {};
  }

  Result<Count> bound_inside(const Strand& strand, BoundKind bound_of) {
    const NodeKind kind = places_.node_of(strand).kind;
    if (kind == NodeKind::text) return completer_.longest_way_out(strand);
    const Count rest = completer_.way_after(strand).size;
    if (kind == NodeKind::token) return rest;
    Result<Count> own = places_.ask(strand, [&](Parser& run) { return (run.*bound_of)(); });
    return own ? add_sizes((std::min)(*own, huge_size), rest) : own;
  }

  Result<Count> longest_ending_after(const Exceptions& exceptions) {
    // Places that share their exceptions may still owe different numbers of rounds.
    const auto owes_rounds = [&](const Strand& strand) {
      return program_.rules[places_.node_of(strand).rule].min > strand.round;
    };
    const bool may_share =
        std::none_of(places_.strands().begin(), places_.strands().end(), owes_rounds);
    if (const Count known = exceptions.longest_ending; may_share && known >= 0) return known;
    std::vector<Token> allowed = exceptions.allowed.list;
    for_each_bit(exceptions.allowed.words, [&](Token token) { allowed.push_back(token); });
    Count longest = 0;
    for (const Token token : allowed) {
      Result<Count> own = size_after(token);
      if (!own) return own;
      longest = (std::max)(longest, *own);
    }
    if (may_share) exceptions.longest_ending = longest;
    return longest;
  }

  Result<Count> size_after(Token token) {
    const Result<bool> taken = stepper_.push(token);
    if (!taken) return taken.error();
    if (!*taken) return 0;
    const OnExit back{[&] { places_.pop(1); }};
    Completion completion;
    const Result<bool> is_known = completer_.complete(completion);
    if (!is_known) return is_known.error();
    return *is_known ? static_cast<Count>(completion.size()) : unknown_size;
  }

  Places& places_;
  const Program& program_;
  Stepper& stepper_;
  Masker& masker_;
  Completer& completer_;
};

}  // namespace tokendraw::detail::compose
