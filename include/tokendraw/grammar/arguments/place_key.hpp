#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tokendraw/grammar/arguments/style_tokens.hpp"
#include "tokendraw/grammar/arguments/translator.hpp"
#include "tokendraw/grammar/regex/terms.hpp"
#include "tokendraw/grammar/schema/run/strings.hpp"

namespace tokendraw::detail::arguments {

/// What places with one key have in common.
enum class Likeness : std::uint8_t {
  future,  ///< All texts that may follow.
  groups,  ///< The tokens that may follow, and the ending after each.
  mask,    ///< Only those tokens.
  ending,  ///< A shortest ending of one fits the other.
};

/// Hashes places by their content, so that all matchers of a grammar agree. Every token of a free
/// string leads to the same key. A place that is long to spell out has none.
class PlaceKeys {
 public:
  PlaceKeys(Translator& translator, const StyleTokens& style)
      : translator_{translator}, style_{style} {}

  std::optional<std::uint64_t> of(const Place& place, Likeness likeness) {
    TermHash hash;
    for (const Reading& reading : translator_.readings_of(place)) {
      const std::optional<std::uint64_t> frame =
          key_of(*reading.at.frame, likeness != Likeness::ending || owes_key(reading));
      if (!frame) return std::nullopt;
      hash.mix(*frame);
      mix(hash, {static_cast<Count>(reading.mode), static_cast<Count>(reading.marker),
                 reading.marker_read, reading.tag_matched, reading.padding, reading.quote,
                 reading.ends_in_newline, reading.is_none, static_cast<Count>(reading.at.phase)});
      if (!mix_cursor(hash, reading.at, likeness)) return std::nullopt;
    }
    return hash.low;
  }

 private:
  using Frame = schema::Frame;

  static constexpr std::size_t max_depth = 32;
  static constexpr Count max_kept_texts = 64;
  static constexpr std::size_t max_text_bytes = 256;

  static Count address(const void* object) {
    return static_cast<Count>(reinterpret_cast<std::uintptr_t>(object));
  }

  static void mix(TermHash& hash, std::initializer_list<Count> numbers) {
    for (const Count number : numbers) hash.mix(static_cast<std::uint64_t>(number) + 1);
  }

  static bool owes_key(const Reading& reading) {
    const bool begins_element =
        reading.mode == Mode::marker && reading.marker == MarkerName::before_key;
    return begins_element || reading.awaits_key() || reading.at.is_in_key();
  }

  bool mix_cursor(TermHash& hash, const Cursor& at, Likeness likeness) {
    schema::JsonMachine& machine = translator_.machine();
    const std::string_view text = machine.stacks.text_of(at);
    if (at.is_in_gap())
      mix(hash, {likeness == Likeness::ending ? machine.due_spaces(at) : Count{at.spaces}});
    if (at.phase == JsonPhase::in_literal) mix(hash, {at.literal, at.literal_bytes});
    if (at.phase == JsonPhase::in_number) hash.mix(hash_bytes(text));
    if (!at.is_in_quotes()) return true;
    if (!at.is_between_chars()) {
      if (at.decoder.is_escaped() && !at.decoder.is_after_backslash()) return false;
      const CharRange outlook = at.decoder.outlook()[0];
      mix(hash, {outlook.low, outlook.high});
    }
    bool needs_text = at.frame->keeps_values;
    for (const schema::ScalarThread& thread : machine.stacks.threads_of(at)) {
      mix(hash, {thread.owner, thread.co_owners});
      if (!thread.is_text()) {
        const auto [sorted, first, end] = thread.words;
        mix(hash, {address(sorted), first, end, static_cast<Count>(at.decoded_bytes)});
        continue;
      }
      const auto [rule, state, key_slot] = thread.text;
      mix(hash, {address(rule), state, key_slot, felt_length(*rule, at.chars, likeness)});
      needs_text = needs_text || (at.is_in_key() && key_matters(at, thread, likeness));
    }
    if (!needs_text) return true;
    if (text.size() > max_text_bytes) return false;
    hash.mix(hash_bytes(text));
    return true;
  }

