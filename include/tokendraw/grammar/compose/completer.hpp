#pragma once

// Finishes a composed text in few bytes. Each strand finishes its own node, and then follows the
// program's shortest way to the end of its rule, and so on out through its calls. The shortest of
// these wins, and among equals the first.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/compose/analysis.hpp"
#include "tokendraw/grammar/compose/stepper.hpp"
#include "tokendraw/grammar/index/spell.hpp"

namespace tokendraw::detail::compose {

/// The shortest texts of a program's nodes. Only budgets need them, so they are made on first use.
class ShortestTexts {
 public:
  struct Table {
    std::vector<Completion> parts;
    Distances distances;
  };

  Result<const Table*> get(const Program& program, const Vocabulary& vocabulary) {
    const std::lock_guard lock{mutex_};
    if (table_) return table_.get();
    std::vector<Completion> parts(program.parts.size());
    std::vector<Count> sizes;
    for (const ForeignPart& part : program.parts) {
      Result<std::unique_ptr<Parser>> parser = part.start(vocabulary);
      if (!parser) return parser.error();
      (*parser)->step_work().restart();
      Completion& text = parts[sizes.size()];
      const Result<bool> is_known = (*parser)->complete(text);
      if (!is_known) return is_known.error();
      sizes.push_back(*is_known ? static_cast<Count>(text.size()) : huge_size);
    }
    Work work;  // The same passes were within the limit when the program was built.
    table_ = std::make_unique<Table>(Table{std::move(parts), Distances{program, sizes, work}});
    return table_.get();
  }

 private:
  std::mutex mutex_;
  std::unique_ptr<Table> table_;
};

class Completer {
 public:
  /// Some text, and the parse that goes on after it.
  struct Way {
    Completion head{};
    Parse then{};
    Count size = unknown_size;  ///< With all that must follow.
  };

  Completer(Places& places, Stepper& stepper, ShortestTexts& shortest)
      : places_{places}, stepper_{stepper}, program_{places.program}, shortest_{shortest} {}

  /// Must come before any call but `complete`.
  Status prepare() {
    if (table_ == nullptr) {
      const Result<const ShortestTexts::Table*> table = shortest_.get(program_, places_.vocabulary);
      if (!table) return table.error();
      table_ = *table;
    }
    measure_calls();
    return places_.work.status();
  }

  /// As `Parser::complete`.
  Result<bool> complete(Completion& out) {
    if (places_.is_complete()) return true;
    if (const Status prepared = prepare(); !prepared) return prepared.error();
    Way best;
    std::vector<Way> of_runs;
    for (std::size_t at = 0; at < places_.strands().size(); ++at) {
      const Strand strand = places_.strands()[at];
      if (stepper_.is_short_of_tokens(strand)) return finish_char_first(strand, out);
      Result<Way> way = way_of(strand);
      if (!way) return way.error();
      if (at > 0 && runs_into_cut(*way)) continue;
      if (strand.run != none && places_.strands().size() > 1) of_runs.push_back(*way);
      if (way->size < best.size) best = std::move(*way);
    }
    // A run's bound on its completions counts tokens, so no way with more of those may beat its
    // own.
    for (Way& way : of_runs) {
      if (tokens_of(way) < tokens_of(best)) best = std::move(way);
    }
    if (!write(best, out)) return false;
    if (const Status status = places_.work.status(); !status) return status.error();
    return true;
  }

  /// The way after a strand's node.
  [[nodiscard]] Way way_after(const Parse& parse, Completion head = {}) const {
    return way_on(parse.at(places_.node_of(parse).next), std::move(head));
  }

  /// The shortest way out of free text.
  [[nodiscard]] Way way_out(const Parse& parse, const TextPlace& place) const {
    const TextPart& text = program_.texts[places_.node_of(parse).item];
    const std::string rest = *text.reader->rest_of_char(place);
    Way best = way_after(parse, {rest, {}});
    const std::size_t begun = text.reader->begun_bytes(place);
    for (std::size_t number = 0; number < text.exits.size(); ++number) {
      if (!text.exits[number].is_completion || !text.reader->is_on_way_to(number, place)) continue;
      const std::string head =
          (begun == 0 ? rest : "") + text.reader->trigger(number).substr(begun);
      Way way = way_on(parse.at(text.exits[number].next), {head, {}});
      if (way.size < best.size) best = std::move(way);
    }
    return best;
  }

  /// The most that `way_out` can take at any place of the text.
  [[nodiscard]] Count longest_way_out(const Parse& parse) const {
    constexpr Count longest_rest_of_char = 3;
    const TextPart& text = program_.texts[places_.node_of(parse).item];
    Count longest = way_after(parse).size;
    if (longest == unknown_size) {
      longest = 0;
      for (std::size_t number = 0; number < text.exits.size(); ++number) {
        const Way way =
            way_on(parse.at(text.exits[number].next), {text.reader->trigger(number), {}});
        longest = (std::max)(longest, way.size);
      }
    }
    return add_sizes(longest, longest_rest_of_char);
  }

  /// False if the way is unknown or too long.
  bool write(const Way& way, Completion& out) {
    if (std::cmp_greater(way.size, Completion::max_bytes)) return false;
    out.append(way.head);
    for (Parse parse = way.then;;) {
      const Rule& rule = program_.rules[places_.node_of(parse).rule];
      write_rounds({parse.node, &rule, rule.min - parse.round}, out);
      const Call& call = places_.ancestry.calls[parse.call];
      if (call.rest_size == 0) return true;
      parse = call.waiters[call.rest_waiter];
    }
  }

