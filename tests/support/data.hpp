#pragma once

#include <cstdlib>
#include <filesystem>
#include <string_view>

/// Ends a Catch2 test that lacks its data, its model or its peer. CI has them all, so there it
/// fails.
#define SKIP_OUTSIDE_CI(reason)           \
  do {                                    \
    if (::support::is_ci()) FAIL(reason); \
    SKIP(reason);                         \
  } while (false)

namespace support {

/// Whether the environment has `CI=true`, as under `.ci/run`.
inline bool is_ci() {
  const char* value = std::getenv("CI");
  return value != nullptr && std::string_view{value} == "true";
}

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
