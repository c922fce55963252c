#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/regex/memo.hpp"
#include "tokendraw/grammar/schema/run/frame.hpp"
#include "tokendraw/grammar/schema/run/novelty.hpp"

// How one frame leads to the next. An opening bracket, a key, an array's comma and a value each
// make a new frame from the last one, in time linear in its alternatives.
//
// An offer is made only if the text can still be finished after it. That is why the machine has no
// dead ends: `maxItems: 2` leaves no offer after a second comma, so that comma is refused.

namespace tokendraw::detail::schema {

/// Fills a new frame, and pools the equal offers of its alternatives.
class FrameBuilder {
 public:
  explicit FrameBuilder(const OpenContainer& container)
      : frame{std::make_shared<Frame>(container)} {}

  /// Lets the alternative that was added last go on with `values`, unless no ending would be left.
  void add_offer(const Values* values, std::uint64_t gain) {
    if (!values->exist()) return;
    Alternative then = frame->alternatives.back();
    then.tally += gain;
    const bool is_array = frame->is_array();
    const ValueOffer offer{.values = values,
                           .distinct = is_array && then.array->unique,
                           .after = frame->ending(then, frame->count + Count{is_array})};
    if (offer.after == infinite) return;
    const std::uint32_t place = place_of(offer);
    if (place == frame->offers.size()) frame->offers.push_back(offer);
    if (offer.distinct) frame->offers[place].used = frame->seen;
    frame->offers[place].after = (std::min)(frame->offers[place].after, offer.after);
    const auto alternative = static_cast<std::uint32_t>(frame->alternatives.size() - 1);
    frame->links.push_back({alternative, place, gain});
  }

  /// Adds an alternative of an array, with its offers for the next item: one that counts towards
  /// no `contains`, and one for each `contains` whose count still matters.
  void add_array(const Alternative& alternative) {
    frame->alternatives.push_back(alternative);
    const ArrayRule& rule = *alternative.array;
    const ArrayRule::Position& position = rule.at(frame->count);
    add_offer(rule.tallies.size() == 1 ? position.tallies[0].skip : position.item, 0);
    for (std::size_t at = 0; at < rule.tallies.size(); ++at) {
      const bool wants_more = rule.matches(alternative.tally, at) < rule.tallies[at].min;
      if (wants_more || rule.tallies[at].max < infinite)
        add_offer(position.tallies[at].match, std::uint64_t{1} << at);
    }
  }

  /// Adds an alternative of an object, and gives its bits in `used_names`, all clear.
  std::span<std::uint64_t> add_object(Alternative alternative) {
    const std::size_t size = (alternative.object->names.size() + 63) / 64;
    alternative.names_begin = static_cast<std::uint32_t>(frame->used_names.size());
    frame->alternatives.push_back(alternative);
    frame->used_names.resize(alternative.names_begin + size);
    return {frame->used_names.data() + alternative.names_begin, size};
  }

  std::shared_ptr<Frame> frame;

 private:
  static constexpr std::uint32_t most_to_scan = 32;

  /// An address is even, so the flag fits beside it.
  static std::uint64_t identity(const ValueOffer& offer) {
    return reinterpret_cast<std::uintptr_t>(offer.values) + std::uint64_t{offer.distinct};
  }

  /// The place of an equal offer, or else the number of offers.
  std::uint32_t place_of(const ValueOffer& wanted) {
    const auto count = static_cast<std::uint32_t>(frame->offers.size());
    if (count < most_to_scan) {
      std::uint32_t at = 0;
      while (at < count && identity(frame->offers[at]) != identity(wanted)) ++at;
      return at;
    }
    if (!places_) places_.emplace();
    for (; indexed_ < count; ++indexed_) places_->number(identity(frame->offers[indexed_]));
    return places_->number(identity(wanted));
  }

