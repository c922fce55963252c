#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "support/data.hpp"

namespace support {

/// Rows of logits, one after another.
struct Matrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<float> values;

  [[nodiscard]] std::span<const float> row(std::size_t index) const {
    return std::span{values}.subspan(index * columns, columns);
  }
};

/// Rows that `tests/support/record_logits.py` took from one model.
struct RealRows {
  std::string model;
  Matrix logits;
};

/// Reads the one form of .npy file that the recorder writes: a line of header, then float32 rows.
inline Matrix read_recording(const std::filesystem::path& path) {
  std::ifstream file{path, std::ios::binary};
  std::string header;
  std::getline(file.ignore(10), header);  // After the magic, the version and the header's length.
  Matrix matrix;
  const int sizes =
      std::sscanf(header.c_str(), "{'descr': '<f4', 'fortran_order': False, 'shape': (%zu, %zu)",
                  &matrix.rows, &matrix.columns);
  matrix.values.resize(matrix.rows * matrix.columns);
  file.read(reinterpret_cast<char*>(matrix.values.data()),
            static_cast<std::streamsize>(matrix.values.size() * sizeof(float)));
  if (sizes != 2 || !file) throw std::runtime_error{path.string() + " is no recording of logits"};
  return matrix;
}

/// All recorded models, smallest vocabulary first. Empty until `.ci/setup` has run.
inline const std::vector<RealRows>& real_rows() {
  static const std::vector<RealRows> models = [] {
    std::vector<RealRows> found;
    std::error_code no_folder;
    for (const auto& file :
         std::filesystem::directory_iterator{cache_folder() / "logits", no_folder}) {
      if (file.path().extension() != ".npy") continue;
      found.push_back({file.path().stem().string(), read_recording(file.path())});
    }
    std::sort(found.begin(), found.end(), [](const RealRows& a, const RealRows& b) {
      return a.logits.columns < b.logits.columns;
    });
    return found;
  }();
  return models;
}

}  // namespace support
