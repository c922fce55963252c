#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"
#include "tokendraw/json/value.hpp"

namespace tokendraw::detail::configs {

/// At most about 60 bytes of a text that a message quotes, cut between characters.
inline std::string shortened(std::string_view text) {
  std::size_t size = 60;
  if (text.size() <= size) return std::string{text};
  while (size > 0 && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80U) --size;
  return concat(text.substr(0, size), "...");
}

inline std::string camel_case(std::string_view key) {
  std::string camel;
  for (std::size_t at = 0; at < key.size(); ++at) {
    const bool joins =
        key[at] == '_' && at + 1 < key.size() && key[at + 1] >= 'a' && key[at + 1] <= 'z';
    camel += joins ? static_cast<char>(key[++at] - 32) : key[at];
  }
  return camel;
}

/// A place in a JSON document, which knows its path for messages. The first error sticks, and all
/// fields are absent from then on, so a reader need not check for one.
class Field {
 public:
  Field(const Json* json, std::string path, std::optional<Error>& error)
      : json_{json}, path_{std::move(path)}, error_{&error} {}

  /// False if it is missing or null.
  explicit operator bool() const { return json_ != nullptr && !json_->is_null() && !*error_; }

  [[nodiscard]] bool is_null() const { return json_ != nullptr && json_->is_null(); }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Null if it is missing.
  [[nodiscard]] const Json& json() const {
    static const Json missing;
    return json_ != nullptr ? *json_ : missing;
  }

  [[nodiscard]] bool is(std::string_view text) const {
    return json().is_string() && json().text() == text;
  }

  /// A member. It is an error if this is there, and no object.
  Field operator[](std::string_view key) const {
    if (*this && !json_->is_object()) refuse("an object");
    return child(json().find(key), key);
  }

  /// As `operator[]`, for a snake_case key that may also be written in camelCase.
  [[nodiscard]] Field in_either_case(std::string_view key) const {
    Field found = (*this)[camel_case(key)];
    return found ? found : (*this)[key];
  }

  [[nodiscard]] Field child(const Json* json, std::string_view key) const {
    return {json, concat(path_, path_.empty() ? "" : ".", shortened(key)), *error_};
  }

  /// The length of an array. It is an error if this is there, and no array.
  [[nodiscard]] std::size_t size() const {
    if (*this && !json_->is_array()) refuse("an array");
    return *this ? json_->items().size() : 0;
  }

  /// `index` is below `size()`.
  [[nodiscard]] Field item(std::size_t index) const {
    return {&json_->items()[index], concat(path_, "[", index, "]"), *error_};
  }

  /// Fails with "top_p is 2; it must be ...".
  void refuse(std::string_view allowed) const {
    fail(ErrorCode::bad_config, concat("is ", shown(), "; it must be ", allowed));
  }

  void unsupported() const {
    fail(ErrorCode::unsupported, concat("is ", shown(), ", which tokendraw cannot honour"));
  }

  /// Fails with the path, then `what`.
  void fail(ErrorCode code, std::string_view what) const {
    if (!*error_) *error_ = Error{code, concat(path_.empty() ? "the config" : path_, " ", what)};
  }

 private:
  [[nodiscard]] std::string shown() const {
    if (json_ == nullptr) return "missing";
    if (json_->is_string()) return concat("\"", shortened(json_->text()), "\"");
    if (json_->is_array() && json_->items().empty()) return "empty";
    return shortened(json_->text().empty() ? json_->kind_name() : json_->text());
  }

  const Json* json_;
  std::string path_;
  std::optional<Error>* error_;
};

}  // namespace tokendraw::detail::configs
