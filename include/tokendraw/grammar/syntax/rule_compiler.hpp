#pragma once

// Turns written rules into a grammar.
//
// The rule engine takes all that it can, since it is the faster at regexes and recursion. Only the
// rules that lead to a schema, a capture, a token limit or a dispatch are *glue*, and go to the
// composed parser. Each stretch between those is folded into one more start of the one rule set.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tokendraw/grammar/rules/simplify.hpp"
#include "tokendraw/grammar/syntax/rule_book.hpp"

namespace tokendraw::detail {

/// The texts from one start of a rule set.
class EntryLanguage final : public Language {
 public:
  EntryLanguage(std::shared_ptr<const RuleLanguage> rules, std::size_t entry)
      : rules_{std::move(rules)}, entry_{entry} {}

  [[nodiscard]] Result<std::unique_ptr<Parser>> start(const Vocabulary& vocabulary) const override {
    return rules_->start_at(entry_, vocabulary);
  }

 private:
  std::shared_ptr<const RuleLanguage> rules_;
  std::size_t entry_;
};

class RuleCompiler {
 public:
  explicit RuleCompiler(RuleBook& book)
      : book_{book},
        terms_{book.terms},
        set_{book.language->rules},
        uses_(book.rules.size()),
        is_glue_(book.rules.size()) {}

  Result<compose::Expr> compile(const Form& root) {
    if (book_.in.error()) return *book_.in.error();
    set_.bodies.resize(book_.rules.size());
    set_.starts = {term_of(root)};
    add_rules(root);
    const compose::Expr glue = holds_glue(root) ? compose_rules(root) : nullptr;
    if (book_.in.error()) return *book_.in.error();
    RuleSimplifier{terms_, set_}.run();
    const Status charged = book_.maker.charge(*book_.language, book_.allowed_work);
    if (!charged) return charged.error();
    if (set_.starts[0] == Regexes::nothing) {
      book_.in.fail_at(root.offset, ErrorCode::unsatisfiable, "the grammar derives no text");
      return *book_.in.error();
    }
    return glue ? glue : book_.maker.part_of(book_.language);
  }

 private:
  using Kind = Form::Kind;
  using Items = std::span<const Form* const>;

  /// A rule that is used once is put in its place, so that alternatives can share its first items.
  static constexpr Count max_inlined_depth = 32;

  /// Gives each rule that the root reaches its body, and finds the glue. In the rule set, a
  /// composed part is some text, which is enough to tell whether the root derives any.
  void add_rules(const Form& root) {
    std::vector<std::vector<std::uint32_t>> users(book_.rules.size());
    std::vector<std::uint32_t> glue;
    std::vector<std::pair<const Form*, std::uint32_t>> pending{{&root, compose::none}};
    while (!pending.empty() && !book_.in.error()) {
      const auto [form, owner] = pending.back();
      pending.pop_back();
      for (const Form& part : form->parts) pending.emplace_back(&part, owner);
      if (form->kind == Kind::composed) glue.push_back(owner);
      if (form->kind != Kind::rule) continue;
      users[form->item].push_back(owner);
      if (uses_[form->item]++ > 0) continue;
      const WrittenRule& rule = book_.rules[form->item];
      const Regex body = rule.max_chars ? term_of(book_.regular(rule)) : term_of(rule.body);
      set_.bodies[form->item] = body;
      if (rule.is_watched()) glue.push_back(form->item);
      pending.emplace_back(&rule.body, form->item);
    }
    while (!glue.empty()) {
      const std::uint32_t rule = glue.back();
      glue.pop_back();
      if (rule == compose::none || is_glue_[rule]) continue;
      is_glue_[rule] = true;
      glue.insert(glue.end(), users[rule].begin(), users[rule].end());
    }
  }

  [[nodiscard]] bool holds_glue(const Form& form) const {
    terms_.spend(1);
    if (form.kind == Kind::rule) return is_glue_[form.item];
    return form.kind == Kind::composed ||
           std::any_of(form.parts.begin(), form.parts.end(),
                       [&](const Form& part) { return holds_glue(part); });
  }

