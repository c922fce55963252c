#pragma once

#include <memory>
#include <utility>

#include "tokendraw/grammar/base/language.hpp"

namespace tokendraw::detail {

/// Owns a parser; a copy has a clone. Questions step forward and back, so it is never constant.
class ParserBox {
 public:
  explicit ParserBox(std::unique_ptr<Parser> parser) : parser_{std::move(parser)} {}
  ParserBox(const ParserBox& other) : parser_{other.parser_->clone()} {}
  ParserBox(ParserBox&&) noexcept = default;
  ParserBox& operator=(const ParserBox& other) { return *this = ParserBox{other}; }
  ParserBox& operator=(ParserBox&&) noexcept = default;
  ~ParserBox() = default;

  Parser* operator->() const { return parser_.get(); }
  Parser& operator*() const { return *parser_; }

 private:
  std::unique_ptr<Parser> parser_;
};

}  // namespace tokendraw::detail
