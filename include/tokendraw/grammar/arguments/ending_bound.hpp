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
  EndingBound(const schema::SchemaPlan& plan, const StyleTokens& style, Count brackets) {
    for (const schema::Values& values : plan.values) measure(values, &values == plan.root);
    const Count string = style.markers.is(ArgumentSyntax::python) ? times(2, scalar_) : scalar_;
    unfinished_ = plus(times(brackets + 1, plus(container_, 4)), plus(key_, string));
    if (plan.gaps.min > 0) unfinished_ = infinite;
    if (style.markers.is(ArgumentSyntax::gemma)) {
      factor_ = style.marker_tokens.back();
    } else if (style.markers.is(ArgumentSyntax::elements)) {
      const std::span<const Count> tokens = style.marker_tokens;
      const Count element = plus(plus(tokens[0], (std::max)(tokens[1], tokens[2])), tokens[3]);
      const Count padding = style.markers[MarkerName::after_key].trailing_newlines +
                            style.markers[MarkerName::before_string].trailing_newlines;
      markers_ = times(required_ + 1, plus(element, padding));
    }
    // Each string that is read as another type may lead to another alternative.
    if (types_matter(style.markers, plan)) repeats_ = std::ssize(plan.root->objects);
  }

  [[nodiscard]] Count after_one_token(std::span<const Reading> readings) const {
    Count owed = 0;
    for (const Reading& reading : readings) {
      const schema::Frame& frame = *reading.at.frame;
      owed = (std::max)(owed, frame.is_top() ? whole_ : frame.widest_ending());
    }
    const Count bound = times(repeats_, plus(times(factor_, plus(owed, unfinished_)), markers_));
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

  void measure(const schema::Values& values, bool is_root) {
    using schema::string_closing;
    for (const schema::NumberRule& rule : values.numbers) {
      if (!rule.takes_any_integer) widen(scalar_, 2 * schema::max_digits + 8);
    }
    for (const std::string_view word : values.words)
      widen(scalar_, schema::written_size(word) + string_closing);
    for (const schema::StringRule& rule : values.strings)
      widen(scalar_, schema::longest_ending(rule));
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

  // The most bytes that finish one of each kind, from any point in it.
  Count scalar_ = 16;
  Count key_ = 0;
  Count container_ = 0;  // within the arguments
  Count whole_ = 0;
  Count required_ = 0;  // arguments
  // The terms of the bound.
  Count unfinished_ = 0;
  Count factor_ = 1;  // tokens for a byte of JSON
  Count markers_ = 0;
  Count repeats_ = 1;
};

}  // namespace tokendraw::detail::arguments
