#pragma once

// An uncut draw from a row that is split among shards. Under the race a token's time depends on
// its id alone, so the best of the shards' winners is the whole row's token.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <random>
#include <span>
#include <string_view>
#include <vector>

#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/parameters.hpp"
#include "tokendraw/sampler/race.hpp"
#include "tokendraw/sampler/sampler.hpp"

namespace tokendraw {

/// What a shard sends to `best_of`. It may be copied as bytes.
struct ShardWinner {
  Token token = -1;             ///< Its id in the whole row; -1 if the shard has no candidate.
  bool is_last_resort = false;  ///< A stage, such as `MinLength`, prefers any other token.
  double logit = 0;             ///< After the stages' edits, but not yet divided by `temperature`.
  double temperature = 1;       ///< The same on every shard.
  double time = 0;              ///< Its waiting time.
};

/// The ids from `offset` on, `size` of them, of a row of `vocabulary` logits. It holds scratch, so
/// use it from one thread at a time.
class Shard {
 public:
  /// The error that the constructor would throw, if any.
  static Status check(Count offset, Count size, Count vocabulary) {
    const auto within = [](std::string_view name, Count value, Count low, Count high) {
      return detail::check_range(name, static_cast<double>(value), static_cast<double>(low),
                                 static_cast<double>(high));
    };
    if (Status valid = within("vocabulary", vocabulary, 1, detail::max_logits); !valid)
      return valid;
    if (Status valid = within("a shard's offset", offset, 0, vocabulary - 1); !valid) return valid;
    return within("a shard's size", size, 1, vocabulary - offset);
  }

  Shard(Count offset, Count size, Count vocabulary)
      : offset_{offset}, size_{size}, vocabulary_{vocabulary} {
    check(offset, size, vocabulary).value();
    row_.resize(static_cast<std::size_t>(vocabulary) * sizeof(float));
    own_ids_.resize(static_cast<std::size_t>(vocabulary + 31) / 32);
    for (Count id = offset; id < offset + size; ++id)
      detail::put_bit(own_ids_, static_cast<Token>(id), true);
  }

  /// Runs the sampler's stages and its race on this shard's logits; any after the first `size` are
  /// padding. The sampler must race, and stays as it is. Its stages may mask, edit and temper, with
  /// the ids of the whole row. One that cuts, or reads the distribution, fails with `unsupported`.
  template <Stage Stages, std::uniform_random_bit_generator Generator>
  ShardWinner winner(const Sampler<Stages, Generator>& sampler, const Logits& slice,
                     const StepInputs& inputs = {}) {
    return try_winner(sampler, slice, inputs).value();
  }

  template <Stage Stages, std::uniform_random_bit_generator Generator>
  Result<ShardWinner> try_winner(const Sampler<Stages, Generator>& sampler, const Logits& slice,
                                 const StepInputs& inputs = {}) {
    const detail::DefaultFloatMode mode;
    const auto& parts = parts_of(sampler);
    if (sampler.draw_rule() != DrawRule::race)
      return Error{ErrorCode::unsupported, "a shard can draw alone only under DrawRule::race"};
    if (const Status usable = parts.source.check(); !usable) return usable.error();
    const Result<Logits> row = place(slice);
    if (!row) return row.error();

    detail::Step step = parts.step(inputs);
    step.sees_slice = true;
    step.load(*row);
    step.pool.allow(own_ids_);
    if (!parts.chain.run(step)) {
      if (step.pool.failed_with(ErrorCode::no_candidates)) return ShardWinner{};
      return step.pool.error();
    }
    const auto [token, time] =
        detail::Race{step.pool, step.scratch, parts.source.race_key(step.index)}.run();
    return ShardWinner{token, step.pool.has_only_avoided(), step.pool.value(token),
                       step.pool.temperature(), time};
  }

 private:
  /// Copies the slice to its place in a whole row, whose other ids are masked and so cost nothing.
  Result<Logits> place(const Logits& slice) {
    if (slice.is_sparse())
      return Error{ErrorCode::bad_input, "a shard's slice cannot be a sparse list"};
    if (const Status shape = detail::check_shape(slice); !shape) return shape.error();
    if (slice.size() < size_) {
      return detail::make_error(ErrorCode::bad_input, "the shard has ", size_,
                                " ids, but its slice has ", slice.size(), " logits");
    }
    const detail::LogitData& given = data_of(slice);
    const auto bytes = [&](Count logits) {
      return static_cast<std::size_t>(logits) * detail::bytes_per_logit(given.format);
    };
    std::memcpy(row_.data() + bytes(offset_), given.bytes.data(), bytes(size_));
    Logits row;
    data_of(row) = {std::span{row_}.first(bytes(vocabulary_)), given.format};
    return row;
  }

  Count offset_;
  Count size_;
  Count vocabulary_;
  std::vector<std::byte> row_;
  std::vector<std::uint32_t> own_ids_;
};

namespace detail {

inline bool beats(const ShardWinner& one, const ShardWinner& other) {
  if (one.is_last_resort != other.is_last_resort) return other.is_last_resort;
  const double lead = quotient(opaque(one.logit - other.logit), one.temperature);
  return lead > std::log(one.time) - std::log(other.time);
}

}  // namespace detail

/// The whole row's token, from the winners of all its shards, in any order. Have each shard's
/// sampler `accept` it.
inline Result<Token> try_best_of(std::span<const ShardWinner> winners) {
  const detail::DefaultFloatMode mode;
  const ShardWinner* best = nullptr;
  for (const ShardWinner& winner : winners) {
    if (winner.token < 0) continue;
    if (best != nullptr && winner.temperature != best->temperature) {
      return detail::make_error(ErrorCode::bad_input, "the shards ran at the temperatures ",
                                best->temperature, " and ", winner.temperature,
                                "; they need copies of one sampler");
    }
    if (best == nullptr || detail::beats(winner, *best)) best = &winner;
  }
  if (best == nullptr) return detail::no_candidates();
  return best->token;
}

/// `try_best_of`, throwing its error.
inline Token best_of(std::span<const ShardWinner> winners) { return try_best_of(winners).value(); }

}  // namespace tokendraw
