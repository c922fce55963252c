#pragma once

#include <limits>

#include "tokendraw/core/token.hpp"

namespace tokendraw {

/// What a grammar may cost, its JSON Schemas aside. Past a limit comes a
/// `limit_exceeded` error.
struct GrammarLimits {
  /// Bytes of a source, such as a regex or GBNF, and of the fixed texts of a composed grammar.
  static constexpr Count max_source_bytes = 1 << 22;
  /// Bytes of all labels together.
  static constexpr Count max_label_bytes = 1 << 28;
  /// Groups and repeats inside one another.
  static constexpr Count max_nesting = 200;
  /// Grammars composed inside one another.
  static constexpr Count max_depth = 1000;
  /// The parts of a composed grammar. One that is used twice counts twice.
  static constexpr Count max_parts = 1 << 20;
  /// The ways through a composed grammar that any one byte of a text may open or keep open.
  static constexpr Count max_parses = 1 << 18;
  /// The numbers in `{m,n}`.
  static constexpr Count max_repeat = 1'000'000'000;

  /// Work to build the grammar, and on its automaton for any one mask or token. From 1 to 2^30.
  /// A unit is about one word of automaton built or visited: 10 to 50 ns.
  Count work = 20'000'000;

  /// States and masks that the grammar keeps for each vocabulary, from 0 to 2^32. Past it they are
  /// dropped, and made again as needed. Masks never change, but making them counts as work again.
  Count cache_bytes = 64 << 20;

  /// Bytes of the source or of all labels together. It can only lower the limits above.
  Count source_bytes = max_label_bytes;

  /// The number of labels.
  Count labels = (std::numeric_limits<Count>::max)();

  /// What each byte of the source adds to `work`, from 0 to 64. Comments and spaces are bytes too,
  /// so 0 suits a source from a stranger.
  Count work_per_byte = 64;

  /// All the work for one mask or token: that on the automaton, the walk over the vocabulary, and
  /// what phases and a budget look ahead. At least 1.
  Count step_work = (std::numeric_limits<Count>::max)();
};

namespace detail {

/// For the masks that all grammars share through a vocabulary.
inline constexpr Count default_mask_cache_bytes = 32 << 20;

/// The default of `RequestLimits::grammar`.
inline constexpr GrammarLimits server_grammar_limits{.work = 5'000'000,
                                                     .cache_bytes = 32 << 20,
                                                     .source_bytes = 1 << 19,
                                                     .labels = 100'000,
                                                     .work_per_byte = 0,
                                                     .step_work = 8'000'000};

}  // namespace detail

}  // namespace tokendraw