 private:
  /// What is left to write of a rule: this round from `node` on, and so many rounds more.
  struct Owed {
    NodeId node;
    const Rule* rule;
    Count rounds;
  };

  [[nodiscard]] Count size_from(const Parse& parse) const {
    if (parse.node == none) return unknown_size;
    const Distances& distances = table_->distances;
    const Rule& rule = program_.rules[places_.node_of(parse).rule];
    const Count rounds = times_size(rule.min - parse.round, distances.from(rule.body));
    return add_sizes(add_sizes(distances.from(parse.node), rounds),
                     places_.ancestry.calls[parse.call].rest_size);
  }

  [[nodiscard]] Way way_on(const Parse& parse, Completion head) const {
    const Count size = add_sizes(static_cast<Count>(head.size()), size_from(parse));
    return {std::move(head), parse, size};
  }

  /// A call waits only on those before it, and on those that began at the same offset.
  void measure_calls() {
    std::vector<Call>& calls = places_.ancestry.calls;
    std::size_t first = calls.size();
    while (!calls[first - 1].is_measured) --first;
    for (bool has_changed = first < calls.size(); std::exchange(has_changed, false);) {
      for (std::size_t at = first; at < calls.size(); ++at) {
        Call& call = calls[at];
        places_.work.spend(call.waiters.size());
        for (std::size_t waiter = 0; waiter < call.waiters.size(); ++waiter) {
          const Count size = size_from(call.waiters[waiter]);
          if (size >= call.rest_size) continue;
          call.rest_size = size;
          call.rest_waiter = waiter;
          has_changed = true;
        }
      }
    }
    for (; first < calls.size(); ++first) calls[first].is_measured = true;
  }

  Result<Way> way_of(const Strand& strand) {
    const Node& node = places_.node_of(strand);
    places_.work.spend(4);
    if (node.kind == NodeKind::text) return way_out(strand, strand.text);
    Completion head;
    if (node.kind == NodeKind::bytes) head.bytes = program_.words[node.item].substr(strand.read);
    if (node.kind == NodeKind::token) head.add_token(program_.token_classes[node.item].example());
    if (node.kind != NodeKind::foreign) return way_after(strand, std::move(head));
    if (strand.run == none) return way_on(strand, {});
    const Result<bool> is_known =
        places_.ask(strand.run, [&](Parser& run) { return run.complete(head); });
    if (!is_known) return is_known.error();
    return *is_known ? way_after(strand, std::move(head)) : Way{};
  }

  Count tokens_of(const Way& way) {
    Completion text;
    if (!write(way, text)) return unknown_size;
    const auto tokens = spell(*program_.index, text, unknown_size, places_.work);
    return tokens ? std::ssize(*tokens) : unknown_size;
  }

  /// Bare bytes might be spelled in more tokens than the strand has left, so it names the token.
  Result<bool> finish_char_first(const Strand& strand, Completion& out) {
    const Result<Token> token = stepper_.token_to_finish(strand);
    if (!token) return token.error();
    if (*token == no_token) return false;
    if (Result<bool> taken = stepper_.push(*token); !taken || !*taken) return taken;
    const OnExit back{[&] { places_.pop(1); }};
    out.add_token(*token);
    return complete(out);
  }

  /// Whether the marker that opens the reasoning would read the way's first bytes, and so cut it
  /// off. That marker's strand is the first.
  bool runs_into_cut(const Way& way) {
    const Strand& first = places_.strands()[0];
    const Node& node = places_.node_of(first);
    Completion text;
    if (!program_.leads_to_cut(node) || !write(way, text)) return false;
    if (node.kind == NodeKind::bytes)
      return text.bytes.starts_with(std::string_view{program_.words[node.item]}.substr(first.read));
    const Token token = program_.token_classes[node.item].example();
    if (!text.tokens.empty() && text.tokens[0].offset == 0) return text.tokens[0].token == token;
    const std::string_view spelled = places_.vocabulary.bytes(token);
    return !spelled.empty() && text.bytes.starts_with(spelled);
  }

  void write_rounds(Owed first, Completion& out) {
    const Distances& distances = table_->distances;
    for (owed_.assign(1, first); !owed_.empty() && places_.work.spend(1);) {
      Owed& owed = owed_.back();
      if (distances.from(owed.node) > 0) {
        write_node(out);
      } else if (owed.rounds-- > 0 && distances.from(owed.rule->body) > 0) {
        owed.node = owed.rule->body;
      } else {
        owed_.pop_back();
      }
    }
  }

  /// Writes the innermost rule's next node, and moves on.
  void write_node(Completion& out) {
    const Node& node = program_.nodes[owed_.back().node];
    const std::uint32_t turn = table_->distances.turn_at(owed_.back().node);
    owed_.back().node = node.kind == NodeKind::fork ? turn : node.next;
    if (node.kind == NodeKind::bytes) out.bytes += program_.words[node.item];
    if (node.kind == NodeKind::token) out.add_token(program_.token_classes[node.item].example());
    if (node.kind == NodeKind::foreign) out.append(table_->parts[node.item]);
    if (node.kind == NodeKind::text && turn != none) {
      out.bytes += program_.texts[node.item].reader->trigger(turn);
      owed_.back().node = program_.texts[node.item].exits[turn].next;
    }
    if (node.kind == NodeKind::call) {
      const Rule& rule = program_.rules[node.item];
      owed_.push_back({rule.round, &rule, rule.min});
    }
  }

  Places& places_;
  Stepper& stepper_;
  const Program& program_;
  ShortestTexts& shortest_;
  const ShortestTexts::Table* table_ = nullptr;
  std::vector<Owed> owed_;  // scratch: the innermost rule is last
};

}  // namespace tokendraw::detail::compose
