#pragma once

// Lark is written for a lexer, and we have none. This puts what the lexer would do into the rules:
//
// - Each terminal that a rule uses becomes one regex, with the ignored text after it.
// - A lazy terminal ends at its first match, and so ends the others that began with it. In
//   `start: call | TEXT` with `call[lazy]: TEXT "<f"`, the plain `TEXT` cannot run past a `<f`.
//
// Both depend on what may stand at each place, which is found as first and follow sets are.

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/syntax/rule_book.hpp"

namespace tokendraw::detail {

/// What ends a rule with `stop` or `suffix`.
struct LarkStop {
  Form form;
  bool is_suffix = false;
  std::optional<std::string> capture{};
};

/// All that a Lark source says beside its rules' bodies.
struct LarkLexing {
  std::map<std::uint32_t, LarkStop> stops;  ///< By rule.
  std::vector<Form> ignored;
  bool ignores_once = false;
  bool ignores_at_start = false;
};

inline bool is_terminal_name(std::string_view name) {
  const std::size_t letter = name.find_first_not_of('_');
  return letter != std::string_view::npos && name[letter] >= 'A' && name[letter] <= 'Z';
}

class LarkTerminals {
 public:
  LarkTerminals(RuleBook& book, const LarkLexing& lexing)
      : book_{book}, terms_{book.terms}, lexing_{lexing}, facts_(book.rules.size()) {}

  /// Rewrites the rules, and gives the root that stands for `start`.
  Form lower(Form start) {
    for (std::uint32_t rule = 0; rule < facts_.size(); ++rule) classify(rule);
    if (book_.in.error()) return start;
    if (!lexing_.ignored.empty()) {
      const Regex once = book_.regular(Form::of(Form::Kind::choice, lexing_.ignored, 0));
      skip_ = {Form::Kind::regex, 0,
               terms_.repeat(once, 0, lexing_.ignores_once ? 1 : Regexes::unbounded)};
    }
    if (skip_ || !lazies_.empty()) find_expected(start);
    is_rewriting_ = true;
    visit_all(start);
    if (!skip_ || !lexing_.ignores_at_start) return start;
    return Form::of(Form::Kind::sequence, {*skip_, std::move(start)}, 0);
  }

 private:
  using Kind = Form::Kind;

  /// Terminals that may come at a place: bit 0 for any at all, and one more for each lazy one.
  using Expected = std::bitset<256>;

  struct Edges {
    bool may_be_empty = false;
    Expected first{};
    Expected at_end{};  // from inside, where it may also end

    bool operator==(const Edges&) const = default;
  };

  struct RuleFacts {
    bool is_terminal = false;
    Regex texts = Regexes::nothing;  // of a terminal, with its stop
    std::size_t lazy_bit = 0;
    Edges edges;
    // Of all its uses together.
    Expected at_start;
    Expected follow;
  };

  [[nodiscard]] bool is_one_terminal(const Form& form) const {
    if (form.kind == Kind::rule) return is_terminal_name(book_.rules[form.item].name);
    return form.kind == Kind::literal || form.kind == Kind::regex;
  }

  void classify(std::uint32_t number) {
    const WrittenRule& rule = book_.rules[number];
    const auto stop = lexing_.stops.find(number);
    const bool has_stop = stop != lexing_.stops.end();
    RuleFacts& facts = facts_[number];
    facts.is_terminal = is_terminal_name(rule.name) || has_stop || rule.max_chars ||
                        rule.max_tokens != unlimited ||
                        (rule.capture && is_one_terminal(rule.body));
    if (!facts.is_terminal) return;
    facts.texts = book_.regular(rule);
    if (has_stop) {
      const Regex whole = terms_.concat(book_.regular(rule.body), book_.regular(stop->second.form));
      facts.texts = book_.unless_past(whole, whole, 1);
    }
    if ((!has_stop && rule.max_chars != 0) || terms_.is_nullable(facts.texts)) return;
    const auto known = std::find(lazies_.begin(), lazies_.end(), facts.texts);
    facts.lazy_bit = static_cast<std::size_t>(known - lazies_.begin()) + 1;
    if (known == lazies_.end()) lazies_.push_back(facts.texts);
    if (facts.lazy_bit < Expected{}.size()) return;
    book_.in.fail_at(rule.offset, ErrorCode::limit_exceeded, "there are more than ",
                     Expected{}.size() - 1, " different lazy terminals");
  }

