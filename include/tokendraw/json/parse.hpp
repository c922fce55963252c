#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/json/sax.hpp"
#include "tokendraw/json/value.hpp"

namespace tokendraw::detail {

struct JsonLimits {
  std::size_t bytes = std::size_t{256} << 20U;
  std::size_t values = 8'000'000;  ///< Each takes about 100 bytes of memory.
  std::size_t depth = 256;         ///< Of arrays and objects inside each other.
  std::string_view bytes_note{};   ///< Ends the message of that limit.
  std::string_view values_note{};  ///< Likewise.
};

/// A key that `object` holds twice, or null.
inline const std::string* repeated_key(const Json& object) {
  const auto members = object.members();
  if (members.size() <= 16) {
    for (const JsonMember& member : members) {
      if (object.find(member.key) != &member.value) return &member.key;
    }
    return nullptr;
  }
  // A vocabulary has 200,000 keys, and hashes compare faster than they do.
  struct HashedKey {
    std::size_t hash;
    const std::string* text;

    bool operator<(const HashedKey& other) const {
      return hash != other.hash ? hash < other.hash : *text < *other.text;
    }
  };
  std::vector<HashedKey> keys(members.size());
  for (std::size_t at = 0; at < keys.size(); ++at) {
    keys[at] = {std::hash<std::string>{}(members[at].key), &members[at].key};
  }
  std::sort(keys.data(), keys.data() + keys.size());
  for (std::size_t at = 1; at < keys.size(); ++at) {
    if (!(keys[at - 1] < keys[at])) return keys[at].text;
  }
  return nullptr;
}

/// Builds a `Json` from the parser's events. nlohmann fixes the names of the handlers.

class JsonReader {
 public:
  JsonReader(std::string_view text, const JsonLimits& limits) : text_{text}, limits_{limits} {}

  Result<Json> read() {
    parse_sax(text_, *this);
    if (error_) return std::move(*error_);
    return std::move(root_);
  }

  bool null() { return place({}) != nullptr; }
  bool boolean(bool value) { return place(Json::boolean(value)) != nullptr; }
  bool number_integer(std::int64_t /*value*/) { return number(); }
  bool number_unsigned(std::uint64_t /*value*/) { return number(); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return number(); }
  bool string(std::string& text) { return place(Json::string(std::move(text))) != nullptr; }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_array(std::size_t /*size*/) { return open(Json::array()); }
  bool start_object(std::size_t /*size*/) { return open(Json::object()); }

  bool key(std::string& text) {
    key_ = std::move(text);
    return true;
  }

  bool end_array() {
    open_.pop_back();
    return true;
  }

  bool end_object() {
    if (const std::string* twice = repeated_key(*open_.back())) {
      return fail(ErrorCode::syntax,
                  concat("the object that ends here has the key \"", *twice, "\" twice"));
    }
    return end_array();
  }

  bool parse_error(std::size_t /*position*/, const std::string& token,
                   const std::exception& error) {
    std::string what = error.what();
    // The library's own prefixes: its code, the place, and the context.
    for (const std::string_view end : {"] ", ": ", " - "}) {
      const std::size_t at = what.find(end);
      if (at < what.find(';')) what.erase(0, at + end.size());
    }
    // The token may be megabytes long, or not be UTF-8.
    const std::string quoted = concat("; last read: '", token, "'");
    if (const std::size_t at = what.find("; last read: '"); at != std::string::npos) {
      what.erase(at, quoted.size());
    }
    return fail(ErrorCode::syntax, what);
  }

 private:
  /// The parser has read one byte past the number, of which it saw only a shortened form.
  bool number() {
    const std::string_view before = text_.before_last_read();
    const std::size_t start = before.find_last_not_of("0123456789+-.eE") + 1;
    return place(Json::number_from_text(std::string{before.substr(start)})) != nullptr;
  }

  bool open(Json&& container) {
    if (open_.size() >= limits_.depth) {
      return fail(ErrorCode::limit_exceeded, concat("nested deeper than ", limits_.depth));
    }
    open_.push_back(place(std::move(container)));
    return open_.back() != nullptr;
  }

  /// Adds a value where the text has it. Null if it is one too many.
  Json* place(Json&& value) {
    if (++values_ > limits_.values) {
      fail(ErrorCode::limit_exceeded,
           concat("more than ", limits_.values, " values", limits_.values_note));
      return nullptr;
    }
    if (open_.empty()) {
      root_ = std::move(value);
      return &root_;
    }
    Json& parent = *open_.back();
    return parent.is_array() ? &parent.push(std::move(value))
                             : &parent.add(std::move(key_), std::move(value));
  }

  bool fail(ErrorCode code, const std::string& what) {
    std::size_t line = 1;
    std::size_t column = 1;
    for (const char c : text_.before_last_read()) {
      const bool begins_char = (static_cast<unsigned char>(c) & 0xC0U) != 0x80U;
      if (begins_char) ++column;
      if (c != '\n') continue;
      ++line;
      column = 1;
    }
    error_ = make_error(code, "JSON, line ", line, ", column ", column, ": ", what);
    return false;
  }

  SaxText text_;
  JsonLimits limits_;
  std::size_t values_ = 0;
  Json root_;
  std::vector<Json*> open_;
  std::string key_;
  std::optional<Error> error_;
};

/// Reads strict JSON in UTF-8, after an optional byte-order mark. A repeated key is an error.
inline Result<Json> parse_json(std::string_view text, const JsonLimits& limits = {}) {
  if (text.size() > limits.bytes) {
    return make_error(ErrorCode::limit_exceeded, "JSON: longer than ", limits.bytes, " bytes",
                      limits.bytes_note);
  }
  if (text.empty()) return make_error(ErrorCode::syntax, "JSON, line 1, column 1: it is empty");
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return make_error(ErrorCode::syntax, "JSON, line 1, column 1: UTF-16; save it as UTF-8");
  }
  return JsonReader{text, limits}.read();
}

}  // namespace tokendraw::detail
