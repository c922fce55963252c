#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/stage.hpp"
#include "tokendraw/text/vocabulary.hpp"

namespace tokendraw {

/// Makes the first tokens of the output spell bytes that were taken off the prompt's end. The last
/// of them may go on past those. Under a grammar, use `MatcherOptions::healed_bytes` instead.
class TokenHealing {
 public:
  static constexpr std::string_view name = "token_healing";

  static Status check(const Vocabulary& /*vocabulary*/, std::string_view bytes) {
    if (std::ssize(bytes) <= Vocabulary::max_token_bytes) return {};
    return detail::make_error(ErrorCode::bad_parameter, name, " has ", bytes.size(),
                              " bytes; it may have at most ", Vocabulary::max_token_bytes);
  }

  TokenHealing(const Vocabulary& vocabulary, std::string_view bytes)
      : vocabulary_{vocabulary}, bytes_{bytes} {
    check(vocabulary, bytes).value();
    fitting_ = std::make_shared<const Fitting>(find_fitting());
    if (!bytes.empty()) words_.resize(static_cast<std::size_t>(vocabulary.mask_words()));
  }

  void mask(Candidates& candidates) const {
    const History& history = candidates.history();
    if (history.output_size() >= std::ssize(bytes_)) return;  // Each token spells at least a byte.
    std::size_t spelled = 0;
    for (const Token token : history.last(history.output_size()))
      spelled += vocabulary_.bytes(token).size();
    if (spelled >= bytes_.size()) return;
    std::fill(words_.begin(), words_.end(), 0);
    for (const Token token : (*fitting_)[spelled]) detail::put_bit(words_, token, true);
    candidates.allow(words_);
  }

  void describe(Description& out) const {
    std::vector<Token> codes;
    for (const char byte : bytes_) codes.push_back(static_cast<std::uint8_t>(byte));
    out.add_list("bytes", std::span<const Token>{codes});
  }

 private:
  /// The tokens that may come after each number of the bytes.
  using Fitting = std::vector<std::vector<Token>>;

  /// From the end backwards, so that no token leaves a rest that the vocabulary cannot spell.
  [[nodiscard]] Fitting find_fitting() const {
    std::vector<std::vector<Token>> by_first_byte(256);
    for (Token token = 0; token < vocabulary_.size() && !bytes_.empty(); ++token) {
      const std::string_view own = vocabulary_.bytes(token);
      if (own.empty() || vocabulary_.is_stop(token)) continue;
      by_first_byte[static_cast<std::uint8_t>(own[0])].push_back(token);
    }
    Fitting fitting(bytes_.size());
    for (std::size_t at = bytes_.size(); at-- > 0;) {
      const std::string_view rest = std::string_view{bytes_}.substr(at);
      for (const Token token : by_first_byte[static_cast<std::uint8_t>(rest[0])]) {
        const std::string_view own = vocabulary_.bytes(token);
        if (own.starts_with(rest) || (rest.starts_with(own) && !fitting[at + own.size()].empty()))
          fitting[at].push_back(token);
      }
    }
    return fitting;
  }

  Vocabulary vocabulary_;
  std::string bytes_;
  std::shared_ptr<const Fitting> fitting_;
  mutable std::vector<std::uint32_t> words_;
};

}  // namespace tokendraw
