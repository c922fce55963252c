#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/npy_header.hpp"
#include "tokendraw/core/error.hpp"
#include "tokendraw/core/message.hpp"

namespace common {

/// Rows of logits, one after another.
struct Matrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<float> values;

  [[nodiscard]] std::span<const float> row(std::size_t index) const {
    return std::span{values}.subspan(index * columns, columns);
  }
};

namespace npy {

inline constexpr std::string_view magic = "\x93NUMPY";

tokendraw::Error fault(const auto&... parts) {
  return tokendraw::detail::make_error(tokendraw::ErrorCode::bad_input, parts...);
}

inline std::uint64_t read_unsigned(std::string_view bytes, bool big_endian) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bits = bits << 8 | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return bits;
}

inline float from_half(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<float>(bits & 1023);
  float size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VALF : std::numeric_limits<float>::quiet_NaN();
  return (bits >> 15) != 0 ? -size : size;
}

inline float read_float(std::string_view bytes, bool big_endian) {
  const std::uint64_t bits = read_unsigned(bytes, big_endian);
  if (bytes.size() == 2) return from_half(bits);
  if (bytes.size() == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return static_cast<float>(std::bit_cast<double>(bits));
}

/// Where a column-major file keeps the value that comes `index`-th in row-major order.
inline std::size_t column_major_place(std::size_t index, std::span<const std::size_t> shape) {
  std::size_t place = 0;
  for (auto size = shape.rbegin(); size != shape.rend(); ++size) {
    place = place * *size + index % *size;
    index /= *size;
  }
  return place;
}

inline tokendraw::Result<Matrix> read_values(const NpyHeader& header, std::string_view data) {
  const std::string_view type = header.type;
  const std::string_view kind = type.substr(type.find_first_of("<>=") == 0 ? 1 : 0);
  if (kind != "f2" && kind != "f4" && kind != "f8") {
    return fault("the values have type '", type, "': save them as float16, float32 or float64");
  }
  if (header.shape.empty()) return fault("the array is a single number, not a row of logits");

  const auto width = static_cast<std::size_t>(kind[1] - '0');
  std::size_t count = 1;
  for (const std::size_t size : header.shape) {
    if (size == 0) return fault("the array is empty");
    if (size > data.size() / width / count) {
      return fault("the file is cut short: ", data.size(), " bytes are too few for its shape");
    }
    count *= size;
  }
  if (count * width != data.size()) {
    return fault(data.size() - count * width, " bytes follow the array: save one array a file");
  }

  const bool big_endian =
      type[0] == '>' || (type[0] != '<' && std::endian::native == std::endian::big);
  Matrix matrix{count / header.shape.back(), header.shape.back(), std::vector<float>(count)};
  // An axis of one moves nothing, and a header may list any number of them.
  std::vector<std::size_t> axes = header.shape;
  std::erase(axes, std::size_t{1});
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t place = header.column_major ? column_major_place(i, axes) : i;
    matrix.values[i] = read_float(data.substr(place * width, width), big_endian);
  }
  return matrix;
}

}  // namespace npy

/// Reads what `numpy.save` writes for float16, float32 or float64 (rounded to float32), in either
/// byte order and layout. The last axis is the vocabulary; the others together count the rows.
inline tokendraw::Result<Matrix> parse_npy(std::string_view bytes) {
  if (bytes.starts_with("PK")) return npy::fault("this is a zip archive: use numpy.save");
  if (!bytes.starts_with(npy::magic)) return npy::fault("this is not a .npy file");
  const std::size_t length_at = npy::magic.size() + 2;
  if (bytes.size() < length_at + 4) return npy::fault("the file ends inside its header");

  const int version = static_cast<unsigned char>(bytes[npy::magic.size()]);
  if (version < 1 || version > 3) return npy::fault("format version ", version, " is not 1 to 3");
  const std::size_t length_width = version == 1 ? 2 : 4;
  const std::size_t length = npy::read_unsigned(bytes.substr(length_at, length_width), false);
  bytes.remove_prefix(length_at + length_width);
  if (length > bytes.size()) return npy::fault("the file ends inside its header");

  const auto header = NpyHeaderParser{bytes.substr(0, length)}.parse();
  if (!header) return npy::fault("the header does not describe a plain array of numbers");
  return npy::read_values(*header, bytes.substr(length));
}

/// `parse_npy` on a file. An error starts with the file's name.
inline tokendraw::Result<Matrix> read_npy(const std::filesystem::path& path) {
  std::ifstream file{path, std::ios::binary};
  std::string bytes;
  for (std::string chunk(1 << 16, '\0'); file;) {
    file.read(chunk.data(), std::ssize(chunk));
    bytes.append(chunk, 0, static_cast<std::size_t>(file.gcount()));
  }
  if (!file.eof()) return npy::fault(path.string(), ": the file cannot be read");
  auto matrix = parse_npy(bytes);
  if (!matrix) return npy::fault(path.string(), ": ", matrix.error().what());
  return matrix;
}

}  // namespace common
