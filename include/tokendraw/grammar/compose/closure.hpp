#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "tokendraw/grammar/compose/ancestry.hpp"
#include "tokendraw/grammar/compose/runs.hpp"
#include "tokendraw/grammar/limits.hpp"
#include "tokendraw/grammar/regex/memo.hpp"

namespace tokendraw::detail::compose {

/// A parse at a node that reads, and how far it has come there.
struct Strand : Parse {
  std::uint32_t read = 0;  ///< Bytes of a word.
  TextPlace text{};
  RunId run = none;  ///< None until a foreign part reads something.
  Count tokens = 0;  ///< Those that a part with a limit has taken.
  // Within a step.
  std::size_t entered = 0;  ///< The byte of the token at which it came to the node.
};

/// Collects the strands at one offset of the text: those that read on, and all that follow without
/// reading from parses that left a node.
///
/// They stay in order of preference, as in Pike's regex machine: a part that goes on comes before
/// what follows it, and a fork's branches come in turn. Of two with the same future, the first
/// wins.
class Closure {
 public:
  std::vector<Strand> strands;
  MarkId complete_marks = none;  ///< Of the first parse that ends the whole text here, if any.
  bool is_cut = false;           ///< A cut has ended all that the caller has yet to bring.

  /// `offset` counts from the start of the text, and `entered` from that of the token.
  void begin(const Program& program, Ancestry& ancestry, std::size_t offset, std::size_t entered) {
    program_ = &program;
    ancestry_ = &ancestry;
    offset_ = offset;
    entered_ = entered;
    first_call_ = ancestry.sizes().calls;
    is_cut = false;
    visits_ = 0;
    clear();
  }

  [[nodiscard]] Count visits() const { return visits_; }

  /// Adds a strand, unless one with the same future is there. `run_key` tells where its run stands.
  bool keep(const Strand& strand, std::uint64_t run_key = 0) {
    if (!is_new(hash_words({key_of(strand), progress_of(strand), run_key,
                            static_cast<std::uint64_t>(strand.tokens)}))) {
      return false;
    }
    strands.push_back(strand);
    return true;
  }

  /// For a strand that can have no equal, or none that can be known yet.
  void keep_unchecked(const Strand& strand) {
    ++visits_;
    strands.push_back(strand);
  }

  void reach(const Parse& parse) {
    pending_.assign(1, parse);
    while (!pending_.empty() && visits_ <= GrammarLimits::max_parses) {
      const Parse next = pending_.back();
      pending_.pop_back();
      if (program_->is_live[next.node] && is_new(key_of(next))) visit(next);
    }
  }

  /// Gives the calls that began here their keys. They may wait on each other, so all go into each.
  void finish() {
    std::vector<Call>& calls = ancestry_->calls;
    std::uint64_t all = 0;
    for (std::size_t at = first_call_; at < calls.size(); ++at) {
      for (const Parse& waiter : calls[at].waiters)
        all = hash_words({all, calls[at].key, key_of(waiter)});
    }
    for (std::size_t at = first_call_; at < calls.size(); ++at)
      calls[at].key = hash_words({all, calls[at].key});
  }

  static std::uint64_t progress_of(const Strand& strand) {
    const CharRest rest = strand.text.rest;
    const std::uint64_t utf8 = std::uint64_t{rest.bytes} << 16 | std::uint64_t{rest.low} << 8;
    return Memo::key(strand.read + strand.text.begun, 0) | utf8 | rest.high;
  }

 private:
  /// Most offsets see fewer keys than this, which a scan finds faster than a table.
  static constexpr std::size_t few_keys = 16;

  void clear() {
    strands.clear();
    complete_marks = none;
    first_keys_.clear();
    if (std::exchange(has_tables_, false)) {
      later_keys_.clear();
      by_rule_.clear();
    }
  }

  [[nodiscard]] std::uint64_t key_of(const Parse& parse) const {
    return hash_words({Memo::key(parse.node, parse.round), ancestry_->calls[parse.call].key});
  }

