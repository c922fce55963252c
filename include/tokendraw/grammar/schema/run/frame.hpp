#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/schema/plan/rules.hpp"
#include "tokendraw/grammar/schema/text/text_set.hpp"

// What the machine knows about an open array or object.
//
// A container may fit several rules at once: its *alternatives*. Each says what may come next, and
// those wishes are pooled into *offers*, so that a value is read once however many alternatives
// wait for it. *Links* then tell which alternatives the value keeps alive. Under
//
//   anyOf: [{items: A}, {items: A, minItems: 2}, {items: B}]
//
// the frame after `[` has three alternatives, the two offers A and B, and three links. An item that
// fits only A leads to a frame with the first two alternatives.
//
// As in the plan, a size is in bytes. An *ending* is all that completes the whole text.

namespace tokendraw::detail::schema {

/// Values that may come next.
struct ValueOffer {
  const Values* values = nullptr;
  bool distinct = false;  ///< The value must differ from some others.
  Count after = 0;        ///< The size of a shortest ending after the value.
  /// Those others: the earlier items, and what would make an item around it repeat an earlier one.
  TextSet used{};
};

/// The alternative lives on if the next value meets the offer.
struct OfferLink {
  std::uint32_t alternative = 0;
  std::uint32_t offer = 0;
  std::uint64_t gain = 0;  ///< What such a value adds to the alternative's `tally`.
};

/// One rule that the open array or object still fits, and can still be finished under.
struct Alternative {
  /// The size of the items or members that must follow the first `done`. At 0 it may close.
  [[nodiscard]] Count remaining(Count done) const {
    if (array != nullptr) return array->remaining(done, tally);
    const Count optional_keys = object->min - done - missing;
    Count size = plus(missing_size, times(optional_keys, object->cheapest_optional));
    for (std::size_t need = 0; need < object->need_sizes.size(); ++need) {
      if (!has_met(need)) size = plus(size, object->need_sizes[need]);
    }
    return size;
  }

  /// The object rules that it stands for.
  [[nodiscard]] std::span<const ObjectRule> object_rules() const {
    return is_family ? object->family->rules : std::span{object, 1};
  }

  [[nodiscard]] bool has_met(std::size_t need) const { return (tally >> need & 1U) != 0; }

  /// The same alternative once a key of this slot has come.
  [[nodiscard]] Alternative after_key(const ObjectRule::MemberSlot& slot) const {
    Alternative next = *this;
    const auto last_rank = static_cast<std::uint32_t>(object->ranks.size() - 1);
    next.next_rank = (std::min)(slot.rank + 1, last_rank);
    if (!slot.required) return next;
    --next.missing;
    // Sizes stop at `plenty`, so subtraction is not exact; but 0 must mean that nothing is missing.
    next.missing_size = next.missing == 0 ? 0 : std::max<Count>(missing_size - slot.size, 1);
    return next;
  }

