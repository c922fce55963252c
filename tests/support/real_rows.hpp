#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include "support/data.hpp"
#include "support/npy.hpp"

namespace support {

/// Rows that `tests/support/record_logits.py` took from one model.
struct RealRows {
  std::string model;
  Matrix logits;
};

/// All recorded models, smallest vocabulary first. Empty until `.ci/setup` has run.
inline const std::vector<RealRows>& real_rows() {
  static const std::vector<RealRows> models = [] {
    std::vector<RealRows> found;
    std::error_code no_folder;
    for (const auto& file :
         std::filesystem::directory_iterator{cache_folder() / "logits", no_folder}) {
      if (file.path().extension() != ".npy") continue;
      found.push_back({file.path().stem().string(), read_npy(file.path()).value()});
    }
    std::sort(found.begin(), found.end(), [](const RealRows& a, const RealRows& b) {
      return a.logits.columns < b.logits.columns;
    });
    return found;
  }();
  return models;
}

}  // namespace support
