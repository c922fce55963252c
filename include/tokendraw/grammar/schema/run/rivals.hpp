#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/grammar/schema/run/containers.hpp"
#include "tokendraw/grammar/schema/run/novelty.hpp"

namespace tokendraw::detail::schema {

/// Keeps a new frame of a compared container from leading only to its rivals. It takes out such
/// alternatives and names, and adds such values to the `used` of each offer, where strings, numbers
/// and inner containers avoid them as they avoid earlier items.
class RivalFilter {
 public:
  RivalFilter(Frame& frame, Work& work) : frame_{frame}, work_{work}, search_{work} {}

  /// After the opening bracket. False if no alternative is left.
  bool open() {
    const auto can_grow = [](const Alternative& way) {
      return way.array != nullptr ? way.array->can_grow() : way.object->can_grow();
    };
    if (std::all_of(frame_.alternatives.begin(), frame_.alternatives.end(), can_grow)) return true;
    for (const ValueOffer& offer : frame_.parent->offers) {
      offer.used.list(frame_.is_array() ? '[' : '{', frame_.rivals);
      if (!work_.spend(1 + frame_.rivals.size())) return false;
    }
    if (frame_.parent->offers.size() > 1) sort_distinct(frame_.rivals);
    if (frame_.rivals.empty()) return true;

    FrameBuilder kept{frame_};
    for (const Alternative& way : frame_.alternatives) {
      if (!can_differ(way, rivals_of(way), 0, {}, no_name)) continue;
      if (way.array != nullptr) kept.add_array(way);
      if (way.object != nullptr) kept.add_object(way);
    }
    frame_.alternatives.swap(kept.frame->alternatives);
    frame_.offers.swap(kept.frame->offers);
    frame_.links.swap(kept.frame->links);
    frame_.used_names.swap(kept.frame->used_names);
    return !frame_.alternatives.empty();
  }

  /// For any frame that has rivals.
  void narrow() {
    if (!frame_.links.empty()) return narrow_offers();
    if (frame_.is_array()) return;
    std::vector<bool> barred(64 * frame_.used_names.size());
    for (const Alternative& way : frame_.alternatives) {
      if (way.object->can_grow()) continue;
      const WordViews rivals = rivals_of(way);
      for (std::size_t name = 0; name < way.object->names.size() && work_.spend(1); ++name) {
        if (frame_.admits_name(way, name))
          barred[64 * way.names_begin + name] = !can_follow(way, name, rivals);
      }
    }
    frame_.barred_names.swap(barred);
  }

 private:
  static constexpr std::size_t no_name = ~std::size_t{0};

  [[nodiscard]] WordViews rivals_of(const Alternative& way) const {
    WordViews rivals = frame_.rivals;
    if (frame_.parent->offers.size() == 1) return rivals;
    work_.spend(4 * rivals.size());
    const TextSet& used = frame_.parent->offers[way.parent_offer].used;
    std::erase_if(rivals, [&](std::string_view rival) { return !used.contains(rival); });
    return rivals;
  }

  /// After `count` parts. `last` is the last of them in an array; `taken` a name not yet marked.
  bool can_differ(const Alternative& way, WordViews rivals, Count count, std::string_view last,
                  std::size_t taken) {
    PartialValue so_far{std::move(rivals), count, way.missing};
    if (way.array != nullptr) {
      if (way.array->unique) so_far.items = frame_.seen;
      if (way.array->unique && !last.empty()) so_far.items.insert(last);
      return search_.can_differ(*way.array, so_far);
    }
    std::vector<std::size_t> names;
    work_.spend(way.object->slots.size() / 4);
    for (std::size_t name = 0; name < way.object->slots.size(); ++name) {
      const ObjectRule::MemberSlot& slot = way.object->slots[name];
      const bool is_open =
          name != taken && !frame_.has_used(way, name) && slot.rank >= way.next_rank;
      if (is_open && slot.size < infinite) names.push_back(name);
    }
    return search_.can_differ(*way.object, names, so_far);
  }

  /// Adds the values of the next part after which only rivals are left. It will be part `count`.
  void add_dead_ends(const Alternative& way, const WordViews& rivals, std::string_view label,
                     Count count, std::size_t taken, TextSet& used) {
    for (RivalGroup& group : search_.by_value(rivals, label)) {
      if (!can_differ(way, std::move(group.rivals), count, group.value, taken))
        used.insert(group.value);
    }
  }

  bool can_follow(const Alternative& way, std::size_t name, const WordViews& rivals) {
    const ObjectRule::MemberSlot& slot = way.object->slots[name];
    if (is_boundless(*slot.value)) return true;
    TextSet used;
    add_dead_ends(way.after_key(slot), rivals, concat('"', way.object->names[name]),
                  frame_.count + 1, name, used);
    return search_.has_unused(*slot.value, used);
  }

  /// Each link gets an offer of its own, since its dead ends are its own.
  void narrow_offers() {
    std::vector<ValueOffer> offers;
    std::vector<OfferLink> links;
    const Count count = frame_.count + Count{frame_.is_array()};
    for (const OfferLink& link : frame_.links) {
      const Alternative& way = frame_.alternatives[link.alternative];
      ValueOffer offer = frame_.offers[link.offer];
      add_dead_ends(way, rivals_of(way), next_label(frame_), count, no_name, offer.used);
      offer.distinct = offer.distinct || !offer.used.empty();
      links.push_back({link.alternative, next_number(offers), link.gain});
      offers.push_back(std::move(offer));
    }
    frame_.offers.swap(offers);
    frame_.links.swap(links);
  }

  Frame& frame_;
  Work& work_;
  NoveltySearch search_;
};

}  // namespace tokendraw::detail::schema