  /// A regex with conditions must be a rule of its own, since no search passes through symbols.
  Regex term_of(Regex regex) {
    if (!terms_.facts(regex).needs_search) return regex;
    if (!terms_.is_live(regex)) return Regexes::nothing;
    const auto [entry, is_new] = searched_.emplace(regex, set_.bodies.size());
    if (is_new) set_.bodies.push_back(regex);
    return terms_.symbol(static_cast<std::uint32_t>(entry->second));
  }

  Regex term_of(const Form& form) {
    book_.in.check_work(terms_.exhausted());
    if (book_.in.error()) return Regexes::nothing;
    switch (form.kind) {
      case Kind::rule: return terms_.symbol(form.item);
      case Kind::tokens: return terms_.symbol(RuleSet::first_token + form.item);
      case Kind::composed: return Regexes::any_char;
      case Kind::repeat: return terms_.repeat(term_of(form.parts[0]), form.min, form.max);
      case Kind::sequence:
      case Kind::choice: break;
      default: return term_of(book_.regular(form));
    }
    std::vector<Regex> parts;
    parts.reserve(form.parts.size());
    for (const Form& part : form.parts) parts.push_back(term_of(part));
    return form.kind == Kind::choice ? terms_.either(std::move(parts)) : terms_.sequence(parts);
  }

  compose::Expr compose_rules(const Form& root) {
    compose::Rules rules{{expression_of(root, 0)}};
    while (rules.bodies.size() <= glue_rules_.size())
      rules.bodies.push_back(body_of(book_.rules[glue_rules_[rules.bodies.size() - 1]], 0));
    return glue_rules_.empty() ? rules.bodies[0] : compose::make(std::move(rules));
  }

  compose::Expr body_of(const WrittenRule& rule, Count depth) {
    const compose::Expr body = rule.max_tokens != unlimited || rule.max_chars
                                   ? limited(rule)
                                   : expression_of(rule.body, depth);
    return rule.capture ? compose::make(compose::Captured{*rule.capture, body}) : body;
  }

  compose::Expr limited(const WrittenRule& rule) {
    const Form& body = rule.body;
    const bool is_leaf = body.kind == Kind::composed && body.parts.empty() && !rule.max_chars;
    if (const auto* text = is_leaf ? std::get_if<compose::Text>(&body.expression->form) : nullptr)
      return compose::make(compose::Text{text->excludes, rule.max_tokens});
    return compose::make(
        compose::Foreign{entry_for(term_of(book_.regular(rule))), rule.max_tokens});
  }

  std::shared_ptr<const Language> entry_for(Regex start) {
    std::shared_ptr<const Language>& entry = entries_[start];
    if (entry) return entry;
    set_.starts.push_back(start);
    return entry = std::make_shared<EntryLanguage>(book_.language, set_.starts.size() - 1);
  }

  [[nodiscard]] bool is_inlined(const Form& form, Count depth) const {
    return form.kind == Kind::rule && is_glue_[form.item] && uses_[form.item] == 1 &&
           depth < max_inlined_depth;
  }

  compose::Expr expression_of(const Form& form, Count depth) {
    const Form* const own = &form;
    if (!holds_glue(form) || terms_.exhausted()) return folded({&own, 1});
    switch (form.kind) {
      case Kind::rule:
        if (is_inlined(form, depth)) return body_of(book_.rules[form.item], depth + 1);
        return compose::make(compose::RuleUse{place_of(form.item)});
      case Kind::repeat: {
        const Count max = form.max == Regexes::unbounded ? unlimited : form.max;
        return compose::make(
            compose::Repeat{expression_of(form.parts[0], depth + 1), form.min, max});
      }
      case Kind::composed: return form.parts.empty() ? form.expression : dispatch(form, depth + 1);
      case Kind::choice: return choice_of(form.parts, depth + 1);
      default: return sequence_of(items_of(form, depth), depth + 1);
    }
  }

