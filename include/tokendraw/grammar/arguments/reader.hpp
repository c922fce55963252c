#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/core/on_exit.hpp"
#include "tokendraw/grammar/arguments/transcriber.hpp"
#include "tokendraw/grammar/grammar.hpp"

namespace tokendraw::detail {

/// Reads back the text of a grammar that `Grammar::arguments` made, as JSON. The text may be cut
/// anywhere, and a special token stands in it as its name. A call that fails changes nothing.
class ArgumentReader {
 public:
  explicit ArgumentReader(const Grammar& grammar) {
    if (const auto& styled = GrammarAccess::language(grammar)->styled_schema)
      styled_.emplace(styled);
  }

  /// Appends the JSON that is now certain, in whole characters. Gives the bytes that it took: all,
  /// unless the arguments have ended.
  std::size_t push(std::string_view bytes, std::string& json) {
    if (progress_.is_done) return 0;
    const std::size_t old_size = json.size();
    OnExit undo{[&] { json.resize(old_size); }};
    // Nothing that follows the reading may allocate.
    unfinished_.reserve(4);
    json += unfinished_;
    const std::size_t taken = styled_ ? transcribe(bytes, json) : pass_json(bytes, json);
    undo.dismiss();
    const std::size_t held = size_of_unfinished(std::string_view{json}.substr(old_size));
    unfinished_.assign(json, json.size() - held);
    json.resize(json.size() - held);
    return taken;
  }

  /// Whether the arguments have ended. The JSON has its closing brace then, unless a style's text
  /// went on as the grammar does not allow.
  [[nodiscard]] bool is_done() const { return progress_.is_done; }

  /// Once it is done: bytes that it took for the start of one more element, and that were none.
  [[nodiscard]] std::string_view unused() const {
    return styled_ && is_done() ? styled_->begun_marker() : std::string_view{};
  }

 private:
  struct JsonProgress {
    Count depth = 0;
    bool is_quoted = false;
    bool is_escaped = false;
    bool is_done = false;
  };

  /// The bytes at the end that begin a character and do not finish it.
  static std::size_t size_of_unfinished(std::string_view text) {
    for (std::size_t size = 1; size <= std::min<std::size_t>(text.size(), 3); ++size) {
      if (read_utf8(text.substr(text.size() - size)).kind == Utf8Char::unfinished) return size;
    }
    return 0;
  }

  std::size_t transcribe(std::string_view bytes, std::string& json) {
    const std::size_t taken = styled_->push(bytes, json);
    progress_.is_done = styled_->is_done();
    return taken;
  }

  std::size_t pass_json(std::string_view bytes, std::string& json) {
    JsonProgress next = progress_;
    std::size_t taken = 0;
    while (taken < bytes.size() && !next.is_done) {
      const char byte = bytes[taken++];
      if (std::exchange(next.is_escaped, false)) continue;
      next.is_escaped = next.is_quoted && byte == '\\';
      if (byte == '"') next.is_quoted = !next.is_quoted;
      if (!next.is_quoted && byte == '{') ++next.depth;
      if (!next.is_quoted && byte == '}') next.is_done = --next.depth <= 0;
    }
    json += bytes.substr(0, taken);
    progress_ = next;
    return taken;
  }

  std::optional<arguments::Transcriber> styled_;  // none for JSON
  JsonProgress progress_;
  std::string unfinished_;  // the start of a character
};

}  // namespace tokendraw::detail
