#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/arguments/style_tokens.hpp"
#include "tokendraw/grammar/schema/plan/builder.hpp"

// Takes out of a schema what a style cannot write: strings that hold its closing tag, and keys that
// cannot stand bare. It does so before the plan is measured, so that no text leads towards them. A
// string that can always end without the tag is left to the translator.

namespace tokendraw::detail::arguments {

class WritableFilter final : public schema::ShapeFilter {
 public:
  WritableFilter(schema::CompileContext& context, schema::SchemaNode root, const Markers& markers)
      : context_{context},
        root_{"the schema", root.json, root.scope->document},
        markers_{markers} {}

  const schema::NormalForm& narrow(const schema::NormalForm& all, bool is_root) override {
    if (all.words.empty() && all.strings.empty() && all.objects.empty()) return all;
    context_.work.spend(all.weight());
    schema::NormalForm& values = forms_.emplace_back(all);
    std::erase_if(values.words, [&](std::string_view word) {
      if (holds_tag(word)) note("string", word);
      return holds_tag(word);
    });
    for (schema::StringShape& shape : values.strings) {
      if (!may_demand_tag(*shape.dfa)) continue;
      const schema::Dfa* narrowed = context_.automata.both(shape.dfa, without_tag());
      if (narrowed != nullptr) {
        shape.dfa = narrowed;
        continue;
      }
      values.mark(schema::string_type,
                  context_.refuse(ErrorCode::limit_exceeded, root_,
                                  "a pattern is too large to be kept free of the closing tag"));
    }
    for (schema::ObjectShape& object : values.objects)
      narrow(object, is_root || markers_.is(ArgumentSyntax::gemma));
    return values;
  }

  /// What was taken out, one remark each.
  std::vector<std::string> notes;

 private:
  using Dfa = schema::Dfa;
  static constexpr std::size_t refused = ~std::size_t{0};

  void note(std::string_view kind, std::string_view text) {
    constexpr std::size_t most_notes = 100;
    constexpr std::size_t most_shown = 80;
    if (notes.size() == most_notes) return;
    const std::string_view shown = text.substr(0, valid_utf8_prefix(text.substr(0, most_shown)));
    const std::string remark =
        concat("the ", kind, " \"", shown, "\" cannot be written in this style, and is left out");
    if (!schema::contains(notes, remark)) notes.push_back(remark);
  }

  void narrow(schema::ObjectShape& object, bool has_bare_keys) {
    for (schema::Property& property : object.properties) {
      if (property.value == schema::no_value) continue;
      if (has_bare_keys ? can_stand_bare(property.key) : !holds_tag(property.key)) continue;
      note("key", property.key);
      property.value = schema::no_value;
    }
    bool may_meet_tag = false;
    for (const auto* rules : {&object.rules, &object.needs}) {
      for (const schema::KeyRule& rule : *rules) {
        const bool closes = rules == &object.rules && rule.value == schema::no_value;
        if (closes && rule.keys->takes_all()) return;
        may_meet_tag = may_meet_tag || (!markers_.closing_tag.empty() && !rule.keys->takes_all());
      }
    }
    if (!has_bare_keys && !may_meet_tag) return;
    // Null only once the work has run out.
    const Dfa* banned = context_.automata.complement(has_bare_keys ? bare_keys() : without_tag());
    if (banned != nullptr) object.rules.push_back({banned, schema::no_value, root_});
  }

  [[nodiscard]] bool holds_tag(std::string_view text) const {
    const std::string& tag = markers_.closing_tag;
    return !tag.empty() && text.find(tag) != std::string_view::npos;
  }

  /// False for most patterns and formats. They lack some character of the tag, or take most letters
  /// wherever they take its last.
  [[nodiscard]] bool may_demand_tag(const Dfa& dfa) const {
    if (markers_.closing_tag.empty() || dfa.takes_all()) return false;
    context_.work.spend(dfa.edges().size() / 4 + dfa.size() / 2);
    char32_t code = 0;
    for (std::string_view rest = markers_.closing_tag; !rest.empty();) {
      code = schema::take_char(rest);
      const auto has_it = [code](const Dfa::Edge& edge) {
        return edge.low <= code && code <= edge.high;
      };
      if (std::none_of(dfa.edges().begin(), dfa.edges().end(), has_it)) return false;
    }
    constexpr int most_letters = 16;
    for (schema::DfaState state = 1; state < dfa.size(); ++state) {
      const schema::DfaState target = dfa.next(state, code);
      int alike = 0;
      for (char32_t letter = 'a'; letter <= 'z'; ++letter)
        alike += int{dfa.next(state, letter) == target};
      if (target != Dfa::dead && alike < most_letters) return true;
    }
    return false;
  }