  bool is_new(std::uint64_t key) {
    ++visits_;
    if (std::find(first_keys_.begin(), first_keys_.end(), key) != first_keys_.end()) return false;
    if (first_keys_.size() < few_keys) {
      first_keys_.push_back(key);
      return true;
    }
    has_tables_ = true;
    return later_keys_.insert(key);
  }

  void visit(const Parse& parse) {
    const Node& node = program_->nodes[parse.node];
    Parse next = parse.at(node.next);
    switch (node.kind) {
      case NodeKind::fork:
        for (auto branch = program_->forks[node.item].rbegin();
             branch != program_->forks[node.item].rend(); ++branch) {
          pending_.push_back(parse.at(*branch));
        }
        return;
      case NodeKind::call: return call(node.item, next);
      case NodeKind::round: return end_round(parse, node.rule);
      case NodeKind::open:
        next.marks = ancestry_->add({Mark::Kind::open, node.item, parse.marks, offset_});
        break;
      case NodeKind::close:
        next.marks = ancestry_->add({Mark::Kind::close, 0, parse.marks, offset_});
        break;
      case NodeKind::cut:
        clear();
        pending_.clear();
        is_cut = true;
        break;
      default:
        if (!enter(parse, node)) return;
    }
    pending_.push_back(next);
  }

  /// For a node that reads. Whether it may also read nothing.
  bool enter(const Parse& parse, const Node& node) {
    Strand strand{parse};
    strand.entered = entered_;
    if (node.kind == NodeKind::text) {
      const TextPart& text = program_->texts[node.item];
      if (text.max_tokens > 0 || text.is_reasoning) keep(strand);
      return node.next != none;
    }
    if (node.kind != NodeKind::foreign) {
      strands.push_back(strand);
      return false;
    }
    const ForeignPart& part = program_->parts[node.item];
    if (part.max_tokens > 0 || !part.may_be_empty) strands.push_back(strand);
    return part.may_be_empty;
  }

  void call(std::uint32_t rule, const Parse& waiter) {
    std::vector<Call>& calls = ancestry_->calls;
    has_tables_ = true;
    CallId id = by_rule_.find(rule);
    if (id == Memo::missing) {
      id = static_cast<CallId>(calls.size());
      calls.push_back({rule, hash_words({rule})});
      by_rule_[rule] = id;
      pending_.push_back({program_->rules[rule].round, 0, id, 0});
    }
    calls[id].waiters.push_back(waiter);
    if (calls[id].empty_marks != none) resume(waiter, calls[id].empty_marks);
  }

  void resume(Parse waiter, MarkId marks) {
    waiter.marks = ancestry_->join(waiter.marks, marks);
    pending_.push_back(waiter);
  }

  void end_round(const Parse& parse, std::uint32_t number) {
    const Rule& rule = program_->rules[number];
    if (parse.round >= rule.min) {
      // One round more can do nothing new. This also ends the rounds of an empty body.
      is_new(key_of({parse.node, parse.round + 1, parse.call}));
      end_call(parse);
    }
    if (parse.round >= rule.max) return;
    const bool counts = rule.max != unlimited || parse.round < rule.min;
    pending_.push_back({rule.body, parse.round + (counts ? 1 : 0), parse.call, parse.marks});
  }

  void end_call(const Parse& parse) {
    if (parse.call == 0 && complete_marks == none) complete_marks = parse.marks;
    Call& ended = ancestry_->calls[parse.call];
    if (parse.call >= first_call_ && ended.empty_marks == none) ended.empty_marks = parse.marks;
    for (auto waiter = ended.waiters.rbegin(); waiter != ended.waiters.rend(); ++waiter)
      resume(*waiter, parse.marks);
  }

  const Program* program_ = nullptr;
  Ancestry* ancestry_ = nullptr;
  std::size_t offset_ = 0;
  std::size_t entered_ = 0;
  CallId first_call_ = 0;  // of those that began here
  Count visits_ = 0;
  std::vector<Parse> pending_;
  std::vector<std::uint64_t> first_keys_;  // of the parses and strands that were seen
  Memo later_keys_;
  Memo by_rule_;  // the calls that began here
  bool has_tables_ = false;
};

}  // namespace tokendraw::detail::compose