  void find_expected(Form& start) {
    do {
      has_changed_ = false;
      for (std::size_t rule = facts_.size(); rule-- > 0;) {
        if (facts_[rule].is_terminal) continue;
        const Edges edges = edges_of(book_.rules[rule].body);
        has_changed_ = std::exchange(facts_[rule].edges, edges) != edges || has_changed_;
      }
    } while (has_changed_ && !terms_.exhausted());
    do {
      has_changed_ = false;
      visit_all(start);
    } while (has_changed_ && !terms_.exhausted());
  }

  static Edges joined(const Edges& head, const Edges& tail) {
    return {head.may_be_empty && tail.may_be_empty,
            head.may_be_empty ? head.first | tail.first : head.first,
            tail.may_be_empty ? head.at_end | tail.at_end : tail.at_end};
  }

  Edges edges_of(const Form& form) {
    terms_.spend(2);
    Edges edges;
    if (form.kind == Kind::sequence) {
      edges.may_be_empty = true;
      for (const Form& part : form.parts) edges = joined(edges, edges_of(part));
    } else if (form.kind == Kind::choice || form.kind == Kind::repeat) {
      for (const Form& part : form.parts) {
        const Edges inner = edges_of(part);
        edges = {edges.may_be_empty || inner.may_be_empty, edges.first | inner.first,
                 edges.at_end | inner.at_end};
      }
      if (form.kind == Kind::repeat && form.min == 0) edges.may_be_empty = true;
      if (edges.may_be_empty || form.max > 1) edges.at_end |= edges.first;
    } else if (form.kind == Kind::rule && !facts_[form.item].is_terminal) {
      return facts_[form.item].edges;
    } else {
      edges.first.set(0).set(form.kind == Kind::rule ? facts_[form.item].lazy_bit : 0);
    }
    return edges;
  }

  void visit_all(Form& start) {
    visit(start, edges_of(start).first, {});
    for (std::size_t rule = 0; rule < facts_.size() && !terms_.exhausted(); ++rule) {
      const RuleFacts& facts = facts_[rule];
      if (!facts.is_terminal) visit(book_.rules[rule].body, facts.at_start, facts.follow);
    }
  }

  /// `at_start` may come where the form begins, and `follow` after it.
  void visit(Form& form, Expected at_start, Expected follow) {
    if (terms_.exhausted()) return;
    if (form.kind == Kind::sequence) return visit_sequence(form.parts, at_start, follow);
    if (form.kind == Kind::choice || form.kind == Kind::repeat) {
      if (form.max > 1) {
        const Edges edges = edges_of(form);
        at_start |= edges.at_end | follow;
        follow |= edges.first;
      }
      for (Form& part : form.parts) visit(part, at_start, follow);
    } else if (form.kind == Kind::rule && !facts_[form.item].is_terminal) {
      RuleFacts& facts = facts_[form.item];
      has_changed_ =
          has_changed_ || (at_start & ~facts.at_start).any() || (follow & ~facts.follow).any();
      facts.at_start |= at_start;
      facts.follow |= follow;
    } else if (is_rewriting_) {
      form = lowered(std::move(form), at_start);
      if (skip_ && follow.any()) form = Form::of(Kind::sequence, {form, *skip_}, form.offset);
    }
  }

  void visit_sequence(std::span<Form> items, const Expected& at_start, const Expected& follow) {
    std::vector<Edges> own(items.size());
    std::vector<Expected> from(items.size() + 1, follow);  // what the rest can begin with
    for (std::size_t at = items.size(); at-- > 0;) {
      own[at] = edges_of(items[at]);
      from[at] = own[at].may_be_empty ? own[at].first | from[at + 1] : own[at].first;
    }
    Edges before{true, {}, at_start};
    for (std::size_t at = 0; at < items.size(); ++at) {
      if (is_rewriting_ && at + 1 < items.size()) share_stop(items[at], items[at + 1]);
      visit(items[at], before.at_end | from[at], from[at + 1]);
      before = joined(before, own[at]);
    }
  }