  std::size_t place_of(std::uint32_t rule) {
    const auto [entry, is_new] = places_.emplace(rule, glue_rules_.size() + 1);
    if (is_new) glue_rules_.push_back(rule);
    return entry->second;
  }

  /// Each part is a trigger and then a rule.
  compose::Expr dispatch(const Form& form, Count depth) {
    compose::Text text = std::get<compose::Text>(form.expression->form);
    for (const Form& arm : form.parts) {
      const compose::Expr trigger = expression_of(arm.parts[0], depth);
      const compose::Expr body = expression_of(arm.parts[1], depth);
      text.arms.push_back({arm.parts[0].text, compose::make(compose::Sequence{{trigger, body}})});
    }
    return compose::make(std::move(text));
  }

  /// The form as a flat sequence.
  std::vector<const Form*> items_of(const Form& form, Count depth) const {
    if (is_inlined(form, depth) && !book_.rules[form.item].is_watched())
      return items_of(book_.rules[form.item].body, depth + 1);
    if (form.kind != Kind::sequence) return {&form};
    std::vector<const Form*> items;
    for (const Form& part : form.parts) {
      const std::vector<const Form*> inner = items_of(part, depth + 1);
      items.insert(items.end(), inner.begin(), inner.end());
    }
    return items;
  }

  compose::Expr sequence_of(Items items, Count depth) {
    compose::Sequence sequence;
    while (!items.empty()) {
      const auto glue = std::find_if(items.begin(), items.end(),
                                     [&](const Form* item) { return holds_glue(*item); });
      const auto count = static_cast<std::size_t>(glue - items.begin());
      sequence.parts.push_back(count > 0 ? folded(items.first(count))
                                         : expression_of(**glue, depth));
      items = items.subspan(std::max<std::size_t>(count, 1));
    }
    return compose::make(std::move(sequence));
  }

  /// Neighbours that begin with the same regex share it, so that one run reads it for all.
  compose::Expr choice_of(std::span<const Form> forms, Count depth) {
    std::vector<std::vector<const Form*>> ways;
    for (const Form& form : forms) ways.push_back(items_of(form, depth));
    const auto head_of = [](Items way) {
      return !way.empty() && way[0]->kind == Kind::regex ? way[0]->item : compose::none;
    };
    compose::Choice choice;
    for (std::size_t first = 0, end = 1; first < ways.size(); first = end++) {
      const Regex head = head_of(ways[first]);
      while (head != compose::none && end < ways.size() && head_of(ways[end]) == head) ++end;
      if (end == first + 1) {
        choice.parts.push_back(sequence_of(ways[first], depth));
        continue;
      }
      compose::Choice tails;
      for (std::size_t at = first; at < end; ++at)
        tails.parts.push_back(sequence_of(Items{ways[at]}.subspan(1), depth));
      choice.parts.push_back(compose::make(compose::Sequence{
          {folded(Items{ways[first]}.first(1)), compose::make(std::move(tails))}}));
    }
    return compose::make(std::move(choice));
  }

  /// Items without glue, as one part.
  compose::Expr folded(Items items) {
    if (items.size() == 1 && items[0]->kind == Kind::literal)
      return compose::make(compose::Literal{items[0]->text, false});
    std::vector<Regex> parts;
    for (const Form* item : items) parts.push_back(term_of(*item));
    return compose::make(compose::Foreign{entry_for(terms_.sequence(parts))});
  }

  RuleBook& book_;
  Regexes& terms_;
  RuleSet& set_;
  // By written rule.
  std::vector<Count> uses_;
  std::vector<bool> is_glue_;

  std::map<Regex, std::size_t> searched_;  // the rule of each regex with conditions
  std::map<Regex, std::shared_ptr<const Language>> entries_;
  std::vector<std::uint32_t> glue_rules_;  // those that are used by name, after the root
  std::map<std::uint32_t, std::size_t> places_;
};

}  // namespace tokendraw::detail
