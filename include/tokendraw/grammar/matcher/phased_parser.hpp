#pragma once

// Masks and completions for a text that may still be in the phases before its grammar.
//
// Free text takes nearly every token, so its mask is a copy of the vocabulary's ready mask of valid
// UTF-8. Only the doubtful tokens, which touch a marker or finish a character, are tried one by
// one, by a step forward and a step back. They are few, so a mask costs little more than that copy.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/matcher/phase_tracker.hpp"

namespace tokendraw::detail {

/// A grammar behind its phases.
class PhasedParser final : public PhaseTracker {
 public:
  using PhaseTracker::PhaseTracker;

  [[nodiscard]] std::unique_ptr<Parser> clone() const override {
    return std::make_unique<PhasedParser>(*this);
  }

  Status fill_mask(std::span<std::uint32_t> words) override {
    if (here().phase == Phase::grammar) return inner_->fill_mask(words);
    if (takes_plain_text()) {
      std::copy_n(index().valid_utf8_tokens().begin(), words.size(), words.begin());
    } else {
      std::fill(words.begin(), words.end(), 0);
    }
    if (here().phase == Phase::opening) {
      if (Status status = without_reasoning([&] { return fill_mask(words); }); !status)
        return status;
    }
    for (const Token token : doubtful_tokens()) {
      const Result<bool> legal = after<bool>(push_token(token), false, [] { return true; });
      if (!legal) return legal.error();
      put_bit(words, token, *legal);
    }
    return {};
  }

  Result<ByteSet> next_bytes() override {
    if (here().phase == Phase::grammar) return inner_->next_bytes();
    ByteSet bytes;
    const bool is_at_marker = here().partial_char.empty() || !here().marker_so_far.empty();
    if (must_end(here()) && rules_->end[0].token == no_token && is_at_marker) {
      bytes.add(static_cast<std::uint8_t>(rules_->end[0].text[here().marker_so_far.size()]));
    } else {
      bytes.add_range(0, 255);
    }
    return bytes;
  }

  Result<bool> complete(Completion& completion) override {
    if (here().phase == Phase::grammar) return inner_->complete(completion);
    if (is_complete()) return true;
    if (here().phase == Phase::free_text && rules_->may_stop) {
      const std::string rest = rest_of_char();
      completion.bytes += rest;
      return complete_after(completion, rest, no_token);
    }
    const Result<std::vector<Completion>> ways = ways_out();
    if (!ways) return ways.error();
    if (ways->empty()) return false;
    const auto shorter = [](const Completion& a, const Completion& b) {
      return a.size() < b.size();
    };
    const Completion& best = *std::min_element(ways->begin(), ways->end(), shorter);
    for (const Completion::NamedToken named : best.tokens) {
      completion.tokens.push_back({completion.bytes.size() + named.offset, named.token});
    }
    completion.bytes += best.bytes;
    return true;
  }

  Result<Count> completion_bound() override {
    if (here().phase == Phase::grammar) return inner_->completion_bound();
    const Result<Count> usual =
        here().phase == Phase::opening
            ? after<Count>(push_no_reasoning(), 0, [&] { return completion_bound(); })
            : bound_in_free_text();
    if (!usual) return usual.error();
    Count bound = *usual;
    for (const Token token : doubtful_tokens()) {
      const Result<Count> size = after<Count>(push_token(token), 0, [&] { return size_left(); });
      if (!size) return size.error();
      bound = (std::max)(bound, *size);
    }
    return bound;
  }

  Status group_tokens(TokenGroups& groups) override {
    if (here().phase == Phase::grammar) return inner_->group_tokens(groups);
    GroupFilter filter{groups, index().mask_words()};
    allow_tokens(filter.left_out, doubtful_tokens());
    if (here().phase == Phase::opening)
      return without_reasoning([&] { return group_tokens(filter); });
    if (!takes_plain_text()) return {};
    for (const BoundMarker& marker : markers(here().phase)) {
      allow_tokens(filter.left_out, marker.tokens->unfinished);
    }
    Completion completion;
    const Result<bool> known = after_plain_text([&] { return complete(completion); });
    if (!known) return known.error();
    if (!*known) completion.make_unknown();
    filter.add_mask(index().valid_utf8_tokens(), completion);
    return {};
  }

 private:
  /// Passes groups on without some of their tokens.
  struct GroupFilter final : TokenGroups {
    GroupFilter(TokenGroups& groups, std::size_t words) : next{groups}, left_out(words) {}

    void add_mask(std::span<const std::uint32_t> words, const Completion& completion) override {
      MaskWords kept{words.begin(), words.end()};
      subtract_mask(kept, left_out);
      next.add_mask(kept, completion);
    }

    void add_list(std::span<const Token> tokens, const Completion& completion) override {
      std::vector<Token> kept{tokens.begin(), tokens.end()};
      std::erase_if(kept, [&](Token token) { return has_bit(left_out, token); });
      next.add_list(kept, completion);
    }

    TokenGroups& next;
    MaskWords left_out;
  };

  [[nodiscard]] const TokenIndex& index() const { return TokenIndex::of(rules_->vocabulary); }

  Result<bool> push_token(Token token) { return push(token, rules_->vocabulary.bytes(token)); }

  /// Whether any valid UTF-8 may come next.
  [[nodiscard]] bool takes_plain_text() const {
    return here().phase != Phase::opening && here().partial_char.empty() && !must_end(here());
  }

  /// Asks a question one step on, if that step was `taken`, and steps back.
  template <class Answer, std::invocable Question>
  Result<Answer> after(const Result<bool>& taken, Answer if_refused, Question question) {
    if (!taken) return taken.error();
    if (!*taken) return if_refused;
    const OnExit back{[&] { pop(1); }};
    return question();
  }

