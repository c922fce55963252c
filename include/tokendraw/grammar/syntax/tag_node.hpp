#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/base/token_symbol.hpp"
#include "tokendraw/json/value.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw::detail {

/// A value in a structural tag, or a field that is missing or null, with its JSON pointer. The
/// first error of the whole tag sticks, and a value that is wrong reads as an empty one.
class TagNode {
 public:
  TagNode(const Json* value, std::string pointer, std::optional<Error>& error)
      : value_{value != nullptr && value->is_null() ? nullptr : value},
        pointer_{std::move(pointer)},
        error_{&error} {}

  [[nodiscard]] bool is_given() const { return value_ != nullptr; }
  [[nodiscard]] bool is(Json::Kind kind) const { return is_given() && value_->kind() == kind; }

  /// Only if it is given.
  [[nodiscard]] const Json& json() const { return *value_; }

  [[nodiscard]] TagNode operator[](std::string_view key) const {
    const Json* member = require(Json::Kind::object, "an object") ? value_->find(key) : nullptr;
    return {member, concat(pointer_, "/", key), *error_};
  }

  [[nodiscard]] std::vector<TagNode> items() const {
    std::vector<TagNode> nodes;
    if (!require(Json::Kind::array, "an array")) return nodes;
    for (const Json& item : value_->items())
      nodes.emplace_back(&item, concat(pointer_, "/", nodes.size()), *error_);
    return nodes;
  }

  [[nodiscard]] std::vector<TagNode> some_items() const {
    std::vector<TagNode> nodes = items();
    if (nodes.empty()) fail(ErrorCode::syntax, "expected at least one item");
    return nodes;
  }

  [[nodiscard]] std::vector<TagNode> items_if_given() const {
    return is_given() ? items() : std::vector<TagNode>{};
  }

  [[nodiscard]] std::string text() const {
    return require(Json::Kind::string, "a string") ? value_->text() : "";
  }

  [[nodiscard]] std::string some_text() const {
    std::string own = text();
    if (own.empty()) fail(ErrorCode::syntax, "expected a string that is not empty");
    return own;
  }

  [[nodiscard]] bool flag_or(bool otherwise) const {
    return is_given() && require(Json::Kind::boolean, "true or false") ? value_->is_true()
                                                                       : otherwise;
  }

  [[nodiscard]] Count count(Count least, Count most) const {
    const std::optional<std::int64_t> number = is_given() ? value_->to_int64() : std::nullopt;
    if (number && *number >= least && *number <= most) return *number;
    fail(number > most ? ErrorCode::limit_exceeded : ErrorCode::syntax,
         concat("expected a whole number from ", least, " to ", most));
    return least;
  }

  [[nodiscard]] Count limit_or_none() const { return is_given() ? count(0, unlimited) : unlimited; }

  /// Adds a token that is given by its id, its name, or a format of the type `token`.
  void add_token_to(TokenSymbol& symbol) const {
    if (is(Json::Kind::object)) return (*this)["token"].add_token_to(symbol);
    if (is(Json::Kind::string)) return symbol.names.push_back(some_text());
    const auto id = static_cast<Token>(count(0, Vocabulary::max_size - 1));
    symbol.ranges.push_back({id, id});
  }

  void fail(ErrorCode code, std::string_view message) const {
    if (!*error_) *error_ = make_error(code, "structural tag at #", pointer_, ": ", message);
  }

 private:
  [[nodiscard]] bool require(Json::Kind kind, std::string_view what) const {
    if (is(kind)) return true;
    fail(ErrorCode::syntax,
         concat("expected ", what, ", found ", is_given() ? value_->kind_name() : "nothing"));
    return false;
  }

  const Json* value_;
  std::string pointer_;
  std::optional<Error>* error_;
};

}  // namespace tokendraw::detail