  /// llguidance would take a `stop` back out of the text, so grammars write it again. It is one
  /// text.
  void share_stop(const Form& item, Form& next) const {
    const auto stop = item.kind == Kind::rule ? lexing_.stops.find(item.item) : lexing_.stops.end();
    if (stop == lexing_.stops.end() || stop->second.is_suffix) return;
    const Form& text = stop->second.form;
    if (text.kind == Kind::literal && next.kind == Kind::literal &&
        next.text.starts_with(text.text))
      next.text.erase(0, text.text.size());
  }

  /// The texts of a terminal that no lazy rival cuts short. Two lazy ones may end together.
  Regex against(Regex texts, const Expected& rivals, std::size_t own_bit) {
    const Regex whole = texts;
    for (std::size_t bit = 1; bit <= lazies_.size(); ++bit) {
      if (!rivals[bit] || bit == own_bit) continue;
      const std::uint32_t more = own_bit == 0 ? 0 : 1;
      const Regex lazy = lazies_[bit - 1];
      const Regex past =
          terms_.concat(lazy, terms_.repeat(Regexes::any_char, more, Regexes::unbounded));
      if (terms_.is_live(terms_.both(whole, past))) texts = book_.unless_past(texts, lazy, more);
    }
    return texts;
  }

  Form lowered(Form form, const Expected& rivals) {
    if (form.kind == Kind::tokens || form.kind == Kind::composed) return form;
    const auto as_form = [&](Regex regex) { return Form{Kind::regex, form.offset, regex}; };
    if (form.kind != Kind::rule) {
      const Regex texts = book_.regular(form);
      const Regex kept = against(texts, rivals, 0);
      return kept == texts && form.kind == Kind::literal ? form : as_form(kept);
    }
    const WrittenRule& rule = book_.rules[form.item];
    const RuleFacts& facts = facts_[form.item];
    const auto stop = lexing_.stops.find(form.item);
    const bool has_stop = stop != lexing_.stops.end();
    if (!rule.is_watched() && !(has_stop && stop->second.capture))
      return as_form(against(facts.texts, rivals, facts.lazy_bit));
    const Regex texts = has_stop ? before_stop(rule, stop->second.form) : facts.texts;
    Form own = book_.add({.offset = form.offset,
                          .body = as_form(against(texts, rivals, facts.lazy_bit)),
                          .capture = rule.capture,
                          .max_tokens = rule.max_tokens});
    if (!has_stop) return own;
    Form end = book_.add({.offset = form.offset,
                          .body = stop->second.form,
                          .capture = stop->second.capture,
                          .max_chars = 0});
    return Form::of(Kind::sequence, {std::move(own), std::move(end)}, form.offset);
  }

  /// The texts of a rule's body after which its stop gives the first match of both.
  Regex before_stop(const WrittenRule& rule, const Form& stop) {
    const Regex body = book_.regular(rule.body);
    const Regex ends = book_.regular(stop);
    Regex texts = book_.unless_past(book_.regular(rule), terms_.concat(body, ends), 0);
    if (stop.kind != Kind::literal && terms_.facts(ends).max_chars > 1) {
      book_.maker.note(
          concat("the rule ", rule.name, " may read past a stop that overlaps another"));
    }
    // With the stop `aa`, a text that ends in `a` would match a character sooner.
    const std::string_view word = stop.text;
    for (std::size_t size = 1; size < word.size() && !terms_.exhausted(); ++size) {
      terms_.spend(word.size() / 64);
      if (!word.starts_with(word.substr(size))) continue;
      const Regex sooner = terms_.concat(body, book_.term_of(word.substr(0, size)));
      texts = terms_.both(texts, terms_.complement(sooner));
    }
    return texts;
  }

  RuleBook& book_;
  Regexes& terms_;
  const LarkLexing& lexing_;
  std::vector<RuleFacts> facts_;  // by written rule
  std::vector<Regex> lazies_;
  std::optional<Form> skip_;
  bool has_changed_ = false;
  bool is_rewriting_ = false;
};

}  // namespace tokendraw::detail