  template <std::invocable Question>
  std::invoke_result_t<Question> after_plain_text(Question question) {
    push_plain_text();
    const OnExit back{[&] { pop(1); }};
    return question();
  }

  template <std::invocable Task>
  Status without_reasoning(Task task) {
    Status status;
    const Result<bool> ran = after<bool>(push_no_reasoning(), false, [&] {
      status = task();
      return true;
    });
    return ran ? status : ran.error();
  }

  /// The tokens that are a part of `text`, or hold all of it, from their start.
  void add_tokens_along(std::string_view text, std::vector<Token>& tokens) const {
    const TokenTrie& trie = index().trie();
    TokenTrie::Node node = TokenTrie::root;
    for (std::size_t at = 0; at < text.size(); ++at) {
      node = trie.child(node, static_cast<std::uint8_t>(text[at]));
      if (node == TokenTrie::none) return;
      const auto found = at + 1 < text.size() ? trie.tokens_at(node) : trie.tokens_under(node);
      tokens.insert(tokens.end(), found.begin(), found.end());
    }
  }

  /// Every token that may end the phase, go on with a begun marker, or finish a character.
  const std::vector<Token>& doubtful_tokens() {
    std::vector<Token>& tokens = doubtful_[static_cast<std::size_t>(here().phase)];
    tokens.clear();
    const std::string_view begun = here().marker_so_far;
    for (const BoundMarker& marker : markers(here().phase)) {
      if (marker.token != no_token) tokens.push_back(marker.token);
      tokens.insert(tokens.end(), marker.tokens->holding.begin(), marker.tokens->holding.end());
      for (std::size_t size = takes_plain_text() ? 1 : 0; size <= begun.size(); ++size) {
        if (!marker.text.starts_with(begun.substr(begun.size() - size))) continue;
        add_tokens_along(std::string_view{marker.text}.substr(size), tokens);
      }
    }
    for (const BoundMarker& trigger : rules_->triggers) {
      if (trigger.token != no_token) tokens.push_back(trigger.token);
    }
    for (unsigned byte = 0x80; byte < 0xC0 && !here().partial_char.empty(); ++byte) {
      add_tokens_along(std::string(1, static_cast<char>(byte)), tokens);
    }
    return tokens;
  }

  /// The lowest bytes that finish a character that has been begun.
  [[nodiscard]] std::string rest_of_char() const {
    if (here().partial_char.empty()) return {};
    std::string whole;
    append_utf8(whole, read_utf8(here().partial_char).low);
    return whole.substr(here().partial_char.size());
  }

  /// `completion` ends in `bytes` and then `token`. Appends what completes the text from there.
  Result<bool> complete_after(Completion& completion, std::string_view bytes, Token token) {
    return after<bool>(push(no_token, bytes), false, [&] {
      if (token == no_token) return complete(completion);
      return after<bool>(push_token(token), false, [&] { return complete(completion); });
    });
  }

  /// The completion that leaves the phase by this marker: as its token if it has one.
  Result<bool> complete_through(const BoundMarker& marker, Completion& way) {
    const std::string& begun = here().marker_so_far;
    std::string lead = rest_of_char();
    if (marker.token == no_token) {
      if (!marker.text.starts_with(begun)) return false;
      lead = begun.empty() ? lead + marker.text : marker.text.substr(begun.size());
    }
    way.bytes = lead;
    if (marker.token != no_token) way.add_token(marker.token);
    return complete_after(way, lead, marker.token);
  }

  /// Going without the reasoning fails if the text that follows would begin it after all.
  Result<bool> complete_without_reasoning(Completion& way) {
    Result<bool> known = after<bool>(push_no_reasoning(), false, [&] { return complete(way); });
    if (!known || !*known) return known;
    const BoundMarker& begin = rules_->begin[0];
    if (begin.token == no_token) return !(here().marker_so_far + way.bytes).starts_with(begin.text);
    if (!way.tokens.empty() && way.tokens[0].offset == 0) return way.tokens[0].token != begin.token;
    const std::string_view spelled = rules_->vocabulary.bytes(begin.token);
    return spelled.empty() || !way.bytes.starts_with(spelled);
  }

  /// A completion for each way to leave the phase.
  Result<std::vector<Completion>> ways_out() {
    const std::span<const BoundMarker> exits = markers(here().phase);
    std::vector<Completion> ways;
    for (std::size_t at = 0; at < exits.size() + (here().phase == Phase::opening ? 1 : 0); ++at) {
      Completion way;
      const Result<bool> known =
          at < exits.size() ? complete_through(exits[at], way) : complete_without_reasoning(way);
      if (!known) return known.error();
      if (*known) ways.push_back(std::move(way));
    }
    return ways;
  }

  Result<Count> size_left() {
    Completion completion;
    const Result<bool> known = complete(completion);
    if (!known) return known.error();
    return *known ? static_cast<Count>(completion.size()) : unknown_size;
  }

  /// A token that stays in the phase leaves at most a character's rest, and the longest way out.
  Result<Count> bound_in_free_text() {
    constexpr std::size_t longest_rest_of_char = 3;
    const std::size_t exits = markers(here().phase).size();
    const Result<std::vector<Completion>> ways = after_plain_text([&] { return ways_out(); });
    if (!ways) return ways.error();
    if (ways->size() < exits) return unknown_size;
    std::size_t longest = 0;
    for (const Completion& way : *ways) longest = (std::max)(longest, way.size());
    return static_cast<Count>(longest_rest_of_char + longest);
  }

  std::array<std::vector<Token>, 3> doubtful_;  // scratch, for each phase before the grammar
};

}  // namespace tokendraw::detail
