#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/arguments/json_feeder.hpp"

// Reads arguments in a style by feeding the schema's machine the JSON that they stand for. So this
// file has only the syntaxes, and every keyword holds as it does in JSON.
//
//     <parameter=port>Cork "2"</parameter>     is fed as     "port":"Cork \"2\""
//
// A marker is entered only if the machine can go on after it, so there are no dead ends. Where a
// byte has two meanings, such as `<` in a raw string, both readings go on. A closing tag ends that
// doubt: the first reading to finish one is the only one left.

namespace tokendraw::detail::arguments {

inline bool has_other_than_strings(const schema::Values& values) {
  return values.literals != 0 || !values.numbers.empty() || !values.arrays.empty() ||
         !values.objects.empty();
}

/// Like the machine it has no place of its own, and a step that fails leaves its place void.
class Translator {
 public:
  Translator(const schema::SchemaPlan& plan, const Markers& given) : markers{given}, json_{plan} {}

  /// The copy knows the places up to `last`.
  Translator(const Translator& other, const Place& last)
      : markers{other.markers},
        json_{other.json_, last},
        readings_(other.readings_.data(), other.readings_.data() + last.end) {
    work() = other.json_.machine.work;
  }

  Translator(const Translator&) = delete;

  Place start() {
    json_.place = {};
    Reading reading{json_.start()};
    if (!markers.is(Syntax::gemma) && json_.feed(reading, '{')) json_.fill_gap(reading);
    if (markers.is(Syntax::elements)) reading.mode = Mode::between;
    keep_outside_strings(reading);
    return json_.place;
  }

  /// Starts at a place of another translator, and takes over nothing of the way there.
  Place start_at(const Translator& other, const Place& place) {
    json_.place = {};
    for (Reading reading : other.readings_of(place)) {
      reading.at = json_.copy(reading.at, other.json_.machine.stacks);
      keep(reading);
    }
    return json_.place;
  }

  bool step(Place& place, Symbol symbol) {
    begin_above(place);
    is_cut_ = false;
    for (std::size_t at = place.first; at < place.end && !is_cut_; ++at)
      move(readings_[at], symbol);
    place = json_.place;
    return work().spend(2) && place.count() > 0;
  }

  bool step(Place& place, std::string_view bytes) {
    const std::size_t floor = place.end;
    for (const char byte : bytes) {
      if (!step(place, symbol_of(byte))) return false;
      drop_between(floor, place);
    }
    return true;
  }

  /// `bytes` is empty for a special token.
  bool step(Place& place, Token token, std::string_view bytes) {
    if (!bytes.empty() || token == no_token) return step(place, bytes);
    return step(place, first_token_symbol + token);
  }

  bool step(Place& place, const Completion& text) {
    const std::string_view bytes = text.bytes;
    std::size_t done = 0;
    for (const auto [offset, token] : text.tokens) {
      if (!step(place, bytes.substr(done, offset - done)) || !step(place, token, {})) return false;
      done = offset;
    }
    return step(place, bytes.substr(done));
  }

  /// Frees the readings from `floor` on that are not those of `place`, by moving these down.
  void drop_between(std::size_t floor, Place& place) {
    if (place.first <= floor) return;
    std::copy_n(readings_.data() + place.first, place.count(), readings_.data() + floor);
    place.end = floor + place.count();
    place.first = floor;
  }

  /// The reading under which the text may end here, after the closing brace of its JSON.
  std::optional<Reading> ending(const Place& place) {
    begin_above(place);
    for (Reading reading : readings_of(place)) {
      if (reading.at.phase == JsonPhase::at_end) return reading;
      const bool may_end = markers.is(Syntax::python)
                               ? reading.mode == Mode::json && !reading.at.is_in_quotes()
                               : reading.mode == Mode::between;
      if (may_end && reading.is_outermost() && json_.punctuate(reading, '}')) return reading;
    }
    return std::nullopt;
  }

