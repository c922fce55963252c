#pragma once

#include <algorithm>
#include <span>

#include "tokendraw/grammar/arguments/style_tokens.hpp"
#include "tokendraw/grammar/arguments/writer.hpp"
#include "tokendraw/grammar/schema/plan/sizes.hpp"

namespace tokendraw::detail::arguments {

/// Bounds the tokens of the ending after any one token, so that a budget with room need not look at
/// the tokens. It is the bytes of JSON that the open containers owe, those of the most that a token
/// can leave unfinished, and the style's markers.
class EndingBound {
 public:
  /// One token can open so many `brackets`.
  EndingBound(const schema::SchemaPlan& plan, const StyleTokens& style, Count brackets)
      : may_leave_raw_string_{style.has_token_past_tag} {
    for (const schema::Values& values : plan.values) measure(values, &values == plan.root);
    const Markers& markers = style.markers;
    const std::span<const Count> tokens = style.marker_tokens;
    if (markers.is(ArgumentSyntax::gemma)) factor_ = tokens.back();
    if (markers.is(ArgumentSyntax::elements)) {
      element_ = plus(plus(tokens[0], (std::max)(tokens[1], tokens[2])), tokens[3]) +
                 markers[MarkerName::after_key].trailing_newlines +
                 markers[MarkerName::before_string].trailing_newlines;
    }
    for (const MarkerName name : all_markers)
      widen(begun_marker_, std::ssize(markers[name].symbols));
    // In Python each character may be an apostrophe that needs an escape.
    const Count escaped = markers.is(ArgumentSyntax::python) ? 2 : 1;
    const Count scalars = plus(times(escaped, key_), (std::max)(number_, times(escaped, string_)));
    const Count containers = times(brackets + 1, plus(container_, 4));
    unfinished_ = plus(times(factor_, plus(containers, 2)), scalars);
    // Each string that is read as another type may lead to another alternative.
    if (types_matter(markers, plan)) repeats_ = std::ssize(plan.root->objects);
    // Sizes are only estimates if values can be used up, and lack the whitespace of a pattern.
    if (container_ == infinite || plan.gaps.min > 0) repeats_ = infinite;
  }

  [[nodiscard]] Count after_one_token(std::span<const Reading> readings,
                                      const schema::Stacks& stacks) const {
    Count most = 0;
    for (const Reading& reading : readings) {
      const schema::Frame& frame = *reading.at.frame;
      const Count owed = times(factor_, frame.is_top() ? whole_ : frame.widest_ending());
      const Count markers = plus(times(missing_arguments(reading) + 1, element_), begun_marker_);
      widen(most, plus(plus(owed, markers), unfinished(reading, stacks)));
    }
    const Count bound = times(repeats_, most);
    constexpr Count most_bytes_per_token = 32;
    const bool is_known = times(bound, most_bytes_per_token) <= Count{Completion::max_bytes};
    return is_known ? bound : unknown_size;
  }

 private:
  static constexpr Count infinite = schema::infinite;
  static Count plus(Count a, Count b) { return schema::plus(a, b); }
  static Count times(Count a, Count b) { return schema::times(a, b); }
  static void widen(Count& size, Count other) { size = (std::max)(size, other); }

  /// Whether any letter may follow anywhere, so that few characters leave all used keys behind.
  static bool has_spare_keys(const schema::Dfa& keys) {
    constexpr schema::DfaState most_states = 8;
    bool has_letters = keys.size() <= most_states;
    for (schema::DfaState state = 1; has_letters && state < keys.size(); ++state) {
      for (char32_t letter = 'a'; letter <= 'z'; ++letter)
        has_letters = has_letters && keys.next(state, letter) != schema::Dfa::dead;
    }
    return has_letters;
  }

  [[nodiscard]] Count missing_arguments(const Reading& reading) const {
    if (!reading.is_outermost() || repeats_ > 1) return required_;
    Count missing = 0;
    for (const schema::Alternative& way : reading.at.frame->alternatives)
      widen(missing, way.missing);
    return missing;
  }

  /// With most vocabularies, a token that begins in a raw string can do no more than close it.
  [[nodiscard]] Count unfinished(const Reading& reading, const schema::Stacks& stacks) const {
    if (reading.mode != Mode::raw_string || may_leave_raw_string_ || repeats_ > 1)
      return unfinished_;
    Count rest = 0;
    for (const schema::ScalarThread& thread : stacks.threads_of(reading.at))
      widen(rest, thread.is_text() ? schema::longest_ending(*thread.text.rule) : string_);
    return plus(rest, factor_);
  }

  void measure(const schema::Values& values, bool is_root) {
    using schema::string_closing;
    for (const schema::NumberRule& rule : values.numbers) {
      if (!rule.takes_any_integer) widen(number_, 2 * schema::max_digits + 8);
    }
    for (const std::string_view word : values.words)
      widen(string_, schema::written_size(word) + string_closing);
    for (const schema::StringRule& rule : values.strings)
      widen(string_, schema::longest_ending(rule));
    for (const schema::ArrayRule& rule : values.arrays)
      widen(container_, rule.unique || !rule.tallies.empty() ? infinite : rule.size);
    for (const schema::ObjectRule& rule : values.objects) {
      widen(is_root ? whole_ : container_, rule.size);
      if (is_root) widen(required_, rule.required);
      if (rule.asks_for_more_keys()) container_ = infinite;
      for (const std::string_view name : rule.names)
        widen(key_, schema::written_size(name) + string_closing + 7);
      for (const schema::ObjectRule::KeyClass& others : rule.classes) {
        const bool is_short = has_spare_keys(*others.keys.dfa);
        widen(key_, is_short ? schema::longest_ending(others.keys) + 16 : infinite);
      }
    }
  }

  bool may_leave_raw_string_;
  // The most bytes that finish one of each kind, from any point in it.
  Count number_ = 16;  // or literal
  Count string_ = 0;
  Count key_ = 0;
  Count container_ = 0;  // within the arguments
  Count whole_ = 0;
  Count required_ = 0;  // arguments
  // The terms of the bound.
  Count unfinished_ = 0;
  Count factor_ = 1;        // tokens for a byte of JSON
  Count element_ = 0;       // the tokens of its markers
  Count begun_marker_ = 0;  // a part of one may take more tokens than the whole
  Count repeats_ = 1;
};

}  // namespace tokendraw::detail::arguments