  [[nodiscard]] Count felt_length(const schema::StringRule& rule, Count chars,
                                  Likeness likeness) const {
    const bool has_room = rule.max - chars > style_.longest_token + rule.dfa->farthest();
    const bool ignores_max = likeness == Likeness::ending || rule.max == schema::infinite ||
                             (likeness != Likeness::future && has_room);
    return ignores_max && chars >= rule.min ? -1 : chars;
  }

  /// Whether the open key might equal another: a used one, one that an ending makes up, or one that
  /// a token holds after closing it.
  bool key_matters(const Cursor& at, const schema::ScalarThread& thread, Likeness likeness) {
    if (likeness == Likeness::future || likeness == Likeness::groups) return true;
    schema::JsonMachine& machine = translator_.machine();
    const std::string_view text = machine.stacks.text_of(at);
    const bool may_come_again =
        likeness == Likeness::ending
            ? at.alternative_of(thread).object->asks_for_more_keys()
            : at.decoded_bytes < style_.longest_later_key || !thread.text.rule->is_endless();
    return may_come_again || schema::used_strings(at, thread, machine.work).has_prefix(text);
  }

  /// Without `with_keys`, undeclared keys count only where an ending may have to make one up.
  std::optional<std::uint64_t> key_of(const Frame& innermost, bool with_keys) {
    if (last_frame_.get() == &innermost && last_with_keys_ == with_keys) return last_key_;
    TermHash hash;
    std::size_t depth = 0;
    for (const Frame* frame = &innermost; frame != nullptr; frame = frame->parent.get()) {
      if (++depth > max_depth || !mix_frame(hash, *frame, with_keys)) return std::nullopt;
    }
    last_frame_ = innermost.shared_from_this();
    last_with_keys_ = with_keys;
    return last_key_ = hash.low;
  }

  /// Whether it matters how many items an array has.
  static bool counts(const Frame& frame, const schema::ArrayRule& rule) {
    return frame.keeps_values || rule.max < schema::infinite || frame.count < rule.min ||
           frame.count < std::ssize(rule.positions);
  }

  static bool mix_frame(TermHash& hash, const Frame& frame, bool with_keys) {
    bool has_count = false;
    mix(hash, {std::ssize(frame.alternatives), std::ssize(frame.links)});
    for (const schema::Alternative& way : frame.alternatives) {
      mix(hash, {address(way.array), address(way.object), way.parent_offer, way.names_begin,
                 way.next_rank, way.is_family, static_cast<Count>(way.tally)});
      has_count = has_count || way.array == nullptr || counts(frame, *way.array);
      with_keys = with_keys || way.object == nullptr || way.object->asks_for_more_keys();
    }
    for (const schema::OfferLink& link : frame.links) {
      mix(hash, {address(frame.offers[link.offer].values), link.alternative, link.offer,
                 static_cast<Count>(link.gain)});
    }
    for (const std::uint64_t bits : frame.used_names) hash.mix(bits);
    mix(hash, {has_count ? frame.count : -1});
    if ((frame.seen.empty() || !with_keys) && !frame.is_compared) return true;
    const std::size_t longest =
        (std::max)({frame.seen.longest(), frame.parts.longest(), frame.key.size()});
    if (frame.count > max_kept_texts || longest > max_text_bytes) return false;
    hash.mix(hash_bytes(frame.key));
    mix_texts(hash, frame.seen);
    mix_texts(hash, frame.parts);
    return true;
  }

  static void mix_texts(TermHash& hash, const schema::TextSet& texts) {
    for (const std::string* text = texts.lower_bound(""); text != nullptr;
         text = texts.lower_bound(*text + '\0'))
      hash.mix(hash_bytes(*text));
    mix(hash, {0});
  }

  Translator& translator_;
  const StyleTokens& style_;
  std::shared_ptr<const Frame> last_frame_;  // held, so that its address is not used again
  bool last_with_keys_ = false;
  std::uint64_t last_key_ = 0;
};

}  // namespace tokendraw::detail::arguments
