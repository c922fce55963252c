#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/compose/analysis.hpp"
#include "tokendraw/grammar/compose/program.hpp"
#include "tokendraw/grammar/limits.hpp"

namespace tokendraw::detail::compose {

/// Makes a program from the end backwards: each call takes the node that follows, and gives the one
/// that it made. The first error sticks, and `finish` reports it.
class ProgramBuilder {
 public:
  ProgramBuilder(const Vocabulary& vocabulary, const GrammarLimits& limits)
      : vocabulary_{vocabulary}, work_{limits.work}, work_limit_{limits.work} {
    program_.index = &TokenIndex::of(vocabulary);
    program_.lists = &TokenIndex::table<TokenLists>(vocabulary);
    program_.step_work = Work{limits.step_work};
    add_rule(1, 1);
  }

  [[nodiscard]] const Vocabulary& vocabulary() const { return vocabulary_; }
  [[nodiscard]] const TokenLists& lists() const { return *program_.lists; }

  /// The node at which the text is complete.
  [[nodiscard]] NodeId end() const { return program_.rules[0].round; }

  NodeId bytes(std::string_view word, NodeId next) {
    if (word.empty()) return next;
    return add(NodeKind::bytes, keep(program_.words, std::string{word}), next);
  }

  NodeId token(const TokenSymbol& symbol, NodeId next) {
    if (error_) return next;
    Result<TokenClass> bound = TokenClass::bind(symbol, vocabulary_);
    if (!bound) return fail(bound.error());
    return add(NodeKind::token, keep(program_.token_classes, std::move(*bound)), next);
  }

  NodeId token(Token id, NodeId next) {
    return token({.format = "grammar", .ranges = {{id, id}}}, next);
  }

  /// The first `triggers` of the patterns are triggers.
  std::shared_ptr<const FreeText> reader(std::vector<std::string> patterns, std::size_t triggers) {
    if (work_.exhausted()) patterns.resize(triggers);
    std::shared_ptr<const FreeText>& known = readers_[{patterns, triggers}];
    if (!known) known = std::make_shared<FreeText>(patterns, triggers, vocabulary_, work_);
    return known;
  }

  NodeId text(TextPart part, NodeId next) {
    return add(NodeKind::text, keep(program_.texts, std::move(part)), next);
  }

  /// Starts the part once, so that its faults show now.
  NodeId foreign(ForeignPart part, NodeId next) {
    if (error_) return next;
    const bool is_plain = part.max_tokens == unlimited && part.lead_token == no_token;
    const Language* shared = is_plain && part.lead.empty() ? part.language.get() : nullptr;
    if (const auto known = parts_.find(shared); known != parts_.end())
      return add(NodeKind::foreign, known->second, next);
    if (const Status probed = probe(part); !probed) return fail(probed.error());
    const std::uint32_t item = keep(program_.parts, std::move(part));
    if (shared != nullptr) parts_.emplace(shared, item);
    return add(NodeKind::foreign, item, next);
  }

  NodeId fork(std::vector<NodeId> branches) {
    if (branches.size() == 1) return branches[0];
    return add(NodeKind::fork, keep(program_.forks, std::move(branches)), none);
  }

  /// For a loop, whose branches lead back to it: `close_loop` gives them.
  NodeId open_loop() { return fork({}); }
  void close_loop(NodeId loop, std::vector<NodeId> branches) {
    program_.forks[program_.nodes[loop].item] = std::move(branches);
  }

  NodeId open(const std::string& name, NodeId next) {
    return add(NodeKind::open, keep(program_.capture_names, name), next);
  }
  NodeId close(NodeId next) { return add(NodeKind::close, 0, next); }
  NodeId cut(NodeId next) { return add(NodeKind::cut, 0, next); }
  NodeId call(std::uint32_t rule, NodeId next) { return add(NodeKind::call, rule, next); }

  std::uint32_t add_rule(Count min, Count max) {
    const std::uint32_t rule = keep(program_.rules, Rule{.min = min, .max = max});
    program_.rules[rule].round = keep(program_.nodes, Node{NodeKind::round, 0, none, rule});
    return rule;
  }

  /// `lay_out` makes the rule's body, given the node that follows it.
  template <std::invocable<NodeId> LayOut>
  void define(std::uint32_t rule, LayOut lay_out) {
    const std::uint32_t outer = std::exchange(rule_, rule);
    const NodeId body = lay_out(program_.rules[rule].round);
    program_.rules[rule].body = body;
    rule_ = outer;
  }

  NodeId fail(Error error) {
    if (!error_) error_ = std::move(error);
    return end();
  }

  Result<Program> finish(NodeId start) {
    if (error_) return *error_;
    program_.rules[0].body = start;
    find_live_nodes(program_, work_);
    find_first_bytes(program_, work_);
    if (work_.exhausted()) {
      return make_error(ErrorCode::limit_exceeded,
                        "grammar: laying out the parts takes more than the work limit of ",
                        work_limit_);
    }
    return std::move(program_);
  }

 private:
  template <std::movable Item>
  static std::uint32_t keep(std::vector<Item>& list, Item item) {
    list.push_back(std::move(item));
    return static_cast<std::uint32_t>(list.size() - 1);
  }

  NodeId add(NodeKind kind, std::uint32_t item, NodeId next) {
    return keep(program_.nodes, Node{kind, item, next, rule_});
  }

  Status probe(ForeignPart& part) {
    Result<std::unique_ptr<Parser>> parser = part.start(vocabulary_);
    if (!parser) return parser.error();
    Work& meter = (*parser)->step_work();
    meter.restart();
    if (meter.left() < program_.step_work.left()) program_.step_work = meter;
    meter = Work{};
    const Result<ByteSet> first = (*parser)->next_bytes();
    if (!first) return first.error();
    part.first_bytes = *first;
    part.may_be_empty = (*parser)->is_complete();
    return {};
  }

  const Vocabulary& vocabulary_;
  Work work_;
  Count work_limit_;
  Program program_;
  std::uint32_t rule_ = 0;  // whose body is being made
  std::map<std::pair<std::vector<std::string>, std::size_t>, std::shared_ptr<const FreeText>>
      readers_;
  std::map<const Language*, std::uint32_t> parts_;
  std::optional<Error> error_;
};

}  // namespace tokendraw::detail::compose