  /// Valid until the next step.
  [[nodiscard]] std::span<const Reading> readings_of(const Place& place) const {
    return {readings_.data() + place.first, place.count()};
  }
  [[nodiscard]] std::span<Reading> readings_of(const Place& place) {
    return {readings_.data() + place.first, place.count()};
  }

  /// A place above `place` with only these of its readings, which must lie outside the stack.
  Place with_readings(const Place& place, std::span<const Reading> readings) {
    begin_above(place);
    for (const Reading& reading : readings) {
      Reading above = reading;
      above.at = json_.copy(reading.at, machine().stacks);
      keep(above);
    }
    return json_.place;
  }

  /// A cursor of `place` that the machine may move. Valid until the next call.
  Cursor raised(const Place& place, const Cursor& at) {
    json_.place = place;
    return json_.raised(at);
  }

  void write_to(Transcript& transcript) { json_.transcript = &transcript; }
  schema::JsonMachine& machine() { return json_.machine; }
  Work& work() { return json_.machine.work; }

  const Markers& markers;

 private:
  using Syntax = ArgumentSyntax;

  void begin_above(const Place& place) {
    json_.place = place;
    json_.place.first = place.end;
  }

  void keep(const Reading& reading) {
    std::size_t& end = json_.place.end;
    if (end == readings_.size()) readings_.resize(2 * end + 8);
    readings_[end++] = reading;
  }

  void keep_as(Reading reading, Mode mode) {
    reading.mode = mode;
    keep(reading);
  }

  /// A bare key has no opening quote, so it is open wherever one may begin.
  void keep_outside_strings(const Reading& reading) {
    const bool has_bare_keys =
        markers.is(Syntax::gemma) || (markers.is(Syntax::python) && reading.is_outermost());
    if (!has_bare_keys || !reading.awaits_key()) return keep(reading);
    if (Reading key = reading; json_.feed(key, '"')) keep_as(key, Mode::bare_key);
    if (reading.at.phase == JsonPhase::first_key || machine().spaces_left(reading.at) > 0)
      keep(reading);
  }

  void move(Reading reading, Symbol symbol) {
    if (reading.padding > 0 && symbol == '\n') {
      --reading.padding;
      return keep(reading);
    }
    reading.padding = 0;
    switch (reading.mode) {
      case Mode::json: return move_in_json(reading, symbol);
      case Mode::bare_key: return move_in_key(reading, symbol);
      case Mode::raw_string: return move_in_raw_string(reading, symbol);
      case Mode::python_string: return move_in_python_string(reading, symbol);
      case Mode::python_escape: return move_in_python_escape(reading, symbol);
      case Mode::marker: return move_in_marker(reading, symbol);
      case Mode::between: return move_between_elements(reading, symbol);
    }
  }

  // Markers.

  [[nodiscard]] bool begins(MarkerName name, Symbol symbol) const {
    return markers[name].match(0, symbol).has_value();
  }

  void enter(Reading reading, MarkerName name, Symbol symbol) {
    move_in_marker({.at = reading.at,
                    .mode = Mode::marker,
                    .marker = name,
                    .last_written = reading.last_written},
                   symbol);
  }

  void move_in_marker(Reading reading, Symbol symbol) {
    const FixedText& text = markers[reading.marker];
    const std::optional<std::size_t> read = text.match(reading.marker_read, symbol);
    if (!read) return;
    reading.marker_read = static_cast<std::uint16_t>(*read);
    if (*read < text.symbols.size()) return keep(reading);
    leave(
        {.at = reading.at, .padding = text.trailing_newlines, .last_written = reading.last_written},
        reading.marker);
  }

  void leave(Reading reading, MarkerName name) {
    switch (name) {
      case MarkerName::before_key:
        if (open_element(reading)) keep_as(reading, Mode::bare_key);
        return;
      case MarkerName::after_key:
        // First, since a text that is a string and something else is read as the other thing.
        if (offers_other_than_strings(reading.at)) keep(reading);
        if (markers.hides_types() && json_.feed(reading, '"')) keep_as(reading, Mode::raw_string);
        return;
      case MarkerName::before_string: return keep_as(reading, Mode::raw_string);
      case MarkerName::after_value:
        json_.place.end = json_.place.first;
        is_cut_ = true;
        return keep_as(reading, markers.is(Syntax::elements) ? Mode::between : Mode::json);
    }
  }

