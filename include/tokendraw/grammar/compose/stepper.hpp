#pragma once

// Moves all strands of a place over a token, a byte at a time.
//
// A foreign part takes the whole token in one step of its run, at the last byte. Before that it is
// asked only where it might end: after its closers, and before a byte that can follow it. So inside
// a schema a step costs little more than the schema's own.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/compose/places.hpp"

namespace tokendraw::detail::compose {

class Stepper {
 public:
  explicit Stepper(Places& places) : places_{places}, program_{places.program} {}

  /// Adds the place at which a text begins with `node`, which is in the body of the whole text.
  Status begin_at(NodeId node) {
    next_.begin(program_, places_.ancestry, 0, 0);
    next_.reach({.node = node, .round = 1});
    if (next_.visits() > GrammarLimits::max_parses) return too_many_parses();
    next_.finish();
    places_.push(next_.strands, next_.complete_marks);
    return {};
  }

  /// As `Parser::push`.
  Result<bool> push(Token token, std::string_view bytes) {
    const OnExit back{[&] { end_step(); }};
    Result<bool> taken = move_over(token, bytes);
    if (!taken || !*taken || token == no_token) return taken;
    end_step();
    OnExit undo{[&] { places_.pop(1); }};
    Result<bool> goes_on = settle();
    if (goes_on && *goes_on) undo.dismiss();
    return goes_on;
  }

  /// As `Parser::settle`. It drops the strands that cannot finish their character in time.
  Result<bool> settle() {
    for (std::size_t at = places_.strands().size(); at-- > 0;) {
      if (!is_short_of_tokens(places_.strands()[at])) continue;
      const Result<Token> way = token_to_finish(places_.strands()[at]);
      if (!way) return way.error();
      if (*way == no_token) places_.remove(at);
    }
    return !places_.strands().empty() || places_.is_complete();
  }

  /// Whether the strand is inside a character, and has fewer tokens left than that lacks bytes.
  [[nodiscard]] bool is_short_of_tokens(const Strand& strand) const {
    return strand.text.rest.bytes > 0 && strand.text.rest.bytes > places_.tokens_left(strand) &&
           !program_.texts[places_.node_of(strand).item].is_reasoning;
  }

  /// For such a strand, a token after which it can still finish, or `no_token`.
  Result<Token> token_to_finish(Strand strand) {
    if (places_.tokens_left(strand) <= 0) return no_token;
    places_.push({&strand, 1}, none);
    const OnExit back{[&] { places_.pop(1); }};
    const TokenTrie& trie = program_.index->trie();
    for (std::uint8_t byte = strand.text.rest.low; byte <= strand.text.rest.high; ++byte) {
      const TokenTrie::Node node = trie.child(TokenTrie::root, byte);
      if (node == TokenTrie::none) continue;
      for (const Token token : trie.tokens_under(node)) {
        const Result<bool> taken = takes(token);
        if (!taken) return taken.error();
        if (*taken) return token;
      }
    }
    return no_token;
  }

  Result<bool> push(Token token) { return push(token, places_.vocabulary.bytes(token)); }

  Result<bool> takes(Token token) {
    Result<bool> taken = push(token);
    if (taken && *taken) places_.pop(1);
    return taken;
  }

 private:
  /// A run that this step has offered the token.
  struct TouchedRun {
    RunId run = none;
    bool has_stepped = false;
  };

  static Error too_many_parses() {
    return make_error(ErrorCode::limit_exceeded, "grammar: this step opens more than ",
                      GrammarLimits::max_parses, " parses; make the grammar less ambiguous");
  }

  [[nodiscard]] bool is_last_byte() const { return at_ + 1 >= bytes_.size(); }

  Result<bool> move_over(Token token, std::string_view bytes) {
    token_ = token;
    bytes_ = bytes;
    if (!program_.capture_names.empty()) add_text();
    now_.assign(places_.strands().begin(), places_.strands().end());
    for (Strand& strand : now_) strand.entered = 0;
    for (at_ = first_byte_of_note();; ++at_) {
      const std::size_t bytes_left = is_last_byte() ? 0 : bytes.size() - at_ - 1;
      const std::size_t offset = places_.text.empty() ? 0 : places_.text.size() - bytes_left;
      next_.begin(program_, places_.ancestry, offset, at_ + 1);
      for (std::size_t at = 0; at < now_.size() && !next_.is_cut; ++at) {
        if (const Status moved = move(now_[at]); !moved) return moved.error();
      }
      if (next_.visits() > GrammarLimits::max_parses) return too_many_parses();
      if (!places_.work.spend(std::ssize(now_) + next_.visits()))
        return places_.work.status().error();
      next_.finish();
      if (is_last_byte() || next_.strands.empty()) break;
      now_.swap(next_.strands);
    }
    if (!is_last_byte() || (next_.strands.empty() && next_.complete_marks == none)) return false;
    places_.push(next_.strands, next_.complete_marks);
    is_kept_ = true;
    return true;
  }

