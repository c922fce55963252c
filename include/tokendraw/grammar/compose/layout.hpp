#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tokendraw/grammar/compose/expression.hpp"
#include "tokendraw/grammar/compose/program_builder.hpp"

namespace tokendraw::detail::compose {

/// Turns an expression into nodes. Alternatives that begin with the same bytes share them, so a
/// thousand tags are one parse until their names differ.
class Layout {
 public:
  explicit Layout(ProgramBuilder& builder) : out_{builder} {}

  NodeId add(const Expr& expression, NodeId next) {
    return std::visit([&](const auto& form) { return add(form, next); }, expression->form);
  }

 private:
  /// An alternative: fixed bytes, which may be none, and the node after them.
  struct Branch {
    std::string_view head;
    NodeId rest;
  };
  using Branches = std::vector<Branch>;

  NodeId add(const Literal& literal, NodeId next) {
    const Branch branch = branch_of(literal, next);
    return out_.bytes(branch.head, branch.rest);
  }

  NodeId add(const TokenSymbol& symbol, NodeId next) { return out_.token(symbol, next); }

  NodeId add(const Sequence& sequence, NodeId next) { return add_all(sequence.parts, next); }

  NodeId add(const Choice& choice, NodeId next) {
    Branches branches;
    for (const Expr& part : choice.parts) add_branches(part, next, branches);
    return share_heads(branches);
  }

  NodeId add(const Repeat& repeat, NodeId next) {
    if (repeat.max == 0) return next;
    if (repeat.max == 1) {
      const NodeId body = add(repeat.body, next);
      return repeat.min == 1 ? body : out_.fork({body, next});
    }
    if (repeat.min <= 1 && repeat.max == unlimited) {
      const NodeId loop = out_.open_loop();
      const NodeId body = add(repeat.body, loop);
      out_.close_loop(loop, {body, next});
      return repeat.min == 1 ? body : loop;
    }
    const std::uint32_t rule = out_.add_rule(repeat.min, repeat.max);
    out_.define(rule, [&](NodeId round) { return add(repeat.body, round); });
    return out_.call(rule, next);
  }

  NodeId add(const Captured& captured, NodeId next) {
    return out_.open(captured.name, add(captured.body, out_.close(next)));
  }

  NodeId add(const Foreign& foreign, NodeId next) {
    return out_.foreign({foreign.language, foreign.max_tokens}, next);
  }

  NodeId add(const Rules& rules, NodeId next) {
    std::vector<std::uint32_t> numbers(rules.bodies.size());
    for (std::uint32_t& number : numbers) number = out_.add_rule(1, 1);
    scopes_.push_back(numbers);
    for (std::size_t at = numbers.size(); at-- > 0;)
      out_.define(numbers[at], [&](NodeId round) { return add(rules.bodies[at], round); });
    scopes_.pop_back();
    return out_.call(numbers[0], next);
  }

  NodeId add(const RuleUse& use, NodeId next) { return out_.call(scopes_.back()[use.rule], next); }

  /// A trigger that holds a special token, or a part of one's name, is never all bytes. It is then
  /// kept out of the text, and its arm is read from its start.
  NodeId add(const Text& text, NodeId next) {
    const NodeId loop = text.loops ? out_.open_loop() : none;
    std::map<std::string_view, Branches> by_trigger;
    for (const Arm& arm : text.arms)
      add_branches(arm.body, text.loops ? loop : next, by_trigger[arm.trigger]);
    std::vector<std::string> patterns;
    std::vector<std::string> excludes = text.excludes;
    std::vector<TextExit> exits;
    Branches after_text{{{}, next}};
    for (auto& [trigger, branches] : by_trigger) {
      const std::size_t size = trigger.size();
      if (std::all_of(branches.begin(), branches.end(),
                      [size](const Branch& branch) { return branch.head.size() >= size; })) {
        for (Branch& branch : branches) branch.head.remove_prefix(size);
        patterns.emplace_back(trigger);
        exits.push_back({share_heads(branches)});
      } else {
        excludes.emplace_back(trigger);
        after_text.insert(after_text.end(), branches.begin(), branches.end());
      }
    }
    patterns.insert(patterns.end(), excludes.begin(), excludes.end());
    auto reader = out_.reader(std::move(patterns), exits.size());
    const NodeId node =
        out_.text({std::move(reader), std::move(exits), text.max_tokens}, share_heads(after_text));
    if (text.loops) out_.close_loop(loop, {node});
    return node;
  }

