#pragma once

// Seeded grammars as plain trees, which print as a regex or as GBNF and share nothing with the
// library.

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

namespace grammar_test {

class Dice {
 public:
  explicit Dice(unsigned seed) : generator_{seed} {}

  int below(std::size_t bound) { return static_cast<int>(generator_() % bound); }
  bool one_in(std::size_t bound) { return below(bound) == 0; }

  template <class Range>
  auto pick(const Range& range) {
    return range[static_cast<std::size_t>(below(std::size(range)))];
  }

 private:
  std::mt19937 generator_;
};

inline std::string encode(char32_t code) {
  if (code < 0x80) return {static_cast<char>(code)};
  const int tails = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::string bytes(1, static_cast<char>((tails == 1   ? 0xC0
                                          : tails == 2 ? 0xE0
                                                       : 0xF0) |
                                         code >> 6 * tails));
  for (int at = tails - 1; at >= 0; --at)
    bytes += static_cast<char>(0x80 | (code >> 6 * at & 0x3F));
  return bytes;
}

inline const std::u32string letters = U"aaabbbcZ \n\"\u00e9\u00ea\u20ac\U0001F980";

struct Tree {
  enum Kind { chars, sequence, choice, repeat, rule };
  Kind kind = sequence;
  std::vector<Tree> parts = {};
  char32_t low = 0;
  char32_t high = 0;
  bool negated = false;
  int min = 0;  // Of a repeat; or the number of a rule.
  int max = 0;  // -1 for no limit.
};

/// Refers to rules from `first_rule` up to `end_rule`.
inline Tree random_tree(Dice& dice, int depth, int first_rule, int end_rule) {
  const int roll = dice.below(depth == 0 ? 4 : 12);
  if (roll < 2 && first_rule < end_rule) {
    return {.kind = Tree::rule,
            .min = first_rule + dice.below(static_cast<std::size_t>(end_rule - first_rule))};
  }
  if (roll < 4) {
    const char32_t first = dice.pick(letters);
    const char32_t second = dice.one_in(4) ? dice.pick(letters) : first;
    if (dice.one_in(10)) return {.kind = Tree::chars, .low = 'a', .high = 'z'};
    return {.kind = Tree::chars,
            .low = std::min(first, second),
            .high = std::max(first, second),
            .negated = dice.one_in(8)};
  }
  Tree tree{.kind = roll < 7 ? Tree::sequence : roll < 10 ? Tree::choice : Tree::repeat};
  const int parts = tree.kind == Tree::repeat                        ? 1
                    : dice.one_in(10) && tree.kind == Tree::sequence ? 0
                                                                     : 2 + dice.below(2);
  for (int part = 0; part < parts; ++part)
    tree.parts.push_back(random_tree(dice, depth - 1, first_rule, end_rule));
  tree.min = dice.one_in(2) ? 0 : dice.below(dice.one_in(8) ? 9 : 3);
  tree.max = dice.one_in(2) ? -1 : tree.min + dice.below(dice.one_in(4) ? 10 : 3);
  return tree;
}

/// The first rule is the root. Without `recursive`, a rule refers only to later ones.
inline std::vector<Tree> random_rules(Dice& dice, bool recursive = true) {
  const int count = 1 + dice.below(4);
  std::vector<Tree> rules;
  for (int rule = 0; rule < count; ++rule) {
    Tree body{.kind = Tree::choice};
    for (int part = dice.below(3); part >= 0; --part) {
      body.parts.push_back(random_tree(dice, 2, recursive ? 0 : rule + 1, count));
    }
    rules.push_back(body);
  }
  return rules;
}

inline std::string rule_name(int rule) { return rule == 0 ? "root" : "r" + std::to_string(rule); }

/// The two formats agree on all of this but the space between items, and the empty text.
inline std::string print(const Tree& tree, bool gbnf) {
  const auto escaped = [](char32_t code) {
    std::string text(11, ' ');
    text.resize(static_cast<std::size_t>(
        std::snprintf(text.data(), text.size(), "\\U%08X", static_cast<unsigned>(code))));
    return code == 'a' || code > 0xE9 ? encode(code) : text;
  };
  if (tree.kind == Tree::rule) return rule_name(tree.min);
  if (tree.kind == Tree::chars) {
    if (gbnf && !tree.negated && tree.low == tree.high) return '"' + escaped(tree.low) + '"';
    return (tree.negated ? "[^" : "[") + escaped(tree.low) + "-" + escaped(tree.high) + "]";
  }
  std::string text = "(";
  for (const Tree& part : tree.parts) {
    if (&part != tree.parts.data()) text += tree.kind == Tree::choice ? "|" : gbnf ? " " : "";
    text += print(part, gbnf);
  }
  text += ")";
  if (tree.kind != Tree::repeat) return text;
  if (tree.min <= 1 && tree.max < 0) return text + (tree.min == 0 ? "*" : "+");
  return text + "{" + std::to_string(tree.min) + "," +
         (tree.max < 0 ? "" : std::to_string(tree.max)) + "}";
}

inline std::string print_gbnf(const std::vector<Tree>& rules) {
  std::string text;
  for (std::size_t rule = 0; rule < rules.size(); ++rule) {
    text += rule_name(static_cast<int>(rule)) + " ::= " + print(rules[rule], true) + "\n";
  }
  return text;
}

}  // namespace grammar_test
