#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tokendraw::detail {

/// Looks for many strings in a stream at once, at a constant amortised cost a byte however many
/// they are (Aho and Corasick). It is a trie of the strings, 17 bytes a node, and never changes:
/// the reader keeps the `State`.
class StringFinder {
 public:
  /// The longest end of the stream that begins one of the strings: a node of the trie.
  using State = std::uint32_t;
  static constexpr State start = 0;
  static constexpr std::uint64_t max_total_bytes = (std::numeric_limits<State>::max)() - 2;

  struct Found {
    std::size_t index;  ///< Of equal strings, the first.
    std::size_t size;
  };

  /// No string is empty, and together they have at most `max_total_bytes`.
  explicit StringFinder(const std::vector<std::string>& strings) {
    std::vector<std::uint32_t> sorted(strings.size());
    std::iota(sorted.begin(), sorted.end(), 0U);
    std::sort(sorted.begin(), sorted.end(),
              [&](std::uint32_t a, std::uint32_t b) { return strings[a] < strings[b]; });
    sizes_.reserve(strings.size());
    for (const std::string& string : strings)
      sizes_.push_back(static_cast<std::uint32_t>(string.size()));
    build_trie(strings, sorted);
    link_fallbacks();
  }

  [[nodiscard]] State after(State state, char byte) const {
    for (;; state = nodes_[state].fallback) {
      const auto first = labels_.begin() + static_cast<std::ptrdiff_t>(nodes_[state].children);
      const auto last = labels_.begin() + static_cast<std::ptrdiff_t>(nodes_[state + 1].children);
      const auto child = std::find(first, last, byte);
      if (child != last) return static_cast<State>(child - labels_.begin());
      if (state == start) return start;
    }
  }

  /// Every number below it is a state.
  [[nodiscard]] std::size_t size() const { return labels_.size(); }

  /// How many bytes at the end of the stream begin a string.
  [[nodiscard]] std::size_t matched(State state) const { return nodes_[state].depth; }

  /// The longest string in which the stream ends.
  [[nodiscard]] std::optional<Found> found(State state) const {
    const std::uint32_t index = nodes_[state].ending;
    if (index == none) return std::nullopt;
    return Found{index, sizes_[index]};
  }

 private:
  static constexpr std::uint32_t none = (std::numeric_limits<std::uint32_t>::max)();

  struct PrefixNode {
    std::uint32_t depth = 0;
    State children = 0;           ///< The first. They end where the next node's begin.
    State fallback = start;       ///< The node of the longest proper end of this node's text.
    std::uint32_t ending = none;  ///< The longest string in which this node's text ends.
  };

  static std::size_t count_nodes(const std::vector<std::string>& strings,
                                 const std::vector<std::uint32_t>& sorted) {
    std::size_t count = 1;
    for (std::size_t at = 0; at < sorted.size(); ++at) {
      const std::string& string = strings[sorted[at]];
      auto unshared = string.begin();
      if (at > 0) {
        const std::string& last = strings[sorted[at - 1]];
        unshared = std::mismatch(string.begin(), string.end(), last.begin(), last.end()).first;
      }
      count += static_cast<std::size_t>(string.end() - unshared);
    }
    return count;
  }

  /// Numbers the nodes level by level. The strings below a node are a run of `sorted`.
  void build_trie(const std::vector<std::string>& strings,
                  const std::vector<std::uint32_t>& sorted) {
    using Runs = std::vector<std::pair<std::uint32_t, std::uint32_t>>;
    nodes_.resize(count_nodes(strings, sorted) + 1);
    labels_.reserve(nodes_.size());
    labels_.push_back(0);
    Runs level{{0U, static_cast<std::uint32_t>(sorted.size())}};
    Runs next;
    for (std::uint32_t depth = 0, state = start; !level.empty(); ++depth) {
      for (const auto& [first, last] : level) {
        PrefixNode& node = nodes_[state++];
        node = {depth, static_cast<State>(labels_.size())};
        for (std::uint32_t at = first; at < last; ++at) {
          const std::string& string = strings[sorted[at]];
          if (string.size() == depth) {
            node.ending = (std::min)(node.ending, sorted[at]);
          } else if (labels_.size() > node.children && labels_.back() == string[depth]) {
            ++next.back().second;
          } else {
            labels_.push_back(string[depth]);
            next.emplace_back(at, at + 1);
          }
        }
      }
      level.swap(next);
      next.clear();
    }
    nodes_.back().children = static_cast<State>(labels_.size());
  }

  /// A fallback is shallower than its node, so it is always complete by the time it is needed.
  void link_fallbacks() {
    for (State parent = start + 1; parent < labels_.size(); ++parent) {
      for (State state = nodes_[parent].children; state < nodes_[parent + 1].children; ++state) {
        PrefixNode& node = nodes_[state];
        node.fallback = after(nodes_[parent].fallback, labels_[state]);
        if (node.ending == none) node.ending = nodes_[node.fallback].ending;
      }
    }
  }

  std::vector<PrefixNode> nodes_;     ///< With one more, which ends the children of the last.
  std::vector<char> labels_;          ///< The byte that leads to each node.
  std::vector<std::uint32_t> sizes_;  ///< Of each string.
};

}  // namespace tokendraw::detail