  /// Passes over the bytes after which a lone foreign part cannot end.
  [[nodiscard]] std::size_t first_byte_of_note() const {
    const bool is_lone = now_.size() == 1 && now_[0].run != none;
    if (!is_lone || bytes_.empty() || places_.tokens_left(now_[0]) <= 0) return 0;
    const ByteSet& follow = program_.first_bytes[places_.node_of(now_[0]).next];
    std::size_t at = 0;
    while (at + 1 < bytes_.size() && !follow.contains(static_cast<std::uint8_t>(bytes_[at + 1])))
      ++at;
    return at;
  }

  void add_text() {
    places_.text += bytes_;
    if (!bytes_.empty()) return;
    const std::span<const SpecialToken> named = places_.vocabulary.special_tokens();
    const auto below = [&](const SpecialToken& special) { return special.id < token_; };
    const auto found = std::partition_point(named.begin(), named.end(), below);
    if (found != named.end() && found->id == token_) places_.text += found->name;
  }

  /// Undoes what the step did to runs and ancestry, but for what its place now holds.
  void end_step() {
    const std::span<const Strand> held =
        std::exchange(is_kept_, false) ? places_.strands() : std::span<const Strand>{};
    auto strand = held.begin();  // Runs stepped in the order of their strands.
    for (const TouchedRun touched : touched_) {
      if (!touched.has_stepped) continue;
      strand = std::find_if(strand, held.end(), [](const Strand& at) { return at.run != none; });
      if (strand != held.end() && strand->run == touched.run) {
        ++strand;
      } else {
        places_.runs[touched.run].pop(1);
      }
    }
    for (const RunId run : taken_) {
      if (run != none) places_.runs.give_back(run);
    }
    touched_.clear();
    taken_.clear();
    places_.truncate();
  }

  Status move(Strand& strand) {
    const Node& node = places_.node_of(strand);
    if (node.kind == NodeKind::foreign) return move_in_part(strand, node);
    if (node.kind == NodeKind::bytes) move_in_word(strand, node);
    if (node.kind == NodeKind::token) move_in_token(strand, node);
    if (node.kind == NodeKind::text) move_in_text(strand, node);
    return {};
  }

  void move_in_word(Strand& strand, const Node& node) {
    const std::string& word = program_.words[node.item];
    if (bytes_.empty() || word[strand.read] != bytes_[at_]) return;
    if (++strand.read == word.size()) return next_.reach(strand.at(node.next));
    next_.keep_unchecked(strand);
  }

  void move_in_token(const Strand& strand, const Node& node) {
    if (strand.entered > 0 || token_ == no_token) return;
    if (!program_.token_classes[node.item].contains(token_, bytes_.empty())) return;
    if (is_last_byte()) return next_.reach(strand.at(node.next));
    next_.keep_unchecked(strand);
  }

  /// Once reasoning must end, only the last character's rest and the end marker may come.
  [[nodiscard]] bool leads_to_end(const TextPart& text, const TextPlace& place) const {
    const std::string_view marker = text.rest_of_marker(place);
    return marker.empty() ? place.rest.bytes > 0 : marker[0] == bytes_[at_];
  }

  void move_in_text(Strand& strand, const Node& node) {
    const TextPart& text = program_.texts[node.item];
    const bool is_spent = strand.tokens >= text.max_tokens;
    if (bytes_.empty()) {
      if (is_spent || strand.text.rest.bytes > 0 || !is_among(token_, text.ignored)) return;
      strand.text = {};
    } else {
      if (is_spent && !(text.is_reasoning && leads_to_end(text, strand.text))) return;
      const std::size_t exit =
          text.reader->step(strand.text, static_cast<std::uint8_t>(bytes_[at_]));
      if (exit == FreeText::refused) return;
      if (exit != FreeText::goes_on) return next_.reach(strand.at(text.exits[exit].next));
    }
    if (!text.is_reasoning || strand.entered == 0) count_token(strand, text.max_tokens);
    const bool is_between_chars = strand.text.rest.bytes == 0;
    if (text.is_reasoning || strand.tokens < text.max_tokens) next_.keep(strand);
    if (is_between_chars && node.next != none) next_.reach(strand.at(node.next));
  }

