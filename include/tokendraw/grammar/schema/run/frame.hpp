#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/plan/rules.hpp"
#include "tokendraw/grammar/schema/text/text_set.hpp"

namespace tokendraw::detail::schema {

/// Values that may come next. A value is read once against all offers, and says which it met.
struct ValueOffer {
  const Values* values = nullptr;
  bool distinct = false;  ///< It must differ from the earlier items.
  Count after = 0;        ///< The size of a shortest ending after it.
};

/// An alternative lives on if a value meets an offer that it is linked to.
struct OfferLink {
  std::uint32_t alternative = 0;
  std::uint32_t offer = 0;
  std::uint64_t gain = 0;  ///< What that adds to its tally.
};

/// One rule that the open array or object still fits, and can still be finished under.
struct Alternative {
  const ArrayRule* array = nullptr;
  const ObjectRule* object = nullptr;
  std::uint32_t offer = 0;       ///< Of the parent frame.
  std::uint32_t first_word = 0;  ///< Of its bits in `Frame::used_names`.
  std::uint32_t next_rank = 0;
  std::uint64_t tally = 0;  ///< Matches of an array; the needs that an object has met, as bits.
  Count missing = 0;        ///< Required keys still to come.
  Count missing_size = 0;
};

/// An open array or object, or the top level. It never changes once it is shared.
struct Frame : std::enable_shared_from_this<Frame> {
  enum FrameKind : std::uint8_t { top, array, object };

  Frame() = default;
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  /// A loop, because a text may nest deeper than the call stack can.
  ~Frame() {
    while (parent.use_count() == 1) parent = std::shared_ptr<const Frame>{parent->parent};
  }

  /// The same container, as yet without alternatives or offers.
  [[nodiscard]] std::shared_ptr<Frame> successor() const {
    auto next = std::make_shared<Frame>();
    next->parent = parent;
    next->kind = kind;
    next->is_compared = is_compared;
    next->keeps_values = keeps_values;
    next->count = count;
    next->widest_outside = widest_outside;
    next->seen = seen;
    next->parts = parts;
    return next;
  }

  [[nodiscard]] Count outside(const Alternative& alternative) const {
    return parent->offers[alternative.offer].after;
  }

  /// The size of the items or members that must follow the first `done`.
  [[nodiscard]] static Count remaining(const Alternative& alternative, Count done) {
    if (alternative.array != nullptr) return alternative.array->remaining(done, alternative.tally);
    const ObjectRule& rule = *alternative.object;
    Count size = plus(alternative.missing_size,
                      times(rule.min - done - alternative.missing, rule.cheapest_optional));
    for (std::size_t need = 0; need < rule.need_sizes.size(); ++need) {
      if ((alternative.tally >> need & 1U) == 0) size = plus(size, rule.need_sizes[need]);
    }
    return size;
  }

  /// The size of a shortest ending of the whole text, after `done` items or members.
  [[nodiscard]] Count ending(const Alternative& alternative, Count done) const {
    return plus(remaining(alternative, done), plus(outside(alternative), 1));
  }

  /// Whether counts and order let a key of this slot come next.
  [[nodiscard]] bool admits(const Alternative& alternative,
                            const ObjectRule::MemberSlot& slot) const {
    const ObjectRule& rule = *alternative.object;
    return slot.size < infinite &&
           count + alternative.missing + Count{!slot.required} <= rule.max &&
           slot.rank >= alternative.next_rank &&
           slot.rank <= rule.ranks[alternative.next_rank].barrier &&
           count + rule.ranks[slot.rank].supply >= rule.min;
  }

  [[nodiscard]] bool admits_name(const Alternative& alternative, std::size_t name) const {
    return (used_names[alternative.first_word + name / 64] >> (name % 64) & 1U) == 0 &&
           admits(alternative, alternative.object->slots[name]);
  }

  std::shared_ptr<const Frame> parent;
  FrameKind kind = top;
  bool is_compared = false;   ///< It lies in an item that must be unique, and notes its `parts`.
  bool keeps_values = false;  ///< That, or its own items must be unique.
  Count count = 0;            ///< An object's keys; an array's items before the one on offer.
  Count weight = 0;           ///< The work of one pass over its alternatives.
  Count widest_outside = 0;   ///< Bounds the ending after it, whichever alternatives live on.
  std::vector<Alternative> alternatives;
  std::vector<ValueOffer> offers;
  std::vector<OfferLink> links;
  std::vector<std::uint64_t> used_names;
  TextSet seen;  ///< The keys that some alternative has no name for, or the items.
  TextSet parts;
  std::string key;  ///< The last one, if it is compared.
};

}  // namespace tokendraw::detail::schema
