#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/schema/run/frame.hpp"

// How one frame leads to the next.

namespace tokendraw::detail::schema {

inline std::shared_ptr<Frame> top_frame(const Values& root) {
  auto frame = std::make_shared<Frame>();
  frame->offers.push_back({&root});
  return frame;
}

using OfferPlaces = std::map<std::array<std::uintptr_t, 2>, std::size_t>;

/// The place of an offer in a frame that is being made, which is past the end if it is new.
/// `places` indexes the offers once they are too many to scan.
inline std::size_t place_of(const ValueOffer& wanted, const Frame& frame, OfferPlaces& places) {
  const auto identity = [](const ValueOffer& offer) {
    return std::array<std::uintptr_t, 2>{reinterpret_cast<std::uintptr_t>(offer.values),
                                         offer.distinct};
  };
  if (frame.offers.size() < 32) {
    std::size_t at = 0;
    while (at < frame.offers.size() && identity(frame.offers[at]) != identity(wanted)) ++at;
    return at;
  }
  while (places.size() < frame.offers.size())
    places.emplace(identity(frame.offers[places.size()]), places.size());
  return places.emplace(identity(wanted), places.size()).first->second;
}

/// Lets the last alternative go on with `values`, unless no ending would be left.
inline void offer(Frame& frame, OfferPlaces& places, const Values* values, std::uint64_t gain) {
  if (!values->exist()) return;
  Alternative then = frame.alternatives.back();
  then.tally += gain;
  const bool is_array = frame.kind == Frame::array;
  const ValueOffer wanted{values, is_array && then.array->unique,
                          frame.ending(then, frame.count + Count{is_array})};
  if (wanted.after == infinite) return;
  const auto at = static_cast<std::uint32_t>(place_of(wanted, frame, places));
  if (at == frame.offers.size()) frame.offers.push_back(wanted);
  frame.offers[at].after = std::min(frame.offers[at].after, wanted.after);
  frame.links.push_back({static_cast<std::uint32_t>(frame.alternatives.size() - 1), at, gain});
}

inline void offer_item(Frame& frame, OfferPlaces& places, const Alternative& alternative) {
  frame.alternatives.push_back(alternative);
  const ArrayRule& rule = *alternative.array;
  const ArrayRule::Position& position = rule.at(frame.count);
  offer(frame, places, rule.tallies.size() == 1 ? position.tallies[0].skip : position.item, 0);
  for (std::size_t at = 0; at < rule.tallies.size(); ++at) {
    if (rule.matches(alternative.tally, at) < rule.tallies[at].min ||
        rule.tallies[at].max < infinite) {
      offer(frame, places, position.tallies[at].match, std::uint64_t{1} << at);
    }
  }
}

inline std::size_t name_words(const ObjectRule& rule) { return (rule.names.size() + 63) / 64; }

inline Count weight_of(const Frame& frame) {
  Count weight = 1 + std::ssize(frame.links) + std::ssize(frame.used_names) / 4;
  for (const Alternative& way : frame.alternatives) {
    weight += way.array != nullptr ? 1 + pairs_of(way.array->positions, way.array->tallies)
                                   : 1 + std::ssize(way.object->need_sizes) / 8;
  }
  return weight;
}

inline bool can_open(const Frame& parent, Frame::FrameKind kind) {
  return std::any_of(parent.offers.begin(), parent.offers.end(), [kind](const ValueOffer& offer) {
    return kind == Frame::array ? !offer.values->arrays.empty() : !offer.values->objects.empty();
  });
}

/// Bounds the ending after the value on offer, whichever alternatives live on.
inline Count widest_ending(const Frame& frame, Count done) {
  Count widest = 0;
  for (const Alternative& alternative : frame.alternatives) {
    const Count size = Frame::remaining(alternative, done);
    if (size < infinite) widest = std::max(widest, size + 1);
  }
  return plus(widest, frame.widest_outside);
}

inline std::shared_ptr<Frame> open_container(const Frame& parent, Frame::FrameKind kind) {
  auto frame = std::make_shared<Frame>();
  frame->parent = parent.shared_from_this();
  frame->kind = kind;
  frame->is_compared = frame->keeps_values = parent.keeps_values;
  frame->widest_outside = widest_ending(parent, parent.count);
  OfferPlaces places;
  for (std::uint32_t at = 0; at < parent.offers.size(); ++at) {
    const Values& values = *parent.offers[at].values;
    if (kind == Frame::array) {
      for (const ArrayRule& rule : values.arrays) {
        offer_item(*frame, places, {.array = &rule, .offer = at});
        frame->keeps_values = frame->keeps_values || rule.unique;
      }
      continue;
    }
    for (const ObjectRule& rule : values.objects) {
      const auto first_word = static_cast<std::uint32_t>(frame->used_names.size());
      frame->used_names.resize(first_word + name_words(rule));
      frame->alternatives.push_back({.object = &rule,
                                     .offer = at,
                                     .first_word = first_word,
                                     .missing = rule.required,
                                     .missing_size = rule.required_size});
    }
  }
  return frame;
}

/// After an array's comma. It may have no offer.
inline std::shared_ptr<Frame> next_item(const Frame& frame) {
  std::shared_ptr<Frame> next = frame.successor();
  ++next->count;
  OfferPlaces places;
  for (const Alternative& alternative : frame.alternatives) offer_item(*next, places, alternative);
  return next;
}

/// What a key is to one alternative: the number of a name, or of a class after all names.
struct KeyChoice {
  std::uint32_t alternative = 0;
  std::uint32_t slot = 0;
};

inline const ObjectRule::MemberSlot& slot_of(const ObjectRule& rule, std::size_t slot) {
  return slot < rule.slots.size() ? rule.slots[slot] : rule.classes[slot - rule.slots.size()].slot;
}

inline Alternative after_key(Alternative alternative, const ObjectRule::MemberSlot& slot) {
  const auto last_rank = static_cast<std::uint32_t>(alternative.object->ranks.size() - 1);
  alternative.next_rank = std::min(slot.rank + 1, last_rank);
  if (!slot.required) return alternative;
  // Sizes that have reached `plenty` no longer add up, and 0 has to mean that nothing is missing.
  --alternative.missing;
  alternative.missing_size =
      alternative.missing == 0 ? 0 : std::max<Count>(alternative.missing_size - slot.size, 1);
  return alternative;
}

/// An empty `key` stands for one that will never come again.
inline std::shared_ptr<Frame> with_key(const Frame& frame, std::span<const KeyChoice> choices,
                                       std::string_view key) {
  std::shared_ptr<Frame> next = frame.successor();
  ++next->count;
  if (frame.is_compared) next->key = key;
  bool is_unnamed = false;
  OfferPlaces places;
  for (const KeyChoice& choice : choices) {
    const Alternative& before = frame.alternatives[choice.alternative];
    const ObjectRule& rule = *before.object;
    const ObjectRule::MemberSlot& slot = slot_of(rule, choice.slot);
    Alternative& after = next->alternatives.emplace_back(after_key(before, slot));
    after.first_word = static_cast<std::uint32_t>(next->used_names.size());
    for (std::size_t word = 0; word < name_words(rule); ++word) {
      next->used_names.push_back(frame.used_names[before.first_word + word]);
    }
    offer(*next, places, slot.value, 0);
    if (choice.slot < rule.slots.size()) {
      next->used_names[after.first_word + choice.slot / 64] |= std::uint64_t{1}
                                                               << (choice.slot % 64);
      continue;
    }
    is_unnamed = true;
    const auto& witnesses = rule.classes[choice.slot - rule.slots.size()].witnesses;
    for (std::size_t need = 0; need < rule.need_sizes.size(); ++need) {
      const std::uint64_t bit = std::uint64_t{1} << need;
      if ((before.tally & bit) == 0) offer(*next, places, witnesses[need], bit);
    }
  }
  if (is_unnamed && !key.empty()) next->seen.insert(key);
  return next;
}

/// After a value that met these offers, each listed at least once, in ascending order. Null if
/// nothing changes. `value` is its canonical text, needed only by a frame that keeps values.
inline std::shared_ptr<Frame> with_value(const Frame& frame, const std::vector<std::uint32_t>& met,
                                         std::string_view value) {
  const auto is_met = [&met](const OfferLink& link) {
    return std::binary_search(met.begin(), met.end(), link.offer);
  };
  const auto is_plain = [&](const OfferLink& link) { return link.gain == 0 && is_met(link); };
  if (!frame.keeps_values && frame.links.size() == frame.alternatives.size() &&
      std::all_of(frame.links.begin(), frame.links.end(), is_plain)) {
    return nullptr;
  }
  std::shared_ptr<Frame> next = frame.successor();
  next->used_names = frame.used_names;
  const OfferLink* last = nullptr;
  for (const OfferLink& link : frame.links) {
    if (!is_met(link)) continue;
    if (last == nullptr || last->alternative != link.alternative) {
      next->alternatives.push_back(frame.alternatives[link.alternative]);
    }
    next->alternatives.back().tally += link.gain;
    last = &link;
  }
  if (frame.kind == Frame::array && frame.keeps_values && !value.empty()) next->seen.insert(value);
  if (frame.is_compared) {
    const std::string label = frame.kind == Frame::array ? concat(frame.count) : frame.key;
    next->parts.insert(concat(label.size(), ':', label, value.size(), ':', value));
  }
  return next;
}

/// Equal for equal arrays or objects, whatever the order of their keys.
inline std::string canonical(const Frame& frame) {
  std::string text = frame.kind == Frame::array ? "[" : "{";
  frame.parts.write(text);
  return text;
}

}  // namespace tokendraw::detail::schema
