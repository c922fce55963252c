// Each kernel against a plain loop, at awkward lengths and offsets, on every set that the CPU runs.

#include <algorithm>
#include <array>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "support/rows.hpp"
#include "tokendraw/core/arithmetic.hpp"
#include "tokendraw/core/bits.hpp"
#include "tokendraw/core/candidates/blocked_row.hpp"
#include "tokendraw/simd/default_kernels.hpp"
#include "tokendraw/simd/error_bounds.hpp"

namespace td = tokendraw;
using td::detail::block_size;
using td::detail::Format;
using td::detail::infinity;

// Sixteen lanes in plain C++, so that AVX-512's shape is tested on CPUs without it.
namespace tokendraw::detail::emulated {
const Kernels& kernel_set();
}

namespace {

std::vector<const td::Kernels*> all_sets() {
  std::vector<const td::Kernels*> sets(td::supported_kernels().begin(),
                                       td::supported_kernels().end());
  sets.push_back(&td::detail::emulated::kernel_set());
  return sets;
}

/// By the definition of the format.
double half_value(unsigned bits) {
  const int exponent = static_cast<int>(bits >> 10U & 31U);
  const double fraction = bits & 1023U;
  const double special = fraction == 0 ? infinity : std::nan("");
  const double magnitude = exponent == 31  ? special
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15U != 0 ? -magnitude : magnitude;
}

/// A random row in some format, and what it must read as.
struct Sample {
  Sample(Format format, std::size_t size, bool masked, std::mt19937_64& bits)
      : floats(size + 1), halves(size + 1), records(size) {
    expected.assign(td::detail::blocks_for(size) * block_size, -infinity);
    if (masked) words.resize(expected.size() / 32);
    for (std::size_t word = 0; word < words.size(); ++word) {
      // The kind changes from block to block at first, then from group to group.
      const std::size_t kind = word / (word < 64 ? 4 : 64) % 3;
      words[word] = kind == 0 ? static_cast<std::uint32_t>(bits()) : kind == 1 ? 0 : ~0U;
    }
    for (std::size_t at = 0; at < size; ++at) {
      const auto pattern = static_cast<std::uint16_t>(bits() % 0x4c00 | (bits() & 0x8000));
      floats[at + 1] = static_cast<float>(half_value(pattern) * 1.0001);
      const std::uint32_t upper = std::bit_cast<std::uint32_t>(floats[at + 1]) >> 16U;
      halves[at + 1] = format == Format::f16 ? pattern : static_cast<std::uint16_t>(upper);
      records[at] = {-1, floats[at + 1], NAN};  // No other field may be taken for a logit.
      if (masked && !td::detail::has_bit(words, static_cast<td::Token>(at))) continue;
      expected[at] = format == Format::f32 || format == Format::record ? floats[at + 1]
                     : format == Format::f16                           ? half_value(pattern)
                                             : std::bit_cast<float>(upper << 16U);
    }
    const auto narrow = std::span{halves}.subspan(1);
    td::Logits wide{std::span{floats}.subspan(1)};
    if (format == Format::record) data_of(wide) = {std::as_bytes(std::span{records}), format};
    row.load(format == Format::f32 || format == Format::record ? wide
             : format == Format::f16                           ? td::Logits::f16(narrow)
                                                               : td::Logits::bf16(narrow));
    row.mask = words;
  }

  [[nodiscard]] std::span<const double> block(std::size_t index) const {
    return std::span{expected}.subspan(index * block_size, block_size);
  }