  void count_token(Strand& strand, Count max_tokens) const {
    const bool counts = max_tokens != unlimited && token_ != no_token && is_last_byte();
    if (counts && strand.tokens < max_tokens) ++strand.tokens;
  }

  Status move_in_part(Strand& strand, const Node& node) {
    if (strand.run == none) {
      const ByteSet& first = program_.parts[node.item].first_bytes;
      if (!bytes_.empty() && !first.contains(static_cast<std::uint8_t>(bytes_[at_]))) return {};
      RunId& taken = taken_.emplace_back(none);  // First, so that no run can be lost.
      const Result<RunId> run = places_.runs.take(node.item);
      if (!run) return run.error();
      taken = strand.run = *run;
    }
    return is_last_byte() ? step_run(strand, node) : try_to_end(strand, node);
  }

  /// Inside the token: leaves the part, if it can end after this byte.
  Status try_to_end(const Strand& strand, const Node& node) {
    const std::string_view head = bytes_.substr(strand.entered, at_ + 1 - strand.entered);
    const bool is_spent = places_.tokens_left(strand) <= 0;
    const ByteSet& follow = program_.first_bytes[node.next];
    const bool is_worth_asking =
        is_spent || (follow.contains(static_cast<std::uint8_t>(bytes_[at_ + 1])) &&
                     TokenLists::can_close(head, places_.runs[strand.run].closers()));
    const Result<bool> ends = !is_worth_asking ? false : places_.ask(strand.run, [&](Parser& run) {
      Result<bool> taken = run.push(no_token, head);
      if (!taken || !*taken) return taken;
      const OnExit back{[&] { run.pop(1); }};
      return Result<bool>{run.is_complete()};
    });
    if (!ends) return ends.error();
    if (!*ends || !is_spent) next_.keep_unchecked(strand);
    if (*ends) next_.reach(strand.at(node.next));
    return {};
  }

  /// At the token's last byte: the run takes all of the token that is its own.
  Status step_run(Strand& strand, const Node& node) {
    TouchedRun& touched = touched_.emplace_back(TouchedRun{strand.run});
    const Result<bool> taken = places_.ask(strand.run, [&](Parser& run) {
      return run.push(strand.entered == 0 ? token_ : no_token, bytes_.substr(strand.entered));
    });
    if (!taken) return taken.error();
    touched.has_stepped = *taken;
    if (!*taken) return {};
    count_token(strand, program_.parts[node.item].max_tokens);
    const bool ends = places_.runs[strand.run].is_complete();
    const Result<bool> goes_on = ends ? can_go_on(strand, node) : true;
    if (!goes_on) return goes_on.error();
    if (*goes_on) keep_part(strand);
    if (ends) next_.reach(strand.at(node.next));
    return {};
  }

  /// For a part that may end here. The last one stays in any case, since it has the captures.
  Result<bool> can_go_on(const Strand& strand, const Node& node) {
    if (places_.tokens_left(strand) <= 0) return false;
    if (program_.is_last(node)) return true;
    const Result<ByteSet> next =
        places_.ask(strand.run, [](Parser& run) { return run.next_bytes(); });
    if (!next) return next.error();
    return !next->empty();
  }

  /// Runs that began at different offsets often come to the same place, and then become one.
  void keep_part(const Strand& strand) {
    const std::optional<std::uint64_t> key =
        now_.size() == 1 ? std::nullopt
                         : places_.ask(strand.run, [](Parser& run) { return run.place_key(); });
    if (key) {
      next_.keep(strand, *key);
    } else {
      next_.keep_unchecked(strand);
    }
  }

  Places& places_;
  const Program& program_;
  // Of the step that is being taken.
  Token token_ = no_token;
  std::string_view bytes_;
  std::size_t at_ = 0;
  std::vector<Strand> now_;   // before the byte `at_`
  Closure next_;              // after it
  std::vector<RunId> taken_;  // from the idle ones
  std::vector<TouchedRun> touched_;
  bool is_kept_ = false;
};

}  // namespace tokendraw::detail::compose
