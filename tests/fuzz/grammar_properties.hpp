#pragma once

#include <cstdint>
#include <cstdlib>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "tokendraw/grammar/matcher.hpp"

namespace fuzz {

namespace td = tokendraw;

/// Small, so that the fuzzer meets the work limit and the cache's cap often.
inline constexpr td::GrammarLimits small_limits{.work = 20'000, .cache_bytes = 20'000};

inline constexpr td::JsonOptions small_json{.limits = {.build_work = 20'000, .step_work = 500'000}};

inline void require(bool condition) {
  if (!condition) std::abort();
}

inline constexpr td::Token first_byte_token = 10;

inline td::Vocabulary make_vocabulary() {
  std::vector<std::string> tokens{"",   "",   "aa",       "ab",        "a b",
                                  "12", "()", "\xC3\xA9", "a\xE2\x82", "\xAC!"};
  for (int byte = 0; byte < 256; ++byte) tokens.emplace_back(1, static_cast<char>(byte));
  return {tokens, {0}, {{1, "<s>"}}};
}

/// Each mask is not empty and holds just what `accept` takes; a budget ends in a complete text.
inline void walk(td::Matcher matcher, std::string_view source, td::Count budget) {
  std::minstd_rand dice{static_cast<unsigned>(td::detail::hash_bytes(source))};
  std::vector<std::uint32_t> words(9);
  for (td::Count step = 0; step < 8; ++step) {
    if (const td::Status status = matcher.try_fill_mask(words); !status) {
      return require(status.error().code() == td::ErrorCode::limit_exceeded);
    }
    std::vector<td::Token> legal;
    td::detail::for_each_bit(words, [&](td::Token token) { legal.push_back(token); });
    require((legal.front() == 0) == matcher.is_complete());
    if (step >= budget) return require(legal == std::vector{0});
    for (const td::Token token :
         {static_cast<td::Token>(dice() % 10), static_cast<td::Token>(dice() % 266)}) {
      const td::Result<td::Count> taken = matcher.try_count_legal({&token, 1});
      require(!taken || (*taken == 1) == td::detail::has_bit(words, token));
    }
    const td::Result<bool> taken = matcher.try_accept(legal[dice() % legal.size()]);
    if (!taken) return;
    require(*taken);
    (void)matcher.try_captures();
  }
}

inline void check_grammar(const td::Result<td::Grammar>& grammar, std::string_view source) {
  if (!grammar) {
    const std::string_view message = grammar.error().what();
    const bool has_place =
        message.find("column") != std::string_view::npos || message.starts_with("structural tag");
    return require(has_place || grammar.error().code() != td::ErrorCode::syntax);
  }
  static const td::Vocabulary vocabulary = make_vocabulary();
  if (const auto plain = td::Matcher::try_make(*grammar, vocabulary)) walk(*plain, source, 100);
  if (const auto timely = td::Matcher::try_make(*grammar, vocabulary, td::FinishWithin{6}))
    walk(*timely, source, 6);
}

}  // namespace fuzz