  std::vector<float> floats;
  std::vector<std::uint16_t> halves;
  std::vector<td::detail::Record> records;
  std::vector<std::uint32_t> words;
  std::vector<double> expected;
  td::detail::BlockedRow row;
};

void check_selection(const td::detail::RowKernels& kernels, const Sample& sample) {
  std::vector<float> maxima(block_size);
  const td::detail::Scan scan = kernels.block_maxima(sample.row, 0, maxima);
  CHECK_FALSE(scan.suspect);
  CHECK(scan.max == *std::max_element(sample.expected.begin(), sample.expected.end()));
  for (std::size_t index = 0; index < sample.row.blocks; ++index) {
    const std::span<const double> block = sample.block(index);
    REQUIRE(maxima[index] == *std::max_element(block.begin(), block.end()));
    td::detail::BlockValues values;
    kernels.widen(sample.row, index, values);
    REQUIRE(std::equal(block.begin(), block.end(), values.begin()));
  }
  CHECK(maxima.back() == -infinity);
  CHECK(
      kernels.first_at_least(maxima, scan.max) ==
      static_cast<std::size_t>(std::find(maxima.begin(), maxima.end(), scan.max) - maxima.begin()));
  for (const float floor : {-100.0F, 0.0F, 15.5F}) {
    std::vector<std::pair<td::Token, double>> wanted;
    std::vector<std::pair<td::Token, double>> found;
    for (std::size_t at = 0; at < sample.expected.size(); ++at) {
      if (sample.expected[at] >= floor) wanted.emplace_back(at, sample.expected[at]);
    }
    for (td::detail::Hits hits{}; hits.next_block < sample.row.blocks;) {
      kernels.collect(sample.row, maxima, {}, floor, hits);
      for (std::size_t at = 0; at < hits.size; ++at)
        found.emplace_back(hits.ids[at], hits.values[at]);
    }
    CHECK((found == wanted));
    CHECK(kernels.count_at_least(sample.row, floor) == wanted.size());
    std::vector<std::uint32_t> marks(sample.row.blocks * 4, 0x5a5a5a5a);
    CHECK(kernels.mark(sample.row, floor, marks) == wanted.size());
    CHECK(std::all_of(wanted.begin(), wanted.end(),
                      [&](const auto& hit) { return td::detail::has_bit(marks, hit.first); }));
  }
}

void check_splits(const td::detail::RowKernels& kernels, const Sample& sample) {
  const double top = *std::max_element(sample.expected.begin(), sample.expected.end());
  if (top == -infinity) return;
  const td::detail::Exponent<float> exponent{static_cast<float>(top), 1.8125F};
  std::vector<double> fine(sample.row.blocks);
  std::vector<double> exact(sample.row.blocks);
  const double fine_below = kernels.fine_split(sample.row, exponent, 4, fine);
  const double exact_below = kernels.exact_split(sample.row, {top, 1.8125}, 4, exact);
  double below = 0;
  double total = 0;
  for (std::size_t index = 0; index < sample.row.blocks; ++index) {
    double sum = 0;
    for (const double value : sample.block(index))
      (value >= 4 ? sum : below) += std::exp2((value - top) * 1.8125);
    REQUIRE(std::abs(fine[index] - sum) <= sum * td::detail::fine_sum_error);
    REQUIRE(std::abs(exact[index] - sum) <= sum * 1e-13);
    total += sum;
  }
  total += below;
  CHECK(std::abs(fine_below - below) <= below * td::detail::fine_sum_error + 1e-15);
  CHECK(std::abs(exact_below - below) <= below * 1e-13);
  CHECK(std::abs(kernels.quick_total(sample.row, exponent) - total) <=
        total * td::detail::total_error);
}

void check_penalty(const td::Kernels& kernels, const Sample& sample,
                   const td::detail::CountPenalty& penalty) {
  std::vector<std::int32_t> counts(sample.expected.size());
  for (std::size_t at = 0; at < counts.size(); ++at)
    counts[at] = static_cast<std::int32_t>(at * at % 7);
  std::vector<float> rough(counts.size());
  std::vector<double> sums(td::detail::in_groups(sample.row.blocks));
  kernels.rows.penalize_roughly(sample.row, 0, {counts, penalty}, rough);
  kernels.rows.penalized_sums(sample.row, {counts, penalty}, {17, 1}, sums);
  for (std::size_t index = 0; index < sample.row.blocks; ++index) {
    td::detail::BlockValues values;
    kernels.rows.widen(sample.row, index, values);
    kernels.lists.penalize(std::span{counts}.subspan(index * block_size).first<block_size>(),
                           penalty, values);
    double sum = 0;
    bool right = true;
    for (std::size_t at = index * block_size; at < (index + 1) * block_size; ++at) {
      const double logit = sample.expected[at];
      const double wanted =
          counts[at] == 0 ? logit : td::detail::penalized(logit, penalty, counts[at]);
      right = right && values[at % block_size] == wanted &&
              (rough[at] == wanted || std::abs(rough[at] - wanted) < 1e-5);
      sum += std::exp2(wanted - 17);
    }
    REQUIRE(right);
    REQUIRE(std::abs(sums[index] - sum) <=
            sums[index] * (td::detail::crude_sum_error + td::detail::penalty_error(17)));
  }
}

void check_sums(const td::detail::RowKernels& kernels, const Sample& sample, double scale) {
  std::vector<double> crude(td::detail::in_groups(sample.row.blocks));
  std::vector<float> ceilings(crude.size());
  std::vector<double> fine(sample.row.blocks);
  const td::detail::Scan scan =
      kernels.crude_sums(sample.row, {17, static_cast<float>(scale)}, crude, ceilings);
  CHECK_FALSE(scan.suspect);
  CHECK(scan.max == *std::max_element(ceilings.begin(), ceilings.end()));
  kernels.fine_sums(sample.row, {17, static_cast<float>(scale)}, 0, fine, {});
  const double deep = block_size * td::detail::deep_token_error;
  for (std::size_t index = 0; index < sample.row.blocks; ++index) {
    double sum = 0;
    for (const double value : sample.block(index)) sum += std::exp2((value - 17) * scale);
    REQUIRE(std::abs(crude[index] - sum) <= crude[index] * td::detail::crude_sum_error + deep);
    REQUIRE(std::abs(fine[index] - sum) <= fine[index] * td::detail::fine_sum_error + deep);
    if (sum == 0) REQUIRE(crude[index] + fine[index] == 0);
    // A block weighs at most 2^7 times its largest term.
    const double top = *std::max_element(sample.block(index).begin(), sample.block(index).end());
    REQUIRE(ceilings[index] >= top);
    REQUIRE(ceilings[index] <= std::max(top + 7.1 / scale, 17 - 124.9 / scale));
  }
}

}  // namespace

