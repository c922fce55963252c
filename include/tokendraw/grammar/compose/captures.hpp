#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tokendraw/grammar/capture.hpp"
#include "tokendraw/grammar/compose/places.hpp"

namespace tokendraw::detail::compose {

/// Where a capture lies in the text.
struct CaptureSpan {
  static constexpr std::size_t open = ~std::size_t{0};

  std::uint32_t name = 0;
  std::size_t start = 0;
  std::size_t end = open;

  bool operator==(const CaptureSpan&) const = default;
};

/// The captures of a parse and of the preferred waiter of each call around it, in order of opening.
inline Result<std::vector<CaptureSpan>> spans_of(const Ancestry& ancestry, Parse parse) {
  constexpr std::size_t max_captures = 1 << 22;
  std::vector<MarkId> chains{parse.marks};  // The earliest is last.
  while (parse.call != 0) {
    parse = ancestry.calls[parse.call].waiters[0];
    chains.push_back(parse.marks);
  }
  std::vector<CaptureSpan> spans;
  std::vector<std::size_t> open;
  std::vector<const Mark*> pending;  // likewise
  for (std::size_t visits = 0; !chains.empty() || !pending.empty();) {
    MarkId last = 0;
    if (pending.empty()) {
      last = chains.back();
      chains.pop_back();
    } else {
      const Mark& mark = *pending.back();
      pending.pop_back();
      if (mark.kind == Mark::Kind::chain) {
        last = mark.item;
      } else if (mark.kind == Mark::Kind::open) {
        open.push_back(spans.size());
        spans.push_back({mark.item, mark.offset});
      } else if (!open.empty()) {
        spans[open.back()].end = mark.offset;
        open.pop_back();
      }
    }
    for (; last != 0; last = ancestry.marks[last].before, ++visits)
      pending.push_back(&ancestry.marks[last]);
    if (visits > 4 * max_captures) {
      return make_error(ErrorCode::limit_exceeded, "grammar: the text has more than ", max_captures,
                        " captures");
    }
  }
  return spans;
}

/// As `Matcher::captures`, for a program that has some.
inline Result<std::vector<Capture>> read_captures(const Places& places, bool has_stopped) {
  const bool may_go_on = !places.strands().empty() && !has_stopped;
  Result<std::vector<CaptureSpan>> onward = std::vector<CaptureSpan>{};
  if (may_go_on) onward = spans_of(places.ancestry, places.strands()[0]);
  if (!onward) return onward.error();
  const Result<std::vector<CaptureSpan>> spans =
      places.is_complete() ? spans_of(places.ancestry, {.marks = places.here().complete_marks})
                           : onward;
  if (!spans) return spans.error();
  std::vector<Capture> captures;
  for (const CaptureSpan& span : *spans) {
    // One that ends with the text may yet grow, unless the parse that goes on has closed it too.
    const std::size_t at = captures.size();
    const bool is_settled = !may_go_on || span.end < places.text.size() ||
                            (at < onward->size() && (*onward)[at] == span);
    captures.push_back({places.program.capture_names[span.name],
                        places.text.substr(span.start, span.end - span.start),
                        span.end != CaptureSpan::open && is_settled});
  }
  return captures;
}

}  // namespace tokendraw::detail::compose
