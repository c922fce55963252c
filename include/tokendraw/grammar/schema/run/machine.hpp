#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/run/containers.hpp"
#include "tokendraw/grammar/schema/run/frame_memo.hpp"
#include "tokendraw/grammar/schema/run/numbers.hpp"
#include "tokendraw/grammar/schema/run/rivals.hpp"
#include "tokendraw/grammar/schema/run/strings.hpp"

// Reads JSON byte by byte against a plan, and takes a byte exactly when some instance of the schema
// goes on so.
//
// This file has JSON's syntax: which byte opens, separates or closes what. The schema is left to
// the frame of each open container, which offers the values that may come next, and to the threads
// of an open string or number, which follow those offers through its characters. When a value ends,
// the offers that it met decide which of the container's alternatives live on. All ways are
// followed at once, so nothing is read twice.
//
// A byte costs time in proportion to the threads, usually one or two. A bracket, a key or an
// array's comma allocates a frame.

namespace tokendraw::detail::schema {

constexpr bool is_json_space(std::uint8_t byte) {
  return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

/// It has no place of its own, but moves the cursors that it is given. A step that fails or throws
/// may leave its cursor in any state, so callers step a copy.
class JsonMachine {
 public:
  explicit JsonMachine(const SchemaPlan& given) : plan{given} {}

  /// The copy knows the cursors up to `last`, and has no limit on its work.
  JsonMachine(const JsonMachine& other, const Cursor& last)
      : plan{other.plan}, stacks{other.stacks, last} {}

  JsonMachine(const JsonMachine&) = delete;

  Cursor start() {
    std::shared_ptr<Frame> top = FrameBuilder{OpenContainer{}}.frame;
    top->offers.push_back({plan.root});
    Cursor at;
    stacks.add_frame(at, std::move(top));
    return at;
  }

  bool step(Cursor& at, std::uint8_t byte) {
    if (!work.spend(1 + 2 * at.thread_count())) return false;
    switch (at.phase) {
      case JsonPhase::in_string:
      case JsonPhase::in_key: return step_string(at, byte);
      case JsonPhase::in_number: return step_number(at, byte);
      case JsonPhase::in_literal: return step_literal(at, byte);
      case JsonPhase::at_end: return false;
      default: return step_gap(at, byte);
    }
  }

  bool step(Cursor& at, std::string_view bytes) {
    for (const char byte : bytes) {
      if (!step(at, static_cast<std::uint8_t>(byte))) return false;
    }
    return true;
  }

  /// What `step` would say. For a closing quote it saves making the next frame.
  bool takes(const Cursor& at, std::uint8_t byte) {
    if (byte != '"' || !at.is_between_chars()) {
      Cursor next = at;
      return step(next, byte);
    }
    work.spend(at.thread_count());
    for (const ScalarThread& thread : stacks.threads_of(at)) {
      if (strings_.can_close(at, thread)) return true;
    }
    return false;
  }

  bool is_complete(Cursor at) {
    // No byte marks the end of a number that is the whole text.
    if (at.phase == JsonPhase::in_number && at.frame->is_top() && !end_number(at)) return false;
    return at.phase == JsonPhase::at_end;
  }

  /// Ends the open number, if it is a legal one as it stands.
  bool end_number(Cursor& at) {
    const std::string_view text = stacks.text_of(at);
    met_offers_.clear();
    for (const ScalarThread& thread : stacks.threads_of(at)) {
      if (can_end_number(at, thread, text, work)) met_offers_.push_back(thread.owner);
    }
    if (!at.frame->keeps_values) return finish_value(at, {});
    return finish_value(at, canonical(Decimal::parse(text)));
  }

  /// Moves past the closing quote as if the string had gone on to fit all of its threads, and to
  /// differ from every other string. A mask can so check what follows the quote in `",` and in
  /// `abc",` once, and not for each text before it.
  void assume_closed(Cursor& at) { close_string(at, Closing::assumed); }

  /// How many more bytes of whitespace may come in a gap.
  [[nodiscard]] Count spaces_left(const Cursor& at) const {
    if (at.frame->is_top()) return 0;
    if (plan.options.whitespace == JsonWhitespace::flexible) return plan.gaps.max - at.spaces;
    const bool follows_separator = at.phase == JsonPhase::value || at.phase == JsonPhase::key;
    return has_fixed_spaces() && follows_separator ? 1 - at.spaces : 0;
  }

  /// Whether each comma and colon is followed by exactly one space.
  [[nodiscard]] bool has_fixed_spaces() const {
    return plan.options.whitespace == JsonWhitespace::fixed;
  }

  [[nodiscard]] bool owes_space(const Cursor& at) const {
    if (has_fixed_spaces()) return spaces_left(at) > 0;
    return at.spaces < plan.gaps.min && !at.frame->is_top();
  }

  /// How much of the whitespace that a gap must have has come.
  [[nodiscard]] Count due_spaces(const Cursor& at) const {
    return has_fixed_spaces() ? at.spaces : std::min<Count>(at.spaces, plan.gaps.min);
  }

  const SchemaPlan& plan;
  Stacks stacks;
  /// Once it has run out, no byte is taken, which brings every walk to a quick end.
  Work work;

 private:
  enum class Closing { checked, assumed };

  bool step_gap(Cursor& at, std::uint8_t byte) {
    if (is_json_space(byte)) {
      if (spaces_left(at) == 0 || (has_fixed_spaces() && byte != ' ')) return false;
      if (!plan.gaps.allows(static_cast<char>(byte))) return false;
      if (plan.gaps.max < infinite || at.spaces < plan.gaps.min) ++at.spaces;
      return true;
    }
    if (owes_space(at)) return false;
    switch (at.phase) {
      case JsonPhase::first_item: return byte == ']' ? close_container(at) : open_value(at, byte);
      case JsonPhase::first_key:
        if (byte == '}') return close_container(at);
        [[fallthrough]];
      case JsonPhase::key: return byte == '"' && strings_.open_key(at);
      case JsonPhase::colon:
        if (byte != ':') return false;
        at.begin(JsonPhase::value);
        return true;
      case JsonPhase::after_value:
        if (byte == ',') return take_comma(at);
        return static_cast<char>(byte) == at.frame->closing_bracket() && close_container(at);
      default: return open_value(at, byte);
    }
  }

  bool open_value(Cursor& at, std::uint8_t byte) {
    switch (byte) {
      case '"': return strings_.open_value(at);
      case '[': return open_bracket(at, FrameKind::array);
      case '{': return open_bracket(at, FrameKind::object);
      case 'n': return open_literal(at, 0);
      case 't': return open_literal(at, 1);
      case 'f': return open_literal(at, 2);
      default:
        if (byte != '-' && !is_digit(byte)) return false;
        const auto first = static_cast<char>(byte);
        return open_number(stacks, at, {&first, 1}, work) && step(at, byte);
    }
  }

  bool open_bracket(Cursor& at, FrameKind kind) {
    work.spend(at.frame->offers.size());
    if (!can_open(*at.frame, kind)) return false;
    const auto open = [&] { return open_container(*at.frame, kind); };
    if (at.frame->keeps_values) {
      std::shared_ptr<Frame> frame = open();
      if (!RivalFilter{*frame, work}.open()) return false;
      enter(at, std::move(frame));
    } else {
      enter_again(at, kind == FrameKind::array ? "[" : "{", {}, open);
    }
    at.begin(kind == FrameKind::array ? JsonPhase::first_item : JsonPhase::first_key);
    return true;
  }

  /// A comma is legal only if a key or an item can follow it.
  bool take_comma(Cursor& at) {
    if (!at.frame->is_array()) {
      at.begin(JsonPhase::key);
      Cursor trial = at;
      return strings_.open_key(trial);
    }
    enter_again(at, ",", {}, [&] { return after_comma(*at.frame); });
    at.begin(JsonPhase::value);
    if (!at.frame->keeps_values) return !at.frame->offers.empty();
    // All that is on offer may have been used.
    for (const char first : std::string_view{"\"[{ntf0123456789-"}) {
      if (Cursor trial = at; open_value(trial, static_cast<std::uint8_t>(first))) return true;
    }
    return false;
  }

  bool close_container(Cursor& at) {
    const Frame& frame = *at.frame;
    const Frame& parent = *frame.parent;
    const std::string value = frame.is_compared ? canonical(frame) : std::string{};
    work.spend(frame.weight + std::ssize(value) / 4);
    met_offers_.clear();
    for (const Alternative& alternative : frame.alternatives) {
      if (alternative.remaining(at.parts_done()) != 0) continue;
      const std::uint32_t offer = alternative.parent_offer;
      if (parent.offers[offer].used.contains(value)) continue;
      met_offers_.push_back(offer);
    }
    at.frame = &parent;
    return finish_value(at, value);
  }

  bool open_literal(Cursor& at, std::uint8_t literal) {
    at.begin(JsonPhase::in_literal);
    at.literal = literal;
    at.literal_bytes = 1;
    return meet_literal(at);
  }

  bool step_literal(Cursor& at, std::uint8_t byte) {
    const std::string_view rest = at.rest_of_literal();
    if (static_cast<char>(byte) != rest[0]) return false;
    ++at.literal_bytes;
    if (rest.size() > 1) return true;
    return meet_literal(at) && finish_value(at, literal_words[at.literal]);
  }

  /// Finds the offers that the open literal meets. Whether there is any.
  bool meet_literal(const Cursor& at) {
    const Frame& frame = *at.frame;
    work.spend(frame.offers.size());
    met_offers_.clear();
    for (std::uint32_t place = 0; place < frame.offers.size(); ++place) {
      const ValueOffer& offer = frame.offers[place];
      if ((offer.values->literals >> at.literal & 1) == 0) continue;
      if (offer.used.contains(literal_words[at.literal])) continue;
      met_offers_.push_back(place);
    }
    return !met_offers_.empty();
  }

  bool step_number(Cursor& at, std::uint8_t byte) {
    if (NumberSyntax syntax = at.number; syntax.step(byte)) {
      at.number = syntax;
      return take_number_byte(stacks, at, byte, work);
    }
    const bool ends_number = is_json_space(byte) || byte == ',' || byte == ']' || byte == '}';
    return ends_number && end_number(at) && step(at, byte);
  }

  bool step_string(Cursor& at, std::uint8_t byte) {
    switch (at.decoder.step(byte)) {
      case StringDecoder::whole: return strings_.take_char(at, at.decoder.code());
      case StringDecoder::partial: return strings_.can_finish_char(at);
      case StringDecoder::closed: return close_string(at, Closing::checked);
      default: return false;
    }
  }

  bool close_string(Cursor& at, Closing closing) {
    const bool is_checked = closing == Closing::checked;
    met_offers_.clear();
    key_choices_.clear();
    for (const ScalarThread& thread : stacks.threads_of(at)) {
      if (is_checked && !strings_.can_close(at, thread)) continue;
      if (at.is_in_key()) {
        const std::uint32_t slot = thread.is_text() ? thread.text.key_slot : thread.words.first;
        for (std::uint32_t place = 0; place <= thread.co_owners; ++place)
          key_choices_.push_back({thread.owner + place, slot});
      } else {
        met_offers_.push_back(thread.owner);
      }
    }
    const std::string_view text = is_checked ? stacks.text_of(at) : std::string_view{};
    if (!at.is_in_key())
      return at.frame->pool != nullptr ? finish_pooled(at) : finish_value(at, text);
    if (key_choices_.empty()) return false;
    enter_again(at, text, key_choices_, [&] { return after_key(*at.frame, key_choices_, text); });
    at.begin(JsonPhase::colon);
    return true;
  }

  /// Ends a value that met `met_offers_`. `value` is as for `after_value`.
  bool finish_value(Cursor& at, std::string_view value) {
    if (met_offers_.empty()) return false;
    if (at.frame->is_top()) {
      at.begin(JsonPhase::at_end);
      return true;
    }
    work.spend(at.frame->weight);
    if (std::shared_ptr<Frame> next = after_value(*at.frame, met_offers_, value))
      enter(at, std::move(next), at.frame->keeps_values ? value : std::string_view{});
    at.begin(JsonPhase::after_value);
    return true;
  }

  /// Likewise for a word of the frame's pool, which has one thread.
  bool finish_pooled(Cursor& at) {
    if (met_offers_.empty()) return false;
    enter(at, after_pooled_word(*at.frame, stacks.threads_of(at)[0].words.first));
    at.begin(JsonPhase::after_value);
    return true;
  }

  /// Moves into a new frame, and pays for having made it. `kept` is a text that it may have copied.
  void enter(Cursor& at, std::shared_ptr<Frame> frame, std::string_view kept = {}) {
    if (!frame->rivals.empty()) RivalFilter{*frame, work}.narrow();
    frame->weight = weight_of(*frame);
    move_into(at, std::move(frame), kept);
  }

  /// The same for a frame that may have been made lately. It costs the same work either way.
  template <std::invocable Make>
  void enter_again(Cursor& at, std::string_view cause, std::span<const KeyChoice> choices,
                   const Make& make) {
    const Frame& from = *at.frame;
    const std::string_view kept = choices.empty() ? std::string_view{} : cause;
    if (auto known = made_.find(from, cause, choices)) return move_into(at, std::move(known), kept);
    enter(at, make(), kept);
    // The search among rivals is work that a second time would not be charged.
    if (from.rivals.empty()) made_.add(from, cause, choices, *at.frame);
  }

  void move_into(Cursor& at, std::shared_ptr<const Frame> frame, std::string_view kept) {
    const Count to_keep = kept.empty() ? 0 : 64 + std::ssize(kept) / 2;
    work.spend(32 + at.frame->weight + 8 * frame->weight + to_keep);
    stacks.add_frame(at, std::move(frame));
  }

  StringThreads strings_{stacks, work, plan.options.whitespace != JsonWhitespace::flexible};
  FrameMemo made_;
  // Scratch, for the value or the key that is ending.
  std::vector<std::uint32_t> met_offers_;
  std::vector<KeyChoice> key_choices_;
};

}  // namespace tokendraw::detail::schema
