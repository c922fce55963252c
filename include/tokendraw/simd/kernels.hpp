#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "tokendraw/simd/compiler.hpp"

#if defined(TOKENDRAW_FINITE_MATH)
#error "tokendraw needs IEEE arithmetic: build this file without -ffast-math and -ffinite-math-only"
#elif defined(TOKENDRAW_X87_MATH)
#error "tokendraw cannot use the x87's arithmetic: build this file with -msse2 -mfpmath=sse"
#endif
static_assert(sizeof 0.1 == sizeof(double), "build this file without -fsingle-precision-constant");

namespace tokendraw {
namespace detail {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double lowest_double = std::numeric_limits<double>::lowest();
inline constexpr double largest_double = (std::numeric_limits<double>::max)();
inline constexpr float float_infinity = std::numeric_limits<float>::infinity();
inline constexpr float largest_float = (std::numeric_limits<float>::max)();
inline constexpr double log2_e = 1.4426950408889634;
inline constexpr double ln_2 = 0.6931471805599453;

/// Rows are read in blocks of this many logits, each with four words of mask.
inline constexpr std::size_t block_size = 128;
inline constexpr std::size_t block_words = block_size / 32;

constexpr std::size_t blocks_for(std::size_t size) { return (size + block_size - 1) / block_size; }

/// The passes that give a number for each block write whole groups of this many.
inline constexpr std::size_t group_size = 16;

constexpr std::size_t in_groups(std::size_t blocks) {
  return (blocks + group_size - 1) / group_size * group_size;
}

/// A token as llama.cpp lists it.
struct Record {
  std::int32_t id;
  float logit;
  float probability;
};

enum class Format : std::uint8_t { f32, f16, bf16, record };

constexpr std::size_t bytes_per_logit(Format format) {
  return format == Format::f32 ? 4 : format == Format::record ? sizeof(Record) : 2;
}

/// A row of logits as whole blocks. A token whose mask bit is clear reads as -inf.
struct Row {
  std::span<const std::byte> whole;     ///< The blocks that are read in place.
  std::span<const std::byte> tail;      ///< The rest, copied and padded to a block with -inf.
  std::span<const std::uint32_t> mask;  ///< Empty, or `block_words` words a block.
  std::size_t blocks = 0;
  Format format = Format::f32;
};

/// Weights are 2^((logit - top) * scale).
template <std::floating_point Real>
struct Exponent {
  Real top;
  Real scale;
};

/// What a pass over a row finds out on the way.
struct Scan {
  float max;     ///< Meaningless if the row holds NaN.
  bool suspect;  ///< True if the row holds NaN or +inf, and for a few rows near overflow.
};

/// Room for what one call of `collect` finds: it stops once it has a block's worth.
struct Hits {
  std::array<std::int32_t, 2 * block_size> ids;
  std::array<double, 2 * block_size> values;
  std::size_t size;
  std::size_t next_block;
};

struct WeightSums {
  /// In nats.
  [[nodiscard]] double entropy() const { return std::log(mass) - ln_2 * exponent / mass; }

  double mass;      ///< The sum of the weights.
  double exponent;  ///< The sum of weight * log2(weight).
};

/// The sums of (value - center) to the powers 0, 1 and 2.
struct PowerSums {
  double count;
  double first;
  double second;
};

struct ValueRange {
  double min;
  double max;
  bool finite;
};

/// Tokens in id order, each with a finite logit.
struct Entries {
  std::span<std::int32_t> ids;
  std::span<double> values;

  [[nodiscard]] std::size_t size() const { return ids.size(); }
  [[nodiscard]] Entries first(std::size_t count) const {
    return {ids.first(count), values.first(count)};
  }
  [[nodiscard]] Entries from(std::size_t at) const { return {ids.subspan(at), values.subspan(at)}; }
};

/// Ranks by logit, or by nearness to a finite center. A larger key comes first, then a lower id.
struct Order {
  double center = infinity;

  [[nodiscard]] bool is_by_logit() const { return center == infinity; }

