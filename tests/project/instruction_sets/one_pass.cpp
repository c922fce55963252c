// Runs one kernel over a row, for tests/project/instruction_sets/count_instructions.sh: one_pass
// PASS FORMAT.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "tokendraw/core/candidates/blocked_row.hpp"
#include "tokendraw/simd/default_kernels.hpp"

namespace td = tokendraw;

int main(int argc, char** argv) {
  const std::vector<std::string_view> arguments(argv, argv + argc);
  if (arguments.size() != 3) return 2;
  const std::string_view pass = arguments[1];
  const std::string_view format = arguments[2];

  constexpr std::size_t size = 8192;
  const std::vector<float> floats(size, -1);
  const std::vector<std::uint16_t> halves(size, 0xbc00);
  td::detail::BlockedRow row;
  row.load(format == "f32"   ? td::Logits{floats}
           : format == "f16" ? td::Logits::f16(halves)
                             : td::Logits::bf16(halves));
  std::vector<float> maxima(row.blocks);
  std::vector<double> sums(row.blocks);
  // Volatile, so that the compiler cannot drop a pass whose result nothing reads.
  const td::Kernels* volatile kernels = &td::default_kernels();
  if (pass == "maxima") kernels->rows.block_maxima(row, 0, maxima);
  if (pass == "count") kernels->rows.count_at_least(row, 0);
  if (pass == "crude") kernels->rows.crude_sums(row, {0, 1}, sums, maxima);
  if (pass == "fine") kernels->rows.fine_sums(row, {0, 1}, 0, sums, {});
  td::detail::BlockValues values;
  for (std::size_t block = 0; pass == "float64" && block < row.blocks; ++block) {
    kernels->rows.widen(row, block, values);
    kernels->lists.weigh(values, {0, 1}, values);
  }
}
