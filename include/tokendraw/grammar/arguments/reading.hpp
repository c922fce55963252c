#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "tokendraw/grammar/arguments/markers.hpp"
#include "tokendraw/grammar/schema/run/cursor.hpp"

// The state of a `Translator`.

namespace tokendraw::detail::arguments {

using schema::Cursor;
using schema::JsonPhase;

/// What a grammar of arguments and its readers share.
struct StyledSchema {
  std::shared_ptr<const schema::SchemaPlan> plan;
  ArgumentStyle style;
  Markers in_bytes;  ///< The names of special tokens are plain bytes in these.
};

enum class Mode : std::uint8_t {
  json,           ///< Where the bytes are JSON's, or nearly so.
  bare_key,       ///< In a key without quotes.
  raw_string,     ///< In a string without escapes.
  python_string,  ///< Between Python's quotes.
  python_escape,  ///< After a backslash there, of which the machine knows nothing yet.
  marker,         ///< In a fixed text.
  between,        ///< Before an element, or after the last.
};

/// One way to read the text so far. In `<parameter=x>1<` there may be three: the string "1<", and
/// the string "1" or the number 1 with the start of the closing tag. Each can be finished.
struct Reading {
  /// Whether it is in the object of the arguments itself, and not in a container within.
  [[nodiscard]] bool is_outermost() const {
    return !at.frame->is_top() && at.frame->parent->is_top();
  }

  [[nodiscard]] bool awaits_value() const {
    return at.phase == JsonPhase::value || at.phase == JsonPhase::first_item;
  }

  [[nodiscard]] bool awaits_key() const {
    return at.phase == JsonPhase::key || at.phase == JsonPhase::first_key;
  }

  /// Whether plain characters go to the machine's open string as they are.
  [[nodiscard]] bool takes_text() const {
    return mode != Mode::marker && mode != Mode::python_escape && at.is_between_chars();
  }

  Cursor at;  ///< After the JSON that the text stands for.
  Mode mode = Mode::json;
  MarkerName marker = MarkerName::before_key;
  std::uint16_t marker_read = 0;  ///< Symbols of it.
  std::uint16_t tag_matched = 0;  ///< The open string ends with so many bytes of the closing tag.
  std::uint16_t padding = 0;      ///< So many newlines would still belong to the last marker.
  char quote = 0;                 ///< Of an open Python string.
  bool ends_in_newline = false;   ///< Of an open raw string.
  bool is_none = false;           ///< The open literal is spelled `None`.
  std::size_t last_written = 0;   ///< In the `Transcript`, if one is kept.
};

/// A place in the text. Like a cursor it owns nothing, and a step writes only above its ends.
struct Place {
  [[nodiscard]] std::size_t count() const { return end - first; }

  /// A cursor whose ends lie above those of all readings.
  [[nodiscard]] Cursor top() const {
    Cursor at;
    at.threads_end = threads_end;
    at.text_end = text_end;
    at.frames_end = frames_end;
    return at;
  }

  // Its readings, the one that wins first.
  std::size_t first = 0;
  std::size_t end = 0;
  // What they use of the machine's stacks.
  std::size_t threads_end = 0;
  std::size_t text_end = 0;
  std::uint32_t frames_end = 0;
};

/// The JSON of all readings, as a tree of bytes. A parent comes before its children.
struct TranscriptByte {
  std::size_t parent = 0;
  char byte = 0;
};
using Transcript = std::vector<TranscriptByte>;

}  // namespace tokendraw::detail::arguments