TEST_CASE("Row kernels match plain loops") {
  std::mt19937_64 bits{1};
  for (const td::Kernels* kernels : all_sets()) {
    for (const Format format : {Format::f32, Format::f16, Format::bf16, Format::record}) {
      for (const std::size_t size : {1, 7, 127, 128, 129, 1000, 8321}) {
        for (const bool masked : {false, true}) {
          CAPTURE(kernels->name, format, size, masked);
          const Sample sample{format, size, masked, bits};
          check_selection(kernels->rows, sample);
          for (const double scale : {0.01, 1.8034, 13.1}) check_sums(kernels->rows, sample, scale);
          check_splits(kernels->rows, sample);
          check_penalty(*kernels, sample, {.ratio = 1.3});
          check_penalty(*kernels, sample, {.per_count = 0.3});
          check_penalty(*kernels, sample, {.once = 0.7});
        }
      }
    }
  }
}

TEST_CASE("Every float16 reads as its value") {
  std::vector<std::uint16_t> patterns(65536);
  for (unsigned bits = 0; bits < patterns.size(); ++bits)
    patterns[bits] = static_cast<std::uint16_t>(bits);
  const td::Logits logits = td::Logits::f16(patterns);
  td::detail::BlockedRow row;
  row.load(logits);
  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  for (const td::Kernels* kernels : all_sets()) {
    int wrong = 0;
    td::detail::BlockValues values;
    for (unsigned bits = 0; bits < patterns.size(); ++bits) {
      if (bits % block_size == 0) kernels->rows.widen(row, bits / block_size, values);
      wrong +=
          same(values[bits % block_size], half_value(bits)) && same(logits[bits], half_value(bits))
              ? 0
              : 1;
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("Both first passes notice NaN and +inf in every lane, unless it is masked") {
  std::vector<float> maxima(32);
  std::vector<double> sums(32);
  for (const td::Kernels* kernels : all_sets()) {
    for (std::size_t at = 1900; at < 2200; ++at) {
      for (const float bad : {std::nanf(""), -std::nanf(""), td::detail::float_infinity}) {
        std::vector<float> logits(2200, at % 3 == 0 ? -td::detail::float_infinity : 1);
        logits[at] = bad;
        td::detail::BlockedRow row;
        row.load(logits);
        REQUIRE(kernels->rows.block_maxima(row, 0, maxima).suspect);
        REQUIRE(kernels->rows.crude_sums(row, {2, 1}, sums, maxima).suspect);
        std::vector<std::uint32_t> words(row.blocks * 4, ~0U);
        td::detail::put_bit(words, static_cast<td::Token>(at), false);
        row.mask = words;
        REQUIRE_FALSE(kernels->rows.block_maxima(row, 0, maxima).suspect);
        REQUIRE_FALSE(kernels->rows.crude_sums(row, {2, 1}, sums, maxima).suspect);
      }
    }
  }
}

TEST_CASE("The crude pass misses no logit above its aim, however far") {
  std::vector<float> ceilings(16);
  std::vector<double> sums(16);
  for (const td::Kernels* kernels : all_sets()) {
    for (int step = 0; step < 1700; ++step) {
      std::vector<float> logits(block_size, -3);
      const double high = step < 1600 ? 0.25 + step * 0.5 : std::ldexp(1, step - 1572);
      logits[static_cast<std::size_t>(step) % block_size] = static_cast<float>(high);
      td::detail::BlockedRow row;
      row.load(logits);
      const td::detail::Scan scan = kernels->rows.crude_sums(row, {0, 1}, sums, ceilings);
      CAPTURE(kernels->name, high);
      REQUIRE((scan.suspect || scan.max >= high));
    }
  }
}

TEST_CASE("The first pass notices every 16-bit NaN and +inf, among positive and negative logits") {
  for (const td::Kernels* kernels : all_sets()) {
    for (const auto view : {td::Logits::f16, td::Logits::bf16}) {
      int wrong = 0;
      for (unsigned bits = 0; bits < 65536; bits += (bits & 0x7800U) == 0x7800 ? 1 : 64) {
        std::vector<std::uint16_t> patterns(16 * block_size, bits % 3 == 0 ? 0x3c00 : 0xbc00);
        patterns[bits % 127] = static_cast<std::uint16_t>(bits);
        const td::Logits logits = view(patterns);
        td::detail::BlockedRow row;
        row.load(logits);
        std::array<float, 16> maxima{};
        const bool suspect = kernels->rows.block_maxima(row, 0, maxima).suspect;
        const float logit = logits[bits % 127];
        wrong +=
            (logit < infinity ? !suspect && maxima[0] == std::max(logit, logits[127]) : suspect)
                ? 0
                : 1;
      }
      CHECK(wrong == 0);
    }
  }
}

TEST_CASE("List kernels match plain loops") {
  std::mt19937_64 bits{2};
  for (const td::Kernels* kernels : all_sets()) {
    for (std::size_t size = 1; size < 40; ++size) {
      std::vector<double> values(size);
      for (double& value : values) value = -static_cast<double>(bits() % 60000) / 997;
      const td::detail::ValueRange range = kernels->lists.range(values);
      CHECK(range.finite);
      CHECK(range.min == *std::min_element(values.begin(), values.end()));
      CHECK(range.max == *std::max_element(values.begin(), values.end()));
      std::vector<double> tripled(size);
      kernels->lists.multiply(values, 3, tripled);
      std::uint64_t high = 0;
      for (std::size_t at = 0; at < size; ++at) {
        REQUIRE(tripled[at] == 3 * values[at]);
        high |= std::uint64_t{values[at] >= values[0] ? 1U : 0U} << at;
      }
      CHECK(kernels->lists.reaching(values, values[0]) == high);
      CHECK(std::abs(kernels->lists.sum(values) -
                     std::accumulate(values.begin(), values.end(), 0.0)) < 1e-11);
      values[bits() % size] = -infinity;
      CHECK_FALSE(kernels->lists.range(values).finite);

      std::vector<double> weights(size);
      const td::detail::WeightSums sums = kernels->lists.weigh(values, {0, 1.5}, weights);
      double mass = 0;
      double squares = 0;
      for (std::size_t at = 0; at < size; ++at) {
        REQUIRE(std::abs(weights[at] - std::exp2(values[at] * 1.5)) <= 2e-14 * weights[at]);
        mass += weights[at];
        squares += values[at] > -infinity ? (values[at] + 3) * (values[at] + 3) : 0;
      }
      CHECK(std::abs(sums.mass - mass) <= 1e-14 * mass);
      CHECK(kernels->lists.power_sums(values, -3).count == static_cast<double>(size - 1));
      CHECK(std::abs(kernels->lists.power_sums(values, -3).second - squares) <= 1e-14 * squares);
    }
  }
}

TEST_CASE("Differing bits are listed in order, at any density") {
  std::mt19937_64 bits{3};
  std::vector<std::uint32_t> words(40, ~0U);
  std::vector<std::uint32_t> others(40);
  std::vector<std::int32_t> wanted;
  for (std::size_t word = 0; word < 34; ++word) {
    for (std::size_t round = 0; round < word % 7; ++round)
      words[word] &= static_cast<std::uint32_t>(bits());
    if (word % 3 == 0) others[word] = words[word];
  }
  for (td::Token id = 0; id < 40 * 32; ++id) {
    if (td::detail::has_bit(words, id) != td::detail::has_bit(others, id)) wanted.push_back(id);
  }
  for (const td::Kernels* kernels : all_sets()) {
    std::vector<std::int32_t> found(wanted.size() + 64);
    found.resize(kernels->lists.list_bits(words, others, found));
    CHECK(found == wanted);
  }
}

TEST_CASE("The scan of records finds each block's maximum, and notices any one odd record") {
  using td::detail::Record;
  constexpr std::size_t size = 2 * 128 + 37;
  const std::vector<float> row = support::zipf_row(size, support::peaked, 1);
  std::vector<Record> plain;
  std::vector<float> wanted(td::detail::group_size, -HUGE_VALF);
  for (std::size_t at = 0; at < size; ++at) {
    plain.push_back({static_cast<std::int32_t>(at), row[at], 0});
    wanted[at / 128] = std::max(wanted[at / 128], row[at]);
  }
  for (const td::Kernels* kernels : all_sets()) {
    std::vector<float> maxima(wanted.size());
    // Whether the records are in order, cleared and suspect, with one of them replaced.
    const auto scan_with = [&](std::size_t at, Record odd) {
      std::vector<Record> records = plain;
      records[at] = odd;
      const auto found = kernels->rows.scan_records(std::as_bytes(std::span{records}), maxima);
      REQUIRE((found.suspect || found.max == *std::max_element(maxima.begin(), maxima.end())));
      return std::array{found.in_order, found.cleared, found.suspect};
    };
    REQUIRE(scan_with(0, plain[0]) == std::array{true, true, false});
    REQUIRE(maxima == wanted);
    for (std::size_t at = 0; at < size; ++at) {
      const std::int32_t id = plain[at].id;
      REQUIRE(scan_with(at, {id + 1, 99, 0}) == std::array{false, true, false});
      REQUIRE(maxima[at / 128] == 99);
      REQUIRE(scan_with(at, {id, -HUGE_VALF, 0.5F}) == std::array{true, false, false});
      REQUIRE(scan_with(at, {id, at % 2 == 0 ? NAN : HUGE_VALF, 0}) ==
              std::array{true, true, true});
    }
  }
}

TEST_CASE("The AVX-512 kernels are among those tested") {
  if (td::default_kernels().name != "avx512") SKIP("this CPU has no AVX-512");
  CHECK(td::supported_kernels().size() == 3);
}
