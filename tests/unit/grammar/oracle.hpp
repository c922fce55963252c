#pragma once

// The slow, plain judge: a textbook Earley recogniser over unrolled rules.

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "support/random_grammar.hpp"

namespace grammar_test {

class Oracle {
 public:
  explicit Oracle(const std::vector<Tree>& rules) : productions_(rules.size() + 1) {
    for (std::size_t rule = 0; rule < rules.size(); ++rule) {
      const Symbol body = symbol_for(rules[rule]);
      productions_[rule].push_back({body});
    }
    start_ = static_cast<int>(rules.size());
    productions_[rules.size()].push_back({Symbol{0, {}}});
    drop_barren_productions();
    chart_.emplace_back();
    if (!productions_[rules.size()].empty()) chart_[0].push_back({start_, 0, 0, 0});
    close();
  }

  /// Whether some member of the language begins with these bytes.
  bool is_prefix(const std::string& bytes) {
    if (bytes.empty()) return !chart_[0].empty();
    // No rule is barren, so the last character, whole or not, need only be awaited.
    const std::string rest = read(bytes.substr(0, bytes.size() - 1)) + bytes.back();
    // UTF-8 keeps the order of code points, so those that begin with `rest` are a run.
    const char32_t low = first_from(rest);
    const char32_t end = first_from(rest + "\xFF");
    if (low == end || !encode(low).starts_with(rest)) return false;
    return std::any_of(chart_.back().begin(), chart_.back().end(),
                       [&](const Item& item) { return awaits_char(item, low, end - 1); });
  }

  bool is_member(const std::string& bytes) {
    return read(bytes).empty() &&
           std::count(chart_.back().begin(), chart_.back().end(), Item{start_, 0, 1, 0}) > 0;
  }

 private:
  struct Symbol {
    int rule;  // -1 for characters
    Tree chars;
  };
  using Production = std::vector<Symbol>;

  struct Item {
    int rule;
    std::size_t production;
    std::size_t dot;
    std::size_t origin;

    [[nodiscard]] Item moved() const { return {rule, production, dot + 1, origin}; }
    bool operator==(const Item&) const = default;
    bool operator<(const Item& other) const {
      return std::tie(rule, production, dot, origin) <
             std::tie(other.rule, other.production, other.dot, other.origin);
    }
  };

  Symbol add_rule(std::vector<Production> productions) {
    productions_.push_back(std::move(productions));
    return {static_cast<int>(productions_.size()) - 1, {}};
  }

  Symbol symbol_for(const Tree& tree) {
    if (tree.kind == Tree::chars) return {-1, tree};
    if (tree.kind == Tree::rule) return {tree.min, {}};
    Production parts;
    for (const Tree& part : tree.parts) parts.push_back(symbol_for(part));
    if (tree.kind == Tree::sequence) return add_rule({parts});
    std::vector<Production> choices;
    if (tree.kind == Tree::choice) {
      for (const Symbol& part : parts) choices.push_back({part});
      return add_rule(choices);
    }
    Symbol more = add_rule({Production{}});
    if (tree.max < 0) productions_.back().push_back({more, parts[0]});
    for (int count = tree.min; count < tree.max; ++count) more = add_rule({{}, {parts[0], more}});
    Production all(static_cast<std::size_t>(tree.min), parts[0]);
    all.push_back(more);
    return add_rule({all});
  }

  void drop_barren_productions() {
    std::vector<bool> fertile(productions_.size());
    const auto is_barren = [&](const Production& production) {
      return std::any_of(production.begin(), production.end(), [&](const Symbol& symbol) {
        return symbol.rule >= 0 && !fertile[static_cast<std::size_t>(symbol.rule)];
      });
    };
    for (std::size_t round = 0; round < productions_.size(); ++round) {
      for (std::size_t rule = 0; rule < productions_.size(); ++rule) {
        fertile[rule] =
            !std::all_of(productions_[rule].begin(), productions_[rule].end(), is_barren);
      }
    }
    for (std::vector<Production>& choices : productions_) std::erase_if(choices, is_barren);
  }

  [[nodiscard]] const Symbol* awaited(const Item& item) const {
    const Production& production =
        productions_[static_cast<std::size_t>(item.rule)][item.production];
    return item.dot < production.size() ? &production[item.dot] : nullptr;
  }

  [[nodiscard]] bool awaits_char(const Item& item, char32_t low, char32_t high) const {
    const Symbol* symbol = awaited(item);
    if (symbol == nullptr || symbol->rule >= 0) return false;
    const Tree& set = symbol->chars;
    return set.negated ? low < set.low || high > set.high : low <= set.high && high >= set.low;
  }

  static char32_t code_at(char32_t rank) { return rank < 0xD800 ? rank : rank + 0x800; }

  /// The first character whose bytes are not below `bytes`.
  static char32_t first_from(const std::string& bytes) {
    char32_t low = 0;
    for (char32_t high = 0x110000 - 0x800; low < high;) {
      const char32_t middle = (low + high) / 2;
      if (encode(code_at(middle)) < bytes) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return code_at(low);
  }

  /// Brings the chart to the whole characters at the front, and gives what is left.
  std::string read(const std::string& bytes) {
    std::size_t at = 0;
    std::size_t count = 0;
    for (; count < read_.size() && bytes.compare(at, read_[count].size(), read_[count]) == 0;
         ++count) {
      at += read_[count].size();
    }
    read_.resize(count);
    chart_.resize(count + 1);
    while (at < bytes.size()) {
      const auto lead = static_cast<unsigned char>(bytes[at]);
      const std::string next = bytes.substr(at, lead < 0x80   ? 1
                                                : lead < 0xE0 ? 2
                                                : lead < 0xF0 ? 3
                                                              : 4);
      const char32_t code = lead < 0x80 ? lead : first_from(next);
      if (code > 0x10FFFF || encode(code) != next) break;
      scan(code);
      read_.push_back(next);
      at += next.size();
    }
    return bytes.substr(at);
  }

  void scan(char32_t code) {
    std::vector<Item> moved;
    for (const Item& item : chart_.back()) {
      if (awaits_char(item, code, code)) moved.push_back(item.moved());
    }
    chart_.push_back(std::move(moved));
    close();
  }

  /// Predicts and completes, until nothing is new.
  void close() {
    std::vector<Item>& items = chart_.back();
    std::set<Item> seen{items.begin(), items.end()};
    std::set<std::pair<int, std::size_t>> ended;
    const std::size_t here = chart_.size() - 1;
    const auto add = [&](const Item& item) {
      if (seen.insert(item).second) items.push_back(item);
    };
    for (std::size_t at = 0; at < items.size(); ++at) {
      const Item item = items[at];
      const Symbol* symbol = awaited(item);
      if (symbol != nullptr && symbol->rule >= 0) {
        const std::size_t choices = productions_[static_cast<std::size_t>(symbol->rule)].size();
        for (std::size_t choice = 0; choice < choices; ++choice)
          add({symbol->rule, choice, 0, here});
        if (ended.contains({symbol->rule, here})) add(item.moved());
      } else if (symbol == nullptr && ended.emplace(item.rule, item.origin).second) {
        for (std::size_t i = 0; i < chart_[item.origin].size(); ++i) {
          const Item caller = chart_[item.origin][i];
          if (awaited(caller) != nullptr && awaited(caller)->rule == item.rule) add(caller.moved());
        }
      }
    }
  }

  std::vector<std::vector<Production>> productions_;
  int start_ = 0;
  std::vector<std::string> read_;
  std::vector<std::vector<Item>> chart_;
};

}  // namespace grammar_test
