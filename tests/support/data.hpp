#pragma once

#include <cstdlib>
#include <filesystem>

namespace support {

/// Public test data, read in place: `$TOKENDRAW_SHARED`, else `shared` beside the checkout.
inline std::filesystem::path shared_folder() {
  if (const char* folder = std::getenv("TOKENDRAW_SHARED")) return folder;
  return std::filesystem::path{TOKENDRAW_SOURCE_DIR} / ".." / "shared";
}

/// What `.ci/setup` downloads and records: `$TOKENDRAW_CACHE`, else `~/.cache/tokendraw`.
inline std::filesystem::path cache_folder() {
  if (const char* folder = std::getenv("TOKENDRAW_CACHE")) return folder;
  const char* home = std::getenv("HOME");
  return std::filesystem::path{home != nullptr ? home : "."} / ".cache" / "tokendraw";
}

}  // namespace support
