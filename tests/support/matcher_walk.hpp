#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "tokendraw/grammar.hpp"

namespace failure_test {

/// Makes a matcher and asks it every kind of question along a text. After a failure, `go_on` begins
/// with the call that failed. The vocabulary's mask must fit in one word.
class MatcherWalk {
 public:
  MatcherWalk(std::function<tokendraw::Matcher()> make, std::vector<tokendraw::Token> text)
      : text_{std::move(text)} {
    add_action([this, make = std::move(make)] { matcher_ = make(); });
    for (std::size_t at = 0; at < text_.size(); ++at) {
      calls_.emplace_back([this] { return mask(); });
      if (at + 2 == text_.size()) ask_the_rest(at);
      calls_.emplace_back([this, at] { return matcher_->accept(text_[at]); });
    }
    calls_.emplace_back([this] { return matcher_->is_complete(); });
    answers_.reserve(calls_.size());
  }
  MatcherWalk(const MatcherWalk&) = delete;
  MatcherWalk& operator=(const MatcherWalk&) = delete;

  /// Gives the answers to all calls, of which the last is whether the text is complete.
  const std::vector<tokendraw::Count>& go_on() {
    while (answers_.size() < calls_.size()) answers_.push_back(calls_[answers_.size()]());
    return answers_;
  }

 private:
  [[nodiscard]] tokendraw::Count mask() const {
    std::uint32_t word = 0;
    matcher_->fill_mask({&word, 1});
    return word;
  }

  void add_action(std::function<void()> action) {
    calls_.emplace_back([action = std::move(action)] {
      action();
      return 0;
    });
  }

  void ask_the_rest(std::size_t at) {
    calls_.emplace_back([this] { return matcher_->min_tokens(); });
    calls_.emplace_back([this] { return std::ssize(matcher_->forced_tokens()); });
    calls_.emplace_back([this, at] { return matcher_->accept_draft({&text_[at], 2}); });
    add_action([this] { matcher_->rollback(2); });
    add_action([this] { matcher_ = tokendraw::Matcher{*matcher_}; });
  }

  std::vector<tokendraw::Token> text_;
  std::optional<tokendraw::Matcher> matcher_;
  std::vector<std::function<tokendraw::Count()>> calls_;
  std::vector<tokendraw::Count> answers_;
};

}  // namespace failure_test
