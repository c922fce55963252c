#pragma once

#include "tokendraw/core/token.hpp"

namespace tokendraw {

/// What a regex, a GBNF grammar or a list of labels may cost. Past a limit comes a
/// `limit_exceeded` error.
struct GrammarLimits {
  /// Bytes of a regex or of GBNF.
  static constexpr Count max_source_bytes = 1 << 22;
  /// Bytes of all labels together.
  static constexpr Count max_label_bytes = 1 << 28;
  /// Groups and repeats inside one another.
  static constexpr Count max_nesting = 200;
  /// The numbers in `{m,n}`.
  static constexpr Count max_repeat = 1'000'000'000;

  /// Work to build the grammar, and for any one mask or token. From 1 to 2^30; each byte of the
  /// source adds 64. A unit is about one word of automaton built or visited: 10 to 50 ns.
  Count work = 20'000'000;

  /// States and masks that the grammar keeps for each vocabulary, from 0 to 2^32. Past it they are
  /// dropped, and made again as needed: results never change.
  Count cache_bytes = 64 << 20;
};

namespace detail {

/// The default of `RequestLimits::grammar`.
inline constexpr GrammarLimits server_grammar_limits{};

}  // namespace detail

}  // namespace tokendraw
