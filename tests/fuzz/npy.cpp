// Any bytes give an error, or a matrix whose shape matches its values and fits in the file.
#include "common/npy.hpp"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes{reinterpret_cast<const char*>(data), size};
  const auto matrix = common::parse_npy(bytes);
  if (!matrix) return 0;
  const std::size_t count = matrix->values.size();
  if (count == 0 || count != matrix->rows * matrix->columns || count > size / 2) std::abort();
  if (common::parse_npy(bytes.substr(0, size - 1))) std::abort();
  return 0;
}