  NodeId add_all(std::span<const Expr> parts, NodeId next) {
    for (; !parts.empty(); parts = parts.first(parts.size() - 1)) next = add(parts.back(), next);
    return next;
  }

  Branch branch_of(const Literal& literal, NodeId next) {
    struct Named {
      Token token;
      std::size_t start;
      std::size_t end;
    };
    std::string_view text = literal.text;
    std::vector<Named> names;
    for (std::size_t at = 0; literal.names_tokens && at < text.size();) {
      const auto [token, size] = out_.lists().special_at(text.substr(at));
      if (size > 0) names.push_back({token, at, at + size});
      at += std::max<std::size_t>(size, 1);
    }
    for (; !names.empty(); names.pop_back()) {
      const auto [token, start, end] = names.back();
      if (out_.vocabulary().is_stop(token)) {
        out_.fail(make_error(ErrorCode::bad_parameter, "grammar: a fixed text holds ",
                             text.substr(start, end - start), ", which is a stop token"));
      }
      next = out_.token(token, out_.bytes(text.substr(end), next));
      text = text.substr(0, start);
    }
    return {text, next};
  }

  /// Adds the expression's alternatives, in their order.
  void add_branches(const Expr& expression, NodeId next, Branches& branches) {
    const Expression::Form& form = expression->form;
    const auto* sequence = std::get_if<Sequence>(&form);
    if (const auto* literal = std::get_if<Literal>(&form)) {
      branches.push_back(branch_of(*literal, next));
    } else if (const auto* choice = std::get_if<Choice>(&form)) {
      for (const Expr& part : choice->parts) add_branches(part, next, branches);
    } else if (sequence != nullptr && !sequence->parts.empty()) {
      const std::span<const Expr> parts = sequence->parts;
      add_branches(parts[0], add_all(parts.subspan(1), next), branches);
    } else {
      branches.push_back({{}, add(expression, next)});
    }
  }

  /// A radix tree of the heads. Branches with different first bytes never compete, so only those
  /// without a head have to keep their place in the order.
  NodeId share_heads(std::span<Branch> branches) {
    const auto has_no_head = [](const Branch& branch) { return branch.head.empty(); };
    std::vector<NodeId> nodes;
    for (auto first = branches.begin(); first != branches.end();) {
      const auto last = std::find_if(first, branches.end(), has_no_head);
      std::map<std::string_view, Branches> by_byte;
      for (; first != last; ++first) by_byte[first->head.substr(0, 1)].push_back(*first);
      for (auto& [byte, group] : by_byte) nodes.push_back(share_prefix(group));
      if (first != branches.end()) nodes.push_back(first++->rest);
    }
    return out_.fork(std::move(nodes));
  }

  NodeId share_prefix(std::span<Branch> branches) {
    std::string_view prefix = branches[0].head;
    for (const Branch& branch : branches) {
      const auto end =
          std::mismatch(prefix.begin(), prefix.end(), branch.head.begin(), branch.head.end()).first;
      prefix = prefix.substr(0, static_cast<std::size_t>(end - prefix.begin()));
    }
    for (Branch& branch : branches) branch.head.remove_prefix(prefix.size());
    return out_.bytes(prefix, share_heads(branches));
  }

  ProgramBuilder& out_;
  std::vector<std::vector<std::uint32_t>> scopes_;  // the program's rules for each open `Rules`
};

}  // namespace tokendraw::detail::compose
