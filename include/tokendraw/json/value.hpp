#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/json/decimal.hpp"
#include "tokendraw/json/parse_double.hpp"

namespace tokendraw::detail {

/// A template only so that it may hold a `Json` before that type is complete.
template <class Value>
struct Keyed {
  std::string key;
  Value value;
};

class Json;
using JsonMember = Keyed<Json>;

/// A JSON value that keeps the order of keys and the text of each number.
class Json {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object };

  /// Null.
  Json() = default;

  static Json boolean(bool value) { return {Kind::boolean, value ? "true" : "false"}; }
  static Json string(std::string text) { return {Kind::string, std::move(text)}; }
  static Json array() { return {Kind::array, {}}; }
  static Json object() { return {Kind::object, {}}; }

  /// The shortest text that reads back as `value`, which must be finite.
  static Json number(Number auto value) { return {Kind::number, concat(value)}; }

  /// `text` must be a well-formed JSON number.
  static Json number_from_text(std::string text) { return {Kind::number, std::move(text)}; }

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool is_null() const { return kind_ == Kind::null; }
  [[nodiscard]] bool is_bool() const { return kind_ == Kind::boolean; }
  [[nodiscard]] bool is_number() const { return kind_ == Kind::number; }
  [[nodiscard]] bool is_string() const { return kind_ == Kind::string; }
  [[nodiscard]] bool is_array() const { return kind_ == Kind::array; }
  [[nodiscard]] bool is_object() const { return kind_ == Kind::object; }
  [[nodiscard]] bool is_true() const { return is_bool() && text_.front() == 't'; }
  [[nodiscard]] bool is_false() const { return is_bool() && !is_true(); }

  /// For messages: "null", "a boolean", "an array" and so on.
  [[nodiscard]] std::string_view kind_name() const {
    switch (kind_) {
      case Kind::boolean: return "a boolean";
      case Kind::number: return "a number";
      case Kind::string: return "a string";
      case Kind::array: return "an array";
      case Kind::object: return "an object";
      default: return "null";
    }
  }

  /// A string's decoded content, or a number or a boolean as written. Otherwise empty.
  [[nodiscard]] const std::string& text() const { return text_; }

  /// The nearest double. Nothing for another kind, or for a number that over- or underflows.
  [[nodiscard]] std::optional<double> to_double() const {
    return is_number() ? parse_double(text_) : std::nullopt;
  }

  /// Nothing unless this is a whole number that fits. `40.0` and `4e1` are whole.
  [[nodiscard]] std::optional<std::uint64_t> to_uint64() const {
    if (!is_number()) return std::nullopt;
    const Decimal value = Decimal::parse(text_);
    return value.negative ? std::nullopt : value.magnitude();
  }

  /// As `to_uint64`, with a sign.
  [[nodiscard]] std::optional<std::int64_t> to_int64() const {
    if (!is_number()) return std::nullopt;
    const Decimal value = Decimal::parse(text_);
    const auto size = value.magnitude();
    constexpr std::uint64_t largest = (std::numeric_limits<std::int64_t>::max)();
    if (!size || *size > largest + std::uint64_t{value.negative}) return std::nullopt;
    return static_cast<std::int64_t>(value.negative ? 0 - *size : *size);
  }

  /// Empty unless this is an array.
  [[nodiscard]] std::span<const Json> items() const { return items_; }

  /// In the order written. Empty unless this is an object.
  [[nodiscard]] std::span<const JsonMember> members() const;

  /// How many items or members it has.
  [[nodiscard]] std::size_t size() const { return items_.size() + members_.size(); }

  /// An array's item, or the value of an object's member.
  [[nodiscard]] const Json& child(std::size_t at) const {
    return is_array() ? items_[at] : members_[at].value;
  }

  /// The value under `key`, or null. A linear search: walk `members` of a large object instead.
  [[nodiscard]] const Json* find(std::string_view key) const;

  /// Appends to an array, and gives the stored item.
  Json& push(Json item) { return items_.emplace_back(std::move(item)); }

  /// Appends to an object that lacks `key`, and gives the stored value.
  Json& add(std::string key, Json value);

 private:
  Json(Kind kind, std::string text) : kind_{kind}, text_{std::move(text)} {}

  Kind kind_ = Kind::null;
  std::string text_;
  std::vector<Json> items_;
  std::vector<JsonMember> members_;
};

inline std::span<const JsonMember> Json::members() const { return members_; }

inline const Json* Json::find(std::string_view key) const {
  for (const JsonMember& member : members_) {
    if (member.key == key) return &member.value;
  }
  return nullptr;
}

inline Json& Json::add(std::string key, Json value) {
  members_.push_back({std::move(key), std::move(value)});
  return members_.back().value;
}

}  // namespace tokendraw::detail
