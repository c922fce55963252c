#pragma once

// What can be known of a program's nodes before any text. A node is mostly made after those that
// follow it, so each answer settles in a few passes: one more for each loop inside a loop.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tokendraw/grammar/compose/program.hpp"

namespace tokendraw::detail::compose {

/// Sums of sizes stop here, far above `Completion::max_bytes`.
inline constexpr Count huge_size = Count{1} << 30;

inline Count add_sizes(Count a, Count b) {
  return a == unknown_size || b == unknown_size ? unknown_size : (std::min)(a + b, huge_size);
}

inline Count times_size(Count rounds, Count size) {
  if (rounds <= 0) return 0;
  return size == unknown_size ? size : (std::min)((std::min)(rounds, huge_size) * size, huge_size);
}

/// The shortest text from each node to the end of its rule's round.
class Distances {
 public:
  /// `part_sizes` has the size of each foreign part's shortest text.
  Distances(const Program& program, std::span<const Count> part_sizes, Work& work)
      : ways_(program.nodes.size()) {
    for (bool has_changed = true; has_changed && work.spend(ways_.size());) {
      has_changed = false;
      for (std::size_t at = 0; at < ways_.size(); ++at) {
        const Way way = best_way(program, program.nodes[at], part_sizes);
        if (way.size >= ways_[at].size) continue;
        ways_[at] = way;
        has_changed = true;
      }
    }
  }

  /// `unknown_size` if there is no such text.
  [[nodiscard]] Count from(NodeId node) const {
    return node == none ? unknown_size : ways_[node].size;
  }

  /// Where that text goes at a fork, or by which trigger it leaves a free text: none for no
  /// trigger.
  [[nodiscard]] std::uint32_t turn_at(NodeId node) const { return ways_[node].turn; }

 private:
  struct Way {
    Count size = unknown_size;
    std::uint32_t turn = none;
  };

  [[nodiscard]] Way best_way(const Program& program, const Node& node,
                             std::span<const Count> part_sizes) const {
    const auto then_next = [&](Count size) { return Way{add_sizes(size, from(node.next))}; };
    Way best;
    switch (node.kind) {
      case NodeKind::round: return {0};
      case NodeKind::bytes: return then_next(std::ssize(program.words[node.item]));
      case NodeKind::token: return then_next(1);
      case NodeKind::foreign: return then_next(part_sizes[node.item]);
      case NodeKind::call:
        return then_next(
            times_size(program.rules[node.item].min, from(program.rules[node.item].body)));
      case NodeKind::text: return out_of_text(program.texts[node.item], then_next(0));
      case NodeKind::fork:
        for (const NodeId branch : program.forks[node.item]) {
          if (from(branch) < best.size) best = {from(branch), branch};
        }
        return best;
      default: return then_next(0);
    }
  }

  [[nodiscard]] Way out_of_text(const TextPart& text, Way best) const {
    for (std::uint32_t number = 0; number < text.exits.size(); ++number) {
      const TextExit exit = text.exits[number];
      const Count size = add_sizes(std::ssize(text.reader->trigger(number)), from(exit.next));
      if (exit.is_completion && size < best.size) best = {size, number};
    }
    return best;
  }

  std::vector<Way> ways_;
};

/// Sets `is_live`, and lets a repeat whose body may be empty owe no rounds.
inline void find_live_nodes(Program& program, Work& work) {
  std::vector<Count> sizes;
  sizes.reserve(program.parts.size());
  for (const ForeignPart& part : program.parts)
    sizes.push_back(part.may_be_empty ? 0 : part.first_bytes.empty() ? unknown_size : 1);
  const Distances distances{program, sizes, work};
  for (NodeId node = 0; node < program.nodes.size(); ++node)
    program.is_live.push_back(distances.from(node) != unknown_size);
  for (Rule& rule : program.rules) {
    if (rule.max > 1 && distances.from(rule.body) == 0) rule.min = 0;
  }
}

/// Sets `first_bytes`. What follows any call of a rule counts as following each.
inline void find_first_bytes(Program& program, Work& work) {
  std::vector<ByteSet>& first = program.first_bytes;
  first.resize(program.nodes.size());
  bool has_changed = true;
  const auto add = [&](NodeId node, const ByteSet& more) {
    const ByteSet before = first[node];
    has_changed = (first[node] |= more) != before || has_changed;
  };
  const auto visit = [&](NodeId at, const Node& node) {
    ByteSet own;
    switch (node.kind) {
      case NodeKind::token: return;  // It never begins inside another token.
      case NodeKind::bytes: own.add(static_cast<std::uint8_t>(program.words[node.item][0])); break;
      case NodeKind::text: own.add_range(0, 255); break;
      case NodeKind::foreign:
        own = program.parts[node.item].first_bytes;
        if (program.parts[node.item].may_be_empty) own |= first[node.next];
        break;
      case NodeKind::fork:
        for (const NodeId branch : program.forks[node.item]) own |= first[branch];
        break;
      case NodeKind::call:
        add(program.rules[node.item].round, first[node.next]);
        own = first[program.rules[node.item].body];
        if (program.rules[node.item].min == 0) own |= first[node.next];
        break;
      case NodeKind::round:
        if (program.rules[node.rule].max > 1) own = first[program.rules[node.rule].body];
        break;
      default: own = first[node.next];
    }
    add(at, own);
  };
  while (std::exchange(has_changed, false) && work.spend(first.size())) {
    for (NodeId at = 0; at < first.size(); ++at) visit(at, program.nodes[at]);
  }
}

}  // namespace tokendraw::detail::compose