  // Keys.

  bool open_element(Reading& reading) {
    if (reading.at.phase == JsonPhase::after_value && !json_.punctuate(reading, ',')) return false;
    return json_.punctuate(reading, '"');
  }

  /// The key is opened only after the marker, since what follows the arguments may begin alike.
  void move_between_elements(const Reading& reading, Symbol symbol) {
    if (!begins(MarkerName::before_key, symbol)) return;
    if (Reading trial = reading; open_element(trial))
      enter(reading, MarkerName::before_key, symbol);
  }

  bool close_key(Reading& reading) {
    return json_.feed(reading, '"') && json_.punctuate(reading, ':') && json_.fill_gap(reading);
  }

  /// The plan has no key that holds the character which ends one.
  void move_in_key(Reading reading, Symbol symbol) {
    Reading closed = reading;
    if (!markers.is(Syntax::elements)) {
      if (symbol == markers.key_ends[0] && close_key(closed)) return keep_as(closed, Mode::json);
    } else if (begins(MarkerName::after_key, symbol) || begins(MarkerName::before_string, symbol)) {
      if (close_key(closed)) begin_value(closed, symbol);
    }
    if (is_byte(symbol) && json_.feed_raw(reading, static_cast<char>(symbol))) keep(reading);
  }

  // Values.

  static bool offers_other_than_strings(const Cursor& at) {
    return std::any_of(
        at.frame->offers.begin(), at.frame->offers.end(),
        [](const schema::ValueOffer& offer) { return has_other_than_strings(*offer.values); });
  }

  void begin_value(const Reading& reading, Symbol symbol) {
    if (markers.hides_types() || offers_other_than_strings(reading.at))
      enter(reading, MarkerName::after_key, symbol);
    begin_string(reading, symbol);
  }

  void begin_string(Reading reading, Symbol symbol) {
    if (begins(MarkerName::before_string, symbol) && json_.feed(reading, '"'))
      enter(reading, MarkerName::before_string, symbol);
  }

  /// Follows the closing tag through a string. False once the string would hold it.
  bool avoids_closing_tag(Reading& reading, char byte) const {
    const std::size_t matched = markers.match_closing_tag(reading.tag_matched, byte);
    reading.tag_matched = static_cast<std::uint16_t>(matched);
    return matched < markers.closing_tag.size();
  }

  void move_in_raw_string(Reading reading, Symbol symbol) {
    // A newline just before the tag is padding, so the string cannot have taken it.
    const bool lacks_padding = reading.ends_in_newline && symbol != '\n';
    if (begins(MarkerName::after_value, symbol) && !lacks_padding) {
      if (Reading closed = reading; json_.feed(closed, '"'))
        enter(closed, MarkerName::after_value, symbol);
    }
    if (is_cut_ || !is_byte(symbol)) return;
    const auto byte = static_cast<char>(symbol);
    reading.ends_in_newline =
        byte == '\n' && markers[MarkerName::after_value].has_leading_newline();
    if (avoids_closing_tag(reading, byte) && json_.feed_raw(reading, byte)) keep(reading);
  }

  void move_in_python_string(Reading reading, Symbol symbol) {
    if (!is_byte(symbol)) return;
    const auto byte = static_cast<char>(symbol);
    if (!reading.at.is_between_chars()) {
      if (json_.feed(reading, byte)) keep(reading);
    } else if (byte == reading.quote) {
      reading.quote = 0;
      if (json_.feed(reading, '"')) keep_as(reading, Mode::json);
    } else if (byte == '\\') {
      Reading escaped = reading;
      Reading apostrophe = reading;
      if (json_.feed(escaped, '\\') || json_.feed(apostrophe, '\''))
        keep_as(reading, Mode::python_escape);
    } else if (byte == '"' ? json_.feed(reading, "\\\"") : json_.feed(reading, byte)) {
      keep(reading);
    }
  }