  std::optional<Memo> places_;  // by identity, once there are too many to scan
  std::uint32_t indexed_ = 0;   // the offers that it has
};

/// Gives `Frame::weight`.
inline Count weight_of(const Frame& frame) {
  Count weight =
      1 + std::ssize(frame.links) + std::ssize(frame.used_names) / 4 + std::ssize(frame.rivals);
  for (const Alternative& way : frame.alternatives) {
    weight += way.array != nullptr ? 1 + pairs_of(way.array->positions, way.array->tallies)
                                   : 1 + std::ssize(way.object->need_sizes) / 8;
  }
  return weight;
}

/// Whether some offer has a rule for an array, or for an object.
inline bool can_open(const Frame& parent, FrameKind kind) {
  for (const ValueOffer& offer : parent.offers) {
    const Values& values = *offer.values;
    if (kind == FrameKind::array ? !values.arrays.empty() : !values.objects.empty()) return true;
  }
  return false;
}

/// After an opening bracket. Each such rule, or family of them, becomes an alternative.
inline std::shared_ptr<Frame> open_container(const Frame& parent, FrameKind kind) {
  FrameBuilder next{OpenContainer{.parent = parent.shared_from_this(),
                                  .kind = kind,
                                  .is_compared = parent.keeps_values,
                                  .keeps_values = parent.keeps_values,
                                  .widest_outside = parent.widest_ending()}};
  for (std::uint32_t offer = 0; offer < parent.offers.size(); ++offer) {
    const Values& values = *parent.offers[offer].values;
    if (kind == FrameKind::array) {
      for (const ArrayRule& rule : values.arrays) {
        next.add_array({.array = &rule, .parent_offer = offer});
        if (rule.unique) next.frame->keeps_values = true;
      }
      continue;
    }
    for (std::size_t at = 0; at < values.objects.size();) {
      // Each rule may have rivals of its own.
      const ObjectFamily* family = parent.keeps_values ? nullptr : values.objects[at].family;
      const ObjectRule& rule = family != nullptr ? *family->shortest : values.objects[at];
      next.add_object({.object = &rule,
                       .parent_offer = offer,
                       .is_family = family != nullptr,
                       .missing = rule.required,
                       .missing_size = rule.required_size});
      at += family != nullptr ? family->rules.size() : 1;
    }
  }
  return std::move(next.frame);
}

/// After an array's comma. It has no offer if no item may follow.
inline std::shared_ptr<Frame> after_comma(const Frame& frame) {
  FrameBuilder next{frame};
  ++next.frame->count;
  for (const Alternative& alternative : frame.alternatives) next.add_array(alternative);
  return std::move(next.frame);
}

/// What a key is to one alternative.
struct KeyChoice {
  friend bool operator==(const KeyChoice&, const KeyChoice&) = default;