  [[nodiscard]] bool ends_key(char32_t code) const {
    std::string bytes;
    append_utf8(bytes, code);
    return code < ' ' || markers_.key_ends.find(bytes) != std::string::npos;
  }

  /// For a key that the schema does not name. These look like the keys that models write.
  [[nodiscard]] bool fits_any_key(char32_t code, bool is_first) const {
    if (markers_.is(ArgumentSyntax::python))
      return is_word_char(code) && !(is_first && code <= '9');
    if (!markers_.is(ArgumentSyntax::gemma)) return !ends_key(code);
    const bool is_punctuation = std::u32string_view{U",{}[]<\""}.find(code) != std::string::npos;
    return !ends_key(code) && !is_punctuation && !(is_first && code == ' ');
  }

  /// For one that it names. These need only be read back as they were written.
  [[nodiscard]] bool can_stand_bare(std::string_view key) const {
    constexpr char32_t first_wide_letter = 0xC0;
    if (key.empty()) return markers_.is(ArgumentSyntax::elements);
    if (markers_.is(ArgumentSyntax::gemma) && key[0] == '}') return false;
    for (bool is_first = true; !key.empty(); is_first = false) {
      const char32_t code = schema::take_char(key);
      const bool fits = markers_.is(ArgumentSyntax::python)
                            ? fits_any_key(code, is_first) || code >= first_wide_letter
                            : !ends_key(code);
      if (!fits) return false;
    }
    return true;
  }

  /// Its state is whether the key has begun.
  const Dfa* bare_keys() {
    const auto next = [&](std::size_t has_begun, char32_t code) {
      return fits_any_key(code, has_begun == 0) ? 1 : refused;
    };
    if (bare_keys_ == nullptr) bare_keys_ = explore(markers_.key_ends, false, next);
    return bare_keys_;
  }

  /// Its state is how many bytes of the tag the text ends with.
  const Dfa* without_tag() {
    const auto next = [&](std::size_t matched, char32_t code) {
      std::string bytes;
      append_utf8(bytes, code);
      for (const char byte : bytes) matched = markers_.match_closing_tag(matched, byte);
      const std::string_view tag = markers_.closing_tag;
      return matched == tag.size() ? refused : valid_utf8_prefix(tag.substr(0, matched));
    };
    if (without_tag_ == nullptr) without_tag_ = explore(markers_.closing_tag, true, next);
    return without_tag_;
  }

  /// The automaton of `next`, which treats alike all characters beyond ASCII and `notable`. All its
  /// states accept, but perhaps the first.
  template <std::invocable<std::size_t, char32_t> Next>
  const Dfa* explore(std::string_view notable, bool takes_empty, const Next& next) {
    std::vector<char32_t> starts{first_surrogate, last_surrogate + 1, max_code_point + 1};
    for (char32_t code = 0; code <= 128; ++code) starts.push_back(code);
    while (!notable.empty()) {
      const char32_t code = schema::take_char(notable);
      schema::add_new(starts, {code, code + 1});
    }
    schema::heap_sort(starts);
    schema::DfaExplorer explorer{{0, 0}, context_.work};
    while (explorer.has_next()) {
      const std::size_t state = explorer.next().first;
      for (std::size_t at = 0; at + 1 < starts.size(); ++at) {
        const std::size_t target = is_surrogate(starts[at]) ? refused : next(state, starts[at]);
        if (target != refused) explorer.add_edge(starts[at], starts[at + 1] - 1, {target, 0});
      }
      explorer.finish_state(takes_empty || state != 0);
    }
    return explorer.finish(context_.automata.store);
  }

  schema::CompileContext& context_;
  schema::KeywordPlace root_;  // stands for the style in messages
  const Markers& markers_;
  std::list<schema::NormalForm> forms_;
  const Dfa* bare_keys_ = nullptr;
  const Dfa* without_tag_ = nullptr;
};

}  // namespace tokendraw::detail::arguments