  [[nodiscard]] double key(double value) const {
    if (center == infinity) return value;
    const double key = value < center ? value - center : center - value;
    return key > lowest_double ? key : lowest_double;
  }
};

/// Whatever the keys, a bucket's number is below this power of two.
inline constexpr std::size_t max_buckets = 1024;

/// Maps the keys below `high` evenly to buckets, best first.
struct Buckets {
  Order order;
  double high;
  double boost;  ///< Apart from `scale`, since their product may overflow.
  double scale;
  double last;
};

/// What a token loses by having occurred `count` > 0 times: a positive logit is divided by `ratio`
/// and any other multiplied, and then `per_count` * count + `once` is taken off.
struct CountPenalty {
  double ratio = 1;
  double per_count = 0;
  double once = 0;
};

/// A penalty, with the count of each token that it is to run on.
struct DensePenalty {
  std::span<const std::int32_t> counts;
  CountPenalty penalty;
};

/// The weight of some tokens, split at a floor.
struct SplitWeight {
  double reaching;
  double below;
};

struct RecordScan : Scan {
  bool in_order;  ///< Each id is its record's place.
  bool cleared;   ///< Each probability is +0.
};

using BlockCounts = std::array<std::int64_t, block_size>;
/// Aligned, since a vector that straddles two cache lines takes twice as long to store.
struct alignas(64) BlockValues : std::array<double, block_size> {};

/// The passes over a row.
struct RowKernels {
  /// The maximum of each block from `first` on, -inf past the row. `maxima` is whole groups.
  Scan (*block_maxima)(const Row& row, std::size_t first, std::span<float> maxima);
  /// The same for any number of `Record`s, whose other fields it checks on the way.
  RecordScan (*scan_records)(std::span<const std::byte> records, std::span<float> maxima);
  std::size_t (*count_at_least)(const Row& row, float floor);
  /// Sets a bit for each logit that reaches `floor`, clears the others, and gives their number.
  std::size_t (*mark)(const Row& row, float floor, std::span<std::uint32_t> words);
  /// The place of the first value that reaches `floor`, or 0. They come in whole blocks.
  std::size_t (*first_at_least)(std::span<const float> values, float floor);
  /// Gathers, in id order from `hits.next_block` on, the logits that reach `floor` and those whose
  /// bit is set in `also`. It opens only the blocks whose maximum reaches `floor`, which is finite.
  void (*collect)(const Row& row, std::span<const float> maxima,
                  std::span<const std::uint32_t> also, float floor, Hits& hits);
  void (*widen)(const Row& row, std::size_t block, BlockValues& values);
  /// The weight of each block, within the bounds of error_bounds.hpp, and if given room a ceiling
  /// on its logits. `max` is the highest ceiling. Both spans are whole groups.
  Scan (*crude_sums)(const Row& row, Exponent<float> exponent, std::span<double> sums,
                     std::span<float> ceilings);
  /// The weight of `sums.size()` blocks from `first` on, more finely. It gives the total, and fills
  /// in the `weights` of an unmasked row if given room.
  double (*fine_sums)(const Row& row, Exponent<float> exponent, std::size_t first,
                      std::span<double> sums, std::span<float> weights);
  /// The weight of the whole row, within `total_error`. `exponent.top` is its highest logit.
  double (*quick_total)(const Row& row, Exponent<float> exponent);
  /// The weight of each block's logits that reach `floor`, as finely as `fine_sums`. It gives the
  /// weight of all the others.
  double (*fine_split)(const Row& row, Exponent<float> exponent, float floor,
                       std::span<double> sums);
  /// The same in float64.
  double (*exact_split)(const Row& row, Exponent<double> exponent, double floor,
                        std::span<double> sums);
  /// The logits from the block `first` on, after a penalty in float32. The counts and `out` start
  /// at that block, and `out` may be the row itself.
  void (*penalize_roughly)(const Row& row, std::size_t first, const DensePenalty& dense,
                           std::span<float> out);
  /// As `crude_sums`, after such a penalty.
  void (*penalized_sums)(const Row& row, const DensePenalty& dense, Exponent<float> exponent,
                         std::span<double> sums);
};

/// The passes over plain lists of any length, in which -inf is a missing entry.
struct ListKernels {
  /// `weights` may be `values` itself.
  WeightSums (*weigh)(std::span<const double> values, Exponent<double> exponent,
                      std::span<double> weights);
  SplitWeight (*weigh_split)(const BlockValues& values, Exponent<double> exponent, double floor);
  /// To the last bit as `penalized` does it. A value that would overflow stays as it is.
  void (*penalize)(std::span<const std::int32_t, block_size> counts, const CountPenalty& penalty,
                   BlockValues& values);
  PowerSums (*power_sums)(std::span<const double> values, double center);
  ValueRange (*range)(std::span<const double> values);
  /// Of finite values.
  double (*sum)(std::span<const double> values);
  /// `out` may be `values` itself.
  void (*multiply)(std::span<const double> values, double factor, std::span<double> out);
  void (*multiply_floats)(std::span<const float> values, float factor, std::span<float> out);
  /// A bit for each of at most 64 values, set if it reaches `floor`.
  std::uint64_t (*reaching)(std::span<const double> values, double floor);
  /// Copies the entries whose key is from `low` to `high`, and gives their number. `out` has room
  /// for all; it may overlap `in` if it starts no later.
  std::size_t (*filter)(const Entries& in, Order order, double low, double high,
                        const Entries& out);
  /// The places of the bits in which `words` differ from `others`, or from 0 if that is empty. It
  /// gives their number, and needs room for 64 more.
  std::size_t (*list_bits)(std::span<const std::uint32_t> words,
                           std::span<const std::uint32_t> others, std::span<std::int32_t> out);
  /// The nearest bucket of each value. There is at most a block of them.
  void (*bucket)(std::span<const double> values, const Buckets& buckets, BlockCounts& out);
  /// For each value, how many have a larger key. There is at most a block of them.
  void (*count_larger)(std::span<const double> values, Order order, BlockCounts& out);

  /// Rounds (value - top) * scale - offset to float32.
  void (*log_weights)(const BlockValues& values, Exponent<double> exponent, double offset,
                      std::span<float, block_size> out);
};

struct Passes {
  RowKernels rows;
  ListKernels lists;
};

}  // namespace detail

/// The SIMD passes for one instruction set. Every set gives the same tokens.
struct Kernels : detail::Passes {
  std::string_view name;  ///< Such as "avx2".
};

}  // namespace tokendraw