  std::uint32_t alternative = 0;
  std::uint32_t slot = 0;  ///< The rule's names are numbered first, and then its classes of keys.
};

/// The class of keys that a slot stands for, or null if it stands for a name.
inline const ObjectRule::KeyClass* class_of(const ObjectRule& rule, std::size_t slot) {
  return slot < rule.slots.size() ? nullptr : &rule.classes[slot - rule.slots.size()];
}

/// Adds an alternative of `frame` as it is after a key of this slot, with its offers. `instead`
/// takes the place of the slot's own values.
inline void add_after_key(FrameBuilder& next, const Frame& frame, const Alternative& before,
                          std::size_t key_slot, const Values* instead = nullptr) {
  const ObjectRule& rule = *before.object;
  const ObjectRule::KeyClass* key_class = class_of(rule, key_slot);
  const auto& slot = key_class != nullptr ? key_class->slot : rule.slots[key_slot];
  const std::span<std::uint64_t> used_names = next.add_object(before.after_key(slot));
  std::copy_n(frame.used_names.data() + before.names_begin, used_names.size(), used_names.data());
  next.add_offer(instead != nullptr ? instead : slot.value, 0);
  if (key_class == nullptr) {
    used_names[key_slot / 64] |= std::uint64_t{1} << (key_slot % 64);
    return;
  }
  for (std::size_t need = 0; need < rule.need_sizes.size(); ++need) {
    if (!before.has_met(need)) next.add_offer(key_class->witnesses[need], std::uint64_t{1} << need);
  }
}

/// After a key. An empty `key` is one whose text is not known, and is taken to differ from all.
inline std::shared_ptr<Frame> after_key(const Frame& frame, std::span<const KeyChoice> choices,
                                        std::string_view key) {
  FrameBuilder next{frame};
  ++next.frame->count;
  if (frame.is_compared) next.frame->key = key;
  bool is_unnamed = false;
  for (const KeyChoice& choice : choices) {
    const Alternative& before = frame.alternatives[choice.alternative];
    is_unnamed = is_unnamed || class_of(*before.object, choice.slot) != nullptr;
    const ObjectFamily::Key* family_key =
        before.is_family ? &before.object->family->keys[choice.slot] : nullptr;
    if (family_key == nullptr || family_key->is_shared) {
      add_after_key(next, frame, before, choice.slot);
    } else if (family_key->pool && choices.size() == 1) {
      next.frame->pool = &*family_key->pool;
      add_after_key(next, frame, before, choice.slot, &family_key->pool->values);
    } else {
      for (const ObjectRule& rule : before.object_rules())
        add_after_key(next, frame, frame.single_out(before, rule), choice.slot);
    }
  }
  if (is_unnamed && !key.empty()) next.frame->seen.insert(key);
  return std::move(next.frame);
}

/// The label of the value that a compared frame has offers for.
inline std::string next_label(const Frame& frame) {
  return frame.is_array() ? concat(frame.count) : frame.key;
}

/// After a value that met these offers, which ascend and may repeat. Null if the frame would stay
/// the same, as it usually does. `value` is the canonical text, for a frame that keeps values; as
/// with a key, it is empty if not known.
inline std::shared_ptr<Frame> after_value(const Frame& frame, std::span<const std::uint32_t> met,
                                          std::string_view value) {
  const auto is_met = [met](const OfferLink& link) {
    return std::binary_search(met.begin(), met.end(), link.offer);
  };
  bool changes = frame.keeps_values || frame.links.size() != frame.alternatives.size();
  for (const OfferLink& link : frame.links) changes = changes || link.gain != 0 || !is_met(link);
  if (!changes) return nullptr;

  std::shared_ptr<Frame> next = FrameBuilder{frame}.frame;
  next->used_names = frame.used_names;
  const OfferLink* last = nullptr;
  for (const OfferLink& link : frame.links) {
    if (!is_met(link)) continue;
    if (last == nullptr || last->alternative != link.alternative)
      next->alternatives.push_back(frame.alternatives[link.alternative]);
    next->alternatives.back().tally += link.gain;
    last = &link;
  }
  if (frame.is_array() && frame.keeps_values && !value.empty()) next->seen.insert(value);
  if (frame.is_compared) {
    const std::string label = next_label(frame);
    next->parts.insert(labelled(label, value));
    std::erase_if(next->rivals,
                  [&](std::string_view rival) { return part_of(rival, label) != value; });
  }
  return next;
}

/// After a word of the frame's pool. The rules that have it live on.
inline std::shared_ptr<Frame> after_pooled_word(const Frame& frame, std::size_t word) {
  std::shared_ptr<Frame> next = FrameBuilder{frame}.frame;
  next->used_names = frame.used_names;
  for (const ObjectRule* rule : frame.pool->rules_with(word))
    next->alternatives.push_back(frame.single_out(frame.alternatives[0], *rule));
  return next;
}

/// A text that is equal for equal arrays or objects, whatever the order of their keys.
inline std::string canonical(const Frame& frame) {
  std::string text = frame.is_array() ? "[" : "{";
  frame.parts.write(text);
  return text;
}

}  // namespace tokendraw::detail::schema
