#pragma once

// Takes a turn's text apart as it comes. It holds back what may yet prove to be a marker or its
// padding, so the parts do not depend on how the text is cut. It trusts the mask to have kept the
// text in form, but is safe on any.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/chat/pattern_match.hpp"
#include "tokendraw/chat/turn_map.hpp"
#include "tokendraw/grammar/arguments/reader.hpp"

namespace tokendraw::detail::chat {

struct TurnPart {
  enum Kind : std::uint8_t { reasoning, content, call, arguments };

  Kind kind = content;
  std::string text{};  ///< For a call, the tool's name. For arguments, more of their JSON.
  std::string id{};    ///< A call's, if the model gave one.
};

using TurnParts = std::vector<TurnPart>;

class TurnReader {
 public:
  /// The map outlives the reader.
  explicit TurnReader(const TurnMap& map) : map_{&map} {}

  /// Special tokens stand in `bytes` as their names.
  void push(std::string_view bytes, TurnParts& out) {
    held_ += bytes;
    read(false, out);
  }

  /// Ends the text, and gives all that was held back but a call's unfinished head.
  void flush(TurnParts& out) {
    read(true, out);
    release_call({}, out);
  }

  /// For a text that the prompt has written: newlines at its end are no part of the reply.
  void drop_held_padding() {
    if (held_.find_first_not_of('\n') == std::string::npos) held_.clear();
  }

 private:
  void read(bool is_last, TurnParts& out) {
    std::string_view rest = held_;
    std::string unused;
    while (region_ == Region::arguments ? read_arguments(rest, unused, out)
                                        : read_region(rest, is_last, out)) {
    }
    held_ = std::string{rest};
  }

  /// Each of these two takes what it can from `rest`, and gives false when it needs more.
  bool read_region(std::string_view& rest, bool is_last, TurnParts& out) {
    const RegionExits& region = (*map_)[region_];
    if (is_free_text(region_)) {
      take_text(rest, rest.find_first_of(region.first_bytes), out);
      if (rest.empty()) return false;
    }
    PatternMatcher matcher{rest, map_->tool_names};
    const Exit* taken = nullptr;
    for (const Exit& exit : region.exits) {
      if (matcher.improves(exit.pattern)) taken = &exit;
    }
    if (matcher.may_grow && !is_last) return false;
    const std::size_t matched = matcher.longest ? matcher.longest->size : 0;
    if (matcher.may_grow && matched < rest.size() && is_cut_off_markup(rest)) {
      rest = {};
      return false;
    }
    if (taken != nullptr && matcher.longest) {
      leave(taken->to, *matcher.longest, rest, out);
    } else if (is_free_text(region_)) {
      take_text(rest, 1, out);
    } else {
      region_ = region.otherwise;
    }
    return true;
  }

  /// `unused` keeps the bytes that the argument reader gives back, with the rest behind them.
  bool read_arguments(std::string_view& rest, std::string& unused, TurnParts& out) {
    ArgumentReader& reader = arguments_.value();
    std::string json;
    rest.remove_prefix(reader.push(rest, json));
    if (!json.empty())
      (late_call_.empty() ? out : late_call_).push_back({TurnPart::arguments, json});
    if (!reader.is_done()) return false;
    if (!reader.unused().empty()) rest = unused = concat(reader.unused(), rest);
    arguments_.reset();
    region_ = Region::after_arguments;
    return true;
  }

  void take_text(std::string_view& rest, std::size_t most, TurnParts& out) const {
    const std::string_view text = rest.substr(0, most);
    rest.remove_prefix(text.size());
    if (text.empty()) return;
    const TurnPart::Kind kind =
        region_ == Region::reasoning ? TurnPart::reasoning : TurnPart::content;
    if (out.empty() || out.back().kind != kind) out.push_back({kind});
    out.back().text += text;
  }

  void leave(Region to, const PatternMatch& match, std::string_view& rest, TurnParts& out) {
    const std::string_view id = rest.substr(match.id_begin, match.id_end - match.id_begin);
    if (to == Region::after_call) release_call(id, out);
    if (to == Region::arguments) {
      (map_->has_late_ids ? late_call_ : out)
          .push_back({TurnPart::call, map_->tool_names[match.tool], std::string{id}});
      arguments_.emplace(map_->arguments[match.tool]);
    }
    rest.remove_prefix(match.size);
    region_ = to;
  }

  void release_call(std::string_view id, TurnParts& out) {
    if (!late_call_.empty() && !id.empty()) late_call_[0].id = id;
    for (TurnPart& part : late_call_) out.push_back(std::move(part));
    late_call_.clear();
  }

  /// Whether the start of an exit, at which the text ends, cannot be content or reasoning.
  [[nodiscard]] bool is_cut_off_markup(std::string_view rest) const {
    if (region_ == Region::after_arguments) return true;
    if (region_ == Region::after_call && !map_->has_text_after_calls) return true;
    const bool is_at_start = region_ == Region::before_turn || region_ == Region::before_answer;
    if (is_at_start && !map_->has_unmarked_text) return true;
    const bool has_markers =
        region_ != Region::before_answer || !(*map_)[Region::content].exits.empty();
    rest.remove_prefix((std::min)(rest.find_first_not_of('\n'), rest.size()));
    const std::vector<Exit>& exits = (*map_)[region_].exits;
    return has_markers && std::any_of(exits.begin(), exits.end(), [&](const Exit& exit) {
             const std::string marker = marker_of(exit.pattern);
             return !marker.empty() && rest.starts_with(marker);
           });
  }

  const TurnMap* map_;
  Region region_ = Region::lead;
  std::string held_;
  std::optional<ArgumentReader> arguments_;
  TurnParts late_call_;  // a call that waits for its id, since clients want that first
};

}  // namespace tokendraw::detail::chat
