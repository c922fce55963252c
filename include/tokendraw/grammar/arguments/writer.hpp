#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tokendraw/grammar/arguments/reading.hpp"

namespace tokendraw::detail::arguments {

/// Whether a raw string that is read as another type can change what must follow it. That takes an
/// object with several alternatives.
inline bool types_matter(const Markers& markers, const schema::SchemaPlan& plan) {
  return markers.hides_types() && plan.root->objects.size() > 1;
}

/// The opposite of the `Translator`, for endings: writes in a style the JSON with which the
/// schema's `Completer` finishes a reading's text. The reading is in no marker and no escape.
class EndingWriter {
 public:
  EndingWriter(const Markers& markers, const schema::SchemaPlan& plan, const Reading& from,
               Completion& out)
      : markers_{markers},
        from_{from},
        out_{out},
        stops_in_doubt_{types_matter(markers, plan)},
        padding_{from.padding},
        is_in_element_{from.mode == Mode::json || from.mode == Mode::raw_string},
        follows_comma_{from.at.phase == JsonPhase::key} {
    for (const schema::Frame* frame = from.at.frame; !frame->is_top(); frame = frame->parent.get())
      ++depth_;
  }

  /// False if it stopped after a string that may be read as another type, so that the rest of
  /// `json` may not fit.
  bool write(std::string_view json) {
    rest_ = json;
    if (from_.at.is_in_quotes()) write_string(true);
    if (from_.at.phase == JsonPhase::in_literal) {
      const std::string_view word = take(from_.at.rest_of_literal().size());
      out_.bytes += from_.is_none ? std::string_view{"None"}.substr(4 - word.size()) : word;
    }
    while (!rest_.empty() && !is_in_doubt_) write_next(take(1)[0]);
    if (is_in_doubt_) end_element();
    return !is_in_doubt_;
  }

 private:
  using Syntax = ArgumentSyntax;
  static constexpr std::string_view spaces = schema::GapRule::all_spaces;

  /// Whether the style has its own punctuation here.
  [[nodiscard]] bool is_outermost() const { return depth_ == 1 && !markers_.is(Syntax::gemma); }

  std::string_view take(std::size_t size) {
    const std::string_view front = rest_.substr(0, size);
    rest_.remove_prefix(front.size());
    return front;
  }

  void write_next(char byte) {
    if (byte == '"') return write_string(false);
    if (byte == '{' || byte == '[') ++depth_;
    if (markers_.is(Syntax::python) && (byte == 't' || byte == 'f' || byte == 'n')) {
      const std::string_view word = byte == 't' ? "True" : byte == 'f' ? "False" : "None";
      take(word.size() - 1);
      out_.bytes += word;
    } else if (!is_outermost() || byte == '{') {
      out_.bytes += byte;
    } else {
      write_outermost(byte);
    }
    if (byte == '}' || byte == ']') --depth_;
  }

  void write_outermost(char byte) {
    const bool is_python = markers_.is(Syntax::python);
    if (byte == ',' || byte == '}') {
      if (!is_python) end_element();
      if (is_python && byte == ',') out_.bytes += byte;
      follows_comma_ = true;
    } else if (spaces.find(byte) == std::string_view::npos || (is_python && follows_comma_)) {
      out_.bytes += byte;
    }
  }

  void end_element() {
    if (is_in_element_) markers_[MarkerName::after_value].write(out_);
    is_in_element_ = false;
  }

  /// `is_open` says that the reading is in it, and else its quote has been taken.
  void write_string(bool is_open) {
    std::size_t size = is_open && from_.at.decoder.is_after_backslash() ? 1 : 0;
    while (rest_[size] != '"') size += rest_[size] == '\\' ? 2U : 1U;
    const std::string_view text = take(size);
    take(1);
    if (!is_outermost() && !markers_.is(Syntax::gemma)) return write_quoted(text, is_open);
    const std::size_t next = rest_.find_first_not_of(spaces);
    if (rest_[next] == ':') {
      take(rest_.find_first_not_of(spaces, next + 1));
      return write_key(unescaped(text), is_open);
    }
    if (markers_.is(Syntax::python)) return write_quoted(text, is_open);
    write_raw(unescaped(text), is_open);
  }

  /// The completer writes `\u` only for control characters.
  static std::string unescaped(std::string_view text) {
    std::string plain;
    schema::StringDecoder decoder;
    for (const char byte : text) {
      if (byte != '\\' && decoder.is_between_chars()) {
        plain += byte;
      } else if (decoder.step(static_cast<std::uint8_t>(byte)) == schema::StringDecoder::whole) {
        append_utf8(plain, decoder.code());
      }
    }
    return plain;
  }

  void write_quoted(std::string_view text, bool is_open) {
    const char quote = is_open && from_.quote != 0 ? from_.quote : '"';
    if (!is_open) out_.bytes += quote;
    for (const char byte : text) {
      if (byte == '\'' && quote == '\'') out_.bytes += '\\';
      out_.bytes += byte;
    }
    out_.bytes += quote;
  }

  void write_key(std::string_view key, bool is_open) {
    if (!is_open) markers_[MarkerName::before_key].write(out_);
    out_.bytes += key;
    follows_comma_ = false;
    if (!markers_.is(Syntax::elements)) {
      out_.bytes += markers_.key_ends;
      return;
    }
    const bool says_string = rest_[0] == '"' && !markers_.hides_types();
    const FixedText& after =
        markers_[says_string ? MarkerName::before_string : MarkerName::after_key];
    after.write(out_);
    padding_ = after.trailing_newlines;
    is_in_element_ = true;
  }

  /// Padding is written only where a newline of the string itself would be taken for it.
  void write_raw(std::string_view text, bool is_open) {
    const bool is_gemma = markers_.is(Syntax::gemma);
    const FixedText& closing = markers_[MarkerName::after_value];
    if (is_gemma && !is_open) markers_[MarkerName::before_string].write(out_);
    if (text.starts_with('\n')) out_.bytes.append(padding_, '\n');
    out_.bytes += text;
    const bool ends_in_newline =
        text.empty() ? is_open && from_.ends_in_newline : text.back() == '\n';
    if (ends_in_newline && closing.has_leading_newline()) out_.bytes += '\n';
    if (is_gemma) closing.write(out_);
    const std::size_t first_of_other = text.find_first_of("-0123456789[{tfnTFN");
    is_in_doubt_ = stops_in_doubt_ && !is_open && first_of_other == 0;
  }

  const Markers& markers_;
  const Reading& from_;
  Completion& out_;
  bool stops_in_doubt_;
  std::string_view rest_;
  std::size_t depth_ = 0;  // open containers
  std::size_t padding_;    // newlines that the last marker would take
  bool is_in_element_;     // a closing tag is owed
  bool follows_comma_;
  bool is_in_doubt_ = false;
};

}  // namespace tokendraw::detail::arguments