  const ArrayRule* array = nullptr;    ///< Null in an object.
  const ObjectRule* object = nullptr;  ///< Null in an array.
  std::uint32_t parent_offer = 0;      ///< The offer that the container meets if it closes so.
  std::uint32_t names_begin = 0;       ///< Where its bits begin in `Frame::used_names`.
  std::uint32_t next_rank = 0;         ///< The least rank that the next key may have.
  bool is_family = false;              ///< It stands for a whole family, as its shortest rule.
  /// Progress on what the rule demands of some parts: `ArrayRule::matches` and `has_met` read it.
  std::uint64_t tally = 0;
  Count missing = 0;       ///< Required keys still to come.
  Count missing_size = 0;  ///< The size of those members.
};

enum class FrameKind : std::uint8_t { top, array, object };

struct Frame;

/// What each frame of one array or object hands on to the next.
struct OpenContainer {
  std::shared_ptr<const Frame> parent{};
  FrameKind kind = FrameKind::top;
  bool is_compared = false;   ///< It is, or lies in, an item of an array with `uniqueItems`.
  bool keeps_values = false;  ///< That, or it is such an array: the text of each value matters.
  Count count = 0;            ///< Grows at each key of an object, and each comma of an array.
  Count widest_outside = 0;   ///< Bounds the ending after it, whichever alternatives live on.
  /// What may not come again: items, if they are kept, and keys that some rule has no name for.
  TextSet seen{};
  TextSet parts{};  ///< If it is compared: each finished value, labelled by its key or position.
  /// The used values that it may still come to equal, if that could leave it no ending. They point
  /// into the parent's offers.
  std::vector<std::string_view> rivals{};
};

/// One moment in an open array or object, or the top level. Once shared, a frame never changes, so
/// cursors and copies of a parser can all point to it.
struct Frame : OpenContainer, std::enable_shared_from_this<Frame> {
  explicit Frame(const OpenContainer& container) : OpenContainer{container} {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  /// Frees its ancestors in a loop, because a text may nest deeper than the call stack can.
  ~Frame() {
    while (parent.use_count() == 1) parent = std::shared_ptr<const Frame>{parent->parent};
  }

  [[nodiscard]] bool is_top() const { return kind == FrameKind::top; }
  [[nodiscard]] bool is_array() const { return kind == FrameKind::array; }
  [[nodiscard]] char closing_bracket() const { return is_array() ? ']' : '}'; }

  /// The size of a shortest ending under one alternative, after `done` items or members.
  [[nodiscard]] Count ending(const Alternative& alternative, Count done) const {
    const Count from_bracket = plus(1, parent->offers[alternative.parent_offer].after);
    return plus(alternative.remaining(done), from_bracket);
  }

  /// Bounds the ending after the next value, whichever alternatives live on.
  [[nodiscard]] Count widest_ending() const {
    Count widest = 0;
    for (const Alternative& alternative : alternatives) {
      const Count size = alternative.remaining(count);
      if (size < infinite) widest = (std::max)(widest, size + spread(alternative) + 1);
    }
    return plus(widest, widest_outside);
  }

  /// How much more may remain under another rule of its family.
  [[nodiscard]] Count spread(const Alternative& alternative) const {
    if (!alternative.is_family) return 0;
    return pool != nullptr ? pool->spread : alternative.object->family->spread;
  }

  /// The alternative that one rule of a family would be by now.
  [[nodiscard]] Alternative single_out(Alternative family, const ObjectRule& rule) const {
    family.is_family = false;
    family.object = &rule;
    family.missing_size = 0;
    for (std::size_t name = 0; name < rule.slots.size(); ++name) {
      if (!has_used(family, name)) family.missing_size += rule.slots[name].size;
    }
    return family;
  }

  /// Whether a key of this slot may come next: it can have a value, leaves room for the required
  /// keys, is in order, skips no required key, and leaves enough keys to reach the minimum.
  [[nodiscard]] bool admits(const Alternative& alternative,
                            const ObjectRule::MemberSlot& slot) const {
    const ObjectRule& rule = *alternative.object;
    return slot.size < infinite &&
           count + alternative.missing + Count{!slot.required} <= rule.max &&
           slot.rank >= alternative.next_rank &&
           slot.rank <= rule.ranks[alternative.next_rank].barrier &&
           count + rule.ranks[slot.rank].supply >= rule.min;
  }

  [[nodiscard]] bool has_used(const Alternative& alternative, std::size_t name) const {
    return (used_names[alternative.names_begin + name / 64] >> (name % 64) & 1U) != 0;
  }

  [[nodiscard]] bool admits_name(const Alternative& alternative, std::size_t name) const {
    const bool is_barred =
        !barred_names.empty() && barred_names[64 * alternative.names_begin + name];
    return !has_used(alternative, name) && !is_barred &&
           admits(alternative, alternative.object->slots[name]);
  }

  std::vector<Alternative> alternatives;
  std::vector<ValueOffer> offers;
  std::vector<OfferLink> links;           ///< In the order of their alternatives.
  std::vector<std::uint64_t> used_names;  ///< A bit for each name of each alternative.
  std::vector<bool> barred_names;  ///< Likewise, if it has rivals: those that lead only to one.
  std::string key;                 ///< If it is compared: the key of the next value.
  const WordPool* pool = nullptr;  ///< If its only offer is that of a family's pool.
  Count weight = 0;                ///< The work of one pass over its alternatives.
};

}  // namespace tokendraw::detail::schema
