#pragma once

// A composed grammar as it was written: an immutable tree that knows no vocabulary.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tokendraw/core/message.hpp"
#include "tokendraw/grammar/base/language.hpp"
#include "tokendraw/grammar/base/token_symbol.hpp"
#include "tokendraw/grammar/limits.hpp"

namespace tokendraw::detail::compose {

using Expr = std::shared_ptr<const Expression>;

struct Literal {
  std::string text;
  bool names_tokens = true;  ///< A special token's name stands for that token.
};

/// What must come once free text ends in the trigger. Each text of `body` begins with the trigger.
struct Arm {
  std::string trigger;
  Expr body;
};

/// Any UTF-8 without the excludes. Where a trigger comes, its arm takes over.
struct Text {
  std::vector<std::string> excludes{};
  Count max_tokens = unlimited;
  std::vector<Arm> arms{};
  bool loops = false;  ///< After an arm the free text goes on.
};

struct Sequence {
  std::vector<Expr> parts;
};

struct Choice {
  std::vector<Expr> parts;
};

struct Repeat {
  Expr body;
  Count min = 0;
  Count max = unlimited;
};

struct Captured {
  std::string name;
  Expr body;
};

/// A language that one of the engines reads.
struct Foreign {
  std::shared_ptr<const Language> language;
  /// After so many tokens it ends at the first place where it can. Only for a regex.
  Count max_tokens = unlimited;
};

/// Rules that may use one another. The first gives the text.
struct Rules {
  std::vector<Expr> bodies;
};

/// One of the nearest `Rules` around it.
struct RuleUse {
  std::size_t rule = 0;
};

struct Expression {
  using Form = std::variant<Literal, TokenSymbol, Text, Sequence, Choice, Repeat, Captured, Foreign,
                            Rules, RuleUse>;

  explicit Expression(Form given) : form{std::move(given)} {
    std::visit([this](const auto& own) { measure(own); }, form);
  }

  /// A part that is used twice counts twice, since it is laid out twice.
  [[nodiscard]] Status check_limits() const {
    const auto refuse = [](std::string_view what, Count limit) {
      return make_error(ErrorCode::limit_exceeded, "grammar: the composition has more than ", limit,
                        what);
    };
    if (depth > GrammarLimits::max_depth) return refuse(" levels", GrammarLimits::max_depth);
    if (parts > GrammarLimits::max_parts) return refuse(" parts", GrammarLimits::max_parts);
    if (bytes <= GrammarLimits::max_source_bytes) return {};
    return refuse(" bytes of fixed text", GrammarLimits::max_source_bytes);
  }

  Form form;
  Count depth = 1;
  Count parts = 1;
  Count bytes = 0;

 private:
  void count(const Expr& part) {
    constexpr Count most = Count{1} << 40;  // Far past each limit, and far from overflowing.
    depth = (std::max)(depth, part->depth + 1);
    parts = (std::min)(parts + part->parts, most);
    bytes = (std::min)(bytes + part->bytes, most);
  }
  void count(const std::vector<Expr>& list) {
    for (const Expr& part : list) count(part);
  }

  void measure(const Literal& literal) { bytes = std::ssize(literal.text); }
  void measure(const TokenSymbol& symbol) {
    parts += std::ssize(symbol.ranges) + std::ssize(symbol.names);
  }
  void measure(const Text& text) {
    for (const std::string& exclude : text.excludes) bytes += std::ssize(exclude);
    for (const Arm& arm : text.arms) count(arm.body);
  }
  void measure(const Sequence& sequence) { count(sequence.parts); }
  void measure(const Choice& choice) { count(choice.parts); }
  void measure(const Repeat& repeat) { count(repeat.body); }
  void measure(const Captured& captured) {
    bytes = std::ssize(captured.name);
    count(captured.body);
  }
  void measure(const Foreign& /*foreign*/) {}
  void measure(const Rules& rules) { count(rules.bodies); }
  void measure(const RuleUse& /*use*/) {}
};

inline Expr make(Expression::Form form) {
  return std::make_shared<const Expression>(std::move(form));
}

}  // namespace tokendraw::detail::compose
