#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/run/containers.hpp"
#include "tokendraw/grammar/schema/run/envelope.hpp"
#include "tokendraw/grammar/schema/run/numbers.hpp"
#include "tokendraw/grammar/schema/run/strings.hpp"

namespace tokendraw::detail::schema {

/// In the order of their bits in `Values::literals`.
inline constexpr std::array<std::string_view, 3> literal_words{"null", "true", "false"};

constexpr bool is_json_space(std::uint8_t byte) {
  return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

/// Reads a text byte by byte. It takes a byte exactly when some instance of the schema goes on so.
/// A step that fails or throws may leave its cursor in any state, so callers step a copy.
/// Once `work` has run out it takes no byte, which brings every walk to a quick end.
class JsonMachine {
 public:
  JsonMachine(const SchemaPlan& given, std::shared_ptr<const Envelope> around)
      : plan{given}, envelope{std::move(around)} {}

  /// The copy knows the cursors up to `last`.
  JsonMachine(const JsonMachine& other, const Cursor& last)
      : JsonMachine{other.plan, other.envelope} {
    const Stacks& from = other.stacks;
    stacks.threads.assign(from.threads.data(), from.threads.data() + last.threads_end);
    stacks.text.assign(from.text.data(), from.text.data() + last.text_end);
    stacks.frames.assign(from.frames.data(), from.frames.data() + last.frames_end);
  }

  JsonMachine(const JsonMachine&) = delete;
  JsonMachine& operator=(const JsonMachine&) = delete;

  Cursor start() {
    Cursor at;
    stacks.enter(at, top_frame(*plan.root));
    enter_opening(at, envelope->first_opening);
    return at;
  }

  bool step(Cursor& at, std::uint8_t byte) {
    if (!work.spend(1 + 2 * (at.threads_end - at.threads_begin))) return false;
    switch (at.phase) {
      case JsonPhase::in_string:
      case JsonPhase::in_key: return step_string(at, byte);
      case JsonPhase::in_number:
        if (NumberSyntax syntax = at.number; syntax.step(byte)) {
          at.number = syntax;
          return take_number_byte(stacks, at, byte, work);
        }
        return (is_json_space(byte) || byte == ',' || byte == ']' || byte == '}') &&
               end_number(at) && step(at, byte);
      case JsonPhase::in_literal: return step_literal(at, byte);
      case JsonPhase::opening:
      case JsonPhase::closing: return step_envelope(at, byte);
      default: return step_structure(at, byte);
    }
  }

  bool step(Cursor& at, std::string_view bytes) {
    return std::all_of(bytes.begin(), bytes.end(),
                       [&](char byte) { return step(at, static_cast<std::uint8_t>(byte)); });
  }

  /// What `step` would say, which is less work where the step would make a frame.
  bool takes(const Cursor& at, std::uint8_t byte) {
    if (byte == '"' && at.is_in_quotes() && at.decoder.is_between_chars()) {
      const auto threads = stacks.threads_of(at);
      work.spend(threads.size());
      return std::any_of(threads.begin(), threads.end(),
                         [&](const ScalarThread& thread) { return strings.can_close(at, thread); });
    }
    Cursor next = at;
    return step(next, byte);
  }

  /// The symbol of the envelope that has to come next, or -1.
  [[nodiscard]] EnvelopeSymbol next_symbol(Cursor at) const {
    if (at.phase == JsonPhase::closing && !begin_another_call(at)) return -1;
    return at.phase >= JsonPhase::opening ? envelope->symbols[index(at.length)] : -1;
  }

  bool step_envelope(Cursor& at, EnvelopeSymbol symbol) {
    if (at.phase == JsonPhase::closing && !begin_another_call(at)) return false;
    if (at.phase < JsonPhase::opening) {
      // With no text between two calls, this is the first byte of the next.
      return at.phase == JsonPhase::value && at.frame->kind == Frame::top &&
             symbol < first_token_symbol && step(at, static_cast<std::uint8_t>(symbol));
    }
    if (envelope->symbols[index(at.length)] != symbol) return false;
    ++at.length;
    if (at.phase == JsonPhase::opening) enter_opening(at, at.length);
    return true;
  }

  bool is_complete(Cursor at) {
    if (at.phase == JsonPhase::in_number && !(at.frame->kind == Frame::top && end_number(at)))
      return false;
    return at.phase == JsonPhase::closing && at.length == std::ssize(envelope->symbols);
  }

  bool end_number(Cursor& at) {
    met_.clear();
    for (const ScalarThread& thread : stacks.threads_of(at)) {
      if (can_end_number(stacks, at, thread, work)) met_.push_back(thread.owner);
    }
    if (!at.frame->keeps_values) return finish_value(at, {});
    return finish_value(at, canonical(Decimal::parse(stacks.text_of(at))));
  }

  /// With `on_trust`, every thread closes, on a text that will never come again.
  bool close_string(Cursor& at, bool on_trust) {
    met_.clear();
    keys_.clear();
    for (const ScalarThread& thread : stacks.threads_of(at)) {
      if (!on_trust && !strings.can_close(at, thread)) continue;
      met_.push_back(thread.owner);
      keys_.push_back(
          {thread.owner, thread.kind == ScalarThread::words ? thread.first : thread.second});
    }
    const std::string_view text = on_trust ? std::string_view{} : stacks.text_of(at);
    if (at.phase == JsonPhase::in_string) return finish_value(at, text);
    if (keys_.empty()) return false;
    enter(at, with_key(*at.frame, keys_, text), text);
    return go(at, JsonPhase::colon);
  }

  /// How many more bytes of whitespace may follow, where the phase takes any.
  [[nodiscard]] Count spaces_left(const Cursor& at) const {
    if (at.frame->kind == Frame::top) return 0;
    const JsonWhitespace style = plan.options.whitespace;
    if (style == JsonWhitespace::flexible) return plan.options.max_whitespace - at.length;
    const bool follows_mark = at.phase == JsonPhase::value || at.phase == JsonPhase::key;
    return style == JsonWhitespace::fixed && follows_mark ? 1 - at.length : 0;
  }

  const SchemaPlan& plan;
  const std::shared_ptr<const Envelope> envelope;
  Work work;
  Stacks stacks;
  StringThreads strings{stacks, work, plan.options.whitespace != JsonWhitespace::flexible};

 private:
  static bool go(Cursor& at, JsonPhase phase) {
    at.phase = phase;
    at.length = 0;
    at.threads_begin = at.threads_end;
    at.text_begin = at.text_end;
    return true;
  }

  /// Moves into a new frame, and pays for having made it. `kept` is a text that it may have copied.
  void enter(Cursor& at, std::shared_ptr<Frame> frame, std::string_view kept = {}) {
    frame->weight = weight_of(*frame);
    const Count to_keep = kept.empty() ? 0 : 64 + std::ssize(kept) / 2;
    work.spend(32 + at.frame->weight + 8 * frame->weight + to_keep);
    stacks.enter(at, std::move(frame));
  }

  void enter_opening(Cursor& at, Count place) const {
    const bool is_over = place == envelope->value_at;
    at.phase = is_over ? JsonPhase::value : JsonPhase::opening;
    at.length = is_over ? 0 : place;
  }

  /// Goes on to the next call if this one's text is over. False if there may be none.
  bool begin_another_call(Cursor& at) const {
    if (at.length < std::ssize(envelope->symbols)) return true;
    enter_opening(at, 0);
    return at.calls < envelope->max_calls;
  }

  bool step_structure(Cursor& at, std::uint8_t byte) {
    const bool is_fixed = plan.options.whitespace == JsonWhitespace::fixed;
    if (is_json_space(byte)) {
      if (spaces_left(at) == 0 || (is_fixed && byte != ' ')) return false;
      ++at.length;
      return true;
    }
    if (is_fixed && spaces_left(at) > 0) return false;
    switch (at.phase) {
      case JsonPhase::first_item: return byte == ']' ? close_container(at) : open_value(at, byte);
      case JsonPhase::first_key:
        if (byte == '}') return close_container(at);
        [[fallthrough]];
      case JsonPhase::key: return byte == '"' && strings.open(at, JsonPhase::in_key);
      case JsonPhase::colon: return byte == ':' && go(at, JsonPhase::value);
      case JsonPhase::after_value:
        if (byte == ',') return take_comma(at);
        return (at.frame->kind == Frame::array ? byte == ']' : byte == '}') && close_container(at);
      default: return open_value(at, byte);
    }
  }

  bool open_value(Cursor& at, std::uint8_t byte) {
    if (byte == '"') return strings.open(at, JsonPhase::in_string);
    if (byte == '-' || is_digit(byte)) {
      const auto first = static_cast<char>(byte);
      return open_number(stacks, at, {&first, 1}, work) && step(at, byte);
    }
    if (byte == '[' || byte == '{') {
      work.spend(at.frame->offers.size());
      const Frame::FrameKind kind = byte == '[' ? Frame::array : Frame::object;
      if (!can_open(*at.frame, kind)) return false;
      enter(at, open_container(*at.frame, kind));
      return go(at, byte == '[' ? JsonPhase::first_item : JsonPhase::first_key);
    }
    if (byte != 'n' && byte != 't' && byte != 'f') return false;
    at.phase = JsonPhase::in_literal;
    at.length = 1;
    at.word_bytes = byte == 'n' ? 0 : byte == 't' ? 1 : 2;
    return meet_literal(*at.frame, at.word_bytes);
  }

  bool meet_literal(const Frame& frame, std::size_t literal) {
    work.spend(frame.offers.size());
    met_.clear();
    for (std::uint32_t at = 0; at < frame.offers.size(); ++at) {
      const ValueOffer& offer = frame.offers[at];
      if ((offer.values->literals >> literal & 1) == 0) continue;
      if (!offer.distinct || !frame.seen.contains(literal_words[literal])) met_.push_back(at);
    }
    return !met_.empty();
  }

  bool step_literal(Cursor& at, std::uint8_t byte) {
    const std::string_view word = literal_words[at.word_bytes];
    if (byte != static_cast<std::uint8_t>(word[index(at.length++)])) return false;
    if (at.length < std::ssize(word)) return true;
    return meet_literal(*at.frame, at.word_bytes) && finish_value(at, word);
  }

  bool step_string(Cursor& at, std::uint8_t byte) {
    switch (at.decoder.step(byte)) {
      case StringDecoder::whole: return strings.take_char(at, at.decoder.code());
      case StringDecoder::partial: return strings.can_finish_char(at);
      case StringDecoder::closed: return close_string(at, false);
      default: return false;
    }
  }

  bool take_comma(Cursor& at) {
    if (at.frame->kind == Frame::object) {
      Cursor trial = at;
      return strings.open(trial, JsonPhase::in_key) && go(at, JsonPhase::key);
    }
    enter(at, next_item(*at.frame));
    go(at, JsonPhase::value);
    return at.frame->keeps_values ? has_unused_value(at) : !at.frame->offers.empty();
  }

  bool has_unused_value(const Cursor& at) {
    for (const char byte : std::string_view{"\"[{ntf0123456789-"}) {
      if (Cursor trial = at; open_value(trial, static_cast<std::uint8_t>(byte))) return true;
    }
    return false;
  }

  bool close_container(Cursor& at) {
    const Frame& frame = *at.frame;
    const Frame& parent = *frame.parent;
    const std::string value = frame.is_compared ? canonical(frame) : std::string{};
    work.spend(frame.weight + std::ssize(value) / 4);
    met_.clear();
    for (const Alternative& alternative : frame.alternatives) {
      if (Frame::remaining(alternative, at.done()) != 0) continue;
      if (parent.offers[alternative.offer].distinct && parent.seen.contains(value)) continue;
      if (met_.empty() || met_.back() != alternative.offer) met_.push_back(alternative.offer);
    }
    at.frame = &parent;
    return finish_value(at, value);
  }

  /// Ends a value that met the offers in `met_`.
  bool finish_value(Cursor& at, std::string_view value) {
    if (met_.empty()) return false;
    if (at.frame->kind == Frame::top) {
      go(at, JsonPhase::closing);
      at.length = envelope->value_at;
      ++at.calls;
      return true;
    }
    work.spend(at.frame->weight);
    if (auto next = with_value(*at.frame, met_, value))
      enter(at, std::move(next), at.frame->keeps_values ? value : std::string_view{});
    return go(at, JsonPhase::after_value);
  }

  std::vector<std::uint32_t> met_;
  std::vector<KeyChoice> keys_;
};

}  // namespace tokendraw::detail::schema