  /// Python has `\'` and `\x41`, and lacks `\/`.
  void move_in_python_escape(Reading reading, Symbol symbol) {
    if (!is_byte(symbol) || symbol == '/') return;
    const auto byte = static_cast<char>(symbol);
    if (byte != '\'' && !json_.feed(reading, '\\')) return;
    if (byte == 'x' ? json_.feed(reading, "u00") : json_.feed(reading, byte))
      keep_as(reading, Mode::python_string);
  }

  void move_in_json(Reading reading, Symbol symbol) {
    if (markers.is(Syntax::gemma)) {
      if (reading.awaits_value()) begin_string(reading, symbol);
    } else if (reading.is_outermost() && !may_be_in_value(reading.at, symbol)) {
      return move_after_argument(reading, symbol);
    }
    if (is_byte(symbol) && feed_json(reading, static_cast<char>(symbol)))
      keep_outside_strings(reading);
  }

  static bool may_be_in_value(Cursor at, Symbol symbol) {
    if (!is_byte(symbol)) return false;
    const auto byte = static_cast<std::uint8_t>(symbol);
    if (at.phase == JsonPhase::in_number) return at.number.step(byte);
    if (at.phase == JsonPhase::value) return !schema::is_json_space(byte);
    return at.phase == JsonPhase::in_literal;
  }

  /// Python has a comma here, and whitespace only after that.
  void move_after_argument(Reading reading, Symbol symbol) {
    if (markers.is(Syntax::elements)) {
      if (!begins(MarkerName::after_value, symbol) || !json_.end_number(reading)) return;
      if (reading.at.phase == JsonPhase::after_value)
        enter(reading, MarkerName::after_value, symbol);
      return;
    }
    const bool is_space = is_byte(symbol) && reading.at.phase == JsonPhase::key &&
                          schema::is_json_space(static_cast<std::uint8_t>(symbol));
    if (is_space ? json_.feed(reading, static_cast<char>(symbol))
                 : symbol == ',' && json_.punctuate(reading, ','))
      keep_outside_strings(reading);
  }

  bool feed_json(Reading& reading, char byte) {
    if (reading.at.is_in_quotes())
      return avoids_closing_tag(reading, byte) && json_.feed(reading, byte);
    if (byte == '"' || byte == '\'') return open_quotes(reading, byte);
    if (reading.is_none) {
      const std::string_view rest = reading.at.rest_of_literal();
      reading.is_none = rest.size() > 1;
      return byte == std::string_view{"None"}[reading.at.literal_bytes] &&
             json_.feed(reading, rest[0]);
    }
    if (!reading.awaits_value()) return json_.feed(reading, byte);
    if (byte == 'T' || byte == 'F' || byte == 'N') return open_python_word(reading, byte);
    const bool is_json_word = byte == 't' || byte == 'f' || byte == 'n';
    return !(is_json_word && markers.is(Syntax::python)) && json_.feed(reading, byte);
  }

  bool open_quotes(Reading& reading, char quote) {
    if (!markers.is(Syntax::python)) {
      return markers.is(Syntax::elements) && !reading.is_outermost() && json_.feed(reading, quote);
    }
    reading.mode = Mode::python_string;
    reading.quote = quote;
    return json_.feed(reading, '"');
  }

  /// `True` and `False` go on as JSON's words do.
  bool open_python_word(Reading& reading, char capital) {
    reading.is_none = capital == 'N';
    const bool is_allowed = markers.is(Syntax::elements)
                                ? markers.python_words && reading.is_outermost()
                                : markers.is(Syntax::python) || reading.is_none;
    return is_allowed && json_.feed(reading, static_cast<char>(capital - 'A' + 'a'));
  }

  JsonFeeder json_;  // its `place` is the one that is being made
  std::vector<Reading> readings_;
  bool is_cut_ = false;  // a reading of this step has finished a closing tag
};

}  // namespace tokendraw::detail::arguments
